import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import {
  createTempChat,
  createToolCall,
  filterEvents,
  getReplyText,
  getToolResults,
  PROVIDER_KINDS,
} from '../../tests/support/services/chat.ts';

const COMMAND = 'echo ran >> runs.txt';
const RESUME_NOTICE = 'asked you to continue';
const commandCall = createToolCall('shell', { command: COMMAND, unconfined: true });
const editCall = createToolCall('edit', { path: 'a.txt', old: 'one', new: 'one more' });
const mutatingReply = { reasoning: 'Hmm.', calls: [commandCall, editCall] };

async function setUpChat(options = {}) {
  const app = await createTempChat({ tree: { 'a.txt': 'one' }, ...options });
  const { chats, chatId, workspace, server } = app;
  const waitForApproval = (index) =>
    vi.waitUntil(() => filterEvents(chats.listEvents(chatId), 'approval')[index]);
  async function approveCalls(count) {
    for (let index = 0; index < count; index++)
      chats.answerApproval(chatId, (await waitForApproval(index)).callId, { verdict: 'once' });
  }
  return {
    ...app,
    waitForApproval,
    approveCalls,
    /** Runs a turn whose first reply runs a command and makes an edit, and whose second is `nextReply`. */
    runMutatingTurn: async (nextReply) => {
      server.reply(mutatingReply, nextReply);
      const [events] = await Promise.all([app.sendMessage('Go'), approveCalls(2)]);
      server.reply('Finished.');
      return events;
    },
    readFiles: () => ['runs.txt', 'a.txt'].map((path) => readFileSync(join(workspace.path, path), 'utf8')),
    getLastRequest: () => server.requests.at(-1).raw,
  };
}

const SERVICES = ['openrouter', 'deepseek', 'groq', 'ollama'].map((service) => ({
  service,
  host: { parameterCount: 70e9 },
}));

describe.each([...PROVIDER_KINDS.map((kind) => ({ kind })), ...SERVICES])('resuming with %j', (options) => {
  test('resends the failed request unchanged, several times in a row, and repeats no side effect', async () => {
    const { server, runMutatingTurn, resumeTurn, readFiles, getLastRequest } = await setUpChat(options);
    await runMutatingTurn({ fail: 'rate-limit' });
    const failedRequest = getLastRequest();

    for (const fail of ['wrong-key', 'broken-stream', undefined]) {
      server.reply(fail ? { fail } : 'Finished.');
      const events = await resumeTurn();
      expect([events[0].type, events.at(-1).outcome]).toEqual(['resume', fail ? 'failed' : 'done']);
      expect(getLastRequest()).toBe(failedRequest);
    }
    expect(readFiles()).toEqual(['ran\n', 'one more']);
    expect(server.rejections).toEqual([]);
  });

  test('continues partial replies after a restart, and on another model', async () => {
    const { server, runMutatingTurn, quit, start, chatId, provider, readFiles, getLastRequest } =
      await setUpChat(options);
    await runMutatingTurn({ reasoning: 'So.', text: 'FIRST-HALF', fail: 'broken-stream' });
    await quit();
    const { chats, resumeTurn } = start();

    server.reply({ text: 'SECOND-HALF', calls: [commandCall], fail: 'broken-stream' }, 'Finished.');
    await resumeTurn();
    expect(getLastRequest()).toMatch(new RegExp(`FIRST-HALF.*${RESUME_NOTICE}`));

    chats.setModel(chatId, { providerId: provider.id, modelId: 'other-model' });
    const events = await resumeTurn();
    expect(filterEvents(events, 'step-end')).toMatchObject([{ model: 'other-model' }]);
    expect(getLastRequest()).toMatch(new RegExp(`FIRST-HALF.*SECOND-HALF.*${RESUME_NOTICE}`));
    expect(readFiles()).toEqual(['ran\n', 'one more']);
    expect(server.rejections).toEqual([]);
  });

  test('keeps the summary and the last results after a compaction', async () => {
    const { server, sendMessage, approveCalls, resumeTurn, getLastRequest } = await setUpChat({
      ...options,
      contextWindow: 16_000,
    });
    await sendMessage('OLD-MESSAGE');
    server.reply(
      { ...mutatingReply, usage: { inputTokens: 15_000 } },
      'THE-SUMMARY',
      { fail: 'wrong-key' },
      'Finished.',
    );
    const [events] = await Promise.all([sendMessage('Go'), approveCalls(2)]);
    expect(events.slice(-2)).toMatchObject([{ type: 'compaction' }, { outcome: 'failed' }]);
    const failedRequest = getLastRequest();

    expect(getReplyText(await resumeTurn())).toBe('Finished.');
    expect(getLastRequest()).toBe(failedRequest);
    expect(failedRequest).toMatch(/THE-SUMMARY.*Changed a\.txt/);
    expect(server.rejections).toEqual([]);
  });

  test('after a quit during an approval, tells the model that the call was not run', async () => {
    const { server, chats, chatId, waitForApproval, quit, start, workspace, getLastRequest } =
      await setUpChat(options);
    server.reply(mutatingReply, 'Finished.');
    chats.send({ chatId, text: 'Go' });
    await waitForApproval(0);
    await quit();

    expect(getReplyText(await start().resumeTurn())).toBe('Finished.');
    expect(getLastRequest()).toMatch(new RegExp(`was not run.*${RESUME_NOTICE}`));
    expect(existsSync(join(workspace.path, 'runs.txt'))).toBe(false);
    expect(server.rejections).toEqual([]);
  });
});

