import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';

/** A folder holding these files, removed after the test file. Objects become YAML; an array becomes its documents. */
export function tree(files = {}) {
  const root = realpathSync(mkdtempSync(join(process.env.HOLDFAST_TEST_HOME, 'tree-')));
  writeFiles(root, files);
  return root;
}

export function writeFiles(root, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    const isRaw = typeof content === 'string' || content instanceof Uint8Array;
    writeFileSync(join(root, name), isRaw ? content : toYaml(content));
  }
}

export function toYaml(documents) {
  const options = { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 };
  return [documents]
    .flat()
    .map((document) => stringify(document, options))
    .join('---\n');
}
