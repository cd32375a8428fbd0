import { isMapping, valueAt, type FieldPath } from '../fields.js';

/** `undefined` stands for a field that is not set. */
export interface Difference {
  path: FieldPath;
  before: unknown;
  after: unknown;
}

type Equivalence = (difference: Difference) => boolean;

/** The smallest parts in which two values differ, less those that `isEquivalent` lets pass. */
export function differences(
  before: unknown,
  after: unknown,
  path: FieldPath = [],
  isEquivalent: Equivalence = () => false,
): Difference[] {
  const keys = keysOfBoth(before, after);
  if (keys) {
    return keys.flatMap((key) =>
      differences(valueAt(before, key), valueAt(after, key), [...path, key], isEquivalent),
    );
  }
  const difference = { path, before, after };
  return before === after || isEquivalent(difference) ? [] : [difference];
}

function keysOfBoth(a: unknown, b: unknown): FieldPath | undefined {
  if (Array.isArray(a) && Array.isArray(b)) return [...(a.length > b.length ? a : b).keys()];
  return isMapping(a) && isMapping(b) ? Object.keys({ ...a, ...b }) : undefined;
}
