import { twinOf } from '../templates/twin.js';
import type { ChartPart } from './parts.js';

/** Helm renders templates in reverse order, so this one comes last and cannot disturb the chart's own. */
export const TWINS_FILE = 'templates/!holdfast-twins.yaml';

/** Beyond this size a template is mostly literal text, which can be traced without a twin. */
const LARGEST_TWINNED = 100_000;

export interface PartTemplate {
  part: ChartPart;
  /** The file's name in the chart. */
  name: string;
  text: string;
}

export function helmNameOf({ part, name }: PartTemplate): string {
  return part.helmPrefix + name.slice(part.prefix.length);
}

/** A template that prints each twin's output as a comment: its index in `templates`, then base64. */
export function twinsTemplate(templates: PartTemplate[]): string {
  const calls = templates.map(({ part, text }, index) => {
    const twin = text.includes('{{') && text.length <= LARGEST_TWINNED ? twinOf(text) : undefined;
    if (twin === undefined) return '';
    const call = `# ${index} {{ include "holdfast.twin.${index}" . | b64enc }}\n`;
    // A subchart that is switched off has no entry.
    const scoped = part.scope.reduceRight(
      (inner, key) => `{{ with index .Subcharts ${JSON.stringify(key)} }}${inner}{{ end }}`,
      call,
    );
    return `{{ define "holdfast.twin.${index}" }}${twin}{{ end }}${scoped}`;
  });
  return calls.join('');
}

/** Each twin's output, by its template's name in Helm. */
export function readTwins(lines: string[], templates: PartTemplate[]): Map<string, string> {
  const outputs = lines.flatMap((line) => {
    const [, index, encoded = ''] = line.split(' ');
    const template = templates[Number(index)];
    return template ? [[helmNameOf(template), Buffer.from(encoded, 'base64').toString()] as const] : [];
  });
  return new Map(outputs);
}
