import { describe, expect, test } from 'vitest';
import {
  createLoopbackTransport,
  filterEvents,
  getReplyText,
  createTempChat,
  startTempServer,
} from '../../../tests/support/services/chat.ts';
import { createHostedModel } from './hosted-model.ts';

const { signal } = new AbortController();

async function loadModel(service, host, statedWindow?: number) {
  const server = await startTempServer(undefined, { service, host });
  const model = createHostedModel(
    { kind: 'openai-compatible', baseUrl: server.url },
    'test-model',
    statedWindow,
  );
  return { server, model, info: await model.load(signal) };
}

test.each([
  ['ollama', {}, undefined, 16_384],
  ['ollama', { loadedContext: 4_096 }, undefined, 16_384],
  ['ollama', { loadedContext: 32_768 }, undefined, 32_768],
  ['ollama', { trainedContext: 8_192 }, undefined, 8_192],
  ['ollama', { modelfileParameters: 'stop "x"\nnum_ctx        6000' }, undefined, 6_000],
  ['ollama', { modelfileParameters: 'num_ctx 6000' }, 24_000, 24_000],
  ['ollama', {}, 1_000_000, 40_960],
  ['lmstudio', { loadedContext: 9_000 }, undefined, 9_000],
  ['lmstudio', { loadedContext: 9_000 }, 32_000, 9_000],
  ['lmstudio', {}, undefined, 4_096],
  ['llamacpp', { loadedContext: 12_288 }, undefined, 12_288],
  ['llamacpp', { loadedContext: 12_288 }, 8_000, 8_000],
])(
  '%s with %j and a stated size of %s has a context of %i',
  async (service, host, statedWindow, contextWindow) => {
    expect((await loadModel(service, host, statedWindow)).info).toEqual({
      contextWindow,
      parameterCount: 4e9,
    });
  },
);

test('LM Studio without /api/v1 reports its loaded size through /api/v0', async () => {
  const { info } = await loadModel('lmstudio', { hasLegacyApi: true, loadedContext: 6_000 });
  expect(info.contextWindow).toBe(6_000);
});

test('LM Studio gets one load request, and only if the model is not loaded', async () => {
  const { server, model } = await loadModel('lmstudio', {});
  await model.load(signal);
  expect(server.requests.map(({ body }) => body.max_tokens)).toEqual([1]);
  expect((await loadModel('lmstudio', { loadedContext: 8_192 })).server.requests).toEqual([]);
});

test('an aborted detection is repeated by the next load', async () => {
  const server = await startTempServer(undefined, { service: 'ollama' });
  const model = createHostedModel({ kind: 'openai-compatible', baseUrl: server.url }, 'test-model');
  await expect(model.load(AbortSignal.abort())).rejects.toThrow(/aborted/);
  expect((await model.load(signal)).contextWindow).toBe(16_384);
});

test('a hosted API without native endpoints is probed once', async () => {
  const server = await startTempServer();
  const baseUrl = 'https://generic.example/v1';
  const transport = createLoopbackTransport(baseUrl, server.url);
  for (const modelId of ['test-model', 'other-model']) {
    expect(
      await createHostedModel({ kind: 'openai-compatible', baseUrl, transport }, modelId).load(signal),
    ).toEqual({});
  }
  expect(server.modelListRequests).toHaveLength(1);
});

describe('Ollama', () => {
  test('is sent the reported context window and truncate: false', async () => {
    const { server, sendMessage } = await createTempChat({ service: 'ollama' });
    const events = await sendMessage('word '.repeat(6_000));
    expect(filterEvents(events, 'step-end')).toMatchObject([
      { contextWindow: 16_384, windowSource: 'stated' },
    ]);
    expect(server.requests[0].body).toMatchObject({
      options: { num_ctx: 16_384 },
      truncate: false,
      shift: false,
    });
    expect(server.requests[0].body).not.toHaveProperty('think');
    expect(server.host.truncationCount).toBe(0);
  });

  test('rejects an oversized prompt that passed the estimate, and the error has the context size', async () => {
    const { server, sendMessage } = await createTempChat({ service: 'ollama', contextWindow: 4_096 });
    // The loopback server counts JSON escapes, so its token count for quotes is twice the estimate.
    const events = await sendMessage('"'.repeat(7_000));
    expect(server.rejections).toHaveLength(1);
    expect(events.at(-1)).toMatchObject({ error: { code: 'context-overflow', params: { limit: 4_096 } } });
  });

  test('gets a message with only an image', async () => {
    const { server, chats, chatId } = await createTempChat({ service: 'ollama' });
    const image = { kind: 'image', name: 'dot.png', mediaType: 'image/png', data: 'iVBORw0KGgo=' } as const;
    // As in a chat stored by version 0.1.0, the attachment has no path to list.
    chats.send({ chatId, text: '', attachments: [image] });
    await expect.poll(() => getReplyText(chats.listEvents(chatId))).toBe('Hello.');
    expect(server.requests[0].body.messages.at(-1)).toEqual({
      role: 'user',
      content: '',
      images: [image.data],
    });
  });
});

test.each(['ollama', 'lmstudio', 'llamacpp'] as const)(
  'a message that exceeds the context of %s fails with its size',
  async (service) => {
    const { server, sendMessage } = await createTempChat({
      service,
      host: { trainedContext: 4_096, loadedContext: 4_096 },
    });
    const events = await sendMessage('word '.repeat(6_000));
    expect(events.at(-1)).toMatchObject({ error: { code: 'context-overflow', params: { limit: 4_096 } } });
    expect(server.host.truncationCount).toBe(0);
  },
);
