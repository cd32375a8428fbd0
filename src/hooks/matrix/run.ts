/** Loading this file loads the shell, which is slow: import it only when the cache has no answer. */

import { uniqueBy } from '../../model/collections.js';
import { LIMITS } from '../../model/limits.js';
import { startingCluster, type LiveCluster } from '../fake-cluster/start.js';
import type { Effect, Examination, Problem, Row } from '../examination.js';
import { isWrite } from '../kubectl/call.js';
import { MADE_UP, UNKNOWN_GROUP } from '../made-up.js';
import type { Setting } from '../setting.js';
import { Sandbox, type Obstacle, type PodRun } from '../shell/sandbox.js';
import { encodeSite } from '../shell/site.js';
import { Baseline, commandOf, mayLinger, uniqueTargets } from './baseline.js';
import { discover, type Discovery } from './discover.js';
import { faultsFor, type Fault } from './faults.js';
import { errorOf, problemsIn } from './judge.js';
import { targetOf } from './seeds.js';
import { withServerErrorInstead } from './shortcut.js';
import { siblingOf } from './sibling.js';

export async function findEffect(setting: Setting, signal?: AbortSignal): Promise<Effect> {
  const sandbox = new Sandbox(setting.pod, signal);
  const discovery = await discover(sandbox, startingCluster(setting));
  const obstacle = obstacleOf(discovery.clean) ?? (await unreachedDelete(sandbox, discovery));
  return effectOf(new Baseline(discovery), obstacle);
}

/** Nothing is made up here, so a script that fails has shown all that it would do. */
export async function findLiveEffect(
  setting: Setting,
  live: LiveCluster,
  signal?: AbortSignal,
): Promise<Effect> {
  const cluster = startingCluster(setting, live);
  const clean = await new Sandbox(setting.pod, signal).run(cluster.holding());
  const baseline = new Baseline({ cluster, seeds: new Map(), clean }, true);
  const asked = clean.calls
    .flatMap(({ queries }) => queries)
    .map(({ kind, namespace }) => targetOf({ kind, namespace, reads: [] }));
  return {
    ...effectOf(baseline, obstacleOf(clean)),
    asked: uniqueTargets(asked),
  };
}

export async function runMatrix(setting: Setting, signal?: AbortSignal): Promise<Examination> {
  const sandbox = new Sandbox(setting.pod, signal);
  const discovery = await discover(sandbox, startingCluster(setting));
  const { clean, cluster } = discovery;
  const baseline = new Baseline(discovery);
  const cleanFault: Fault = { id: 'clean', kind: 'clean', description: 'nothing goes wrong', cluster };
  const rows = clean.obstacle
    ? []
    : [rowOf(cleanFault, clean, baseline, problemsIn(clean, cleanFault, baseline))];
  const runs = [clean];
  const calls = baseline.distinctCalls();
  let obstacle = obstacleOf(clean) ?? tooMany(calls.length);

  if (!obstacle) {
    // Rendered manifests may not tell the name of their release.
    const sibling = setting.releaseName ? siblingOf(setting, discovery) : undefined;
    for (const fault of faultsFor(baseline, calls, sibling)) {
      // A call's `error` row comes right after its `forbidden` row.
      const known =
        fault.kind === 'error' ? withServerErrorInstead(runs.at(-1) ?? clean, setting.pod) : undefined;
      const run = known ?? (await sandbox.run(fault.cluster, fault.interference));
      rows.push(rowOf(fault, run, baseline, problemsIn(run, fault, baseline, sibling)));
      for (const { site } of run.calls) discovery.reached.add(encodeSite(site));
      if (fault.kind !== 'sibling') runs.push(run);
    }
    obstacle = await unreachedDelete(sandbox, discovery);
  }
  return { ...effectOf(baseline, obstacle), rows, requests: requestsIn(runs, baseline) };
}

function tooMany(calls: number): Obstacle | undefined {
  return calls > LIMITS.hookCalls
    ? { reason: `makes ${calls} different calls, past the limit of ${LIMITS.hookCalls}` }
    : undefined;
}

