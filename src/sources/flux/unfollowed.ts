import { listAt, stringAt } from '../../kube/fields.js';
import { describeRef, groupKindOf, refOf } from '../../kube/object.js';
import type { Gap } from '../../model/finding.js';
import type { Manifest } from '../../model/manifest.js';
import { writtenAs } from './kustomize/written.js';
import { mistyped } from './mistyped.js';

const LEADS_TO_RELEASE = /(helm|kustomize)\.toolkit\.fluxcd\.io\/v|fluxcd\.controlplane\.io\/v/;

/** Gaps for an object that is a release or makes some, but that holdfast does not follow. */
export function unfollowed(manifest: Manifest): Gap[] {
  return [...mistyped(writtenAs(manifest)), ...unexpanded(manifest)];
}

/** flux-operator makes objects from a ResourceSet's templates and inputs, which often exist only in the cluster. */
function unexpanded({ object, locate }: Manifest): Gap[] {
  if (groupKindOf(object) !== 'ResourceSet.fluxcd.controlplane.io') return [];
  const templates = [...listAt(object, 'spec', 'resources'), stringAt(object, 'spec', 'resourcesTemplate')];
  if (
    !templates.some((template) => LEADS_TO_RELEASE.test(stringAt(template, 'apiVersion') ?? String(template)))
  )
    return [];
  return [
    {
      code: 'resource-set',
      reason: `${describeRef(refOf(object))} makes HelmReleases or Kustomizations from templates, which holdfast does not expand.`,
      help: 'Pipe the output of `flux-operator build resourceset` into `holdfast audit -`, or use `holdfast audit --cluster`.',
      subject: refOf(object),
      ...locate(),
    },
  ];
}
