import type { SyntaxNode } from 'unbash';
import { columnOf, indentAt } from '../text/lines.js';
import { insertion, type Change, type View } from '../text/view.js';
import { vocabularyFor, type Vocabulary } from './pattern.js';

/** What a finding asks of one call. */
export type Aim = 'count-failure' | 'carry-on' | 'name-leftover' | 'tolerate-absence';

/** The changes to one script, as they are gathered. */
export class Draft {
  readonly changes: Change[] = [];
  readonly words: Vocabulary;
  /** How many calls now count their failure. */
  recorded = 0;
  replaysListing = false;

  constructor(
    readonly view: View,
    readonly aimsAt: (node: SyntaxNode) => Aim[],
    readonly options: { errexit: boolean; pipefail: boolean },
  ) {
    this.words = vocabularyFor(view.text);
  }

  insert(at: number, text: string): void {
    this.changes.push(insertion(at, text));
  }

  replace(start: number, end: number, text: string): void {
    this.changes.push({ start, end, text });
  }

  /** What parts a new command from the one that starts at `at`. */
  separatorAt(at: number): string {
    const indent = indentAt(this.view.text, at);
    return this.view.holdsLines && indent.length === columnOf(this.view.text, at) ? `\n${indent}` : '; ';
  }

  /** ` || handler` for the statement at `start`, on a line of its own where that can be written. */
  orElse(start: number, handler: string): string {
    const separator = this.separatorAt(start);
    return separator === '; ' ? ` || ${handler}` : ` \\${separator}  || ${handler}`;
  }

  /** The command that counts a failure and names it. */
  record(subject: string): string {
    this.recorded++;
    return `${this.words.record} ${subject}`;
  }
}
