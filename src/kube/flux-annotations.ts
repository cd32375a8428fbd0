import { booleanAt, stringAt } from './fields.js';
import { annotationsOf, groupKindOf, labelsOf, type KubeObject, type Typed } from './object.js';

export function isFluxKustomization(typed: Typed): boolean {
  return groupKindOf(typed) === 'Kustomization.kustomize.toolkit.fluxcd.io';
}

/** kustomize-controller reads its switches from labels and annotations alike. */
export function fluxSwitch(object: KubeObject, name: string): string | undefined {
  const key = `kustomize.toolkit.fluxcd.io/${name}`;
  return (annotationsOf(object)[key] ?? labelsOf(object)[key])?.toLowerCase();
}

export function isPruneDisabled(object: KubeObject): boolean {
  return (
    fluxSwitch(object, 'prune') === 'disabled' ||
    fluxSwitch(object, 'reconcile') === 'disabled' ||
    fluxSwitch(object, 'ssa') === 'ignore'
  );
}

/** Whether deleting this Kustomization deletes what it applied. */
export function prunesWhenDeleted(kustomization: KubeObject): boolean {
  if (booleanAt(kustomization, 'spec', 'suspend')) return false;
  const policy = stringAt(kustomization, 'spec', 'deletionPolicy') ?? 'MirrorPrune';
  return policy === 'MirrorPrune' ? booleanAt(kustomization, 'spec', 'prune') === true : policy !== 'Orphan';
}
