import { z } from 'zod';
import { tryParseJson } from '../../../shared/domain/json.ts';
import type { ServiceId } from '../../../shared/domain/provider-presets.ts';
import { providerCapabilities } from './capabilities.ts';
import { createBearerHeaders, createFetch, getServerRoot, type ValidatedConnection } from './connection.ts';

const PROBE_TIMEOUT_MS = 8_000;
/** Requested from Ollama unless the user, the Modelfile or a loaded instance has another size. */
const OLLAMA_CONTEXT_TOKENS = 16_384;
/** LM Studio's default, assumed when it does not report the loaded size. */
const LM_STUDIO_CONTEXT_TOKENS = 4_096;

/** The metadata that a self-hosted server reports for itself and one model. */
export interface ServerInfo {
  service: ServiceId;
  contextWindow?: number;
  parameterCount?: number;
}

interface Probe {
  modelId: string;
  /** The context window from the user's settings or the model list. */
  knownContextWindow: number | undefined;
  /** Resolves to `undefined` unless `path`, relative to the server's root, returns JSON that matches `schema`. */
  request: <T>(
    path: string,
    schema: z.ZodType<T>,
    body?: object,
    timeoutMs?: number,
  ) => Promise<T | undefined>;
}

const optionalCount = z.number().positive().optional().catch(undefined);

function getMinSize(...sizes: (number | undefined)[]): number | undefined {
  const knownSizes = sizes.filter((size) => size !== undefined);
  return knownSizes.length > 0 ? Math.min(...knownSizes) : undefined;
}

/** Parses a label such as `7B`, `350M` or `26B-A4B`. For `8x7B` it returns the size of one expert. */
function parseParameterLabel(label: string | null | undefined): number | undefined {
  const [, amount, unit] = /(\d+(?:\.\d+)?) ?([MBT])/i.exec(label ?? '') ?? [];
  if (!unit) return undefined;
  return Math.round(Number(amount) * 1_000 ** ('MBT'.indexOf(unit.toUpperCase()) + 2));
}

const ollamaModelSchema = z.object({
  model_info: z.record(z.string(), z.unknown()),
  parameters: z.string().optional(),
  remote_host: z.string().optional(),
  details: z.object({ parameter_size: z.string().optional() }).optional(),
});
const ollamaInstancesSchema = z.object({
  models: z.array(z.object({ name: z.string(), context_length: optionalCount })),
});

async function probeOllama({ modelId, knownContextWindow, request }: Probe): Promise<ServerInfo | undefined> {
  if (!(await request('/api/version', z.object({ version: z.string() })))) return undefined;
  const [model, instances] = await Promise.all([
    request('/api/show', ollamaModelSchema, { model: modelId }),
    request('/api/ps', ollamaInstancesSchema),
  ]);
  const metadata = model?.model_info ?? {};
  const trainedWindow = optionalCount.parse(
    metadata[`${String(metadata['general.architecture'])}.context_length`] ??
      Object.entries(metadata).find(([key]) => key.endsWith('.context_length'))?.[1],
  );
  // Servers that imitate Ollama's discovery endpoints have no model metadata, and may lack `/api/chat`.
  if (!model || !trainedWindow) return undefined;

  const modelfileWindow = optionalCount.parse(Number(/^num_ctx\s+(\d+)/m.exec(model.parameters ?? '')?.[1]));
  const instance = instances?.models.find(({ name }) => name === modelId || name === `${modelId}:latest`);
  const defaultWindow = model.remote_host
    ? trainedWindow
    : Math.max(instance?.context_length ?? 0, OLLAMA_CONTEXT_TOKENS);
  return {
    service: 'ollama',
    // Ollama lowers a larger `num_ctx` to the trained size without reporting it.
    contextWindow: Math.min(knownContextWindow ?? modelfileWindow ?? defaultWindow, trainedWindow),
    parameterCount:
      optionalCount.parse(metadata['general.parameter_count']) ??
      parseParameterLabel(model.details?.parameter_size),
  };
}

const lmStudioModelsSchema = z.object({
  models: z.array(
    z.object({
      key: z.string(),
      params_string: z.string().nullish(),
      loaded_instances: z.array(
        z.object({ id: z.string(), config: z.object({ context_length: optionalCount }) }),
      ),
    }),
  ),
});
const legacyLmStudioModelsSchema = z.object({
  data: z.array(z.object({ id: z.string(), state: z.string(), loaded_context_length: optionalCount })).min(1),
});

