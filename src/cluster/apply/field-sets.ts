/** The sets of fields in `metadata.managedFields`, and the parts of an object that they stand for. */

import { isMapping, listAt, mappingAt, valueAt, type Mapping } from '../../kube/fields.js';

/** Members are `f:<field>`, `k:<an item's keys>`, `v:<an item>`, and `.` for the parent itself. */
export interface FieldSet {
  [member: string]: FieldSet;
}

export function union(sets: readonly FieldSet[]): FieldSet {
  const all: FieldSet = {};
  for (const [member, inner] of sets.flatMap((set) => Object.entries(set))) {
    const earlier = all[member];
    all[member] = earlier && member !== '.' ? union([earlier, inner].map(withExplicitSelf)) : inner;
    if (isLeaf(all[member])) all[member] = {};
  }
  return all;
}

function withExplicitSelf(set: FieldSet): FieldSet {
  return isLeaf(set) ? { '.': {} } : set;
}

function isLeaf(set: FieldSet): boolean {
  return Object.keys(set).every((member) => member === '.');
}

function holdsSelf(set: FieldSet): boolean {
  return isLeaf(set) || '.' in set;
}

function memberFor(item: unknown, set: FieldSet): [string, FieldSet] | undefined {
  return Object.entries(set).find(([member]) => standsFor(member, item));
}

function standsFor(member: string, item: unknown): boolean {
  if (member.startsWith('v:')) return JSON.parse(member.slice(2)) === item;
  if (!member.startsWith('k:')) return false;
  // A manifest may leave a port's protocol to its default, though it is one of the keys.
  const keyed = { protocol: 'TCP', ...mappingAt(item) };
  return Object.entries(keysOf(member)).every(([key, value]) => valueAt(keyed, key) === value);
}

function keysOf(member: string): Mapping {
  return member.startsWith('k:') ? mappingAt(JSON.parse(member.slice(2))) : {};
}

/** `value` without the fields that are in `dropped` and not in `kept`. */
export function prune<Value>(value: Value, dropped: FieldSet, kept: FieldSet): Value {
  if (Array.isArray(value)) return pruneItems(value, dropped, kept) as Value;
  if (!isMapping(value)) return value;
  const fields = Object.entries(value).flatMap(([name, field]): [string, unknown][] => {
    const [drop, keep] = [dropped[`f:${name}`], kept[`f:${name}`]];
    if (!drop) return [[name, field]];
    const rest = prune(field, drop, keep ?? {});
    return !keep && (isLeaf(drop) || isEmpty(rest)) ? [] : [[name, rest]];
  });
  return Object.fromEntries(fields) as Value;
}

function pruneItems(items: unknown[], dropped: FieldSet, kept: FieldSet): unknown[] {
  return items.flatMap((item) => {
    const [member, drop] = memberFor(item, dropped) ?? [];
    if (member === undefined || !drop) return [item];
    const keep = memberFor(item, kept)?.[1];
    if (!keep && holdsSelf(drop)) return [];
    return [isMapping(item) ? { ...prune(item, drop, keep ?? {}), ...keysOf(member) } : item];
  });
}

/** `target` with the fields of `source` that are in `set`, wherever it does not set them itself. */
export function graft(target: unknown, source: unknown, set: FieldSet): unknown {
  if (isLeaf(set) || source === undefined) return target ?? source;
  const grafted = Array.isArray(source) ? graftItems(target, source, set) : graftFields(target, source, set);
  return isEmpty(grafted) ? target : grafted;
}

function graftFields(target: unknown, source: unknown, set: FieldSet): Mapping {
  const fields = Object.keys(mappingAt(source)).flatMap((name): [string, unknown][] => {
    const inner = set[`f:${name}`];
    const field = inner && graft(valueAt(target, name), valueAt(source, name), inner);
    return field === undefined ? [] : [[name, field]];
  });
  return { ...mappingAt(target), ...Object.fromEntries(fields) };
}

function graftItems(target: unknown, source: unknown[], set: FieldSet): unknown[] {
  const items = [...listAt(target)];
  for (const item of source) {
    const [member, inner] = memberFor(item, set) ?? [];
    if (member === undefined || !inner) continue;
    const index = items.findIndex((candidate) => standsFor(member, candidate));
    if (index >= 0) items[index] = graft(items[index], item, inner);
    else if (holdsSelf(inner)) items.push(isLeaf(inner) ? item : graft(keysOf(member), item, inner));
  }
  return items;
}

/** `target` with every field of `source` that it lacks. Its lists stay as they are. */
export function filledIn(target: unknown, source: unknown): unknown {
  if (!isMapping(target) || !isMapping(source)) return target ?? source;
  const fields = Object.keys({ ...source, ...target });
  return Object.fromEntries(
    fields.map((name) => [name, filledIn(valueAt(target, name), valueAt(source, name))]),
  );
}

function isEmpty(value: unknown): boolean {
  return typeof value === 'object' && value !== null && Object.keys(value).length === 0;
}
