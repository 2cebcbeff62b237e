import type { ServiceId } from '../../../shared/domain/provider-presets.ts';
import type { Rejection } from './request-rules.ts';

/** The state of a self-hosted server. Tests may change it between requests. */
export interface HostState {
  /** The context of the loaded model, or `undefined` while none is loaded. */
  loadedContext?: number;
  trainedContext: number;
  parameterCount: number;
  /** Ollama's `PARAMETER` lines. */
  modelfileParameters?: string;
  /** LM Studio before 0.4 has `/api/v0` only. */
  hasLegacyApi?: boolean;
  /** The number of requests whose prompt the server truncated. */
  truncationCount: number;
}

const DEFAULT_CONTEXT = 4_096;

/** The response of a discovery endpoint of `service`, or `undefined` if it has none at `path`. */
export function getDiscoveryResponse(
  service: ServiceId | undefined,
  state: HostState,
  path: string,
  models: string[],
) {
  const { loadedContext, trainedContext, parameterCount } = state;
  const loadedModels = loadedContext ? models : [];
  const endpoints: Partial<Record<ServiceId, Record<string, object | undefined>>> = {
    ollama: {
      '/v1/models': { data: models.map((id) => ({ id, owned_by: 'library' })) },
      '/api/version': { version: '0.33.2' },
      '/api/ps': { models: loadedModels.map((name) => ({ name, context_length: loadedContext })) },
      '/api/show': {
        parameters: state.modelfileParameters,
        model_info: {
          'general.architecture': 'qwen3',
          'general.parameter_count': parameterCount,
          'qwen3.context_length': trainedContext,
        },
      },
    },
    lmstudio: {
      '/v1/models': { data: models.map((id) => ({ id, owned_by: 'organization_owner' })) },
      '/api/v0/models': {
        data: models.map((id) => ({
          id,
          state: loadedContext ? 'loaded' : 'not-loaded',
          max_context_length: trainedContext,
          loaded_context_length: loadedContext,
        })),
      },
      '/api/v1/models': state.hasLegacyApi
        ? undefined
        : {
            models: models.map((key) => ({
              key,
              params_string: `${parameterCount / 1e9}B`,
              max_context_length: trainedContext,
              loaded_instances: loadedContext ? [{ id: key, config: { context_length: loadedContext } }] : [],
            })),
          },
    },
    llamacpp: {
      '/v1/models': {
        data: models.map((id) => ({
          id,
          owned_by: 'llamacpp',
          meta: { n_ctx: loadedContext, n_ctx_train: trainedContext, n_params: parameterCount },
        })),
      },
    },
    openrouter: { '/v1/key': { data: {} } },
  };
  const response = service && endpoints[service]?.[path];
  // LM Studio answers an unknown path with status 200.
  const isUnknown = !response && service === 'lmstudio' && !path.startsWith('/v1/');
  return isUnknown
    ? { error: `Unexpected endpoint or method. (GET ${path}). Returning 200 anyway` }
    : response;
}

/** Loads the model as `service` does for a chat request, and applies its policy for a prompt that doesn't fit. */
export function applyContextLimit(
  service: ServiceId | undefined,
  state: HostState,
  path: string,
  body,
): Rejection | undefined {
  if (service !== 'ollama' && service !== 'lmstudio' && service !== 'llamacpp') return undefined;
  const isNative = path === '/api/chat';
  const requestedContext = service === 'ollama' ? isNative && body.options?.num_ctx : state.loadedContext;
  const context = Math.min(requestedContext || DEFAULT_CONTEXT, state.trainedContext);
  state.loadedContext = context;
  const tokenCount = Math.ceil(JSON.stringify([body.messages, body.tools]).length / 4);
  if (tokenCount <= context) return undefined;

  if (service === 'llamacpp') {
    const message = 'the request exceeds the available context size, try increasing it';
    const error = {
      code: 400,
      type: 'exceed_context_size_error',
      message,
      n_prompt_tokens: tokenCount,
      n_ctx: context,
    };
    return { status: 400, body: { error } };
  }
  if (isNative && body.truncate === false && body.shift === false) {
    const error = 'the input length exceeds the context length';
    return { status: 400, body: { error } };
  }
  state.truncationCount++;
  return undefined;
}
