import type { Usage } from '../../../shared/domain/chat.ts';
import type { ServiceId } from '../../../shared/domain/provider-presets.ts';
import type { ProviderKind } from '../../../shared/domain/providers.ts';

/** One reply, split into the chunks to stream. */
export interface Turn {
  /** Makes ids and signatures differ between replies. */
  serial: number;
  service: ServiceId;
  reasoning: string | undefined;
  chunks: string[];
  calls: { id: string; tool: string; input: unknown }[];
  isTruncated: boolean;
  usage: Usage;
}

/** Server-sent events. An interrupted stream sends `body` but not `finalEvents`. */
interface Stream {
  body: object[];
  finalEvents: object[];
}

/** Each service streams reasoning in a field of its own. */
function createReasoningDeltas({ service, serial, reasoning }: Turn): object[] {
  if (!reasoning) return [];
  if (['groq', 'cerebras', 'ollama'].includes(service)) return [{ reasoning }];
  if (service !== 'openrouter') return [{ reasoning_content: reasoning }];
  const detail = { type: 'reasoning.text', index: 0, format: 'anthropic-claude-v1' };
  return [
    ...reasoning
      .split(/(?<= )/)
      .map((text) => ({ reasoning: text, reasoning_details: [{ ...detail, text }] })),
    { reasoning_details: [{ ...detail, signature: `signature-${serial}` }] },
  ];
}

function encodeChatCompletions(turn: Turn): Stream {
  const { service, chunks, calls, isTruncated, usage } = turn;
  const reportedUsage = {
    prompt_tokens: usage.inputTokens,
    prompt_tokens_details: { cached_tokens: usage.cachedTokens },
    completion_tokens: usage.outputTokens,
    total_tokens: usage.inputTokens + usage.outputTokens,
  };
  const createChunk = (delta: object, finish_reason: string | null = null) => ({
    id: 'chat',
    choices: [{ index: 0, delta, finish_reason }],
  });
  return {
    body: [
      ...createReasoningDeltas(turn).map((delta) => createChunk(delta)),
      ...chunks.map((content) => createChunk({ content })),
      ...calls.map(({ id, tool, input }, index) =>
        createChunk({
          tool_calls: [
            { index, id, type: 'function', function: { name: tool, arguments: JSON.stringify(input) } },
          ],
        }),
      ),
    ],
    finalEvents: [
      createChunk({}, isTruncated ? 'length' : calls.length > 0 ? 'tool_calls' : 'stop'),
      {
        id: 'chat',
        choices: [],
        usage: reportedUsage,
        ...(service === 'groq' && { x_groq: { usage: reportedUsage } }),
      },
    ],
  };
}

function encodeAnthropicMessages({ serial, reasoning, chunks, calls, isTruncated, usage }: Turn): Stream {
  let blockCount = 0;
  const createBlockEvents = (content_block: object, deltas: object[]) => {
    const index = blockCount++;
    return [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ];
  };
  const thinkingDeltas = [
    { type: 'thinking_delta', thinking: reasoning },
    { type: 'signature_delta', signature: `signature-${serial}` },
  ];
  const textDeltas = chunks.map((text) => ({ type: 'text_delta', text }));
  const stop_reason = isTruncated ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn';
  return {
    body: [
      {
        type: 'message_start',
        message: {
          id: `msg_${serial}`,
          usage: {
            input_tokens: usage.inputTokens - usage.cachedTokens,
            cache_read_input_tokens: usage.cachedTokens,
          },
        },
      },
      ...(reasoning ? createBlockEvents({ type: 'thinking', thinking: '' }, thinkingDeltas) : []),
      ...(textDeltas.length > 0 ? createBlockEvents({ type: 'text', text: '' }, textDeltas) : []),
      ...calls.flatMap(({ id, tool, input }) =>
        createBlockEvents({ type: 'tool_use', id, name: tool, input: {} }, [
          { type: 'input_json_delta', partial_json: JSON.stringify(input) },
        ]),
      ),
    ],
    finalEvents: [
      { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: usage.outputTokens } },
      { type: 'message_stop' },
    ],
  };
}

