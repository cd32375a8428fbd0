import type { FieldPath } from '../../kube/fields.js';
import type { RefusedChange } from '../../kube/immutable/field.js';
import type { Target } from '../../model/finding.js';
import type { LossReport } from '../../model/loss.js';
import type { Manifest } from '../../model/manifest.js';
import type { Release } from '../../model/release.js';

/** What puts an object into the cluster. */
export interface Applier {
  /** `hand`: loose manifests, which some tool or person applies. */
  by: 'helm' | 'kustomization' | 'hand';
  /** The HelmRelease or the Flux Kustomization. */
  manifest?: Manifest;
}

/** One object on both sides of the change. */
export interface Pair<Item = Manifest> {
  before: Item;
  after: Item;
}

/** An update that the API server refuses. */
export interface Refusal extends Pair {
  refused: RefusedChange[];
  applier: Applier;
  /** What a replace that orphans dependents would lose, as sentences. */
  replaceLosses: string[];
  /** Those values that a finding must not show. */
  concealed: ReadonlySet<RefusedChange>;
}

/** Where a removed object went, as far as the new side tells. */
export interface Successor {
  how: 'renamed' | 'moved' | 'moved-to-crds' | 'made-a-hook';
  manifest: Manifest;
  applier: Applier;
}

interface Destructive {
  loss: LossReport;
  /** Claims that stay, but that no pod will mount any more. */
  stranded?: Target[];
}

type Change =
  /** `loss` is what Flux's remediation of the failed upgrade takes. */
  | ({ change: 'refused' } & Refusal & Destructive)
  | ({ change: 'force-replaced' } & Refusal & Destructive)
  | ({ change: 'force-enabled'; kustomization: Manifest } & Destructive)
  | ({ change: 'scaled-down' } & Pair & Destructive)
  | ({ change: 'hook-remade' } & Pair & Destructive)
  | ({
      change: 'removed';
      before: Manifest;
      applier: Applier;
      successor?: Successor;
      /** Why the deletion may not come about. */
      doubt?: string;
    } & Destructive)
  | ({ change: 'reinstalled'; trigger: ReinstallTrigger } & Pair<Release> & Destructive);

export interface ReinstallTrigger extends Pair<string> {
  what: 'release name' | 'target namespace' | 'storage namespace' | 'chart name';
  field: FieldPath;
}

/** One thing that a change does to one object. */
export type UpgradeEvidence = Change & { assumptions: string[] };

export type EvidenceOf<Kind extends Change['change']> = Extract<UpgradeEvidence, { change: Kind }>;
