import { describe, expect, test, vi } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import {
  startHttpServer,
  readDataBytes,
  API_KEY,
  PROVIDER_KINDS,
  filterEvents,
  getReplyText,
  createTempChat,
  startTempServer,
} from '../../tests/support/services/chat.ts';

const createFailedRunEnd = (code: string) => ({ type: 'run-end', outcome: 'failed', error: { code } });
const libraryOptions = {
  tree: { 'skills/a/SKILL.md': createSkillFile('a') },
  enabledRootIds: ['workspace/skills'],
};

describe.each(PROVIDER_KINDS)('in the %s format', (kind) => {
  test.each([
    ['wrong-key', 'key-wrong'],
    ['rate-limit', 'rate-limited'],
    ['unknown-model', 'model-unknown'],
    ['context-overflow', 'context-overflow'],
    ['server-error', 'server-failed'],
  ] as const)(
    '%s fails with %s, stores the message, and does not expose the key',
    async (failureKind, code) => {
      const { server, sendMessage, notices, locations } = await createTempChat({ kind });
      server.reply({ fail: failureKind }, 'Back again.');

      const retryCount = failureKind === 'rate-limit' || failureKind === 'server-error' ? 2 : 0;
      expect(await sendMessage('First try')).toMatchObject([
        { type: 'user', text: 'First try' },
        ...Array(retryCount).fill({ type: 'activity', activity: { kind: 'retrying', error: { code } } }),
        createFailedRunEnd(code),
      ]);
      expect(JSON.stringify(notices) + readDataBytes(locations.data)).not.toContain(API_KEY);

      expect(getReplyText(await sendMessage('Second try'))).toBe('Back again.');
      expect(server.requests.at(-1)?.raw).toContain('First try');
    },
  );

  test.each([
    ['broken-stream', 'stream-broken'],
    ['no-finish', 'stream-broken'],
    ['error-event', 'server-failed'],
    ['output-limit', 'reply-cut'],
  ] as const)('%s fails with %s, and stores the partial reply', async (failureKind, code) => {
    const { server, sendMessage } = await createTempChat({ kind });
    server.reply({ text: 'The first half of', fail: failureKind }, 'the answer.');

    const events = await sendMessage('Go');
    expect(events.at(-1)).toMatchObject(createFailedRunEnd(code));
    expect(getReplyText(events)).toBe('The first half of');

    expect(getReplyText(await sendMessage('Go on'))).toBe('the answer.');
    expect(server.requests[1].raw).toContain('The first half of');
  });

  test('the error names an unreachable server, and a retry succeeds with a reachable one', async () => {
    const { server, sendMessage, providers, provider } = await createTempChat({ kind });
    await server.close();
    const [message, runEnd] = await sendMessage('Anyone there?');
    expect(runEnd).toMatchObject(createFailedRunEnd('server-unreachable'));
    expect(runEnd).toMatchObject({ error: { params: { server: new URL(server.url).host } } });

    await providers.save({ ...provider, baseUrl: (await startTempServer(['Here.'])).url, apiKey: API_KEY });
    expect(getReplyText(await sendMessage('Anyone there?', message.seq))).toBe('Here.');
  });

  test('an HTML response fails with address-not-an-api', async () => {
    const { sendMessage, providers, provider } = await createTempChat({ kind });
    const baseUrl = await startHttpServer((_, response) =>
      response.writeHead(200, { 'content-type': 'text/html' }).end(),
    );
    await providers.save({ ...provider, baseUrl, apiKey: API_KEY });
    expect((await sendMessage('Hi')).at(-1)).toMatchObject(createFailedRunEnd('address-not-an-api'));
  });

  test('the server’s error message is extracted from each common body format', async () => {
    const { sendMessage, providers, provider } = await createTempChat({ kind });
    const detail = 'Insufficient balance';
    for (const body of [{ error: { message: detail } }, { error: detail }, { message: detail }]) {
      const baseUrl = await startHttpServer((_, response) =>
        response.writeHead(402).end(JSON.stringify(body)),
      );
      await providers.save({ ...provider, baseUrl, apiKey: API_KEY });
      expect((await sendMessage('Hi')).at(-1)).toMatchObject({
        error: { code: 'server-failed', params: { detail } },
      });
    }
  });

  test('stop stores the partial reply', async () => {
    const { server, sendMessage, chats, chatId } = await createTempChat({ kind });
    server.reply({ text: 'Once upon a', hold: true }, 'time.');
    const run = sendMessage('A story');
    await expect.poll(() => getReplyText(chats.listEvents(chatId))).toBe('Once upon a');

    await chats.stop(chatId);

    expect(chats.listEvents(chatId).at(-1)).toMatchObject({ type: 'run-end', outcome: 'stopped' });
    expect(getReplyText(await run)).toBe('Once upon a');
    expect(getReplyText(await sendMessage('Go on'))).toBe('time.');
    expect(server.requests[1].raw).toContain('Once upon a');
  });

  test('a chat can continue after a stream that breaks following a tool call', async () => {
    const { server, sendMessage } = await createTempChat({ kind, ...libraryOptions });
    server.reply({ reasoning: 'Hmm.', text: 'Loading.', load: ['a'], fail: 'broken-stream' }, 'Fine.');
    const events = await sendMessage('Go');
    expect(events.at(-1)).toMatchObject(createFailedRunEnd('stream-broken'));
    expect(filterEvents(events, 'tool-result')).toEqual([]);
    expect(getReplyText(await sendMessage('Again'))).toBe('Fine.');
  });

  test('a reply with only reasoning fails with reply-empty', async () => {
    const { server, sendMessage } = await createTempChat({ kind });
    server.reply({ reasoning: 'Hmm.' }, 'Fine.');
    expect((await sendMessage('Go')).at(-1)).toMatchObject(createFailedRunEnd('reply-empty'));
    expect(getReplyText(await sendMessage('Again'))).toBe('Fine.');
  });
});

