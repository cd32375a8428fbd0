import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const open = new Set<string>();

function remove(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  open.delete(folder);
}

// Covers Ctrl-C, which ends the process while `use` is still running.
process.once('exit', () => open.forEach(remove));

/** Lends a private, empty folder, and removes it afterwards. */
export async function withScratch<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'holdfast-')));
  open.add(folder);
  try {
    return await use(folder);
  } finally {
    remove(folder);
  }
}
