import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { ChatEvent } from '../../shared/domain/chat.ts';
import { applyEventUpdates, type EventUpdate } from '../../shared/domain/event-updates.ts';
import { findFilesContaining } from '../../tests/support/files/byte-search.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempChat, getReplyText } from '../../tests/support/services/chat.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { holdWriteLock } from '../../tests/support/store/write-lock.ts';
import { openStore, type Store } from '../store/store.ts';
import { createEventRecorder } from './event-recorder.ts';
import { searchChats } from './search.ts';

function createRecorder(store: Store, chatId: string) {
  const updates: EventUpdate[] = [];
  const failures: unknown[] = [];
  function saveBatch(batch: EventUpdate[]): void {
    store.chats.saveEvents(chatId, batch);
    updates.push(...batch);
  }
  const recorder = createEventRecorder([], store.writeLock, saveBatch, (error) => failures.push(error));
  onTestFinished(recorder.dispose);
  function recordBatch(...events: ChatEvent[]): void {
    for (const event of events) recorder.record(event);
    recorder.flush();
  }
  return { recorder, recordBatch, updates, failures };
}

function createChatStore() {
  const store = openStore(createTempDirectory(), { waitMs: 0, blockMs: 0 });
  onTestFinished(store.close);
  const workspaceId = store.workspaces.findOrCreate('/workspace').id;
  store.chats.add({ id: 'chat', workspaceId, title: '', updatedAt: 0, mode: 'ask', model: null });
  return store;
}

const createTextEvent = (text: string): ChatEvent => ({ type: 'text', block: 'a', text });

test.each(['text', 'reasoning'] as const)(
  '200 KB of streamed %s is written and sent in linear size',
  (type) => {
    const store = createChatStore();
    const { recordBatch, updates } = createRecorder(store, 'chat');
    // An open read transaction prevents the WAL from being reset, so its growth is the number of bytes written.
    const reader = new Sqlite(store.path);
    onTestFinished(() => void reader.close());
    reader.exec('BEGIN; SELECT * FROM chats');
    const initialSize = statSync(`${store.path}-wal`).size;
    const chunks = Array.from({ length: 200 }, (_, index) => `word ${index} `.padEnd(1000, 'x'));

    for (const text of chunks)
      recordBatch({ type, block: 'a', text, providerData: { openai: { itemId: 'id' } } });
    recordBatch({ type: 'run-end', outcome: 'done' });

    // Rewriting the block in each batch would write 20 MB.
    expect(statSync(`${store.path}-wal`).size - initialSize).toBeLessThan(3_000_000);
    expect(JSON.stringify(updates).length).toBeLessThan(220_000);
    expect(store.chats.listEvents('chat')).toMatchObject([{ text: chunks.join('') }, { type: 'run-end' }]);
    expect(applyEventUpdates([], updates)).toEqual(store.chats.listEvents('chat'));
  },
);

test('interleaved blocks, split surrogate pairs and late provider data are stored exactly', () => {
  const store = createChatStore();
  const { recordBatch } = createRecorder(store, 'chat');
  const subAgentBlock = { type: 'reasoning', block: 'b', agent: 'task' } as const;
  recordBatch(createTextEvent('\uD83D'), { ...subAgentBlock, text: 'One', providerData: { a: { id: 1 } } });
  recordBatch({ ...subAgentBlock, text: ' two' }, createTextEvent('\uDE80\uD83D'));
  recordBatch({ ...subAgentBlock, text: '', providerData: { a: { signature: 's' } } });
  recordBatch({ type: 'run-end', outcome: 'done', agent: 'task' }, createTextEvent('\uDE80'));

  const expectedBlocks = [
    { text: '🚀🚀' },
    { text: 'One two', providerData: { a: { id: 1, signature: 's' } } },
  ];
  expect(store.chats.listEvents('chat').slice(0, 2)).toMatchObject(expectedBlocks);
  recordBatch({ type: 'run-end', outcome: 'done' });
  expect(store.chats.listEvents('chat').slice(0, 2)).toMatchObject(expectedBlocks);
});

test('a reply that process termination interrupted is complete, searchable and erasable', async () => {
  const { store, chatId, workspace, start } = await createTempChat();
  const { recordBatch } = createRecorder(store, chatId);
  for (const text of ['A zeb', 'racorn', ' and a quaggacorn']) recordBatch(createTextEvent(text));
  const findHits = () => searchChats(store, workspace.id, 'zebracorn');
  const expectedHits = [{ chatId, message: { seq: 0, snippet: 'A zebracorn and a quaggacorn' } }];
  expect(findHits()).toMatchObject(expectedHits);

  const { chats } = start();
  expect(chats.listEvents(chatId)).toMatchObject([
    { text: 'A zebracorn and a quaggacorn' },
    { outcome: 'interrupted' },
  ]);
  expect(findHits()).toMatchObject(expectedHits);
  await chats.erasure.eraseChats([chatId]);
  expect(findFilesContaining(dirname(store.path), 'quaggacorn')).toEqual([]);
});

test('erasing a chat erases the deltas that were never merged', async () => {
  const { store, chatId, chats } = await createTempChat();
  const { recordBatch } = createRecorder(store, chatId);
  for (const text of ['A ', 'zebracorn']) recordBatch(createTextEvent(text));
  await chats.erasure.eraseChats([chatId]);
  expect(findFilesContaining(dirname(store.path), 'zebracorn')).toEqual([]);
});

test('a lock that is held beyond the timeout is reported once, and the events are stored after its release', async () => {
  const store = createChatStore();
  const { recorder, recordBatch, updates, failures } = createRecorder(store, 'chat');
  recordBatch(createTextEvent('One'));
  const releaseLock = holdWriteLock(store.path);
  for (const event of [createTextEvent(' two'), { type: 'run-end', outcome: 'done' } as const]) {
    recorder.record(event);
    expect(await recorder.tryFlush()).toBe(false);
  }
  expect(failures).toEqual([matchAppError('reply-delayed')]);
  expect(updates).toHaveLength(1);

  releaseLock();
  await vi.waitUntil(() => store.chats.listEvents('chat').length === 2, { timeout: 10_000 });
  expect(getReplyText(store.chats.listEvents('chat'))).toBe('One two');
});
