import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts', 'examples/**/*.test.ts'],
    setupFiles: ['test/support/isolate.ts'],
    // Most tests wait on the programs that they start, so even two cores have room for three files.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    // Tests start real programs; these bounds only catch a hang.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
