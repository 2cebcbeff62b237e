import { describe, expect, test } from 'vitest';
import { formatMessage } from '../../../shared/i18n/messages.ts';
import { createTempChat } from '../../../tests/support/services/chat.ts';
import { validateConnection } from './connection.ts';
import { explainFailure, getRetryDelayMs } from './failures.ts';

const connection = validateConnection({
  kind: 'openai-compatible',
  baseUrl: 'http://127.0.0.1/v1',
  apiKey: '1',
});
const createFailure = (statusCode: number, message: string, responseHeaders = {}, fields = {}) => ({
  statusCode,
  responseHeaders,
  responseBody: JSON.stringify({ error: { message, ...fields } }),
});
const getFailureReason = (failure: object) => explainFailure(failure, connection, 'test-model').reason;

describe('context overflow', () => {
  test.each([
    ['Invalid request: Your request exceeded model token limit: 262144 (requested: 265424)', 262_144],
    ['Cannot truncate prompt with n_keep (5120) >= n_ctx (4096)', 4_096],
    ['The number of tokens to keep is greater than the context length (n_keep: 9000>= n_ctx: 4096)', 4_096],
    [
      'Trying to keep the first 9000 tokens. The model is loaded with context length of only 2048 tokens',
      2_048,
    ],
    ['<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 30720]', 30_720],
    ['prompt is too long: 213462 tokens > 200000 maximum', 200_000],
    ['input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000', 200_000],
    ['The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)', 1_048_575],
    ["This model's maximum prompt length is 131072 but the request contains 537812 tokens", 131_072],
    ["This model's maximum context length is 128,000 tokens. However, you requested 130,000", 128_000],
    ["The input (9000 tokens) is longer than the model's context length (8192 tokens).", 8_192],
    ['Prompt contains 40000 tokens, too large for model with 32768 maximum context length', 32_768],
    ['prompt token count of 70000 exceeds the limit of 64000', 64_000],
    ['Input tokens exceed the configured limit of 272000 tokens. Your messages resulted in 300000', 272_000],
    [
      'Please reduce the length of the messages or completion. Current length is 9000 while limit is 8192',
      8_192,
    ],
    ['request (9000 tokens) exceeds the available context size (4096 tokens), try increasing it', 4_096],
    ["Input length (265330) exceeds model's maximum context length (262144).", 262_144],
    ['Input length (9000 tokens) exceeds the maximum allowed length (8186 tokens).', 8_186],
    ['Input length 9000 exceeds the maximum allowed input length of 8192 tokens', 8_192],
    ['Prompt length 9000 exceeds the maximum model length 8192', 8_192],
    ['Requested context length 9000 exceeds the maximum context length of 8192', 8_192],
    ['Input length 9000 exceeds what this model accepts', undefined],
    // The number is an error code.
    ['invalid params, context window exceeds limit (2013)', undefined],
    ['Your input exceeds the context window of this model', undefined],
    ['输入长度超过模型上限', undefined],
  ])('%s', (message, limit) => {
    const reason = getFailureReason(createFailure(400, message));
    expect(reason).toEqual({ code: 'context-overflow', params: { detail: message, limit } });
    expect(formatMessage(reason)).toContain(message);
  });

  test('a bare 413 shows the server’s message and states no size', () => {
    const detail = 'Request body exceeds the limit of 1048576 bytes';
    expect(getFailureReason(createFailure(413, detail))).toEqual({
      code: 'context-overflow',
      params: { detail },
    });
  });

  test('a stored error without parameters has no placeholders', () => {
    expect(formatMessage({ code: 'local-unsupported' })).toMatch(/instead\.$/);
    expect(formatMessage({ code: 'context-overflow', params: {} })).toMatch(/larger context\.$/);
    expect(formatMessage({ code: 'context-overflow', params: { limit: 4_096 } }, 'zh')).toMatch(
      /4096 个词元。$/,
    );
  });

  test.each(['Range of max_tokens should be [1, 8192]', 'max_tokens exceeds the limit of 8192'])(
    '%s is not a context overflow',
    (message) => expect(getFailureReason(createFailure(400, message)).code).toBe('server-failed'),
  );
});

