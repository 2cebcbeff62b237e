import { readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { renameWithRetry } from './file-operations.ts';

vi.mock('node:fs', { spy: true });

function renameFailingOnce(code, platform) {
  const directory = createTempDirectory({ 'old/a.md': '' });
  vi.mocked(renameSync).mockImplementationOnce(() => {
    throw Object.assign(new Error(code), { code });
  });
  return renameWithRetry(join(directory, 'old'), join(directory, 'new'), platform).then(() =>
    readdirSync(directory),
  );
}

test('on Windows, a rename is retried while another program locks the directory', async () => {
  expect(await renameFailingOnce('EPERM', 'win32')).toEqual(['new']);
});

test.each([
  ['EXDEV', 'win32'],
  ['EPERM', 'linux'],
])('%s on %s is not retried', async (code, platform) => {
  await expect(renameFailingOnce(code, platform)).rejects.toMatchObject({ code });
});
