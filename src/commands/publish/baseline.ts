import { listAt, stringAt, valueAt } from '../../kube/fields.js';
import { describeRef } from '../../kube/object.js';
import { compareText } from '../../model/collections.js';
import { InputError } from '../../model/errors.js';
import type { Finding, Unchecked } from '../../model/finding.js';
import { parseYaml } from '../../model/yaml.js';
import { readText, writeAtomically } from '../../tools/files.js';

const BASELINE_VERSION = 1;
export const DEFAULT_BASELINE = 'holdfast-baseline.json';

/** Only the fingerprint is matched. The rest lets a reviewer read the file. */
interface BaselineEntry {
  /** Which command's report it came from. Each command rewrites only its own entries. */
  command: string;
  rule: string;
  subject?: string;
  fingerprint: string;
}

export function baselineEntry(command: string, item: Finding | Unchecked): BaselineEntry {
  const rule = 'rule' in item ? item.rule : item.code;
  return { command, rule, subject: item.subject && describeRef(item.subject), fingerprint: item.fingerprint };
}

export function readBaseline(file: string): BaselineEntry[] {
  // JSON is YAML, and this parser names the line of a fault.
  const [document] = parseYaml(readText(file), file);
  const fault = (message: string, ...path: (string | number)[]): InputError =>
    new InputError(message, { file, line: document?.lineOf(path) });
  const version = valueAt(document?.value, 'version');
  if (version === undefined || !Array.isArray(valueAt(document?.value, 'entries'))) {
    throw fault('this is no baseline: it needs a version and entries. --update-baseline writes one.');
  }
  if (Number(version) !== BASELINE_VERSION) {
    throw fault(`baseline version ${JSON.stringify(version)} needs a later holdfast`, 'version');
  }
  return listAt(document?.value, 'entries').map((entry, index) => {
    const [command = 'audit', rule = '', subject, fingerprint] = [
      'command',
      'rule',
      'subject',
      'fingerprint',
    ].map((key) => stringAt(entry, key));
    if (fingerprint === undefined) throw fault('this baseline entry has no fingerprint', 'entries', index);
    return { command, rule, subject, fingerprint };
  });
}

export function writeBaseline(file: string, entries: readonly BaselineEntry[]): void {
  const sorted = entries.toSorted((a, b) => compareText(JSON.stringify(a), JSON.stringify(b)));
  writeAtomically(file, `${JSON.stringify({ version: BASELINE_VERSION, entries: sorted }, null, 2)}\n`);
}
