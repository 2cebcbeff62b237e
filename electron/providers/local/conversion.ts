import type { JSONSchema7 } from 'ai';
import type { ChatModelFunctions, GbnfJsonSchema, ChatHistoryItem, ChatModelResponse } from 'node-llama-cpp';
import type { GenerationRequest } from './protocol.ts';

type Prompt = GenerationRequest['prompt'];
type Part = Exclude<Prompt[number]['content'], string>[number];

/** Converts `tools` to the subset of JSON Schema that node-llama-cpp compiles to a grammar. */
export function toFunctions(tools: GenerationRequest['tools'] = []): ChatModelFunctions {
  return Object.fromEntries(
    tools
      .filter((tool) => tool.type === 'function')
      .map(({ name, description, inputSchema }) => [name, { description, params: toGrammar(inputSchema) }]),
  );
}

/** The grammar requires every property, so `null` represents an omitted one. */
export function removeNulls(input: unknown): unknown {
  if (Array.isArray(input)) return input.map(removeNulls);
  if (typeof input !== 'object' || input === null) return input;
  const entries = Object.entries(input).filter(([, value]) => value !== null);
  return Object.fromEntries(entries.map(([key, value]) => [key, removeNulls(value)]));
}

function toGrammar(schema: JSONSchema7, isOptional = false): GbnfJsonSchema {
  const alternatives = getAlternatives(schema).filter(({ type }) => type !== 'null');
  const isNullable = isOptional || alternatives.length < getAlternatives(schema).length;
  const oneOf = [...alternatives.map(toGrammarType), ...(isNullable ? [{ type: 'null' }] : [])];
  const { description } = schema;
  return {
    ...(oneOf.length > 1 ? { oneOf } : oneOf[0]),
    ...(description && { description }),
  } as GbnfJsonSchema;
}

function getAlternatives(schema: JSONSchema7): JSONSchema7[] {
  if (Array.isArray(schema.type))
    return schema.type.map((type: string) => ({ ...schema, type }) as JSONSchema7);
  return ((schema.anyOf ?? schema.oneOf) as JSONSchema7[] | undefined)?.flatMap(getAlternatives) ?? [schema];
}

/** Omits length limits, since llama.cpp rejects large ones. The tool still validates its input. */
function toGrammarType(schema: JSONSchema7): object {
  const { type, properties = {}, required = [], items } = schema;
  if (schema.enum) return { enum: schema.enum };
  if ('const' in schema) return { const: schema.const };
  if (type === 'array') return { type, items: items && toGrammar(items as JSONSchema7) };
  if (type !== 'object') return { type };
  const propertyEntries = Object.entries(properties).map(([key, value]) => [
    key,
    toGrammar(value as JSONSchema7, !required.includes(key)),
  ]);
  return { type, properties: Object.fromEntries(propertyEntries) };
}

/**
 * Converts `prompt` to node-llama-cpp's history, where all model output between two messages is one item, and
 * a call contains its result. The model continues the last item. `escapeTokens` is applied to all text that
 * the model did not generate.
 */
export function toHistory(prompt: Prompt, escapeTokens: (text: string) => string): ChatHistoryItem[] {
  const results = new Map(
    prompt.flatMap(({ role, content }) => (role === 'tool' ? content.flatMap(toResultEntries) : [])),
  );
  const history: ChatHistoryItem[] = [];

  function ensureModelResponse(): ChatModelResponse['response'] {
    const lastItem = history.at(-1);
    if (lastItem?.type === 'model') return lastItem.response;
    history.push({ type: 'model', response: [] });
    return ensureModelResponse();
  }

  for (const { role, content } of prompt) {
    if (role === 'system') history.push({ type: 'system', text: escapeTokens(content) });
    if (role === 'user') {
      const texts = content.flatMap((part) => (part.type === 'text' ? [part.text] : []));
      history.push({ type: 'user', text: escapeTokens(texts.join('\n\n')) });
    }
    if (role !== 'assistant') continue;
    const firstCall = content.find(({ type }) => type === 'tool-call');
    for (const part of content) {
      if (part.type === 'text') ensureModelResponse().push(part.text);
      if (part.type === 'reasoning') {
        ensureModelResponse().push({ type: 'segment', segmentType: 'thought', text: part.text, ended: true });
      }
      if (part.type === 'tool-call') {
        ensureModelResponse().push({
          type: 'functionCall',
          name: part.toolName,
          params: part.input,
          result: parseIfJson(escapeTokens(results.get(part.toolCallId) ?? '')),
          startsNewChunk: part === firstCall,
        });
      }
    }
  }
  ensureModelResponse();
  return history;
}

function toResultEntries(part: Part): [callId: string, text: string][] {
  if (part.type !== 'tool-result') return [];
  const { output, toolCallId } = part;
  if (output.type === 'error-text') return [[toolCallId, JSON.stringify({ error: output.value })]];
  return [[toolCallId, output.type === 'text' ? output.value : JSON.stringify(output)]];
}

/** The library serializes results as JSON, so `text` is parsed if it is JSON, to avoid double escaping. */
function parseIfJson(text: string): unknown {
  try {
    const data: unknown = JSON.parse(text);
    return JSON.stringify(data) === text ? data : text;
  } catch {
    return text;
  }
}
