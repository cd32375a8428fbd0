import type { FieldPath } from '../../kube/fields.js';

/**
 * The line (from 1) of a field in one YAML document, where indentation alone shows it. Otherwise undefined.
 * Parsing a document with positions costs a hundred times as much, and a warm audit would do little else.
 */
export function plainLineOf(lines: readonly string[], path: FieldPath): number | undefined {
  const isContent = (text: string): boolean => /^ *[^ #]/.test(text);
  let [from, to] = [0, lines.length];
  let found = lines.findIndex(isContent);
  if (!/^\w/.test(lines[found] ?? '')) return undefined;
  for (const [depth, key] of path.entries()) {
    if (typeof key === 'number' || (depth > 0 && !/: *$/.test(lines[found] ?? ''))) return undefined;
    const block = lines.slice(from, to);
    const indent = block.find(isContent)?.search(/[^ ]/) ?? 0;
    const start = `${' '.repeat(indent)}${key}:`;
    // The last duplicate wins, as in Helm.
    const offset = block.findLastIndex((text) => text === start || text.startsWith(`${start} `));
    if (offset < 0) return undefined;
    const length = block
      .slice(offset + 1)
      .findIndex((text) => isContent(text) && text.search(/[^ ]/) <= indent);
    found = from + offset;
    [from, to] = [found + 1, length < 0 ? to : found + 1 + length];
  }
  return found + 1;
}
