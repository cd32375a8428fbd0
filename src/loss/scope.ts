import { groupKindOf, identityOf, refOf, type KubeObject } from '../kube/object.js';
import { groupBy } from '../model/collections.js';
import type { AppliedKustomization, ClusterInventory } from '../model/inventory.js';
import type { Manifest } from '../model/manifest.js';
import { chartOf, withDescendants, type Release } from '../model/release.js';
import type { Run } from '../model/run.js';

/** The surroundings of a deletion: what else is known to be in the cluster. */
export interface LossScope {
  run: Run;
  /** What exists now, where a cluster was read. */
  live?: KubeObject[];
  releases: Release[];
  kustomizations: AppliedKustomization[];
  /** Every known object of a group-qualified kind, in a namespace, or of one identity. */
  ofKind: (groupKind: string) => Manifest[];
  inNamespace: (namespace: string) => Manifest[];
  withIdentity: (identity: string) => Manifest[];
}

export function scopeOf(run: Run, cluster: Partial<ClusterInventory> = {}): LossScope {
  const releases = withDescendants([
    ...(cluster.releases ?? []),
    ...(cluster.charts ?? []).flatMap((chart) => chart.releases),
  ]);
  const known = [
    ...(cluster.objects ?? []),
    ...releases.flatMap((release) => chartOf(release)?.objects ?? []),
  ];
  const index = (keyOf: (object: KubeObject) => string | undefined): ((key: string) => Manifest[]) => {
    const groups = groupBy(known, ({ object }) => keyOf(object));
    return (key) => groups.get(key) ?? [];
  };
  return {
    run,
    live: cluster.live,
    releases,
    kustomizations: cluster.kustomizations ?? [],
    ofKind: index(groupKindOf),
    inNamespace: index((object) => object.metadata.namespace),
    withIdentity: index((object) => identityOf(refOf(object))),
  };
}
