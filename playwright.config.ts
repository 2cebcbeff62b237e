import { defineConfig } from '@playwright/test';

export default defineConfig({
  testDir: 'tests/e2e',
  testMatch: '*.spec.ts',
  // Windows on one display share the focus and the clipboard. On virtual displays, scripts/run.js adds workers.
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  // Tests wait for conditions and must pass on a busy machine. Timeouts only limit a failing test.
  timeout: 300_000,
  expect: { timeout: 60_000 },
});
