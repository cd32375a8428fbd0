import { CLAIMS } from '../../model/live.js';
import { attempt, isApiError } from '../../tools/api/errors.js';
import type { ReleaseRecord } from '../../tools/helm-records.js';
import { assertNothingLost, changeLoss } from './guard.js';
import { preview, runAction } from './helm-actions.js';
import type { DeployWork } from './session.js';

/** An install hook outlasts an uninstall, and the next install deletes it to make it anew. It may be a claim. */
export async function assertInstallLosesNothing(work: DeployWork, target: ReleaseRecord): Promise<void> {
  assertNothingLost(work, 'install', await changeLoss(work, 'install', { from: [], to: [], target }));
}

/** Installs, unless that loses data. Gives Helm's error if it failed. */
export async function install(
  work: DeployWork,
  latest: ReleaseRecord | undefined,
): Promise<string | undefined> {
  // A preview costs a run of Helm, which a namespace without claims is spared.
  const claims = await attempt(
    work.api.list(CLAIMS, { namespace: work.release.targetNamespace, metadataOnly: true }),
  );
  if (isApiError(claims) || claims.length > 0) {
    const target = await preview(work, 'install', latest);
    if ('record' in target) await assertInstallLosesNothing(work, target.record);
    else if (!target.error.includes('no matches for kind')) return target.error;
    else
      work.result.notes.push(
        'Its install hooks were not checked: Helm cannot preview them without its CRDs.',
      );
  }
  return runAction(work, 'install', latest);
}
