import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { formatMessage } from '../../shared/i18n/messages.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';

/** Probes with a new module instance, and only `programs` on the PATH. */
async function getReason(programs: Record<string, string>) {
  const directory = createTempDirectory(programs);
  for (const name of Object.keys(programs)) chmodSync(join(directory, name), 0o755);
  vi.stubEnv('PATH', 'bwrap' in programs ? `${directory}:/usr/bin:/bin` : directory);
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.resetModules();
  const { getSandboxStatus } = await import('./status.ts');
  const status = await getSandboxStatus();
  expect(await getSandboxStatus()).toBe(status);
  return status.isAvailable ? 'available' : formatMessage(status.reason);
}

const linuxTest = test.runIf(process.platform === 'linux');

linuxTest('names each missing package and how to install it', async () => {
  expect(await getReason({})).toContain('sudo apt install bubblewrap socat)');
  expect(await getReason({ socat: '' })).toContain('sudo apt install bubblewrap)');
});

linuxTest.each([
  ['bwrap: setting up uid map: Permission denied', /user namespaces.*then restart/],
  ['bwrap: No permissions to create new namespace', /user namespaces.*then restart/],
  ['bwrap: Unknown option', /test command failed.*Unknown option/],
])('explains the failure “%s”', async (detail, expected) => {
  expect(await getReason({ socat: '', bwrap: `#!/bin/sh\necho '${detail}' >&2; exit 1` })).toMatch(expected);
});

test('is unavailable on Windows', async () => {
  const platformSpy = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  onTestFinished(() => platformSpy.mockRestore());
  expect(await getReason({})).toMatch(/on Windows.*WSL 2/);
});