test('an immediate stop sends no request', async () => {
  const { server, chats, chatId } = await createTempChat();
  chats.send({ chatId, text: 'Never mind' });
  await chats.stop(chatId);
  expect(chats.listEvents(chatId)).toMatchObject([{ type: 'user' }, { outcome: 'stopped' }]);
  expect(server.requests).toEqual([]);
});

test('stop ends a run before the server has responded', async () => {
  const { server, chats, chatId } = await createTempChat();
  server.reply({ hold: true });
  chats.send({ chatId, text: 'Hello?' });
  await vi.waitUntil(() => server.requests.length > 0);
  await chats.stop(chatId);
  expect(chats.listEvents(chatId)).toMatchObject([{ type: 'user' }, { outcome: 'stopped' }]);
});

test('a failure after a skill load retains the tool result', async () => {
  const { server, sendMessage } = await createTempChat(libraryOptions);
  server.reply({ text: 'Loading.', load: ['a'] }, { fail: 'rate-limit' });
  const events = await sendMessage('Go');
  expect(getReplyText(events)).toBe('Loading.');
  expect(events.filter(({ type }) => type !== 'activity').slice(-2)).toMatchObject([
    { type: 'tool-result', status: 'completed' },
    createFailedRunEnd('rate-limited'),
  ]);
});

test('an overflow that an attachment without a path causes names that attachment', async () => {
  const { server, chats, chatId } = await createTempChat();
  server.reply({ fail: 'context-overflow' });
  const createAttachment = (name, size) => ({ kind: 'text', name, text: 'word '.repeat(size) });

  chats.send({
    chatId,
    text: 'Read',
    attachments: [createAttachment('note.txt', 5), createAttachment('big.log', 20_000)],
  });
  await expect
    .poll(() => chats.listEvents(chatId).at(-1).error)
    .toMatchObject({
      code: 'attachments-overflow',
      params: { names: 'big.log', limit: 8192 },
    });
});

test('with the placeholder key `1`, the digits of an error stay readable', async () => {
  const { sendMessage, providers, provider } = await createTempChat();
  const detail = 'Error 1101: 1 of 11 replicas is up';
  const baseUrl = await startHttpServer((_, response) =>
    response.writeHead(400).end(JSON.stringify({ error: detail })),
  );
  await providers.save({ ...provider, baseUrl, apiKey: '1' });
  expect((await sendMessage('Hi')).at(-1)).toMatchObject({ error: { params: { detail } } });
});

test('a request that is sent again after an overflow or a refused image has a retry event', async () => {
  const { server, sendMessage } = await createTempChat();
  await sendMessage('One');
  server.reply({ fail: 'no-images' }, { fail: 'context-overflow' }, 'A summary.', 'Done.');
  const events = await sendMessage('Two', undefined, [
    { kind: 'image', name: 'a.png', mediaType: 'image/png', data: 'AAAA' },
  ]);
  expect(
    filterEvents(events, 'activity').map(({ activity }) => [activity.kind, activity.error.code]),
  ).toEqual([
    ['retrying', 'retry-without-images'],
    ['retrying', 'retry-after-overflow'],
  ]);
  expect(getReplyText(events)).toBe('Done.');
});
