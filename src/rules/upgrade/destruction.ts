/** What the upgrade rules share: a cause, followed by what it loses. */
import { describeObject, refOf } from '../../kube/object.js';
import { unique, uniqueBy } from '../../model/collections.js';
import { describeTarget, link, summarizeTargets, type ChainLink, type Gap } from '../../model/finding.js';
import type { Loss, LossReport } from '../../model/loss.js';
import type { Manifest } from '../../model/manifest.js';
import { lossChain } from '../release/remediation.js';
import type { Detection } from '../rule.js';
import type { UpgradeEvidence } from './evidence.js';

export function nameOf({ object }: Manifest): string {
  return describeObject(object);
}

export function dataLosses({ losses }: LossReport): Loss[] {
  const data = losses.filter(({ stake }) => stake === 'data');
  return uniqueBy(data, ({ target }) => describeTarget(target));
}

interface Cause extends Pick<Detection, 'manifest' | 'location' | 'key' | 'severity' | 'when' | 'cure'> {
  /** Begins the sentence "… deletes 3 PersistentVolumeClaims". */
  headline: string;
  verb?: string;
  chain: ChainLink[];
}

/** An error if data is deleted, a warning if claims are only left behind, and otherwise nothing. */
export function destruction(evidence: UpgradeEvidence, cause: Cause): Detection[] {
  const { headline, verb = 'deletes', chain, ...details } = cause;
  const { loss, stranded = [] } = evidence;
  const losses = dataLosses(loss);
  const destroys = losses.map(({ target }) => target);
  const assumptions = unique([
    ...evidence.assumptions,
    ...losses.flatMap((each) => each.assumptions),
    ...loss.gaps.map((gap) => `More may be lost. ${gap.reason}`),
  ]);
  if (losses.length > 0) {
    const isItself = destroys.every((target) => describeTarget(target) === nameOf(cause.manifest));
    const message = `${headline} ${verb} ${isItself ? 'it and what it holds' : summarizeTargets(destroys)}`;
    return [{ ...details, message, chain: [...chain, ...lossChain(losses)], destroys, assumptions }];
  }
  if (stranded.length === 0) return [];
  const claims = summarizeTargets(stranded);
  return [
    {
      ...details,
      severity: 'warning',
      message: `${headline} leaves the data in ${claims} behind`,
      chain: [
        ...chain,
        link(`Nothing deletes ${claims}, but no pod will mount that data: new pods start empty.`),
      ],
      cure: "Keep the StatefulSet's name, namespace and claim templates, or move the data to the new claims first.",
      assumptions,
    },
  ];
}

/** A deletion whose loss is not fully known, unless it is already known to take data. */
export function upgradeGaps(evidence: UpgradeEvidence): Gap[] {
  if (evidence.change === 'refused' || evidence.change === 'force-enabled') return [];
  if (dataLosses(evidence.loss).length > 0) return [];
  const manifest = evidence.change === 'reinstalled' ? evidence.before.manifest : evidence.before;
  const verb = evidence.change === 'reinstalled' ? 'reinstalls' : 'deletes';
  return evidence.loss.gaps.map(({ code, reason, help, file, line }) => ({
    code,
    reason: `The change ${verb} ${nameOf(manifest)}, and what goes with it is unknown: ${reason}`,
    help,
    subject: refOf(manifest.object),
    ...(file === undefined ? manifest.locate(['kind']) : { file, line }),
  }));
}
