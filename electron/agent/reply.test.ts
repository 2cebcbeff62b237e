import { once } from 'node:events';
import { request } from 'node:http';
import { Readable } from 'node:stream';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { getReplyText, PROVIDER_KINDS, startTempServer } from '../../tests/support/services/chat.ts';
import { createHostedModel } from '../providers/hosted/hosted-model.ts';
import { streamReply } from './reply.ts';

const MINUTE_MS = 60_000;
const encodeEvent = (event: object) => `data: ${JSON.stringify(event)}\n\n`;

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] }));
afterEach(() => void vi.useRealTimers().unstubAllEnvs());

/** Starts a reply. Its requests use `node:http`, since the fake clock would also fire the timeouts of `fetch`. */
async function startReply(
  replies,
  { kind = 'openai-compatible', service, transport = requestWithoutTimeouts } = {},
) {
  const server = await startTempServer(replies, { service, host: { loadedContext: 8_192 } });
  const model = createHostedModel({ kind, baseUrl: server.url, transport }, 'test-model');
  const controller = new AbortController();
  const { signal } = controller;
  await model.load?.(signal);
  const messages = [{ role: 'user' as const, content: 'Go' }];
  const events = streamReply({ model, instructions: 'Help.', messages, tools: [], signal });
  return { server, events, controller };
}

async function requestWithoutTimeouts(url, { method, headers, body, signal }) {
  const clientRequest = request(url, { method, headers: Object.fromEntries(new Headers(headers)), signal });
  const [incomingMessage] = await once(clientRequest.on('error', () => {}).end(body), 'response');
  return new Response(Readable.toWeb(incomingMessage), {
    status: incomingMessage.statusCode,
    headers: incomingMessage.headers,
  });
}

/** A scripted reply that exposes the open response to the test. */
function createOpenReply() {
  const { promise, resolve } = Promise.withResolvers();
  return { reply: { respond: resolve }, responsePromise: promise };
}

describe('retries', () => {
  const details = [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '50s' }];
  const createRateLimitReply = (headers, fields) => ({
    respond: (response) =>
      response
        .writeHead(429, headers)
        .end(JSON.stringify({ error: { code: 429, message: 'Slow down', ...fields } })),
  });

  test.each([
    ['openai-compatible', createRateLimitReply({ 'retry-after': '50' }, {})],
    ['google', createRateLimitReply({}, { status: 'RESOURCE_EXHAUSTED', details })],
  ])(
    '%s reports the retry delay that the server requests, and then retries',
    async (kind, rateLimitReply) => {
      const { server, events } = await startReply([rateLimitReply, 'Done.'], { kind });
      const retryAt = Date.now() + 50_000;
      expect((await events.next()).value).toMatchObject({
        activity: { kind: 'retrying', retryAt, error: { code: 'rate-limited' } },
      });
      const remainingEvents = Array.fromAsync(events);
      await vi.advanceTimersToNextTimerAsync();
      expect(Date.now()).toBe(retryAt);
      expect(getReplyText(await remainingEvents)).toBe('Done.');
      expect(server.requests).toHaveLength(2);
    },
  );

  test('Stop aborts the retry delay, and no further request is sent', async () => {
    const { server, events, controller } = await startReply([
      createRateLimitReply({ 'retry-after': '50' }, {}),
    ]);
    await events.next();
    const pendingEvent = events.next();
    controller.abort();
    await expect(pendingEvent).rejects.toThrow(/aborted/);
    expect(server.requests).toHaveLength(1);
    expect(vi.getTimerCount()).toBe(0);
  });

  describe.each(PROVIDER_KINDS)('a connection to %s', (kind) => {
    test.each([
      ['is reset before the headers', (response) => response.socket.resetAndDestroy(), 'server-unreachable'],
      ['is closed before the headers', (response) => response.destroy(), 'server-unreachable'],
      [
        'is closed after the headers',
        (response) => response.write('\n', () => response.destroy()),
        'stream-broken',
      ],
    ])('that %s is retried', async (_, respond, code) => {
      const { server, events } = await startReply([{ respond }, 'Done.'], { kind });
      expect((await events.next()).value).toMatchObject({ activity: { kind: 'retrying', error: { code } } });
      const remaining = Array.fromAsync(events);
      await vi.advanceTimersByTimeAsync(2_000);
      expect(getReplyText(await remaining)).toBe('Done.');
      expect(server.requests).toHaveLength(2);
    });
  });

  test("a connection that Node's fetch reports as closed is retried", async () => {
    const { events } = await startReply([{ respond: (response) => response.destroy() }], {
      transport: fetch,
    });
    expect((await events.next()).value).toMatchObject({ activity: { kind: 'retrying' } });
  });

  test('an overloaded error in a stream with no output yet is retried', async () => {
    const { events } = await startReply([{ fail: 'error-event' }], { kind: 'anthropic' });
    expect((await events.next()).value).toMatchObject({
      activity: { kind: 'retrying', error: { params: { detail: 'Overloaded' } } },
    });
  });
});

