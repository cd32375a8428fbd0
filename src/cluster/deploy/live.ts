import pLimit from 'p-limit';
import { valueAt } from '../../kube/fields.js';
import { inNamespace } from '../../kube/kinds.js';
import { groupKindOf, refOf, type KubeObject, type ObjectRef } from '../../kube/object.js';
import { formatSelector, selectorFrom } from '../../kube/selector.js';
import { uniqueBy } from '../../model/collections.js';
import { KindNotServedError } from '../../tools/api/errors.js';
import type { Api } from '../../tools/api.js';
import { recordedObjects, type ReleaseRecord } from '../../tools/helm-records.js';

const REQUESTS_AT_ONCE = 8;

/** Makes one request for each item. Only a few are queued at a time, so that a Lease's renewal never waits long. */
export function askEach<Item, Result>(
  items: Item[],
  ask: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  return pLimit(REQUESTS_AT_ONCE).map(items, ask);
}

/** Undefined if the object is not there, or its whole kind is not. */
export async function liveObject(api: Api, ref: ObjectRef): Promise<KubeObject | undefined> {
  try {
    return await api.get(ref);
  } catch (error) {
    if (!(error instanceof KindNotServedError)) throw error;
    // It may live on under another version of its API.
    const { kinds } = await api.discovery.kinds((group) => ref.apiVersion.startsWith(`${group}/`));
    const served = kinds.find((kind) => groupKindOf(kind) === groupKindOf(ref));
    return served && api.get({ ...ref, apiVersion: served.apiVersion });
  }
}

/** The objects of a revision's manifest, each in the namespace that this cluster would store it in. */
export async function objectsOf(api: Api, record: ReleaseRecord): Promise<KubeObject[]> {
  const objects = recordedObjects(record, record.manifest);
  const served = await askEach(uniqueBy(objects, groupKindOf), (object) => api.discovery.kindOf(object));
  const kinds = served.filter((kind) => kind !== undefined);
  return objects.map((object) => inNamespace(object, record.namespace, kinds));
}

/** The pods of a live workload or Job. A Pod is its own. */
export async function podsOf(api: Api, object: KubeObject): Promise<KubeObject[]> {
  if (groupKindOf(object) === 'Pod') return [object];
  const selector = valueAt(object, 'spec', 'selector');
  const labelSelector = selector === undefined ? '' : formatSelector(selectorFrom(selector));
  if (!labelSelector || !/\.(apps|batch)$/.test(groupKindOf(object))) return [];
  return api.list({ apiVersion: 'v1', kind: 'Pod' }, { namespace: refOf(object).namespace, labelSelector });
}
