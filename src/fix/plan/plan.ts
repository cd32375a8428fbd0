import type { ReleaseEvidence } from '../../rules/release/evidence.js';
import { releaseRules } from '../../rules/release/index.js';
import { remediationGaps } from '../../rules/release/remediation.js';
import type { Verdict } from '../../rules/rule.js';
import type { Gap } from '../../model/finding.js';
import type { Fault, Outcome } from '../repair.js';
import { planRetryInPlace } from './release.js';
import type { Planner } from './set-on-object.js';

export function planRepairs(verdicts: readonly Verdict[], planner: Planner): Outcome[] {
  const isOnRelease = (verdict: Verdict): verdict is Verdict<ReleaseEvidence> =>
    releaseRules.some(({ id }) => id === verdict.rule.id);
  return verdicts
    .filter(isOnRelease)
    .map((verdict) => planRetryInPlace(faultOf(verdict), verdict.evidence, planner));
}

/** A route to an uninstall is worth closing even where nobody knows what it takes. */
export function planUncheckedRoutes(
  judged: readonly ReleaseEvidence[],
  gaps: readonly Gap[],
  planner: Planner,
): Outcome[] {
  const reported = new Set(gaps.map(({ subject }) => subject));
  return judged.flatMap((evidence) => {
    const { manifest, subject } = evidence.release;
    const [gap] = reported.has(subject) ? remediationGaps(evidence) : [];
    const location = gap?.file === undefined ? undefined : { file: gap.file, line: gap.line };
    return gap ? planRetryInPlace({ rule: gap.code, manifest, location }, evidence, planner) : [];
  });
}

function faultOf({ rule, manifest, location }: Verdict): Fault {
  return { rule: rule.id, manifest, location };
}
