import { randomUUID } from 'node:crypto';
import { addAbortListener } from 'node:events';
import type { FinishReason, JSONSchema7, ModelMessage } from 'ai';
import { z } from 'zod';
import type { Activity, ChatEvent, Json } from '../../shared/domain/chat.ts';
import { AppError } from '../../shared/domain/errors.ts';
import { maskSecrets } from '../platform/secrets/masking.ts';
import { monitorIdleTime } from '../providers/idle-monitor.ts';
import { loadSdk, type Model } from '../providers/model.ts';
import type { Tool } from './tool-support/define-tool.ts';

/** While a tool call's input streams, an `activity` event is emitted at this interval, in characters. */
const CALL_PROGRESS_CHARACTERS = 100;

interface ReplyRequest {
  model: Model;
  instructions: string;
  messages: ModelMessage[];
  tools: Tool[];
  signal: AbortSignal;
}

/**
 * Streams one model reply as events. It runs no tool, and throws if the reply is incomplete. A request that
 * fails before any output is retried if `model.getRetryDelayMs` returns a delay.
 */
export async function* streamReply(request: ReplyRequest): AsyncGenerator<ChatEvent, void> {
  const { model, signal } = request;
  for (let retryCount = 0; ; retryCount++) {
    let hasOutput = false;
    try {
      for await (const event of streamAttempt(request)) {
        hasOutput ||= event.type !== 'activity';
        yield event;
      }
      return;
    } catch (cause) {
      const error = model.explainError(cause);
      const delayMs = hasOutput || signal.aborted ? undefined : model.getRetryDelayMs?.(cause, retryCount);
      if (delayMs === undefined) throw error;
      const retryAt = Date.now() + delayMs;
      yield { type: 'activity', activity: { kind: 'retrying', retryAt, error: error.reason } };
      if (delayMs > 0) await sleep(delayMs, signal);
    }
  }
}

/** Uses the global timer, which a test's fake clock controls and `node:timers/promises` bypasses. */
async function sleep(delayMs: number, signal: AbortSignal): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<unknown>();
  const timer = setTimeout(resolve, delayMs);
  const listener = addAbortListener(signal, resolve);
  await promise;
  clearTimeout(timer);
  listener[Symbol.dispose]();
  signal.throwIfAborted();
}

async function* streamAttempt(request: ReplyRequest): AsyncGenerator<ChatEvent, void> {
  const { model, instructions, messages, tools } = request;
  const [{ streamText, jsonSchema }, { idleLimit, ...settings }] = await Promise.all([
    loadSdk(),
    model.getCallSettings(),
  ]);
  const idleController = new AbortController();
  const signal = AbortSignal.any([request.signal, idleController.signal]);
  const { stream } = streamText({
    ...settings,
    // `instructions` includes `AGENTS.md` and skill descriptions, which may contain secrets.
    instructions: maskSecrets(instructions),
    messages,
    tools: Object.fromEntries(
      tools.map(({ name, description, input }) => [
        name,
        { description: maskSecrets(description), inputSchema: jsonSchema(toInputSchema(input)) },
      ]),
    ),
    maxRetries: 0,
    include: { rawChunks: model.reportsActivity },
    abortSignal: signal,
    // The default handler logs the error, which may contain the API key.
    onError: () => {},
  });

  // Providers restart their block ids in each reply.
  const replyId = randomUUID().slice(0, 8);
  let hasAnswer = false;
  const streamedCall = { tool: '', characterCount: 0 };
  try {
    for await (const part of idleLimit ? monitorIdleTime(stream, idleLimit, idleController) : stream) {
      signal.throwIfAborted();
      switch (part.type) {
        case 'text-start':
        case 'text-delta':
        case 'text-end':
        case 'reasoning-start':
        case 'reasoning-delta':
        case 'reasoning-end': {
          const type = part.type.startsWith('text') ? 'text' : 'reasoning';
          const text = 'text' in part ? part.text : '';
          const providerData = part.providerMetadata;
          hasAnswer ||= type === 'text' && text.trim() !== '';
          if (text || providerData)
            yield { type, block: `${replyId}-${type}-${part.id}`, text, providerData };
          break;
        }
        case 'raw':
          yield { type: 'activity', activity: part.rawValue as Activity };
          break;
        case 'tool-input-start':
          Object.assign(streamedCall, { tool: part.toolName, characterCount: 0 });
          break;
        case 'tool-input-delta':
          streamedCall.characterCount += part.delta.length;
          if (streamedCall.characterCount % CALL_PROGRESS_CHARACTERS < part.delta.length) {
            yield { type: 'activity', activity: { kind: 'writing-call', ...streamedCall } };
          }
          break;
        case 'tool-call': {
          const { toolCallId: callId, toolName: tool, providerMetadata: providerData } = part;
          hasAnswer = true;
          yield { type: 'tool-call', callId, tool, input: part.input as Json, by: 'model', providerData };
          break;
        }
        case 'finish-step': {
          assertFinished(part.finishReason, part.rawFinishReason);
          const { inputTokens = 0, outputTokens = 0, inputTokenDetails } = part.usage;
          const usage = { inputTokens, cachedTokens: inputTokenDetails.cacheReadTokens ?? 0, outputTokens };
          yield { type: 'step-end', model: model.id, provider: model.provider, usage };
          if (part.finishReason === 'length') throw new AppError('reply-cut');
          if (part.finishReason === 'content-filter') throw new AppError('reply-filtered');
          if (!hasAnswer) throw new AppError('reply-empty');
          return;
        }
        case 'error':
          throw part.error;
        default:
      }
    }
    throw new AppError('stream-broken');
  } catch (error) {
    throw idleController.signal.aborted ? idleController.signal.reason : error;
  }
}

/**
 * Converts `input` to JSON Schema, without the keywords that cost tokens in every request and carry no
 * information.
 */
function toInputSchema(input: z.ZodType): JSONSchema7 {
  const schema = z.toJSONSchema(input, {
    target: 'draft-7',
    io: 'input',
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      // llama.cpp's server cannot compile a grammar with a large `maxLength`. The tool still validates its
      // input.
      delete jsonSchema.maxLength;
    },
  });
  delete schema.$schema;
  return schema as JSONSchema7;
}

function assertFinished(reason: FinishReason, rawReason: string | undefined): void {
  if (reason === 'error' && rawReason) throw new Error(rawReason);
  if (['error', 'interrupted', 'other'].includes(reason) && !rawReason) throw new AppError('stream-broken');
}
