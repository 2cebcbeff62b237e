import type { LanguageModelMiddleware } from 'ai';
import { createParser } from 'eventsource-parser';
import { AppError } from '../../../shared/domain/errors.ts';
import { getAtPath, getRecords, isRecord, tryParseJson } from '../../../shared/domain/json.ts';
import type { StreamPart } from '../inline-thinking.ts';
import { ConnectionResetError } from './connection.ts';
import type { WireEvent, WireFormat } from './wire-formats.ts';

/** After the finish reason, how long to wait for the usage if the server leaves the connection open. */
const USAGE_TIMEOUT_MS = 3_000;
const DONE_SENTINEL = '[DONE]';

/** The HTTP status that each type of in-stream error maps to. */
const STATUS_BY_ERROR_TYPE: Record<string, number> = {
  overloaded_error: 529,
  api_error: 500,
  server_error: 500,
  rate_limit_error: 429,
  rate_limit_exceeded: 429,
};

/** An error event in a response of status 200, with the fields of the AI SDK's `APICallError`. */
class StreamedError extends Error {
  readonly statusCode: number;
  readonly responseBody: string;

  constructor(event: WireEvent) {
    super('');
    const { code, type } = isRecord(event.error) ? event.error : event;
    const isHttpStatus = Number(code) >= 400 && Number(code) < 600;
    this.statusCode = isHttpStatus
      ? Number(code)
      : (STATUS_BY_ERROR_TYPE[String(code)] ?? STATUS_BY_ERROR_TYPE[String(type)] ?? 400);
    this.responseBody = JSON.stringify(event);
  }
}

/**
 * Gives a provider's package a well-formed stream, whether the server sent a stream, one JSON reply or a
 * complete reply with a missing terminator. The packages differ on incomplete streams, and some report them
 * as finished, so `middleware` reports those itself. Use one instance for one request at a time.
 */
export function createStreamNormalizer(transport: typeof fetch, format: WireFormat) {
  let failure: unknown;
  const encoder = new TextEncoder();
  const encodeEvent = (event: WireEvent) =>
    encoder.encode(
      format.framing === 'sse' ? `data: ${JSON.stringify(event)}\n\n` : `${JSON.stringify(event)}\n`,
    );

  const normalizingFetch: typeof fetch = async (url, init) => {
    failure = undefined;
    const response = await transport(url, init);
    if (!response.ok || !response.body) return response;
    const reader = response.body.getReader();
    const events = readEvents(reader, format);
    // An error in the first event rejects the request itself, as an HTTP error does.
    const firstResult = await events.next();
    const body = new ReadableStream<Uint8Array>({
      start: (controller) =>
        firstResult.done ? controller.close() : controller.enqueue(encodeEvent(firstResult.value)),
      async pull(controller) {
        // Erroring the stream would discard the events that are queued in the package's transforms.
        const nextResult = await events.next().catch((error: unknown) => void (failure = error));
        if (!nextResult || nextResult.done) controller.close();
        else controller.enqueue(encodeEvent(nextResult.value));
      },
      cancel: () => cancelReader(reader),
    });
    return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
  };

  const middleware: LanguageModelMiddleware = {
    async wrapStream({ doStream }) {
      const result = await doStream();
      const reportFailure = new TransformStream<StreamPart, StreamPart>({
        transform(part, controller) {
          if (!failure || (part.type !== 'finish' && part.type !== 'error')) controller.enqueue(part);
        },
        flush(controller) {
          if (failure) controller.enqueue({ type: 'error', error: failure });
        },
      });
      return { ...result, stream: result.stream.pipeThrough(reportFailure) };
    },
  };

  return { fetch: normalizingFetch, middleware };
}

type BodyReader = ReadableStreamDefaultReader<Uint8Array>;

/** `cancel` rejects if the connection has already failed, which leaves nothing to release. */
const cancelReader = (reader: BodyReader) => reader.cancel().catch(() => {});

