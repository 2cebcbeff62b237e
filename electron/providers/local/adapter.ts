import { randomUUID } from 'node:crypto';
import { AppError } from '../../../shared/domain/errors.ts';
import type { StreamPart } from '../inline-thinking.ts';
import type { GenerationRequest, ModelOutput, SdkModel } from './protocol.ts';

type RunRequest = (
  request: GenerationRequest,
  onOutput: (output: ModelOutput) => void,
  signal: AbortSignal,
) => Promise<void>;

/** Adapts `runRequest`, which sends a request to the model process, to the AI SDK's language model interface. */
export function createLanguageModel(modelId: string, runRequest: RunRequest): SdkModel {
  return {
    specificationVersion: 'v4',
    provider: 'local',
    modelId,
    supportedUrls: {},
    doGenerate: () =>
      Promise.reject(new Error('doGenerate is not implemented for local models. Use doStream.')),

    async doStream({ prompt, tools, toolChoice, maxOutputTokens, temperature, abortSignal }) {
      if (
        prompt.some(({ role, content }) => role === 'user' && content.some(({ type }) => type === 'file'))
      ) {
        throw new AppError('images-refused', { server: modelId, detail: 'text only' });
      }
      const cancelController = new AbortController();
      const signal = AbortSignal.any([cancelController.signal, ...(abortSignal ? [abortSignal] : [])]);
      const toStreamParts = createOutputConverter();
      const stream = new ReadableStream<StreamPart>({
        start(controller) {
          const enqueueOutput = (output: ModelOutput) =>
            toStreamParts(output).forEach((part) => controller.enqueue(part));
          void runRequest({ prompt, tools, toolChoice, maxOutputTokens, temperature }, enqueueOutput, signal)
            // The error is enqueued as a part, since erroring the stream would discard the queued text.
            .catch(
              (error: unknown) =>
                cancelController.signal.aborted || controller.enqueue({ type: 'error', error }),
            )
            .then(() => cancelController.signal.aborted || controller.close());
        },
        cancel: () => cancelController.abort(),
      });
      return { stream };
    },
  };
}

/**
 * Returns a converter from process output to stream parts. The SDK requires a start and an end part for each
 * block.
 */
function createOutputConverter(): (output: ModelOutput) => StreamPart[] {
  let openBlockType: 'text' | 'reasoning' | undefined;
  let blockIndex = 0;
  /** By `callIndex`. */
  const callIds: string[] = [];
  return (output) => {
    const parts: StreamPart[] = [];
    if (openBlockType && openBlockType !== output.type) {
      parts.push({ type: `${openBlockType}-end`, id: String(blockIndex++) });
      openBlockType = undefined;
    }
    if ('text' in output) {
      const id = String(blockIndex);
      if (!openBlockType) parts.push({ type: `${output.type}-start`, id });
      openBlockType = output.type;
      parts.push({ type: `${openBlockType}-delta`, id, delta: output.text });
    } else if (output.type === 'activity') {
      parts.push({ type: 'raw', rawValue: output.activity });
    } else if (output.type === 'call-input') {
      const isFirstDelta = callIds[output.callIndex] === undefined;
      const id = (callIds[output.callIndex] ??= randomUUID());
      if (isFirstDelta) parts.push({ type: 'tool-input-start', id, toolName: output.tool });
      parts.push({ type: 'tool-input-delta', id, delta: output.delta });
    } else if (output.type === 'call') {
      const toolCallId = callIds[output.callIndex] ?? randomUUID();
      parts.push({
        type: 'tool-call',
        toolCallId,
        toolName: output.tool,
        input: JSON.stringify(output.input),
      });
    } else if (output.type === 'finish') {
      const { inputTokens: total, cachedTokens: cacheRead, outputTokens } = output.usage;
      parts.push({
        type: 'finish',
        finishReason: { unified: output.reason, raw: output.reason },
        usage: {
          inputTokens: { total, cacheRead, noCache: total - cacheRead, cacheWrite: undefined },
          outputTokens: { total: outputTokens, text: undefined, reasoning: undefined },
        },
      });
    }
    return parts;
  };
}
