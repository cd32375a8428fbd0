import { groupKindOf, identityOf, refOf, type KubeObject } from '../kube/object.js';
import { groupBy } from '../model/collections.js';
import type { AppliedKustomization, ClusterInventory } from '../model/inventory.js';
import type { LiveReader } from '../model/live.js';
import type { Manifest } from '../model/manifest.js';
import type { ReleasePolicy } from '../model/policy.js';
import { chartOf, withDescendants, type Release } from '../model/release.js';
import type { Run } from '../model/run.js';

/** The surroundings of a deletion: what else is known to be in the cluster. */
export interface LossScope {
  run: Run;
  /** What exists now, where a cluster was read. */
  live?: KubeObject[];
  liveReader?: LiveReader;
  /** The release that a HelmRelease object stands for. */
  releaseOf: (manifest: Manifest) => Release | undefined;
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
  const byObject = new Map(releases.map((release) => [release.manifest.object, release]));
  const byIdentity = new Map(releases.map((release) => [identityOf(release.subject), release]));
  return {
    run,
    live: cluster.live,
    liveReader: cluster.liveReader,
    releaseOf: ({ object }) => byObject.get(object) ?? byIdentity.get(identityOf(refOf(object))),
    kustomizations: cluster.kustomizations ?? [],
    ofKind: index(groupKindOf),
    inNamespace: index((object) => object.metadata.namespace),
    withIdentity: index((object) => identityOf(refOf(object))),
  };
}

/** How a deletion comes about. */
export interface Deletion {
  /** Who deletes, as the chain's sentence begins: `The uninstall`. */
  actor: string;
  propagation?: ReleasePolicy['uninstall']['deletionPropagation'];
  /** Objects that the same install made, so that losing them is no loss of what was there before. */
  madeAlong?: ReadonlySet<Manifest>;
  /** Releases and Kustomizations that are already being deleted further up the chain. */
  underway?: readonly Manifest[];
}
