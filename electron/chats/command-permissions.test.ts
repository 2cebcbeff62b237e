import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { requireSandbox } from '../../tests/support/files/prerequisites.ts';
import { writeTree } from '../../tests/support/files/tree.ts';
import {
  createTempChat,
  createToolCall,
  filterEvents,
  getToolResults,
  startHttpServer,
} from '../../tests/support/services/chat.ts';
import { ensureChatDirectory } from '../platform/chat-directories.ts';
import * as sandboxStatus from '../sandbox/status.ts';

const createShellReply = (input) => ({ calls: [createToolCall('shell', input)] });

async function createFixture(tree = {}) {
  const app = await createTempChat({ tree });
  const { server, workspace } = app;

  /** Runs one turn, and answers each approval with `verdict`. Resolves to its approvals and its call's result. */
  async function runTurn(reply, { verdict = 'no', chats = app.chats, chatId = app.chatId } = {}) {
    server.reply(reply, 'Done.');
    const initialEventCount = chats.listEvents(chatId).length;
    const listEvents = () => chats.listEvents(chatId).slice(initialEventCount);
    const answeredIds = new Set();
    chats.send({ chatId, text: 'Go.' });
    await vi.waitUntil(() => {
      for (const { callId } of filterEvents(listEvents(), 'approval')) {
        if (!answeredIds.has(callId)) chats.answerApproval(chatId, callId, { verdict });
        answeredIds.add(callId);
      }
      return !chats.list(workspace.id).some(({ running }) => running);
    });
    return { approvals: filterEvents(listEvents(), 'approval'), ...getToolResults(listEvents())[0] };
  }
  return {
    ...app,
    runTurn,
    runCommand: (input, options?) => runTurn(createShellReply(input), options),
    hasFile: (path) => existsSync(join(workspace.path, path)),
  };
}

describe('in the sandbox', () => {
  async function createSandboxFixture(tree?) {
    await requireSandbox();
    return createFixture(tree);
  }

  test('a default command needs no approval, cannot write the workspace, and is refused in read-only mode', async () => {
    const { runCommand, hasFile, chats, chatId, server } = await createSandboxFixture({ 'in.txt': 'input' });
    const input = { command: 'cp in.txt "$CHAT_DIR" && cat "$CHAT_DIR/in.txt"; touch made' };
    expect(await runCommand(input)).toMatchObject({
      approvals: [],
      output: expect.stringMatching(/^input.*writeWorkspace/s),
    });
    expect(hasFile('made')).toBe(false);
    chats.setMode(chatId, 'read-only');
    expect(await runCommand(input)).toMatchObject({ approvals: [], status: 'denied' });
    const prefixes = server.requests.map(({ body }) => JSON.stringify([body.tools, body.messages[0]]));
    expect(new Set(prefixes).size).toBe(1);
  });

  test('a secret attachment stays hidden after its message is replaced, and a generated key is readable', async () => {
    const { runCommand, sendMessage, server, chats, chatId } = await createSandboxFixture();
    const command = 'cd "$CHAT_DIR"; cat .env key.pem 2>/dev/null; echo generated > key.pem';
    server.reply(createShellReply({ command }), 'Done.');
    const events = await sendMessage('Go.', undefined, [{ kind: 'text', name: '.env', text: 'attached' }]);
    expect(getToolResults(events)).toMatchObject([{ output: expect.stringMatching(/^\[No output]/) }]);
    server.reply('Done.');
    chats.send({ chatId, text: 'Edited.', replaces: 0 });
    await vi.waitUntil(() => chats.listEvents(chatId).at(-1).type === 'run-end');
    expect((await runCommand({ command })).output).toMatch(/^generated/);
  });

  test('a chat’s rule survives a restart, covers its sub-agents and no other chat, and is erased with it', async () => {
    const app = await createSandboxFixture();
    const { runCommand, runTurn, hasFile, chatId, workspace } = app;
    const createInput = (name) => ({ command: `touch ${name}`, writeWorkspace: true });
    for (const verdict of ['no', 'once', 'chat']) {
      const { approvals } = await runCommand(createInput(verdict), { verdict });
      expect(approvals).toMatchObject([{ rules: [{ kind: 'write-workspace' }] }]);
    }
    await app.quit();

    const { chats, store } = app.start();
    app.server.setSubAgentReplies('Delegated', createShellReply(createInput('delegated')), 'Report.');
    const taskReply = { calls: [createToolCall('task', { prompt: 'Delegated' })] };
    expect((await runTurn(taskReply, { chats })).approvals).toEqual([]);
    await runCommand({ command: 'touch unrequested' }, { chats });
    await runCommand(createInput('other'), { chats, chatId: chats.create(workspace.id).id });
    const names = ['no', 'once', 'chat', 'delegated', 'unrequested', 'other'];
    expect(names.filter(hasFile)).toEqual(['once', 'chat', 'delegated']);

    expect(store.chatRules.listByWorkspace(workspace.id)).toMatchObject([{ chatTitle: 'Go.' }]);
    await chats.delete(chatId);
    expect(store.chatRules.listByWorkspace(workspace.id)).toEqual([]);
    await chats.erasure.eraseChats([chatId]);
    expect([store.chatRules.list(chatId), store.rules.list(workspace.id)]).toEqual([[], []]);
  });

  test('accept-edits allows writeWorkspace, except in guarded files', async () => {
    const { runCommand, hasFile, chats, chatId } = await createSandboxFixture({ '.git/HEAD': '' });
    chats.setMode(chatId, 'accept-edits');
    const { approvals } = await runCommand({ command: 'touch made .git/made', writeWorkspace: true });
    expect([approvals, hasFile('made'), hasFile('.git/made')]).toEqual([[], true, false]);
  });

  test('an "always" rule for a host covers other chats, and no other host', async () => {
    const { runCommand, chats, workspace } = await createSandboxFixture();
    const startServer = async (text) =>
      new URL(await startHttpServer((_request, response) => response.end(text))).host;
    const [firstHost, secondHost] = [await startServer('first body'), await startServer('second body')];
    const createInput = (host, hosts = [host]) => ({ command: `curl -s http://${host}/`, hosts });
    expect(await runCommand(createInput(firstHost), { verdict: 'always' })).toMatchObject({
      approvals: [{ action: { confinement: { writesWorkspace: false, hosts: [firstHost] } } }],
      output: 'first body',
    });
    const chatId = chats.create(workspace.id).id;
    expect(await runCommand(createInput(firstHost), { chatId })).toMatchObject({
      approvals: [],
      output: 'first body',
    });
    expect(await runCommand(createInput(secondHost))).toMatchObject({ status: 'denied' });
    expect((await runCommand(createInput(secondHost, [firstHost]))).output).not.toContain('second body');
    expect(await runCommand(createInput(secondHost, ['*']))).toMatchObject({
      approvals: [],
      status: 'failed',
    });
  });

  test('a stored command rule runs its command unconfined, unless that names a guarded file', async () => {
    const { runCommand, hasFile, store, workspace } = await createSandboxFixture({ '.git/HEAD': '' });
    const createRule = (path) => ({ kind: 'shell', words: ['touch', path], anyArguments: false });
    store.rules.add(workspace.id, [createRule('made'), createRule('.git/made')]);
    for (const command of ['touch made', 'touch .git/made', 'touch made && touch other'])
      expect((await runCommand({ command })).approvals).toEqual([]);
    expect(['made', '.git/made', 'other'].filter(hasFile)).toEqual(['made']);
  });
});

