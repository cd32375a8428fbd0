import { resolve } from 'node:path';
import type { Mapping } from '../kube/fields.js';
import { InputError, MissingProgramError } from '../model/errors.js';
import type { Gap } from '../model/finding.js';
import type { SourceOptions } from '../model/options.js';
import type { Run } from '../model/run.js';
import { readText } from '../tools/files.js';
import type { Chart, ChartPlace } from './charts/chart.js';
import { parseMapping } from './charts/parts.js';
import { applySet } from './charts/set-syntax.js';
import { mergeValues } from './charts/values.js';
import type { Needs } from './needs.js';
import type { Components } from './releases/package-source.js';

/** What all the charts of one inventory share. */
export interface Context {
  options: SourceOptions;
  run: Run;
  needs: Needs;
  root: string;
  /** From `--values` and `--set`. */
  userValues: Mapping;
  /** What templates are told that the cluster serves. */
  apiVersions: string[];
  helmVersion: () => Promise<string>;
  /** Reads each chart once, with its `file://` dependencies. */
  open: (place: ChartPlace) => Promise<Chart>;
  /** Of the repository's PackageSource files. */
  components: () => Promise<Components>;
  /** Reports progress around one chart's render. */
  track: <Result>(render: Promise<Result>) => Promise<Result>;
}

export function readUserValues({ values = [], set = [] }: SourceOptions, cwd: string): Mapping {
  const files = values.map((name) => resolve(cwd, name));
  const merged = mergeValues(...files.map((file) => parseMapping(readText(file), file)));
  try {
    return set.reduce(applySet, merged);
  } catch (error) {
    throw error instanceof InputError ? new InputError(`--set: ${error.message}`) : error;
  }
}

/** A fault in the input as a gap. Any other error goes on. */
export function gapFrom(error: unknown, code: string): Gap {
  if (!(error instanceof InputError) || error instanceof MissingProgramError) throw error;
  return { code, reason: error.message, ...error.location };
}

export function once<Result>(compute: () => Result): () => Result {
  let done: { result: Result } | undefined;
  return () => (done ??= { result: compute() }).result;
}
