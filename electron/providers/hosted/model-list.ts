import { z } from 'zod';
import { AppError } from '../../../shared/domain/errors.ts';
import type { ModelInfo } from '../../../shared/domain/providers.ts';
import { providerCapabilities } from './capabilities.ts';
import { validateConnection, createBearerHeaders, createFetch, type Connection } from './connection.ts';
import { explainFailure } from './failures.ts';
import type { WireFormatName } from './wire-formats.ts';

const TIMEOUT_MS = 15_000;

interface ListApi {
  getHeaders(key: string): Record<string, string>;
  getPath(cursor: string | undefined): string;
  pageSchema: z.ZodType<{ models: ModelInfo[]; cursor?: string }>;
}

const optionalTokenCount = z.number().positive().optional().catch(undefined);
const formatCursorParameter = (name: string, cursor?: string) =>
  cursor ? `&${name}=${encodeURIComponent(cursor)}` : '';

const openaiListApi: ListApi = {
  getHeaders: createBearerHeaders,
  getPath: () => 'models',
  pageSchema: z
    .object({
      // Ollama returns `null` if it has no model.
      data: z
        .array(
          z.object({
            id: z.string(),
            context_length: optionalTokenCount,
            context_window: optionalTokenCount,
            max_model_len: optionalTokenCount,
            // llama.cpp's server.
            meta: z.object({ n_ctx: optionalTokenCount }).optional().catch(undefined),
          }),
        )
        .nullable(),
    })
    .transform(({ data }) => ({
      models: (data ?? []).map((model) => ({
        id: model.id,
        contextWindow:
          model.context_length ?? model.context_window ?? model.max_model_len ?? model.meta?.n_ctx,
      })),
    })),
};

const anthropicListApi: ListApi = {
  getHeaders: (key) => ({ 'x-api-key': key, 'anthropic-version': '2023-06-01' }),
  getPath: (cursor) => `models?limit=1000${formatCursorParameter('after_id', cursor)}`,
  pageSchema: z
    .object({
      data: z.array(z.object({ id: z.string(), max_input_tokens: optionalTokenCount })),
      has_more: z.boolean().optional(),
    })
    .transform(({ data, has_more }) => ({
      models: data.map((model) => ({ id: model.id, contextWindow: model.max_input_tokens })),
      cursor: has_more ? data.at(-1)?.id : undefined,
    })),
};

const googleListApi: ListApi = {
  getHeaders: (key) => ({ 'x-goog-api-key': key }),
  getPath: (cursor) => `models?pageSize=1000${formatCursorParameter('pageToken', cursor)}`,
  pageSchema: z
    .object({
      models: z.array(
        z.object({
          name: z.string(),
          inputTokenLimit: optionalTokenCount,
          supportedGenerationMethods: z.array(z.string()).nullish(),
        }),
      ),
      nextPageToken: z.string().nullish(),
    })
    .transform(({ models, nextPageToken }) => ({
      models: models
        .filter((model) => model.supportedGenerationMethods?.includes('generateContent') ?? true)
        .map((model) => ({ id: model.name.replace(/^models\//, ''), contextWindow: model.inputTokenLimit })),
      cursor: nextPageToken ?? undefined,
    })),
};

const listApis: Partial<Record<WireFormatName, ListApi>> = {
  anthropic: anthropicListApi,
  google: googleListApi,
};

/** Lists the provider's models, which also tests the connection. `timeoutMs` applies to all pages together. */
export async function listModels(connection: Connection, timeoutMs = TIMEOUT_MS): Promise<ModelInfo[]> {
  const validatedConnection = validateConnection(connection);
  const { wireFormat, keyCheckPath } = providerCapabilities[validatedConnection.service];
  const api = listApis[wireFormat] ?? openaiListApi;
  const init = {
    headers: api.getHeaders(validatedConnection.apiKey),
    signal: AbortSignal.timeout(timeoutMs),
  };

  async function fetchText(path: string): Promise<string> {
    const response = await createFetch(validatedConnection)(`${validatedConnection.baseUrl}/${path}`, init);
    const responseBody = await response.text();
    if (response.ok) return responseBody;
    throw explainFailure({ statusCode: response.status, responseBody }, validatedConnection);
  }

  try {
    if (keyCheckPath) await fetchText(keyCheckPath);
    const models = new Map<string, ModelInfo>();
    let cursor: string | undefined;
    do {
      const page = api.pageSchema.parse(JSON.parse(await fetchText(api.getPath(cursor))));
      for (const model of page.models) models.set(model.id, model);
      cursor = page.cursor === cursor ? undefined : page.cursor;
    } while (cursor);
    return [...models.values()];
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof z.ZodError) {
      throw new AppError('address-not-an-api', { address: validatedConnection.baseUrl });
    }
    throw explainFailure(error, validatedConnection);
  }
}
