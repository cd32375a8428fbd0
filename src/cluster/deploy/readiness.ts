import { listAt, numberAt, stringAt, valueAt } from '../../kube/fields.js';
import { conditionOf, groupKindOf, type KubeObject } from '../../kube/object.js';

type Check = (object: KubeObject) => string | undefined;

const count = (object: KubeObject, field: string): number => numberAt(object, 'status', field) ?? 0;

function conditionIf(object: KubeObject, type: string, status: 'True' | 'False'): unknown {
  const condition = conditionOf(object, type);
  return condition?.status === status ? condition : undefined;
}

/** `ImagePullBackOff: Back-off pulling image` */
function explanation(state: unknown): string | undefined {
  return [stringAt(state, 'reason'), stringAt(state, 'message')].filter(Boolean).join(': ') || undefined;
}

function rollout(wanted: number, ready: number, updated: number): string | undefined {
  if (ready < wanted) return `${ready} of ${wanted} pods ready`;
  return updated < wanted ? `${updated} of ${wanted} pods updated` : undefined;
}

const replicated: Check = (object) => {
  const wanted = numberAt(object, 'spec', 'replicas') ?? 1;
  const leftOver = count(object, 'replicas') - wanted;
  return (
    explanation(conditionIf(object, 'ReplicaFailure', 'True')) ??
    rollout(wanted, count(object, 'readyReplicas'), count(object, 'updatedReplicas')) ??
    (leftOver > 0 ? 'old pods are still running' : undefined)
  );
};

const pod: Check = (object) => {
  const phase = stringAt(object, 'status', 'phase');
  if (phase === 'Succeeded' || conditionIf(object, 'Ready', 'True')) return undefined;
  const containers = ['initContainerStatuses', 'containerStatuses'].flatMap((field) =>
    listAt(object, 'status', field),
  );
  const waiting = containers
    .map((container) => explanation(valueAt(container, 'state', 'waiting')))
    .find(Boolean);
  return (
    explanation(conditionIf(object, 'PodScheduled', 'False')) ??
    waiting ??
    (phase === 'Running' ? 'running, but not ready' : phase)
  );
};

const CHECKS: Record<string, Check> = {
  'Deployment.apps': replicated,
  'StatefulSet.apps': replicated,
  'DaemonSet.apps': (object) =>
    rollout(
      count(object, 'desiredNumberScheduled'),
      count(object, 'numberReady'),
      count(object, 'updatedNumberScheduled'),
    ),
  'Job.batch': (object) =>
    conditionIf(object, 'Complete', 'True') ? undefined : (jobFailure(object) ?? 'not complete'),
  Pod: pod,
  PersistentVolumeClaim: (object) =>
    stringAt(object, 'status', 'phase') === 'Bound' ? undefined : 'not bound',
};

function jobFailure(job: KubeObject): string | undefined {
  const failed = conditionIf(job, 'Failed', 'True');
  return failed === undefined ? undefined : (explanation(failed) ?? 'failed');
}

/** For a hook's Job or Pod. */
export function hasFailed(object: KubeObject | undefined): boolean {
  return (
    object !== undefined &&
    (jobFailure(object) !== undefined || stringAt(object, 'status', 'phase') === 'Failed')
  );
}

/** What a live object is waiting for, or undefined. Helm decides when a release is ready; this only explains the wait. */
export function whyNotReady(object: KubeObject): string | undefined {
  if (stringAt(object, 'metadata', 'deletionTimestamp')) return 'being deleted';
  const check = CHECKS[groupKindOf(object)];
  if (check) return check(object);
  const unready = conditionIf(object, 'Ready', 'False');
  return unready === undefined ? undefined : (explanation(unready) ?? 'not ready');
}
