import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { createSkillFile } from '../../../tests/support/files/tree.ts';
import {
  createToolCall,
  API_KEY,
  filterEvents,
  getReplyText,
  getToolResults,
  createTempChat,
} from '../../../tests/support/services/chat.ts';
import { providerCapabilities } from './capabilities.ts';
import { bindsThinkingToPrefix } from './reasoning.ts';

const CONTEXT_WINDOW = 32_000;
const tree = { 'skills/alpha/SKILL.md': createSkillFile('alpha'), 'a.txt': 'FILE-TEXT\n' };
const readCall = createToolCall('read', { path: 'a.txt' });

/** Sends three messages, with reasoning, parallel calls, a changed skills list and a compaction within a turn. */
async function runConversation(options: Parameters<typeof createTempChat>[0]) {
  const chat = await createTempChat({
    ...options,
    tree,
    enabledRootIds: ['workspace/skills'],
    contextWindow: CONTEXT_WINDOW,
    host: { loadedContext: CONTEXT_WINDOW, parameterCount: 70e9 },
  });
  const { server, sendMessage, workspace } = chat;
  const sendAndExpectReply = async (text: string, expectedReply: string) => {
    const events = await sendMessage(text);
    expect(events.at(-1)).toEqual(expect.objectContaining({ type: 'run-end', outcome: 'done' }));
    expect(getReplyText(events)).toBe(expectedReply);
    return events;
  };

  server.reply(
    {
      reasoning: 'First thought.',
      calls: [createToolCall('skill', { id: 'workspace/skills/alpha' }), readCall],
    },
    { calls: [readCall] },
    { reasoning: 'Second thought.', text: 'One.' },
  );
  const firstEvents = await sendAndExpectReply('First request', 'One.');
  expect(getToolResults(firstEvents).map(({ status }) => status)).toEqual([
    'completed',
    'completed',
    'completed',
  ]);
  expect(filterEvents(firstEvents, 'reasoning').flatMap(({ text }) => text || [])).toEqual([
    'First thought.',
    'Second thought.',
  ]);
  expect(filterEvents(firstEvents, 'step-end')[0].usage).toMatchObject({
    inputTokens: 100,
    outputTokens: 10,
  });
  const replayedRequest = server.requests.at(-1);

  mkdirSync(join(workspace.path, 'skills/beta'));
  writeFileSync(join(workspace.path, 'skills/beta/SKILL.md'), createSkillFile('beta'));
  server.reply(
    { reasoning: 'Third thought.', text: ['Reading. '.repeat(2_000)], calls: [readCall] },
    { reasoning: 'Fourth thought.', calls: [readCall], usage: { inputTokens: CONTEXT_WINDOW * 0.9 } },
    ({ from }) => (from === 'summary' ? 'THE-SUMMARY' : { reasoning: 'Fifth thought.', text: 'Two.' }),
  );
  const secondEvents = await sendAndExpectReply('Second request', `${'Reading. '.repeat(2_000)}Two.`);
  expect(filterEvents(secondEvents, 'compaction')).toMatchObject([{ summary: 'THE-SUMMARY' }]);
  expect(server.requests.at(-1).raw).toContain('workspace/skills/beta');
  expect(server.requests.at(-1).raw).toContain('THE-SUMMARY');

  server.reply({ reasoning: 'Sixth thought.', calls: [readCall] }, 'Three.');
  await sendAndExpectReply('Third request', 'Three.');
  expect(server.host.truncationCount).toBe(0);
  return { ...chat, replayedRequest };
}

