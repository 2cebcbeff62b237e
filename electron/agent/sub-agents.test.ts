import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import {
  createToolCall,
  PROVIDER_KINDS,
  filterEvents,
  getToolResults,
  createTempChat,
} from '../../tests/support/services/chat.ts';
import { MAX_CONCURRENT_TASKS } from './tools/task.ts';

const libraryOptions = {
  tree: {
    'skills/python/SKILL.md': createSkillFile('python', 'Checks Python.', 'PYTHON-BODY'),
    'skills/deploy/SKILL.md': '---\nname: deploy\ndisable-model-invocation: true\n---\nDEPLOY-BODY',
    'a.txt': 'FILE-TEXT',
  },
  enabledRootIds: ['workspace/skills'],
};
const createTaskCall = (prompt, skills?) => createToolCall('task', { prompt, skills });

test.each(PROVIDER_KINDS)(
  'a %s sub-agent starts with only its skills and prompt, and returns only its report',
  async (kind) => {
    const { server, sendMessage } = await createTempChat({ kind, ...libraryOptions });
    server.reply({ calls: [createTaskCall('Check src', ['python'])] }, 'Done.');
    server.setSubAgentReplies(
      'Check src',
      { text: 'CHATTER', calls: [createToolCall('read', { path: 'a.txt' })] },
      'THE-REPORT',
    );

    const events = await sendMessage('/python PARENT-REQUEST');

    const [, firstRequest, secondRequest, lastRequest] = server.requests;
    expect(server.requests.map(({ from }) => from)).toEqual(['agent', 'sub-agent', 'sub-agent', 'agent']);
    expect(firstRequest.raw).toMatch(/Checks Python\./);
    expect(firstRequest.raw).toMatch(/PYTHON-BODY.*Check src/);
    expect(firstRequest.raw).not.toContain('PARENT-REQUEST');
    expect(secondRequest.raw).toContain('FILE-TEXT');
    expect(lastRequest.raw).toContain('THE-REPORT');
    expect(lastRequest.raw).not.toMatch(/CHATTER|FILE-TEXT/);
    const subAgentEvents = events.filter(({ agent }) => agent);
    expect([subAgentEvents[0], subAgentEvents.at(-1)]).toMatchObject([
      { type: 'user', text: 'Check src' },
      { outcome: 'done' },
    ]);
  },
);

test('tasks run concurrently up to the limit, the rest are queued, and duplicate call ids are made unique', async () => {
  const { server, sendMessage } = await createTempChat(libraryOptions);
  const replyDeferred = Promise.withResolvers();
  const prompts = Array.from({ length: MAX_CONCURRENT_TASKS + 2 }, (_, index) => `Job ${index}`);
  server.reply({ calls: prompts.map((prompt) => createTaskCall(prompt)) }, 'Done.');
  const readCall = { ...createToolCall('read', { path: 'a.txt' }), id: 'call_0' };
  for (const prompt of prompts)
    server.setSubAgentReplies(prompt, { calls: [readCall], hold: replyDeferred.promise }, `${prompt}!`);

  const run = sendMessage('Go');
  await vi.waitUntil(() => server.getMaxConcurrency() >= MAX_CONCURRENT_TASKS);
  replyDeferred.resolve(undefined);
  const events = await run;

  expect(server.getMaxConcurrency()).toBe(MAX_CONCURRENT_TASKS);
  expect(getToolResults(events).map(({ output }) => output)).toEqual(prompts.map((prompt) => `${prompt}!`));
  expect(new Set(filterEvents(events, 'tool-call').map(({ callId }) => callId)).size).toBe(
    prompts.length * 2,
  );
});

test('a task that fails or names an unavailable skill does not affect other tasks', async () => {
  const { server, sendMessage } = await createTempChat(libraryOptions);
  server.reply(
    {
      calls: [createTaskCall('Break'), createTaskCall('Ship', ['deploy']), createTaskCall('Work')],
    },
    'Done.',
  );
  server.setSubAgentReplies('Break', { fail: 'no-finish' });
  server.setSubAgentReplies('Work', 'Worked.');

  const events = await sendMessage('Go');

  expect(getToolResults(events)).toMatchObject([
    { status: 'failed', output: expect.stringContaining('connection was lost') },
    { status: 'failed' },
    { status: 'completed', output: 'Worked.' },
  ]);
  expect(events.at(-1)).toMatchObject({ outcome: 'done' });
});

