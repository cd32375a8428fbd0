import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
export const MAIN = `${PROJECT}dist/cli/main.js`;

/** Runs the built CLI. The promise carries the process as `child`, for tests that interrupt it. */
export function holdfast(args, { cwd, input, env } = {}) {
  const child = spawn(process.execPath, [MAIN, ...args], { cwd, env: { ...process.env, ...env } });
  const result = { code: null, stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (result.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (result.stderr += text));
  child.stdin.on('error', () => {}).end(input);
  const done = new Promise((resolve) => child.on('close', (code) => resolve({ ...result, code })));
  return Object.assign(done, { child });
}
