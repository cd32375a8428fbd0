import { hookEffect, type HookEffect } from '../hooks/effect.js';
import { CLAIMS, collectionKey, listAll, type Collection } from '../model/live.js';
import type { Manifest } from '../model/manifest.js';
import type { RenderedChart } from '../model/release.js';
import type { LossScope } from './scope.js';

/**
 * What one delete hook deletes, as far as the scope knows the cluster.
 * Only a run shows which kinds a script reads, so it runs again until it asks for none that it has not been given.
 */
export async function hookEffectIn(
  hook: Manifest,
  chart: RenderedChart,
  scope: LossScope,
): Promise<HookEffect> {
  const { run, liveReader } = scope;
  if (!liveReader) return hookEffect(hook, chart, { run });
  const given = new Map<string, Collection>();
  let wanted: Collection[] = [{ ...CLAIMS, namespace: chart.namespace }];
  for (;;) {
    for (const collection of wanted) given.set(collectionKey(collection), collection);
    const { objects, refusals } = await listAll(liveReader, [...given.values()]);
    const effect = await hookEffect(hook, chart, { run, live: objects, kinds: liveReader.kinds });
    if (refusals.length > 0)
      return { ...effect, opaque: `it uses objects that could not be read: ${refusals.join('; ')}` };
    wanted = (effect.asked ?? [])
      .map(({ apiVersion, kind, namespace }) => ({ apiVersion, kind, namespace }))
      .filter((collection) => !given.has(collectionKey(collection)));
    if (wanted.length === 0) return effect;
  }
}
