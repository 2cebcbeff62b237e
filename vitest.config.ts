import { globSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { defineConfig } from 'vitest/config';

const TEST_FILE_GLOB = '{electron,renderer,shared,scripts}/**/*.test.ts';

/** A module mock, or the browser globals of `tests/support/renderer/`, would affect later files in the process. */
const ISOLATION_PATTERN = /\bvi\.(mock|doMock)\(|support\/renderer\//;

const isolatedFiles = globSync(TEST_FILE_GLOB, { cwd: import.meta.dirname })
  .filter((path) => ISOLATION_PATTERN.test(readFileSync(join(import.meta.dirname, path), 'utf8')))
  .map((path) => path.replaceAll(sep, '/'));

export default defineConfig({
  test: {
    projects: [
      // These files share worker processes, so each package loads once. The setup file resets the project's modules.
      {
        extends: true,
        test: { name: 'shared', include: [TEST_FILE_GLOB], exclude: isolatedFiles, isolate: false },
      },
      { extends: true, test: { name: 'isolated', include: isolatedFiles } },
    ],
    setupFiles: ['tests/support/vitest-setup.ts'],
    // Tests use real files, processes and servers, and must pass on a busy machine. Timeouts only limit a failing test.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 10 } },
    // The default leaves one core idle, which halves the speed on two cores.
    maxWorkers: '100%',
    // Tests match the English messages of git and other programs.
    env: { LANGUAGE: 'en', LC_ALL: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8' },
  },
});
