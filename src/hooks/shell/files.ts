import { posix } from 'node:path';
import { InMemoryFs, type FsStat, type RmOptions } from 'just-bash';
import { LIMITS } from '../../model/limits.js';

/** A pod's files, in memory. It notes each path that was looked for in vain, since the image may have it. */
export class PodFiles extends InMemoryFs {
  /** Folders whose contents do not come from the image. */
  readonly known = ['/tmp', '/dev'];
  onMiss: (path: string) => void = () => undefined;
  private readonly removed = new Set<string>();

  constructor() {
    super(undefined, { maxTotalBytes: 4 * LIMITS.scriptOutputBytes });
  }

  override async exists(path: string): Promise<boolean> {
    if (await super.exists(path)) return true;
    if (posix.basename(path) === 'kubectl') {
      // Images keep it in all sorts of places.
      this.writeFileSync(path, '/usr/bin/kubectl "$@"\n', undefined, { mode: 0o755 });
      return true;
    }
    this.note(path);
    return false;
  }

  override stat(path: string): Promise<FsStat> {
    return this.noting(path, super.stat(path));
  }

  override readFileBuffer(path: string): Promise<Uint8Array> {
    return this.noting(path, super.readFileBuffer(path));
  }

  override async rm(path: string, options?: RmOptions): Promise<void> {
    await super.rm(path, options);
    this.removed.add(path);
  }

  /** Whether the script went on to make the file, or to remove it. */
  async isScriptsOwn(path: string): Promise<boolean> {
    return this.removed.has(path) || (await super.exists(path));
  }

  /** Undefined where there is no such file. Not noted as a miss. */
  async textOf(path: string): Promise<string | undefined> {
    return (await super.exists(path)) && (await super.stat(path)).isFile ? this.readFile(path) : undefined;
  }

  private async noting<Result>(path: string, attempt: Promise<Result>): Promise<Result> {
    try {
      return await attempt;
    } catch (error) {
      this.note(path);
      throw error;
    }
  }

  private note(path: string): void {
    if (!this.known.some((folder) => `${path}/`.startsWith(`${folder}/`))) this.onMiss(path);
  }
}