test('a second resume is refused while the first runs, and after the turn is done', async () => {
  const { server, sendMessage, chats, chatId, resumeTurn } = await setUpChat();
  await expect(resumeTurn()).rejects.toMatchObject({ reason: { code: 'turn-not-resumable' } });
  server.reply({ fail: 'wrong-key' }, 'Finished.');
  await sendMessage('Go');
  const run = resumeTurn();
  await expect(resumeTurn()).rejects.toMatchObject({ reason: { code: 'chat-busy' } });
  await run;
  await expect(resumeTurn()).rejects.toMatchObject({ reason: { code: 'turn-not-resumable' } });
  expect([server.requests.length, filterEvents(chats.listEvents(chatId), 'resume').length]).toEqual([2, 1]);
});

test('a resumed turn finishes the `/` and `@` calls that Stop interrupted', async () => {
  const tree = {
    'skills/ship/SKILL.md': createSkillFile('ship', 'Ships.', 'SHIP-BODY'),
    '.env': 'MODE=fast',
  };
  const { chats, chatId, waitForApproval, resumeTurn, getLastRequest } = await setUpChat({
    tree,
    enabledRootIds: ['workspace/skills'],
  });
  chats.send({ chatId, text: '/ship with @.env' });
  await waitForApproval(0);
  await chats.stop(chatId);

  const run = resumeTurn();
  chats.answerApproval(chatId, (await waitForApproval(1)).callId, { verdict: 'once' });
  await run;
  expect(getLastRequest().match(/SHIP-BODY|MODE=/g)).toEqual(['SHIP-BODY', 'MODE=']);
});

test('one revert undoes the edits of every run of a turn', async () => {
  const { workspace, server, chats, chatId, runMutatingTurn, resumeTurn, readFiles } = await setUpChat();
  await runMutatingTurn({ fail: 'wrong-key' });
  chats.setMode(chatId, 'accept-edits');
  server.reply({ calls: [editCall] }, 'Finished.');
  await resumeTurn();
  expect(readFiles()[1]).toBe('one more more');
  await chats.revertFileChanges(chatId, 0);
  expect(readdirSync(workspace.path)).toEqual(['a.txt']);
  expect(readFileSync(join(workspace.path, 'a.txt'), 'utf8')).toBe('one');
});

