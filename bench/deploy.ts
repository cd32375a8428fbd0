/**
 * How much longer a healthy `holdfast deploy` takes than `helm upgrade --install --wait`, on a loopback control plane.
 *
 *   npx tsx bench/deploy.ts [checkout] [rounds]
 */
import { join, resolve } from 'node:path';
import { PROJECT } from '../test/support/cli.js';
import { startKubelet } from '../test/support/control-plane-kubelet.js';
import { startControlPlane } from '../test/support/control-plane.js';
import { execute } from '../test/support/processes.js';
import { SLOW_CHART } from '../test/support/slow-install.js';
import { median } from './median.js';

const BUDGET_SECONDS = 1;
const [checkout = PROJECT, rounds = '7'] = process.argv.slice(2);

const TOOLS = {
  helm: ['helm', 'upgrade', '--install', '--wait', 'db', SLOW_CHART],
  holdfast: [
    process.execPath,
    join(resolve(checkout), 'dist/cli/main.js'),
    'deploy',
    SLOW_CHART,
    '--release-name=db',
  ],
};

async function timed(cluster, [program, ...args], namespace, edition) {
  const values = `--set=podAnnotations.stand-in/start-delay=null,podAnnotations.edition=${edition}`;
  const start = performance.now();
  const { code, stdout, stderr } = await execute(program, [...args, values, '-n', namespace], {
    env: cluster.env,
  });
  if (code !== 0) throw new Error(stdout + stderr);
  return (performance.now() - start) / 1000;
}

const cluster = await startControlPlane();
try {
  await startKubelet(cluster);
  const times = { install: { helm: [], holdfast: [] }, upgrade: { helm: [], holdfast: [] } };
  for (let round = 0; round < Number(rounds); round++) {
    for (const [tool, commandLine] of Object.entries(TOOLS)) {
      const namespace = await cluster.namespace();
      for (const action of Object.keys(times))
        times[action][tool].push(await timed(cluster, commandLine, namespace, action));
    }
  }
  console.log(`Median of ${rounds}. The budget is ${BUDGET_SECONDS} s more than Helm.`);
  for (const [action, byTool] of Object.entries(times)) {
    const [helm, holdfast] = [median(byTool.helm), median(byTool.holdfast)];
    console.log(
      `${action}: helm ${helm.toFixed(2)} s, holdfast ${holdfast.toFixed(2)} s, ${(holdfast - helm).toFixed(2)} s more`,
    );
    if (holdfast - helm > BUDGET_SECONDS) process.exitCode = 1;
  }
} finally {
  await cluster.stop();
}
