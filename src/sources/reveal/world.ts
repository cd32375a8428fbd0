import { isMapping, valueAt, type FieldPath, type Mapping } from '../../kube/fields.js';
import type { Assumed } from '../../model/release.js';
import { mergeValues, withValue } from '../../model/values.js';
import { ANY_ELEMENT } from '../templates/term.js';

/** What a render starts from, before holdfast assumes anything. */
export interface Premises {
  releaseName: string;
  namespace: string;
  kubeVersion: string;
  apiVersions: string[];
  /** From the user or the release. Nothing overrides them. */
  values: Mapping;
  /** The same again where they come from `--set`. */
  set: string[];
  /** Inputs that nobody has settled, such as `['Values']` or `['Release', 'Name']`. Only these may be assumed. */
  free: FieldPath[];
  /** Inputs that cannot be changed here but were assumed higher up, so that a check on them proves nothing. */
  doubtful: FieldPath[];
}

/** All that a template can see, as far as holdfast knows it. */
export interface World {
  premises: Premises;
  /** The chart's own values, with its subcharts'. */
  defaults: Mapping;
  assumed: Assumed;
  /** Set to treat these inputs and the cluster's answers as unknown, rather than as what Helm would be given. */
  open?: FieldPath[];
}

export const NOTHING_ASSUMED: Assumed = { values: {}, apiVersions: [] };

export function isUnder(path: FieldPath, prefixes: FieldPath[]): boolean {
  return prefixes.some((prefix) => prefix.every((key, index) => path[index] === key));
}

/** Whether the given values decide this input, even by a null. */
export function isGiven({ premises }: World, [root, ...path]: FieldPath): boolean {
  let value: unknown = premises.values;
  for (const key of path) {
    if (!isMapping(value)) break;
    if (key === ANY_ELEMENT || !Object.hasOwn(value, key)) return false;
    value = value[key];
  }
  return root === 'Values' && !isMapping(value);
}

export function isFree(world: World, path: FieldPath): boolean {
  return isUnder(path, world.premises.free) && !isGiven(world, path);
}

/** The input's value. The path must name each element. */
export function inputIn({ premises, defaults, assumed }: World, [root, ...path]: FieldPath): unknown {
  if (root === 'Release') {
    const Name = assumed.releaseName ?? premises.releaseName;
    const Namespace = assumed.namespace ?? premises.namespace;
    return valueAt(
      { Name, Namespace, Service: 'Helm', IsInstall: true, IsUpgrade: false, Revision: 1 },
      ...path,
    );
  }
  const [top, ...rest] = path;
  const layers = [defaults, assumed.values, premises.values];
  if (top === undefined) return mergeValues(...layers);
  const slices = layers.filter((layer) => Object.hasOwn(layer, top)).map((layer) => ({ value: layer[top] }));
  return valueAt(mergeValues(...slices).value, ...rest);
}

/** The path with each "any element" replaced by the first, and whether there were others. */
export function firstElements(world: World, path: FieldPath): { path: FieldPath; hasOthers: boolean } {
  const resolved: (string | number)[] = [];
  let hasOthers = false;
  for (const key of path) {
    const collection = key === ANY_ELEMENT ? inputIn(world, resolved) : undefined;
    const keys = Array.isArray(collection)
      ? [...collection.keys()]
      : isMapping(collection)
        ? Object.keys(collection)
        : [];
    hasOthers ||= keys.length > 1;
    resolved.push(keys[0] ?? key);
  }
  return { path: resolved, hasOthers };
}

export function assuming(world: World, path: FieldPath, value: unknown): World {
  const { assumed } = world;
  if (path[0] === 'Release') {
    return { ...world, assumed: { ...assumed, [path[1] === 'Name' ? 'releaseName' : 'namespace']: value } };
  }
  // Helm replaces a list as a whole, so its other elements have to be repeated.
  const listEnd = path.findIndex((key) => typeof key === 'number');
  const listPath = path.slice(0, listEnd);
  const values =
    listEnd < 0 ? assumed.values : withValue(assumed.values, listPath.slice(1), inputIn(world, listPath));
  return { ...world, assumed: { ...assumed, values: withValue(values, path.slice(1), value) } };
}
