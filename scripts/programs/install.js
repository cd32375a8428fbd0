import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { which } from './find.js';
import { installRelease } from './release.js';

function run([command, ...args], cwd) {
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  const { status, error, stderr } = spawnSync(command, args, {
    cwd,
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  if (status !== 0)
    throw new Error(`${[command, ...args].join(' ')} failed: ${error?.message ?? stderr.trim()}`);
}

/** `sudo -n` fails where it would have to ask. */
function runAsRoot(command) {
  run(process.getuid() === 0 ? command : ['sudo', '-n', ...command]);
}

/** A new machine has no package lists, and an old one has stale ones. */
function withPackageLists(attempt) {
  try {
    attempt();
  } catch {
    runAsRoot(['apt-get', 'update']);
    attempt();
  }
}

function unpackDeb(name, folder) {
  mkdirSync(folder, { recursive: true });
  withPackageLists(() => run(['apt-get', 'download', name], folder));
  run(['dpkg-deb', '--extract', readdirSync(folder)[0], '.'], folder);
  symlinkSync('usr/bin', join(folder, 'bin'));
}

/** The ways that this machine has of installing a program, best first. All but apt-get stay inside `folder`. */
export function waysToInstall({ commands, conda, release, deb, apt }, folder) {
  const manager = which(['micromamba', 'mamba', 'conda']);
  const hasApt = which(['apt-get']) !== undefined;
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  return [
    conda &&
      manager && {
        source: 'conda-forge',
        install: () =>
          run([
            manager,
            'create',
            '--yes',
            '--prefix',
            folder,
            '--override-channels',
            '--channel',
            'conda-forge',
            conda,
          ]),
      },
    release && {
      source: "its makers' release page",
      install: () => installRelease(release(process.platform, arch), commands, join(folder, 'bin')),
    },
    deb && hasApt && { source: `the package ${deb}, unpacked`, install: () => unpackDeb(deb, folder) },
    apt &&
      hasApt && {
        source: 'apt-get',
        install: () =>
          withPackageLists(() =>
            runAsRoot([
              'apt-get',
              'install',
              '-o',
              'DPkg::Lock::Timeout=300',
              '--yes',
              '--no-install-recommends',
              apt,
            ]),
          ),
      },
  ].filter(Boolean);
}
