import type { Scalar } from 'yaml';
import { indentAt, lineEnd } from '../text/lines.js';
import { cellsOf, deriveView, type Cell, type View } from '../text/view.js';

/** The string inside a YAML scalar of any style. */
export function scalarView(parent: View, scalar: Scalar.Parsed): View {
  if (scalar.type === 'BLOCK_LITERAL') return literalView(parent, scalar);
  const escape =
    scalar.type === 'QUOTE_DOUBLE'
      ? (text: string) => JSON.stringify(text).slice(1, -1)
      : (text: string) => (scalar.type === 'QUOTE_SINGLE' ? text.replaceAll("'", "''") : text);
  const cells = alignedCells(parent.text, scalar);
  const view = deriveView(parent, { cells, encode: escape, holdsLines: false });
  return { ...view, holdsLines: scalar.type === 'QUOTE_DOUBLE' && view.text.trim().includes('\n') };
}

/** It opens with the line break after the `|`, so that a line can go in before the first one. */
function literalView(parent: View, { range: [header, end] }: Scalar.Parsed): View {
  const { text } = parent;
  const first = lineEnd(text, header);
  const indent = indentAt(text, first + Math.max(0, text.slice(first, end).search(/\S/)));
  const cells: Cell[] = [];
  for (let at = first; at < end; at = lineEnd(text, at + 1)) {
    const stop = Math.min(lineEnd(text, at + 1), end);
    cells.push(...cellsOf(text, at, at + 1), ...cellsOf(text, at + 1 + indent.length, stop));
  }
  const encode = (added: string): string => added.replace(/\n(?!\n)/g, `\n${indent}`);
  return deriveView(parent, { cells, encode, holdsLines: true });
}

const ESCAPE = /^\\(x.{2}|u.{4}|U.{8}|[^])/;

/** Walks the source beside the parsed value, passing over quotes, escapes and folded blanks. */
function alignedCells(source: string, { type, range, source: value }: Scalar.Parsed): Cell[] {
  const isQuoted = type === 'QUOTE_DOUBLE' || type === 'QUOTE_SINGLE';
  let at = type === 'BLOCK_FOLDED' ? lineEnd(source, range[0]) + 1 : range[0] + (isQuoted ? 1 : 0);
  const cells: Cell[] = [];
  for (const char of value) {
    const isBlank = /\s/.test(char);
    const skipped = type === 'QUOTE_DOUBLE' && isBlank ? /^(\\\n\s*)*/ : /^(\s|\\\n)*/;
    if (type === 'QUOTE_DOUBLE') at += skipped.exec(source.slice(at, range[1]))?.[0].length ?? 0;
    else if (!isBlank) at += source.slice(at, range[1]).search(/\S|$/);
    const width = widthAt(source, at, type, char);
    for (const unit of char.split('')) cells.push({ char: unit, start: at, end: at + width });
    at += width;
  }
  return cells;
}

function widthAt(source: string, at: number, type: Scalar.Type | undefined, char: string): number {
  if (type === 'QUOTE_SINGLE' && char === "'") return 2;
  const escape = type === 'QUOTE_DOUBLE' ? ESCAPE.exec(source.slice(at, at + 10)) : null;
  return escape ? escape[0].length : char.length;
}
