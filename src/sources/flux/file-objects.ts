import { createHash } from 'node:crypto';
import { textMapAt } from '../../kube/fields.js';
import type { KubeObject } from '../../kube/object.js';
import type { Manifest } from '../../model/manifest.js';
import { parseManifests } from '../../model/parse-manifests.js';
import type { Run } from '../../model/run.js';
import type { SourceFile } from './artifact/artifact.js';
import { isEncrypted } from './kinds.js';

function showsSecret(object: KubeObject): boolean {
  if (object.kind !== 'Secret') return false;
  const values = Object.values({ ...textMapAt(object, 'data'), ...textMapAt(object, 'stringData') });
  return !values.every(isEncrypted);
}

/** `run.memo`, but a result that shows a Secret's value is computed afresh each time and never stored. */
export async function memoUnlessSecret<Result extends { objects: KubeObject[] }>(
  run: Run,
  key: unknown,
  compute: () => Promise<Result>,
): Promise<Result> {
  let fresh: Result | undefined;
  const digest = createHash('sha256').update(JSON.stringify(key)).digest('hex');
  const { result } = await run.memo(['flux', digest], async (): Promise<{ result?: Result }> => {
    fresh = await compute();
    return fresh.objects.some(showsSecret) ? {} : { result: fresh };
  });
  return fresh ?? result ?? compute();
}

const parsed = new WeakMap<SourceFile, Manifest[]>();

/** Throws an InputError if the file is not YAML. */
export function parseFile(source: SourceFile): Manifest[] {
  const { file, text, standIn } = source;
  let manifests = parsed.get(source);
  if (!manifests) {
    manifests = parseManifests(text(), file);
    if (standIn) manifests = manifests.map(({ object }) => ({ object, locate: () => standIn }));
    parsed.set(source, manifests);
  }
  return manifests;
}

/** For a file made up from manifests: they, and not its text, say where each field is. */
export function knownAs(source: SourceFile, manifests: Manifest[]): SourceFile {
  parsed.set(source, manifests);
  return source;
}

const loaded = new WeakMap<SourceFile, Promise<Manifest[]>>();

/** As `parseFile`, but from the cache where it can: then the file is parsed only if a field is located. */
export function objectsIn(source: SourceFile, run: Run): Promise<Manifest[]> {
  const manifests = loaded.get(source) ?? load(source, run);
  loaded.set(source, manifests);
  return manifests;
}

async function load(source: SourceFile, run: Run): Promise<Manifest[]> {
  const { objects } = await memoUnlessSecret(run, ['objects', source.text()], () =>
    Promise.resolve({ objects: parseFile(source).map(({ object }) => object) }),
  );
  return objects.map((object, index) => ({
    object,
    locate: (path, lineInValue) => parseFile(source)[index]?.locate(path, lineInValue),
  }));
}
