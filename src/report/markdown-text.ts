import { clipped, oneLine, splitAtCode } from './detail.js';

const LONGEST_TEXT = 1000;

/** GitHub turns these into mentions, links, emoji or formulas even when they are escaped, but never inside code. */
const ACTIVE_WORD = /[@$]|:\S|www\.|#\d|gh-\d|[\da-f]{7}/i;

export function code(text: string): string {
  const content = clipped(oneLine(text), LONGEST_TEXT);
  const longestRun = Math.max(0, ...(content.match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longestRun + 1);
  const padding = longestRun > 0 ? ' ' : '';
  return content && fence + padding + content + padding + fence;
}

function plainWord(word: string): string {
  return word
    .replace(/[\\`*_[\]<>&|~#!]/g, (char) => `&#${char.charCodeAt(0)};`)
    .replace(/^[-+=]/, '\\$&')
    .replace(/^(\d+)([.)])$/, '$1\\$2');
}

/** As code, less the punctuation that closes it. */
function inertWord(word: string): string {
  const end = word.search(/[).,;]*$/);
  return code(word.slice(0, end)) + word.slice(end);
}

/** Markdown that shows a sentence as it is, wherever in a line it stands. What it has in backticks becomes code. */
export function prose(text: string): string {
  const parts = splitAtCode(clipped(oneLine(text), LONGEST_TEXT)).map((part, index) =>
    index % 2 === 1
      ? code(part)
      : part.replace(/[^ ]+/g, (word) => (ACTIVE_WORD.test(word) ? inertWord(word) : plainWord(word))),
  );
  // Two fences that touch would read as one.
  return parts
    .reduce((line, part) => line + (line.endsWith('`') && part.startsWith('`') ? ' ' : '') + part)
    .trim();
}
