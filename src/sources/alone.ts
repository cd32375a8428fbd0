/** Charts rendered on their own: those that no release of the input installs, and those that the user names. */
import { relative } from 'node:path';
import type { Gap } from '../model/finding.js';
import { readRelease, type Release, type RenderedChart } from '../model/release.js';
import { NotAChartError, type Chart } from './charts/chart.js';
import { withRemoteDependencies } from './charts/dependencies.js';
import { partsOf } from './charts/parts.js';
import { renderChart, type Order } from './charts/render.js';
import { dependencyGaps, notRendered, renderedChart } from './charts/rendered.js';
import { mayPrintOne, surveyOf } from './charts/survey.js';
import { mergeValues } from '../model/values.js';
import { gapFrom, type Context } from './context.js';
import { withChildren, withContents } from './releases/follow.js';
import type { Lineage } from './releases/lineage.js';
import { unseenGap } from './reveal/describe.js';
import { NOTHING_ASSUMED } from './reveal/world.js';

export interface LoneChart {
  path: string;
  /** The user gave this very path. */
  isNamed: boolean;
  /** `--values`, `--set` and `--release-name` are meant for it. */
  takesFlags: boolean;
  /** A release of the input installs it, with values that are the real ones. */
  isInstalled: boolean;
}

const VALUES_HELP = 'give it values with --set or --values, or under `charts` in holdfast.yaml';

/** One render for each set of values that it took. What stays out of sight goes to the context's gaps. */
export async function renderAlone(
  lone: LoneChart,
  lineage: Lineage,
  context: Context,
): Promise<RenderedChart[]> {
  try {
    const chart = await context.open({ path: lone.path, origin: 'tree', bound: context.root });
    const renders = await render(chart, lone, context);
    return await Promise.all(
      renders.map((each) => withChildren(each, { ...lineage, isProvisional: true }, context)),
    );
  } catch (error) {
    const isOtherArchive = error instanceof NotAChartError && !lone.isNamed;
    if (!isOtherArchive) context.gaps.push(gapFrom(error, 'chart-unreadable', 'The chart cannot be read'));
    return [];
  }
}

async function render(found: Chart, lone: LoneChart, context: Context): Promise<RenderedChart[]> {
  const { needs, run } = context;
  const survey = await surveyOf(found, run.memo);
  const order = orderFor(lone, context);
  const isAskedFor = lone.isNamed || run.config.charts.some(({ path }) => path === lone.path);
  const mayMatter =
    needs.charts === 'all' || survey.mayHoldReleaseOrHook || mayPrintOne(JSON.stringify(order.values));
  const isWanted = isAskedFor || (mayMatter && !lone.isInstalled);
  const broken = found.lacks.map(({ gap }) => gap);
  if (survey.isLibrary || needs.wantsChart?.(lone.path) === false) return [];
  if (!isWanted && !survey.looksBroken) {
    context.gaps.push(...broken);
    return [];
  }

  const chart = survey.lacksDependency ? await withRemoteDependencies(found, context) : found;
  const delivery = await renderChart(chart, order, context);
  const subject = { chart, name: delivery.name, valuesHelp: VALUES_HELP };
  const renders = delivery.renderings.map((rendering) => renderedChart(rendering, delivery, order, subject));
  // What a downloaded dependency holds only counts once a release installs it.
  const remote = dependencyGaps(chart, delivery).filter((gap) => !lone.isNamed && !broken.includes(gap));
  const gaps: Gap[] =
    renders.length === 0
      ? [notRendered(delivery, subject)]
      : [...delivery.unseen.map((unseen) => unseenGap(unseen, subject)), ...(renders[0]?.gaps ?? [])];
  context.gaps.push(...gaps.filter((gap) => renders.length === 0 || !remote.includes(gap)));
  return isWanted ? renders : [];
}

function orderFor(
  { path, takesFlags }: LoneChart,
  { options, run, needs, root, ...context }: Context,
): Order {
  const configured = run.config.charts.filter((entry) => entry.path === path);
  const releaseName = (takesFlags ? options.releaseName : undefined) ?? configured.at(-1)?.releaseName;
  const namespace = configured.at(-1)?.namespace ?? options.namespace;
  const before = context.assumedBefore(relative(root, path));
  return {
    releaseName: releaseName ?? 'release-name',
    namespace: namespace ?? 'default',
    values: mergeValues(...configured.map(({ values }) => values), takesFlags ? context.userValues : {}),
    set: takesFlags ? (options.set ?? []) : [],
    free: [
      ['Values'],
      ...(releaseName ? [] : [['Release', 'Name']]),
      ...(namespace ? [] : [['Release', 'Namespace']]),
    ],
    doubtful: [],
    // A comparison has to see the defaults as they are, since a changed default is a change.
    starts: before.length > 0 ? before : needs.charts === 'all' ? [NOTHING_ASSUMED] : [],
    reveals: true,
    unknown: [],
    holdsSecrets: false,
  };
}

/** For `deploy`: a chart that the user names, as the HelmRelease that would install it. */
export async function releaseOfChart(path: string, lineage: Lineage, context: Context): Promise<Release> {
  const { options, root, userValues: values } = context;
  const chart = await withRemoteDependencies(
    await context.open({ path, origin: 'tree', bound: root }),
    context,
  );
  const metadata = {
    name: options.releaseName ?? partsOf(chart)[0].name,
    namespace: options.namespace ?? 'default',
  };
  const object = { apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease', metadata, spec: {} };
  const release = readRelease({ object, locate: () => ({ file: path }) });
  return withContents(release, chart, { values, unknown: [], holdsSecrets: false }, lineage, context);
}
