/** Settings of the whole process. The command owns its process, and the library does not. */
import { setFlagsFromString } from 'node:v8';

export function tuneProcess(): void {
  optimizeOnlyHotCode();
  leaveOutShellNetwork();
}

/** Node 20 optimizes code so eagerly that a short run spends a quarter of its processor time on it. Later ones lack the flag. */
function optimizeOnlyHotCode(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=1500000');
}

/** Without this switch of its own, just-bash spends two thirds of its loading on an HTTP client that no hook gets. */
function leaveOutShellNetwork(): void {
  Object.assign(globalThis, { __BROWSER__: true });
}
