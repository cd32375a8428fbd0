import type { KindEntry } from './kind-entry.js';

/** Operators' resources. docs/loss.md names the source of each entry. */
export const OPERATOR_ENTRIES: readonly KindEntry[] = [
  {
    kind: 'Cluster.postgresql.cnpg.io',
    holds: 'data',
    effect: 'which owns the claims of its PostgreSQL instances',
    throughOwnerReferences: true,
  },
];
