import { expect, test } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { connectTempStores } from '../../tests/support/renderer/stores.ts';
import { sendRequest } from '../ipc/client.ts';
import { useApp } from './app.ts';
import { showSkillTab, useEditor } from './editor.ts';
import { openNewSkill, openSkill, setEnablement, setQuery, setSortOrder, useLibrary } from './library.ts';

const TRIPS_ID = 'workspace/skills/trips';
const MEALS_ID = 'workspace/skills/meals';
const WORKSPACE_TREE = {
  'skills/trips/SKILL.md': createSkillFile('trips'),
  'skills/trips/packing/SKILL.md': createSkillFile('packing'),
  'skills/trips/packing/list.md': 'Socks.',
  'skills/meals/SKILL.md': createSkillFile('meals'),
};

const getState = useLibrary.getState;
const findSkill = (id: string) => getState().library?.skills.find((skill) => skill.id === id);
const activateWorkspace = (workspaceId: number) => sendRequest('workspaces.activate', { workspaceId });

async function connectLibrary(homeTree = {}) {
  const stores = await connectTempStores(WORKSPACE_TREE, homeTree);
  await expect.poll(() => findSkill(TRIPS_ID)).toBeDefined();
  return { ...stores, workspaceId: stores.workspace.id };
}

test('switching workspaces preserves the selection, the tab, the query and the sort order', async () => {
  const { workspaceId, openWorkspace, waitForReplies } = await connectLibrary();
  openSkill(TRIPS_ID);
  showSkillTab('history');
  setSortOrder('cost');
  setQuery('meals');
  await openWorkspace();
  expect(getState()).toMatchObject({ query: '', sortOrder: 'directory' });
  expect([getState().selectedId, useEditor.getState().tab]).toEqual([undefined, 'preview']);
  await activateWorkspace(workspaceId);
  await waitForReplies();
  expect(useEditor.getState().tab).toBe('history');
  expect(getState()).toMatchObject({ selectedId: TRIPS_ID, sortOrder: 'cost', query: 'meals' });
  expect(getState().searchResult.ids[0]).toBe(MEALS_ID);
});

test('a late scan, search result or new skill does not appear in another workspace', async () => {
  const { workspaceId, openWorkspace, holdReply, waitForReplies } = await connectLibrary();
  await waitForReplies();
  const pendingReplies = [holdReply('search.skills'), holdReply('library.update')];
  setQuery('trips');
  const pendingOpen = openNewSkill(workspaceId, MEALS_ID);
  await Promise.all(pendingReplies.map(({ held }) => held));
  await openWorkspace();
  for (const { release } of pendingReplies) release();
  await pendingOpen;
  await waitForReplies();
  expect([findSkill(TRIPS_ID), getState().searchResult, getState().selectedId]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(useApp.getState().view).toBe('chats');
  await activateWorkspace(workspaceId);
  expect(getState().selectedId).toBe(MEALS_ID);
});

test('a search that finishes after a later one is discarded', async () => {
  const { holdReply, waitForReplies } = await connectLibrary();
  const searchReply = holdReply('search.skills');
  setQuery('trips');
  await searchReply.held;
  setQuery('meals');
  await expect.poll(() => getState().searchResult?.query).toBe('meals');
  searchReply.release();
  await waitForReplies();
  expect(getState().searchResult.ids[0]).toBe(MEALS_ID);
});

test('enablement is applied optimistically, and reverted if the request fails', async () => {
  const { waitForReplies, getToasts } = await connectLibrary();
  setEnablement('root', ['workspace/skills'], true);
  expect(findSkill(TRIPS_ID).enabled).toBe(true);
  await waitForReplies();
  expect(findSkill(TRIPS_ID).enabled).toBe(true);

  setEnablement('skill', [TRIPS_ID, 'workspace/skills/missing'], false);
  expect(findSkill(TRIPS_ID).enabled).toBe(false);
  await waitForReplies();
  expect(findSkill(TRIPS_ID).enabled).toBe(true);
  expect(getToasts()).toMatchObject([{ type: 'error' }]);
});

test('the selection is updated by a rename, moves to the skill after a deletion, and is cleared by its removal', async () => {
  const { workspaceId } = await connectLibrary();
  openSkill(`${TRIPS_ID}/packing/list.md`);
  const id = await sendRequest('skills.move', { workspaceId, id: TRIPS_ID, name: 'travel' });
  expect(getState()).toMatchObject({ selectedId: `${id}/packing/list.md`, activeRowKey: `skill:${id}` });
  await expect.poll(() => findSkill(id)).toBeDefined();

  await sendRequest('skills.remove', { workspaceId, id: MEALS_ID });
  expect(getState().selectedId).toBe(`${id}/packing/list.md`);
  await sendRequest('entries.delete', { workspaceId, id: `${id}/packing` });
  expect(getState().selectedId).toBe(id);
  await sendRequest('skills.remove', { workspaceId, id });
  expect(getState().selectedId).toBeUndefined();
});

test("an inactive workspace's selection tracks a user skill, but not another workspace's skill of the same id", async () => {
  const { workspaceId, openWorkspace } = await connectLibrary({
    '.agents/skills/notes/SKILL.md': createSkillFile('notes'),
  });
  openSkill('user/agents/notes');
  const { id: otherId } = await openWorkspace(WORKSPACE_TREE);
  openSkill(TRIPS_ID);
  await sendRequest('skills.move', { workspaceId: otherId, id: 'user/agents/notes', name: 'memos' });
  await sendRequest('skills.remove', { workspaceId, id: TRIPS_ID });
  expect(getState().selectedId).toBe(TRIPS_ID);
  await activateWorkspace(workspaceId);
  expect(getState().selectedId).toBe('user/agents/memos');
});
