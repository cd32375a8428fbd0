import { isDeepStrictEqual } from 'node:util';
import { booleanAt } from '../../kube/fields.js';
import { describeRef, type KubeObject } from '../../kube/object.js';
import type { ObjectChange } from '../../model/apply.js';
import { listed } from '../../model/words.js';
import type { ReleaseRecord } from '../../tools/helm-records.js';
import { replaceForHelm } from '../apply/for-helm.js';
import { isInvalidObject } from './failures.js';
import { assertNothingLost, changeLoss } from './guard.js';
import { runAction } from './helm-actions.js';
import { upgradeBase, type History } from './history.js';
import { forEach, objectsOf } from './live.js';
import type { DeployWork } from './session.js';
import { failure, refusal } from './stop.js';

/** Whether an upgrade would store what is stored already. */
export function isSameRelease(stored: ReleaseRecord, wanted: ReleaseRecord): boolean {
  const essence = ({ chart, values, manifest, hooks }: ReleaseRecord): unknown => [
    chart,
    values,
    manifest,
    hooks.map((hook) => hook.manifest),
  ];
  return isDeepStrictEqual(essence(stored), essence(wanted));
}

/**
 * Upgrades to `wanted`, unless that loses data, replacing what is stuck on an immutable field.
 * Gives Helm's error if it failed. A dry run stops before the first write.
 */
export async function upgrade(
  work: DeployWork,
  history: History,
  wanted: ReleaseRecord,
): Promise<string | undefined> {
  const { api, release, dryRun } = work;
  const base = upgradeBase(history);
  const [from, to] = await Promise.all([base ? objectsOf(api, base) : [], objectsOf(api, wanted)]);
  assertNothingLost(work, 'upgrade', await changeLoss(work, 'upgrade', { from, to }));
  if (dryRun) return void (await replaceStuck(work, to));

  // A replace starts the new version, which must not happen before a pre-upgrade hook such as a migration.
  const hooksGoFirst =
    !booleanAt(release.manifest.object, 'spec', 'upgrade', 'disableHooks') &&
    wanted.hooks.some(({ events }) => events.includes('pre-upgrade'));
  if (!hooksGoFirst) await replaceStuck(work, to);
  const error = await runAction(work, 'upgrade', history[0]);
  if (!hooksGoFirst || error === undefined || !isInvalidObject(error)) return error;
  return (await replaceStuck(work, to)) ? runAction(work, 'upgrade', history[0]) : error;
}

/** Replaces all that are stuck or, if one of them cannot be replaced safely, none. True if there were any. */
async function replaceStuck(work: DeployWork, objects: KubeObject[]): Promise<boolean> {
  const { api, release, result, run } = work;
  const replace = (object: KubeObject, dryRun: boolean): Promise<ObjectChange | undefined> =>
    replaceForHelm(api, object, { config: run.config, allowDisruption: work.allowDisruption, dryRun });

  const plans = await forEach(objects, (object) => replace(object, true));
  const refused = plans.flatMap((plan) => (plan?.action === 'refuse' ? [explain(work, plan)] : []));
  if (refused.length > 0) throw refusal(`the upgrade can never succeed. ${refused.join(' ')}`);

  const stuck = objects.filter((_object, index) => plans[index]);
  for (const [index, object] of objects.entries()) {
    if (!stuck.includes(object)) continue;
    work.signal?.throwIfAborted();
    const change = work.dryRun ? plans[index] : await replace(object, false);
    if (!change) continue;
    if (change.outcome === 'failed' || change.action === 'refuse') throw failure(explain(work, change));
    result.replaced.push(change.subject);
    result.notes.push(...change.notes.map(work.redact));
    if (!work.dryRun)
      work.say(
        release,
        `replaced ${describeRef(change.subject)}, which was stuck on ${listed(change.immutableFields)}`,
      );
  }
  return stuck.length > 0;
}

function explain({ redact }: DeployWork, { subject, immutableFields, reasons }: ObjectChange): string {
  return redact(
    `${describeRef(subject)} cannot change ${listed(immutableFields)}, and was not replaced: ${reasons.join(' ')}`,
  );
}
