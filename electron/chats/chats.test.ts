import { expect, onTestFinished, test, vi } from 'vitest';
import { applyEventUpdates } from '../../shared/domain/event-updates.ts';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { filterEvents, getReplyText, createTempChat } from '../../tests/support/services/chat.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { deriveTitle } from './chats.ts';

const getMessageContents = (request) => request.body.messages.slice(1).map(({ content }) => content);
const DAY_MS = 24 * 60 * 60 * 1000;

test('the first message sets the title, unless the user has set one', async () => {
  const { chats, chatId, sendMessage, workspace } = await createTempChat();
  await sendMessage('  Plan the\nrelease ');
  expect(chats.list(workspace.id)).toMatchObject([{ title: 'Plan the release' }]);
  chats.rename(chatId, '发布');
  await sendMessage('More');
  expect(chats.list(workspace.id)).toMatchObject([{ title: '发布' }]);
});

test('a long title is truncated at a grapheme cluster boundary', () => {
  expect(deriveTitle('👩‍👩‍👧'.repeat(61))).toBe(`${'👩‍👩‍👧'.repeat(60)}…`);
});

test('chats belong to a workspace, most recently active first', async () => {
  const { chats, chatId, sendMessage, workspace, store } = await createTempChat();
  const secondChat = chats.create(workspace.id);
  chats.create(store.workspaces.findOrCreate(createTempDirectory()).id);
  const listChatIds = () => chats.list(workspace.id).map(({ id }) => id);
  expect(listChatIds()).toEqual([secondChat.id, chatId]);
  await sendMessage('Hi');
  expect(listChatIds()).toEqual([chatId, secondChat.id]);
  expect(() => chats.create(999)).toThrow(matchAppError('workspace-unknown'));
});

test('delete stops the run, and restore recovers the chat with its events', async () => {
  const { chats, chatId, server, workspace } = await createTempChat();
  server.reply({ text: 'Half', hold: true });
  chats.send({ chatId, text: 'Hi' });
  await expect.poll(() => getReplyText(chats.listEvents(chatId))).toBe('Half');

  await chats.delete(chatId);
  expect(chats.list(workspace.id)).toEqual([]);
  expect(() => chats.send({ chatId, text: 'Hello?' })).toThrow(matchAppError('chat-unknown'));
  expect(() => chats.rename(chatId, 'Gone')).toThrow(matchAppError('chat-unknown'));

  chats.restore(chatId);
  expect(chats.list(workspace.id)).toMatchObject([{ title: 'Hi', running: false }]);
  expect(chats.listEvents(chatId)).toMatchObject([{ text: 'Hi' }, { text: 'Half' }, { outcome: 'stopped' }]);
});

test('a deleted chat is purged after a week, and not before', async () => {
  const { chats, chatId, sendMessage, start, store } = await createTempChat();
  await sendMessage('Hi');
  await chats.delete(chatId);
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.now() + 6 * DAY_MS);
  start();
  expect(store.chats.listEvents(chatId)).not.toEqual([]);
  vi.setSystemTime(Date.now() + 2 * DAY_MS);
  expect(() => start().chats.restore(chatId)).toThrow(matchAppError('chat-unknown'));
  expect(store.chats.listEvents(chatId)).toEqual([]);
});

test('a chat resumes after a restart, with its skills', async () => {
  const tree = { 'skills/a/SKILL.md': createSkillFile('a', undefined, 'A-BODY') };
  const { sendMessage, quit, start, server, chatId } = await createTempChat({
    tree,
    enabledRootIds: ['workspace/skills'],
  });
  server.reply({ load: ['a'] }, 'First answer.', 'Second answer.');
  const eventsBeforeRestart = await sendMessage('First');
  await quit();

  const restartedApp = start();
  expect(restartedApp.chats.listEvents(chatId)).toEqual(eventsBeforeRestart);
  expect(getReplyText(await restartedApp.sendMessage('Second'))).toBe('Second answer.');
  expect(server.requests[2].raw).toMatch(/First.*A-BODY.*First answer.*Second/);
});

test('quitting during a reply stores the partial text', async () => {
  const { chats, chatId, server, quit, start } = await createTempChat();
  server.reply({ text: 'Half', hold: true });
  chats.send({ chatId, text: 'Hi' });
  await expect.poll(() => getReplyText(chats.listEvents(chatId))).toBe('Half');
  await quit();
  expect(start().chats.listEvents(chatId).slice(1)).toMatchObject([{ text: 'Half' }, { outcome: 'stopped' }]);
});