/** For each service: a model id, and how the first reply's reasoning must appear in the next request. */
const services = {
  anthropic: ['claude-fable-5-1', '"thinking":"First thought.","signature":"signature-1"'],
  openai: ['gpt-5', '"encrypted_content":"signature-1"'],
  google: ['gemini-3-pro-preview', '"thoughtSignature":"signature-1"'],
  openrouter: ['google/gemini-3-pro-preview', '"signature":"signature-1"'],
  deepseek: ['deepseek-v4-pro', '"reasoning_content":"First thought."'],
  groq: ['openai/gpt-oss-120b', '"reasoning":"First thought."'],
  cerebras: ['gpt-oss-120b', '"reasoning":"First thought."'],
  qwen: ['qwen3-max', '"reasoning_content":"First thought."'],
  ollama: ['test-model', '"thinking":"First thought."'],
  lmstudio: ['test-model', '"reasoning_content":"First thought."'],
  llamacpp: ['test-model', '"reasoning_content":"First thought."'],
  'openai-compatible': ['test-model', '"reasoning_content":"First thought."'],
};

describe('one conversation against strict servers', () => {
  test.each(Object.keys(providerCapabilities))('%s accepts every request', async (service) => {
    const [modelId, expectedReasoning] = services[service];
    const { server, replayedRequest } = await runConversation({ service, modelId });
    expect(server.rejections).toEqual([]);
    expect(replayedRequest.raw).toContain(expectedReasoning);
  });

  test.each([
    ['anthropic', 'claude-opus-5-5'],
    ['anthropic', 'claude-sonnet-5-6'],
    ['anthropic', 'claude-haiku-4-5-20251001'],
    ['deepseek', 'deepseek-reasoner'],
  ] as const)('%s accepts every request for %s', async (service, modelId) => {
    expect((await runConversation({ service, modelId })).server.rejections).toEqual([]);
  });

  test.each([
    { service: 'deepseek', baseUrl: 'https://api.deepseek.com' },
    { service: 'anthropic', kind: 'openai-compatible' },
  ] as const)('a known address selects the service: %j', async (options) => {
    const { server } = await runConversation({ ...options, modelId: services[options.service][0] });
    expect(server.rejections).toEqual([]);
  });

  test.each(['openrouter', 'groq', 'cerebras', 'deepseek'] as const)(
    '%s behind a gateway gets its reasoning in the field that it used',
    async (service) => {
      const [modelId, expectedReasoning] = services[service];
      const { server, replayedRequest } = await runConversation({ service, modelId, baseUrl: 'loopback' });
      expect(replayedRequest.raw).toContain(expectedReasoning);
      // Only a rejection reveals that a gateway requires the field on messages without reasoning.
      expect(server.rejections.length > 0).toBe(service === 'deepseek');
    },
  );

  test('Claude behind OpenRouter gets a retry without the stale thinking blocks', async () => {
    const { server } = await runConversation({ service: 'openrouter', modelId: 'anthropic/claude-opus-5.5' });
    expect(JSON.stringify(server.rejections[0])).toContain('bound to a different conversation');
    expect(server.requests.at(-1).raw).toContain('Sixth thought.');
    expect(server.requests.at(-1).body.cache_control).toEqual({ type: 'ephemeral' });
  });
});

describe('recovery from rejected reasoning', () => {
  test('a server that streams reasoning_content and rejects it in requests is sent none', async () => {
    const { server, sendMessage } = await createTempChat({ tree });
    const body = { error: { message: 'messages.2.reasoning_content: Extra inputs are not permitted' } };
    const rejectReasoning = (reply) => (request) =>
      request.raw.includes('reasoning_content')
        ? { respond: (response) => response.writeHead(422).end(JSON.stringify(body)) }
        : reply;
    const toolCallReply = rejectReasoning({ reasoning: 'Hm.', calls: [readCall] });
    server.reply(toolCallReply, toolCallReply, toolCallReply, rejectReasoning('Done.'));
    expect(getReplyText(await sendMessage('Go'))).toBe('Done.');
    expect(server.requests.map(({ raw }) => raw.includes('Hm.'))).toEqual([false, true, false, false]);
  });

  test('a gateway that rejects block_binding gets a retry without it', async () => {
    const { server, sendMessage } = await createTempChat({
      service: 'anthropic',
      modelId: 'claude-future-7-2',
    });
    expect(getReplyText(await sendMessage('Go'))).toBe('Hello.');
    expect(server.requests.map(({ raw }) => raw.includes('block_binding'))).toEqual([true, false]);
  });

  test.each(['deepseek-v4-pro', 'deepseek-chat'])(
    '%s continues a chat that has no reasoning',
    async (modelId) => {
      const { server, sendMessage, chats, chatId, provider } = await createTempChat({
        service: 'deepseek',
        tree,
      });
      server.reply({ calls: [readCall] }, 'Done.');
      await sendMessage('One');
      chats.setModel(chatId, { providerId: provider.id, modelId });
      expect(getReplyText(await sendMessage('Two'))).toBe('Done.');
      expect(server.requests.at(-1).body.model).toBe(modelId);
      expect(server.rejections).toEqual([]);
    },
  );
});

