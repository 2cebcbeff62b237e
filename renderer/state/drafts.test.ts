import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { getDraftKey, getEditDraftKey, type StoredEvent } from '../../shared/domain/chat.ts';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { connectTempStores } from '../../tests/support/renderer/stores.ts';
import { sendRequest } from '../ipc/client.ts';
import { closeDocuments, openDocument } from './documents.ts';
import { deleteMessageDraft, findEditDraftKey, getMessageDraft, updateMessageDraft } from './drafts.ts';

const FILE_ID = 'workspace/skills/meals/notes.md';
const ATTACHMENT = { kind: 'text', name: 'list.txt', text: 'eggs' } as const;

/** `reload` dispatches no `beforeunload`, so it simulates a crash. */
async function createFixture() {
  const stores = await connectTempStores({
    'skills/meals/SKILL.md': createSkillFile('meals'),
    'skills/meals/notes.md': 'Notes\n',
  });
  const { workspace, waitForReplies } = stores;
  const model = await openDocument(workspace.id, FILE_ID);
  await waitForReplies();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  return {
    ...stores,
    model,
    key: getDraftKey(workspace.id, undefined),
    advanceTime: async (milliseconds: number) => {
      vi.advanceTimersByTime(milliseconds);
      await waitForReplies();
    },
    readOpenText: async () => (await openDocument(workspace.id, FILE_ID)).state.editorState.doc.toString(),
  };
}

test('a crash 200 ms after typing loses no message, attachment, message edit or file text', async () => {
  const { workspace, model, key, advanceTime, reload, waitForReplies, readOpenText } = await createFixture();
  const editKey = getEditDraftKey((await sendRequest('chats.create', { workspaceId: workspace.id })).id, 0);
  updateMessageDraft(key, { text: 'Half a question', attachments: [ATTACHMENT] });
  updateMessageDraft(editKey, { text: 'A rewrite' });
  model.editText((text) => `${text}More`);
  await advanceTime(200);
  await reload();
  await waitForReplies();
  expect(getMessageDraft(key)).toEqual({ text: 'Half a question', attachments: [ATTACHMENT] });
  expect(getMessageDraft(editKey).text).toBe('A rewrite');
  expect(await readOpenText()).toBe('Notes\nMore');
});

test('continuous typing is stored once for each interval', async () => {
  const { store, key, advanceTime } = await createFixture();
  const saveSpy = vi.spyOn(store.chatDrafts, 'save');
  for (const text of ['a', 'ab', 'abc', 'abcd']) {
    updateMessageDraft(key, { text });
    await advanceTime(100);
  }
  expect(saveSpy.mock.calls).toEqual([[{ key, text: 'ab' }], [{ key, text: 'abcd' }]]);
});

test.each(['blur', 'beforeunload'])('%s stores all input immediately', async (eventName) => {
  const { store, model, key, waitForReplies } = await createFixture();
  updateMessageDraft(key, { text: 'Message' });
  model.editText(() => 'File');
  window.dispatchEvent(new Event(eventName));
  await waitForReplies();
  expect(store.chatDrafts.list()).toEqual([{ key, text: 'Message' }]);
  expect(store.drafts.get(model.state.path)?.text).toBe('File');
});

test('the draft of a sent message is deleted immediately', async () => {
  const { store, key, advanceTime, waitForReplies } = await createFixture();
  updateMessageDraft(key, { text: 'Message', attachments: [ATTACHMENT] });
  await advanceTime(200);
  deleteMessageDraft(key);
  await waitForReplies();
  expect(store.chatDrafts.list()).toEqual([]);
});

test('a failed write is reported once, and retried with the latest text', async () => {
  const { store, key, advanceTime, getToasts } = await createFixture();
  const directory = join(dirname(store.path), 'chat-drafts');
  mkdirSync(dirname(directory), { recursive: true });
  writeFileSync(directory, 'A file blocks the directory.');
  for (const text of ['First', 'Second']) {
    updateMessageDraft(key, { text });
    await advanceTime(200);
    await advanceTime(3000);
  }
  expect(getToasts()).toMatchObject([{ type: 'error' }]);
  rmSync(directory);
  await advanceTime(3000);
  expect(store.chatDrafts.list()).toEqual([{ key, text: 'Second' }]);
});

test('a file that is reopened while its draft cannot be stored has its unsaved text', async () => {
  const { store, model, advanceTime, readOpenText } = await createFixture();
  vi.spyOn(console, 'error').mockImplementation(() => {});
  vi.spyOn(store.drafts, 'save').mockImplementation(() => {
    throw Object.assign(new Error('database or disk is full'), { code: 'SQLITE_FULL' });
  });
  model.editText(() => 'Unsaved');
  await advanceTime(200);
  closeDocuments(() => true);
  expect(await readOpenText()).toBe('Unsaved');
});

test('text that is typed before the stored drafts arrive takes precedence', async () => {
  const { store, key, reload, holdReply, waitForReplies } = await createFixture();
  store.chatDrafts.save({ key, text: 'Stored', attachments: [ATTACHMENT] });
  const { release } = holdReply('chatDrafts.list');
  const pendingReload = reload();
  updateMessageDraft(key, { text: 'Typed' });
  release();
  await pendingReload;
  await waitForReplies();
  expect(getMessageDraft(key)).toEqual({ text: 'Typed', attachments: [ATTACHMENT] });
});

test('the edit draft of a message keeps its key across retries', async () => {
  await createFixture();
  const events = [
    { type: 'user' },
    { type: 'rewind', to: 0 },
    { type: 'user' },
    { type: 'rewind', to: 2 },
    { type: 'user' },
    { type: 'user' },
  ] as StoredEvent[];
  expect(findEditDraftKey('chat', 4, events)).toBe(getEditDraftKey('chat', 4));
  updateMessageDraft(getEditDraftKey('chat', 0), { text: 'A rewrite' });
  expect(findEditDraftKey('chat', 4, events)).toBe(getEditDraftKey('chat', 0));
  expect(findEditDraftKey('chat', 5, events)).toBe(getEditDraftKey('chat', 5));
});
