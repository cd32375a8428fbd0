import { isDeepStrictEqual } from 'node:util';
import { booleanAt } from '../../kube/fields.js';
import { labelsOf, refOf, type KubeObject } from '../../kube/object.js';
import type { ReleaseRecord } from '../../tools/helm-records.js';
import { takeOverForHelm } from '../apply/for-helm.js';
import { isInvalidObject } from './failures.js';
import { assertNothingLost, changeLoss } from './guard.js';
import { runAction } from './helm-actions.js';
import { upgradeBase, type History } from './history.js';
import { askEach, liveObject, objectsOf } from './live.js';
import { replaceStuck } from './replace-stuck.js';
import type { DeployWork } from './session.js';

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
  assertNothingLost(work, 'upgrade', await changeLoss(work, 'upgrade', { from, to, target: wanted }));

  // A replace starts the new version, which must not happen before a pre-upgrade hook such as a migration.
  const hooksGoFirst =
    !booleanAt(release.manifest.object, 'spec', 'upgrade', 'disableHooks') &&
    wanted.hooks.some(({ events }) => events.includes('pre-upgrade'));
  if (dryRun || !hooksGoFirst) await replaceStuck(work, 'upgrade', to);
  if (dryRun) return undefined;
  if (wanted.serverSideApply) await takeOverFromFlux(work, from);
  const error = await runAction(work, 'upgrade', history[0]);
  if (!hooksGoFirst || error === undefined || !isInvalidObject(error)) return error;
  return (await replaceStuck(work, 'upgrade', to)) ? runAction(work, 'upgrade', history[0]) : error;
}

/** helm-controller puts this label on all that it renders. */
const FLUX_ORIGIN = 'helm.toolkit.fluxcd.io/name';

async function takeOverFromFlux({ api }: DeployWork, stored: KubeObject[]): Promise<void> {
  const fromFlux = stored.filter((object) => FLUX_ORIGIN in labelsOf(object));
  await askEach(fromFlux, async (object) => {
    const live = await liveObject(api, refOf(object));
    if (live) await takeOverForHelm(api, live);
  });
}
