import type { ServiceId } from '../../../shared/domain/provider-presets.ts';
import type { WireFormatName } from './wire-formats.ts';

/** The service-specific behaviour of a provider, apart from its AI SDK package (`clients.ts`). */
export interface ProviderCapabilities {
  wireFormat: WireFormatName;
  /** How long a request may produce no output before it is cancelled. Keep-alives are not output. */
  idleTimeoutMs: number;
  /** The service may stream reasoning as a `<think>` block at the start of the text. */
  hasInlineThinking?: boolean;
  /** Every assistant message must have `reasoning_content`, even if empty. */
  requiresReasoningField?: boolean;
  /** The server may drop part of a prompt that exceeds the context, so such a prompt is not sent. */
  truncatesSilently?: boolean;
  /** A tool result can contain an image. In Chat Completions and Ollama's API it is only text. */
  acceptsResultImages?: boolean;
  /** A key is valid at only one of the service's addresses. */
  hasRegionalKeys?: boolean;
  /** The endpoint that validates a key, if the model list is served to any key. */
  keyCheckPath?: string;
}

const hostedDefaults = { idleTimeoutMs: 5 * 60_000 };
const chatCompletionsDefaults = {
  ...hostedDefaults,
  wireFormat: 'chatCompletions',
  hasInlineThinking: true,
} as const;
/** On a CPU, loading the model and evaluating a long prompt take minutes, with no output. */
const selfHostedDefaults = { ...chatCompletionsDefaults, idleTimeoutMs: 20 * 60_000 };

export const providerCapabilities: Record<ServiceId, ProviderCapabilities> = {
  anthropic: { ...hostedDefaults, wireFormat: 'anthropic', acceptsResultImages: true },
  openai: { ...hostedDefaults, wireFormat: 'responses', acceptsResultImages: true },
  google: { ...hostedDefaults, wireFormat: 'google', acceptsResultImages: true },
  openrouter: { ...chatCompletionsDefaults, keyCheckPath: 'key' },
  deepseek: { ...chatCompletionsDefaults, requiresReasoningField: true },
  groq: chatCompletionsDefaults,
  cerebras: chatCompletionsDefaults,
  qwen: { ...chatCompletionsDefaults, hasRegionalKeys: true },
  ollama: { ...selfHostedDefaults, wireFormat: 'ollama', truncatesSilently: true },
  lmstudio: { ...selfHostedDefaults, truncatesSilently: true },
  llamacpp: selfHostedDefaults,
  'openai-compatible': chatCompletionsDefaults,
};
