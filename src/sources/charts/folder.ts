import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import ignore from 'ignore';
import { compareText } from '../../model/collections.js';
import { InputError } from '../../model/errors.js';
import { fileError, isInside, readText } from '../../tools/files.js';
import { digestOf, type ChartFile, type SizeBudget } from './file.js';

export const FOREIGN_FOLDERS = new Set(['.git', '.hg', '.svn', 'node_modules', '.terraform', '.venv']);

/** The path with its links resolved. Throws an InputError if it is missing or lies outside `bound`. */
export function linkTarget(path: string, bound: string): string {
  const target = reading(path, () => realpathSync.native(path));
  if (isInside(bound, target)) return target;
  throw new InputError('it leads outside the audited repository, and was not followed', { file: path });
}

/** The files that Helm would load from a chart's folder. Their contents stay on the disk. */
export function readChartFolder(top: string, bound: string, budget: SizeBudget): ChartFile[] {
  const isIgnored = helmIgnore(top, bound);

  function filesIn(folder: string, prefix: string, above: string[]): ChartFile[] {
    if (above.includes(folder)) throw new InputError('its links form a loop', { file: join(top, prefix) });
    budget.spend(0);
    const entries = reading(folder, () => readdirSync(folder, { withFileTypes: true }));
    return entries
      .sort((a, b) => compareText(a.name, b.name))
      .flatMap((entry) => {
        const name = prefix + entry.name;
        if (FOREIGN_FOLDERS.has(entry.name) || isIgnored(entry.isFile() ? name : `${name}/`)) return [];
        const path = join(folder, entry.name);
        const source = entry.isSymbolicLink() ? linkTarget(path, bound) : path;
        const stats = reading(source, () => statSync(source));
        if (stats.isDirectory()) return filesIn(source, `${name}/`, [...above, folder]);
        if (!stats.isFile()) return [];
        budget.spend(stats.size);
        return [fileOnDisk(name, source)];
      });
  }
  return filesIn(top, '', []);
}

function fileOnDisk(name: string, source: string): ChartFile {
  const read = (): Buffer => reading(source, () => readFileSync(source));
  return { name, source, digest: digestOf(read()), read };
}

function reading<Result>(path: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw fileError('read it', path, error);
  }
}

/** Helm gives `!` a meaning of its own, and applies those lines itself when it renders. */
function helmIgnore(folder: string, bound: string): (name: string) => boolean {
  const file = join(folder, '.helmignore');
  if (!existsSync(file)) return () => false;
  const lines = readText(linkTarget(file, bound)).split('\n');
  const patterns = ignore({ ignorecase: false, allowRelativePaths: true });
  patterns.add(lines.map((line) => line.trim()).filter((line) => !line.startsWith('!')));
  return (name) => patterns.ignores(name);
}