test.each(['chat', 'always'])(
  'the answer %s to an unconfined command covers only that command',
  async (verdict) => {
    const { runCommand } = await createFixture();
    await runCommand({ command: 'echo a', unconfined: true }, { verdict });
    expect(await runCommand({ command: 'echo a', unconfined: true })).toMatchObject({
      approvals: [],
      output: 'a',
    });
    expect(await runCommand({ command: 'echo b', unconfined: true })).toMatchObject({ status: 'denied' });
  },
);

test('without a sandbox, every command asks and says why, whatever is granted to confined commands', async () => {
  const reason = { code: 'sandbox-unsupported', params: { platform: 'Windows' } };
  const statusSpy = vi
    .spyOn(sandboxStatus, 'getSandboxStatus')
    .mockResolvedValue({ isAvailable: false, reason });
  onTestFinished(() => statusSpy.mockRestore());
  const { runCommand, hasFile, chats, chatId, store, workspace } = await createFixture();
  const grants = [{ kind: 'write-workspace' }, { kind: 'host', host: 'localhost' }];
  store.rules.add(workspace.id, grants);
  store.chatRules.add(chatId, grants);
  chats.setMode(chatId, 'accept-edits');

  for (const access of [{}, { writeWorkspace: true }, { hosts: ['localhost'] }]) {
    const { approvals } = await runCommand({ command: 'touch made', ...access });
    expect(approvals.map(({ action }) => action)).toEqual([
      { kind: 'shell', command: 'touch made', sandboxProblem: reason },
    ]);
  }
  expect(hasFile('made')).toBe(false);
  await runCommand({ command: 'touch made' }, { verdict: 'always' });
  expect(hasFile('made')).toBe(true);
  expect((await runCommand({ command: 'touch made' })).approvals).toEqual([]);
});

test('an "always" rule for a file in $CHAT_DIR covers no other chat', async () => {
  const { runTurn, chats, chatId, workspace, locations } = await createFixture();
  const otherChatId = chats.create(workspace.id).id;
  const approvalCounts = [];
  for (const id of [chatId, chatId, otherChatId]) {
    writeTree(ensureChatDirectory(locations, id), { '.env': 'A=1' });
    const reply = { calls: [createToolCall('read', { path: '$CHAT_DIR/.env' })] };
    approvalCounts.push((await runTurn(reply, { verdict: 'always', chatId: id })).approvals.length);
  }
  expect(approvalCounts).toEqual([1, 0, 1]);
});
