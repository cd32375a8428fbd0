import { rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { isProvided } from './find.js';
import { waysToInstall } from './install.js';

/** `path` if it has the program. Else `path` with `folder/bin` in front, where the program is installed if need be. */
export async function provide(program, folder, path, log) {
  if (isProvided(program, path)) return path;
  const extended = join(folder, 'bin') + delimiter + path;
  if (isProvided(program, extended)) return extended;

  const wanted = [program.commands.join(' and '), program.version?.range].filter(Boolean).join(' ');
  for (const { source, install } of waysToInstall(program, folder)) {
    log(`installing ${wanted} from ${source}`);
    rmSync(folder, { recursive: true, force: true });
    try {
      await install();
      if (isProvided(program, extended)) return extended;
      log(`${source} did not give a working ${wanted}`);
    } catch (error) {
      log(error.message);
    }
  }
  rmSync(folder, { recursive: true, force: true });
  const debianPackage = program.apt ?? program.deb;
  const hint = debianPackage ? ` (on Debian: sudo apt-get install ${debianPackage})` : '';
  throw new Error(`could not install ${wanted}. Put it on PATH${hint} and run again.`);
}
