import { hash } from 'node:crypto';
import type { LanguageModelMiddleware, LanguageModel } from 'ai';
import type { ProviderData } from '../../../shared/domain/chat.ts';
import { getRecords } from '../../../shared/domain/json.ts';
import type { ServiceId } from '../../../shared/domain/provider-presets.ts';
import { createBearerHeaders, getServerRoot } from './connection.ts';
import { bindsThinkingToPrefix, openRouterReasoning, reasoningEcho } from './reasoning.ts';

const EPHEMERAL_CACHE_CONTROL = { type: 'ephemeral' } as const;

/**
 * Sets Anthropic's cache breakpoints: after the tools and system prompt, after this request, and after the
 * previous request, since the API searches only 20 blocks back from a breakpoint.
 */
const anthropicCaching: LanguageModelMiddleware = {
  async transformParams({ params }) {
    // A request without tools is for a summary, and is never continued.
    if (!params.tools?.length) return params;
    const lastReplyIndex = params.prompt.findLastIndex(({ role }) => role === 'assistant');
    const breakpointIndexes = [0, lastReplyIndex - 1, params.prompt.length - 1];
    const providerOptions = { anthropic: { cacheControl: EPHEMERAL_CACHE_CONTROL } };
    const prompt = params.prompt.map((message, index) =>
      breakpointIndexes.includes(index) ? { ...message, providerOptions } : message,
    );
    return { ...params, prompt };
  },
};

/**
 * OpenAI caches automatically. `promptCacheKey` routes requests with the same system prompt to the same
 * cache.
 */
const openaiCaching: LanguageModelMiddleware = {
  async transformParams({ params }) {
    const promptCacheKey = hash('sha256', JSON.stringify(params.prompt[0]), 'base64url');
    return { ...params, providerOptions: { openai: { ...params.providerOptions?.openai, promptCacheKey } } };
  },
};

/**
 * OpenRouter needs `cache_control` for Anthropic's models. Its other models cache automatically or not at
 * all.
 */
function getOpenRouterCacheSettings(modelId: string) {
  return /^~?anthropic\//.test(modelId) ? { cache_control: EPHEMERAL_CACHE_CONTROL } : {};
}

/** For other vendors' models behind Anthropic's API, which the package would limit to 4,096 tokens. */
const OTHER_MODELS_OUTPUT_TOKENS = 32_000;

/** All are required, since the packages read a missing URL or key from the environment. */
interface ClientOptions {
  baseURL: string;
  apiKey: string;
  fetch: typeof fetch;
}

interface Client {
  model: Exclude<LanguageModel, string>;
  middleware?: LanguageModelMiddleware;
  providerOptions?: ProviderData;
  maxOutputTokens?: number;
}

type ClientFactory = (options: ClientOptions, modelId: string, contextWindow?: number) => Promise<Client>;

const createCompatibleClient: ClientFactory = async (options, modelId) => {
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  const model = createOpenAICompatible({ ...options, name: 'compatible', includeUsage: true })(modelId);
  return { model, middleware: reasoningEcho };
};

/** Each factory imports its package on first use. */
export const clientFactories: Record<ServiceId, ClientFactory> = {
  async anthropic(options, modelId) {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    // The skills list, AGENTS.md and a compaction all change the prefix, which by default causes HTTP 400.
    const thinkingOptions = { blockBinding: { prefixMismatchBehavior: 'drop_block' } };
    return {
      model: createAnthropic(options)(modelId),
      middleware: anthropicCaching,
      providerOptions: bindsThinkingToPrefix(modelId)
        ? { anthropic: { thinking: thinkingOptions } }
        : undefined,
      maxOutputTokens: modelId.includes('claude-') ? undefined : OTHER_MODELS_OUTPUT_TOKENS,
    };
  },
  async openai(options, modelId) {
    const { createOpenAI } = await import('@ai-sdk/openai');
    const model = createOpenAI(options).responses(modelId);
    return { model, middleware: openaiCaching, providerOptions: { openai: { store: false } } };
  },
  async google(options, modelId) {
    const { createGoogle } = await import('@ai-sdk/google');
    return { model: createGoogle(options)(modelId) };
  },
  async openrouter(options, modelId) {
    const { createOpenRouter } = await import('@openrouter/ai-sdk-provider');
    const provider = createOpenRouter({ ...options, compatibility: 'strict' });
    return {
      model: provider.chat(modelId, getOpenRouterCacheSettings(modelId)),
      middleware: openRouterReasoning,
    };
  },
  async deepseek(options, modelId) {
    // For these aliases the package drops the reasoning of earlier turns, which current models require.
    if (/^deepseek-(chat|reasoner)$/.test(modelId)) return createCompatibleClient(options, modelId);
    const { createDeepSeek } = await import('@ai-sdk/deepseek');
    return { model: createDeepSeek(options)(modelId) };
  },
  async groq(options, modelId) {
    const { createGroq } = await import('@ai-sdk/groq');
    return { model: createGroq(options)(modelId) };
  },
  async cerebras(options, modelId) {
    const { createCerebras } = await import('@ai-sdk/cerebras');
    return { model: createCerebras(options)(modelId) };
  },
  async ollama({ baseURL, apiKey, fetch }, modelId, contextWindow) {
    const { createOllama } = await import('ollama-ai-provider-v2');
    const provider = createOllama({
      baseURL: `${getServerRoot(baseURL)}/api`,
      headers: createBearerHeaders(apiKey),
      fetch: (url, init) => fetch(url, { ...init, body: patchOllamaRequest(init?.body as string) }),
    });
    return { model: provider(modelId), providerOptions: { ollama: { options: { num_ctx: contextWindow } } } };
  },
  qwen: createCompatibleClient,
  lmstudio: createCompatibleClient,
  llamacpp: createCompatibleClient,
  'openai-compatible': createCompatibleClient,
};

/** Sets the fields of `/api/chat` that the package omits or sets incorrectly. */
function patchOllamaRequest(body: string): string {
  const request = JSON.parse(body) as Record<string, unknown>;
  const messages = getRecords(request.messages);
  return JSON.stringify({
    ...request,
    // An overflow becomes an error, where by default Ollama drops the oldest messages.
    truncate: false,
    shift: false,
    // The package sends `false`, which disables the model's default thinking.
    think: undefined,
    // Ollama reads sampling parameters from `options` only.
    options: {
      temperature: request.temperature,
      top_p: request.top_p,
      num_predict: request.max_output_tokens,
      ...(request.options as object),
    },
    // The package sends `[]` for a message with only images, and Ollama requires a string.
    messages: messages.map((message) =>
      Array.isArray(message.content) ? { ...message, content: '' } : message,
    ),
  });
}
