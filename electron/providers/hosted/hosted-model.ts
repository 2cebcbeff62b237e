import type { LanguageModelMiddleware } from 'ai';
import { AppError } from '../../../shared/domain/errors.ts';
import { registerProviderKey } from '../../platform/secrets/environment.ts';
import { estimateTokens } from '../../platform/tokens.ts';
import { inlineThinking } from '../inline-thinking.ts';
import { applyMiddleware, type CallSettings, type LoadedModelInfo, type Model } from '../model.ts';
import { providerCapabilities } from './capabilities.ts';
import { clientFactories } from './clients.ts';
import { createFetch, getServerHost, validateConnection, type Connection } from './connection.ts';
import { explainFailure, getRetryDelayMs } from './failures.ts';
import { createReasoningRecovery } from './reasoning.ts';
import { createStreamNormalizer } from './response-stream.ts';
import { detectServer, type ServerInfo } from './self-hosted.ts';
import { wireFormats } from './wire-formats.ts';

/** The longest delay that `setTimeout` accepts. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** Throws if `connection` has an invalid URL or key. It opens no connection. */
export function createHostedModel(connection: Connection, id: string, contextWindow?: number): Model {
  const validatedConnection = validateConnection(connection);
  const { kind, baseUrl: baseURL, apiKey } = validatedConnection;
  registerProviderKey(apiKey);
  const reasoningRecovery = createReasoningRecovery(providerCapabilities[validatedConnection.service]);
  let server: ServerInfo = { service: validatedConnection.service };
  let detection: Promise<void> | undefined;

  /** Concurrent callers share one detection. If its signal aborts it, the next caller starts another. */
  async function load(signal: AbortSignal): Promise<LoadedModelInfo> {
    const updateServerInfo = async () => {
      server = (await detectServer(validatedConnection, id, contextWindow, signal)) ?? server;
    };
    await (detection = detection?.catch(updateServerInfo) ?? updateServerInfo());
    return { contextWindow: server.contextWindow, parameterCount: server.parameterCount };
  }

  async function createSettings(): Promise<CallSettings> {
    const capabilities = providerCapabilities[server.service];
    const normalizer = createStreamNormalizer(
      createFetch(validatedConnection),
      wireFormats[capabilities.wireFormat],
    );
    const { model, middleware, ...settings } = await clientFactories[server.service](
      { baseURL, apiKey, fetch: normalizer.fetch },
      id,
      server.contextWindow,
    );
    // The first middleware is the outermost.
    const middlewareChain = [
      capabilities.truncatesSilently && server.contextWindow && createOverflowCheck(server.contextWindow),
      capabilities.hasInlineThinking && inlineThinking,
      reasoningRecovery,
      middleware,
      normalizer.middleware,
    ].filter((entry) => typeof entry === 'object');
    const timeoutMs = readIdleTimeoutOverrideMs() ?? capabilities.idleTimeoutMs;
    const idleLimit = { server: getServerHost(validatedConnection), timeoutMs };
    return { ...settings, model: await applyMiddleware(model, middlewareChain), idleLimit };
  }

  return {
    id,
    provider: `${kind} ${baseURL}`,
    contextWindow,
    acceptsResultImages: providerCapabilities[validatedConnection.service].acceptsResultImages,
    ...(validatedConnection.service === 'openai-compatible' && { load }),
    getCallSettings: createSettings,
    explainError(error) {
      const failure = explainFailure(error, validatedConnection, id);
      const { code, params } = failure.reason;
      // Ollama's overflow error doesn't state the size.
      const limit = code === 'context-overflow' && server.contextWindow;
      return limit ? new AppError(code, { limit, ...params }) : failure;
    },
    getRetryDelayMs: (error, retryCount) => getRetryDelayMs(error, validatedConnection, retryCount),
  };
}

function readIdleTimeoutOverrideMs(): number | undefined {
  const seconds = Number(process.env.SKILLWRIGHT_IDLE_TIMEOUT);
  return seconds > 0 ? Math.min(seconds * 1_000, MAX_TIMEOUT_MS) : undefined;
}

/** Rejects a prompt of more than `contextWindow` tokens, as a server that doesn't truncate would. */
function createOverflowCheck(contextWindow: number): LanguageModelMiddleware {
  return {
    async transformParams({ params }) {
      const texts = params.prompt.flatMap(({ content }) =>
        typeof content === 'string'
          ? content
          : content.map((part) => {
              if (part.type === 'tool-call') return JSON.stringify(part.input);
              if (part.type === 'tool-result' && 'value' in part.output) {
                const { value } = part.output;
                return typeof value === 'string' ? value : JSON.stringify(value);
              }
              return part.type === 'text' ? part.text : '';
            }),
      );
      const tokenCount = estimateTokens(texts.join('') + JSON.stringify(params.tools ?? []));
      if (tokenCount > contextWindow) throw new AppError('context-overflow', { limit: contextWindow });
      return params;
    },
  };
}
