import { stringify } from 'yaml';
import type { Mapping } from '../../kube/fields.js';
import type { Location, Manifest } from '../../model/manifest.js';
import type { Preferences } from '../audited.js';
import type { Fault, Outcome, Repair } from '../repair.js';
import type { Sources } from '../sources.js';
import { CannotEdit } from '../text/splice.js';
import { editObject } from '../yaml/edit-object.js';
import { adviceForForeign, FOREIGN_CHART, type Installation } from './foreign-chart.js';
import { orRefusal } from './outcome.js';

export interface Planner extends Preferences {
  sources: Sources;
  installationOf: (manifest: Manifest) => Installation;
}

export interface Setting extends Pick<Repair, 'summary' | 'tradeoffs' | 'fallback'> {
  fields: Mapping;
  /** A line of the document, patch or template to write them in. */
  location: Location | undefined;
}

/** The repair that gives an object these fields, or the reason why the user has to. */
export function setOnObject(fault: Fault, { location, ...setting }: Setting, planner: Planner): Outcome {
  const { manifest } = fault;
  const { fields } = setting;
  const faults = [fault];
  if (location && planner.sources.isForeign(location.file)) {
    return {
      faults,
      reason: FOREIGN_CHART,
      ...adviceForForeign(manifest, fields, planner.installationOf(manifest)),
    };
  }
  const advice = { advice: 'Set this by hand:', snippet: stringify(fields).trimEnd() };
  return orRefusal(faults, advice, () => {
    if (!location) throw new CannotEdit('it is not written in any file');
    return { ...setting, faults, advice, splices: editObject(manifest, location, fields, planner.sources) };
  });
}
