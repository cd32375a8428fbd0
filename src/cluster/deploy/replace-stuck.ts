import { describeRef, type KubeObject } from '../../kube/object.js';
import type { ObjectChange } from '../../model/apply.js';
import { listed } from '../../model/words.js';
import { replaceForHelm } from '../apply/for-helm.js';
import { askEach } from './live.js';
import type { DeployWork } from './session.js';
import { failure, refusal } from './stop.js';

/** Replaces all that are stuck on an immutable field or, if one cannot be replaced safely, none. True if there were any. */
export async function replaceStuck(
  work: DeployWork,
  step: 'upgrade' | 'rollback',
  objects: KubeObject[],
): Promise<boolean> {
  const { api, release, result, run, allowDisruption } = work;
  const replace = (object: KubeObject, dryRun: boolean): Promise<ObjectChange | undefined> =>
    replaceForHelm(api, object, { config: run.config, allowDisruption, dryRun });

  const plans = await askEach(objects, async (object) => {
    const plan = await replace(object, true);
    return plan ? [{ object, plan }] : [];
  });
  const stuck = plans.flat();
  const refused = stuck.filter(({ plan }) => plan.action === 'refuse').map(({ plan }) => explain(work, plan));
  if (refused.length > 0) throw refusal([`the ${step} can never succeed.`, ...refused].join('\n'));

  for (const { object, plan } of stuck) {
    work.signal?.throwIfAborted();
    const change = work.dryRun ? plan : await replace(object, false);
    if (!change) continue;
    if (change.outcome === 'failed' || change.action === 'refuse') throw failure(explain(work, change));
    result.replaced.push(change.subject);
    result.notes.push(...change.notes.map(work.redact));
    if (!work.dryRun)
      work.say(
        release,
        `replaced ${describeRef(change.subject)} to change ${listed(change.immutableFields)}`,
      );
  }
  return stuck.length > 0;
}

function explain({ redact }: DeployWork, { subject, immutableFields, reasons, help }: ObjectChange): string {
  // Of apply's overrides, deploy has only this one.
  const cure = help?.includes('--allow-disruption') ? [help] : [];
  return redact(
    [
      `${describeRef(subject)} cannot change ${listed(immutableFields)}, and was not replaced.`,
      ...reasons,
      ...cure,
    ].join(' '),
  );
}
