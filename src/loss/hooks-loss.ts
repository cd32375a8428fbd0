import type { HookEffect } from '../hooks/effect.js';
import { isFluxKustomization } from '../kube/flux-annotations.js';
import { deleteEventOf } from '../kube/helm-annotations.js';
import {
  describeObject,
  groupKindOf,
  identityOf,
  idOf,
  labelsOf,
  refOf,
  type KubeObject,
} from '../kube/object.js';
import { matchesSelector, parseSelector } from '../kube/selector.js';
import { groupBy, unique } from '../model/collections.js';
import { describeTarget, link, type Target } from '../model/finding.js';
import type { LossReport } from '../model/loss.js';
import { withoutSource, type Manifest } from '../model/manifest.js';
import { isHelmRelease, type RenderedChart } from '../model/release.js';
import { listed } from '../model/words.js';
import { holdingOf, someOfKindHold, withKnownSpelling } from './holdings.js';
import { hookEffectIn } from './hook-effect.js';
import { liveObject } from './live-claims.js';
import { merged, NO_LOSS, through, unknownLoss } from './report.js';
import type { LossScope } from './scope.js';

type LossOfObject = (manifest: Manifest) => Promise<LossReport>;

/** What a chart's delete hooks take, found by running them in the sandbox. */
export async function hooksLoss(
  chart: RenderedChart,
  scope: LossScope,
  lossOf: LossOfObject,
): Promise<LossReport> {
  const reports = chart.hooks
    .filter(({ object }) => deleteEventOf(object))
    .map(async (hook) => {
      const effect = await hookEffectIn(hook, chart, scope);
      const runs = `The uninstall runs the ${deleteEventOf(hook.object) ?? ''} hook ${describeObject(hook.object)}.`;
      const deleted = await deletionsLoss(effect, chart, scope, lossOf);
      const report = merged([
        deleted,
        effect.opaque === undefined ? NO_LOSS : opaqueHook(hook, effect.opaque),
      ]);
      return through([link(runs, hook.locate(['kind']))], report, effect.assumptions);
    });
  const report = merged(await Promise.all(reports));
  // A hook deletes whatever it finds, not only what this install made.
  return {
    ...report,
    losses: report.losses.map((loss) => ({ ...loss, predatesRelease: true, byHook: true })),
  };
}

function opaqueHook({ object, locate }: Manifest, why: string): LossReport {
  return unknownLoss({
    code: 'hook-opaque',
    reason: `What the hook ${describeObject(object)} deletes is unknown: ${why}`,
    help: 'Say what the hook deletes under `hooks` in holdfast.yaml.',
    subject: refOf(object),
    ...locate(['kind']),
  });
}

async function deletionsLoss(
  { deletions }: HookEffect,
  chart: RenderedChart,
  scope: LossScope,
  lossOf: LossOfObject,
): Promise<LossReport> {
  const calls = groupBy(deletions, ({ location, target }) =>
    [location?.file, location?.line, target.kind].join(),
  );
  const reports = [...calls.values()].map(async (call) => {
    const targets = call.map(({ target }) => withKnownSpelling(target, scope.run.config));
    const deletes = link(`Its script deletes ${describeTargets(targets)}.`, call[0].location);
    return through(
      [deletes],
      merged(await Promise.all(targets.map((each) => targetLoss(each, chart, scope, lossOf)))),
    );
  });
  return merged(await Promise.all(reports));
}

/** One call's targets are of one kind, so the kind is said once. */
function describeTargets(targets: readonly Target[]): string {
  return listed(
    targets.map((target, index) => (index > 0 && target.name) || describeTarget(target)),
    4,
  );
}

async function targetLoss(
  target: Target,
  chart: RenderedChart,
  scope: LossScope,
  lossOf: LossOfObject,
): Promise<LossReport> {
  const known = knownObjects(target, chart, scope);
  const bare = bareObject(target);
  const { holds, effect } = holdingOf(bare, scope.run.config);
  if (holds === 'data' || holds === 'infrastructure') {
    // Where the object is known its own fields decide, and may spare the data.
    if (target.name !== undefined && known[0]) return withoutRepeat(await lossOf(known[0]), target);
    const chain = isClaim(target) ? [] : [link(`That is a ${target.kind}, ${effect}.`)];
    return { ...NO_LOSS, losses: [{ target, stake: holds, chain, predatesRelease: true, assumptions: [] }] };
  }
  if (known.length > 0) return merged(await Promise.all(known.map(lossOf)));
  const deploysOthers =
    isHelmRelease(target) ||
    isFluxKustomization(target) ||
    someOfKindHold('deployed', target, scope.run.config);
  if (!deploysOthers) return lossOf(withoutSource(bare));
  return unknownLoss({
    code: 'contents-unknown',
    reason: `A hook deletes ${describeTarget(target)}, and what that uninstalls is not in the input.`,
    ...(isHelmRelease(target) && {
      help: 'Audit the cluster with --cluster, where those releases can be read.',
    }),
  });
}

function isClaim({ kind }: Target): boolean {
  return kind === 'PersistentVolumeClaim';
}

/** The script's own link has named the claim already. */
function withoutRepeat(report: LossReport, target: Target): LossReport {
  if (!isClaim(target)) return report;
  return { ...report, losses: report.losses.map((loss) => ({ ...loss, chain: [] })) };
}

function bareObject({ apiVersion, kind, name = '', namespace }: Target): KubeObject {
  return { apiVersion, kind, metadata: { name, namespace } };
}

function knownObjects(target: Target, chart: RenderedChart, scope: LossScope): Manifest[] {
  const ofKind = groupKindOf(target);
  const own = chart.objects.filter(({ object }) => groupKindOf(object) === ofKind);
  if (target.name !== undefined) {
    const identity = identityOf({ ...target, name: target.name });
    const isTarget = ({ object }: Manifest): boolean => idOf(object) === identity;
    const found = own.find(isTarget) ?? scope.withIdentity(identity)[0];
    if (found) return [found];
    const live = scope.live && liveObject(scope.live, identity);
    return live ? [withoutSource(live)] : [];
  }
  // A name pattern is the script's own dialect, so it proves no match.
  if (target.namePattern !== undefined) return [];
  const selector = parseSelector(target.selector ?? '');
  return unique([...own, ...scope.ofKind(ofKind)]).filter(
    ({ object }) =>
      (target.namespace === undefined || object.metadata.namespace === target.namespace) &&
      selector !== undefined &&
      matchesSelector(selector, labelsOf(object)),
  );
}
