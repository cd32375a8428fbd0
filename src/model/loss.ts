import type { ChainLink, Gap, Target } from './finding.js';

/** What goes with an object: stored data, something that others run on, or only a rollout's progress. */
export type Stake = 'data' | 'infrastructure' | 'progress';

export interface Loss {
  target: Target;
  stake: Exclude<Stake, 'progress'>;
  /** From the deletion that was asked about down to this target. */
  chain: ChainLink[];
  /** True if it may have been there before the release was: a hook's target, or an object defined elsewhere too. */
  predatesRelease: boolean;
  /** A delete hook does it, where otherwise Helm or a controller would. */
  byHook?: boolean;
  assumptions: string[];
}

/** With any gap, `losses` is a lower bound. */
export interface LossReport {
  /** Data and infrastructure. Objects that hold neither are not listed. */
  losses: Loss[];
  gaps: Gap[];
  /** What the claim that nothing else goes rests on. */
  assumptions: string[];
}
