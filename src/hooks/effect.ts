import type { KubeObject } from '../kube/object.js';
import type { Target } from '../model/finding.js';
import type { Location, Manifest } from '../model/manifest.js';
import type { RenderedChart } from '../model/release.js';
import type { Run } from '../model/run.js';

export interface HookEffect {
  /** A target is a name, or the selector or pattern that the script used. */
  deletions: { target: Target; command: string; location?: Location }[];
  assumptions: string[];
  /** Why some or all of the hook could not be run. Then `deletions` is a lower bound. */
  opaque?: string;
}

/** What a delete hook deletes when nothing goes wrong. With `live`, it runs against those objects alone. */
export function hookEffect(
  hook: Manifest,
  chart: RenderedChart,
  context: { run: Run; live?: KubeObject[] },
): Promise<HookEffect> {
  context.run.signal?.throwIfAborted();
  const opaque = `the script of ${hook.object.metadata.name} in ${chart.name} was not run`;
  return Promise.resolve({ deletions: [], assumptions: [], opaque });
}
