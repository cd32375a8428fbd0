import { isCrd } from '../../kube/kinds.js';
import { conditionOf, describeRef, refOf, type KubeObject } from '../../kube/object.js';
import { uniqueBy } from '../../model/collections.js';
import { parseManifests } from '../../model/parse-manifests.js';
import { chartOf } from '../../model/release.js';
import type { Attempt } from '../../model/simulation.js';
import { crdPolicy } from '../../tools/helm-release-flags.js';
import { showCrds } from './helm-actions.js';
import { askEach } from './live.js';
import type { DeployWork } from './session.js';
import { failure } from './stop.js';

const ESTABLISH_SECONDS = 60;

/** Applies the chart's `crds/` as Flux does, where that is more than Helm's CLI does: create them on an install. */
export async function applyCrds(work: DeployWork, attempt: Attempt): Promise<void> {
  const { api, release } = work;
  const policy = crdPolicy(release, attempt);
  if (policy === 'Skip' || (policy === 'Create' && attempt === 'install')) return;

  await askEach(await crdsOf(work), async (crd) => {
    const ref = refOf(crd);
    if (policy === 'Create' && (await api.get(ref))) return;
    await api.apply(crd, { force: true, dryRun: work.dryRun });
    if (work.dryRun || !isCrd(crd)) return;
    const isEstablished = async (): Promise<boolean> =>
      conditionOf((await api.get(ref)) ?? crd, 'Established')?.status === 'True';
    if (!(await api.waitUntil(isEstablished, ESTABLISH_SECONDS)))
      throw failure(`${describeRef(ref)} was not established.`);
    api.discovery.forget();
  });
}

async function crdsOf(work: DeployWork): Promise<KubeObject[]> {
  // The render knows which subcharts the values switch off; `helm show` has the files in full.
  const enabled = chartOf(work.release)?.crds.map(({ object }) => object.metadata.name);
  if (enabled?.length === 0) return [];
  const { output, error } = await showCrds(work);
  if (error !== undefined) throw failure(`its CRDs cannot be read: ${error}`);
  const crds = parseManifests(output, work.install.chartPath).map(({ object }) => object);
  return uniqueBy(crds, ({ metadata }) => metadata.name).filter(
    ({ metadata }) => enabled?.includes(metadata.name) ?? true,
  );
}
