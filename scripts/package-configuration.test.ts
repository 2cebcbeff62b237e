import { createRequire } from 'node:module';
import { expect, onTestFinished, test, vi } from 'vitest';
import { buildEnvironment, configuration } from './package-configuration.js';

const require = createRequire(import.meta.resolve('electron-builder'));

test("electron-builder signs a pull request's macOS app, with no certificate", () => {
  require('app-builder-lib');
  const { isSignAllowed } = require('app-builder-lib/out/codeSign/macCodeSign.js');
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  onTestFinished(() => {
    platform.mockRestore();
    vi.unstubAllEnvs();
  });
  vi.stubEnv('GITHUB_BASE_REF', 'main');
  vi.stubEnv('CSC_FOR_PULL_REQUEST', undefined);
  expect(isSignAllowed(false)).toBe(false);

  for (const [name, value] of Object.entries(buildEnvironment)) vi.stubEnv(name, value);
  expect(isSignAllowed(false)).toBe(true);
  expect(configuration.mac.identity).toBe('-');
});
