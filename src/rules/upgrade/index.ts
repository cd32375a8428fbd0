import { upgradeHitsImmutableField } from './upgrade-hits-immutable-field.js';
import { upgradeReinstallsRelease } from './upgrade-reinstalls-release.js';
import { upgradeRemovesData } from './upgrade-removes-data.js';

export const upgradeRules = [upgradeHitsImmutableField, upgradeRemovesData, upgradeReinstallsRelease];
