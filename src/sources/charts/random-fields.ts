import { isDeepStrictEqual } from 'node:util';
import { valueAt, type FieldPath } from '../../kube/fields.js';
import { groupBy } from '../../model/collections.js';
import { goActions } from '../../model/go-actions.js';
import type { Chart } from './chart.js';
import { textOf } from './file.js';
import type { Render } from './workbench.js';
import type { Document } from './output.js';
import { leavesOf } from '../../model/values.js';

const STRING_OR_NOW = /"(?:[^"\\]|\\.)*"|`[^`]*`|(?<![\w.$])now\b/g;
const LONG_AGO = '(now | dateModify "-12345h43m21s")';

/** Two renders within one second would agree on the time, and hide that it is no constant. */
export function atAnotherTime(chart: Chart, render: Render): Render {
  const shifted = (template: string): string =>
    goActions(template).reduceRight((text, { start, end }) => {
      const action = text
        .slice(start, end)
        .replace(STRING_OR_NOW, (word) => (word === 'now' ? LONG_AGO : word));
      return text.slice(0, start) + action + text.slice(end);
    }, template);
  const timed = [...chart.files.values()].filter(
    (file) => file.name.includes('templates/') && file.read().includes('now'),
  );
  return (request, edits = new Map()) =>
    render(
      request,
      new Map([
        ...edits,
        ...timed.map((file) => [file.name, shifted(edits.get(file.name) ?? textOf(file))] as const),
      ]),
    );
}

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
