import type { Gap } from '../model/finding.js';
import type { Inventory } from '../model/inventory.js';
import type { ReleaseEvidence } from '../rules/release/evidence.js';
import type { Verdict } from '../rules/rule.js';

/** An audit, as far as `fix` reads it. */
export interface Audited {
  inventory: Inventory;
  verdicts: Verdict[];
  gaps: Gap[];
  /** Every release, whether or not it has a verdict. */
  judged: ReleaseEvidence[];
}

export interface Preferences {
  /** As it is to be written: `30s`. Undefined where the user gave none. */
  retryInterval: string | undefined;
  /** Also make the edits whose effect a proof cannot cover in full. */
  unsafe: boolean;
}
