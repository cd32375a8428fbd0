import { annotationsOf, type ObjectRef } from '../../kube/object.js';
import { groupBy } from '../../model/collections.js';
import type { Ignore } from '../../model/config.js';
import { allReleases, type ClusterInventory } from '../../model/inventory.js';
import type { Manifest } from '../../model/manifest.js';
import { chartOf } from '../../model/release.js';
import type { Notice } from '../../model/report.js';
import { didYouMean } from '../../model/words.js';
import { isInside } from '../../tools/files.js';

const ANNOTATION_PREFIX = 'ignore.holdfast/';

/** A finding or an unchecked entry, as far as an ignore looks at it. */
export interface Ignorable {
  rule: string;
  subject?: ObjectRef;
  file?: string;
  cluster?: string;
}

/** The ignores that are written as annotations on the objects of one cluster. */
export function annotatedIgnores(cluster: ClusterInventory): Ignore[] {
  const releases = allReleases(cluster);
  const charts = [...cluster.charts, ...releases.flatMap((release) => chartOf(release) ?? [])];
  const manifests = [...cluster.objects, ...charts.flatMap((chart) => [...chart.objects, ...chart.hooks])];
  return manifests.flatMap((manifest) => ignoresOn(manifest, cluster.name));
}

function ignoresOn({ object, locate }: Manifest, cluster: string | undefined): Ignore[] {
  return Object.entries(annotationsOf(object))
    .filter(([key]) => key.startsWith(ANNOTATION_PREFIX))
    .map(([key, reason]) => ({
      rule: key.slice(ANNOTATION_PREFIX.length),
      reason: reason.trim(),
      kind: object.kind,
      name: object.metadata.name,
      namespace: object.metadata.namespace,
      cluster,
      location: locate(['metadata', 'annotations', key]),
    }));
}

export function matches(ignore: Ignore, { rule, subject, file, cluster }: Ignorable): boolean {
  const fits = (wanted: string | undefined, actual: string | undefined): boolean =>
    wanted === undefined || wanted === actual;
  return (
    ignore.rule === rule &&
    ignore.reason !== '' &&
    fits(ignore.kind, subject?.kind) &&
    fits(ignore.name, subject?.name) &&
    fits(ignore.namespace, subject?.namespace) &&
    fits(ignore.cluster, cluster) &&
    (ignore.file === undefined || (file !== undefined && isInside(ignore.file, file)))
  );
}

/** One annotation in a template or a shared base gives many ignores, and is in use if any of them is. */
export function unusedIgnores(
  ignores: readonly Ignore[],
  used: ReadonlySet<Ignore>,
  knownRules: readonly string[],
): Notice[] {
  const asWritten = groupBy(ignores, ({ rule, location, namespace, name }) =>
    JSON.stringify([rule, location ?? [namespace, name]]),
  );
  return [...asWritten.values()]
    .filter((copies) => !copies.some((ignore) => used.has(ignore)))
    .map(([{ rule, reason, location }]) => {
      if (!reason) {
        const message = `The ignore of ${rule} does not count: its value must give a reason.`;
        return { code: 'ignore-without-reason', message, ...location };
      }
      const hint = knownRules.includes(rule) ? '' : didYouMean(rule, knownRules);
      return { code: 'ignore-unused', message: `The ignore of ${rule} matches nothing.${hint}`, ...location };
    });
}
