import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  createToolCall,
  filterEvents,
  getReplyText,
  getToolResults,
  createTempChat,
} from '../../../tests/support/services/chat.ts';
import { createStreamNormalizer } from './response-stream.ts';
import { wireFormats } from './wire-formats.ts';

const tree = { 'a.txt': 'FILE-TEXT\n' };
const input = { path: 'a.txt' };
const successfulRunEnd = expect.objectContaining({ type: 'run-end', outcome: 'done' });

const chatCompletion = {
  id: 'chat',
  choices: [
    {
      message: {
        role: 'assistant',
        content: '读一下。',
        tool_calls: [
          { id: 'c1', type: 'function', function: { name: 'read', arguments: JSON.stringify(input) } },
        ],
      },
    },
  ],
  usage: { prompt_tokens: 7, completion_tokens: 3, total_tokens: 10 },
};

/** A non-streaming reply with text, a call and usage, in each service's format. */
const nonStreamingReplies = {
  'openai-compatible': chatCompletion,
  openrouter: chatCompletion,
  deepseek: chatCompletion,
  groq: chatCompletion,
  cerebras: chatCompletion,
  anthropic: {
    type: 'message',
    id: 'msg',
    content: [
      { type: 'text', text: '读一下。' },
      { type: 'tool_use', id: 'c1', name: 'read', input },
    ],
    stop_reason: 'tool_use',
    usage: { input_tokens: 7, output_tokens: 3 },
  },
  openai: {
    object: 'response',
    status: 'completed',
    error: null,
    output: [
      { type: 'reasoning', id: 'rs', encrypted_content: 'secret', summary: [{ text: 'Hm.' }] },
      { type: 'message', id: 'msg', content: [{ type: 'output_text', text: '读一下。' }] },
      { type: 'function_call', id: 'fc', call_id: 'c1', name: 'read', arguments: JSON.stringify(input) },
    ],
    usage: { input_tokens: 7, output_tokens: 3 },
  },
  google: {
    candidates: [
      {
        content: {
          role: 'model',
          parts: [
            { text: '读一下。' },
            { functionCall: { name: 'read', args: input }, thoughtSignature: 'signature-1' },
          ],
        },
      },
    ],
    usageMetadata: { promptTokenCount: 7, candidatesTokenCount: 3 },
  },
  ollama: {
    model: 'test-model',
    created_at: '2026-01-01T00:00:00Z',
    message: {
      role: 'assistant',
      content: '读一下。',
      tool_calls: [{ function: { name: 'read', arguments: input } }],
    },
    done: true,
    prompt_eval_count: 7,
    eval_count: 3,
  },
};

describe.each(Object.keys(nonStreamingReplies))('%s', (service) => {
  test('accepts one JSON reply to a streaming request, with any content type and ending', async () => {
    const { server, sendMessage } = await createTempChat({ service, tree });
    const json = JSON.stringify(nonStreamingReplies[service]);
    const prettyJson = JSON.stringify(nonStreamingReplies[service], null, 2);
    const responders = [
      (response) => response.writeHead(200, { 'content-type': 'application/json' }).end(json),
      (response) =>
        response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`\n\n${prettyJson}\n`),
      (response) => response.write(json),
    ];
    for (const respond of responders) {
      server.reply({ respond }, 'Done.');
      const events = await sendMessage('Go');
      expect(events.at(-1)).toEqual(successfulRunEnd);
      expect(getReplyText(events)).toBe('读一下。Done.');
      expect(getToolResults(events)).toMatchObject([{ output: '1\tFILE-TEXT' }]);
      expect(filterEvents(events, 'step-end')[0].usage).toMatchObject({ inputTokens: 7, outputTokens: 3 });
    }
  });

  test.each([
    ['no-finish', 'stream-broken'],
    ['broken-stream', 'stream-broken'],
    ['error-event', 'server-failed'],
  ] as const)('%s after a call ends as %s, keeps the text and runs nothing', async (failureKind, code) => {
    const { server, sendMessage } = await createTempChat({ service, tree });
    server.reply({ text: 'Reading it.', calls: [createToolCall('read', input)], fail: failureKind });
    const events = await sendMessage('Go');
    expect(events.at(-1)).toMatchObject({ outcome: 'failed', error: { code } });
    expect(getReplyText(events)).toBe('Reading it.');
    expect(filterEvents(events, 'tool-result')).toEqual([]);
  });
});

