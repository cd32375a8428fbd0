import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MachineError } from '../model/errors.js';
import { fileError } from './files.js';

const open = new Set<string>();

function create(): string {
  try {
    return realpathSync(mkdtempSync(join(tmpdir(), 'holdfast-')));
  } catch (error) {
    throw new MachineError(fileError('make a scratch folder there', tmpdir(), error).message, {
      file: tmpdir(),
    });
  }
}

function remove(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  open.delete(folder);
}

// Covers Ctrl-C, which ends the process while `use` is still running.
process.once('exit', () => open.forEach(remove));

/** A private, empty folder that is removed when the process ends. */
export function lastingScratch(): string {
  const folder = create();
  open.add(folder);
  return folder;
}

/** Lends a private, empty folder, and removes it afterwards. */
export async function withScratch<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = lastingScratch();
  try {
    return await use(folder);
  } finally {
    remove(folder);
  }
}
