import type { LanguageModel, LanguageModelMiddleware } from 'ai';
import type { ProviderData } from '../../shared/domain/chat.ts';
import type { AppError } from '../../shared/domain/errors.ts';

export interface CallSettings {
  model: Exclude<LanguageModel, string>;
  providerOptions?: ProviderData;
  maxOutputTokens?: number;
  idleLimit?: IdleLimit;
}

/** A request for which `server` produces no output for `timeoutMs` is cancelled. */
export interface IdleLimit {
  server: string;
  timeoutMs: number;
}

/** The metadata that the engine or the server reports for a loaded model. */
export interface LoadedModelInfo {
  /** In tokens. */
  contextWindow?: number;
  parameterCount?: number;
}

/** A hosted or local model. It does not expose its API key. */
export interface Model {
  id: string;
  /** Identifies the server and the wire format. */
  provider: string;
  /** In tokens, if the user or the server states it. */
  contextWindow?: number;
  /** For a model whose context and size are known only once it is loaded. */
  load?(signal: AbortSignal): Promise<LoadedModelInfo>;
  /** Whether a tool result can contain an image. Otherwise the image follows in a user message. */
  acceptsResultImages?: boolean;
  /** Whether the model's `raw` stream parts are `Activity` values. */
  reportsActivity?: boolean;
  /** Loads the provider's package on first use. */
  getCallSettings(): Promise<CallSettings>;
  explainError(error: unknown): AppError;
  /** The delay before a failed request is sent again, or `undefined` if it must not be. */
  getRetryDelayMs?(error: unknown, retryCount: number): number | undefined;
}

/**
 * The AI SDK is slow to import, so only this function imports its values. The bundle contains only those
 * named here.
 */
export async function loadSdk() {
  const { customProvider, jsonSchema, streamText, wrapLanguageModel } = await import('ai');
  // Otherwise a model named by a string would go to a hosted gateway.
  globalThis.AI_SDK_DEFAULT_PROVIDER ??= customProvider({});
  // The warnings would be mixed with the CLI's output.
  globalThis.AI_SDK_LOG_WARNINGS = false;
  return { jsonSchema, streamText, wrapLanguageModel };
}

export async function applyMiddleware(
  model: CallSettings['model'],
  middleware: LanguageModelMiddleware | LanguageModelMiddleware[],
) {
  const { wrapLanguageModel } = await loadSdk();
  return wrapLanguageModel({ model, middleware });
}