async function readLmStudioModel({ modelId, request }: Probe) {
  const listing = await request('/api/v1/models', lmStudioModelsSchema);
  if (listing) {
    const isRequested = ({ id }: { id: string }) => id === modelId;
    const model = listing.models.find(
      (candidate) => candidate.key === modelId || candidate.loaded_instances.some(isRequested),
    );
    const instance = model?.loaded_instances.find(isRequested) ?? model?.loaded_instances[0];
    return {
      isListed: model !== undefined,
      loadedWindow: instance?.config.context_length,
      parameterCount: parseParameterLabel(model?.params_string),
    };
  }
  const legacyListing = await request('/api/v0/models', legacyLmStudioModelsSchema);
  const model = legacyListing?.data.find(({ id }) => id === modelId);
  return legacyListing && { isListed: model !== undefined, loadedWindow: model?.loaded_context_length };
}

async function probeLmStudio(probe: Probe): Promise<ServerInfo | undefined> {
  let model = await readLmStudioModel(probe);
  if (!model) return undefined;
  if (model.isListed && !model.loadedWindow) {
    // The size exists only once the model is loaded. A request for one token loads it with the user's settings.
    const body = { model: probe.modelId, messages: [{ role: 'user', content: 'Hi' }], max_tokens: 1 };
    await probe.request(
      '/v1/chat/completions',
      z.unknown(),
      body,
      providerCapabilities.lmstudio.idleTimeoutMs,
    );
    model = (await readLmStudioModel(probe)) ?? model;
  }
  return {
    service: 'lmstudio',
    contextWindow: getMinSize(model.loadedWindow, probe.knownContextWindow) ?? LM_STUDIO_CONTEXT_TOKENS,
    parameterCount: model.parameterCount,
  };
}

const llamaCppModelsSchema = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      owned_by: z.literal('llamacpp'),
      meta: z.object({ n_ctx: optionalCount, n_params: optionalCount }).nullish(),
    }),
  ),
});

async function probeLlamaCpp({
  modelId,
  knownContextWindow,
  request,
}: Probe): Promise<ServerInfo | undefined> {
  const models = (await request('/v1/models', llamaCppModelsSchema))?.data ?? [];
  // A server with one model serves it under any name.
  const model = models.length === 1 ? models[0] : models.find(({ id }) => id === modelId);
  if (!model) return undefined;
  const contextWindow = getMinSize(model.meta?.n_ctx, knownContextWindow);
  return { service: 'llamacpp', contextWindow, parameterCount: model.meta?.n_params };
}

/** HTTPS base URLs that have none of the native endpoints. A hosted API is probed once, not for each message. */
const genericServers = new Set<string>();

/**
 * Identifies Ollama, LM Studio and llama.cpp's server by their native endpoints, on any host and port. Resolves to
 * `undefined` for any other server. Every request goes to the origin of `connection.baseUrl`.
 */
export async function detectServer(
  connection: ValidatedConnection,
  modelId: string,
  knownContextWindow: number | undefined,
  signal: AbortSignal,
): Promise<ServerInfo | undefined> {
  const { baseUrl } = connection;
  if (genericServers.has(baseUrl)) return undefined;
  const probeController = new AbortController();
  let isConclusive = true;
  const request: Probe['request'] = async (path, schema, body, timeoutMs = PROBE_TIMEOUT_MS) => {
    try {
      const response = await createFetch(connection)(getServerRoot(baseUrl) + path, {
        headers: { ...createBearerHeaders(connection.apiKey), 'content-type': 'application/json' },
        signal: AbortSignal.any([signal, probeController.signal, AbortSignal.timeout(timeoutMs)]),
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
      });
      if (response.ok && !response.headers.get('content-type')?.includes('event-stream')) {
        const { success, data } = schema.safeParse(tryParseJson(await response.text()));
        isConclusive &&= !success;
        return data;
      }
      isConclusive &&= response.status === 404;
      await response.body?.cancel();
    } catch {
      // If the server is unreachable, the chat request reports that.
      isConclusive = false;
    }
    return undefined;
  };

  const probes = [probeLlamaCpp, probeLmStudio, probeOllama].map((probe) =>
    probe({ modelId, knownContextWindow, request }),
  );
  try {
    for (const probe of probes) {
      const info = await probe;
      signal.throwIfAborted();
      if (info) return info;
    }
    if (isConclusive && baseUrl.startsWith('https:')) genericServers.add(baseUrl);
    return undefined;
  } finally {
    probeController.abort();
  }
}
