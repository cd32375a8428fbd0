import { fileURLToPath } from 'node:url';
import { CATALOG } from './catalog.js';
import { provide } from './provide.js';

const log = (message) => console.error(`setup: ${message}`);

try {
  let path = process.env.PATH;
  for (const name of process.argv.slice(2)) {
    const program = CATALOG[name];
    if (!program) throw new Error(`${name} is not one of: ${Object.keys(CATALOG).join(', ')}`);
    const folder = fileURLToPath(new URL(`../../.tools/${program.folder ?? name}`, import.meta.url));
    path = await provide(program, folder, path, log);
  }
  console.log(path);
} catch (error) {
  log(error.message);
  process.exitCode = 2;
}
