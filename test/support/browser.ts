import { chromium } from 'playwright-core';
import { CATALOG } from '../../scripts/programs/catalog.js';
import { which } from '../../scripts/programs/find.js';

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export function launchChromium() {
  const executablePath = which([...CATALOG.chromium.commands, ...CATALOG.chromium.aliases]);
  if (!executablePath) throw new Error('chromium is not on PATH. scripts/test sets it up.');
  return chromium.launch({ executablePath, args: QUIET });
}
