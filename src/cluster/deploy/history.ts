import { labelsOf, type KubeObject } from '../../kube/object.js';
import type { Api } from '../../tools/api.js';
import {
  decodeRecord,
  recordSelector,
  withRecordStatus,
  type ReleaseRecord,
} from '../../tools/helm-records.js';

/** A release's stored revisions, newest first. */
export type History = ReleaseRecord[];

async function recordSecrets(api: Api, releaseName: string, namespace: string): Promise<KubeObject[]> {
  const labelSelector = recordSelector(releaseName);
  const secrets = await api.list({ apiVersion: 'v1', kind: 'Secret' }, { namespace, labelSelector });
  return secrets.sort((a, b) => Number(labelsOf(b).version) - Number(labelsOf(a).version));
}

export async function readHistory(api: Api, releaseName: string, namespace: string): Promise<History> {
  return (await recordSecrets(api, releaseName, namespace)).map(decodeRecord);
}

/** Helm refuses to upgrade over these. They are what a killed action leaves. */
export function isLocked(record: ReleaseRecord | undefined): record is ReleaseRecord {
  return record !== undefined && /^(pending-|uninstalling$)/.test(record.status);
}

/** Marks the latest revision as failed if it is locked, and changes nothing else. Call it only under the Lease. */
export async function unlock(api: Api, releaseName: string, namespace: string): Promise<void> {
  const [secret] = await recordSecrets(api, releaseName, namespace);
  const record = secret && decodeRecord(secret);
  if (!secret || !isLocked(record)) return;
  await api.update(withRecordStatus(secret, 'failed', `Unlocked by holdfast from ${record.status}`));
}

/** The revision that Helm compares an upgrade with: what is in it and not in the new manifest gets deleted. */
export function upgradeBase(history: History): ReleaseRecord | undefined {
  return history.find((record) => record.status === 'deployed') ?? history[0];
}

export function wasReleased({ status }: ReleaseRecord): boolean {
  return status === 'deployed' || status === 'superseded';
}

/** As in Flux: the newest earlier revision that was released, and whose tests did not fail. */
export function rollbackTarget(history: History, ignoreTestFailures: boolean): ReleaseRecord | undefined {
  const failedTest = (record: ReleaseRecord): boolean =>
    record.hooks.some((hook) => hook.events.includes('test') && hook.phase === 'Failed');
  return history
    .slice(1)
    .find((record) => wasReleased(record) && (ignoreTestFailures || !failedTest(record)));
}
