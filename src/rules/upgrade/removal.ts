import { isHelmRelease } from '../../model/release.js';
import { link, type ChainLink } from '../../model/finding.js';
import type { Detection } from '../rule.js';
import { destruction, nameOf } from './destruction.js';
import type { Applier, EvidenceOf, Successor } from './evidence.js';

type Removal = EvidenceOf<'removed'>;

const HOW_TO_KEEP: Record<Applier['by'], string> = {
  helm: 'annotate it helm.sh/resource-policy: keep',
  kustomization: 'annotate it kustomize.toolkit.fluxcd.io/prune: disabled',
  hand: 'exempt it from pruning',
};

const WHO_DELETES: Record<Applier['by'], string> = {
  helm: 'Helm deletes what an upgrade no longer renders.',
  kustomization: 'It has prune: true, so Flux deletes what it no longer applies.',
  hand: 'A tool that prunes deletes what is no longer among the manifests.',
};

/** An object that its applier no longer has, and therefore deletes. */
export function removalDetections(evidence: Removal): Detection[] {
  const { before, successor, applier, doubt } = evidence;
  const name = successor?.how === 'renamed' ? ['metadata', 'name'] : ['kind'];
  const keep = isHelmRelease(before.object)
    ? `set suspend: true or ${HOW_TO_KEEP[applier.by]}`
    : HOW_TO_KEEP[applier.by];
  return destruction(evidence, {
    manifest: before,
    key: 'removed',
    headline: headlineOf(evidence),
    ...(doubt !== undefined && { verb: 'may delete', severity: 'warning', when: doubt }),
    location: successor?.manifest.locate(name) ?? before.locate(['kind']),
    chain: [removalLink(evidence), ...(successor ? [successorLink(successor)] : [])],
    cure:
      (successor?.how === 'renamed' ? 'Keep the old name. Or ' : 'To keep the data, ') +
      `first ${keep} in a change of its own, and let that reach the cluster.`,
  });
}

function headlineOf({ before, successor }: Removal): string {
  if (!successor) return `removing ${nameOf(before)}`;
  return {
    renamed: `renaming ${nameOf(before)}`,
    moved: `moving ${nameOf(before)}`,
    'moved-to-crds': `moving ${nameOf(before)} from templates/ to crds/`,
    'made-a-hook': `making ${nameOf(before)} a hook`,
  }[successor.how];
}

function describeApplier({ by, manifest }: Applier): string {
  return manifest ? nameOf(manifest) : by === 'helm' ? 'the chart' : 'the input';
}

function removalLink({ before, applier }: Removal): ChainLink {
  return link(
    `${nameOf(before)} is part of ${describeApplier(applier)} only before the change. ${WHO_DELETES[applier.by]}`,
    (applier.by === 'kustomization' ? applier.manifest?.locate(['spec', 'prune']) : undefined) ??
      before.locate(['kind']),
  );
}

function successorLink({ how, manifest, applier }: Successor): ChainLink {
  const message = {
    renamed: `${nameOf(manifest)} is new, and to the cluster it is another object.`,
    moved: `It is now part of ${describeApplier(applier)}.`,
    'moved-to-crds': "It is now in crds/, which is not part of a release's manifest.",
    'made-a-hook': "It is now a hook, which is not part of a release's manifest.",
  }[how];
  return link(message, manifest.locate(['kind']));
}
