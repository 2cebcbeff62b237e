import type { StoredEvent, ContextWindowSource } from '../../shared/domain/chat.ts';
import type { Model } from './model.ts';

/**
 * The default for an unknown model: within the limit of most local servers, yet usable. An overflow error
 * corrects it.
 */
const DEFAULT_CONTEXT_WINDOW = 32_000;

/**
 * The input token limit of each hosted model family, or the smallest if its models differ. The first match
 * applies.
 */
const CONTEXT_WINDOW_BY_FAMILY: [RegExp, number][] = [
  [/claude/, 200_000],
  [/^gemini-/, 1_000_000],
  [/^gpt-4\.1/, 1_000_000],
  [/^gpt-.*-chat|^(chat)?gpt-4(o|-turbo)/, 128_000],
  [/^gpt-[5-9]/, 272_000],
  [/^gpt-4(-|$)/, 8_192],
  [/^gpt-3\.5/, 16_385],
  [/^o[134](-|$)/, 200_000],
  // A tag marks a model that Ollama serves, with the server's window and not the model's.
  [/:/, DEFAULT_CONTEXT_WINDOW],
  [/^deepseek-(chat|reasoner|v[3-9])/, 128_000],
  [/^qwen[\d.]*-(coder-|vl-)?(plus|flash|turbo)|^qwen[\d.]+-max/, 128_000],
  [/^(kimi-|grok-[3-9]|glm-(4\.[5-9]|[5-9])|minimax-m|mistral-(large|medium))/, 128_000],
];

/**
 * Returns the size that the user or the server states, else the one from an overflow in `history`, else an
 * assumed one.
 */
export function resolveContextWindow(
  { id, provider, contextWindow }: Model,
  history: StoredEvent[],
): { contextWindow: number; windowSource: ContextWindowSource } {
  if (contextWindow) return { contextWindow, windowSource: 'stated' };
  const lastStep = history
    .filter((event) => event.type === 'step-end')
    .findLast((step) => step.model === id && step.provider === provider);
  return lastStep?.contextWindow && lastStep.windowSource === 'overflow'
    ? { contextWindow: lastStep.contextWindow, windowSource: 'overflow' }
    : { contextWindow: getAssumedContextWindow(id), windowSource: 'assumed' };
}

export function getAssumedContextWindow(modelId: string): number {
  const name = modelId.toLowerCase().replace(/^.*\//, '');
  return CONTEXT_WINDOW_BY_FAMILY.find(([family]) => family.test(name))?.[1] ?? DEFAULT_CONTEXT_WINDOW;
}
