import { listAt } from '../../kube/fields.js';
import type { Controller } from '../../model/controller.js';
import type { Release, RenderedChart } from '../../model/release.js';
import type { Run } from '../../model/run.js';

/** The chart after the release's `postRenderers`. Call it before reading `chart.releases` from its objects. */
export function postRender(
  release: Release,
  chart: RenderedChart,
  _controller: Controller,
  run: Run,
): Promise<RenderedChart> {
  run.signal?.throwIfAborted();
  if (listAt(release.manifest.object, 'spec', 'postRenderers').length === 0) return Promise.resolve(chart);
  const gap = {
    code: 'post-render-failed',
    reason: 'postRenderers were not applied',
    subject: release.subject,
  };
  return Promise.resolve({ ...chart, gaps: [...chart.gaps, gap] });
}