test('a sub-agent cannot start a task, and its prompt has none of the user’s permissions', async () => {
  const { server, sendMessage } = await createTempChat(libraryOptions);
  server.reply({ calls: [createTaskCall('Run /deploy on @a.txt')] }, 'Done.');
  server.setSubAgentReplies('Run', { calls: [createTaskCall('Deeper')] }, 'No.');
  await sendMessage('Go');
  expect(server.requests[2].raw).toContain('There is no tool named');
  expect(server.requests[2].raw).not.toMatch(/DEPLOY-BODY|FILE-TEXT/);
});

async function runUntilApproval() {
  const app = await createTempChat(libraryOptions);
  app.server.reply({ calls: [createTaskCall('Write')] }, 'Done.');
  app.server.setSubAgentReplies(
    'Write',
    { calls: [createToolCall('write', { path: 'b.txt', content: 'new' })] },
    'Written.',
  );
  const run = app.sendMessage('Go');
  const approval = await vi.waitUntil(() => filterEvents(app.chats.listEvents(app.chatId), 'approval')[0]);
  return { ...app, run, approval, file: join(app.workspace.path, 'b.txt') };
}

test('a sub-agent waits for the user’s approval', async () => {
  const { chats, chatId, run, approval, file } = await runUntilApproval();
  expect([typeof approval.agent, existsSync(file)]).toEqual(['string', false]);
  chats.answerApproval(chatId, approval.callId, { verdict: 'once' });
  await run;
  expect(readFileSync(file, 'utf8')).toBe('new');
});

test('Stop ends running and waiting tasks', async () => {
  const { server, sendMessage, chats, chatId } = await createTempChat(libraryOptions);
  server.reply({ calls: Array.from({ length: MAX_CONCURRENT_TASKS + 1 }, () => createTaskCall('Wait')) });
  server.setSubAgentReplies('Wait', { hold: true });
  const run = sendMessage('Go');
  await vi.waitUntil(() => server.getMaxConcurrency() >= MAX_CONCURRENT_TASKS);
  await chats.stop(chatId);
  const events = await run;
  expect(filterEvents(events, 'run-end').map(({ outcome }) => outcome)).toEqual(
    Array(MAX_CONCURRENT_TASKS + 1).fill('stopped'),
  );
  expect(getToolResults(events).map(({ output }) => output)).toEqual(
    Array(MAX_CONCURRENT_TASKS + 1).fill(expect.stringContaining('stopped')),
  );
  expect(server.requests).toHaveLength(MAX_CONCURRENT_TASKS + 1);
});

test('after a crash at any event, every call and sub-agent is closed once, and the chat can continue', async () => {
  const { chats, chatId, run, approval, store, workspace, server } = await runUntilApproval();
  chats.answerApproval(chatId, approval.callId, { verdict: 'once' });
  const allEvents = await run;
  server.reply('Going on.');

  for (let count = 1; count < allEvents.length; count++) {
    const { id } = chats.create(workspace.id);
    store.chats.saveEvents(id, allEvents.slice(0, count));
    chats.recoverInterruptedRuns();
    chats.recoverInterruptedRuns();
    const events = chats.listEvents(id);
    expect(events.at(-1)).toEqual({
      type: 'run-end',
      outcome: 'interrupted',
      seq: events.length - 1,
      at: allEvents[count - 1].at,
    });
    expect(filterEvents(events, 'tool-result')).toHaveLength(filterEvents(events, 'tool-call').length);
    expect(filterEvents(events, 'run-end')).toHaveLength(filterEvents(events, 'user').length);
    expect(JSON.stringify(events).includes('did nothing')).toBe(allEvents[count - 1].type === 'approval');

    chats.send({ chatId: id, text: 'Go on' });
    await vi.waitUntil(() => chats.listEvents(id).at(-1)?.outcome === 'done');
  }
});

test('sub-agents’ edits of one file are serialized, so that no approved edit is refused as stale', async () => {
  const { chats, chatId, server, sendMessage, workspace } = await createTempChat({ tree: { a: 'one two' } });
  const words = ['one', 'two'];
  for (const oldText of words)
    server.setSubAgentReplies(
      `Shout ${oldText}`,
      { calls: [createToolCall('edit', { path: 'a', old: oldText, new: oldText.toUpperCase() })] },
      'Done.',
    );
  server.reply({ calls: words.map((word) => createToolCall('task', { prompt: `Shout ${word}` })) }, 'Done.');
  const completion = sendMessage('Go');
  const getLoggedEvents = (type) => filterEvents(chats.listEvents(chatId), type);
  await vi.waitUntil(() => getLoggedEvents('step-end').length === 3);
  for (const index of words.keys()) {
    const { callId } = await vi.waitUntil(() => getLoggedEvents('approval')[index]);
    chats.answerApproval(chatId, callId, { verdict: 'once' });
  }
  await completion;
  expect(readFileSync(join(workspace.path, 'a'), 'utf8')).toBe('ONE TWO');
});
