import type { Location } from './manifest.js';

/** The helm-controller that acts on a cluster's releases. */
export interface Controller {
  /** `1.5.0`. Undefined when unknown, which counts as the latest. */
  version?: string;
  versionLocation?: Location;
  featureGates: Record<string, boolean>;
  gatesLocation?: Location;
}

export const UNKNOWN_CONTROLLER: Controller = { featureGates: {} };

export function isAtLeast({ version }: Controller, wanted: string): boolean {
  return version === undefined || version.localeCompare(wanted, 'en', { numeric: true }) >= 0;
}

export function hasStrategies(controller: Controller): boolean {
  return isAtLeast(controller, '1.4.0');
}

export function retriesByDefault(controller: Controller): boolean {
  return isAtLeast(controller, '1.5.2') && controller.featureGates.DefaultToRetryOnFailure === true;
}
