// The GitHub Action's body: runs holdfast once, and writes that one result in every format.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { EXIT } from '../dist/cli/exit.js';
import { formatGithub } from '../dist/report/github.js';
import { formatHtml } from '../dist/report/html/page.js';
import { formatJunit } from '../dist/report/junit.js';
import { formatMarkdown } from '../dist/report/markdown.js';
import { formatSarif } from '../dist/report/sarif.js';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const FILES = { sarif: formatSarif, md: formatMarkdown, xml: formatJunit, html: formatHtml };
const { env } = process;

function lines(text) {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}

function annotateFault(reason) {
  console.log(`::error title=holdfast::${reason.replace(/[%\r\n]/g, encodeURIComponent)}`);
}

function refuse(reason) {
  annotateFault(reason);
  return EXIT.usage;
}

function runHoldfast(command) {
  const base = command === 'diff' ? [`--base=${env.INPUT_BASE}`] : [];
  const flags = [...base, `--fail-on=${env.INPUT_FAIL_ON}`, ...lines(env.INPUT_ARGS), '--format=json'];
  // Its errors quote the input, which the runner must not take for commands.
  const token = randomUUID();
  console.log(`::stop-commands::${token}`);
  const result = spawnSync(process.execPath, [MAIN, command, ...flags, '--', ...lines(env.INPUT_PATHS)], {
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  console.log(`${result.stderr}\n::${token}::`);
  return result;
}

function publish(json) {
  const report = JSON.parse(json);
  const folder = mkdtempSync(join(env.RUNNER_TEMP, 'holdfast-'));
  writeFileSync(join(folder, 'report.json'), json);
  for (const [extension, format] of Object.entries(FILES)) {
    writeFileSync(join(folder, `report.${extension}`), `${format(report)}\n`);
  }
  console.log(formatGithub(report));
  appendFileSync(env.GITHUB_STEP_SUMMARY, `${formatMarkdown(report)}\n`);
  appendFileSync(env.GITHUB_OUTPUT, `reports=${folder}\n`);
}

function main() {
  const command = env.INPUT_COMMAND;
  if (!['audit', 'hooks', 'diff'].includes(command))
    return refuse('The input "command" must be audit, hooks or diff.');
  if (command === 'diff' && !env.INPUT_BASE)
    return refuse('Outside a pull request, diff needs the input "base".');
  const { status, stdout, stderr } = runHoldfast(command);
  if (stdout.startsWith('{')) publish(stdout);
  else if (status === 0) return refuse('holdfast printed no report. Check the input "args".');
  else annotateFault(stderr.trim() || 'holdfast was stopped.');
  return status ?? EXIT.internal;
}

process.exitCode = main();
appendFileSync(env.GITHUB_OUTPUT, `exit-code=${process.exitCode}\n`);
