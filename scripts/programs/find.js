import { spawnSync } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { devNull } from 'node:os';
import { delimiter, join } from 'node:path';
import semver from 'semver';

function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The file that a shell would run for the first of these names that it knows. */
export function which(names, path = process.env.PATH ?? '') {
  return names
    .flatMap((name) => path.split(delimiter).map((folder) => join(folder, name)))
    .find(isExecutable);
}

function hasVersion(file, { args, range }) {
  // A kubectl that dispatches by server version would otherwise call the user's cluster.
  const env = { ...process.env, KUBECONFIG: devNull };
  const { stdout } = spawnSync(file, args, { env, encoding: 'utf8', timeout: 60_000 });
  return semver.satisfies(/\d+\.\d+\.\d+/.exec(stdout ?? '')?.[0] ?? '', range);
}

/** Whether `path` has all of a program's commands, in a version that will do. */
export function isProvided({ commands, aliases = [], version }, path) {
  return commands.every((command) => {
    const file = which([command, ...aliases], path);
    return file !== undefined && (!version || hasVersion(file, version));
  });
}
