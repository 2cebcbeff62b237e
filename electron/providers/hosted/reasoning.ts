import type { LanguageModelMiddleware } from 'ai';
import type { Json } from '../../../shared/domain/chat.ts';
import { getAtPath, getRecords } from '../../../shared/domain/json.ts';
import { getFailureText } from './failures.ts';
import type { StreamPart } from '../inline-thinking.ts';

type CallOptions = Awaited<ReturnType<NonNullable<LanguageModelMiddleware['transformParams']>>>;
type PromptMessage = CallOptions['prompt'][number];
type AssistantMessage = Extract<PromptMessage, { role: 'assistant' }>;

/** The key, in stored `providerData`, of the fields that `reasoningEcho` sends back. */
const ECHO_KEY = 'reasoning-echo';

function mapAssistantMessages(
  params: CallOptions,
  transform: (message: AssistantMessage) => AssistantMessage,
): CallOptions {
  const prompt = params.prompt.map((message) =>
    message.role === 'assistant' ? transform(message) : message,
  );
  return { ...params, prompt };
}

/** Adds `fields` to the message as the OpenAI-compatible package serializes it. */
function addWireFields(
  message: AssistantMessage,
  fields: Record<string, Json | undefined>,
): AssistantMessage {
  const openaiCompatible = { ...message.providerOptions?.openaiCompatible, ...fields };
  return { ...message, providerOptions: { ...message.providerOptions, openaiCompatible } };
}

/**
 * For a server with no package of its own: sends reasoning back in the field that it arrived in. The
 * OpenAI-compatible package always uses `reasoning_content`, and discards `reasoning_details`.
 */
export const reasoningEcho: LanguageModelMiddleware = {
  async transformParams({ params }) {
    const echoedParams = mapAssistantMessages(params, (message) => {
      const parts = message.content
        .filter((part) => part.type === 'reasoning')
        .filter((part) => part.providerOptions?.[ECHO_KEY]);
      if (parts.length === 0) return message;
      const content = message.content.filter((part) => !parts.some((candidate) => candidate === part));
      return addWireFields(
        { ...message, content },
        {
          reasoning: parts.map(({ text }) => text).join('') || undefined,
          reasoning_details: parts.map((part) => part.providerOptions?.[ECHO_KEY]?.details).find(Boolean),
        },
      );
    });
    return { ...echoedParams, includeRawChunks: true };
  },

  async wrapStream({ doStream }) {
    const result = await doStream();
    const details: Record<string, unknown>[] = [];
    let usesReasoningField = false;
    const recordFields = new TransformStream<StreamPart, StreamPart>({
      transform(part, controller) {
        if (part.type === 'raw') {
          const delta = getAtPath(part.rawValue, 'choices', 0, 'delta');
          usesReasoningField =
            Boolean(getAtPath(delta, 'reasoning')) && !getAtPath(delta, 'reasoning_content');
          for (const detail of getRecords(getAtPath(delta, 'reasoning_details')))
            appendDetail(details, detail);
          return;
        }
        if (part.type === 'finish' && details.length > 0) {
          const providerMetadata = { [ECHO_KEY]: { details: details as Json } };
          controller.enqueue({ type: 'reasoning-start', id: ECHO_KEY, providerMetadata });
          controller.enqueue({ type: 'reasoning-end', id: ECHO_KEY });
        }
        const isTagged = part.type === 'reasoning-start' && usesReasoningField;
        controller.enqueue(isTagged ? { ...part, providerMetadata: { [ECHO_KEY]: {} } } : part);
      },
    });
    return { ...result, stream: result.stream.pipeThrough(recordFields) };
  },
};

/** Text and summaries stream in fragments, and a signature covers the concatenation. */
function appendDetail(details: Record<string, unknown>[], fragment: Record<string, unknown>): void {
  const lastDetail = details.at(-1);
  const continuesLastDetail =
    lastDetail && lastDetail.type === fragment.type && lastDetail.index === fragment.index;
  if (!continuesLastDetail || fragment.type === 'reasoning.encrypted')
    return void details.push({ ...fragment });
  for (const [key, value] of Object.entries(fragment)) {
    const previousValue = lastDetail[key];
    const isText = (key === 'text' || key === 'summary') && typeof previousValue === 'string';
    lastDetail[key] = isText && typeof value === 'string' ? previousValue + value : value || previousValue;
  }
}

/**
 * OpenRouter's package attaches to the first tool call only the `reasoning_details` that preceded it. This
 * delays the calls until the finish part, which has all of them.
 */
