import { SERVER_ERROR } from '../kubectl/session.js';
import type { Pod } from '../pod.js';
import type { PodRun } from '../shell/sandbox.js';

/** Any redirection of standard error, but to /dev/null. */
const READS_ERRORS = /2>(?!\s*\/dev\/null)|&>|\|&/;
const FORBIDDEN = /^Error from server \(Forbidden\).*/gm;

/**
 * The run in which a call meets one server error, told from the run in which it was forbidden. They can differ only
 * in kubectl's words, unless the script repeats the call or reads its errors. This spares a third of the runs.
 */
export function withServerErrorInstead(forbidden: PodRun, { sources }: Pod): PodRun | undefined {
  const refused = forbidden.calls.filter(({ stderr }) => stderr.match(FORBIDDEN));
  if (refused.length !== 1 || sources.some((source) => READS_ERRORS.test(source))) return undefined;
  const reworded = <Output extends { stderr: string }>(output: Output): Output => ({
    ...output,
    stderr: output.stderr.replace(FORBIDDEN, SERVER_ERROR),
  });
  return { ...reworded(forbidden), calls: forbidden.calls.map(reworded) };
}
