import { InvalidArgumentError, Option, type Command } from 'commander';
import { parseContextSize, getModelTier, parseParameterCount } from '../../shared/domain/models.ts';
import { providerPresets } from '../../shared/domain/provider-presets.ts';
import type { LoadedModelInfo, Model } from '../providers/model.ts';
import type { ModelSpecification } from '../services/environment-model.ts';
import { constrainOptions } from './option-validation.ts';
import { logMessage, logRetry } from './output.ts';

export function createContextOption(): Option {
  return new Option('--context <tokens>', "the size of the model's context, such as 8192 or 32k").argParser(
    (input) => {
      const tokens = parseContextSize(input);
      if (!tokens) throw new InvalidArgumentError('Use a whole number of tokens, at least 1000.');
      return tokens;
    },
  );
}

export interface ModelOptions extends ModelSpecification {
  rankerLoads?: boolean;
}

/** Adds the options that are common to all commands that call a model. */
export function addModelOptions(command: Command, { isOptional = false } = {}): Command {
  const modelDescription = 'a .gguf file to run on this computer, or a model of the server';
  command
    .addOption(new Option('--model <model>', modelDescription).makeOptionMandatory(!isOptional))
    .addOption(
      new Option(
        '--provider <name>',
        'a provider; its key comes from its usual variable, such as OPENAI_API_KEY',
      ).choices(providerPresets.map(({ id }) => id)),
    )
    .option(
      '--base-url <url>',
      'an OpenAI-compatible server, whose key comes from SKILLWRIGHT_API_KEY; or another address for --provider',
    )
    .addOption(createContextOption());
  return constrainOptions<Partial<ModelOptions>>(command, {
    '--provider': requireModel,
    '--base-url': requireModel,
    '--context': requireModel,
    '--model': ({ model = '', provider, baseUrl }) =>
      provider === undefined &&
      baseUrl === undefined &&
      !/\.gguf$/i.test(model) &&
      'needs a .gguf file, or --provider or --base-url for the server that has the model',
  });
}

/** The constraint of an option that has no effect without `--model`. */
export function requireModel({ model }: Partial<ModelOptions>): string | false {
  return model === undefined && 'needs --model';
}

/** Prints each retry of `model`, for a command that doesn't print the events of its runs. */
export function logRetries(model: Model): Model {
  return {
    ...model,
    getRetryDelayMs(error, retryCount) {
      const delayMs = model.getRetryDelayMs?.(error, retryCount);
      if (delayMs) logRetry(delayMs, model.explainError(error).reason);
      return delayMs;
    },
  };
}

/** Prints, when `model` is first loaded, which of `options` its size or its context overrides. */
function logOverriddenOptions(model: Model, { context, rankerLoads }: ModelOptions): Model {
  let isLogged = false;
  return {
    ...model,
    async load(signal) {
      const info: LoadedModelInfo = (await model.load?.(signal)) ?? {};
      if (isLogged) return info;
      isLogged = true;
      const { contextWindow, parameterCount = parseParameterCount(model.id) } = info;
      if (rankerLoads && getModelTier(parameterCount) === 'capable')
        logMessage(`--ranker-loads has no effect: ${model.id} is not known to be a small model.`);
      if (context !== undefined && contextWindow !== undefined && contextWindow < context)
        logMessage(
          `--context ${context} is more than ${model.id} can take, so ${contextWindow} tokens are used.`,
        );
      return info;
    },
  };
}

/** Runs `action` with the model that `options` specify. */
export async function withModel<T>(options: ModelOptions, action: (model: Model) => Promise<T>): Promise<T> {
  const { withEnvironmentModel } = await import('../services/environment-model.ts');
  return withEnvironmentModel(
    options,
    async () => (await import('./network.ts')).createTransport(process.env),
    (model) => action(logOverriddenOptions(model, options)),
  );
}
