import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { ServiceId } from '../../../shared/domain/provider-presets.ts';

/** An HTTP error, in the service's own shape. */
export interface Rejection {
  status: number;
  body: object;
}

interface WireRequest {
  headers: IncomingHttpHeaders;
  body;
}

/** The server's record of a reply, used to validate the reply when a later request includes it. */
export interface IssuedReply {
  signature: string;
  reasoning: string | undefined;
  callIds: string[];
  /** The digest of the instructions, tools and messages that the reply was generated from. */
  prefixDigest: string;
}

/** Returns the error message for an invalid request. */
type Rule = (request: WireRequest, issuedReplies: IssuedReply[]) => string | undefined;

/** The models that the "Thinking Binding Controls" section of the AI SDK's Anthropic page names. */
const PREFIX_BOUND_MODEL = /claude-((opus|sonnet)-5[-.][56]|fable-5[-.][12])/;
const BINDING_BETA = 'thinking-binding-controls-2026-08-01';
const BINDING_ERROR =
  'Invalid `signature` in `thinking` block. The block is bound to a different conversation. Remove the block, ' +
  'or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".';

/** Cache marks and earlier reasoning are not part of a prefix. */
export function computePrefixDigest(
  { system, tools, messages = [] },
  messageCount = messages.length,
): string {
  const text = JSON.stringify([system, tools, messages.slice(0, messageCount)], (key, value) => {
    if (['cache_control', 'reasoning', 'reasoning_details'].includes(key)) return undefined;
    return Array.isArray(value) ? value.filter((block) => block?.type !== 'thinking') : value;
  });
  return hash('sha256', text);
}

const getBlocks = (message, type: string) =>
  (Array.isArray(message?.content) ? message.content : []).filter((block) => block.type === type);

const haveSameItems = (left: string[], right: string[]) => left.toSorted().join() === right.toSorted().join();

const validateAnthropic: Rule = ({ headers, body }, issuedReplies) => {
  const { model, messages, thinking } = body;
  if (!body.max_tokens) return 'max_tokens: Field required';
  if (messages.at(-1).role !== 'user') return 'The conversation must end with a user message.';
  if (JSON.stringify(body).split('"cache_control":').length > 5) {
    return 'A maximum of 4 blocks with cache_control may be provided.';
  }
  const isBound = PREFIX_BOUND_MODEL.test(model);
  if (thinking?.block_binding && !(isBound && headers['anthropic-beta']?.includes(BINDING_BETA))) {
    return 'thinking.block_binding: Extra inputs are not permitted';
  }
  for (const [index, message] of messages.entries()) {
    if (getBlocks(message, 'text').some(({ text }) => !text.trim())) {
      return `messages.${index}: text content blocks must contain non-whitespace text`;
    }
    const callIds = getBlocks(messages[index - 1], 'tool_use').map(({ id }) => id);
    const resultIds = getBlocks(message, 'tool_result').map(({ tool_use_id }) => tool_use_id);
    if (callIds.some((id) => !/^[\w-]+$/.test(id))) return `messages.${index - 1}: invalid tool_use.id`;
    if (!haveSameItems(callIds, resultIds)) {
      return `messages.${index}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after`;
    }
    for (const block of getBlocks(message, 'thinking')) {
      const reply = issuedReplies.find(({ signature }) => signature === block.signature);
      if (reply?.reasoning !== block.thinking)
        return `messages.${index}: \`thinking\` blocks cannot be modified`;
      const dropsBlock = thinking?.block_binding?.prefix_mismatch_behavior === 'drop_block';
      if (isBound && !dropsBlock && reply.prefixDigest !== computePrefixDigest(body, index)) {
        return `messages.${index}.content.0: ${BINDING_ERROR}`;
      }
    }
  }
  return undefined;
};

const validateOpenai: Rule = ({ body: { input, store } }) => {
  const getCallIds = (type: string) =>
    input.filter((item) => item.type === type).map(({ call_id }) => call_id);
  if (getCallIds('function_call').some((id) => id.length > 64)) return "Invalid 'call_id': string too long.";
  if (!haveSameItems(getCallIds('function_call'), getCallIds('function_call_output'))) {
    return 'No tool output found for function call.';
  }
  const needsStorage = ({ type, encrypted_content }) =>
    type === 'item_reference' || (type === 'reasoning' && !encrypted_content);
  return store === false && input.some(needsStorage)
    ? 'Item not found. Items are not persisted when `store` is set to false.'
    : undefined;
};

const validateGoogle: Rule = ({ body: { contents } }, issuedReplies) => {
  const getParts = (content, key: string) => (content?.parts ?? []).filter((part) => key in part);
  const turnStart = contents.findLastIndex(
    (content) => content.role === 'user' && getParts(content, 'text')[0],
  );
  for (const [index, content] of contents.entries()) {
    if (content.parts.length === 0) return 'contents.parts must not be empty.';
    const calls = getParts(content, 'functionCall');
    if (calls.length !== getParts(contents[index + 1], 'functionResponse').length) {
      return 'The number of function response parts must equal the number of function call parts.';
    }
    if (calls.length === 0) continue;
    if (contents[index - 1]?.role !== 'user') {
      return 'A function call turn must come immediately after a user turn or a function response turn.';
    }
    const validSignatures = [
      'skip_thought_signature_validator',
      ...issuedReplies.map(({ signature }) => signature),
    ];
    if (index > turnStart && !validSignatures.includes(calls[0].thoughtSignature)) {
      return 'Function call is missing a thought_signature in functionCall parts.';
    }
  }
  return undefined;
};

