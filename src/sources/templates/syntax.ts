/** Go templates cut into text and actions. Helm does the rendering; holdfast only needs to know where things are. */

interface Span {
  /** Offsets into the template. */
  start: number;
  end: number;
  /** Of `start`, from 1. */
  line: number;
}

/** What is printed as it stands: the whitespace that a neighbouring `{{-` or `-}}` trims is left out. */
export interface Text extends Span {
  type: 'text';
  text: string;
}

export interface Action extends Span {
  type: 'action';
  /** Between the braces, without trim marks. Empty for a comment. */
  code: string;
}

export interface Branch {
  /** `if`, `with`, `range`, `define` or `block`; `else` for a last branch without a condition. */
  keyword: string;
  /** What follows the keyword. */
  code: string;
  action: Action;
  body: TemplateNode[];
}

export interface Block extends Span {
  type: 'block';
  branches: [Branch, ...Branch[]];
}

export type TemplateNode = Text | Action | Block;

const DEEPEST_NESTING = 200;
const INSIDE_ACTION = /"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)*'|\}\}|["`']/g;

/** Undefined if an action is left open. */
export function tokenize(template: string): (Text | Action)[] | undefined {
  const tokens: (Text | Action)[] = [];
  const lineAt = lineCounter(template);
  let position = 0;
  let trimsStart = false;
  for (;;) {
    const open = template.indexOf('{{', position);
    const trimsEnd = open >= 0 && /^-[ \t\n]/.test(template.slice(open + 2, open + 4));
    let [start, end] = [position, open < 0 ? template.length : open];
    while (trimsStart && start < end && isSpace(template[start])) start++;
    while (trimsEnd && end > start && isSpace(template[end - 1])) end--;
    if (start < end)
      tokens.push({ type: 'text', start, end, line: lineAt(start), text: template.slice(start, end) });
    if (open < 0) return tokens;

    const inner = open + (trimsEnd ? 4 : 2);
    const isComment = template.startsWith('/*', inner);
    const close = isComment ? commentEnd(template, inner) : actionEnd(template, inner);
    if (close < 0) return undefined;
    trimsStart = template[close - 1] === '-' && isSpace(template[close - 2]);
    const code = isComment ? '' : template.slice(inner, trimsStart ? close - 1 : close).trim();
    position = close + 2;
    tokens.push({ type: 'action', start: open, end: position, line: lineAt(open), code });
  }
}

/** Undefined if the template is not well formed, which Helm then explains. */
export function parseTemplate(template: string): TemplateNode[] | undefined {
  const tokens = tokenize(template);
  if (!tokens) return undefined;
  const top: TemplateNode[] = [];
  const open: Block[] = [];
  for (const token of tokens) {
    const block = open.at(-1);
    const body = block?.branches.at(-1)?.body ?? top;
    const [, closer, opener, code = ''] =
      (token.type === 'action' &&
        /^(?:(end|else)\b\s*)?(?:(if|with|range|define|block)\b)?(.*)$/s.exec(token.code)) ||
      [];
    if (token.type === 'text' || !(closer ?? opener)) {
      body.push(token);
      continue;
    }
    const branch: Branch = { keyword: opener ?? 'else', code: code.trim(), action: token, body: [] };
    if (closer === undefined) {
      const opened: Block = { ...token, type: 'block', branches: [branch] };
      body.push(opened);
      if (open.push(opened) > DEEPEST_NESTING) return undefined;
    } else if (block === undefined) {
      return undefined;
    } else if (closer === 'else') {
      block.branches.push(branch);
    } else {
      block.end = token.end;
      open.pop();
    }
  }
  return open.length === 0 ? top : undefined;
}

function isSpace(char: string | undefined): boolean {
  return char === ' ' || char === '\n' || char === '\t';
}

function commentEnd(template: string, from: number): number {
  const end = template.indexOf('*/', from + 2);
  const closing = end < 0 ? null : /^([ \t\n]-)?\}\}/.exec(template.slice(end + 2, end + 6));
  return closing ? end + closing[0].length : -1;
}

function actionEnd(template: string, from: number): number {
  INSIDE_ACTION.lastIndex = from;
  for (let match; (match = INSIDE_ACTION.exec(template));) {
    if (match[0] === '}}') return match.index;
    // A quote that nothing closes.
    if (match[0].length === 1) break;
  }
  return -1;
}

/** For offsets that never go back. */
function lineCounter(text: string): (offset: number) => number {
  let line = 1;
  let nextBreak = text.indexOf('\n');
  return (offset) => {
    for (; nextBreak >= 0 && nextBreak < offset; nextBreak = text.indexOf('\n', nextBreak + 1)) line++;
    return line;
  };
}
