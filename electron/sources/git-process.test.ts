import { expect, test, vi } from 'vitest';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { runGit } from './git-process.ts';

// The login shell would add the directory that holds git.
vi.mock('../platform/login-environment.ts', () => ({
  getUserEnvironment: async () => ({ PATH: createTempDirectory() }),
}));

test('a missing git program is named as the cause', async () => {
  const options = { cwd: createTempDirectory(), url: 'kit.git', signal: new AbortController().signal };
  await expect(runGit(['--version'], options)).rejects.toEqual(matchAppError('git-missing'));
});
