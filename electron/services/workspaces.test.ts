import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempDirectory, createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { openWorkbench } from './workbench.ts';

function setUp() {
  const { locations } = createTempWorkspace();
  const workbench = openWorkbench(locations);
  onTestFinished(workbench.close);
  const { store, workspaces } = workbench;
  const parent = createTempDirectory({
    'one/skills/release/SKILL.md': createSkillFile('release'),
    '第二 个/': '',
    'three/': '',
    'notes.txt': '',
    shortcut: { link: 'one' },
  });
  const getPath = (name: string) => join(parent, name);

  return {
    ...workbench,
    locations,
    getPath,
    openWorkspace: (name: string): number => {
      workspaces.open(getPath(name));
      return workspaces.findOrCreate(getPath(name)).id;
    },
    addChat: (workspaceId: number, title: string) =>
      store.chats.add({ id: title, workspaceId, title, updatedAt: 0, mode: 'ask' }),
    listChatTitles: (id: number) => store.chats.list(id).map(({ title }) => title),
    listNames: () => workspaces.list().map(({ name }) => name),
    getActiveId: () => store.settings.get().activeWorkspaceId,
  };
}

test('the last opened workspace is active and first, even if the clock stops or goes backwards', () => {
  const { openWorkspace, listNames, getActiveId, workspaces } = setUp();
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime('2030-01-01');
  const firstId = openWorkspace('one');
  expect(openWorkspace('第二 个')).toBe(getActiveId());
  expect(listNames()).toEqual(['第二 个', 'one']);

  vi.setSystemTime('2029-01-01');
  workspaces.activate(firstId);
  expect(getActiveId()).toBe(firstId);
  expect(listNames()).toEqual(['one', '第二 个']);
});

test('every path to a directory resolves to one workspace', () => {
  const { openWorkspace, getPath, workspaces } = setUp();
  const id = openWorkspace('one');
  for (const path of [getPath('shortcut'), `${getPath('one')}/`, `${getPath('three')}/../one`])
    workspaces.open(path);
  expect(workspaces.list()).toEqual([{ id, name: 'one', path: getPath('one'), missing: false }]);
});

test.each(['notes.txt', 'absent'])('%s is refused, and nothing changes', async (name) => {
  const { openWorkspace, getPath, workspaces, getActiveId } = setUp();
  const id = openWorkspace('one');
  expect(() => workspaces.open(getPath(name))).toThrow(matchAppError('not-a-folder'));
  await expect(workspaces.relocate(id, getPath(name))).rejects.toThrow(matchAppError('not-a-folder'));
  expect(workspaces.list()).toMatchObject([{ id, path: getPath('one') }]);
  expect(getActiveId()).toBe(id);
});

test('a workspace that only the CLI has used is not listed', () => {
  const { getPath, workspaces, listNames, getActiveId } = setUp();
  expect(workspaces.findOrCreate(getPath('one')).name).toBe('one');
  expect([listNames(), getActiveId()]).toEqual([[], null]);
});

test('unlisting the active workspace activates the previous one', async () => {
  const { openWorkspace, workspaces, getActiveId } = setUp();
  const [firstId, secondId, thirdId] = [
    openWorkspace('one'),
    openWorkspace('第二 个'),
    openWorkspace('three'),
  ];
  await workspaces.unlist(firstId);
  expect(getActiveId()).toBe(thirdId);
  await workspaces.unlist(thirdId);
  expect(getActiveId()).toBe(secondId);
  await workspaces.unlist(secondId);
  expect(getActiveId()).toBeNull();
});

test('unlisting keeps files, chats and enablement', async () => {
  const { openWorkspace, getPath, workspaces, getSkillCatalog, addChat, listChatTitles, listNames } = setUp();
  const id = openWorkspace('one');
  addChat(id, 'Plans');
  await getSkillCatalog(id).setEnablement('root', ['workspace/skills'], true);

  await workspaces.unlist(id);
  expect(listNames()).toEqual([]);
  expect(existsSync(getPath('one/skills/release/SKILL.md'))).toBe(true);

  expect(openWorkspace('one')).toBe(id);
  expect(listChatTitles(id)).toEqual(['Plans']);
  expect((await getSkillCatalog(id).getPromptSection()).text).toContain('workspace/skills/release');
});

test('a moved workspace is reported as missing, keeps its chats, and can be relocated', async () => {
  const { openWorkspace, getPath, workspaces, getSkillCatalog, addChat, listChatTitles } = setUp();
  const id = openWorkspace('one');
  addChat(id, 'Plans');
  await getSkillCatalog(id).setEnablement('root', ['workspace/skills'], true);

  renameSync(getPath('one'), getPath('moved'));
  expect(workspaces.list()).toMatchObject([{ id, missing: true }]);
  expect(() => getSkillCatalog(id)).toThrow(matchAppError('workspace-missing'));
  expect(listChatTitles(id)).toEqual(['Plans']);

  await workspaces.relocate(id, getPath('moved'));
  expect(workspaces.list()).toEqual([{ id, name: 'moved', path: getPath('moved'), missing: false }]);
  expect(listChatTitles(id)).toEqual(['Plans']);
  expect((await getSkillCatalog(id).getPromptSection()).text).toContain('workspace/skills/release');
});

test('relocating a workspace moves its test results, and not those of a sibling with the same prefix', async () => {
  const { openWorkspace, getPath, store, workspaces } = setUp();
  const id = openWorkspace('one');
  const entry = { digest: 'abc', kind: 'trigger', model: 'test-model', at: 1, result: { score: 1 } };
  for (const name of ['one/meals', 'one-more/meals']) store.evalResults.add(getPath(name), entry);
  renameSync(getPath('one'), getPath('moved'));
  await workspaces.relocate(id, getPath('moved'));
  const counts = ['one', 'moved', 'one-more'].map(
    (name) => store.evalResults.listScores(getPath(`${name}/meals`)).length,
  );
  expect(counts).toEqual([0, 1, 1]);
});

test('relocating to an already opened directory merges the workspaces without losing a chat', async () => {
  const { openWorkspace, getPath, store, workspaces, addChat, listChatTitles, getActiveId } = setUp();
  const id = openWorkspace('one');
  addChat(id, 'Before');
  store.enablement.set(id, 'root', ['workspace/a', 'workspace/b'], true);
  renameSync(getPath('one'), getPath('moved'));
  const duplicateId = openWorkspace('moved');
  addChat(duplicateId, 'After');
  store.enablement.set(duplicateId, 'root', ['workspace/b'], false);

  await workspaces.relocate(id, getPath('moved'));
  expect(workspaces.list()).toMatchObject([{ id, path: getPath('moved') }]);
  expect(getActiveId()).toBe(id);
  expect(listChatTitles(id).toSorted()).toEqual(['After', 'Before']);
  expect(Object.fromEntries(store.enablement.get(id).root)).toEqual({
    'workspace/a': true,
    'workspace/b': false,
  });
  expect(() => workspaces.activate(duplicateId)).toThrow(matchAppError('workspace-unknown'));
});
