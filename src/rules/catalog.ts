import { hookRules } from './hook/index.js';
import { releaseRules } from './release/index.js';
import type { RuleDescription } from './rule.js';
import { upgradeRules } from './upgrade/index.js';

export const RULES: readonly RuleDescription[] = [...releaseRules, ...hookRules, ...upgradeRules];

export function ruleById(id: string): RuleDescription | undefined {
  return RULES.find((rule) => rule.id === id);
}
