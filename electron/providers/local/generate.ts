import { LlamaChat, type ChatWrapper, type LlamaContextSequence, type Token } from 'node-llama-cpp';
import { AppError } from '../../../shared/domain/errors.ts';
import { getModelTier, getOutputBudget } from '../../../shared/domain/models.ts';
import { toFunctions, removeNulls, toHistory } from './conversion.ts';
import type { LoadedModel } from './load.ts';
import type { GenerationRequest, ModelOutput } from './protocol.ts';

const MIN_REPLY_TOKENS = 128;
/** Reserved at the end of the context, since the library drops old messages when the context is full. */
const CONTEXT_MARGIN_TOKENS = 64;
/** The prompt is evaluated in batches of this many tokens. Each reports progress and checks `signal`. */
const BATCH_TOKENS = 128;

/** Generates one reply. It runs no tool. */
export async function generateReply(
  { sequence, wrapper, escapeTokens, sampling, parameterCount }: LoadedModel,
  request: GenerationRequest,
  sendOutput: (output: ModelOutput) => void,
  signal: AbortSignal,
): Promise<void> {
  const history = toHistory(request.prompt, escapeTokens);
  const functions = toFunctions(request.tools);
  const { contextText } = wrapper.generateContextState({
    chatHistory: history,
    availableFunctions: functions,
  });
  const tokens = contextText.tokenize(sequence.model.tokenizer);
  const remainingTokens = sequence.contextSize - tokens.length - CONTEXT_MARGIN_TOKENS;
  if (remainingTokens < MIN_REPLY_TOKENS) {
    throw new AppError('context-overflow', { limit: sequence.contextSize });
  }

  const cachedTokens = await evaluatePrompt(sequence, tokens, sendOutput, signal);
  const initialMeterState = sequence.tokenMeter.getState();
  const chatWrapper = request.toolChoice?.type === 'required' ? forceFunctionCall(wrapper) : wrapper;
  const chat = new LlamaChat({ contextSequence: sequence, chatWrapper });
  const tier = getModelTier(parameterCount);
  const { replyTokens, reasoningTokens } = getOutputBudget(tier);
  const { functionCalls = [], metadata } = await chat
    .generateResponse(history, {
      functions,
      signal,
      ...sampling,
      temperature: request.temperature ?? sampling.temperature,
      // A penalty would silently alter a path or a line of code that the model copies.
      repeatPenalty: false,
      maxTokens: Math.min(remainingTokens, request.maxOutputTokens ?? replyTokens),
      // At this budget the library closes the reasoning, and the model generates its answer.
      budgets: {
        thoughtTokens: Math.min(reasoningTokens, Math.floor(remainingTokens / 2)),
        includeCurrentResponse: false,
      },
      maxParallelFunctionCalls: tier === 'basic' ? 1 : undefined,
      onResponseChunk: ({ segmentType, text }) =>
        text && sendOutput({ type: segmentType === 'thought' ? 'reasoning' : 'text', text }),
      onFunctionCallParamsChunk: ({ callIndex, functionName, paramsChunk }) =>
        sendOutput({ type: 'call-input', callIndex, tool: functionName, delta: paramsChunk }),
    })
    .finally(() => chat.dispose());

  for (const [callIndex, { functionName, params }] of functionCalls.entries()) {
    sendOutput({ type: 'call', callIndex, tool: functionName, input: removeNulls(params ?? {}) });
  }
  const outputTokens = sequence.tokenMeter.diff(initialMeterState).usedOutputTokens;
  const stopReason = metadata.stopReason === 'maxTokens' ? 'length' : 'stop';
  const reason = functionCalls.length > 0 ? 'tool-calls' : stopReason;
  sendOutput({ type: 'finish', reason, usage: { inputTokens: tokens.length, cachedTokens, outputTokens } });
}

/** Evaluates the uncached part of `tokens`, except the last token. Resolves to the count of cached tokens. */
async function evaluatePrompt(
  sequence: LlamaContextSequence,
  tokens: Token[],
  sendOutput: (output: ModelOutput) => void,
  signal: AbortSignal,
): Promise<number> {
  const prefix = tokens.slice(0, -1);
  await sequence.adaptStateToTokens(prefix, false);
  const cachedTokens = sequence.nextTokenIndex;
  const totalTokens = prefix.length - cachedTokens;
  for (let evaluatedTokens = 0; evaluatedTokens < totalTokens; evaluatedTokens += BATCH_TOKENS) {
    signal.throwIfAborted();
    sendOutput({ type: 'activity', activity: { kind: 'reading-prompt', evaluatedTokens, totalTokens } });
    const start = cachedTokens + evaluatedTokens;
    await sequence.evaluateWithoutGeneratingNewTokens(prefix.slice(start, start + BATCH_TOKENS));
  }
  if (totalTokens > 0) {
    sendOutput({
      type: 'activity',
      activity: { kind: 'reading-prompt', evaluatedTokens: totalTokens, totalTokens },
    });
  }
  return cachedTokens;
}

function forceFunctionCall(wrapper: ChatWrapper): ChatWrapper {
  const generateContextState: ChatWrapper['generateContextState'] = (options) => {
    const { contextText, stopGenerationTriggers } = wrapper.generateContextState(options);
    const functionCall = { initiallyEngaged: true, disengageInitiallyEngaged: [] };
    return { contextText, stopGenerationTriggers, functionCall };
  };
  return Object.assign(Object.create(wrapper) as ChatWrapper, { generateContextState });
}
