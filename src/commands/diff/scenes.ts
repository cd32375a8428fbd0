/** Each side of a change as scenes: sets of objects that share a cluster, sorted by what applies them. */
import { relative } from 'node:path';
import type { ClusterInventory, Inventory } from '../../model/inventory.js';
import { identityIn, type Manifest } from '../../model/manifest.js';
import { chartOf, withDescendants, type Release, type RenderedChart } from '../../model/release.js';
import type { Applier } from '../../rules/upgrade/evidence.js';
import type { Side } from './sides.js';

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

/** The key of the bundle that no other leads to: a chart's own objects, or the loose files. */
export const TOP = 'top';

export function scenesOf({ clusters }: Inventory, side: Side): Scene[] {
  return clusters.flatMap((cluster) => [
    {
      key: `cluster ${cluster.name ?? ''}`,
      cluster,
      side,
      bundles: bundlesOf(cluster, side),
    },
    ...cluster.charts.map((chart): Scene => ({
      key: `chart ${placeOfChart(chart, side)}`,
      cluster: { ...cluster, charts: [chart] },
      chart,
      side,
      bundles: [{ key: TOP, by: 'helm', objects: chart.objects, chart }, ...releaseBundles(chart.releases)],
    })),
  ]);
}

/** Empty for the chart that the user named. */
export function placeOfChart({ location }: RenderedChart, { top }: Side): string {
  return relative(top, location?.file ?? top).replace(/\/?Chart\.yaml$/, '');
}

function bundlesOf(cluster: ClusterInventory, { top }: Side): Bundle[] {
  const { kustomizations, releases } = cluster;
  const applied = new Set(kustomizations.flatMap(({ objects }) => objects.map(identityIn)));
  const direct = cluster.direct ?? [
    { objects: cluster.objects.filter((each) => !applied.has(identityIn(each))) },
  ];
  const byHand = (key: string, objects: Manifest[]): Bundle => ({
    key,
    by: 'hand',
    objects,
    isIncomplete: true,
  });
  return [
    byHand(
      TOP,
      direct.flatMap(({ folder, objects }) => (folder === undefined ? objects : [])),
    ),
    ...direct.flatMap(({ folder, objects }) =>
      folder === undefined ? [] : byHand(`folder ${relative(top, folder)}`, objects),
    ),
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

export function manifestsOf({ objects, chart }: Bundle): Manifest[] {
  return [...objects, ...(chart?.hooks ?? []), ...(chart?.crds ?? [])];
}

/** Whether the next revision of its release will have this very object too. */
export function isLasting({ randomFields = [] }: Manifest): boolean {
  return !randomFields.some((path) => path.join('.') === 'metadata.name');
}
