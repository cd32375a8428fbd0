import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ChartFile } from './file.js';

/**
 * Lays a chart out as plain files, so that Helm meets no link and no archive.
 * Returns a function that replaces one file, or removes it when given no content.
 */
export function stage(
  folder: string,
  files: Iterable<ChartFile>,
): (name: string, content?: Buffer | string) => void {
  const made = new Set<string>();
  function put(name: string, content?: Buffer | string): void {
    const path = join(folder, name);
    if (!made.has(dirname(path))) mkdirSync(dirname(path), { recursive: true });
    made.add(dirname(path));
    if (content === undefined) rmSync(path, { force: true });
    else writeFileSync(path, content);
  }
  for (const file of files) put(file.name, file.read());
  return put;
}
