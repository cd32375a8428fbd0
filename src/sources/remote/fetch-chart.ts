import type { Gap } from '../../model/finding.js';
import type { Manifest } from '../../model/manifest.js';
import type { Release, RenderedChart } from '../../model/release.js';
import type { Run } from '../../model/run.js';

/** `path` is a chart's folder or a packaged chart (.tgz). */
export type FetchedChart =
  { path: string; origin: RenderedChart['origin']; assumptions: string[] } | { gap: Gap };

export interface FetchOptions {
  run: Run;
  offline?: boolean;
}

const HELP = 'Map the source to a local folder under `sources` in holdfast.yaml.';

export function fetchChart(
  release: Release,
  _objects: Manifest[],
  options: FetchOptions & { root: string },
): Promise<FetchedChart> {
  options.run.signal?.throwIfAborted();
  const gap = { code: 'chart-unavailable', reason: 'its chart is remote', help: HELP };
  return Promise.resolve({ gap: { ...gap, subject: release.subject, ...release.manifest.locate() } });
}

export function fetchDependency(
  dependency: { name: string; version?: string; repository: string },
  options: FetchOptions,
): Promise<FetchedChart> {
  options.run.signal?.throwIfAborted();
  const reason = `its dependency ${dependency.name} is remote`;
  return Promise.resolve({ gap: { code: 'chart-unavailable', reason, help: HELP } });
}
