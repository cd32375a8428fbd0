import { formatPath } from '../../kube/fields.js';
import { identityOf, qualifiedName } from '../../kube/object.js';
import { unique } from '../../model/collections.js';
import type { Gap } from '../../model/finding.js';
import type { Release, RenderedChart } from '../../model/release.js';
import type { Chart } from '../charts/chart.js';
import { renderChart, type Delivery, type Order } from '../charts/render.js';
import { notRendered, renderedChart } from '../charts/rendered.js';
import type { Context } from '../context.js';
import { unseenGap } from '../reveal/describe.js';
import { isReleaseOrHook } from '../reveal/sites.js';
import { NOTHING_ASSUMED } from '../reveal/world.js';
import type { Lineage } from './lineage.js';
import type { ReleaseValues, UnknownValues } from './values-of.js';

const VALUES_HELP = 'add the objects that its valuesFrom names to the input';

/** The chart under the release's own values. Only what those leave open is assumed, and nothing is switched on. */
export async function renderRelease(
  release: Release,
  chart: Chart,
  { values, unknown, holdsSecrets }: ReleaseValues,
  lineage: Lineage,
  context: Context,
): Promise<RenderedChart | Gap> {
  const { exact, mayHoldData } = context.needs;
  const unsure = exact ? [] : unknown;
  const unknownPaths = unsure.map(({ path }) => ['Values', ...path]);
  const order: Order = {
    releaseName: release.releaseName,
    namespace: release.targetNamespace,
    values,
    set: [],
    free: lineage.isProvisional ? [['Values']] : unknownPaths,
    doubtful: lineage.isProvisional ? [['Release']] : [],
    starts: [context.assumedBefore(identityOf(release.subject))[0] ?? NOTHING_ASSUMED],
    reveals: false,
    unknown: unknownPaths,
    holdsSecrets: holdsSecrets || lineage.holdsSecrets,
  };
  const matters = (site: { kind: string }): boolean =>
    isReleaseOrHook(site) || mayHoldData?.(site.kind) === true;
  const delivery = await withApisThatMatter(order, matters, (each) => renderChart(chart, each, context));

  const name = `${delivery.name} of release ${qualifiedName(release.subject)}`;
  const subject = {
    chart,
    name,
    valuesHelp: unsure.length > 0 ? VALUES_HELP : "change the release's values",
  };
  const [rendering] = delivery.renderings;
  if (!rendering) return notRendered(delivery, subject);
  const rendered = renderedChart(rendering, delivery, order, subject);
  return {
    ...rendered,
    assumptions: unique([
      ...unsure.map((each) => describeUnknown(each, delivery.name)),
      ...rendered.assumptions,
    ]),
    gaps: [...rendered.gaps, ...delivery.unseen.filter(matters).map((site) => unseenGap(site, subject))],
  };
}

/** Where something that matters hangs on APIs alone, renders again as in a cluster that serves them. */
async function withApisThatMatter(
  order: Order,
  matters: (site: { kind: string }) => boolean,
  render: (order: Order) => Promise<Delivery>,
): Promise<Delivery> {
  const first = await render(order);
  const assumed = first.renderings[0]?.assumed;
  const apis = first.unseen
    .filter((site) => matters(site) && site.doubts.every(({ about }) => about === 'api'))
    .flatMap(({ doubts }) => doubts.flatMap((doubt) => ('name' in doubt ? [doubt.name] : [])));
  if (!assumed || apis.length === 0) return first;
  const second = await render({
    ...order,
    starts: [{ ...assumed, apiVersions: unique([...assumed.apiVersions, ...apis]) }],
  });
  // An API may also switch something off, which must not go missing in its turn.
  const kindsIn = ({ renderings }: Delivery): string[] =>
    renderings.flatMap(({ documents }) =>
      documents.flatMap(({ objects }) => objects.map(({ kind }) => kind)),
    );
  const count = (delivery: Delivery, kind: string): number =>
    kindsIn(delivery).filter((each) => each === kind).length;
  const losesSome = unique(kindsIn(first)).some(
    (kind) => count(second, kind) < count(first, kind) && (kind === 'Job' || matters({ kind })),
  );
  return second.failure || losesSome ? first : second;
}

function describeUnknown({ source, why, path }: UnknownValues, chartName: string): string {
  const effect = path.length > 0 ? `its value for ${formatPath(path)}` : 'its values';
  return `${source} ${why}, so chart ${chartName} is rendered without ${effect}.`;
}