describe('a rewind', () => {
  test('reports the remaining side effects to the model in each later attempt, and reports their revert', async () => {
    const { chats, chatId, runMutatingTurn, sendMessage, getLastRequest } = await setUpChat();
    await runMutatingTurn({ fail: 'wrong-key' });
    const [, secondMessage] = await sendMessage('Go', 0);
    await sendMessage('Go, edited', secondMessage.seq);
    expect(
      getLastRequest().match(
        /Files still changed: \W+runs\.txt\W+a\.txt.*?Commands already run: \W+echo ran/g,
      ),
    ).toHaveLength(1);

    await chats.revertFileChanges(chatId, 0);
    await sendMessage('And now?');
    expect(getLastRequest()).toMatch(/undid your changes.*a\.txt/);
  });

  test('omits the files that were reverted first', async () => {
    const { chats, chatId, runMutatingTurn, sendMessage, getLastRequest } = await setUpChat();
    await runMutatingTurn({ fail: 'wrong-key' });
    await chats.revertFileChanges(chatId, 0);
    const [rewind] = await sendMessage('Go', 0);
    expect(rewind.sideEffects).toEqual({ paths: [], commands: [COMMAND] });
    expect(getLastRequest()).not.toContain('a.txt');
  });
});

test.each(['Stop', 'a crash', 'a failed request'])(
  'after %s, a parent is told what its sub-agent changed',
  async (cause) => {
    const { server, sendMessage, approveCalls, waitForApproval, chats, chatId, store, workspace } =
      await setUpChat();
    const pendingCall = createToolCall('shell', { command: 'echo never', unconfined: true });
    server.reply({ calls: [createToolCall('task', { prompt: 'Work' })] }, 'Finished.');
    server.setSubAgentReplies(
      'Work',
      mutatingReply,
      cause === 'a failed request' ? { fail: 'wrong-key' } : { calls: [pendingCall] },
    );
    const run = sendMessage('Go');
    await approveCalls(2);
    let resumedId = chatId;
    if (cause !== 'a failed request') {
      await waitForApproval(2);
      if (cause === 'a crash') {
        resumedId = chats.create(workspace.id).id;
        store.chats.saveEvents(resumedId, chats.listEvents(chatId));
        chats.recoverInterruptedRuns();
      }
      await chats.stop(chatId);
      chats.resume(resumedId);
    }
    await run;
    await vi.waitUntil(() => getReplyText(chats.listEvents(resumedId)) === 'Finished.');

    const [{ output }] = getToolResults(chats.listEvents(resumedId));
    expect(output).toMatch(
      /Files that it changed: "runs\.txt", "a\.txt"\. Commands that it ran: "echo ran >> runs\.txt"\.$/,
    );
    expect(server.requests.at(-1).raw).toContain('Files that it changed');
  },
);

describe('Continue after a revert', () => {
  test('tells the model that its reply was interrupted, and what was reverted', async () => {
    const { server, chats, chatId, runMutatingTurn, resumeTurn, getLastRequest } = await setUpChat();
    await runMutatingTurn({ text: 'FIRST-HALF', fail: 'broken-stream' });
    await chats.revertFileChanges(chatId, 0);
    await resumeTurn();
    expect(getLastRequest()).toMatch(new RegExp(`FIRST-HALF.*${RESUME_NOTICE}.*undid your changes`));
    expect(server.rejections).toEqual([]);
  });

  test('sends the file of an `@` mention that Stop interrupted', async () => {
    const tree = { 'a.txt': 'one', '.env': 'MODE=fast' };
    const { chats, chatId, runMutatingTurn, waitForApproval, resumeTurn, getLastRequest } = await setUpChat({
      tree,
    });
    await runMutatingTurn('Done.');
    chats.send({ chatId, text: 'Check @.env' });
    await waitForApproval(2);
    await chats.stop(chatId);
    await chats.revertFileChanges(chatId, 0);

    const run = resumeTurn();
    chats.answerApproval(chatId, (await waitForApproval(3)).callId, { verdict: 'once' });
    await run;
    expect(getLastRequest()).toMatch(/MODE=.*Check @\.env.*undid your changes/);
  });
});