/** Yields the events of one reply. Throws if the server reports an error or the reply is incomplete. */
async function* readEvents(reader: BodyReader, format: WireFormat): AsyncGenerator<WireEvent, void> {
  const streamState = { hasFinishEvent: false, hasLastEvent: false };
  let isComplete = false;
  let usageTimer: NodeJS.Timeout | undefined;
  try {
    for await (const { value, isEventStream } of readPayloads(reader)) {
      isComplete = value === DONE_SENTINEL;
      if (isComplete) break;
      for (const payload of getRecords([value].flat())) {
        if (payload.error || payload.type === 'error' || payload.object === 'error') {
          throw new StreamedError(payload);
        }
        if (payload.type === 'response.failed') {
          throw new StreamedError({ error: getAtPath(payload, 'response', 'error') });
        }
        const expandedEvents = format.expandReply(payload, isEventStream || Array.isArray(value));
        for (const event of expandedEvents ?? [payload]) {
          if (format.isFinish(event)) {
            streamState.hasFinishEvent = true;
            // Some servers state a finish reason in every event, so each one restarts the timer.
            clearTimeout(usageTimer);
            usageTimer = setTimeout(() => void cancelReader(reader), USAGE_TIMEOUT_MS);
          }
          streamState.hasLastEvent = format.isLast(event);
          yield event;
        }
        isComplete ||=
          (streamState.hasFinishEvent && streamState.hasLastEvent) ||
          (expandedEvents !== undefined && !isEventStream);
      }
      if (isComplete) break;
    }
  } finally {
    clearTimeout(usageTimer);
    void cancelReader(reader);
  }
  if (!isComplete && !streamState.hasFinishEvent && !streamState.hasLastEvent) {
    // `closed` rejects if the body ended with a connection error.
    throw await reader.closed.then(
      () => new AppError('stream-broken'),
      () => new ConnectionResetError('stream-broken'),
    );
  }
  yield* format.getMissingEvents?.(streamState) ?? [];
}

interface Payload {
  value: unknown;
  isEventStream: boolean;
}

/**
 * Yields the JSON values in a body of server-sent events, JSON lines or one JSON document. The first character
 * decides which, since servers mislabel the content type. A connection error ends the body like an EOF.
 */
async function* readPayloads(reader: BodyReader): AsyncGenerator<Payload, void> {
  const decoder = new TextDecoder();
  const values: unknown[] = [];
  const parser = createParser({
    onEvent: ({ data }) => values.push(data.trim() === DONE_SENTINEL ? DONE_SENTINEL : tryParseJson(data)),
  });
  let isEventStream: boolean | undefined;
  let buffer = '';

  for (let isDone = false; !isDone;) {
    const chunk = await reader.read().catch(() => undefined);
    isDone = !chunk || chunk.done;
    // The blank line dispatches a last event that the server left unterminated.
    buffer += isDone ? '\n\n' : decoder.decode(chunk?.value, { stream: true });
    if (isEventStream === undefined) {
      buffer = buffer.trimStart();
      if (!buffer) continue;
      isEventStream = !/^[[{]/.test(buffer);
    }
    if (isEventStream) parser.feed(buffer);
    buffer = isEventStream ? '' : extractJsonValues(buffer, values);
    for (const value of values.splice(0)) yield { value, isEventStream };
  }
}

/** Appends the complete JSON values at the start of `text` to `values`, and returns the remaining text. */
function extractJsonValues(text: string, values: unknown[]): string {
  let remainingText = text.trimStart();
  while (remainingText) {
    const [firstLine = ''] = remainingText.split('\n', 1);
    const candidates = [firstLine, remainingText].filter((candidate) => /[\]}]$/.test(candidate.trimEnd()));
    const completeValue = candidates
      .values()
      .map((candidate) => ({ length: candidate.length, value: tryParseJson(candidate) }))
      .find(({ value }) => value !== undefined);
    if (!completeValue) break;
    values.push(completeValue.value);
    remainingText = remainingText.slice(completeValue.length).trimStart();
  }
  return remainingText;
}
