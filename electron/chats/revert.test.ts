import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createTempChat } from '../../tests/support/services/chat.ts';

test('a turn can be reverted after a restart, and the revert is stored as an event', async () => {
  const { chats, chatId, server, sendMessage, quit, start, workspace } = await createTempChat({
    tree: { a: '1 2\r\n' },
  });
  const readText = () => readFileSync(join(workspace.path, 'a'), 'utf8');
  chats.setMode(chatId, 'accept-edits');
  const calls = [
    { tool: 'read', input: { path: 'a' } },
    { tool: 'edit', input: { path: 'a', old: '1', new: 'one' } },
    { tool: 'edit', input: { path: 'a', old: '2', new: 'two' } },
    { tool: 'write', input: { path: 'new/b', content: 'b' } },
  ];
  server.reply({ calls }, 'Done.');
  await sendMessage('Spell them out.');
  expect(readText()).toBe('one two\r\n');
  await quit();

  const restartedChats = start().chats;
  expect(await restartedChats.revertFileChanges(chatId, 0)).toEqual({
    restoredPaths: ['a', 'new/b'],
    skippedPaths: [],
  });
  expect(readText()).toBe('1 2\r\n');
  expect(readdirSync(workspace.path)).toEqual(['a']);
  restartedChats.recoverInterruptedRuns();
  expect(restartedChats.listEvents(chatId).at(-1)).toMatchObject({
    type: 'put-back',
    turn: 0,
    paths: ['a', 'new/b'],
  });
});

test('an externally modified file is recorded as kept, and is not reported to the model as reverted', async () => {
  const { chats, chatId, server, sendMessage, workspace } = await createTempChat();
  chats.setMode(chatId, 'accept-edits');
  server.reply({ calls: [{ tool: 'write', input: { path: 'a', content: 'a' } }] }, 'Done.');
  await sendMessage('Write.');
  writeFileSync(join(workspace.path, 'a'), 'mine');
  await chats.revertFileChanges(chatId, 0);
  expect(chats.listEvents(chatId).at(-1)).toMatchObject({ type: 'put-back', paths: [], kept: ['a'] });
  await sendMessage('Go on.');
  expect(server.requests.at(-1).raw).not.toContain('undid your changes');
});

test.skipIf(process.platform === 'win32')(
  'undo covers a failed command, and what a background process writes as the turn ends',
  async () => {
    const { chats, chatId, server, sendMessage, workspace } = await createTempChat({ tree: { a: '1' } });
    // The FIFO makes the command wait until the background process has its handler.
    const command = `mkfifo ready; (trap 'echo 2 > late; exit' TERM; echo > ready; sleep 60 & wait) & read < ready; rm ready a; exit 3`;
    server.reply({ calls: [{ tool: 'shell', input: { command, unconfined: true } }] }, 'Done.');
    const reply = sendMessage('Run it.');
    const { callId } = await vi.waitUntil(
      () => chats.listEvents(chatId).find(({ type }) => type === 'approval'),
      20_000,
    );
    chats.answerApproval(chatId, callId, { verdict: 'once' });
    await reply;
    expect(chats.listEvents(chatId).find(({ type }) => type === 'tool-result').output).toContain(
      '[Files deleted: "a"]',
    );
    expect(readdirSync(workspace.path)).toEqual(['late']);

    const undo = chats.revertFileChanges(chatId, 0);
    await expect(chats.revertFileChanges(chatId, 0)).rejects.toMatchObject({ reason: { code: 'chat-busy' } });
    const { restoredPaths, copyDirectory } = await undo;
    expect(restoredPaths).toEqual(['a', 'late']);
    expect(readdirSync(workspace.path)).toEqual(['a']);
    expect(readdirSync(copyDirectory)).toEqual(['late']);
    await chats.erasure.eraseChats([chatId]);
    expect(existsSync(copyDirectory)).toBe(false);
  },
);
