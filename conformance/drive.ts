import { setTimeout as sleep } from 'node:timers/promises';
import { conditionOf } from '../src/kube/object.js';
import { helmRelease } from '../test/support/objects.js';
import { waitFor } from '../test/support/processes.js';
import { releasePath, skipRetryInterval } from './flux.js';

/** Longer than the controller's longest back-off in this run: an end that lasts this long is one. */
const QUIET_MS = 4000;

export function releaseOf(scenario, namespace, edition = 1) {
  return helmRelease('scripted', { interval: '1h', ...scenario.spec, values: { edition } }, { namespace });
}

/** Plays a scenario under the real controller, and gives the `steps` that it took and its `end`. */
export async function drive(cluster, flux, scenario) {
  const namespace = await cluster.namespace();
  const stage = { cluster, flux, namespace };
  await cluster.request('POST', releasePath(namespace), releaseOf(scenario, namespace));
  let earlier = 0;
  if (scenario.start === 'deployed') {
    const { steps, end } = await follow(stage, ['ok', 'ok'], 0);
    if (end !== 'ready') throw new Error(`${scenario.id}: the first install ended as ${end}`);
    earlier = steps.length;
    await patchSpec(stage, { values: { edition: 2 } });
  }
  const result = await follow(stage, scenario.outcomes, earlier);
  await retire(stage);
  return result;
}

function patchSpec({ cluster, namespace }, spec) {
  return cluster.request('PATCH', releasePath(namespace, 'scripted'), { spec });
}

async function waitingPod({ cluster, namespace }) {
  const { items } = await cluster.request('GET', `/api/v1/namespaces/${namespace}/pods`);
  return items.find((pod) => pod.status.phase === 'Pending');
}

function endPod({ cluster, namespace }, pod, outcome) {
  const status = { phase: outcome === 'ok' ? 'Succeeded' : 'Failed' };
  return cluster.request('PATCH', `/api/v1/namespaces/${namespace}/pods/${pod.metadata.name}/status`, {
    status,
  });
}

function takesOutcome({ action }) {
  return action !== 'rollback' && action !== 'uninstall';
}

/** Hands out the outcomes in order, until the controller comes to rest or begins an attempt that has none. */
function follow(stage, outcomes, earlier) {
  const { cluster, flux, namespace } = stage;
  const stepsNow = () => flux.stepsIn(namespace).slice(earlier);
  const releaseNow = () => cluster.request('GET', releasePath(namespace, 'scripted'));

  async function look() {
    flux.assertRunning();
    // The controller reports an action before it begins the next, so this order cannot miscount.
    const pod = await waitingPod(stage);
    const steps = stepsNow();
    const attempts = steps.filter(takesOutcome);
    // An install that Helm refuses has no pod, and shows only once it is over.
    const surplus = attempts[outcomes.length];
    if (surplus) return { steps: steps.slice(0, steps.indexOf(surplus)), end: 'retrying' };
    if (pod && attempts.length === outcomes.length) return { steps, end: 'retrying' };
    if (pod) return void (await endPod(stage, pod, outcomes[attempts.length]));

    const release = await releaseNow();
    if (!restingEnd(release)) return skipRetryInterval(cluster, release);
    await sleep(QUIET_MS);
    const isStill = (await releaseNow()).metadata.resourceVersion === release.metadata.resourceVersion;
    return isStill && { steps: stepsNow(), end: restingEnd(release) };
  }
  return waitFor(`the release in ${namespace} to come to an end`, look, { seconds: 600, pause: 300 });
}

function restingEnd(release) {
  const isCurrent = release.status?.observedGeneration === release.metadata.generation;
  if (!isCurrent || conditionOf(release, 'Reconciling')) return undefined;
  // Ready can stay true beside Stalled, even once the release is uninstalled.
  if (conditionOf(release, 'Stalled')) return 'stalled';
  return conditionOf(release, 'Ready')?.status === 'True' ? 'ready' : 'stalled';
}

/** Frees the controller's worker, which a release that is still retrying would keep. */
async function retire(stage) {
  await patchSpec(stage, { suspend: true });
  const pod = await waitingPod(stage);
  if (pod) await endPod(stage, pod, 'ok');
}
