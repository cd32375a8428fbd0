/** What becomes of an object that its applier has only on the old side. */
import { booleanAt } from '../../kube/fields.js';
import { isPruneDisabled } from '../../kube/flux-annotations.js';
import { isHook, isKept } from '../../kube/helm-annotations.js';
import { groupKindOf, refOf } from '../../kube/object.js';
import { deletionLoss } from '../../loss/deletion.js';
import { claimsLeftBehind } from '../../loss/stateful-claims.js';
import type { Gap } from '../../model/finding.js';
import { identityIn, type Manifest } from '../../model/manifest.js';
import { dataLosses, nameOf } from '../../rules/upgrade/destruction.js';
import type { Pair, Successor } from '../../rules/upgrade/evidence.js';
import { assumptionsOf, newGaps, type Context, type Placed } from './context.js';
import type { Observations } from './outcome.js';
import { countDifferences } from './pairing.js';
import { fileIn } from './counterparts.js';
import { TOP, type Bundle } from './scenes.js';

const ACTORS = { helm: 'The upgrade', kustomization: 'Pruning', hand: 'Pruning' };
const PRUNING_ASSUMED = 'Whatever applies these manifests deletes the objects that are no longer among them.';

/** `added` is what the same applier has only on the new side. */
export async function compareRemoved(
  before: Manifest,
  added: Manifest[],
  bundles: Pair<Bundle>,
  context: Context,
): Promise<Observations> {
  if (!isDeleted(before, bundles, context)) return {};
  const applier = bundles.after;
  const loss = await deletionLoss(before, context.scope, { actor: ACTORS[applier.by] });
  const moved = applier.by === 'hand' ? undefined : context.placeOf(identityIn(before));
  const successor = moved ? movedTo(moved, applier) : renamedTo(before, added, applier);
  if (!successor && mayBeUnseen(before, bundles, context))
    return { gaps: dataLosses(loss).length + loss.gaps.length > 0 ? [unconfirmed(before)] : [] };
  return {
    evidence: [
      {
        change: 'removed',
        before,
        applier: prunes(applier) ? applier : bundles.before,
        successor,
        doubt: doubtOf(before, applier, successor, context),
        loss,
        stranded: claimsLeftBehind(before.object, successor ? [successor.manifest.object] : []),
        assumptions: [
          ...(applier.by === 'hand' ? [PRUNING_ASSUMED] : []),
          ...assumptionsOf([bundles.before, applier], [before]),
        ],
      },
    ],
  };
}

function prunes({ by, manifest }: Bundle): boolean {
  return by !== 'kustomization' || booleanAt(manifest?.object, 'spec', 'prune') === true;
}

/** What spares an object must be on it already: the new side's annotations never reach a deleted object. */
export function isDeleted(before: Manifest, bundles: Pair<Bundle>, context: Context): boolean {
  const { object } = before;
  if (bundles.after.by === 'kustomization')
    return (prunes(bundles.before) || prunes(bundles.after)) && !isPruneDisabled(object);
  if (isKept(object, 'upgrade') || isHook(object) || hasRandomName(before)) return false;
  return (
    bundles.after.by === 'helm' ||
    !(isPruneDisabled(object) || isStillWritten(before, bundles.before, context))
  );
}

function hasRandomName({ randomFields = [] }: Manifest): boolean {
  return randomFields.some((path) => path.join('.') === 'metadata.name');
}

/** What was applied by hand has not gone if something else applies it now. A file that a kustomization drops has. */
function isStillWritten(before: Manifest, bundle: Bundle, { sides, scenes, placeOf }: Context): boolean {
  const identity = identityIn(before);
  const elsewhere = placeOf(identity)?.bundle;
  if (elsewhere && elsewhere.key !== TOP) return true;
  const clusters = sides.after.inventory.clusters.filter(({ name }) => name !== scenes.after.cluster.name);
  return bundle.key === TOP && clusters.some(({ objects }) => objects.map(identityIn).includes(identity));
}

function movedTo({ manifest, bundle }: Placed, from: Bundle): Successor {
  const how = from.chart?.crds.includes(manifest)
    ? 'moved-to-crds'
    : from.chart?.hooks.includes(manifest)
      ? 'made-a-hook'
      : 'moved';
  return { how, manifest, applier: bundle };
}

/** The likest new object of the same kind, if most of it is the same. */
function renamedTo({ object }: Manifest, added: Manifest[], applier: Bundle): Successor | undefined {
  const [likest] = added
    .filter((next) => groupKindOf(next.object) === groupKindOf(object))
    .map((manifest) => ({
      manifest,
      changes: countDifferences({ before: object.spec, after: manifest.object.spec }),
    }))
    .sort((a, b) => a.changes - b.changes);
  return likest && likest.changes <= countFields(object.spec) / 2
    ? { how: 'renamed', manifest: likest.manifest, applier }
    : undefined;
}

function countFields(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 1;
  return Object.values(value).reduce((sum: number, child) => sum + countFields(child), 0);
}

function doubtOf(
  { object }: Manifest,
  applier: Bundle,
  successor: Successor | undefined,
  { sides, scenes }: Context,
): string | undefined {
  if (!prunes(applier))
    return 'If the Kustomization sees the new revision before prune: false has been applied to it.';
  if (applier.by === 'kustomization' && successor?.how === 'moved')
    return `If the old Kustomization reconciles before the new owner has taken the ${object.kind} over.`;
  const isBesideFlux =
    scenes.before.cluster.name === undefined &&
    sides.before.inventory.clusters.some(
      ({ name, kustomizations }) => name !== undefined && kustomizations.length > 0,
    );
  return applier.by === 'hand' && isBesideFlux
    ? 'Only if something applies this file: no Flux Kustomization does.'
    : undefined;
}

/** Whether the object may only have dropped out of sight, with a file or template that the change broke. */
function mayBeUnseen(before: Manifest, bundles: Pair<Bundle>, { sides, scenes }: Context): boolean {
  const { chart, isIncomplete, objects } = bundles.after;
  if (chart) return newGaps({ before: bundles.before.chart?.gaps ?? [], after: chart.gaps }).length > 0;
  if (
    !isIncomplete ||
    newGaps({ before: sides.before.inventory.gaps, after: sides.after.inventory.gaps }).length === 0
  )
    return false;
  const file = fileIn(scenes.before, before);
  return !objects.some((manifest) => fileIn(scenes.after, manifest) === file);
}

function unconfirmed(before: Manifest): Gap {
  return {
    code: 'removal-unconfirmed',
    reason: `${nameOf(before)} is missing from the new side, but part of that side could not be read.`,
    help: 'Mend what is listed as unchecked on the new side.',
    subject: refOf(before.object),
    ...before.locate(['kind']),
  };
}
