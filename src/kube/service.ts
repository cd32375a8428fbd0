import { stringAt } from './fields.js';
import type { KubeObject } from './object.js';

/** The `clusterIP` of a Service that has no address. */
export const HEADLESS = 'None';

export function serviceType(service: KubeObject): string {
  return stringAt(service, 'spec', 'type') || 'ClusterIP';
}
