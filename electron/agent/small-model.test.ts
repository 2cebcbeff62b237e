import { expect, test } from 'vitest';
import { createSkillFile, writeTree } from '../../tests/support/files/tree.ts';
import {
  createToolCall,
  filterEvents,
  getReplyText,
  createTempChat,
} from '../../tests/support/services/chat.ts';
import { formatChatAsMarkdown } from '../chats/export.ts';

const EXPENSES_ID = 'workspace/skills/expenses';
const EXPENSES_DESCRIPTION = 'The travel expense policy. Use for claiming meals, taxis and hotels.';
const EXPENSES_REQUEST = 'What can I claim for meals and taxis when I travel?';
const tree = {
  'skills/expenses/SKILL.md': createSkillFile(
    'expenses',
    EXPENSES_DESCRIPTION,
    'Meals are refunded up to 47 euros.\n',
  ),
  'skills/roses/SKILL.md': createSkillFile('roses', 'Prunes garden shrubs: roses.', 'Cut above a bud.\n'),
  'skills/hedges/SKILL.md': createSkillFile('hedges', 'Prunes garden shrubs: hedges.', 'Cut in June.\n'),
  'skills/payroll/SKILL.md':
    '---\nname: payroll\ndescription: Pays salaries and wages.\ndisable-model-invocation: true\n---\nPay.\n',
  'skills/expenses/rates.md': 'Hotels: 120 euros.\n',
  'notes.txt': 'Buy milk.\n',
};

async function createChat(modelId = 'test-350m') {
  const chat = await createTempChat({ tree, enabledRootIds: ['workspace/skills'] });
  const selectModel = (id) => chat.chats.setModel(chat.chatId, { providerId: chat.provider.id, modelId: id });
  selectModel(modelId);
  const getBody = (index = -1) => chat.server.requests.at(index).body;
  const getToolNames = (index = -1) => (getBody(index).tools ?? []).map((tool) => tool.function.name);
  return { ...chat, sendMessage: chat.sendMessage, selectModel, getBody, getToolNames };
}

test('the ranker loads a clear best match, labels the load, and sends it as a tool result', async () => {
  const { sendMessage, getBody, getToolNames, server } = await createChat();
  const events = await sendMessage(EXPENSES_REQUEST);

  expect(filterEvents(events, 'tool-call')).toMatchObject([
    { tool: 'skill', input: { id: EXPENSES_ID }, by: 'ranker' },
  ]);
  expect(getBody().messages.map(({ role }) => role)).toEqual(['system', 'user', 'assistant', 'tool']);
  expect(getBody().messages[1].content).toBe(EXPENSES_REQUEST);
  expect(JSON.parse(getBody().messages[3].content)).toMatchObject({
    content: expect.stringContaining('47 euros'),
    next: expect.stringContaining('not the answer'),
  });
  expect(getToolNames()).toEqual(['skill']);
  expect(server.requests[0].raw).not.toContain('roses');
  expect(formatChatAsMarkdown('Trip', events, 'en')).toContain('loaded by the ranker');
});

test('with ranker loads disabled, the model chooses from an enum', async () => {
  const { sendMessage, getBody, server, store } = await createChat();
  store.settings.update({ rankerLoads: false });
  server.reply({ load: [EXPENSES_ID] }, '47 euros.');
  const events = await sendMessage(EXPENSES_REQUEST);

  expect(getBody(0).tools).toMatchObject([
    {
      function: {
        name: 'skill',
        description: expect.stringContaining(EXPENSES_DESCRIPTION),
        parameters: { properties: { id: { enum: [EXPENSES_ID] } } },
      },
    },
  ]);
  expect(filterEvents(events, 'tool-call')).toMatchObject([{ by: 'model' }]);
  expect(getBody(1).tools[0].function.parameters.properties.id.enum).toEqual([
    EXPENSES_ID,
    `${EXPENSES_ID}/rates.md`,
  ]);
  expect(getReplyText(events)).toBe('47 euros.');
});

test('close matches are left to the model', async () => {
  const { sendMessage, getBody } = await createChat();
  const events = await sendMessage('How should I prune my garden shrubs?');
  expect(filterEvents(events, 'tool-call')).toEqual([]);
  expect(getBody().tools[0].function.parameters.properties.id.enum.toSorted()).toEqual([
    'workspace/skills/hedges',
    'workspace/skills/roses',
  ]);
});