describe('the idle limit', () => {
  const expectIdleError = (promise, seconds: number) =>
    expect(promise).rejects.toMatchObject({ reason: { code: 'server-idle', params: { seconds } } });

  test.each([
    ['nothing', 'openai-compatible', ''],
    ['comments', 'openai-compatible', ': keep-alive\n\n'],
    ['blank lines', 'openai-compatible', '\n'],
    ['empty deltas', 'openai-compatible', encodeEvent({ choices: [{ delta: { content: '' } }] })],
    ['pings', 'anthropic', encodeEvent({ type: 'ping' })],
  ])('ends a request that gets %s, and closes its connection', async (_, kind, keepAlive) => {
    const { reply, responsePromise } = createOpenReply();
    const { events } = await startReply([reply], { kind });
    const errorAssertion = expectIdleError(Array.fromAsync(events), 300);
    const response = await responsePromise;
    const closePromise = once(response, 'close');
    for (let minute = 0; minute < 5; minute++) {
      if (keepAlive) await new Promise((resolve) => response.write(keepAlive, () => setImmediate(resolve)));
      await vi.advanceTimersByTimeAsync(MINUTE_MS);
    }
    await Promise.all([errorAssertion, closePromise]);
  });

  test('is reported after 10 s without output, and is reset by each output chunk', async () => {
    const { reply, responsePromise } = createOpenReply();
    const { server, events } = await startReply([reply]);
    let nextEvent = events.next();
    const response = await responsePromise;
    for (const content of ['One', 'Two', 'Three']) {
      const timeoutAt = Date.now() + 5 * MINUTE_MS;
      await vi.advanceTimersByTimeAsync(10_000);
      expect((await nextEvent).value.activity).toEqual({
        kind: 'waiting',
        server: new URL(server.url).host,
        timeoutAt,
      });
      await vi.advanceTimersByTimeAsync(4 * MINUTE_MS);
      response.write(encodeEvent({ choices: [{ delta: { content } }] }));
      expect((await events.next()).value.activity).toEqual({ kind: 'resumed' });
      expect((await events.next()).value).toMatchObject({ text: content });
      nextEvent = events.next();
    }
    await Promise.all([expectIdleError(events.next(), 300), vi.advanceTimersByTimeAsync(5 * MINUTE_MS)]);
  });

  test.each([
    ['ollama', '', 1_200],
    ['lmstudio', '', 1_200],
    ['llamacpp', '3600', 3_600],
  ])('of %s, with SKILLWRIGHT_IDLE_TIMEOUT=%j, is %i s', async (service, override, seconds) => {
    vi.stubEnv('SKILLWRIGHT_IDLE_TIMEOUT', override);
    const { reply, responsePromise } = createOpenReply();
    const { events } = await startReply([reply], { service });
    const startedAt = Date.now();
    const errorAssertion = expectIdleError(Array.fromAsync(events), seconds);
    await responsePromise;
    await Promise.all([errorAssertion, vi.runAllTimersAsync()]);
    expect(Date.now() - startedAt).toBe(seconds * 1_000);
  });
});
