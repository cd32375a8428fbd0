import { printable } from './terminal.js';

/** HTML or XML that is safe to write out as it is. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

const ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#39;',
};

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (content === false || content === undefined) return '';
  if (typeof content === 'object') return content.map(sourceOf).join('');
  return (
    printable(String(content))
      .replace(/[&<>"']/g, (char) => ENTITIES[char] ?? char)
      // XML has no way to write these.
      .replace(/[\p{Surrogate}\ufffe\uffff]/gu, '\ufffd')
  );
}

/** A template whose values stay text, between tags and in quoted attributes, unless they are Markup themselves. */
export function markup(template: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(template.map((part, index) => part + sourceOf(values[index])).join(''));
}
