import { defineConfig } from 'vitest/config';
import { TOOLS } from './lab/tools.js';

const limits = { testTimeout: 120_000, hookTimeout: 600_000 };

export default defineConfig({
  test: {
    // Each end-to-end file has its own emulator, which takes a core.
    maxWorkers: 2,
    projects: [
      {
        test: { ...limits, name: 'core', include: ['test/**/*.test.ts'], exclude: ['test/oracle/**', 'test/load/**'] },
      },
      { test: { ...limits, name: 'full', include: ['test/**/*.test.ts'], env: { LAB_FUNCTION_NODE: TOOLS.node24 } } },
    ],
  },
});
