export { InputError } from './model/errors.js';
export type { ChainLink, Finding, Severity, Target, Unchecked } from './model/finding.js';
export type { Report } from './model/report.js';
export { audit, type AuditOptions } from './commands/audit.js';
export { simulate, type SimulateOptions } from './commands/simulate.js';
export type { Simulation } from './model/simulation.js';
