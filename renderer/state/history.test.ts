import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createSkillFile, writeTree } from '../../tests/support/files/tree.ts';
import { connectTempStores } from '../../tests/support/renderer/stores.ts';
import { sendRequest } from '../ipc/client.ts';
import * as dialogs from '../ui/Dialog.tsx';
import { toastManager } from '../ui/toasts.ts';
import { discardDraft, formatPaths, removeSkill, restoreVersion, showSkillUndoToast } from './history.ts';
import { openSkill, useLibrary } from './library.ts';

const TRIPS_ID = 'workspace/skills/trips';
const SKILL_PATH = 'skills/trips/SKILL.md';
const ORIGINAL_TEXT = createSkillFile('trips');

test("a removal toast contains the skill name, and Undo after a switch restores it without changing the other workspace's selection", async () => {
  const { workspace, openWorkspace, getToasts, waitForReplies } = await connectTempStores({
    [SKILL_PATH]: ORIGINAL_TEXT,
  });
  openSkill(TRIPS_ID);
  await removeSkill(workspace.id, { id: TRIPS_ID, name: 'trips' });
  expect(existsSync(join(workspace.path, SKILL_PATH))).toBe(false);
  expect(useLibrary.getState().selectedId).toBeUndefined();
  expect(getToasts()).toMatchObject([{ description: 'Removed “trips”' }]);

  await openWorkspace();
  getToasts()[0].actionProps.onClick();
  await waitForReplies();
  expect(readFileSync(join(workspace.path, SKILL_PATH), 'utf8')).toBe(ORIGINAL_TEXT);
  expect(useLibrary.getState().selectedId).toBeUndefined();
  await sendRequest('workspaces.activate', { workspaceId: workspace.id });
  expect(useLibrary.getState().selectedId).toBe(TRIPS_ID);
});

test('undoing a removal requests confirmation before it replaces a new skill of that name', async () => {
  const { workspace, getToasts, waitForReplies } = await connectTempStores({ [SKILL_PATH]: ORIGINAL_TEXT });
  const showConfirmDialog = vi.spyOn(dialogs, 'showConfirmDialog');
  const readText = () => readFileSync(join(workspace.path, SKILL_PATH), 'utf8');
  await removeSkill(workspace.id, { id: TRIPS_ID, name: 'trips' });
  const newText = createSkillFile('trips', 'New.');
  writeTree(workspace.path, { [SKILL_PATH]: newText });

  getToasts()[0].actionProps.onClick();
  await waitForReplies();
  expect(readText()).toBe(newText);
  showConfirmDialog.mock.calls[0][0].onConfirm();
  await waitForReplies();
  expect(readText()).toBe(ORIGINAL_TEXT);
});

test('restoring a version can be undone', async () => {
  const { workspace, getToasts, waitForReplies } = await connectTempStores({ [SKILL_PATH]: ORIGINAL_TEXT });
  const skillRef = { workspaceId: workspace.id, id: TRIPS_ID };
  await sendRequest('entries.create', { ...skillRef, id: `${TRIPS_ID}/notes.md`, kind: 'file' });
  const version = (await sendRequest('history.list', skillRef)).versions.at(-1);
  const editedText = createSkillFile('trips', 'Edited.');
  writeTree(workspace.path, { [SKILL_PATH]: editedText });
  const readText = () => readFileSync(join(workspace.path, SKILL_PATH), 'utf8');

  await restoreVersion(skillRef, version, 'SKILL.md');
  expect(readText()).toBe(ORIGINAL_TEXT);
  getToasts()[0].actionProps.onClick();
  await waitForReplies();
  expect(readText()).toBe(editedText);
});

test('Undo of a restore applies to its skill after a rename', async () => {
  const { workspace, getToasts, waitForReplies } = await connectTempStores({
    [SKILL_PATH]: ORIGINAL_TEXT,
    'skills/trips/notes.md': 'Old',
  });
  const skillRef = { workspaceId: workspace.id, id: TRIPS_ID };
  await sendRequest('entries.create', { ...skillRef, id: `${TRIPS_ID}/other.md`, kind: 'file' });
  const version = (await sendRequest('history.list', skillRef)).versions.at(-1);
  writeTree(workspace.path, { 'skills/trips/notes.md': 'New' });
  await restoreVersion(skillRef, version, 'notes.md');
  await sendRequest('skills.move', { ...skillRef, name: 'tours' });
  getToasts()[0].actionProps.onClick();
  await waitForReplies();
  expect(readFileSync(join(workspace.path, 'skills/tours/notes.md'), 'utf8')).toBe('New');
});

test('Undo of a discarded draft applies to its file after a rename', async () => {
  const { workspace, getToasts, waitForReplies } = await connectTempStores({ [SKILL_PATH]: ORIGINAL_TEXT });
  const workspaceId = workspace.id;
  const { path, disk } = await sendRequest('files.open', { workspaceId, id: `${TRIPS_ID}/SKILL.md` });
  discardDraft(path, { text: `${disk.text}Unsaved.`, baseText: disk.text, baseDigest: disk.digest }, false);
  await sendRequest('skills.move', { workspaceId, id: TRIPS_ID, name: 'tours' });
  getToasts()[0].actionProps.onClick();
  await waitForReplies();
  const file = await sendRequest('files.open', { workspaceId, id: 'workspace/skills/tours/SKILL.md' });
  expect(file.draft).toMatchObject({ text: `${file.disk.text}Unsaved.`, baseDigest: file.disk.digest });
});

test('an Undo toast closes when its skill is removed', async () => {
  const { workspace } = await connectTempStores({ [SKILL_PATH]: ORIGINAL_TEXT });
  const skillRef = { workspaceId: workspace.id, id: TRIPS_ID };
  const closeToast = vi.spyOn(toastManager, 'close').mockClear();
  showSkillUndoToast(skillRef, 'Deleted', vi.fn());
  await sendRequest('skills.remove', skillRef);
  expect(closeToast).toHaveBeenCalledExactlyOnceWith(vi.mocked(toastManager.add).mock.results[0].value);
});

test('a long list of paths is truncated, with a count of the omitted paths', () => {
  expect(formatPaths(['a', 'b', 'c', 'd', 'e', 'f', 'g'])).toMatch(/^a, b, c, d, e\D+2\D*$/);
});
