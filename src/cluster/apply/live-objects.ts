import { labelsOf, refOf, type KubeObject } from '../../kube/object.js';
import { groupBy, remembered } from '../../model/collections.js';
import type { Api } from '../../tools/api.js';
import { attempt, isApiError } from '../../tools/api/errors.js';

/** Gives the object as it is stored now. `trial` is the answer to a dry run on it, if the server gave one. */
export type LiveLookup = (desired: KubeObject, trial?: KubeObject) => Promise<KubeObject | undefined>;

/** Fewer objects of a collection are not worth a list. */
const FEWEST_LISTED = 20;

export function oneByOne(api: Api): LiveLookup {
  return (desired) => api.get(refOf(desired));
}

/**
 * Reads many objects of a kind with one list. The list is only a shortcut: an object counts if it has the version
 * that its dry run saw, and any other is asked for by name.
 */
export function inBulk(api: Api, objects: readonly KubeObject[]): LiveLookup {
  const collections = groupBy(objects, collectionOf);
  const listOf = remembered(async (collection: string) => {
    const members = collections.get(collection);
    return members && members.length >= FEWEST_LISTED ? listLike(members, api) : undefined;
  });
  return async (desired, trial) => {
    const listed = trial && (await listOf(collectionOf(desired)))?.get(desired.metadata.name);
    const isCurrent = listed && listed.metadata.resourceVersion === trial.metadata.resourceVersion;
    return isCurrent ? listed : api.get(refOf(desired));
  };
}

function collectionOf({ apiVersion, kind, metadata }: KubeObject): string {
  return `${apiVersion} ${kind} ${metadata.namespace ?? ''}`;
}

/** The labels and the bound keep a crowded namespace from being downloaded for the sake of a few objects. */
async function listLike(
  members: [KubeObject, ...KubeObject[]],
  api: Api,
): Promise<Map<string, KubeObject> | undefined> {
  const [first] = members;
  const sharedKeys = Object.keys(labelsOf(first)).filter((key) =>
    members.every((member) => key in labelsOf(member)),
  );
  const options = { namespace: first.metadata.namespace, labelSelector: sharedKeys.join(',') };
  const found = await attempt(api.list(first, { ...options, atMost: 2 * members.length }));
  return isApiError(found) ? undefined : new Map(found.map((object) => [object.metadata.name, object]));
}
