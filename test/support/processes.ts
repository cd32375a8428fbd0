import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** The shell kills the program when its input closes, which also happens if this process is killed. */
const TETHER = `exec 3<&0
"$@" </dev/null 3<&- & program=$!
{ read -r _ <&3; kill -9 $program; } >/dev/null 2>&1 &
wait $program`;

const KEPT_LOG_CHARACTERS = 20_000;

/** Starts a server that cannot outlive this process. */
export function startServer(program, args, env = {}) {
  const child = spawn('sh', ['-c', TETHER, 'sh', program, ...args], { env: { ...process.env, ...env } });
  const closed = once(child, 'close');
  let log = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => (log = (log + chunk).slice(-KEPT_LOG_CHARACTERS)));
  }
  return {
    log: () => log,
    assertRunning() {
      if (child.exitCode !== null) throw new Error(`${program} exited with ${child.exitCode}:\n${log}`);
    },
    async stop() {
      child.stdin.destroy();
      await closed;
    },
  };
}

/** Runs a program to its end. A failure is a result: `{ code, stdout, stderr }`. */
export async function execute(program, args, { input, env, cwd, signal } = {}) {
  const child = spawn(program, args, { cwd, signal, env: { ...process.env, ...env } });
  const result = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (result.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (result.stderr += text));
  child.stdin.on('error', () => {}).end(input);
  const [code] = await once(child, 'close');
  return { code, ...result };
}

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** The first truthy result of `check`. */
export async function waitFor(what, check, { seconds = 150, pause = 100 } = {}) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`waited ${seconds} s in vain for ${what}`);
    await sleep(pause);
  }
}