const encodeEvent = (event: object) => `data: ${JSON.stringify(event)}\n\n`;
const textEvent = encodeEvent({ choices: [{ delta: { content: '你好' } }] });
const finishEvent = encodeEvent({ choices: [{ delta: {}, finish_reason: 'stop' }] });
const anthropicEvents = [
  { type: 'message_start', message: { usage: { input_tokens: 1 } } },
  { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
  { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: '你好' } },
  { type: 'content_block_stop', index: 0 },
  { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 1 } },
];

test.each([
  ['[DONE] and no finish reason', 'end', `${textEvent}data: [DONE]\n\n`],
  ['[DONE] on a connection that stays open', 'write', `${textEvent}${finishEvent}data: [DONE]\n\n`],
  ['a finish reason on a connection that stays open', 'write', textEvent + finishEvent],
  ['a finish reason, then a dropped connection', 'drop', textEvent + finishEvent],
  ['no blank line after the last event', 'end', textEvent + finishEvent.trimEnd()],
  [
    'usage and no finish reason',
    'end',
    textEvent + encodeEvent({ choices: [], usage: { completion_tokens: 1 } }),
  ],
  [
    'CRLF, comments and non-JSON keep-alives',
    'end',
    `: hi\n\ndata: ping\n\n${textEvent}${finishEvent}`.replaceAll('\n', '\r\n'),
  ],
  [
    'usage before the text',
    'end',
    encodeEvent({ choices: [], usage: { completion_tokens: 1 } }) + textEvent + finishEvent,
  ],
  ['JSON lines', 'end', (textEvent + finishEvent).replaceAll('data: ', '')],
  ['a complete reply in one event', 'end', encodeEvent({ choices: [{ message: { content: '你好' } }] })],
  ['no message_stop', 'end', anthropicEvents.map(encodeEvent).join(''), 'anthropic'],
])('a stream with %s is a complete reply', async (_, closeMode, body, service = 'openai-compatible') => {
  const { server, sendMessage } = await createTempChat({ service });
  server.reply({
    respond(response) {
      // One byte per chunk, which also splits each Chinese character.
      for (const byte of Buffer.from(body)) response.write(Buffer.of(byte));
      if (closeMode === 'end') response.end();
      if (closeMode === 'drop') response.write('', () => response.socket.end());
    },
  });
  const events = await sendMessage('Go');
  expect(events.at(-1)).toEqual(successfulRunEnd);
  expect(getReplyText(events)).toBe('你好');
});

test.each([
  ['{"choices":[{"message":{"content":"Hal', 'stream-broken'],
  ['', 'stream-broken'],
  ['{"error":{"message":"Insufficient balance"}}', 'server-failed'],
  ['{"choices":[{"message":{"content":"Half"},"finish_reason":"length"}]}', 'reply-cut'],
])('status 200 with the body %j ends as %s', async (body, code) => {
  const { server, sendMessage } = await createTempChat();
  server.reply({ respond: (response) => response.end(body) });
  expect((await sendMessage('Go')).at(-1)).toMatchObject({ outcome: 'failed', error: { code } });
});

test('a stream with a finish reason in every event is read to its end', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const texts = ['One', 'Two', 'Three', 'Four'];
  async function* streamDelayedEvents() {
    for (const text of texts) {
      yield Buffer.from(
        encodeEvent({ candidates: [{ content: { parts: [{ text }] }, finishReason: 'STOP' }] }),
      );
      await new Promise((resolve) => setTimeout(resolve, 2_000));
    }
  }
  const transport = async () => new Response(ReadableStream.from(streamDelayedEvents()));
  const response = await createStreamNormalizer(transport, wireFormats.google).fetch('http://127.0.0.1');
  const [body] = await Promise.all([response.text(), vi.advanceTimersByTimeAsync(10_000)]);
  expect(body.match(/(?<="text":")\w+/g)).toEqual(texts);
});
