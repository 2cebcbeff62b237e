import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempChat } from '../../tests/support/services/chat.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { readWorkspaceInstructions } from './workspace-instructions.ts';

test.each([
  [{}, undefined],
  [{ 'AGENTS.md': ' \n' }, undefined],
  [{ 'AGENTS.md': Buffer.from('\ufeff用中文', 'utf16le') }, '用中文'],
  [{ 'CLAUDE.md': 'Be brief', 'AGENTS.md': { link: 'CLAUDE.md' } }, 'Be brief'],
  [{ 'AGENTS.md': Buffer.from([0xd6, 0xd0, 0xce, 0xc4]) }, 'text-encoding'],
  [{ 'AGENTS.md': 'a'.repeat(32 * 1024 + 1) }, 'instructions-too-large'],
  [{ '.env': 'KEY=1', 'AGENTS.md': { link: '.env' } }, 'instructions-secret'],
  [{ 'AGENTS.md': { link: 'gone.md' } }, 'instructions-not-a-file'],
  [{ 'AGENTS.md/': '' }, 'instructions-not-a-file'],
  [{ 'agents.md': 'Be brief' }, 'instructions-misnamed'],
])('workspace %# yields its instructions or a problem', (tree, expected) => {
  const instructions = readWorkspaceInstructions(createTempDirectory(tree));
  expect(instructions?.text ?? instructions?.problem.code).toBe(expected);
});

test('a link out of the workspace is not followed', () => {
  const link = join(createTempDirectory({ 'notes.md': 'Private' }), 'notes.md');
  expect(readWorkspaceInstructions(createTempDirectory({ 'AGENTS.md': { link } })).problem.code).toBe(
    'instructions-outside',
  );
});

test('the setting controls what is sent to the model, and persists across a restart', async () => {
  const app = await createTempChat({ tree: { 'AGENTS.md': 'HOUSE-RULES' } });
  await app.sendMessage('One');
  app.store.instructions.setEnabled(app.workspace.id, false);
  await app.quit();
  await app.start().sendMessage('Two');
  expect(app.server.requests.map(({ raw }) => raw.includes('HOUSE-RULES'))).toEqual([true, false]);
});
