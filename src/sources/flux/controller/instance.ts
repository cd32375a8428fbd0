import { stringAt, valueAt } from '../../../kube/fields.js';
import { groupKindOf } from '../../../kube/object.js';
import type { Manifest } from '../../../model/manifest.js';
import { isHelmRelease } from '../../../model/release.js';
import { partOf, writtenAs, type Written } from '../kustomize/written.js';

/** The spec of a FluxInstance, also where the flux-instance chart makes it from its `instance` values. */
export function instanceSpecOf(manifest: Manifest): Written | undefined {
  const { object } = manifest;
  if (groupKindOf(object) === 'FluxInstance.fluxcd.controlplane.io')
    return partOf(writtenAs(manifest), 'spec');
  if (!isHelmRelease(object)) return undefined;
  const instance = partOf(writtenAs(manifest), 'spec', 'values', 'instance');
  const signs = [
    stringAt(instance.value, 'distribution', 'version'),
    stringAt(instance.value, 'sync', 'url'),
    valueAt(instance.value, 'kustomize', 'patches'),
  ];
  return signs.some((sign) => sign !== undefined) ? instance : undefined;
}