test.each([
  'Why is the sky blue?',
  'Write a short message with a list of three things.',
  'Pay the salaries and wages.',
])('no skill and no tool is offered for %j', async (message) => {
  const { sendMessage, getToolNames } = await createChat();
  const events = await sendMessage(message);
  expect(filterEvents(events, 'tool-call')).toEqual([]);
  expect(getToolNames()).toEqual([]);
});

test('a skill is loaded again only after it has changed, and never in addition to one that the user invoked', async () => {
  const { sendMessage, workspace } = await createChat();
  const getCallers = async (message) =>
    filterEvents(await sendMessage(message), 'tool-call').map(({ by }) => by);
  expect(await getCallers(`/roses ${EXPENSES_REQUEST}`)).toEqual(['person']);
  expect(await getCallers(EXPENSES_REQUEST)).toEqual(['ranker']);
  expect(await getCallers(EXPENSES_REQUEST)).toEqual([]);
  writeTree(workspace.path, {
    'skills/expenses/SKILL.md': createSkillFile('expenses', EXPENSES_DESCRIPTION, 'Meals: 52 euros.\n'),
  });
  expect(await getCallers(EXPENSES_REQUEST)).toEqual(['ranker']);
});

test.each([
  ['test-350m', 'Summarize notes.txt', ['read', 'glob', 'write', 'shell']],
  ['test-350m', '列出这里的文件', ['read', 'glob', 'write', 'shell']],
  ['test-1.7b', 'Hello', ['read', 'glob', 'grep', 'write', 'edit', 'shell']],
])('the tools of %s for %j', async (modelId, message, expectedNames) => {
  const { sendMessage, getToolNames } = await createChat(modelId);
  await sendMessage(message);
  expect(getToolNames()).toEqual(expectedNames);
});

test('a capable model sees the list and chooses itself, also after a load by the ranker', async () => {
  const { sendMessage, selectModel, getBody, getToolNames } = await createChat();
  await sendMessage(EXPENSES_REQUEST);
  selectModel('test-8b');
  const events = await sendMessage('How should I prune my roses?');

  expect(filterEvents(events, 'tool-call')).toEqual([]);
  const [systemMessage, firstMessage] = getBody().messages;
  expect(systemMessage.content).toContain('workspace/skills/roses');
  expect(firstMessage.content).toMatch(/^<loaded_skill>.*47 euros/s);
  expect(getToolNames()).toContain('task');
  expect(getBody().max_tokens).toBeUndefined();
});

test('a model that repeats a call gets no tools in the next request', async () => {
  const { sendMessage, server, getToolNames } = await createChat();
  server.reply(({ body }) =>
    body.tools ? { calls: [createToolCall('read', { path: 'notes.txt' })] } : 'Milk.',
  );
  expect(getReplyText(await sendMessage('Summarize notes.txt'))).toBe('Milk.');
  expect(server.requests).toHaveLength(3);
  expect(getToolNames()).toEqual([]);
});

test.each([
  ['text', { content: 'It is a very good idea. '.repeat(100) }],
  ['reasoning', { reasoning_content: 'Wait, let me check again. '.repeat(100) }],
  [
    'a tool argument',
    {
      tool_calls: [
        { index: 0, id: 'a', function: { name: 'read', arguments: `{"path":"${'notes/'.repeat(99)}` } },
      ],
    },
  ],
])('a reply that loops in %s is stopped, and its request is closed', async (_name, delta) => {
  const { sendMessage, server, getBody } = await createChat();
  const responseCloseDeferred = Promise.withResolvers();
  server.reply({
    respond(response) {
      response.once('close', responseCloseDeferred.resolve);
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta }] })}\n\n`);
    },
  });
  const events = await sendMessage('Summarize notes.txt');
  expect(events.at(-1)).toMatchObject({ outcome: 'failed', error: { code: 'reply-looping' } });
  expect(filterEvents(events, 'tool-result')).toEqual([]);
  expect(getBody().max_tokens).toBe(1024);
  await responseCloseDeferred.promise;
});