const validateChatCompletions: Rule = ({ body: { messages, tools } }) => {
  if (tools?.length === 0) return "Invalid 'tools': empty array.";
  let pendingIds: string[] = [];
  for (const { role, tool_call_id, tool_calls = [] } of [...messages, { role: 'end' }]) {
    if (role === 'tool') {
      if (!pendingIds.includes(tool_call_id))
        return "A 'tool' message must respond to a preceding 'tool_calls'.";
      pendingIds = pendingIds.filter((id) => id !== tool_call_id);
    } else if (pendingIds.length > 0) {
      return "An assistant message with 'tool_calls' must be followed by a tool message for each 'tool_call_id'.";
    } else pendingIds = tool_calls.map(({ id }) => id);
    if (tool_calls.some((call) => typeof call.function.arguments !== 'string')) {
      return "Invalid type for 'function.arguments': expected a string.";
    }
  }
  return undefined;
};

const getAssistantMessages = (body) => body.messages.filter(({ role }) => role === 'assistant');

/** Groq and Cerebras validate messages against a closed schema. */
const validateClosedSchema: Rule = ({ body }) => {
  const property = getAssistantMessages(body)
    .flatMap((message) => Object.keys(message))
    .find((key) => !['role', 'content', 'reasoning', 'tool_calls'].includes(key));
  return (
    property && `for 'role:assistant' the following must be satisfied[property '${property}' is unsupported]`
  );
};

const validateDeepseek: Rule = ({ body }, issuedReplies) => {
  const isValid = ({ reasoning_content, tool_calls }) => {
    const reply = issuedReplies.find(({ callIds }) => callIds.includes(tool_calls?.[0].id));
    return reply?.reasoning ? reasoning_content === reply.reasoning : typeof reasoning_content === 'string';
  };
  return body.tools && !getAssistantMessages(body).every(isValid)
    ? 'The `reasoning_content` in the thinking mode must be passed back to the API.'
    : undefined;
};

/** OpenRouter passes on the upstream provider's validation. */
const validateOpenrouter: Rule = ({ body }, issuedReplies) => {
  const turnStart = body.messages.findLastIndex(({ role }) => role === 'user');
  for (const [index, { tool_calls, reasoning_details = [] }] of body.messages.entries()) {
    const [detail] = reasoning_details;
    const signedReply = issuedReplies.find(({ signature }) => signature === detail?.signature);
    if (detail && signedReply?.reasoning !== detail.text) return 'Corrupted thought signature.';
    if (PREFIX_BOUND_MODEL.test(body.model)) {
      if (signedReply && signedReply.prefixDigest !== computePrefixDigest(body, index)) return BINDING_ERROR;
    } else if (index > turnStart && !detail) {
      const reply = issuedReplies.find(({ callIds }) => callIds.includes(tool_calls?.[0].id));
      if (reply?.reasoning) return 'Function call is missing a thought_signature in functionCall parts.';
    }
  }
  return undefined;
};

const validateOllama: Rule = ({ body: { messages } }) => {
  if (messages.some(({ content }) => typeof content !== 'string')) {
    return 'json: cannot unmarshal array into Go struct field ChatRequest.messages.content of type string';
  }
  const calls = messages.flatMap(({ tool_calls = [] }) => tool_calls);
  return calls.some((call) => typeof call.function.arguments !== 'object')
    ? 'json: cannot unmarshal string into Go struct field ToolCallFunction.arguments'
    : undefined;
};

const rules: Record<ServiceId, Rule[]> = {
  anthropic: [validateAnthropic],
  openai: [validateOpenai],
  google: [validateGoogle],
  openrouter: [validateChatCompletions, validateOpenrouter],
  deepseek: [validateChatCompletions, validateDeepseek],
  groq: [validateChatCompletions, validateClosedSchema],
  cerebras: [validateChatCompletions, validateClosedSchema],
  qwen: [validateChatCompletions],
  ollama: [validateOllama],
  lmstudio: [validateChatCompletions],
  llamacpp: [validateChatCompletions],
  'openai-compatible': [validateChatCompletions],
};

function createErrorBody(service: ServiceId, message: string): object {
  const error = { type: 'invalid_request_error', code: 400, status: 'INVALID_ARGUMENT', message };
  if (service === 'ollama') return { error: message };
  if (service === 'cerebras')
    return { message, type: error.type, param: 'validation_error', code: 'wrong_api_format' };
  if (service !== 'openrouter') return { type: 'error', error };
  const metadata = { provider_name: 'Upstream', raw: JSON.stringify({ error }) };
  return { error: { code: 400, message: 'Provider returned error', metadata } };
}

/** The response of `service` to a request that it doesn't accept, or `undefined` for a valid request. */
export function validateRequest(
  service: ServiceId,
  request: WireRequest,
  issuedReplies: IssuedReply[],
): Rejection | undefined {
  const message = rules[service].map((rule) => rule(request, issuedReplies)).find(Boolean);
  return message ? { status: 400, body: createErrorBody(service, message) } : undefined;
}
