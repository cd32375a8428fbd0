import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts', 'examples/**/*.test.ts'],
    setupFiles: ['test/support/isolate.ts'],
    // Tests start real programs; these bounds only catch a hang.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