test('a run left unfinished by a crash is marked as interrupted once, and the chat can continue', async () => {
  const { store, chatId, server, start } = await createTempChat();
  store.chats.saveEvents(chatId, [
    { seq: 0, at: 1, type: 'user', text: 'Hi' },
    { seq: 1, at: 2, type: 'tool-call', callId: 'c', tool: 'skill', input: { id: 'a' }, by: 'model' },
  ]);
  start();
  const { chats, sendMessage } = start();
  expect(filterEvents(chats.listEvents(chatId), 'run-end')).toMatchObject([
    { seq: 3, outcome: 'interrupted' },
  ]);
  expect(getReplyText(await sendMessage('Go on'))).toBe('Hello.');
  expect(server.requests[0].raw).toContain('This call was interrupted');
});

test('a retry excludes the rewound turn from requests, and retains it in the event log', async () => {
  const { sendMessage, server, chats, chatId } = await createTempChat();
  server.reply('Kept.', { text: 'Poor', fail: 'broken-stream' }, 'Better.');
  await sendMessage('One');
  const [secondMessage] = await sendMessage('Two');

  const [rewind] = await sendMessage('Two', secondMessage.seq);
  await sendMessage('Three');

  expect(rewind).toMatchObject({ type: 'rewind', to: secondMessage.seq });
  expect(getMessageContents(server.requests[2])).toEqual(['One', 'Kept.', 'Two']);
  expect(getMessageContents(server.requests[3])).toEqual(['One', 'Kept.', 'Two', 'Better.', 'Three']);
  expect(getReplyText(chats.listEvents(chatId))).toContain('Poor');
  for (const seq of [secondMessage.seq, 1, -1, 999]) {
    expect(() => chats.send({ chatId, text: 'Two', replaces: seq })).toThrow(
      matchAppError('message-unknown'),
    );
  }
});

test('a rejected send stores no event', async () => {
  const { chats, chatId, server, providers, provider } = await createTempChat();
  expect(() => chats.send({ chatId, text: ' \n' })).toThrow(matchAppError('message-blank'));
  server.reply({ hold: true });
  chats.send({ chatId, text: 'Stored' });
  expect(() => chats.send({ chatId, text: 'Too soon' })).toThrow(matchAppError('chat-busy'));
  await chats.stop(chatId);
  providers.remove(provider.id);
  expect(() => chats.send({ chatId, text: 'To whom?' })).toThrow(matchAppError('chat-provider-removed'));
  expect(filterEvents(chats.listEvents(chatId), 'user')).toMatchObject([{ text: 'Stored' }]);
});

test('replaying the chat.events notices reproduces the stored events', async () => {
  const { sendMessage, server, notices } = await createTempChat();
  server.reply({ reasoning: 'Hmm.', text: 'one two three four five six', delayMs: 15 });
  const storedEvents = await sendMessage('Count');
  const updates = notices
    .filter(({ name }) => name === 'chat.events')
    .flatMap(({ payload }) => payload.events);
  expect(applyEventUpdates([], updates)).toEqual(storedEvents);
  // A log that was read during the run already includes some of the updates.
  expect(applyEventUpdates(storedEvents, updates.slice(2))).toEqual(storedEvents);
  expect(storedEvents.map(({ type }) => type)).toEqual(['user', 'reasoning', 'text', 'step-end', 'run-end']);
});

test('two chats run concurrently, and stopping one does not affect the other', async () => {
  const { chats, chatId, sendMessage, server, workspace } = await createTempChat();
  const replyDeferred = Promise.withResolvers();
  server.reply(({ raw }) => ({
    text: raw.includes('Left?') ? 'Left.' : 'Right.',
    hold: replyDeferred.promise,
  }));
  const otherChat = chats.create(workspace.id);
  chats.send({ chatId: otherChat.id, text: 'Left?' });
  const run = sendMessage('Right?');
  await expect.poll(() => getReplyText(chats.listEvents(otherChat.id))).toBe('Left.');
  await chats.stop(otherChat.id);
  replyDeferred.resolve(undefined);
  expect((await run).at(-1)).toMatchObject({ outcome: 'done' });
  expect(getReplyText(chats.listEvents(chatId))).toBe('Right.');
});
