import { isDeepStrictEqual } from 'node:util';
import { valueAt, type Mapping } from '../../kube/fields.js';
import { without } from '../../kube/immutable/field.js';
import { refOf, type KubeObject } from '../../kube/object.js';
import { attempt, hasReason, isApiError, type ApiError } from '../../tools/api/errors.js';
import type { ApplyContext } from './context.js';
import { conflictsOnlyWithPredecessors, isPredecessor, ownersOf, withoutLeftovers } from './ownership.js';
import { planReplace } from './plan-replace.js';
import { guardAdoption, guardScaleDown } from './scale-guard.js';
import { reasonsIn, stepFor, type Step } from './step.js';

/** Works out what applying one object takes, by dry runs alone. */
export async function planObject(desired: KubeObject, context: ApplyContext): Promise<Step> {
  const step = await attempt(plan(desired, context));
  return isApiError(step) ? rejected(desired, step) : step;
}

async function plan(desired: KubeObject, context: ApplyContext): Promise<Step> {
  const { api, author } = context;
  const tryApply = (force: boolean): Promise<{ object: KubeObject; created: boolean } | ApiError> =>
    attempt(api.apply(desired, { fieldManager: author.fieldManager, force, dryRun: true }));

  let force = context.forceConflicts;
  let trial = await tryApply(force);
  if (hasReason(trial, 'Conflict') && conflictsOnlyWithPredecessors(trial.causes, author)) {
    force = true;
    trial = await tryApply(force);
  }
  if (isApiError(trial) && !hasReason(trial, 'Invalid')) return rejected(desired, trial);

  const live = !isApiError(trial) && trial.created ? undefined : await api.get(refOf(desired));
  if (!live)
    return isApiError(trial) ? rejected(desired, trial) : guardAdoption(stepFor(desired, 'create'), context);
  if (live.metadata.deletionTimestamp) {
    const reasons = ['It is being deleted, and would take this change with it.'];
    return stepFor(desired, 'refuse', { reasons, help: 'Wait until it is gone, and apply again.' });
  }

  const result = isApiError(trial) ? trial : await tryTakeover(trial.object, context);
  if (!isApiError(result))
    return guardScaleDown({ ...planUpdate(desired, live, result, context), force }, result);
  const replace = hasReason(result, 'Invalid')
    ? await planReplace(desired, live, result, context)
    : undefined;
  return { ...(replace ?? rejected(desired, result)), live, force };
}

/** A takeover also removes the fields that only the old manifest had, which a dry-run apply cannot show. */
async function tryTakeover(
  applied: KubeObject,
  { api, author }: ApplyContext,
): Promise<KubeObject | ApiError> {
  const pruned = withoutLeftovers(applied, author);
  const content = without(applied, ['metadata', 'status']);
  if (isDeepStrictEqual(content, without(pruned, ['metadata', 'status']))) return pruned;
  // `add` overwrites a field, and makes sure that there is one for `remove` to find.
  const operations = Object.entries(content).flatMap(([field, value]): Mapping[] => [
    { op: 'add', path: `/${field}`, value: valueAt(pruned, field) ?? value },
    ...(field in pruned ? [] : [{ op: 'remove', path: `/${field}` }]),
  ]);
  return attempt(api.patch(refOf(applied), operations, { type: 'json', dryRun: true }));
}

function planUpdate(
  desired: KubeObject,
  live: KubeObject,
  result: KubeObject,
  { author }: ApplyContext,
): Step {
  const takesOver = ownersOf(live).some((owner) => isPredecessor(owner, author));
  const action = takesOver || !isSameState(live, result) ? 'update' : 'unchanged';
  return { ...stepFor(desired, action), live };
}

/** Equal but for what controllers and clocks change by themselves. */
export function isSameState(a: KubeObject, b: KubeObject): boolean {
  const stateOf = (object: KubeObject): unknown => ({
    ...without(object, ['status']),
    metadata: without(object.metadata, ['resourceVersion', 'managedFields']),
    owners: Object.fromEntries(
      ownersOf(object)
        .filter(({ subresource }) => subresource !== 'status')
        .map(({ manager, operation, subresource = '', fieldsV1 }) => [
          `${manager}/${operation}/${subresource}`,
          fieldsV1,
        ]),
    ),
  });
  return isDeepStrictEqual(stateOf(a), stateOf(b));
}

function rejected(desired: KubeObject, rejection: ApiError): Step {
  const isAboutOwners = hasReason(rejection, 'Conflict') && rejection.causes.length > 0;
  const help = 'Leave those fields out of the manifest, or take them over with --force-conflicts.';
  const details = { reasons: reasonsIn(rejection, desired), ...(isAboutOwners && { help }) };
  return { ...stepFor(desired, 'refuse', details), rejection };
}
