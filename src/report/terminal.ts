import picocolors from 'picocolors';

type Palette = ReturnType<typeof picocolors.createColors>;

export interface TextStyle {
  palette: Palette;
  width: number;
  verbose: boolean;
}

export const PLAIN_TEXT: TextStyle = { palette: picocolors.createColors(false), width: 100, verbose: false };

/** Shows control and direction characters as escapes, so that text from the input cannot steer a terminal. */
export function printable(text: string): string {
  return text
    .replaceAll('\t', '  ')
    .replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, (char) =>
      char === '\n' ? '\\n' : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}

/** Printable lines of at most `width` columns, broken at spaces. A longer word stays whole. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  let line = '';
  for (const word of text
    .trim()
    .split(/[ \n]+/)
    .map(printable)) {
    if (line && line.length + 1 + word.length > width) {
      lines.push(line);
      line = word;
    } else {
      line = line ? `${line} ${word}` : word;
    }
  }
  return [...lines, line];
}

/** `charts/db/values.yaml:14`, or nothing for a live object. */
export function place({ file, line }: { file?: string; line?: number }): string {
  if (file === undefined) return '';
  return printable(line === undefined ? file : `${file}:${line}`);
}
