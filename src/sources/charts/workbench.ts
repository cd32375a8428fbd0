import { groupBy } from '../../model/collections.js';
import { InputError } from '../../model/errors.js';
import { onFreeCore } from '../../tools/cores.js';
import { helmTemplate, type TemplateRequest } from '../../tools/helm.js';
import { withScratch } from '../../tools/scratch.js';
import { tracer } from '../templates/trace.js';
import { asWritten, readTwinOutput } from '../templates/twin.js';
import type { Chart } from './chart.js';
import { withoutMissingDependencies } from './dependencies.js';
import { readFailure, type Failure } from './failure.js';
import { textOf } from './file.js';
import { readDocument, splitOutput, withoutSchemas, type Document } from './output.js';
import { fileNamed, partsOf, templatesOf, yieldsManifests, type ChartPart } from './parts.js';
import { stage } from './stage.js';
import { readTwins, TWINS_FILE, twinsTemplate, type PartTemplate } from './twins.js';

export type Outcome = { documents: Document[] } | { failure: Failure };

/** Renders the chart. `edits` gives other text for some of its templates. */
export type Render = (request: TemplateRequest, edits?: ReadonlyMap<string, string>) => Promise<Outcome>;

export interface WorkbenchOptions {
  keepsSchemas: boolean;
  signal?: AbortSignal;
}

/** A values schema can make Helm fetch a URL or read any file, and it changes nothing that is rendered. */
const VALUES_SCHEMA = /^(charts\/[^/]+\/)*values\.schema\.json$/;

/** Lays the chart out in a scratch folder, for as many renders as `use` needs, one at a time. */
export function withWorkbench<Result>(
  chart: Chart,
  options: WorkbenchOptions,
  use: (render: Render) => Promise<Result>,
): Promise<Result> {
  return onFreeCore(() =>
    withScratch((folder) => {
      options.signal?.throwIfAborted();
      return use(renderer(chart, folder, options));
    }),
  );
}

function renderer(chart: Chart, folder: string, { keepsSchemas, signal }: WorkbenchOptions): Render {
  const parts = partsOf(chart);
  const put = stage(
    folder,
    [...chart.files.values()].filter(({ name }) => !VALUES_SCHEMA.test(name)),
  );
  for (const [name, text] of withoutMissingDependencies(chart)) put(name, text);
  const written = parts.flatMap((part) =>
    templatesOf(chart, part)
      .filter(yieldsManifests)
      .map((file): PartTemplate => ({ part, name: file.name, text: textOf(file) })),
  );
  let edited: string[] = [];
  let hasTwins = true;

  return async function render(request, edits = new Map()): Promise<Outcome> {
    for (const name of new Set([...edited, ...edits.keys()]))
      put(name, edits.get(name) ?? chart.files.get(name)?.read());
    edited = [...edits.keys()];
    const templates = written.map((template) => ({
      ...template,
      text: edits.get(template.name) ?? template.text,
    }));
    put(TWINS_FILE, hasTwins ? twinsTemplate(templates) : undefined);

    const { exitCode, stdout, stderr } = await helmTemplate(folder, request, signal);
    if (exitCode === 0) return readOutput(stdout, { chart, parts, templates, keepsSchemas });
    if (exitCode === null)
      return { failure: { trace: [], message: stderr || 'helm was stopped', isFinal: true } };
    // A template that changes its values may not bear a second run.
    if (!hasTwins || !stderr.includes(TWINS_FILE)) return { failure: readFailure(stderr, folder, parts) };
    hasTwins = false;
    return render(request, edits);
  };
}

interface Staged {
  chart: Chart;
  parts: ChartPart[];
  templates: PartTemplate[];
  keepsSchemas: boolean;
}

function readOutput(stdout: string, { chart, parts, templates, keepsSchemas }: Staged): Outcome {
  const sections = groupBy(splitOutput(stdout), ({ helmName }) => helmName);
  const twinSection = sections.get(`${parts[0]?.helmPrefix ?? ''}${TWINS_FILE}`)?.[0];
  const twins = readTwins(twinSection?.lines ?? [], templates);
  const documents: Document[] = [];
  for (const [helmName, yielded] of sections) {
    const file = chart.files.get(fileNamed(helmName, parts) ?? '');
    if (yielded[0] === twinSection) continue;
    const twin = twins.get(helmName);
    const trace = tracer(twin === undefined ? asWritten(file ? textOf(file) : '') : readTwinOutput(twin));
    const template = file?.name ?? 'Chart.yaml';
    for (const { lines } of yielded) {
      const traced = keepsSchemas ? trace(lines) : withoutSchemas(trace(lines));
      try {
        documents.push(readDocument(template, traced));
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        const line = traced[(error.location?.line ?? 1) - 1]?.line;
        return { failure: { trace: [{ template, line }], message: error.message } };
      }
    }
  }
  return { documents };
}