function encodeOpenaiResponses({ serial, reasoning, chunks, calls, isTruncated, usage }: Turn): Stream {
  let itemCount = 0;
  const createItemEvents = (item: { id: string; [key: string]: unknown }, deltas: object[]) => {
    const output_index = itemCount++;
    return [
      { type: 'response.output_item.added', output_index, item },
      ...deltas.map((delta) => ({ ...delta, output_index, item_id: item.id })),
      { type: 'response.output_item.done', output_index, item: { ...item, status: 'completed' } },
    ];
  };
  const reasoningItem = { type: 'reasoning', id: `rs_${serial}`, encrypted_content: `signature-${serial}` };
  const summary = { type: 'response.reasoning_summary_text.delta', summary_index: 0, delta: reasoning };
  const textDeltas = chunks.map((delta) => ({ type: 'response.output_text.delta', delta }));
  const reportedUsage = {
    input_tokens: usage.inputTokens,
    input_tokens_details: { cached_tokens: usage.cachedTokens },
    output_tokens: usage.outputTokens,
  };
  return {
    body: [
      { type: 'response.created', response: { id: `resp_${serial}`, created_at: 1, model: 'test-model' } },
      ...(reasoning ? createItemEvents(reasoningItem, [summary]) : []),
      ...(textDeltas.length > 0
        ? createItemEvents({ type: 'message', id: `msg_${serial}` }, textDeltas)
        : []),
      ...calls.flatMap(({ id, tool, input }) =>
        createItemEvents(
          {
            type: 'function_call',
            id: `fc_${id}`,
            call_id: id,
            name: tool,
            arguments: JSON.stringify(input),
          },
          [],
        ),
      ),
    ],
    finalEvents: [
      isTruncated
        ? {
            type: 'response.incomplete',
            response: { usage: reportedUsage, incomplete_details: { reason: 'max_output_tokens' } },
          }
        : { type: 'response.completed', response: { usage: reportedUsage } },
    ],
  };
}

function encodeGoogleContent({ serial, reasoning, chunks, calls, isTruncated, usage }: Turn): Stream {
  const parts = [
    ...(reasoning ? [{ text: reasoning, thought: true }] : []),
    ...chunks.map((text) => ({ text })),
    ...calls.map(({ tool, input }) => ({
      functionCall: { name: tool, args: input },
      thoughtSignature: `signature-${serial}`,
    })),
  ];
  return {
    body: parts.map((part) => ({ candidates: [{ content: { role: 'model', parts: [part] } }] })),
    finalEvents: [
      {
        candidates: [
          { content: { role: 'model', parts: [] }, finishReason: isTruncated ? 'MAX_TOKENS' : 'STOP' },
        ],
        usageMetadata: {
          promptTokenCount: usage.inputTokens,
          cachedContentTokenCount: usage.cachedTokens,
          candidatesTokenCount: usage.outputTokens,
        },
      },
    ],
  };
}

/** Ollama's native `/api/chat`, which is framed as JSON lines. */
export function encodeOllamaChat({ reasoning, chunks, calls, isTruncated, usage }: Turn): Stream {
  const createChunk = (fields: object) => ({
    model: 'test-model',
    created_at: '2026-01-01T00:00:00Z',
    message: { role: 'assistant', content: '', ...fields },
    done: false,
  });
  const counts = { prompt_eval_count: usage.inputTokens, eval_count: usage.outputTokens };
  return {
    body: [
      ...(reasoning ? [createChunk({ thinking: reasoning })] : []),
      ...chunks.map((content) => createChunk({ content })),
      ...calls.map(({ id, tool, input }) =>
        createChunk({ tool_calls: [{ id, function: { name: tool, arguments: input } }] }),
      ),
    ],
    finalEvents: [
      { ...createChunk({}), done: true, done_reason: isTruncated ? 'length' : 'stop', ...counts },
    ],
  };
}

export const streamEncoders: Record<ProviderKind, (turn: Turn) => Stream> = {
  anthropic: encodeAnthropicMessages,
  openai: encodeOpenaiResponses,
  google: encodeGoogleContent,
  'openai-compatible': encodeChatCompletions,
};

const OVERLOAD_MESSAGE = 'Overloaded';

/** The event that each API sends on a mid-stream failure. */
export const errorEvents: Record<ProviderKind, object> = {
  anthropic: { type: 'error', error: { type: 'overloaded_error', message: OVERLOAD_MESSAGE } },
  openai: { type: 'error', sequence_number: 1, code: 'server_error', message: OVERLOAD_MESSAGE, param: null },
  google: { error: { code: 503, status: 'UNAVAILABLE', message: OVERLOAD_MESSAGE } },
  'openai-compatible': { error: { code: 502, message: OVERLOAD_MESSAGE } },
};

/** For an API with pagination, each page has one model, so that every listing must paginate. */
export function createModelPage(kind: ProviderKind, ids: string[], query: URLSearchParams): object {
  const index = ids.indexOf(query.get('after_id') ?? query.get('pageToken') ?? '') + 1;
  const [id, hasMore] = [ids[index], index + 1 < ids.length];
  if (kind === 'anthropic')
    return { data: [{ id, max_input_tokens: 128_000 }], has_more: hasMore, last_id: id };
  if (kind !== 'google') return { data: ids.map((modelId) => ({ id: modelId, context_length: 128_000 })) };
  return {
    models: [
      { name: `models/${id}`, inputTokenLimit: 128_000, supportedGenerationMethods: ['generateContent'] },
      { name: 'models/embedding', supportedGenerationMethods: ['embedContent'] },
    ],
    nextPageToken: hasMore ? id : undefined,
  };
}
