import type { Mapping } from '../../kube/fields.js';
import type { Gap } from '../../model/finding.js';
import type { RenderedChart } from '../../model/release.js';
import type { Context } from '../context.js';
import type { Chart } from './chart.js';
import { partsOf, scalarAt } from './parts.js';
import { locationOf, sortObjects } from './rendered.js';
import { withWorkbench } from './workbench.js';

export async function renderChart(
  chart: Chart,
  given: { releaseName: string; namespace: string; values: Mapping; set?: string[] },
  context: Context,
): Promise<RenderedChart | Gap> {
  const { run, needs, options, apiVersions } = context;
  const request = { set: [], ...given, kubeVersion: options.kubeVersion ?? '1.34.0', apiVersions };
  const keepsSchemas = needs.charts === 'all';
  const key = ['render', await context.helmVersion(), chart.digest, request, keepsSchemas];
  const outcome = await context.track(
    run.memo(key, () =>
      withWorkbench(chart, { keepsSchemas, signal: run.signal }, (render) => render(request)),
    ),
  );
  if ('failure' in outcome) {
    const { trace, message } = outcome.failure;
    return {
      code: 'chart-not-rendered',
      reason: message,
      ...locationOf(chart, trace.at(-1) ?? { template: 'Chart.yaml' }),
    };
  }
  const [{ name, metadata }] = partsOf(chart);
  return {
    name,
    version: scalarAt(metadata, 'version') ?? '',
    origin: chart.origin,
    location: locationOf(chart, { template: 'Chart.yaml' }),
    releaseName: given.releaseName,
    namespace: given.namespace,
    ...sortObjects(chart, outcome.documents, given.namespace),
    releases: [],
    assumptions: chart.assumptions,
    gaps: chart.lacks.map(({ gap }) => gap),
  };
}
