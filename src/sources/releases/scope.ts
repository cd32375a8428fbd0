import { groupBy } from '../../model/collections.js';
import type { Manifest } from '../../model/manifest.js';

const indexes = new WeakMap<Manifest[], Map<string, Manifest[]>>();

/** The object that a reference means. Of several, the last: it lies nearest to the release. */
export function findObject(
  objects: Manifest[],
  kind: string,
  name: string,
  namespace: string,
): Manifest | undefined {
  const index =
    indexes.get(objects) ?? groupBy(objects, ({ object }) => `${object.kind}/${object.metadata.name}`);
  indexes.set(objects, index);
  return index.get(`${kind}/${name}`)?.findLast(({ object }) => object.metadata.namespace === namespace);
}
