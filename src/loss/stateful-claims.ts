import { isStatefulSet } from '../kube/kinds.js';
import type { KubeObject } from '../kube/object.js';
import { describeTarget, type Target } from '../model/finding.js';
import { claimsOf } from './object-loss.js';
import { ordinalsOf, scaleDownLosses } from './replace.js';

/** The claims that a StatefulSet's controller deletes as it goes from `before` to `after`. */
export function claimsScaledAway(before: KubeObject, after: KubeObject): Target[] {
  if (!isStatefulSet(before) || scaleDownLosses(before, after).length === 0) return [];
  const [old, next] = [ordinalsOf(before), ordinalsOf(after)];
  const between = (start: number, end: number): Target[] =>
    start < end ? claimsOf(before, start - old.start, end - old.start) : [];
  return [
    ...between(old.start, Math.min(old.end, next.start)),
    ...between(Math.max(old.start, next.end), old.end),
  ];
}

/** The claims of a StatefulSet that none of its successors mounts, though they come with claims of their own. */
export function claimsLeftBehind(before: KubeObject, successors: readonly KubeObject[]): Target[] {
  if (!isStatefulSet(before)) return [];
  const pods = Math.max(1, ordinalsOf(before).end - ordinalsOf(before).start);
  const mounted = new Set(
    successors
      .filter(isStatefulSet)
      .flatMap((next) => claimsOf(next, 0, pods))
      .map(describeTarget),
  );
  return mounted.size > 0 ? claimsOf(before).filter((claim) => !mounted.has(describeTarget(claim))) : [];
}
