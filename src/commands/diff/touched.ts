/** Which appliers of a scene the change touches, and so which releases' charts the comparison needs. */
import { isDeepStrictEqual } from 'node:util';
import { valueAt } from '../../kube/fields.js';
import { identityOf } from '../../kube/object.js';
import { identityIn } from '../../model/manifest.js';
import { withDescendants, type Release } from '../../model/release.js';
import type { Pair } from '../../rules/upgrade/evidence.js';
import { pairBundles } from './counterparts.js';
import type { Pairing } from './pairing.js';
import { manifestsOf, type Bundle, type Scene } from './scenes.js';
import { hasSameInputs } from './unchanged.js';

/** Those of both sides that differ or go. A release's chart counts by its files, so it need not be rendered. */
export function touchedBundles(scenes: Pair<Scene>): Bundle[] {
  const bundles = pairBundles(scenes);
  const leaving = identitiesLeaving(bundles);
  const contentsOf = (bundle: Bundle): unknown =>
    bundle.release ? bundle.release.chartDigest : manifestsOf(bundle).map(({ object }) => object);
  const changed = bundles.pairs.filter(
    (pair) =>
      // A release that changes hands may be uninstalled on the way, though it is unchanged itself.
      leaving.has(pair.before.key) ||
      !hasSameInputs(pair, scenes) ||
      !isDeepStrictEqual(contentsOf(pair.before), contentsOf(pair.after)),
  );
  return [...changed.flatMap(({ before, after }) => [before, after]), ...bundles.onlyBefore];
}

function identitiesLeaving({ pairs, onlyBefore }: Pairing<Bundle>): Set<string> {
  const dropped = pairs.flatMap(({ before, after }) => {
    const staying = new Set(after.objects.map(identityIn));
    return before.objects.filter((manifest) => !staying.has(identityIn(manifest)));
  });
  return new Set([...dropped, ...onlyBefore.flatMap(({ objects }) => objects)].map(identityIn));
}

/** Charts on their own all have one release name, so their releases are told apart by the chart that each asks for. */
export function releaseKey({ subject, manifest: { object } }: Release): string {
  const chart = valueAt(object, 'spec', 'chartRef') ?? valueAt(object, 'spec', 'chart');
  return JSON.stringify([identityOf(subject), chart]);
}

/**
 * The releases to render beyond the `wanted` ones. Where a scene is touched at all, that includes every chart at hand:
 * a deletion may reach its objects, and its CRDs and StorageClasses decide what the server accepts.
 */
export function releasesLacking(scenes: Pair<Scene>, wanted: ReadonlySet<string>): Release[] {
  const releasesOf = (bundles: Bundle[]): Release[] => bundles.flatMap(({ release }) => release ?? []);
  const touched = touchedBundles(scenes);
  if (touched.length === 0) return [];
  const all = releasesOf([...scenes.before.bundles, ...scenes.after.bundles]);
  const had = new Set(withDescendants(all.filter((release) => wanted.has(releaseKey(release)))));
  const atHand = all.filter(({ chartDigest }) => chartDigest !== undefined);
  return [...releasesOf(touched), ...atHand].filter((release) => !had.has(release));
}
