import fc from 'fast-check';
import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { quickReader } from '../../src/model/yaml-quick.js';
import { KUBERNETES_YAML, parseWithPositions, parseYaml } from '../../src/model/yaml.js';

const valuesBy = (parse, text) => parse(text, 'a.yaml').map(({ value }) => value);

it('types plain scalars as the exact parser does', () => {
  const scalars =
    'yes No on y ~ null 0644 0x1F 0b11 1_000 1e3 1. .5 .inf -.inf .nan 1:30 2026-01-01 1.2.3 +1 08 "yes"';
  const text = scalars
    .split(' ')
    .map((scalar) => `- ${scalar}\n- ${scalar}: a\n`)
    .join('')
    .replace(/- (~|null): a\n/g, '');
  expect(quickReader(KUBERNETES_YAML)(text)).toEqual(valuesBy(parseWithPositions, text));
});

it('reads any written document as the exact parser does', () => {
  const style = fc.constantFrom('PLAIN', 'BLOCK_LITERAL', 'BLOCK_FOLDED', 'QUOTE_SINGLE');
  fc.assert(
    fc.property(
      fc.array(fc.dictionary(fc.string(), fc.jsonValue())),
      style,
      (documents, defaultStringType) => {
        const text = documents
          .map((each) => stringify(each, { version: '1.1', defaultStringType, defaultKeyType: 'PLAIN' }))
          .join('---\n');
        expect(valuesBy(parseYaml, text)).toEqual(valuesBy(parseWithPositions, text));
      },
    ),
    { numRuns: 300 },
  );
});
