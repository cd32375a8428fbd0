import picocolors from 'picocolors';
import type { Progress } from '../model/run.js';
import { PLAIN_TEXT, printable, type TextStyle } from '../report/terminal.js';

const CLEAR_LINE = '\r\x1b[2K';
const BAR_WIDTH = 20;
const WIDEST_TEXT = 120;

function isInteractive(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && process.env.TERM !== 'dumb';
}

export function textStyle(verbose = false): TextStyle {
  if (!isInteractive(process.stdout)) return { ...PLAIN_TEXT, verbose };
  return {
    palette: picocolors.createColors(!process.env.NO_COLOR),
    width: Math.min(process.stdout.columns || PLAIN_TEXT.width, WIDEST_TEXT),
    verbose,
  };
}

let progressIsShown = false;

/** One line on stderr that rewrites itself. Silent unless that is a terminal. */
export function showProgress({ task, done, total }: Progress): void {
  if (!isInteractive(process.stderr)) return;
  const filled = total ? Math.round((BAR_WIDTH * Math.min(done ?? 0, total)) / total) : 0;
  const bar = total ? ` ${'█'.repeat(filled).padEnd(BAR_WIDTH, '░')} ${done ?? 0}/${total}` : '';
  const width = process.stderr.columns || PLAIN_TEXT.width;
  process.stderr.write(CLEAR_LINE + (printable(task) + bar).slice(0, width - 1));
  progressIsShown = true;
}

function writeLine(stream: NodeJS.WriteStream, text: string): void {
  if (progressIsShown) process.stderr.write(CLEAR_LINE);
  progressIsShown = false;
  if (text) stream.write(text.endsWith('\n') ? text : `${text}\n`);
}

export function printResult(text: string): void {
  writeLine(process.stdout, text);
}

export function printJson(value: unknown): void {
  printResult(JSON.stringify(value, null, 2));
}

/** For what is not the result: errors, and progress that should stay on the screen. */
export function printAside(text: string): void {
  writeLine(process.stderr, text);
}
