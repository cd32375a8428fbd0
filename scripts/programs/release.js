import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { extract } from 'tar';

async function download(url) {
  const response = await fetch(url).catch((error) => {
    throw new Error(`cannot reach ${url}: ${error.cause?.message ?? error.message}`);
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** Reads the output of sha256sum, or a file that holds one bare checksum. */
function checksumOf(name, listing) {
  const lines = listing
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+\*?/));
  return lines.find(([, file = name]) => basename(file) === name)?.[0];
}

function unpack(archive, commands, bin) {
  const filter = (path, entry) => entry.type === 'File' && commands.includes(basename(path));
  const onReadEntry = (entry) => (entry.path = basename(entry.path));
  extract({ cwd: bin, sync: true, strict: true, preserveOwner: false, filter, onReadEntry }).end(archive);
}

/** Puts `commands` into `bin` from downloads, each an archive or the command itself. Nothing unverified is written. */
export async function installRelease(downloads, commands, bin) {
  mkdirSync(bin, { recursive: true });
  for (const { url, checksums } of downloads) {
    const name = basename(url);
    const expected = checksumOf(name, (await download(checksums)).toString());
    const content = await download(url);
    if (createHash('sha256').update(content).digest('hex') !== expected) {
      throw new Error(`${url} does not match its checksum at ${checksums}`);
    }
    if (name.endsWith('.tar.gz')) unpack(content, commands, bin);
    else writeFileSync(join(bin, name), content);
  }
  for (const command of commands) chmodSync(join(bin, command), 0o755);
}
