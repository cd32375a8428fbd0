import { isDeepStrictEqual } from 'node:util';
import { valueAt, type FieldPath } from '../../kube/fields.js';
import { groupBy } from '../../model/collections.js';
import type { Document } from './output.js';
import { leavesOf } from '../../model/values.js';

/** The documents, each with the fields that a second render with the same input printed otherwise. */
export function withRandomFields(documents: Document[], again: Document[]): Document[] {
  const others = groupBy(again, ({ template }) => template);
  return documents.map((document) => {
    const other = others.get(document.template)?.shift();
    const differences = (object: unknown, index: number): FieldPath[] =>
      leavesOf(object)
        .filter(
          ([path, value]) => !isDeepStrictEqual(value ?? undefined, valueAt(other?.objects[index], ...path)),
        )
        .map(([path]) => path);
    return !other || other.text === document.text
      ? document
      : { ...document, randomFields: document.objects.map(differences) };
  });
}
