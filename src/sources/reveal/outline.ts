import { isMapping, mappingAt, valueAt, type FieldPath, type Mapping } from '../../kube/fields.js';
import type { Chart } from '../charts/chart.js';
import { textOf, type ChartFile } from '../charts/file.js';
import {
  mappingIn,
  partsOf,
  templatesOf,
  yieldsManifests,
  type ChartPart,
  type Dependency,
} from '../charts/parts.js';
import { mergeValues, withValue } from '../../model/values.js';
import { once } from '../context.js';
import { explore, type Definitions, type Exploration } from '../templates/explore.js';
import { parseStatement } from '../templates/expression.js';
import { parseTemplate, type TemplateNode } from '../../model/template-syntax.js';
import { call, choice, dictOf, input, inputsOf, literal, type Term } from '../templates/term.js';
import type { Hints } from './guesses.js';
import { sitesIn, type Site } from './sites.js';

/** What can be read off a chart's templates without rendering them. */
export interface Outline extends Hints {
  defaults: Mapping;
  /** Each template that Helm runs, once for each use of its subchart. */
  templates: (Exploration & { name: string })[];
  sites: Site[];
}

const outlines = new WeakMap<Chart['files'], Outline>();

/** Throws an InputError if a values file is not valid. */
export function outlineOf(chart: Chart): Outline {
  const outline = outlines.get(chart.files) ?? draw(chart);
  outlines.set(chart.files, outline);
  return outline;
}

function draw(chart: Chart): Outline {
  const parts = partsOf(chart);
  // Helm lets the outer chart's definitions and values win.
  const inward = parts.toReversed();
  const parsed = inward.flatMap((part) =>
    templatesOf(chart, part).map((file) => ({ part, file, nodes: parseTemplate(textOf(file)) ?? [] })),
  );
  const definitions: Definitions = new Map(parsed.flatMap(({ file, nodes }) => definitionsIn(file, nodes)));
  const templates = parsed
    .filter(({ file }) => yieldsManifests(file) || file.name.endsWith('NOTES.txt'))
    .map(({ part, file: { name }, nodes }) => ({
      name,
      ...explore(nodes, { file: name, guards: switchesOf(part), dot: contextOf(part) }, definitions),
    }));
  const ownValues = inward.map(({ prefix, scope }) => {
    const values = mappingIn(chart.files.get(`${prefix}values.yaml`));
    return mergeValues(withValue({}, scope, values), { global: mappingAt(values, 'global') });
  });
  const printed = once(() => printedInputs(templates));
  const schemas = once(() => inward.map((part) => ({ part, schema: schemaOf(chart, part) })));
  return {
    defaults: mergeValues(...ownValues),
    templates,
    sites: templates.flatMap((template) =>
      template.name.endsWith('NOTES.txt') ? [] : sitesIn(template.name, template),
    ),
    isPrinted: (path) => printed().has(path.join('.')),
    schemaAt: ([, ...path]) =>
      schemas()
        .filter(({ part }) => part.scope.every((key, index) => path[index] === key))
        .map(({ part, schema }) => within(schema, path.slice(part.scope.length)))
        .find(isMapping),
  };
}

export function definitionsIn(
  file: ChartFile,
  nodes: TemplateNode[],
): [string, { file: string; nodes: TemplateNode[] }][] {
  return nodes.flatMap((node) => {
    if (node.type !== 'block' || !/^(define|block)$/.test(node.branches[0].keyword)) return [];
    const { expression } = parseStatement(node.branches[0].code);
    const definition = { file: file.name, nodes: node.branches[0].nodes };
    return expression.type === 'literal' ? [[String(expression.value), definition]] : [];
  });
}

function contextOf({ scope, name, metadata }: ChartPart): Term {
  return dictOf({
    Values: input('Values', ...scope),
    Release: input('Release'),
    Chart: literal({
      Name: scope.at(-1) ?? name,
      Version: metadata.version,
      AppVersion: metadata.appVersion,
    }),
    ...Object.fromEntries(['Capabilities', 'Files', 'Template', 'Subcharts'].map((key) => [key, input(key)])),
  });
}

/** What must hold for Helm to render a subchart at all. */
function switchesOf({ parent, declaredAs }: ChartPart): Term[] {
  return parent ? [...switchesOf(parent), ...(declaredAs ? [switchOf(declaredAs, parent)] : [])] : [];
}

/** The first condition that is set decides. Without one, any tag that is on wins over those that are off. */
export function switchOf({ conditions, tags }: Dependency, parent: ChartPart): Term {
  const isSet = (term: Term): Term => call('kindIs', literal('bool'), term);
  const tagged = tags.map((tag) => input('Values', 'tags', tag));
  const byTags = call('or', ...tagged, call('not', call('or', ...tagged.map(isSet))));
  return conditions
    .map((path) => input('Values', ...(path.startsWith('global.') ? [] : parent.scope), ...path.split('.')))
    .reduceRight((otherwise, value) => choice(isSet(value), value, otherwise), byTags);
}

function printedInputs(templates: Exploration[]): Set<string> {
  const printing = templates.flatMap(({ actions }) =>
    actions.filter(
      ({ action }) => action.role === 'output' && !/\b(include|template|ternary)\b/.test(action.body),
    ),
  );
  return new Set(printing.flatMap(({ term }) => inputsOf(term).map((path) => path.join('.'))));
}

function schemaOf(chart: Chart, { prefix }: ChartPart): unknown {
  const file = chart.files.get(`${prefix}values.schema.json`);
  try {
    return file && JSON.parse(textOf(file));
  } catch {
    // It only sharpens guesses.
    return undefined;
  }
}

function within(schema: unknown, path: FieldPath): unknown {
  return path.reduce(
    (outer, key) =>
      valueAt(outer, 'properties', key) ??
      valueAt(outer, typeof key === 'number' ? 'items' : 'additionalProperties'),
    schema,
  );
}
