import { textMapAt } from '../fields.js';
import type { KubeObject } from '../object.js';
import { differences } from './differences.js';
import { immutable, type ImmutableField, type Update } from './field.js';

const MARKED_IMMUTABLE = /field is immutable when `immutable` is set/;
const reason = 'the object is marked immutable';

function isSealed({ before }: Update): boolean {
  return before.immutable === true;
}

function sealedMap(field: string, read = (object: KubeObject) => textMapAt(object, field)): ImmutableField {
  return {
    cause: { field, message: MARKED_IMMUTABLE },
    refusedIn(update) {
      const changes = isSealed(update) ? differences(read(update.before), read(update.after), [field]) : [];
      return changes.map((change) => ({ ...change, reason }));
    },
  };
}

/** The server folds `stringData` into `data`. */
function secretData(secret: KubeObject): Record<string, string> {
  const encoded = (field: string, encoding: BufferEncoding): [string, string][] =>
    Object.entries(textMapAt(secret, field)).map(([key, value]) => [
      key,
      Buffer.from(value, encoding).toString('base64'),
    ]);
  return Object.fromEntries([...encoded('data', 'base64'), ...encoded('stringData', 'utf8')]);
}

const seal = immutable('immutable', { message: MARKED_IMMUTABLE, when: isSealed });

export const CONFIG_MAP: ImmutableField[] = [seal, sealedMap('data'), sealedMap('binaryData')];

export const SECRET: ImmutableField[] = [
  seal,
  sealedMap('data', secretData),
  immutable('type', { fallback: 'Opaque' }),
];
