import { object } from './objects.js';

/** Serves HelmReleases with no controller, so that a test writes their status itself. */
export async function serveHelmReleases(cluster) {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const name = 'helmreleases.helm.toolkit.fluxcd.io';
  const spec = {
    group: 'helm.toolkit.fluxcd.io',
    scope: 'Namespaced',
    names: { kind: 'HelmRelease', plural: 'helmreleases', shortNames: ['hr'] },
    versions: [{ name: 'v2', served: true, storage: true, schema }],
  };
  await cluster.apply(object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', name, { spec }));
  await cluster.kubectl(['wait', '--for=condition=Established', `crd/${name}`]);
}
