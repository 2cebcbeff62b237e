import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import {
  createTempChat,
  createToolCall,
  getReplyText,
  getToolResults,
} from '../../tests/support/services/chat.ts';
import { createSkillFiles, readTreeWithLinks } from '../../tests/support/services/history.ts';
import { createTempDirectory, createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { holdWriteLock } from '../../tests/support/store/write-lock.ts';
import { createSkill } from '../library/create.ts';
import { moveSkill } from '../library/move.ts';
import { removeSkill } from '../library/remove.ts';
import { openWorkbench } from '../services/workbench.ts';
import { queueErasure } from './erasure.ts';
import { openStore } from './store.ts';

const NO_WAIT = { waitMs: 0, blockMs: 0 };

function openTestStore(lockTimeouts: typeof NO_WAIT, directory = createTempDirectory()) {
  const store = openStore(directory, lockTimeouts);
  onTestFinished(store.close);
  return store;
}

// The lock is held on this thread, so a blocking wait could never see its release.
test('writes wait for the lock without blocking, and run in order after its release', async () => {
  const store = openTestStore({ waitMs: 60_000, blockMs: 60_000 });
  const setLanguage = (language: 'en' | 'zh') =>
    store.writeLock.runWhenAvailable(() => store.settings.update({ language }));
  const releaseLock = holdWriteLock(store.path);
  const firstWrite = setLanguage('en');
  expect(store.settings.get().language).toBe('system');
  releaseLock();
  await Promise.all([firstWrite, setLanguage('zh')]);
  expect(store.settings.get().language).toBe('zh');
});

test('after the timeout, an action is not started, and it and a direct write fail with database-busy', async () => {
  const store = openTestStore(NO_WAIT);
  holdWriteLock(store.path);
  const action = vi.fn();
  await expect(store.writeLock.runWhenAvailable(action)).rejects.toEqual(matchAppError('database-busy'));
  expect(action).not.toHaveBeenCalled();
  expect(() => store.settings.update({ language: 'zh' })).toThrow(matchAppError('database-busy'));
});

test('a write waits past the timeout while an erasure may be running VACUUM', async () => {
  const store = openTestStore(NO_WAIT);
  const releaseLock = holdWriteLock(store.path);
  queueErasure(store.path, { kind: 'free-pages', id: '' });
  const pendingWrite = store.writeLock.runWhenAvailable(() => 'written');
  await expect(store.writeLock.waitUntilAvailable({ timeoutMs: 0 })).rejects.toEqual(
    matchAppError('database-busy'),
  );
  releaseLock();
  expect(await pendingWrite).toBe('written');
});

test('a change to a skill that cannot be stored changes nothing on disk', async () => {
  const { locations, workspace } = createTempWorkspace({ 'skills/meals/SKILL.md': createSkillFile('meals') });
  mkdirSync(join(workspace.path, 'api/.git'), { recursive: true });
  const store = openTestStore(NO_WAIT, locations.data);
  const authoring = openWorkbench(locations, undefined, store).getAuthoring(workspace.id);
  const initialTree = readTreeWithLinks(workspace.path);
  const files = createSkillFiles({ 'SKILL.md': createSkillFile('trips') });
  holdWriteLock(store.path);

  for (const change of [
    () =>
      createSkill(authoring, {
        name: 'trips',
        rootId: 'workspace/skills',
        template: 'minimal',
        description: '',
      }),
    () =>
      createSkill(authoring, {
        name: 'trips',
        rootId: 'repo/api/skills',
        template: 'minimal',
        description: '',
      }),
    () => moveSkill(authoring, 'workspace/skills/meals', { name: 'dinners' }),
    () => removeSkill(authoring, 'workspace/skills/meals'),
    () => authoring.installSkills(join(workspace.path, 'skills'), [{ directoryName: 'trips', files }]),
  ]) {
    await expect(change(), String(change)).rejects.toEqual(matchAppError('database-busy'));
    expect(readTreeWithLinks(workspace.path)).toEqual(initialTree);
  }
  expect(existsSync(join(workspace.path, 'api/skills'))).toBe(false);
});

test('a chat that runs while the lock is held loses no text and no edit', async () => {
  const { chats, chatId, server, sendMessage, store, workspace } = await createTempChat({
    tree: { a: 'old' },
  });
  chats.setMode(chatId, 'accept-edits');
  const waitSpy = vi.spyOn(store.writeLock, 'waitUntilAvailable');
  server.reply(
    { text: 'Editing.', calls: [createToolCall('edit', { path: 'a', old: 'old', new: 'new' })] },
    ' Done.',
  );
  const run = sendMessage('Edit it.');
  const releaseLock = holdWriteLock(store.path);
  await vi.waitUntil(() => waitSpy.mock.calls.length > 0);
  expect(readFileSync(join(workspace.path, 'a'), 'utf8')).toBe('old');

  releaseLock();
  const events = await run;
  expect(getReplyText(events)).toBe('Editing. Done.');
  expect(getToolResults(events)).toMatchObject([{ status: 'completed' }]);
  expect((await chats.revertFileChanges(chatId, 0)).restoredPaths).toEqual(['a']);
});

test('a repeatable write does not block if the lock is taken after the check, and keeps its order', async () => {
  // A blocking wait would exceed the test's timeout.
  const store = openTestStore({ waitMs: 60_000, blockMs: 150_000 });
  let release: () => void;
  const firstWrite = store.writeLock.runWhenAvailable(
    () => {
      release ??= holdWriteLock(store.path);
      store.settings.update({ language: 'en' });
    },
    { isRepeatable: true },
  );
  expect(store.settings.get().language).toBe('system');
  release();
  const secondWrite = store.writeLock.runWhenAvailable(() => store.settings.update({ language: 'zh' }));
  await Promise.all([firstWrite, secondWrite]);
  expect(store.settings.get().language).toBe('zh');
});