test.each([
  ['claude-fable-5-1', true],
  ['claude-opus-5-5-20261001', true],
  ['claude-sonnet-6', true],
  ['claude-opus-5', false],
  ['claude-opus-5-20260701', false],
  ['claude-opus-4-8', false],
  ['claude-3-7-sonnet-20250219', false],
])('bindsThinkingToPrefix(%s) is %s', (modelId, expected) => {
  expect(bindsThinkingToPrefix(modelId)).toBe(expected);
});

test('OpenRouter checks the key, and gets cache_control only for Anthropic’s models', async () => {
  const { server, sendMessage, providers, provider } = await createTempChat({
    service: 'openrouter',
    modelId: 'openai/gpt-5',
  });
  await sendMessage('Go');
  expect(server.requests[0].raw).not.toContain('cache_control');
  await expect(providers.testConnection({ ...provider, apiKey: 'wrong-key' })).rejects.toThrow(
    /refused the API key/,
  );
  expect(server.modelListRequests).toEqual([]);
  expect(await providers.testConnection({ ...provider, apiKey: API_KEY })).toHaveLength(2);
});

test.each([
  'https://dashscope.aliyuncs.com/compatible-mode/v1',
  'https://dashscope-intl.aliyuncs.com/compatible-mode/v1',
])('%s names the region as a cause of a rejected key', async (baseUrl) => {
  const { providers, provider } = await createTempChat({ service: 'qwen', baseUrl });
  await expect(providers.testConnection({ ...provider, apiKey: 'another-region' })).rejects.toThrow(/region/);
  expect(await providers.testConnection(provider)).toHaveLength(2);
});

describe.each([undefined, 'loopback'])('OpenRouter’s encrypted reasoning, with baseUrl %s', (baseUrl) => {
  const reasoning_details = [
    { type: 'reasoning.encrypted', id: 'c1', data: 'ENCRYPTED', format: 'google-gemini-v1' },
  ];
  const tool_calls = [
    { index: 0, id: 'c1', type: 'function', function: { name: 'read', arguments: '{"path":"a.txt"}' } },
  ];

  test.each([
    ['with the call', [{ content: 'Reading. ', tool_calls, reasoning_details }]],
    ['after the call', [{ content: 'Reading. ', tool_calls }, { reasoning_details }]],
  ])('is sent back if it arrives %s', async (_, deltas) => {
    const { server, sendMessage, chats, chatId } = await createTempChat({
      service: 'openrouter',
      baseUrl,
      tree,
    });
    const frames = deltas.map((delta) => `data: ${JSON.stringify({ choices: [{ index: 0, delta }] })}\n\n`);
    const { promise: responsePromise, resolve: respond } = Promise.withResolvers();
    server.reply({ respond }, 'Done.');
    const run = sendMessage('One');
    const response = await responsePromise;
    response.write(frames[0]);
    await vi.waitUntil(() => getReplyText(chats.listEvents(chatId)), 20_000);
    response.end(`${frames[1] ?? ''}data: [DONE]\n\n`);
    expect(getReplyText(await run)).toBe('Reading. Done.');
    await sendMessage('Two');
    for (const { body } of server.requests.slice(1))
      expect(body.messages[2]).toMatchObject({ reasoning_details });
  });
});
