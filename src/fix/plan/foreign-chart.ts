/** A vendored or downloaded chart is replaced at its next update, so its cure goes into the release that installs it. */
import { dirname, relative, sep } from 'node:path';
import { stringify } from 'yaml';
import { isMapping, valueAt, type FieldPath, type Mapping } from '../../kube/fields.js';
import { isHook } from '../../kube/helm-annotations.js';
import { postRendersHooks, type Controller } from '../../model/controller.js';
import type { Manifest } from '../../model/manifest.js';
import type { Release, RenderedChart } from '../../model/release.js';
import type { Advice } from '../repair.js';
import { valuePathOf } from '../yaml/behind-action.js';
import { nested } from '../yaml/edit-object.js';

export const FOREIGN_CHART = 'it is in a vendored or downloaded chart, where an update would undo the edit';

export interface Installation {
  controller: Controller;
  /** The release that installs the chart, if one is known. */
  owner: Release | undefined;
  chart: RenderedChart | undefined;
}

export function adviceForForeign(
  manifest: Manifest,
  fields: Mapping,
  { controller, owner, chart }: Installation,
): Advice {
  const values = valuesFor(manifest, fields, chart?.location?.file ?? '');
  if (values) return { advice: 'Give the chart these values:', snippet: stringify(values).trimEnd() };
  const { apiVersion, kind, metadata } = manifest.object;
  if (isHook(manifest.object) && !postRendersHooks(controller, owner?.manifest.object)) {
    const advice = `No value sets this, and hooks do not pass through postRenderers here. Ask the chart's authors for:`;
    return { advice, snippet: stringify(fields).trimEnd() };
  }
  const patch = stringify({
    apiVersion,
    kind,
    ...fields,
    metadata: { name: metadata.name, ...(fields.metadata as Mapping) },
  });
  const postRenderers = [{ kustomize: { patches: [{ target: { kind, name: metadata.name }, patch }] } }];
  return {
    advice: 'Add this to the spec of the HelmRelease that installs it:',
    snippet: stringify({ postRenderers }).trimEnd(),
  };
}

/** The value behind the field, where there is one field and a value sets it. */
function valuesFor(manifest: Manifest, fields: Mapping, chartFile: string): Mapping | undefined {
  const [only, ...more] = leavesOf(fields);
  const location = only && manifest.locate(only.path);
  if (!only || !location || more.length > 0 || valueAt(manifest.object, ...only.path) === undefined)
    return undefined;
  const valuePath = valuePathOf(location.excerpt ?? '');
  if (!valuePath) return undefined;
  const key = only.path.slice(-1);
  const isOwnLine = location.excerpt?.includes(`${key.join()}`) && /:\s*["']?\{\{/.test(location.excerpt);
  const subcharts = subchartsBetween(chartFile, location.file);
  const path = [...subcharts, ...valuePath, ...(isOwnLine ? [] : key)];
  return nested(path, only.value);
}

/** A subchart's values sit below its name. */
function subchartsBetween(chartFile: string, template: string): string[] {
  const steps = relative(dirname(chartFile), template).split(sep);
  return steps.filter((_step, at) => steps[at - 1] === 'charts');
}

export function leavesOf(fields: unknown, path: FieldPath = []): { path: FieldPath; value: unknown }[] {
  if (!isMapping(fields)) return [{ path, value: fields }];
  return Object.entries(fields).flatMap(([key, value]) => leavesOf(value, [...path, key]));
}
