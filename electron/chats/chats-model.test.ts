import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LOCAL_PROVIDER_ID } from '../../shared/domain/local-models.ts';
import { API_KEY, filterEvents, createTempChat, startTempServer } from '../../tests/support/services/chat.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { getFixturePath } from '../../tests/support/store/sample.ts';
import { DATABASE_FILE, openStore } from '../store/store.ts';
import { openWorkbench } from '../services/workbench.ts';
import { startSkillFromChat } from './authoring-chats.ts';

/** One chat on the default model, and a second provider on its own server. */
async function createTwoProviders(options?: Parameters<typeof createTempChat>[0]) {
  const app = await createTempChat(options);
  const otherServer = await startTempServer(undefined, { apiKey: API_KEY });
  const { id: providerId } = await app.providers.save({
    kind: 'openai-compatible',
    name: 'Other',
    baseUrl: otherServer.url,
    apiKey: API_KEY,
    models: [{ id: 'other-model', contextWindow: 64_000 }],
  });
  return {
    ...app,
    otherServer,
    firstModel: { providerId: app.provider.id, modelId: 'test-model' },
    otherModel: { providerId, modelId: 'other-model' },
  };
}

test('a model selected in one chat applies to it and to new chats, and to no other chat', async () => {
  const { chats, chatId, workspace, store, firstModel, otherModel } = await createTwoProviders();
  const secondChat = chats.create(workspace.id);
  chats.setModel(secondChat.id, otherModel);
  expect(store.chats.get(secondChat.id)?.model).toEqual(otherModel);
  expect(store.chats.get(chatId)?.model).toEqual(firstModel);
  expect(chats.create(workspace.id).model).toEqual(otherModel);
});

test('after a restart a chat uses its own model and context size, not those of the default', async () => {
  const { store, quit, start, otherServer, otherModel } = await createTwoProviders({ contextWindow: 20_000 });
  store.settings.update({ model: otherModel });
  await quit();
  const events = await start().sendMessage('Hello');
  expect(filterEvents(events, 'step-end')).toMatchObject([{ model: 'test-model', contextWindow: 20_000 }]);
  expect(otherServer.requests).toEqual([]);
});

test('a run keeps its model for every step, and a retry uses the new one', async () => {
  const { chats, chatId, sendMessage, server, otherServer, otherModel } = await createTwoProviders();
  const firstStepDeferred = Promise.withResolvers();
  server.reply(
    { calls: [{ tool: 'glob', input: { pattern: '*' } }], hold: firstStepDeferred.promise },
    'Done.',
  );
  const run = sendMessage('Hello');
  chats.setModel(chatId, otherModel);
  firstStepDeferred.resolve(undefined);
  expect(filterEvents(await run, 'step-end').map(({ model }) => model)).toEqual(['test-model', 'test-model']);
  expect(otherServer.requests).toEqual([]);

  const retryEvents = await sendMessage('Hello', 0);
  expect(filterEvents(retryEvents, 'step-end')).toMatchObject([
    { model: 'other-model', contextWindow: 64_000 },
  ]);
  expect(otherServer.requests).toHaveLength(1);
});

test('a chat whose provider was removed sends nothing until another model is selected', async () => {
  const { chats, chatId, sendMessage, store, providers, provider, otherServer, otherModel } =
    await createTwoProviders();
  store.settings.update({ model: otherModel });
  providers.remove(provider.id);
  expect(() => chats.send({ chatId, text: 'Hello' })).toThrow(matchAppError('chat-provider-removed'));
  expect(chats.listEvents(chatId)).toEqual([]);
  chats.setModel(chatId, otherModel);
  await sendMessage('Hello');
  expect(otherServer.requests).toHaveLength(1);
});

test.each([
  [{ providerId: LOCAL_PROVIDER_ID, modelId: '/models/deleted.gguf' }, 'chat-local-model-removed'],
  [null, 'model-not-chosen'],
] as const)('a chat with the model %j does not fall back to the default', async (model, code) => {
  const { chats, workspace } = await createTempChat();
  const { id: chatId } = chats.create(workspace.id, 'ask', model);
  expect(() => chats.send({ chatId, text: 'Hello' })).toThrow(matchAppError(code));
});

test('a skill made from a chat sends the transcript to the model of that chat', async () => {
  const { chats, chatId, sendMessage, store, locations, workspace, server, otherServer, otherModel } =
    await createTwoProviders({ tree: { 'skills/README.md': '' } });
  await sendMessage('PRIVATE-TEXT');
  store.settings.update({ model: otherModel });
  const workbench = openWorkbench(locations);
  onTestFinished(workbench.close);
  const authoring = workbench.getAuthoring(workspace.id);
  const newChatId = await startSkillFromChat(
    { authoring, chats, language: 'en' },
    chatId,
    'workspace/skills',
  );
  await vi.waitUntil(() => chats.listEvents(newChatId).at(-1)?.type === 'run-end');
  expect(server.requests[1].raw).toContain('PRIVATE-TEXT');
  expect(otherServer.requests).toEqual([]);
});

test.each([
  ['is set', 'SELECT 1', { providerId: 'local', modelId: 'small' }],
  ['is null', "UPDATE settings SET value = 'null' WHERE key = 'model'", null],
  ['was never stored', "DELETE FROM settings WHERE key = 'model'", null],
])('chats from schema version 5 take the model setting when it %s', (_name, statement, expected) => {
  const directory = createTempDirectory();
  copyFileSync(getFixturePath(5, 'db'), join(directory, DATABASE_FILE));
  new Database(join(directory, DATABASE_FILE)).exec(statement).close();
  const store = openStore(directory);
  onTestFinished(store.close);
  store.chats.restore('deleted');
  expect(store.chats.list(1).map(({ model }) => model)).toEqual([expected, expected]);
});
