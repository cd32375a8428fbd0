import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../../model/collections.js';
import type { Controller } from '../../model/controller.js';
import type { Gap } from '../../model/finding.js';
import { LIMITS } from '../../model/limits.js';
import type { Manifest } from '../../model/manifest.js';
import { isHelmRelease, readRelease, type Release, type RenderedChart } from '../../model/release.js';
import { refOf } from '../../kube/object.js';
import { withRemoteDependencies } from '../charts/dependencies.js';
import { digestOf } from '../charts/file.js';
import { renderChart } from '../charts/render.js';
import { stage } from '../charts/stage.js';
import { gapFrom, type Context } from '../context.js';
import { postRender } from '../flux/post-render.js';
import { chartOfRelease } from './chart-of.js';
import { valuesOfRelease } from './values-of.js';

/** What a release inherits from the cluster and the releases above it. */
export interface Lineage {
  controller: Controller;
  /** What it can refer to. */
  objects: Manifest[];
  ancestors: Release[];
  /** The chart and the values of each ancestor, as digests. */
  renders: { chart: string; values: string }[];
  /** How many releases this level may come to. */
  fanOut: number;
  assumptions: string[];
  /** Takes the releases that cannot even be read. */
  gaps: Gap[];
}

/** The releases among the manifests, each followed into its chart as far as the command needs. */
export function followReleases(
  manifests: Manifest[],
  lineage: Lineage,
  context: Context,
): Promise<Release[]> {
  const releases = manifests
    .filter(({ object }) => isHelmRelease(object))
    .flatMap((manifest) => {
      try {
        return [readRelease(manifest, lineage.assumptions)];
      } catch (error) {
        lineage.gaps.push({ ...gapFrom(error, 'invalid-release'), subject: refOf(manifest.object) });
        return [];
      }
    });
  return Promise.all(releases.map((release) => follow(release, lineage, context)));
}

/** The chart with the releases that it renders. */
export async function withChildren(
  chart: RenderedChart,
  above: Lineage,
  context: Context,
): Promise<RenderedChart> {
  const count = chart.objects.filter(({ object }) => isHelmRelease(object)).length;
  if (count === 0) return chart;
  const lineage = {
    ...above,
    objects: [...above.objects, ...chart.objects],
    fanOut: above.fanOut * count,
    assumptions: unique([...above.assumptions, ...chart.assumptions]),
  };
  return { ...chart, releases: await followReleases(chart.objects, lineage, context) };
}

async function follow(release: Release, lineage: Lineage, context: Context): Promise<Release> {
  const unavailable = (gap: Gap): Release => {
    const location = gap.file === undefined ? release.manifest.locate() : undefined;
    return {
      ...release,
      contents: { status: 'unavailable', gap: { ...gap, ...location, subject: release.subject } },
    };
  };
  const { needs, run } = context;
  const isWanted = needs.wantsRemoteChart(release, lineage.controller, lineage.ancestors);
  try {
    const found = await chartOfRelease(release, lineage.objects, isWanted, context);
    if (found === undefined) return release;
    if (!('files' in found)) return unavailable(found);
    const chart = await withRemoteDependencies(found, context);
    const { values } = await valuesOfRelease(release, lineage.objects, needs.exact?.findObject);
    const render = { chart: chart.digest, values: digestOf(JSON.stringify(values)) };
    const tooFar = limitReached(render, lineage);
    if (tooFar) return unavailable(tooFar);
    if (needs.exact) {
      const chartPath = mkdtempSync(join(needs.exact.folder, 'chart-'));
      stage(chartPath, chart.files.values());
      release = { ...release, install: { chartPath, values } };
    }
    const { releaseName, targetNamespace: namespace } = release;
    const rendered = await renderChart(chart, { releaseName, namespace, values }, context);
    if ('code' in rendered) return unavailable(rendered);
    const patched = await postRender(release, rendered, lineage.controller, run);
    const below = {
      ...lineage,
      ancestors: [...lineage.ancestors, release],
      renders: [...lineage.renders, render],
    };
    const whole = needs.exact ? patched : await withChildren(patched, below, context);
    return { ...release, contents: { status: 'rendered', chart: whole } };
  } catch (error) {
    return unavailable(gapFrom(error, 'chart-unreadable'));
  }
}

function limitReached(render: Lineage['renders'][number], { renders, fanOut }: Lineage): Gap | undefined {
  const sameChart = renders.filter(({ chart }) => chart === render.chart);
  if (sameChart.some(({ values }) => values === render.values)) {
    return {
      code: 'release-cycle',
      reason: 'a release above it installs the same chart with the same values, so the releases form a cycle',
    };
  }
  if (renders.length >= LIMITS.releaseDepth) {
    return {
      code: 'release-limit',
      reason: `releases are nested deeper than the limit of ${LIMITS.releaseDepth}`,
    };
  }
  const limit = sameChart.length > 0 ? LIMITS.recursiveFanOut : LIMITS.releaseFanOut;
  return fanOut > limit
    ? { code: 'release-limit', reason: `nested releases multiply past the limit of ${limit}` }
    : undefined;
}
