/** One `{{ … }}` of a Go template. */
export interface GoAction {
  start: number;
  end: number;
  /** Without the braces, trim marks and outer blanks. */
  body: string;
  /** `open` starts a block that an `end` closes. `silent` is a comment or an assignment. */
  role: 'open' | 'else' | 'end' | 'silent' | 'output';
}

// A string or a comment may hold braces.
const ACTION =
  /\{\{(?:- ?)?(\s*\/\*[^]*?\*\/\s*|(?:"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)+'|[^"`'])*?)(?:\s-)?\}\}/g;

export function goActions(template: string): GoAction[] {
  return [...template.matchAll(ACTION)].map(({ 0: whole, 1: inner = '', index }) => {
    const body = inner.trim();
    return { start: index, end: index + whole.length, body, role: roleOf(body) };
  });
}

function roleOf(body: string): GoAction['role'] {
  if (/^(if|range|with|define|block)\b/.test(body)) return 'open';
  if (/^else\b/.test(body)) return 'else';
  if (/^end\b/.test(body)) return 'end';
  return /^(\/\*|\$\w*\s*:?=|break\b|continue\b)/.test(body) ? 'silent' : 'output';
}
