import { describeRef, identityOf, idOf, refOf, type KubeObject, type ObjectRef } from '../../kube/object.js';
import type { ApplyResult, ObjectChange } from '../../model/apply.js';
import type { Manifest } from '../../model/manifest.js';
import type { Progress } from '../../model/run.js';
import { hasReason } from '../../tools/api/errors.js';
import { carryOut, finishInterrupted, serverSideApply } from './carry-out.js';
import type { ApplyContext } from './context.js';
import { inBulk } from './live-objects.js';
import { inStages, prerequisiteOf } from './order.js';
import { planObject } from './plan.js';
import { stepFor, type Step } from './step.js';
import { targetsOf } from './targets.js';

interface RunOptions {
  dryRun: boolean;
  onPlan?: (plan: ApplyResult) => void | Promise<void>;
  onProgress?: (progress: Progress) => void;
}

/** For a new CRD to be served, or a new Namespace to get its ServiceAccount. */
const SETTLING_SECONDS = 15;

/** Plans every object, and writes only if none is refused. A failure ends the run after its stage. */
export async function applyAll(
  manifests: readonly Manifest[],
  context: ApplyContext,
  options: RunOptions,
): Promise<ApplyResult> {
  const { dryRun, onPlan, onProgress } = options;
  const targets = new Map(
    (await targetsOf(manifests, context)).map((target) => [idOf(target.object), target]),
  );
  const unfinished = (await context.journal.unfinished()).map(({ old }) => refOf(old));
  const counting = (task: string): (() => void) => {
    let done = 0;
    return () => onProgress?.({ task, done: ++done, total: targets.size });
  };

  const interrupted = new Set(unfinished.map(identityOf));
  const findLive = inBulk(
    context.api,
    [...targets.values()].map(({ object }) => object),
  );
  const plan = ({ object }: Manifest): Promise<Step> =>
    interrupted.has(idOf(object))
      ? planResumed(object, context, dryRun)
      : planObject(object, context, findLive);
  const planned = counting('Planning');
  const steps = await Promise.all([...targets.values()].map((target) => plan(target).finally(planned)));
  const stages = inStages(steps.map((step) => deferIfCurable(step, steps)));
  const changes = new Map(stages.flat().map((step) => [step, step.change]));
  const result = (): ApplyResult => {
    const objects = [...changes.values()].map((change) =>
      located(change, targets.get(identityOf(change.subject))),
    );
    const outside = (ref: ObjectRef): boolean => !targets.has(identityOf(ref));
    const { context: name } = context.api.cluster;
    return {
      schemaVersion: 1,
      ok: objects.every(isSound),
      dryRun,
      context: name,
      objects,
      unfinished: unfinished.filter(outside),
    };
  };
  await onPlan?.(result());

  const written = counting('Applying');
  // What an override gave up may be in this run too, as a Service's Endpoints are.
  const hasOverride = context.allowDisruption.length + context.dangerousReplace.length > 0;
  let isPlanStale = false;
  const run = async (step: Step): Promise<void> => {
    const current =
      step.isDeferred || (isPlanStale && !step.replacement) ? await planOnceSettled(step, context) : step;
    changes.set(step, await carryOut(current, context, serverSideApply));
    if (current.replacement && hasOverride) isPlanStale = true;
    written();
  };
  const mayGoOn = (): boolean => !dryRun && [...changes.values()].every(isSound);
  for (const stage of stages) {
    if (mayGoOn()) await Promise.all(stage.filter((step) => !step.replacement).map(run));
    // One at a time, so that at most one object is ever missing.
    for (const step of stage.filter(({ replacement }) => replacement)) if (mayGoOn()) await run(step);
  }
  return result();
}

function isSound({ action, outcome }: ObjectChange): boolean {
  return action !== 'refuse' && outcome !== 'failed';
}

function located(change: ObjectChange, manifest?: Manifest): ObjectChange {
  const location = manifest?.locate();
  return location ? { ...change, file: location.file, line: location.line } : change;
}

/** A replace that an earlier run began is finished first, since its object is missing until then. */
async function planResumed(object: KubeObject, context: ApplyContext, dryRun: boolean): Promise<Step> {
  const resumed = await finishInterrupted(object, context, dryRun);
  if (resumed && resumed.outcome !== 'done') return { desired: object, change: resumed };
  const step = await planObject(object, context);
  if (!resumed) return step;
  const isSettled = step.change.action === 'update' || step.change.action === 'unchanged';
  return {
    ...step,
    change: isSettled
      ? resumed
      : { ...step.change, notes: ['An earlier replace of it was finished first.', ...step.change.notes] },
  };
}

function deferIfCurable(step: Step, steps: readonly Step[]): Step {
  const prerequisite = prerequisiteOf(step, steps);
  if (!prerequisite) return step;
  const notes = [`It can be checked only once ${describeRef(prerequisite.change.subject)} is applied.`];
  const isNew = prerequisite.change.action === 'create' || !step.live;
  return { ...stepFor(step.desired, isNew ? 'create' : 'update', { notes }), isDeferred: true };
}

async function planOnceSettled(planned: Step, context: ApplyContext): Promise<Step> {
  const { api, timeoutSeconds } = context;
  let step = planned;
  await api.waitUntil(
    async () => {
      step = await planObject(planned.desired, context);
      if (step.rejection) api.discovery.forget();
      return !step.rejection || hasReason(step.rejection, 'Invalid') || hasReason(step.rejection, 'Conflict');
    },
    Math.min(timeoutSeconds, SETTLING_SECONDS),
  );
  return step;
}
