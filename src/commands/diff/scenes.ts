/** Each side of a change as scenes: sets of objects that share a cluster, sorted by what applies them. */
import { relative } from 'node:path';
import { identityOf, refOf } from '../../kube/object.js';
import type { ClusterInventory, Inventory } from '../../model/inventory.js';
import type { Manifest } from '../../model/manifest.js';
import { chartOf, withDescendants, type Release, type RenderedChart } from '../../model/release.js';
import type { Applier, Pair } from '../../rules/upgrade/evidence.js';
import { countDifferences, pairRest, pairUp, type Pairing } from './pairing.js';
import type { Side, Sides } from './sides.js';

/** An applier with the objects that it keeps in the cluster. */
export interface Bundle extends Applier {
  /** Equal for one applier on both sides. */
  key: string;
  objects: Manifest[];
  chart?: RenderedChart;
  release?: Release;
  /** Some of its objects may be missing. */
  isIncomplete?: boolean;
}

/** A cluster, the loose manifests, or a chart on its own, with the releases below it. */
export interface Scene {
  /** Equal for one scene on both sides. */
  key: string;
  cluster: ClusterInventory;
  chart?: RenderedChart;
  bundles: Bundle[];
  side: Side;
}

/** The bundle that no other leads to. */
const TOP = 'top';
const LOOSE = 'loose';

export function identityIn({ object }: Manifest): string {
  return identityOf(refOf(object));
}

export function scenesOf({ clusters }: Inventory, side: Side): Scene[] {
  return clusters.flatMap((cluster) => [
    {
      key: cluster.name === undefined ? LOOSE : `cluster ${cluster.name}`,
      cluster,
      side,
      bundles: bundlesOf(cluster),
    },
    ...cluster.charts.map((chart): Scene => ({
      key: `chart ${relative(side.top, chart.location?.file ?? side.top).replace(/\/?Chart\.yaml$/, '')}`,
      cluster: { ...cluster, charts: [chart] },
      chart,
      side,
      bundles: [{ key: TOP, by: 'helm', objects: chart.objects, chart }, ...releaseBundles(chart.releases)],
    })),
  ]);
}

function bundlesOf({ objects, kustomizations, releases }: ClusterInventory): Bundle[] {
  const applied = new Set(kustomizations.flatMap((each) => each.objects.map(identityIn)));
  return [
    {
      key: TOP,
      by: 'hand',
      objects: objects.filter((manifest) => !applied.has(identityIn(manifest))),
      isIncomplete: true,
    },
    ...kustomizations.map((each): Bundle => ({
      key: identityIn(each.manifest),
      by: 'kustomization',
      ...each,
    })),
    ...releaseBundles(releases),
  ];
}

function releaseBundles(releases: Release[]): Bundle[] {
  return withDescendants(releases).map((release) => {
    const { manifest } = release;
    const chart = chartOf(release);
    return { key: identityIn(manifest), by: 'helm', manifest, release, chart, objects: chart?.objects ?? [] };
  });
}

export function isEmpty({ bundles, chart }: Scene): boolean {
  return !chart && bundles.every(({ objects }) => objects.length === 0);
}

export function pairScenes(scenes: Pair<Scene[]>, { commit }: Pick<Sides, 'commit'>): Pairing<Scene> {
  const filled = {
    before: scenes.before.filter((scene) => !isEmpty(scene)),
    after: scenes.after.filter((scene) => !isEmpty(scene)),
  };
  // Two paths that hold one thing each are meant to be compared, be they a chart and its rendered output.
  if (commit === undefined && filled.before.length === 1 && filled.after.length === 1)
    return pairUp(filled, () => '');

  const byKey = pairUp(
    scenes,
    ({ key }) => key,
    ({ before, after }) => countDifferences({ before: before.chart?.assumed, after: after.chart?.assumed }),
  );
  const hasOneRenamedCluster = [byKey.onlyBefore, byKey.onlyAfter].every(
    (rest) => rest.filter(({ chart }) => !chart).length === 1,
  );
  return pairRest(byKey, ({ key, chart }) =>
    chart ? `named ${chart.name}` : hasOneRenamedCluster ? '' : key,
  );
}

/** Of two manifests with one identity: far if they are written in different files, and then by how much they differ. */
export function distanceIn(scenes: Pair<Scene>): (pair: Pair<Manifest | undefined>) => number {
  return ({ before, after }) => {
    const hasMoved = fileIn(scenes.before, before) !== fileIn(scenes.after, after);
    const changes = countDifferences({ before: before?.object, after: after?.object });
    return (hasMoved ? 1 : 0) + changes / (changes + 1);
  };
}

/** Equal for one file on both sides. */
export function fileIn({ side }: Scene, manifest: Manifest | undefined): string | undefined {
  const file = manifest?.locate(['kind'])?.file;
  return file === undefined || file === '-' ? '' : relative(side.top, file);
}

export function pairBundles(scenes: Pair<Scene>): Pairing<Bundle> {
  const distance = distanceIn(scenes);
  return pairUp(
    { before: scenes.before.bundles, after: scenes.after.bundles },
    ({ key }) => key,
    ({ before, after }) => distance({ before: before.manifest, after: after.manifest }),
  );
}

export function manifestsOf({ objects, chart }: Bundle): Manifest[] {
  return [...objects, ...(chart?.hooks ?? []), ...(chart?.crds ?? [])];
}
