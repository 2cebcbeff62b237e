import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { filterEvents, createTempChat } from '../../tests/support/services/chat.ts';

/** Creates a chat with a pending approval request to write `a.txt`. */
async function createChatWithPendingApproval() {
  const app = await createTempChat();
  const { chats, chatId, server, workspace } = app;
  server.reply({ calls: [{ tool: 'write', input: { path: 'a.txt', content: 'a' } }] }, 'Done.');
  const run = app.sendMessage('Write it.');
  const { callId } = await vi.waitUntil(() => filterEvents(chats.listEvents(chatId), 'approval')[0]);
  expect(chats.list(workspace.id)).toMatchObject([{ mode: 'ask', waiting: true }]);
  return { ...app, run, callId, isFileWritten: () => existsSync(join(workspace.path, 'a.txt')) };
}

test('the reason for a refusal is stored and sent to the model', async () => {
  const { chats, chatId, callId, run, server, isFileWritten } = await createChatWithPendingApproval();
  const answer = { verdict: 'no', reason: 'Call it b.txt' };
  chats.answerApproval(chatId, callId, answer);
  expect(filterEvents(await run, 'answer')).toMatchObject([{ callId, answer }]);
  expect(server.requests.at(-1).raw).toContain(answer.reason);
  expect(isFileWritten()).toBe(false);
});

test('switching to accept-edits allows the pending write', async () => {
  const { chats, chatId, run, isFileWritten } = await createChatWithPendingApproval();
  chats.setMode(chatId, 'accept-edits');
  await run;
  expect(isFileWritten()).toBe(true);
});

test('closing the session cancels a pending approval', async () => {
  const { workbench, chats, run, isFileWritten, workspace } = await createChatWithPendingApproval();
  await workbench.closeSessions();
  expect((await run).at(-1)).toMatchObject({ type: 'run-end', outcome: 'stopped' });
  expect(chats.list(workspace.id)).toMatchObject([{ waiting: false }]);
  expect(isFileWritten()).toBe(false);
});
