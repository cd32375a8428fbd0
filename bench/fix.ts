/**
 * How long `holdfast fix --unsafe` takes on a whole tree beside a cold audit of it. Each starts with an empty cache,
 * and the tree is a copy.
 *
 *   npx tsx bench/fix.ts <checkout>
 */
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { holdfast } from '../test/support/cli.js';

const BUDGET = 3;
const [checkout] = process.argv.slice(2);
if (!checkout) throw new Error('Usage: npx tsx bench/fix.ts <checkout>');

const scratch = mkdtempSync(join(tmpdir(), 'holdfast-bench-'));
const cwd = join(scratch, 'tree');

async function timed(command, ...flags) {
  const env = { XDG_CACHE_HOME: join(scratch, `${command}-cache`) };
  const start = performance.now();
  const { code, stdout, stderr } = await holdfast([command, '--offline', '--format=json', ...flags], {
    cwd,
    env,
  });
  if (![0, 1, 3].includes(code)) throw new Error(stderr);
  return { seconds: (performance.now() - start) / 1000, result: JSON.parse(stdout) };
}

try {
  cpSync(checkout, cwd, { recursive: true, verbatimSymlinks: true });
  const audit = await timed('audit');
  const fix = await timed('fix', '--unsafe');
  const ratio = fix.seconds / audit.seconds;
  console.log(`cold audit: ${audit.seconds.toFixed(1)} s, ${audit.result.findings.length} findings`);
  console.log(
    `cold fix:   ${fix.seconds.toFixed(1)} s, ${fix.result.edits.length} edits, ${fix.result.audit.findings.length} findings left`,
  );
  console.log(`${ratio.toFixed(2)} times the audit. The budget is ${BUDGET}.`);
  if (ratio > BUDGET) process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
