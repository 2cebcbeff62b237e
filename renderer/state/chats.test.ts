import { expect, test } from 'vitest';
import { collectSideEffects } from '../../shared/domain/side-effects.ts';
import { connectTempStores } from '../../tests/support/renderer/stores.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createToolCall, getReplyText, startTempServer } from '../../tests/support/services/chat.ts';
import { sendRequest } from '../ipc/client.ts';
import {
  deleteChat,
  fetchChatEvents,
  openChat,
  sendMessage,
  setChatMode,
  setChatModel,
  setChatSearchQuery,
  useChats,
} from './chats.ts';
import { prepareReplay } from './replay.ts';

const getState = useChats.getState;
const activateWorkspace = (workspaceId: number) => sendRequest('workspaces.activate', { workspaceId });
const getOpenReplyText = () => getReplyText(getState().events ?? []);

async function connectWithModel() {
  const stores = await connectTempStores();
  const server = await startTempServer();
  const { id: providerId } = await sendRequest('providers.save', {
    kind: 'openai-compatible',
    name: 'Test',
    baseUrl: server.url,
    models: [],
  });
  const getModel = (modelId: string) => ({ providerId, modelId });
  await sendRequest('settings.update', { model: getModel('default') });
  return { ...stores, server, providerId, getModel };
}

test('switching workspaces preserves the open chat, the search, and the mode and model of a new chat', async () => {
  const { workspace, server, getModel, openWorkspace, waitForReplies } = await connectWithModel();
  const { id: chatId } = await sendRequest('chats.create', { workspaceId: workspace.id });
  setChatMode('read-only');
  await setChatModel(workspace.id, undefined, getModel('first'));
  setChatSearchQuery('trip');
  openChat(chatId);

  const otherWorkspace = await openWorkspace();
  await waitForReplies();
  expect(getState()).toEqual({ chats: [], events: [], searchQuery: '' });
  await setChatModel(otherWorkspace.id, undefined, getModel('second'));

  await activateWorkspace(workspace.id);
  await waitForReplies();
  expect(getState()).toMatchObject({ activeId: chatId, events: [], searchQuery: 'trip' });
  openChat(undefined);
  server.reply('Hi.');
  await sendMessage('Hello');
  const { chats, activeId } = getState();
  expect(chats.find(({ id }) => id === activeId)).toMatchObject({
    mode: 'read-only',
    model: getModel('first'),
  });
});

test("a new chat's model is reset by a change of the default in its workspace, or by the removal of its provider", async () => {
  const { workspace, providerId, getModel, openWorkspace } = await connectWithModel();
  await setChatModel(workspace.id, undefined, getModel('first'));
  await sendRequest('settings.update', { model: getModel('second') });
  expect(getState().newChatModel).toBeUndefined();

  await setChatModel(workspace.id, undefined, getModel('first'));
  await openWorkspace();
  await sendRequest('providers.remove', { id: providerId });
  await activateWorkspace(workspace.id);
  expect(getState().newChatModel).toBeUndefined();
});

test('a message that is still being sent during a switch stays in its workspace, with its reply', async () => {
  const { workspace, server, openWorkspace, holdReply, waitForReplies } = await connectWithModel();
  server.reply('Answered in the background.');
  const createReply = holdReply('chats.create');
  const pendingSend = sendMessage('Hello');
  await createReply.held;
  await openWorkspace();
  setChatMode('accept-edits');
  createReply.release();
  await pendingSend;
  await waitForReplies();
  expect(getState()).toEqual({ chats: [], events: [], searchQuery: '', newChatMode: 'accept-edits' });

  await activateWorkspace(workspace.id);
  await expect.poll(getOpenReplyText).toBe('Answered in the background.');
});

test('a late chat list does not appear in another workspace', async () => {
  const { workspace, openWorkspace, holdReply, waitForReplies } = await connectTempStores();
  await waitForReplies();
  const listReply = holdReply('chats.list');
  await sendRequest('chats.create', { workspaceId: workspace.id });
  await listReply.held;
  await openWorkspace();
  listReply.release();
  await waitForReplies();
  expect(getState().chats).toEqual([]);
});

test('a chat that is reopened while it streams ends with the stored log', async () => {
  const { server } = await connectWithModel();
  const streamEnd = Promise.withResolvers();
  server.reply({ text: 'One two three.', hold: streamEnd.promise });
  await sendMessage('Hello');
  const chatId = getState().activeId;
  openChat(undefined);
  openChat(chatId);
  await expect.poll(getOpenReplyText).toContain('One');
  openChat(undefined);
  openChat(chatId);
  streamEnd.resolve();
  await expect.poll(() => getState().chats[0].running).toBe(false);
  await expect.poll(() => getState().events).toEqual(await fetchChatEvents(chatId));
  expect(getOpenReplyText()).toBe('One two three.');
});

test('a reload reopens the chat, a deletion closes it, and Undo opens it again', async () => {
  const { workspace, reload, getToasts } = await connectTempStores();
  const chat = await sendRequest('chats.create', { workspaceId: workspace.id });
  const getActiveId = () => getState().activeId;
  openChat(chat.id);
  await reload();
  await expect.poll(getActiveId).toBe(chat.id);

  await deleteChat(chat);
  expect(getActiveId()).toBeUndefined();
  getToasts().at(-1).actionProps.onClick();
  await expect.poll(getActiveId).toBe(chat.id);
});

test('a chat that is deleted while its workspace is inactive is closed on reactivation', async () => {
  const { workspace, openWorkspace, waitForReplies } = await connectTempStores();
  const { id: chatId } = await sendRequest('chats.create', { workspaceId: workspace.id });
  openChat(chatId);
  await openWorkspace();
  await sendRequest('chats.delete', { chatId });
  await activateWorkspace(workspace.id);
  await waitForReplies();
  expect(getState()).toMatchObject({ activeId: undefined, chats: [], events: [] });
});

test('a replay reports the changes of the turns that it rewinds, and rejects a rewound message', async () => {
  const { workspace, server } = await connectWithModel();
  const { id: chatId } = await sendRequest('chats.create', {
    workspaceId: workspace.id,
    mode: 'accept-edits',
  });
  const listEvents = () => fetchChatEvents(chatId);
  const waitForRunEnd = () => expect.poll(async () => (await listEvents()).at(-1).type).toBe('run-end');
  async function runTurn(text: string, replacedSeq?: number): Promise<number> {
    const { length: seq } = await listEvents();
    await sendRequest('chats.send', { chatId, text, replaces: replacedSeq });
    await waitForRunEnd();
    return seq;
  }
  server.reply(
    'One.',
    'Two.',
    { calls: [createToolCall('write', { path: 'a.txt', content: 'A' })] },
    'Done.',
  );
  await runTurn('First');
  const flaggedTurn = { chatId, seq: await runTurn('Flagged') };
  await runTurn('Write a file');

  const { rewoundEvents, resendMessage } = await prepareReplay(workspace.id, flaggedTurn);
  expect(collectSideEffects(rewoundEvents)).toEqual({ paths: ['a.txt'], commands: [] });
  await resendMessage();
  await waitForRunEnd();
  expect(server.requests.at(-1).raw).toMatch(/Files still changed.*a\.txt.*Flagged/);

  await runTurn('First, edited', 0);
  await expect(prepareReplay(workspace.id, flaggedTurn)).rejects.toEqual(matchAppError('message-unknown'));
});
