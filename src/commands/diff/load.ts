/** Renders both sides alike, and no more of them than the comparison needs. */
import { isDeepStrictEqual } from 'node:util';
import { identityOf } from '../../kube/object.js';
import { kindMayHoldData } from '../../loss/holdings.js';
import { UNKNOWN_CONTROLLER } from '../../model/controller.js';
import type { Inventory } from '../../model/inventory.js';
import { identityIn } from '../../model/manifest.js';
import type { Release } from '../../model/release.js';
import type { Pair } from '../../rules/upgrade/evidence.js';
import type { Chart } from '../../sources/charts/chart.js';
import { loadInventory, type Needs } from '../../sources/inventory.js';
import { scanPaths } from '../../sources/scan.js';
import type { Pairing } from './pairing.js';
import { pairBundles, pairScenes } from './counterparts.js';
import { scenesOf, type Bundle, type Scene } from './scenes.js';
import { counterpartOf, type Side, type Sides } from './sides.js';
import { hasSameInputs, hasSameUserValues, isFromChartRepository, unchangedChart } from './unchanged.js';

export interface LoadedSide extends Side {
  inventory: Inventory;
}

export interface LoadedSides extends Sides {
  before: LoadedSide;
  after: LoadedSide;
  scenes: Pairing<Scene>;
  /** The new side's charts that were not rendered on their own, since neither they nor their releases can differ. */
  skipped: Chart[];
}

export async function loadSides(sides: Sides): Promise<LoadedSides> {
  const skipped = await skippableCharts(sides);
  const skippedPaths = new Set(
    skipped.flatMap(({ path }) => [path, counterpartOf(path, sides.after, sides.before)]),
  );
  const changed = new Set<string>();
  // A stand-in from the config is a local folder, which may have changed.
  const hasStandIns = sides.after.run.config.sources.length > 0;
  const needs: Needs = {
    charts: 'all',
    marksRandomFields: true,
    mayHoldData: (kind) => kindMayHoldData(kind, sides.after.run.config),
    wantsChart: (path) => !skippedPaths.has(path),
    wantsRemoteChart: (release, _controller, ancestors) =>
      hasStandIns ||
      !isFromChartRepository(release) ||
      [release, ...ancestors].some(({ subject }) => changed.has(identityOf(subject))),
  };

  const paired = (inventories: Pair<Inventory>): LoadedSides => ({
    ...sides,
    before: { ...sides.before, inventory: inventories.before },
    after: { ...sides.after, inventory: inventories.after },
    scenes: pairScenes({
      before: scenesOf(inventories.before, sides.before),
      after: scenesOf(inventories.after, sides.after),
    }),
    skipped,
  });
  const loadBoth = async (): Promise<LoadedSides> => {
    const before = await loadSide(sides.before, needs);
    const after = await loadSide(sides.after, { ...needs, assumeAs: before });
    const loaded = paired({ before, after });
    if (assumeAlike(loaded)) return loaded;
    return paired({ before: await loadSide(sides.before, { ...needs, assumeAs: after }), after });
  };

  // Only a first look at both sides tells which remote charts are worth downloading.
  const first = await loadBoth();
  for (const { subject } of changedAndSkipped(first)) changed.add(identityOf(subject));
  return changed.size > 0 ? loadBoth() : first;
}

export async function loadSide({ paths, root, options, run }: Side, needs: Needs): Promise<Inventory> {
  if (paths.length > 0) return loadInventory({ ...options, paths }, run, { ...needs, root });
  const nothing = { objects: [], kustomizations: [], assumptions: [], releases: [], charts: [] };
  return { root, clusters: [{ ...nothing, controller: UNKNOWN_CONTROLLER }], gaps: [], chartCount: 0 };
}

export function mentions({ files }: Chart, word: string): boolean {
  return [...files.values()].some((file) => !file.name.endsWith('.md') && file.read().includes(word));
}

async function skippableCharts(sides: Sides): Promise<Chart[]> {
  if (!hasSameUserValues(sides)) return [];
  const { paths, root, run } = sides.after;
  const { charts } = scanPaths(
    paths.filter((path) => path !== '-'),
    root,
    run.config,
  );
  const unchanged = await Promise.all(charts.map((path) => unchangedChart(path, sides)));
  // A release that a chart renders may install another chart, which has changed.
  return unchanged.flatMap((chart) => (chart && !mentions(chart, 'HelmRelease') ? chart : []));
}

function assumeAlike({ scenes }: LoadedSides): boolean {
  return scenes.pairs
    .flatMap((pair) => pairBundles(pair).pairs)
    .every(
      ({ before, after }) =>
        !before.chart ||
        !after.chart?.assumed ||
        isDeepStrictEqual(before.chart.assumed, after.chart.assumed),
    );
}

/** The releases whose charts the comparison needs and lacks. */
function changedAndSkipped({ scenes }: LoadedSides): Release[] {
  const touched = scenes.pairs.flatMap((pair) => {
    const bundles = pairBundles(pair);
    const leaving = identitiesLeaving(bundles);
    // A release that changes hands may be uninstalled on the way, though it is unchanged itself.
    const changed = bundles.pairs.filter(
      (each) => leaving.has(each.before.key) || !hasSameInputs(each, pair),
    );
    return [...changed.flatMap(({ before, after }) => [before, after]), ...bundles.onlyBefore];
  });
  return touched.flatMap(({ release }) => (release?.contents.status === 'skipped' ? release : []));
}

function identitiesLeaving({ pairs, onlyBefore }: Pairing<Bundle>): Set<string> {
  const dropped = pairs.flatMap(({ before, after }) => {
    const staying = new Set(after.objects.map(identityIn));
    return before.objects.filter((manifest) => !staying.has(identityIn(manifest)));
  });
  return new Set([...dropped, ...onlyBefore.flatMap(({ objects }) => objects)].map(identityIn));
}
