import { retriesByDefault } from '../model/controller.js';
import type { Inventory } from '../model/inventory.js';
import type { ReportOptions } from '../model/options.js';
import type { Report } from '../model/report.js';
import type { Run } from '../model/run.js';
import { hookRules } from '../rules/hook/index.js';
import { releaseRules } from '../rules/release/index.js';
import { remediationGaps } from '../rules/release/remediation.js';
import { judge } from '../rules/rule.js';
import { loadInventory } from '../sources/inventory.js';
import { judgeHooks } from './judge-hooks.js';
import { gatherEvidence, releaseNeeds, type JudgedRelease } from './judge-releases.js';
import { publish, type Results } from './publish.js';
import { countNodes, releaseTree } from './release-tree.js';
import { startRun } from './start-run.js';

export type AuditOptions = ReportOptions;

/** Finds every release and delete hook, and reports what a failure destroys. */
export async function audit(options: AuditOptions = {}): Promise<Report> {
  const examination = await examine(options);
  return publish(examination, examination.run, options);
}

/** An audit before it is published: absolute paths, the evidence behind each verdict, and no ignore applied. */
export async function examine(options: AuditOptions, givenRun?: Run): Promise<Examination> {
  const run = givenRun ?? (await startRun(options));
  return judgeInventory(await loadInventory(options, run, releaseNeeds(run)), run);
}

export interface Examination extends Results {
  run: Run;
  /** Every release, whether or not it has a verdict. */
  judged: JudgedRelease[];
}

async function judgeInventory(inventory: Inventory, run: Run): Promise<Examination> {
  const judged = await gatherEvidence(inventory, run);
  const { hooks, verdicts, gaps, matrices } = await judgeHooks(inventory, run);
  const releases = releaseTree(judged);
  const releaseGaps = judged.flatMap((evidence) => {
    const { name } = evidence.cluster;
    return remediationGaps(evidence).map((gap) => ({ ...gap, clusters: name === undefined ? [] : [name] }));
  });
  return {
    command: 'audit',
    rules: [...releaseRules, ...hookRules],
    inventory,
    run,
    judged,
    verdicts: [
      ...judged.flatMap((evidence) => judge(releaseRules, evidence, evidence.cluster.name)),
      ...verdicts,
    ],
    gaps: [...inventory.gaps, ...releaseGaps, ...gaps],
    counts: { releases: countNodes(releases), hooks: hooks.length },
    matrices,
    releases,
    assumptions: controllerAssumptions(judged),
  };
}

/** Said only where some verdict rests on it. */
function controllerAssumptions(judged: readonly JudgedRelease[]): string[] {
  return judged.flatMap(({ controller, release, cluster }) => {
    const { install, upgrade } = release.policy;
    const where = cluster.name === undefined ? '' : ` in ${cluster.name}`;
    const leansOnGate = retriesByDefault(controller) && !(install.strategy && upgrade.strategy);
    const leansOnVersion =
      leansOnGate || install.strategy === 'RetryOnFailure' || upgrade.strategy === 'RetryOnFailure';
    return [
      leansOnGate &&
        `helm-controller${where} has DefaultToRetryOnFailure on, so an action with no strategy retries in place.`,
      leansOnVersion &&
        controller.version === undefined &&
        `helm-controller${where} is the latest version; below v1.4 no strategy protects anything (--controller-version).`,
    ].filter((sentence) => sentence !== false);
  });
}
