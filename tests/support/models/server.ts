import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Usage } from '../../../shared/domain/chat.ts';
import type { ServiceId } from '../../../shared/domain/provider-presets.ts';
import type { ProviderKind } from '../../../shared/domain/providers.ts';
import { errorEvents, createModelPage, streamEncoders, encodeOllamaChat, type Turn } from './wire-formats.ts';
import { applyContextLimit, getDiscoveryResponse, type HostState } from './self-hosted.ts';
import { computePrefixDigest, validateRequest, type IssuedReply, type Rejection } from './request-rules.ts';

export interface ModelRequest {
  kind: ProviderKind;
  /** A sub-agent has no `task` tool, and a request for a summary has no tools. */
  from: 'agent' | 'sub-agent' | 'summary';
  path: string;
  headers: IncomingHttpHeaders;
  /** The unparsed request body. */
  raw: string;
  body: Record<string, unknown>;
}

const HTTP_ERRORS = {
  'wrong-key': [401, 'Incorrect API key provided: {key}'],
  'rate-limit': [429, 'Rate limit reached.'],
  'unknown-model': [404, 'The model does not exist.'],
  'context-overflow': [400, "This model's maximum context length is 8192 tokens."],
  'no-images': [400, 'This model does not support image input.'],
  'server-error': [500, 'The server had an error with {key}.'],
} as const;

export interface ModelReply {
  /** A string is streamed one word per chunk, and an array one element per chunk. */
  text?: string | string[];
  reasoning?: string;
  /** Ids to load with the `skill` tool. */
  load?: string[];
  calls?: { tool: string; input: unknown; id?: string }[];
  /** The reported usage. Defaults to 100 input tokens, 0 cached tokens and 10 output tokens. */
  usage?: Partial<Usage>;
  /** The delay after each chunk. */
  delayMs?: number;
  /** Sends the content, then keeps the stream open until the promise settles, or indefinitely if `true`. */
  hold?: true | Promise<unknown>;
  /** Answers with this response instead of a generated one. */
  respond?: (response: ServerResponse) => void;
  /**
   * After the content, `broken-stream` drops the connection, `no-finish` ends the response without a finish
   * reason, `error-event` sends an error event, and `output-limit` finishes as truncated.
   * The other values are HTTP errors.
   */
  fail?: keyof typeof HTTP_ERRORS | 'broken-stream' | 'no-finish' | 'error-event' | 'output-limit';
}

/** A string is shorthand for `{ text }`. A function computes the reply from the request. */
export type ScriptedReply = string | ModelReply | ((request: ModelRequest) => string | ModelReply);

interface ServerOptions {
  apiKey?: string;
  models?: string[];
  /** The service to imitate. Defaults to the `kind` of each request. */
  service?: ServiceId;
  host?: Partial<HostState>;
}

export type ModelServer = Awaited<ReturnType<typeof startModelServer>>;

/**
 * Starts a scripted model on loopback, which responds in the wire format of the calling provider. It returns
 * `replies` in order, and repeats the last. If `apiKey` is set, it rejects any other key. After `close`, it
 * refuses connections. It rejects a request that the real service rejects (`request-rules.ts`), without
 * advancing the script.
 */
export async function startModelServer(
  replies: ScriptedReply[] = ['Hello.'],
  { apiKey, models = ['test-model', 'other-model'], service, host: hostOptions }: ServerOptions = {},
) {
  const host: HostState = { trainedContext: 40_960, parameterCount: 4e9, truncationCount: 0, ...hostOptions };
  const issuedReplies: IssuedReply[] = [];
  const rejections: Rejection[] = [];
  const requests: ModelRequest[] = [];
  const modelListRequests: ModelRequest[] = [];
  let script = createScript(replies);
  const subAgentScripts = new Map<string, Script>();
  let openRequestCount = 0;
  let maxConcurrency = 0;

  async function handleRequest(incomingMessage: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname: path, searchParams } = new URL(incomingMessage.url ?? '', 'http://127.0.0.1');
    const { headers } = incomingMessage;
    const raw = await readText(incomingMessage);
    const body = raw ? JSON.parse(raw) : {};
    const request = {
      kind: detectProviderKind(path, headers),
      from: detectSender(body),
      path,
      headers,
      raw,
      body,
    };
    const discoveryResponse = getDiscoveryResponse(service, host, path, models);
    const isOllamaChat = service === 'ollama' && path === '/api/chat';
    const isKnownPath = isOllamaChat || /^\/v1\/(models|messages|responses|chat)/.test(path);
    if (isKnownPath) (raw ? requests : modelListRequests).push(request);

    if (!isKnownPath && !discoveryResponse) return void response.writeHead(404).end();
    if (apiKey !== undefined && getApiKey(request) !== apiKey)
      return sendHttpError(request, response, 'wrong-key');
    if (discoveryResponse) return void response.end(JSON.stringify(discoveryResponse));
    if (!raw) return void response.end(JSON.stringify(createModelPage(request.kind, models, searchParams)));

    const ruleSet = service === 'ollama' && !isOllamaChat ? request.kind : (service ?? request.kind);
    const rejection =
      validateRequest(ruleSet, request, issuedReplies) ?? applyContextLimit(service, host, path, body);
    if (rejection) {
      rejections.push(rejection);
      return void response.writeHead(rejection.status).end(JSON.stringify(rejection.body));
    }

    maxConcurrency = Math.max(maxConcurrency, ++openRequestCount);
    response.once('close', () => openRequestCount--);
    const reply = selectScript(request)(request);
    const turn = createTurn(reply, requests.length, service ?? request.kind);
    issuedReplies.push({
      signature: `signature-${turn.serial}`,
      reasoning: turn.reasoning,
      callIds: turn.calls.map(({ id }) => id),
      prefixDigest: computePrefixDigest(body),
    });
    await streamReply(reply, turn, request, response);
  }

  function selectScript({ from, body }: ModelRequest): Script {
    if (from !== 'sub-agent') return script;
    const messages = (body.messages ?? body.input ?? body.contents) as { role: string }[];
    const firstUserMessage = JSON.stringify(messages.find(({ role }) => role === 'user'));
    return [...subAgentScripts].find(([prompt]) => firstUserMessage.includes(prompt))?.[1] ?? script;
  }

  const server = createServer((incomingMessage, response) => void handleRequest(incomingMessage, response));
  // On a busy machine, the default timeout closes an idle connection just as the client reuses it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    /** The base URL, for every kind of provider. */
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    /** Every request for a reply. */
    requests,
    /** Every request for a page of the model list. */
    modelListRequests,
    /** The responses to the requests that violated the service's rules. */
    rejections,
    host,
    /** Replaces the script. */
    reply(...nextReplies: ScriptedReply[]): void {
      script = createScript(nextReplies);
    },
    /** Sets a separate script for the sub-agent whose prompt contains `prompt`, independent of request order. */
    setSubAgentReplies(prompt: string, ...nextReplies: ScriptedReply[]): void {
      subAgentScripts.set(JSON.stringify(prompt).slice(1, -1), createScript(nextReplies));
    },
    /** Returns the maximum number of concurrently open requests. */
    getMaxConcurrency: () => maxConcurrency,
    async close(): Promise<void> {
      const closePromise = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closePromise;
    },
  };
}

