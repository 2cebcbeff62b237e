// Runs before each unit test file.
import { afterAll, beforeEach, vi } from 'vitest';

/** A wait ends when its condition holds, so this timeout only bounds a failing test. */
const WAIT_TIMEOUT_MS = 60_000;

// Test files share a process, so each gets new instances of the project's modules. Packages stay loaded.
vi.resetModules();
const { setSkipHandler } = await import('./files/prerequisites.ts');
beforeEach(({ skip }) => setSkipHandler(skip));
// Only the build can bundle a worker, so PDFs and images are decoded on the test's thread.
const { setMediaRunnerLoader } = await import('../../electron/agent/media/decoder.ts');
setMediaRunnerLoader(async () => {
  const { mediaFunctions } = await import('../../electron/agent/media/functions.ts');
  return (task) => task(mediaFunctions);
});

// `expect.poll` takes its default timeout from the configuration. These two have a fixed default of one second.
const originalWaitFunctions = { waitFor: vi.waitFor, waitUntil: vi.waitUntil };
for (const [name, originalFunction] of Object.entries(originalWaitFunctions)) {
  vi[name] = (callback, options = {}) =>
    originalFunction(callback, {
      timeout: WAIT_TIMEOUT_MS,
      interval: 10,
      ...(typeof options === 'number' ? { timeout: options } : options),
    });
}

// Restores the state of the process for the next file.
const originalEnv = { ...process.env };
afterAll(() => {
  vi.useRealTimers().restoreAllMocks().unstubAllGlobals().unstubAllEnvs();
  Object.assign(vi, originalWaitFunctions);
  for (const name of Object.keys(process.env)) if (!(name in originalEnv)) delete process.env[name];
  Object.assign(process.env, originalEnv);
});