test.each([
  [
    413,
    'Request too large for model `x` on tokens per minute (TPM): Limit 6000, Requested 15041, please reduce',
  ],
  [
    429,
    'Request too large for gpt-4o in organization org on tokens per min (TPM): Limit 6000, Requested 15041.',
  ],
])(
  'a %i for a request above the token rate limit is reported as request-exceeds-rate-limit, and not retried',
  (status, detail) => {
    const failure = createFailure(status, detail);
    expect(getFailureReason(failure)).toMatchObject({
      code: 'request-exceeds-rate-limit',
      params: { limit: 6_000, requested: 15_041, detail },
    });
    expect(getRetryDelayMs(failure, connection, 0)).toBeUndefined();
  },
);

test.each([
  ['HTTP 400', (response, body) => response.writeHead(400).end(body)],
  ['an error event', (response, body) => response.end(`: OPENROUTER PROCESSING\n\ndata: ${body}\n\n`)],
])('OpenRouter’s upstream cause is shown from %s', async (_, sendResponse) => {
  const { server, sendMessage } = await createTempChat({ service: 'openrouter' });
  const metadata = {
    provider_name: 'Google',
    raw: JSON.stringify([{ error: { message: 'Region not supported' } }]),
  };
  const body = JSON.stringify({ error: { code: 400, message: 'Provider returned error', metadata } });
  server.reply({ respond: (response) => sendResponse(response, body) });
  expect((await sendMessage('Go')).at(-1).error.params.detail).toBe('Google: Region not supported');
});

describe('the retry delay', () => {
  const details = [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '37.5s' }];
  const googleFailure = createFailure(429, 'You exceeded your current quota.', {}, { details });

  test.each([
    ['Retry-After', createFailure(429, 'Slow down', { 'retry-after': '50' }), 50_000],
    ['Retry-After above a minute', createFailure(503, 'Down', { 'retry-after': '120' }), 120_000],
    ['a past Retry-After date', createFailure(429, 'Slow', { 'retry-after': new Date(0).toUTCString() }), 0],
    [
      'retry-after-ms',
      createFailure(429, 'Slow down', { 'retry-after-ms': '1500', 'retry-after': '2' }),
      1_500,
    ],
    ['RetryInfo', googleFailure, 37_500],
    ['RetryInfo in an array', { ...googleFailure, responseBody: `[${googleFailure.responseBody}]` }, 37_500],
    [
      'the message',
      createFailure(429, 'TPM: Limit 6000, Used 5800, Requested 1200. Please try again in 1m23.5s.'),
      83_500,
    ],
    [
      'a 413 for tokens per minute',
      createFailure(413, 'Rate limit on tokens per minute', { 'retry-after': '9' }),
      9_000,
    ],
    ['no stated delay', createFailure(529, 'Overloaded'), 2_000],
    ['no credit', createFailure(429, 'Quota', {}, { code: 'insufficient_quota' }), undefined],
    ['an overflow with status 500', createFailure(500, 'context length exceeded'), undefined],
    ['an invalid request', createFailure(400, 'Invalid'), undefined],
  ])('for %s', (_, failure, expected) => {
    expect(getRetryDelayMs(failure, connection, 0)).toBe(expected);
  });

  test('doubles, and ends after two retries', () => {
    const delays = [0, 1, 2].map((count) => getRetryDelayMs(createFailure(500, 'Oops'), connection, count));
    expect(delays).toEqual([2_000, 4_000, undefined]);
  });

  test('is reported instead of awaited if it exceeds ten minutes', () => {
    const failure = createFailure(429, 'Daily quota', { 'retry-after': '7200' });
    expect(getRetryDelayMs(failure, connection, 0)).toBeUndefined();
    expect(formatMessage(getFailureReason(failure))).toContain('120 minutes');
  });
});