type Script = (request: ModelRequest) => ModelReply;

function createScript(replies: ScriptedReply[]): Script {
  let replyIndex = 0;
  let pendingRetries: ModelReply[] = [];
  return (request) => {
    const retryReply = pendingRetries.pop();
    if (retryReply) return retryReply;
    const scriptedReply = replies[Math.min(replyIndex++, replies.length - 1)] ?? '';
    const reply = typeof scriptedReply === 'function' ? scriptedReply(request) : scriptedReply;
    if (typeof reply === 'string') return { text: reply };
    // The agent retries these errors twice, so each is sent three times to produce one user-visible failure.
    if (reply.fail === 'rate-limit' || reply.fail === 'server-error') pendingRetries = [reply, reply];
    return reply;
  };
}

function detectSender({ tools }: Record<string, unknown>): ModelRequest['from'] {
  if (!tools) return 'summary';
  return JSON.stringify(tools).includes('"name":"task"') ? 'agent' : 'sub-agent';
}

function createTurn(reply: ModelReply, serial: number, service: ServiceId): Turn {
  const { text = [], reasoning, load = [], calls = [], fail } = reply;
  return {
    serial,
    service,
    reasoning,
    chunks: typeof text === 'string' ? text.split(/(?<= )/) : text,
    calls: [...load.map((id) => ({ tool: 'skill', input: { id } })), ...calls].map((call, index) => ({
      id: `call_${serial}_${index}`,
      ...call,
    })),
    isTruncated: fail === 'output-limit',
    usage: { inputTokens: 100, cachedTokens: 0, outputTokens: 10, ...reply.usage },
  };
}

async function streamReply(reply: ModelReply, turn: Turn, request: ModelRequest, response: ServerResponse) {
  const { delayMs, hold, fail, respond } = reply;
  if (respond) return respond(response);
  if (isHttpError(fail)) return sendHttpError(request, response, fail);
  const isOllamaChat = request.path === '/api/chat';
  const { body, finalEvents } = (isOllamaChat ? encodeOllamaChat : streamEncoders[request.kind])(turn);
  const errorEvent = isOllamaChat ? { error: 'Overloaded' } : errorEvents[request.kind];
  const encodeFrame = (event: object) =>
    isOllamaChat ? `${JSON.stringify(event)}\n` : `data: ${JSON.stringify(event)}\n\n`;

  const contentType = isOllamaChat ? 'application/x-ndjson' : 'text/event-stream';
  response.writeHead(200, { 'content-type': contentType }).flushHeaders();
  for (const event of body) {
    if (response.destroyed) return;
    response.write(encodeFrame(event));
    if (delayMs) await sleep(delayMs);
  }
  if (hold === true) return;
  await hold;
  if (fail === 'broken-stream') response.socket?.end();
  else if (fail === 'error-event') response.end(encodeFrame(errorEvent));
  else response.end(fail === 'no-finish' ? '' : finalEvents.map(encodeFrame).join(''));
}

function isHttpError(fail: string | undefined): fail is keyof typeof HTTP_ERRORS {
  return fail !== undefined && fail in HTTP_ERRORS;
}

/** Some error messages include the API key, as those of real servers do. */
function sendHttpError(
  request: ModelRequest,
  response: ServerResponse,
  errorName: keyof typeof HTTP_ERRORS,
): void {
  const [code, text] = HTTP_ERRORS[errorName];
  const error = { type: 'error', code, status: 'ERROR', message: text.replace('{key}', getApiKey(request)) };
  response.writeHead(code, { 'content-type': 'application/json', 'retry-after': '0' });
  response.end(JSON.stringify({ type: 'error', error }));
}

function detectProviderKind(path: string, headers: IncomingHttpHeaders): ProviderKind {
  if ('anthropic-version' in headers) return 'anthropic';
  if ('x-goog-api-key' in headers) return 'google';
  return path.endsWith('/responses') ? 'openai' : 'openai-compatible';
}

function getApiKey({ headers }: ModelRequest): string {
  const bearer = headers.authorization?.replace('Bearer ', '');
  return String(headers['x-api-key'] ?? headers['x-goog-api-key'] ?? bearer ?? '');
}
