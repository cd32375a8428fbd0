import { isMapping, mappingAt, stringAt, valueAt, type FieldPath } from '../../kube/fields.js';
import type { KubeObject } from '../../kube/object.js';
import type { Manifest } from '../../model/manifest.js';
import { parseManifests } from '../../model/parse-manifests.js';
import type { TracedLine } from '../templates/twin.js';

/** One YAML document of a render. Holds no path of this machine, so that it can be cached. */
export interface Document {
  /** The file's name in the chart. */
  template: string;
  text: string;
  /** For each line of the text, the line of the template that printed it. */
  lines: number[];
  objects: KubeObject[];
  /** For each object, on request. */
  randomFields?: FieldPath[][];
}

/** Helm's output, cut at the comments that name each document's template. */
export function splitOutput(stdout: string): { helmName: string; lines: string[] }[] {
  const sections = `\n${stdout.replace(/\r\n/g, '\n')}`.split('\n---\n# Source: ').slice(1);
  return sections.map((section) => {
    const [helmName = '', ...lines] = `${section}\n`.split('\n');
    return { helmName, lines };
  });
}

/** A CRD's schema can run to megabytes, and parsing it would take most of an audit's time. */
export function withoutSchemas(lines: TracedLine[]): TracedLine[] {
  if (!lines.some(({ text }) => /^kind: *["']?CustomResourceDefinition\b/.test(text))) return lines;
  let schemaIndent: number | undefined;
  const kept = lines.filter(({ text }) => {
    const indent = text.search(/[^ ]/);
    if (schemaIndent !== undefined && (indent < 0 || indent > schemaIndent || text[indent] === '#'))
      return false;
    schemaIndent = text.startsWith('openAPIV3Schema:', indent) ? indent : undefined;
    return true;
  });
  // An alias may refer to an anchor in what was cut.
  return kept.some(({ text }) => /(:|-) +\*[\w-]+\s*$/.test(text)) ? lines : kept;
}

/** Throws an InputError, with a line of `traced`, if that is not YAML. */
export function readDocument(template: string, traced: TracedLine[]): Document {
  const text = traced.map((line) => line.text).join('\n');
  const objects = manifestsIn({ template, text }).map(({ object }) => object);
  return { template, text, lines: traced.map(({ line }) => line), objects };
}

/** With locations in the document's text. */
export function manifestsIn({ template, text }: Pick<Document, 'template' | 'text'>): Manifest[] {
  return parseManifests(text, template, named);
}

/** A hook may ask for a generated name, and a name from an unknown value may be empty. Both objects count. */
function named(value: unknown): unknown {
  if (!isMapping(value) || stringAt(value, 'metadata', 'name')) return value;
  const given = valueAt(value, 'metadata', 'name') ?? valueAt(value, 'metadata', 'generateName');
  const name =
    given === '' || given === undefined || typeof given === 'object' ? 'unnamed' : String(given as string);
  return stringAt(value, 'kind')?.endsWith('List')
    ? value
    : { ...value, metadata: { ...mappingAt(value, 'metadata'), name } };
}
