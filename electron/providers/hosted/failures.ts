import { AppError } from '../../../shared/domain/errors.ts';
import { getAtPath, getRecords, isRecord, tryParseJson } from '../../../shared/domain/json.ts';
import { providerCapabilities } from './capabilities.ts';
import { ConnectionResetError, getServerHost, type ValidatedConnection } from './connection.ts';

const MAX_DETAIL_CHARACTERS = 400;
/** A shorter key is a placeholder, and masking it would corrupt the digits and words of an error. */
const MIN_MASKED_KEY_LENGTH = 8;

const MAX_RETRIES = 2;
const FIRST_RETRY_DELAY_MS = 2_000;
/** A longer delay, as for a daily quota, is reported instead of awaited. */
const MAX_RETRY_DELAY_MS = 10 * 60_000;

const joinPatterns = (...patterns: RegExp[]) =>
  new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

// The HTTP status of these errors varies by server, so their text is matched too.
const INVALID_KEY_PATTERN = /(invalid|incorrect).{0,12}api.?key|api.?key.{0,12}(not valid|invalid|expired)/i;
const TOKEN_RATE_PATTERN = /tokens? (per|\/) ?(min|hour|day)|\bTP[MHD]\b|rate.?limit/i;
const NO_CREDIT_PATTERN = /insufficient_quota|exceeded_current_quota|insufficient.balance/i;
const OVERFLOW_PATTERN = joinPatterns(
  /context.(length|window|size|limit)|\bn_ctx\b|exceed_context/,
  /(prompt|input|messages?|conversation)( is| was| are)? too long/,
  /input token count|prompt token count|range of input length/,
  /(model|input|prompt).token.limit|(input|prompt|total message) (tokens?|length).{0,40}(exceed|longer than)/,
  /max(imum)? (allowed )?(prompt|input|model|sequence) length|prompt exceeds max|max_model_len/,
  /reduce the length of the (messages|prompt)|`inputs` tokens/,
  /(上下文|输入|prompt).{0,12}(超过|超出|过长|超长)|(超过|超出).{0,12}(上下文|最大长度)/,
);
/** Patterns that directly precede the size of the context, in order of precedence. */
const CONTEXT_SIZE_PREFIXES = [
  /\bn_ctx\W{1,5}/,
  /max(?:imum)? (?:[a-z]+ ){1,2}(?:length|window|size)(?: is| of|:)? \(?/,
  /context (?:length|window|size)(?: is| of|:)?(?: only)? \(?/,
  /\d(?: tokens)? > /,
  /tokens allowed \(?/,
  /should be \[\d+, ?/,
  // A bare number in parentheses is MiniMax's error code.
  /\blimit(?: is| of|:)? (?:\((?=[\d,]+ tokens))?/,
  /must be <= /,
  /model with /,
];
const CONTEXT_SIZE_PATTERN = /(\d{1,3}(?:,\d{3})+(?!\d)|\d{3,})/;
const IMAGE_PATTERN = /image|\bvision\b|multi-?modal/i;
const UNKNOWN_MODEL_PATTERN = /model.{0,120}(not.found|not exist)|(invalid|unknown|not a valid) model/i;
const STREAM_ERRORS = ['AI_InvalidResponseDataError', 'AI_JSONParseError', 'AI_NoOutputGeneratedError'];

/** The fields that the AI SDK's errors have, read by shape so that the SDK need not be loaded. */
interface Failure {
  name?: string;
  message?: string;
  statusCode?: number;
  responseBody?: string;
  responseHeaders?: Record<string, string>;
}

function toFailure(error: unknown): Failure {
  return typeof error === 'object' && error ? error : { message: String(error) };
}

/** All the text of a failed request, for matching. It may contain the key. */
export function getFailureText(error: unknown): string {
  const { message = '', responseBody = '' } = toFailure(error);
  return `${extractMessage(responseBody) ?? message} ${responseBody}`;
}

/** The message in an error body of any usual shape. For OpenRouter, that of the upstream provider. */
function extractMessage(body: unknown): string | undefined {
  if (typeof body === 'string') {
    const parsedBody = tryParseJson(body);
    if (typeof parsedBody === 'object') return extractMessage(parsedBody);
    // An HTML error page has no usable message.
    return /^\s*<(!doctype|html|head)/i.test(body) ? undefined : body.trim() || undefined;
  }
  if (Array.isArray(body)) return extractMessage(body[0]);
  if (!isRecord(body)) return undefined;
  const upstreamMessage = extractMessage(getAtPath(body, 'metadata', 'raw'));
  const upstreamName = getAtPath(body, 'metadata', 'provider_name');
  if (upstreamMessage) {
    return typeof upstreamName === 'string' ? `${upstreamName}: ${upstreamMessage}` : upstreamMessage;
  }
  const nestedError = isRecord(body.error) ? body.error : undefined;
  return [nestedError, body.message, body.error, body.detail, body.msg].map(extractMessage).find(Boolean);
}

function parseContextSize(text: string): number | undefined {
  const sizes = CONTEXT_SIZE_PREFIXES.map(
    ({ source }) => new RegExp(source + CONTEXT_SIZE_PATTERN.source, 'i').exec(text)?.[1],
  );
  const size = sizes.find(Boolean);
  return size ? Number(size.replaceAll(',', '')) : undefined;
}

/** The token counts of a single request that is larger than the account's token rate limit, as Groq and OpenAI state them. */
function parseOversizedRequest(text: string): { limit: number; requested: number } | undefined {
  const limit = Number(/\blimit:? (\d+)/i.exec(text)?.[1]);
  const requestedTokens = Number(/\brequested:? ~?(\d+)/i.exec(text)?.[1]);
  return TOKEN_RATE_PATTERN.test(text) && requestedTokens > limit
    ? { limit, requested: requestedTokens }
    : undefined;
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1_000, m: 60_000, h: 3_600_000 };

/** Parses a duration such as `37s`, `1m23.4s` or `20 seconds`. */
function parseDurationMs(text: string): number | undefined {
  const terms = [...text.matchAll(/(\d+(?:\.\d+)?) ?(ms|[smh])/g)];
  if (terms.length === 0) return undefined;
  return terms.reduce((total, [, amount, unit = '']) => total + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
}

/** The delay that the server requests: in a header, in Google's `RetryInfo`, or in the message. */
function parseRequestedDelayMs({ responseHeaders = {}, responseBody = '' }: Failure): number | undefined {
  const { 'retry-after-ms': milliseconds, 'retry-after': retryAfter } = responseHeaders;
  // Google's OpenAI-compatible endpoint wraps the error in an array.
  const [body] = getRecords([tryParseJson(responseBody)].flat());
  const retryInfo = getRecords(getAtPath(body, 'error', 'details')).find(({ retryDelay }) => retryDelay);
  const retryPhrase = /(?:try again|retry) (?:in|after) ((?:[\d.]+ ?(?:ms|[smh]))+)/i.exec(responseBody);
  const delay = [
    milliseconds ? Number(milliseconds) : undefined,
    retryAfter ? Number(retryAfter) * 1_000 : undefined,
    retryAfter ? Date.parse(retryAfter) - Date.now() : undefined,
    parseDurationMs(String(retryInfo?.retryDelay)),
    parseDurationMs(retryPhrase?.[1] ?? ''),
  ].find(Number.isFinite);
  return delay === undefined ? undefined : Math.max(0, Math.ceil(delay));
}

/** The delay before a failed request is sent again, or `undefined` if it must not be. */
export function getRetryDelayMs(
  error: unknown,
  connection: ValidatedConnection,
  retryCount: number,
): number | undefined {
  const failure = toFailure(error);
  const { statusCode: status = 0 } = failure;
  const { code } = explainFailure(error, connection).reason;
  const isTransient =
    error instanceof ConnectionResetError ||
    (code === 'rate-limited' && !NO_CREDIT_PATTERN.test(getFailureText(error))) ||
    (code === 'server-failed' && (status >= 500 || status === 408 || status === 409));
  if (!isTransient || retryCount >= MAX_RETRIES) return undefined;
  const delayMs = parseRequestedDelayMs(failure) ?? FIRST_RETRY_DELAY_MS * 2 ** retryCount;
  return delayMs <= MAX_RETRY_DELAY_MS ? delayMs : undefined;
}

/** Converts a failed request to an `AppError` that never contains the key. `model` is absent for the model list. */
export function explainFailure(error: unknown, connection: ValidatedConnection, model?: string): AppError {
  if (error instanceof AppError) return error;
  const failure = toFailure(error);
  const { name = '', message = '', statusCode: status = 0, responseBody = '' } = failure;
  const { apiKey, baseUrl: address, service } = connection;
  const server = getServerHost(connection);
  const text = getFailureText(error);
  const serverMessage =
    extractMessage(responseBody) || message || (tryParseJson(responseBody) ? responseBody : `HTTP ${status}`);
  const maskedMessage =
    apiKey.length < MIN_MASKED_KEY_LENGTH ? serverMessage : serverMessage.replaceAll(apiKey, '…');
  const detail = maskedMessage.slice(0, MAX_DETAIL_CHARACTERS);

  if (name === 'TimeoutError') return new AppError('server-timeout', { server });
  if (status === 401 || INVALID_KEY_PATTERN.test(text)) {
    if (!apiKey) return new AppError('key-missing', { server });
    return new AppError(providerCapabilities[service].hasRegionalKeys ? 'key-wrong-region' : 'key-wrong', {
      server,
    });
  }
  if (status === 429 || (status === 413 && TOKEN_RATE_PATTERN.test(text))) {
    const oversizedRequest = parseOversizedRequest(text);
    if (oversizedRequest)
      return new AppError('request-exceeds-rate-limit', { server, detail, ...oversizedRequest });
    const delayMs = parseRequestedDelayMs(failure) ?? 0;
    const minutes = delayMs > MAX_RETRY_DELAY_MS ? { minutes: Math.ceil(delayMs / 60_000) } : undefined;
    return new AppError('rate-limited', { server, detail, ...minutes });
  }
  if (status === 413 || OVERFLOW_PATTERN.test(text)) {
    // The number in a bare 413 is in bytes.
    const limit = OVERFLOW_PATTERN.test(text) ? parseContextSize(text) : undefined;
    return new AppError('context-overflow', { detail, ...(limit && { limit }) });
  }
  if (model && status >= 400 && IMAGE_PATTERN.test(serverMessage.replaceAll(model, ''))) {
    return new AppError('images-refused', { server, detail });
  }
  if (model && (UNKNOWN_MODEL_PATTERN.test(text) || (status === 404 && /\bmodel\b/i.test(serverMessage)))) {
    return new AppError('model-unknown', { server, model });
  }
  if (status === 404 || status === 405 || (status >= 300 && status < 400)) {
    return new AppError('address-not-an-api', { address });
  }
  if (status === 200 || name === 'TypeError' || message.startsWith('net::') || STREAM_ERRORS.includes(name)) {
    return new AppError('stream-broken');
  }
  // A text-only server may not name the cause: "content must be a string". A retry without images reveals any other.
  if ((status === 400 || status === 422) && hasImageInRequest(error))
    return new AppError('images-refused', { server, detail });
  return new AppError('server-failed', { server, detail });
}

function hasImageInRequest(error: unknown): boolean {
  return getRecords(getAtPath(error, 'requestBodyValues', 'messages')).some(({ content }) =>
    getRecords(content).some(({ type }) => type === 'image_url'),
  );
}
