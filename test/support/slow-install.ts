import { PROJECT } from './cli.js';
import { execute } from './processes.js';

export const SLOW_INSTALL = `${PROJECT}examples/slow-install`;
export const SLOW_CHART = `${SLOW_INSTALL}/chart`;

/** The flag that makes this Helm uninstall a failed install. */
export async function rollbackOnFailure() {
  const { stdout } = await execute('helm', ['version', '--short']);
  return stdout.startsWith('v3') ? '--atomic' : '--rollback-on-failure';
}

/** Follows the claims of a namespace until the cluster stops: the UIDs that were `created` and `deleted`, in order. */
export function watchClaims(cluster, namespace, onChange = () => {}) {
  const claims = { created: [], deleted: [] };
  const stopping = new AbortController();
  const onEvent = (type, { metadata }) => {
    const change = { ADDED: 'created', DELETED: 'deleted' }[type];
    if (!change) return;
    claims[change].push(metadata.uid);
    onChange(change, metadata);
  };
  const watching = cluster.watch(
    `/api/v1/namespaces/${namespace}/persistentvolumeclaims`,
    onEvent,
    stopping.signal,
  );
  cluster.onStop(() => {
    stopping.abort();
    return watching;
  });
  return claims;
}
