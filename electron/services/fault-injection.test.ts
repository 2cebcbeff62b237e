import { chmodSync, chownSync, existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import {
  createToolCall,
  getReplyText,
  getToolResults,
  createTempChat,
} from '../../tests/support/services/chat.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { createSkill } from '../library/create.ts';
import { openFile, saveFile } from '../library/file-editing.ts';
import { removeSkill } from '../library/remove.ts';
import { serializeError } from '../../shared/domain/errors.ts';
import { openWorkbench } from './workbench.ts';

const MEALS = 'workspace/skills/meals';
const chatOptions = {
  tree: { 'skills/meals/SKILL.md': createSkillFile('meals') },
  enabledRootIds: ['workspace/skills'],
};
const NOBODY_UID = 65_534;
const listPathsRecursively = (directory: string) => [
  directory,
  ...readdirSync(directory, { recursive: true, encoding: 'utf8' }).map((name) => join(directory, name)),
];

/** Permissions do not apply to root, so root runs `action` as another user, who owns `dataDirectory`. */
async function withReadOnlyWorkspace(
  workspace: string,
  dataDirectory: string,
  action: () => Promise<void>,
): Promise<void> {
  const isRoot = process.geteuid() === 0;
  const paths = listPathsRecursively(workspace);
  for (const path of paths) chmodSync(path, 0o555);
  if (isRoot) for (const path of listPathsRecursively(dataDirectory)) chownSync(path, NOBODY_UID, NOBODY_UID);
  if (isRoot) process.seteuid(NOBODY_UID);
  try {
    await action();
  } finally {
    if (isRoot) process.seteuid(0);
    for (const path of paths) chmodSync(path, 0o755);
  }
}

test.skipIf(process.platform === 'win32')('a read-only workspace can be used, and not changed', async () => {
  const { locations, workspace, server, chats, chatId, sendMessage } = await createTempChat(chatOptions);
  const workbench = openWorkbench(locations);
  onTestFinished(workbench.close);
  const authoring = workbench.getAuthoring(workspace.id);
  chats.setMode(chatId, 'accept-edits');
  const runWriteTurn = (path: string) => {
    server.reply({ load: [MEALS], calls: [createToolCall('write', { path, content: 'New' })] }, 'Done.');
    return sendMessage('Write');
  };
  // This also loads the lazily imported modules, which the other user may be unable to read.
  expect(getToolResults(await runWriteTurn('before.md')).map(({ status }) => status)).toEqual([
    'completed',
    'completed',
  ]);
  const initialPaths = listPathsRecursively(workspace.path);
  const id = `${MEALS}/SKILL.md`;
  const { path, disk } = openFile(authoring, id);
  const draft = { path, text: 'Typed', baseText: disk.text, baseDigest: disk.digest };
  const files = [{ path: 'SKILL.md', mode: 0o644, bytes: Buffer.from(createSkillFile('trips')) }];
  const mutations = [
    async () => saveFile(authoring, { id, ...draft }),
    () =>
      createSkill(authoring, { name: 'a', rootId: 'workspace/skills', template: 'minimal', description: '' }),
    () => authoring.installSkills(join(workspace.path, 'skills'), [{ directoryName: 'trips', files }]),
    () => removeSkill(authoring, MEALS),
  ];

  await withReadOnlyWorkspace(workspace.path, locations.data, async () => {
    authoring.store.drafts.save(draft);
    for (const applyMutation of mutations)
      expect(await applyMutation().catch(serializeError)).toMatchObject({ params: { cause: 'EACCES' } });
    const [loadResult, writeResult] = getToolResults(await runWriteTurn('after.md'));
    expect(loadResult.status).toBe('completed');
    expect(writeResult.output).toContain('could not be written (EACCES)');
  });
  expect(listPathsRecursively(workspace.path)).toEqual(initialPaths);
  expect(openFile(authoring, id)).toMatchObject({ disk, draft: { text: 'Typed' } });
});

test('a workspace that is moved mid-run is not recreated, and the chat resumes once it is restored', async () => {
  const { workspace, server, chats, chatId, sendMessage } = await createTempChat(chatOptions);
  const movedPath = join(createTempDirectory(), 'away');
  chats.setMode(chatId, 'accept-edits');
  const calls = [
    createToolCall('write', { path: 'notes/new.md', content: 'New' }),
    createToolCall('glob', { pattern: '*' }),
  ];
  server.reply(() => {
    renameSync(workspace.path, movedPath);
    return { load: [MEALS], calls };
  }, 'It is gone.');

  const events = await sendMessage('Write');
  const missingResult = { status: 'failed', output: expect.stringContaining('directory no longer exists') };
  expect(getToolResults(events)).toMatchObject([{ status: 'failed' }, missingResult, missingResult]);
  expect(getReplyText(events)).toBe('It is gone.');
  expect(existsSync(workspace.path)).toBe(false);
  await expect(sendMessage('Again')).rejects.toEqual(matchAppError('workspace-missing'));

  renameSync(movedPath, workspace.path);
  server.reply({ load: [MEALS], calls }, 'Done.');
  expect(getToolResults(await sendMessage('Again')).filter(({ status }) => status !== 'completed')).toEqual(
    [],
  );
  expect(readFileSync(join(workspace.path, 'notes/new.md'), 'utf8')).toBe('New');
});
