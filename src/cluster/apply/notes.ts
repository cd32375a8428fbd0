import { listAt, stringAt, valueAt } from '../../kube/fields.js';
import { storedDifferences } from '../../kube/immutable/stored-form.js';
import { groupKindOf, type KubeObject } from '../../kube/object.js';
import { clusterIpsOf } from './service-addresses.js';

const OLD_VALUES = 'Running pods keep the old values until they restart.';

const NOTES = new Map<string, (live: KubeObject, next: KubeObject) => string[]>([
  ['StatefulSet.apps', (live, next) => [...subdomainNote(live, next), ...claimNotes(live, next)]],
  ['Service', addressNote],
  ['Job.batch', () => ['The Job runs again. The pods of its earlier run stay until you delete them.']],
  ['ConfigMap', () => [OLD_VALUES]],
  ['Secret', () => [OLD_VALUES]],
  ['StorageClass.storage.k8s.io', () => ['Existing volumes keep the settings that they were made with.']],
  ['PriorityClass.scheduling.k8s.io', () => ['Existing pods keep their priority.']],
]);

/** What a replace does not reach. */
export function notesOn(live: KubeObject, next: KubeObject): string[] {
  return NOTES.get(groupKindOf(live))?.(live, next) ?? [];
}

function addressNote(live: KubeObject, next: KubeObject): string[] {
  const released = clusterIpsOf(live).filter((address) => !clusterIpsOf(next).includes(address));
  return released.map(
    (address) => `The address ${address} is released: clients must look the name up again.`,
  );
}

function subdomainNote(live: KubeObject, next: KubeObject): string[] {
  const [before, after] = [live, next].map((object) => stringAt(object, 'spec', 'serviceName') ?? '');
  if (!before || before === after) return [];
  return [`Running pods keep their DNS names under ${before} until they are recreated.`];
}

function claimNotes(live: KubeObject, next: KubeObject): string[] {
  const templatesOf = (object: KubeObject): unknown[] => listAt(object, 'spec', 'volumeClaimTemplates');
  const nameOf = (template: unknown): string => stringAt(template, 'metadata', 'name') ?? '';
  return templatesOf(next).flatMap((template) => {
    const name = nameOf(template);
    const old = templatesOf(live).find((candidate) => nameOf(candidate) === name);
    if (!old) return [`Running pods get the new claim ${name} only once they are recreated.`];
    const changes = storedDifferences([old], [template], ['volumeClaimTemplates']);
    if (changes.length === 0) return [];
    const isResized = changes.some(({ path }) => path.at(-1) === 'storage');
    const size = String(valueAt(old, 'spec', 'resources', 'requests', 'storage'));
    const kept = isResized ? `their size (made at ${size}) until you edit them` : 'their settings';
    return [
      `Existing claims ${name}-${live.metadata.name}-* keep ${kept}; only new ones follow the template.`,
    ];
  });
}
