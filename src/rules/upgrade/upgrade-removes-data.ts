import { numberAt } from '../../kube/fields.js';
import { fluxSwitch } from '../../kube/flux-annotations.js';
import { HOOK } from '../../kube/helm-annotations.js';
import { link } from '../../model/finding.js';
import { isHelmRelease } from '../../model/release.js';
import type { Detection, Rule } from '../rule.js';
import { destruction, nameOf } from './destruction.js';
import type { EvidenceOf, UpgradeEvidence } from './evidence.js';
import { refusalChain, refusalLocation, refusedFields } from './refusal.js';
import { removalDetections } from './removal.js';

const FORCE_ANNOTATION = 'kustomize.toolkit.fluxcd.io/force';

export const upgradeRemovesData: Rule<UpgradeEvidence> = {
  id: 'upgrade-removes-data',
  severity: 'error',
  summary:
    'The change drops, renames, prunes, scales away or force-replaces an object that holds data, or a CRD.',
  why:
    'Helm and Flux delete whatever they applied before and no longer find. To them a rename is a deletion and a creation, ' +
    'and so is a CRD that moves from templates/ to crds/. The finding is only a warning where the deletion hangs on ' +
    'which controller acts first, where claims are left behind rather than deleted, and where force is merely switched on.',
  cure:
    'First mark the object with helm.sh/resource-policy: keep or kustomize.toolkit.fluxcd.io/prune: disabled, ' +
    'in a change of its own, and let that reach the cluster.',
  example: {
    before: `kind: PersistentVolumeClaim
metadata:
  name: uploads-v2 # was uploads
`,
    after: `kind: PersistentVolumeClaim
metadata:
  name: uploads # renamed only after this annotation has reached the cluster
  annotations:
    helm.sh/resource-policy: keep
`,
  },
  check(evidence) {
    switch (evidence.change) {
      case 'removed':
        return isHelmRelease(evidence.before.object) ? [] : removalDetections(evidence);
      case 'scaled-down':
        return scaledDown(evidence);
      case 'hook-remade':
        return hookRemade(evidence);
      case 'force-replaced':
        return forceReplaced(evidence);
      case 'force-enabled':
        return forceEnabled(evidence);
      default:
        return [];
    }
  },
};

function scaledDown(evidence: EvidenceOf<'scaled-down'>): Detection[] {
  const { before, after } = evidence;
  const [from, to] = [before, after].map(
    ({ object }) => numberAt(object, 'spec', 'replicas') ?? '1 (the default)',
  );
  const location = after.locate(['spec', from === to ? 'ordinals' : 'replicas']);
  const change =
    from === to ? 'spec.ordinals.start moves' : `spec.replicas changes from ${String(from)} to ${String(to)}`;
  return destruction(evidence, {
    manifest: after,
    key: 'scaled-down',
    headline: `scaling ${nameOf(after)}`,
    location,
    chain: [link(`${change}, which removes pods.`, location)],
    cure: 'Keep the replicas, or set whenScaled: Retain and delete the claims yourself once their data is elsewhere.',
  });
}

function hookRemade(evidence: EvidenceOf<'hook-remade'>): Detection[] {
  const { after } = evidence;
  const location = after.locate(['metadata', 'annotations', HOOK]);
  return destruction(evidence, {
    manifest: after,
    key: 'hook-remade',
    headline: `running ${nameOf(after)} as an upgrade hook`,
    location,
    chain: [link('Helm deletes a hook before it makes it again, even one that is marked keep.', location)],
    cure: 'Make it a hook of pre-install alone, or an ordinary object of the chart.',
  });
}

function forceReplaced(evidence: EvidenceOf<'force-replaced'>): Detection[] {
  const { after, applier } = evidence;
  const forcedAt =
    fluxSwitch(after.object, 'force') === 'enabled'
      ? after.locate(['metadata', 'annotations', FORCE_ANNOTATION])
      : applier.manifest?.locate(['spec', 'force']);
  return destruction(evidence, {
    manifest: after,
    key: 'force-replaced',
    headline: `under Flux's force, changing ${refusedFields(evidence)} of ${nameOf(after)}`,
    location: refusalLocation(evidence),
    chain: [
      ...refusalChain(evidence),
      link('With force on, Flux answers the refusal by deleting the object and creating it again.', forcedAt),
    ],
    cure: 'Keep the old value. Switch force off, so that a refusal stops the rollout instead of deleting.',
  });
}

function forceEnabled(evidence: EvidenceOf<'force-enabled'>): Detection[] {
  const { kustomization } = evidence;
  const location = kustomization.locate(['spec', 'force']);
  return destruction(evidence, {
    manifest: kustomization,
    key: 'force-enabled',
    severity: 'warning',
    headline: `force: true on ${nameOf(kustomization)}`,
    verb: 'can delete',
    location,
    chain: [
      link('The change switches force on: Flux will delete any object whose update is refused.', location),
    ],
    when: 'Not with this change, but with the next one that the API server refuses, be it a typo.',
    cure: `Leave force off, and annotate only the objects that need it with ${FORCE_ANNOTATION}: enabled.`,
  });
}
