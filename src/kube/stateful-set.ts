/** Which claims a StatefulSet's controller makes, and which it deletes. */
import { listAt, numberAt, stringAt } from './fields.js';
import { isStatefulSet } from './kinds.js';
import type { KubeObject, ObjectRef } from './object.js';

/** More claims than anyone reads; `replicas` comes from the input. */
const MOST_CLAIMS_NAMED = 100;

/** From `start` up to, and not including, `end`. */
interface Ordinals {
  start: number;
  end: number;
}

export function ordinalsOf(statefulSet: KubeObject): Ordinals {
  const start = numberAt(statefulSet, 'spec', 'ordinals', 'start') ?? 0;
  return { start, end: start + (numberAt(statefulSet, 'spec', 'replicas') ?? 1) };
}

/** One that is scaled to nothing still has the claims of its first pod. */
export function podsWithClaims(statefulSet: KubeObject): number {
  const { start, end } = ordinalsOf(statefulSet);
  return Math.max(1, end - start);
}

export function claimTemplateNames(statefulSet: KubeObject): string[] {
  const templates = listAt(statefulSet, 'spec', 'volumeClaimTemplates');
  return templates.map((template) => stringAt(template, 'metadata', 'name') ?? '');
}

/** The claims of its first pods: by default, of all. */
export function claimsOf(statefulSet: KubeObject, pods = podsWithClaims(statefulSet)): ObjectRef[] {
  const { start } = ordinalsOf(statefulSet);
  return claimsBetween(statefulSet, { start, end: start + pods });
}

function claimsBetween(statefulSet: KubeObject, { start, end }: Ordinals): ObjectRef[] {
  const { name, namespace } = statefulSet.metadata;
  const length = Math.min(end - start, MOST_CLAIMS_NAMED);
  return claimTemplateNames(statefulSet).flatMap((template) =>
    Array.from({ length }, (_, index) => ({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      name: `${template}-${name}-${start + index}`,
      ...(namespace && { namespace }),
    })),
  );
}

/** The claims that its controller deletes as it goes from `before` to `after`. */
export function claimsScaledAway(before: KubeObject, after: KubeObject): ObjectRef[] {
  const policy = stringAt(after, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenScaled');
  if (!isStatefulSet(before) || policy !== 'Delete') return [];
  const [old, next] = [ordinalsOf(before), ordinalsOf(after)];
  return [
    ...claimsBetween(before, { start: old.start, end: Math.min(old.end, next.start) }),
    ...claimsBetween(before, { start: Math.max(old.start, next.end), end: old.end }),
  ];
}
