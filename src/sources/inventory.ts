import { unique } from '../model/collections.js';
import { UNKNOWN_CONTROLLER, type Controller } from '../model/controller.js';
import type { Gap } from '../model/finding.js';
import type { ClusterInventory, ClusterManifests, Inventory } from '../model/inventory.js';
import type { Manifest } from '../model/manifest.js';
import type { SourceOptions } from '../model/options.js';
import { parseManifests } from '../model/parse-manifests.js';
import type { Run } from '../model/run.js';
import { decodeText } from '../tools/files.js';
import { helmVersion } from '../tools/helm.js';
import type { Chart } from './charts/chart.js';
import { readWithLocalDependencies, withRemoteDependencies } from './charts/dependencies.js';
import { renderChart } from './charts/render.js';
import { gapFrom, once, readUserValues, type Context } from './context.js';
import { buildClusters } from './flux/build.js';
import type { Needs } from './needs.js';
import { followReleases, withChildren, type Lineage } from './releases/follow.js';
import { readComponents } from './releases/package-source.js';
import { rootOf } from './root.js';
import { existingPath, scanPaths } from './scan.js';

export type { Needs } from './needs.js';

/** Finds the releases and charts under the given paths, and renders what the command needs of them. */
export async function loadInventory(options: SourceOptions, run: Run, needs: Needs): Promise<Inventory> {
  const given = options.paths?.length ? options.paths : ['.'];
  const paths = unique(given.filter((path) => path !== '-').map((path) => existingPath(path, run.cwd)));
  const root = needs.root ?? rootOf(paths, run.cwd);
  const scan = scanPaths(paths, root, run.config);
  const opened = new Map<string, Promise<Chart>>();
  const context: Context = {
    options,
    run,
    needs,
    root,
    userValues: readUserValues(options, run.cwd),
    apiVersions: options.apiVersions ?? [],
    helmVersion: once(() => helmVersion(run.signal)),
    open: (place) => {
      const chart = opened.get(place.path) ?? readWithLocalDependencies(place);
      opened.set(place.path, chart);
      return chart;
    },
    components: once(() => readComponents([...scan.files, ...scan.besideTemplates], run.memo)),
    track: (render) => render,
  };
  const built = await buildClusters(
    {
      root,
      files: scan.files,
      named: scan.files.filter((file) => paths.includes(file)),
      plain: given.includes('-') ? readStdin(options.stdin) : [],
      namespace: options.namespace,
      offline: options.offline,
      everyObject: needs.charts === 'all' || needs.exact !== undefined,
    },
    run,
  );
  const gaps: Gap[] = [...scan.gaps, ...built.gaps];
  const nameless: ClusterManifests = {
    controller: UNKNOWN_CONTROLLER,
    objects: [],
    kustomizations: [],
    assumptions: [],
  };
  const all = built.clusters.some(({ name }) => name === undefined)
    ? built.clusters
    : [...built.clusters, nameless];
  const clusters = await Promise.all(
    all.map(async (cluster): Promise<ClusterInventory> => {
      const controller = overridden(cluster.controller, options, run);
      const lineage: Lineage = {
        controller,
        objects: cluster.objects,
        ancestors: [],
        renders: [],
        fanOut: 1,
        assumptions: [],
        gaps,
      };
      const releases = await followReleases(cluster.objects, lineage, context);
      const alone = cluster.name !== undefined || needs.charts === 'none' ? [] : scan.charts;
      const charts = await Promise.all(
        alone.map(async (path) => {
          try {
            const chart = await context.open({ path, origin: 'tree', bound: root });
            const isRelevant = [...chart.files.values()].some(
              (file) =>
                file.name.includes('templates/') &&
                /HelmRelease|(pre|post)-delete/.test(file.read().toString()),
            );
            if (!isRelevant && needs.charts !== 'all' && !paths.includes(path)) return [];
            const request = {
              releaseName: options.releaseName ?? 'release-name',
              namespace: options.namespace ?? 'default',
              values: context.userValues,
            };
            const rendered = await renderChart(
              await withRemoteDependencies(chart, context),
              request,
              context,
            );
            if (!('code' in rendered)) return [await withChildren(rendered, lineage, context)];
            gaps.push(rendered);
          } catch (error) {
            gaps.push(gapFrom(error, 'chart-unreadable'));
          }
          return [];
        }),
      );
      return { ...cluster, controller, releases, charts: charts.flat() };
    }),
  );
  return { root, clusters, gaps, chartCount: opened.size };
}

function readStdin(stdin: SourceOptions['stdin'] = ''): Manifest[] {
  return parseManifests(decodeText(Buffer.from(stdin)), '-');
}

/** Flags win over the config, and the config over what the repository shows. */
function overridden(detected: Controller, options: SourceOptions, { config }: Run): Controller {
  const version = (options.controllerVersion ?? config.controller.version)?.replace(/^v/, '');
  const gates = { ...config.controller.featureGates, ...options.featureGates };
  return {
    ...detected,
    ...(version === undefined ? {} : { version, versionLocation: undefined }),
    ...('DefaultToRetryOnFailure' in gates ? { gatesLocation: undefined } : {}),
    featureGates: { ...detected.featureGates, ...gates },
  };
}
