import { resolve } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { providerPresets } from '../../shared/domain/provider-presets.ts';
import type { Connection } from '../providers/hosted/connection.ts';
import type { Model } from '../providers/model.ts';

/** A model without a saved provider. Its key comes from the environment. */
export interface ModelSpecification {
  /** A model id, or without `provider` and `baseUrl` the path of a GGUF file. */
  model: string;
  /** The id of a preset. */
  provider?: string;
  baseUrl?: string;
  /** The context size in tokens. */
  context?: number;
}

/** Returns `undefined` for a local model. */
function resolveConnection({ provider, baseUrl }: ModelSpecification): Connection | undefined {
  const preset = providerPresets.find(({ id }) => id === provider);
  // A provider's own key is read only for `provider`, so that `baseUrl` alone can't send it elsewhere.
  const keyVariables = [...(preset?.keyVariables ?? []), 'SKILLWRIGHT_API_KEY'];
  const apiKey = keyVariables.map((name) => process.env[name]?.trim()).find(Boolean);
  if (!preset) return baseUrl === undefined ? undefined : { kind: 'openai-compatible', baseUrl, apiKey };
  const [variable] = preset.keyVariables;
  if (variable && !apiKey) throw new AppError('key-variable-unset', { name: preset.name, variable });
  return { kind: preset.kind, service: preset.service, baseUrl: baseUrl ?? preset.baseUrl, apiKey };
}

/** Runs `action` with the model of `specification`. A local model is unloaded when `action` settles. */
export async function withEnvironmentModel<Result>(
  specification: ModelSpecification,
  loadTransport: () => Promise<typeof fetch>,
  action: (model: Model) => Promise<Result>,
): Promise<Result> {
  const { model, context } = specification;
  const connection = resolveConnection(specification);
  if (connection) {
    const [{ createHostedModel }, { withholdKey }, transport] = await Promise.all([
      import('../providers/hosted/hosted-model.ts'),
      import('../platform/shell-environment.ts'),
      loadTransport(),
    ]);
    withholdKey(connection.apiKey);
    return action(createHostedModel({ ...connection, transport }, model, context));
  }
  const { createLocalEngine } = await import('../providers/local/engine.ts');
  const { createNodeProcessFactory } = await import('../providers/local/node-process.ts');
  const { hostPath } = await import('../providers/local/host-path.ts');
  const engine = createLocalEngine({ fork: createNodeProcessFactory(hostPath) });
  try {
    return await action(engine.createModel(resolve(model), context));
  } finally {
    engine.stop();
  }
}
