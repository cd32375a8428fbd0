export { InputError } from './model/errors.js';
export type { ChainLink, Finding, Severity, Target, Unchecked } from './model/finding.js';
export type { Report } from './model/report.js';
