import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createTempChat } from '../../tests/support/services/chat.ts';
import { createTempHistory } from '../../tests/support/services/history.ts';

const TWO_HOURS_MS = 2 * 60 * 60 * 1000;
const NAMES = ['first', 'second', 'third'];
const NEWEST_FIRST = NAMES.toReversed();

function setClockBack(): void {
  vi.setSystemTime(Date.now() - TWO_HOURS_MS);
  onTestFinished(() => void vi.useRealTimers());
}

test('with the clock set back, chats are listed by their last activity or deletion', async () => {
  const { chats, chatId, workspace, server, sendMessage } = await createTempChat();
  const listIds = () => chats.list(workspace.id).map(({ id }) => id);
  server.reply('One.', 'Two.');
  await sendMessage('Hello');
  setClockBack();
  const newChatId = chats.create(workspace.id).id;
  expect(listIds()).toEqual([newChatId, chatId]);
  chats.send({ chatId: newChatId, text: 'Hello' });
  await chats.stop(newChatId);
  setClockBack();
  await sendMessage('Again');
  expect(listIds()).toEqual([chatId, newChatId]);

  await chats.delete(chatId);
  setClockBack();
  await chats.delete(newChatId);
  expect(chats.erasure.listRetainedData().deletedChats.map(({ id }) => id)).toEqual([newChatId, chatId]);
});

test('closing an interrupted run does not change the order of chats', async () => {
  const { chats, chatId, workspace, store, start } = await createTempChat();
  store.chats.saveEvents(chatId, [{ type: 'user', text: 'Hello', seq: 0, at: Date.now() }]);
  const newChatId = chats.create(workspace.id).id;
  expect(start().chats.list(workspace.id)).toMatchObject([{ id: newChatId }, { id: chatId }]);
});

test('with the clock set back, workspaces, drafts, versions, backups and test results keep their order', () => {
  const { store, history, root, write } = createTempHistory({});
  const directory = join(root, 'meals');
  const versionIds = NAMES.map((name) => {
    setClockBack();
    const at = Date.now();
    store.workspaces.markOpened(store.workspaces.findOrCreate(name).id);
    store.drafts.save({ path: name, text: name, baseText: '', baseDigest: null });
    store.backups.add({ id: name, entry: join(root, name), reason: 'removed', link: null, size: 0, at });
    const result = { score: { passed: 1, failed: 0, errors: 0 } };
    write({ 'meals/SKILL.md': name });
    store.evalResults.add(directory, { digest: name, kind: 'trigger', model: '', at, result });
    return history.recordVersion(directory, 'save');
  });

  expect(store.workspaces.listOpened().map(({ path }) => path)).toEqual(NEWEST_FIRST);
  expect(store.drafts.list().map(({ path }) => path)).toEqual(NEWEST_FIRST);
  expect(store.backups.list().map(({ id }) => id)).toEqual(NEWEST_FIRST);
  expect(history.listVersions(directory).map(({ id }) => id)).toEqual(versionIds.toReversed());
  expect(store.evalResults.listScores(directory).map(({ digest }) => digest)).toEqual(NAMES);
});
