import { isJobOrPod } from './kinds.js';
import { annotationsOf, type KubeObject } from './object.js';

export const HOOK = 'helm.sh/hook';
export const HOOK_WEIGHT = 'helm.sh/hook-weight';
export const HOOK_DELETE_POLICY = 'helm.sh/hook-delete-policy';
const RESOURCE_POLICY = 'helm.sh/resource-policy';

function listIn(object: KubeObject, annotation: string): string[] {
  const words = (annotationsOf(object)[annotation] ?? '').split(',');
  return words.map((word) => word.trim().toLowerCase()).filter(Boolean);
}

export function isHook(object: KubeObject): boolean {
  return HOOK in annotationsOf(object);
}

export function hookEvents(object: KubeObject): string[] {
  return listIn(object, HOOK);
}

export function hookWeight(object: KubeObject): number {
  const weight = Number(annotationsOf(object)[HOOK_WEIGHT]);
  return Number.isInteger(weight) ? weight : 0;
}

/** Naming any policy drops Helm's default. */
export function hookDeletePolicies(object: KubeObject): string[] {
  const policies = listIn(object, HOOK_DELETE_POLICY);
  return policies.length > 0 ? policies : ['before-hook-creation'];
}

export type DeleteEvent = 'pre-delete' | 'post-delete';

/** The first event of an uninstall at which this object runs code. */
export function deleteEventOf(object: KubeObject): DeleteEvent | undefined {
  if (!isJobOrPod(object)) return undefined;
  return (['pre-delete', 'post-delete'] as const).find((event) => hookEvents(object).includes(event));
}

/** An uninstall spares an object with any value of the annotation. An upgrade or rollback needs exactly `keep`. */
export function isKept(object: KubeObject, during: 'uninstall' | 'upgrade'): boolean {
  const policy = annotationsOf(object)[RESOURCE_POLICY];
  return during === 'uninstall' ? policy !== undefined : policy === 'keep';
}
