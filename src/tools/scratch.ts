import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { MachineError } from '../model/errors.js';
import { fileError, writeAtomically } from './files.js';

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

const REMOVAL = { recursive: true, force: true, maxRetries: 3 };

// Covers Ctrl-C, which ends the process while `use` is still running.
process.once('exit', () => open.forEach((folder) => rmSync(folder, REMOVAL)));

/** A private, empty folder that is removed when the process ends. */
export function lastingScratch(): string {
  const folder = create();
  open.add(folder);
  return folder;
}

/** Writes files into a folder that lasts as long as the process. */
export function layOut(files: Iterable<[path: string, content: string | Uint8Array]>): string {
  const folder = lastingScratch();
  for (const [path, content] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeAtomically(join(folder, path), content);
  }
  return folder;
}

/** Lends a private, empty folder, and removes it afterwards. */
export async function withScratch<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = lastingScratch();
  try {
    return await use(folder);
  } finally {
    await rm(folder, REMOVAL);
    open.delete(folder);
  }
}
