import { inNamespace } from '../../kube/kinds.js';
import { valueAt } from '../../kube/fields.js';
import { UNKNOWN_CONTROLLER } from '../../model/controller.js';
import { InputError } from '../../model/errors.js';
import type { Gap } from '../../model/finding.js';
import type { ClusterManifests } from '../../model/inventory.js';
import type { Manifest } from '../../model/manifest.js';
import { parseManifests } from '../../model/parse-manifests.js';
import { isHelmRelease } from '../../model/release.js';
import type { Run } from '../../model/run.js';
import { readText } from '../../tools/files.js';

export interface BuildInput {
  root: string;
  /** The YAML files under the given paths, outside charts. */
  files: string[];
  /** Those of `files` that the user named one by one: a fault in them is always reported. */
  named?: string[];
  /** From standard input. */
  plain: Manifest[];
  namespace?: string;
  offline?: boolean;
  /** Also read loose files where no release is near, as `diff` must. */
  everyObject?: boolean;
}

export function buildClusters(
  input: BuildInput,
  run: Run,
): Promise<{ clusters: ClusterManifests[]; gaps: Gap[] }> {
  run.signal?.throwIfAborted();
  const gaps: Gap[] = [];
  const loose = input.files.flatMap((file) => {
    let text = 'kind: HelmRelease';
    try {
      text = readText(file);
      return /\bapiVersion\b/.test(text) || input.named?.includes(file) ? parseManifests(text, file) : [];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (/kind: *HelmRelease/.test(text) || input.named?.includes(file))
        gaps.push({ code: 'invalid-manifest', reason: error.message, ...error.location });
      return [];
    }
  });
  const objects = [...loose.filter((manifest) => !isReleasePatch(manifest)), ...input.plain].map(
    ({ object, locate }) => ({ object: inNamespace(object, input.namespace ?? 'default'), locate }),
  );
  const cluster = { controller: UNKNOWN_CONTROLLER, objects, kustomizations: [], assumptions: [] };
  return Promise.resolve({ clusters: [cluster], gaps });
}

function isReleasePatch({ object }: Manifest): boolean {
  const chart = valueAt(object, 'spec', 'chart', 'spec', 'sourceRef') ?? valueAt(object, 'spec', 'chartRef');
  return isHelmRelease(object) && chart === undefined;
}