function obstacleOf({ obstacle, exitCode, calls, stderr }: PodRun): Obstacle | undefined {
  if (obstacle || exitCode === 0) return obstacle;
  const site = calls.at(-1)?.site;
  if (exitCode === null) return { reason: 'never ends in the sandbox, even when no call fails', site };
  const lastWords = stderr.trimEnd().split('\n').at(-1)?.slice(0, 200);
  return {
    reason: `exits ${exitCode} in the sandbox, even when no fault is injected${lastWords ? ` (${lastWords})` : ''}`,
    site,
  };
}

/** A delete that no run got to, where the reason may be that no made-up object or value fitted the script's tests. */
async function unreachedDelete(sandbox: Sandbox, discovery: Discovery): Promise<Obstacle | undefined> {
  const { cluster, reached, hasOpenQuestion } = discovery;
  const unreached = sandbox.writtenDeletes.filter((site) => !reached.has(encodeSite(site)));
  const isGuessing = hasOpenQuestion || sandbox.pod.containers.some((each) => each.hasUnknownVariables);
  if (!isGuessing || unreached.length === 0) return undefined;
  const { calls } = await sandbox.run(cluster.holding(), {
    before: (call) => (isWrite(call) ? 'server-error' : undefined),
  });
  const site = unreached.find((each) => !calls.some((call) => encodeSite(call.site) === encodeSite(each)));
  const cause = hasOpenQuestion
    ? 'since no made-up object got past the tests before it'
    : 'and variables from a Secret or from outside the chart that may decide it';
  return site && { reason: `has a delete that no run reached, ${cause}`, site };
}

function effectOf(baseline: Baseline, obstacle: Obstacle | undefined): Effect {
  const goals = baseline.goals.filter(({ how }) => how === 'deleted');
  const deletions = goals.map(({ target, call }) => ({ target, call: baseline.refTo(call) }));
  const isForeign = goals.some(({ call }) => call.isForeign);
  return {
    deletions: uniqueBy(deletions, ({ target, call }) => JSON.stringify([target, call.site])),
    assumptions: isForeign
      ? ['The credentials that the hook gives kubectl work. They may be for another cluster.']
      : [],
    obstacle,
  };
}

const TRANSCRIPT = { characters: 20_000, calls: 200 };

function rowOf(fault: Fault, run: PodRun, baseline: Baseline, problems: Problem[]): Row {
  const { exitCode, seconds, obstacle } = run;
  const cut = (text: string): string =>
    text.length > TRANSCRIPT.characters ? `…${text.slice(-TRANSCRIPT.characters)}` : text;
  const missed = obstacle ? [] : baseline.missedBy(run);
  const calls = run.calls.slice(0, TRANSCRIPT.calls).map((call) => ({
    site: call.site,
    command: commandOf(call),
    exitCode: call.exitCode,
    error: errorOf(call),
  }));
  return {
    id: fault.id,
    kind: fault.kind,
    fault: fault.description,
    exitCode,
    seconds,
    left: uniqueTargets(
      missed.map(({ how, target }) => (how === 'deleted' ? target : { ...target, detail: 'not changed' })),
    ),
    problems,
    obstacle,
    transcript: { stdout: cut(run.stdout), stderr: cut(run.stderr), calls },
  };
}

function requestsIn(runs: readonly PodRun[], baseline: Baseline): Examination['requests'] {
  const { seeds } = baseline.discovery;
  const standIns = [...seeds.values()]
    .filter(({ target }) => target.name === undefined)
    .map(({ object }) => object.metadata.name);
  const calls = uniqueBy(
    runs.flatMap((run) => run.calls),
    (call) => JSON.stringify([call.site, call.requests]),
  );
  const made = calls
    .filter(({ isForeign }) => !isForeign)
    .flatMap((call) =>
      call.requests
        .filter(({ group, namespace }) => group !== UNKNOWN_GROUP && !namespace?.includes(MADE_UP))
        // Whatever goes at once is gone before kubectl would list it.
        .filter(
          ({ whileWaiting, name }) =>
            !whileWaiting || call.found.some((object) => object.metadata.name === name && mayLinger(object)),
        )
        .map((request) => {
          const isMadeUp =
            request.name !== undefined && (request.name.includes(MADE_UP) || standIns.includes(request.name));
          return { request: isMadeUp ? { ...request, name: '*' } : request, call: baseline.refTo(call) };
        }),
    );
  return uniqueBy(made, ({ request, call }) => JSON.stringify([request, call.key]));
}
