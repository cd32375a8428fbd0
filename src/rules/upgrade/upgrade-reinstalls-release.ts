import { link } from '../../model/finding.js';
import { isHelmRelease } from '../../model/release.js';
import type { Detection, Rule } from '../rule.js';
import { destruction, nameOf } from './destruction.js';
import type { EvidenceOf, ReinstallTrigger, UpgradeEvidence } from './evidence.js';
import { removalDetections } from './removal.js';

export const upgradeReinstallsRelease: Rule<UpgradeEvidence> = {
  id: 'upgrade-reinstalls-release',
  severity: 'error',
  summary: 'The change makes Flux uninstall a release that holds data.',
  why:
    'Flux uninstalls a release when its HelmRelease is pruned or renamed, and when its release name, target namespace, ' +
    'storage namespace or chart name changes. No retry strategy prevents that. Setting targetNamespace also changes the ' +
    'release name, unless releaseName is set.',
  cure: 'Keep the old names. Or first mark what holds the data with helm.sh/resource-policy: keep, in a change of its own.',
  example: {
    before: `spec:
  chart:
    spec:
      chart: postgres-ha # was postgres
`,
    after: `spec:
  chart:
    spec:
      chart: postgres-ha
  upgrade:
    chartNameChangeStrategy: InPlaceUpdate
`,
  },
  check(evidence) {
    if (evidence.change === 'reinstalled') return reinstalled(evidence);
    return evidence.change === 'removed' && isHelmRelease(evidence.before.object)
      ? removalDetections(evidence)
      : [];
  },
};

function reinstalled(evidence: EvidenceOf<'reinstalled'>): Detection[] {
  const { manifest } = evidence.after;
  const { what, before, after, field } = evidence.trigger;
  const location = manifest.locate(field);
  return destruction(evidence, {
    manifest,
    key: what,
    headline: `changing the ${what} of ${nameOf(manifest)}`,
    location,
    chain: [
      link(
        `The ${what} changes from ${before} to ${after}, so Flux uninstalls the release and installs it anew.`,
        location,
      ),
    ],
    cure: `${wayToStay(evidence.trigger)} Or first mark what holds the data with helm.sh/resource-policy: keep, in a change of its own.`,
  });
}

function wayToStay({ what, before }: ReinstallTrigger): string {
  if (what === 'chart name')
    return 'Set upgrade.chartNameChangeStrategy: InPlaceUpdate (helm-controller v1.6 or later).';
  return what === 'release name' ? `Set releaseName: ${before}.` : `Keep the ${what} ${before}.`;
}
