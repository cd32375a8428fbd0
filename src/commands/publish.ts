import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { refOf } from '../kube/object.js';
import { groupBy, unique } from '../model/collections.js';
import type { Ignore } from '../model/config.js';
import type { Finding, Gap, Unchecked } from '../model/finding.js';
import type { HookMatrix } from '../model/hook-matrix.js';
import type { Inventory } from '../model/inventory.js';
import type { ReportOptions } from '../model/options.js';
import type { Notice, ReleaseNode, Report } from '../model/report.js';
import type { Run } from '../model/run.js';
import { counted } from '../model/words.js';
import { RULES } from '../rules/catalog.js';
import type { RuleDescription, Verdict } from '../rules/rule.js';
import { baselineEntry, DEFAULT_BASELINE, readBaseline, writeBaseline } from './publish/baseline.js';
import { byPlace, relativeTo, toFindings, toUnchecked } from './publish/entries.js';
import { annotatedIgnores, matches, unusedIgnores, type Ignorable } from './publish/ignores.js';

/** What a command found, with absolute paths and before any ignore or baseline. */
export interface Results {
  command: 'audit' | 'hooks' | 'diff';
  /** The rules that it applied. An ignore of another rule is not called unused. */
  rules: readonly RuleDescription[];
  inventory: Inventory;
  verdicts: Verdict[];
  /** All of them, the inventory's included. */
  gaps: Gap[];
  counts: { releases: number; hooks: number };
  releases?: ReleaseNode[];
  matrices?: HookMatrix[];
  assumptions?: string[];
  notices?: Notice[];
}

/** The results as users get them. */
export function publish(results: Results, run: Run, options: ReportOptions): Report {
  const { inventory } = results;
  const { cwd, config } = run;
  const folders = { cwd, root: inventory.root };
  const { verdicts, gaps, unused } = withoutIgnored(results, run, options);
  const findings = toFindings(verdicts.kept, folders, config.severities);
  const unchecked = toUnchecked(gaps.kept, folders);
  const baseline = applyBaseline(results.command, [...findings, ...unchecked], run, options);
  const isNew = (entry: Finding | Unchecked): boolean => !baseline.known.has(entry.fingerprint);
  const relativeNode = (node: ReleaseNode): ReleaseNode => ({
    ...relativeTo(cwd, node),
    children: node.children.map(relativeNode),
  });
  return {
    schemaVersion: 1,
    findings: findings.filter(isNew),
    unchecked: unchecked.filter(isNew),
    notices: [...(inventory.notices ?? []), ...(results.notices ?? []), ...unused, ...baseline.notices]
      .map((notice) => relativeTo(cwd, notice))
      .sort(byPlace),
    assumptions: unique([
      ...inventory.clusters.flatMap((cluster) => cluster.assumptions),
      ...(results.assumptions ?? []),
    ]),
    releases: (results.releases ?? []).map(relativeNode),
    matrices: (results.matrices ?? []).map((matrix) => relativeTo(cwd, matrix)).sort(byPlace),
    summary: {
      ...results.counts,
      charts: inventory.chartCount,
      clusters: unique(inventory.clusters.flatMap((cluster) => cluster.name ?? [])).sort(),
      ignored:
        toFindings(verdicts.ignored, folders, config.severities).length +
        toUnchecked(gaps.ignored, folders).length,
      baselined: [...findings, ...unchecked].filter((entry) => !isNew(entry)).length,
    },
  };
}

interface Split<Item> {
  kept: Item[];
  ignored: Item[];
}

/** Parts the results by the ignores in the config and in annotations. */
export function withoutIgnored(
  results: Pick<Results, 'command' | 'rules' | 'inventory' | 'verdicts' | 'gaps'>,
  run: Run,
  options: ReportOptions,
): { verdicts: Split<Verdict>; gaps: Split<Gap>; unused: Notice[] } {
  const annotated = results.inventory.clusters.flatMap(annotatedIgnores);
  const byRule = groupBy([...run.config.ignores, ...annotated], (ignore) => ignore.rule);
  const used = new Set<Ignore>();
  const split = <Item>(items: readonly Item[], view: (item: Item) => Ignorable): Split<Item> => {
    const parts: Split<Item> = { kept: [], ignored: [] };
    for (const item of items) {
      const ignorable = view(item);
      const fitting = byRule.get(ignorable.rule)?.filter((ignore) => matches(ignore, ignorable)) ?? [];
      for (const ignore of fitting) used.add(ignore);
      parts[fitting.length > 0 ? 'ignored' : 'kept'].push(item);
    }
    return parts;
  };
  const verdicts = split(results.verdicts, ({ rule, manifest, location, cluster }) => ({
    rule: rule.id,
    subject: refOf(manifest.object),
    file: location?.file,
    cluster,
  }));
  const gaps = split(results.gaps.flatMap(perCluster), (gap) => ({
    ...gap,
    rule: gap.code,
    cluster: gap.clusters?.[0],
  }));

  const ruleIds = RULES.map((rule) => rule.id);
  // Only `audit` meets every kind of unchecked entry.
  const wasApplied = ({ rule }: Ignore): boolean =>
    ruleIds.includes(rule) ? results.rules.some(({ id }) => id === rule) : results.command === 'audit';
  const due = [...(coversConfig(run, options) ? run.config.ignores : []), ...annotated].filter(wasApplied);
  return {
    verdicts,
    gaps,
    unused: unusedIgnores(due, used, [...ruleIds, ...results.gaps.map((gap) => gap.code)]),
  };
}

function perCluster(gap: Gap): Gap[] {
  return gap.clusters?.length ? gap.clusters.map((cluster) => ({ ...gap, clusters: [cluster] })) : [gap];
}

/** A run over part of the tree cannot tell that an entry in the config or the baseline is out of date. */
function coversConfig({ cwd, config }: Run, { paths = [] }: ReportOptions): boolean {
  return (paths.length > 0 ? paths : ['.']).some((path) =>
    [config.directory, cwd].includes(resolve(cwd, path)),
  );
}

function applyBaseline(
  command: Results['command'],
  found: readonly (Finding | Unchecked)[],
  run: Run,
  options: ReportOptions,
): { known: Set<string>; notices: Notice[] } {
  const named = options.baseline === undefined ? run.config.baseline : resolve(run.cwd, options.baseline);
  const file = named ?? resolve(run.config.directory, DEFAULT_BASELINE);
  const mustExist = named !== undefined && !options.updateBaseline;
  let entries = mustExist || existsSync(file) ? readBaseline(file) : [];
  const notices: Notice[] = [];
  if (options.updateBaseline) {
    entries = [
      ...entries.filter((entry) => entry.command !== command),
      ...found.map((item) => baselineEntry(command, item)),
    ];
    writeBaseline(file, entries);
    notices.push({
      code: 'baseline-written',
      message: `Wrote ${counted(found.length, 'entry', 'entries')} to the baseline.`,
      file,
    });
  }
  const current = new Set(found.map((item) => item.fingerprint));
  const stale = entries.filter((entry) => entry.command === command && !current.has(entry.fingerprint));
  if (stale.length > 0 && coversConfig(run, options)) {
    const message = `The baseline has ${counted(stale.length, 'entry', 'entries')} for what is no longer found. --update-baseline drops them.`;
    notices.push({ code: 'baseline-stale', message, file });
  }
  return { known: new Set(entries.map((entry) => entry.fingerprint)), notices };
}
