import { getAtPath, getRecords, isRecord } from '../../../shared/domain/json.ts';

export type WireEvent = Record<string, unknown>;

/** How an API frames a streamed reply and marks its end. */
export interface WireFormat {
  framing: 'sse' | 'ndjson';
  /** If `value` is a complete non-streaming reply, returns the events that would have streamed it. */
  expandReply(value: WireEvent, isEventStream: boolean): WireEvent[] | undefined;
  /** Whether `event` states why generation stopped. Only usage may follow it. */
  isFinish(event: WireEvent): boolean;
  /** Whether `event` is of the type that ends a complete stream. */
  isLast(event: WireEvent): boolean;
  /** The events that the provider's package requires at the end of a complete reply, given `streamState`. */
  getMissingEvents?(streamState: { hasFinishEvent: boolean; hasLastEvent: boolean }): WireEvent[];
}

const chatCompletions: WireFormat = {
  framing: 'sse',
  expandReply(value, isEventStream) {
    const [choice] = getRecords(value.choices);
    if (!choice || !isRecord(choice.message) || (isEventStream && choice.delta)) return undefined;
    const calls = getRecords(choice.message.tool_calls).map((call, index) => {
      const input = getAtPath(call, 'function', 'arguments') ?? {};
      const name = getAtPath(call, 'function', 'name');
      return {
        ...call,
        id: call.id ?? `call_${index}`,
        index,
        type: 'function',
        function: { name, arguments: typeof input === 'string' ? input : JSON.stringify(input) },
      };
    });
    const delta = { ...choice.message, tool_calls: calls };
    const choices = [{ index: 0, delta, finish_reason: choice.finish_reason || 'stop' }];
    // Groq's package reads a stream's usage from `x_groq`.
    return [{ ...value, choices, x_groq: { usage: value.usage } }];
  },
  isFinish: (event) => Boolean(getAtPath(event, 'choices', 0, 'finish_reason')),
  isLast: ({ choices, usage }) =>
    getRecords(choices).length === 0 && Boolean(getAtPath(usage, 'completion_tokens')),
  getMissingEvents: ({ hasFinishEvent }) =>
    hasFinishEvent ? [] : [{ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] }],
};

function expandAnthropicBlock(block: WireEvent, index: number): WireEvent[] {
  const fragmentsByBlockType: Record<string, [start: WireEvent, ...deltas: WireEvent[]]> = {
    text: [{ text: '' }, { type: 'text_delta', text: block.text }],
    thinking: [
      { thinking: '' },
      { type: 'thinking_delta', thinking: block.thinking },
      { type: 'signature_delta', signature: block.signature ?? '' },
    ],
    tool_use: [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input ?? {}) }],
  };
  const [start, ...deltas] = fragmentsByBlockType[String(block.type)] ?? [{}];
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...start } },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
}

const anthropic: WireFormat = {
  framing: 'sse',
  expandReply({ id, content, stop_reason, usage: reportedUsage }) {
    if (!Array.isArray(content)) return undefined;
    const usage = { input_tokens: 0, output_tokens: 0, ...(isRecord(reportedUsage) && reportedUsage) };
    return [
      { type: 'message_start', message: { id, usage } },
      ...getRecords(content).flatMap(expandAnthropicBlock),
      { type: 'message_delta', delta: { stop_reason: stop_reason ?? 'end_turn' }, usage },
    ];
  },
  isFinish: (event) => Boolean(getAtPath(event, 'delta', 'stop_reason')),
  isLast: ({ type }) => type === 'message_stop',
  getMissingEvents: ({ hasLastEvent }) => (hasLastEvent ? [] : [{ type: 'message_stop' }]),
};

function expandResponsesItem(output: WireEvent, output_index: number): WireEvent[] {
  const item = { id: `item_${output_index}`, status: 'completed', ...output };
  const deltas =
    output.type === 'reasoning'
      ? [
          {
            type: 'response.reasoning_summary_text.delta',
            summary_index: 0,
            delta: getRecords(output.summary)
              .map(({ text }) => text)
              .join('\n\n'),
          },
        ]
      : getRecords(output.content).map(({ text, refusal }) => ({
          type: 'response.output_text.delta',
          delta: text ?? refusal ?? '',
        }));
  return [
    { type: 'response.output_item.added', output_index, item },
    ...deltas.map((delta) => ({ ...delta, output_index, item_id: item.id })),
    { type: 'response.output_item.done', output_index, item },
  ];
}

const isResponseEnd = ({ type }: WireEvent) => /^response\.(completed|incomplete|failed)$/.test(String(type));

const responses: WireFormat = {
  framing: 'sse',
  expandReply(value) {
    if (!Array.isArray(value.output)) return undefined;
    const response = { ...value, usage: value.usage ?? { input_tokens: 0, output_tokens: 0 } };
    return [
      ...getRecords(value.output).flatMap(expandResponsesItem),
      { type: value.status === 'incomplete' ? 'response.incomplete' : 'response.completed', response },
    ];
  },
  isFinish: isResponseEnd,
  isLast: isResponseEnd,
};

const google: WireFormat = {
  framing: 'sse',
  expandReply(value, isEventStream) {
    // A chunk and a complete reply have the same shape.
    const [candidate] = getRecords(value.candidates);
    if (isEventStream || !candidate) return undefined;
    return [{ ...value, candidates: [{ finishReason: 'STOP', ...candidate }] }];
  },
  isFinish: (event) =>
    Boolean(
      getAtPath(event, 'candidates', 0, 'finishReason') ?? getAtPath(event, 'promptFeedback', 'blockReason'),
    ),
  isLast: () => false,
};

const ollama: WireFormat = {
  framing: 'ndjson',
  expandReply(value) {
    if (!value.done) return undefined;
    // The package closes the text block before it reads the last chunk's content, so the content is emitted first.
    const message = { role: 'assistant', content: '' };
    return [
      { ...value, done: false, message: value.message ?? message },
      { done_reason: 'stop', ...value, message },
    ];
  },
  isFinish: ({ done }) => done === true,
  isLast: ({ done }) => done === true,
};

export const wireFormats = { chatCompletions, anthropic, responses, google, ollama };
export type WireFormatName = keyof typeof wireFormats;