export const openRouterReasoning: LanguageModelMiddleware = {
  async wrapStream({ doStream }) {
    const result = await doStream();
    const calls: Extract<StreamPart, { type: 'tool-call' }>[] = [];
    const attachDetails = new TransformStream<StreamPart, StreamPart>({
      transform(part, controller) {
        if (part.type === 'tool-call') return void calls.push(part);
        if (part.type === 'finish') {
          const openrouter = { reasoning_details: part.providerMetadata?.openrouter?.reasoning_details };
          for (const [index, call] of calls.entries()) {
            controller.enqueue(index === 0 ? { ...call, providerMetadata: { openrouter } } : call);
          }
        }
        controller.enqueue(part);
      },
    });
    return { ...result, stream: result.stream.pipeThrough(attachDetails) };
  },
};

/** Claude 5.1 and later bind each thinking block to the instructions, tools and messages before it. */
export function bindsThinkingToPrefix(modelId: string): boolean {
  const [, major, minor = 0] = /claude-[a-z]+-(\d{1,2})(?:[-.](\d{1,2}))?(?!\d)/.exec(modelId) ?? [];
  return Number(major) > 5 || (Number(major) === 5 && Number(minor) >= 1);
}

const REJECTION_PATTERNS = {
  /** Claude behind a gateway or an alias, where `drop_block` can't be requested. */
  staleSignature: /bound to a different conversation|invalid .{0,3}signature.{0,3} in .{0,3}thinking/i,
  bindingUnsupported:
    /block_binding.{0,80}(not permitted|unknown|unsupported)|unexpected value.{0,20}thinking-binding/i,
  fieldRequired:
    /reasoning_content.{0,60}(must be passed back|is missing|is required)|missing.{0,10}reasoning_content/i,
  fieldUnsupported:
    /reasoning\w*.{0,60}(unsupported|not supported|not permitted|not allowed)|(unknown|unexpected|unrecognized|extra).{0,80}reasoning/i,
};
type RejectionKind = keyof typeof REJECTION_PATTERNS;

/**
 * Retries a request whose reasoning the server rejects, with the adjustment for that `RejectionKind`, and applies
 * the adjustment to the model's later requests, which would otherwise fail too.
 */
export function createReasoningRecovery({ requiresReasoningField = false }): LanguageModelMiddleware {
  const rejections = new Set<RejectionKind>(requiresReasoningField ? ['fieldRequired'] : []);
  const staleMessages = new Set<string>();

  function applyRejections(params: CallOptions): CallOptions {
    const adjustedParams = mapAssistantMessages(params, (message) => {
      const isStale = staleMessages.size > 0 && staleMessages.has(JSON.stringify(message.content));
      if (isStale || rejections.has('fieldUnsupported')) return removeReasoning(message);
      if (!rejections.has('fieldRequired')) return message;
      const text = message.content.map((part) => (part.type === 'reasoning' ? part.text : '')).join('');
      return addWireFields(message, { reasoning_content: text });
    });
    if (!rejections.has('bindingUnsupported')) return adjustedParams;
    return { ...adjustedParams, providerOptions: { ...params.providerOptions, anthropic: {} } };
  }

  return {
    async wrapStream({ model, params }) {
      const handledRejections = new Set<RejectionKind>();
      for (;;) {
        try {
          return await model.doStream(applyRejections(params));
        } catch (error) {
          const rejection = classifyRejection(error);
          if (!rejection || handledRejections.has(rejection)) throw error;
          handledRejections.add(rejection);
          rejections.add(rejection);
          if (rejection !== 'staleSignature') continue;
          for (const { role, content } of params.prompt) {
            if (role === 'assistant') staleMessages.add(JSON.stringify(content));
          }
        }
      }
    },
  };
}

function classifyRejection(error: unknown): RejectionKind | undefined {
  const status = getAtPath(error, 'statusCode');
  if (status !== 400 && status !== 422) return undefined;
  const text = getFailureText(error);
  return (Object.keys(REJECTION_PATTERNS) as RejectionKind[]).find((rejection) =>
    REJECTION_PATTERNS[rejection].test(text),
  );
}

function removeReasoning(message: AssistantMessage): AssistantMessage {
  const content = message.content
    .filter((part) => part.type !== 'reasoning')
    // OpenRouter's package also stores the reasoning on the first tool call.
    .map((part) => ({ ...part, providerOptions: { ...part.providerOptions, openrouter: {} } }));
  return { ...message, content };
}
