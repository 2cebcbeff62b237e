import type { Message } from '../i18n/messages.ts';
import { LOCAL_PROVIDER_ID, type LocalModel } from './local-models.ts';
import type { Provider } from './providers.ts';
import type { ModelChoice } from './settings.ts';

const MIN_CONTEXT_TOKENS = 1000;

/** Parses `8192`, `8,192` or `32k`. Returns `undefined` for other text, or a size below `MIN_CONTEXT_TOKENS`. */
export function parseContextSize(text: string): number | undefined {
  const [, digits, thousandsSuffix] =
    /^(\d{1,9})(k?)$/i.exec(text.normalize('NFKC').replace(/[\s,]/g, '')) ?? [];
  const tokens = Number(digits) * (thousandsSuffix ? 1000 : 1);
  return tokens >= MIN_CONTEXT_TOKENS ? tokens : undefined;
}

export const isSameModel = (a: ModelChoice | null, b: ModelChoice | null): boolean =>
  a?.providerId === b?.providerId && a?.modelId === b?.modelId;

/** The id that a `step-end` event records for `choice`. For a local model it is the file name. */
export function getRecordedModelId({ providerId, modelId }: ModelChoice): string {
  return providerId === LOCAL_PROVIDER_ID ? modelId.replace(/^.*[/\\]/, '') : modelId;
}

/**
 * Returns the error for a `choice` whose provider or local model was removed, or `undefined` if it is still
 * configured. A provider's cached model list is not checked: only its server knows which ids are valid.
 */
export function getModelRemovedError(
  choice: ModelChoice,
  providers: Pick<Provider, 'id'>[],
  localModels: Pick<LocalModel, 'path'>[],
): Message | undefined {
  const params = { model: getRecordedModelId(choice) };
  if (choice.providerId === LOCAL_PROVIDER_ID)
    return localModels.some(({ path }) => path === choice.modelId)
      ? undefined
      : { code: 'chat-local-model-removed', params };
  return providers.some(({ id }) => id === choice.providerId)
    ? undefined
    : { code: 'chat-provider-removed', params };
}

/**
 * The capability class of a model, which determines the skills and tools that it receives.
 * - `capable` receives the skill list and every tool.
 * - `small` selects unreliably from a list, so it receives only the ranker's shortlist.
 * - `basic` also calls any tool that it receives, so it receives workspace tools only when the chat needs them.
 */
export type ModelTier = 'basic' | 'small' | 'capable';

/** The exclusive upper bound on the parameter count of each tier. */
const MAX_PARAMETER_COUNT = { basic: 1e9, small: 3e9 };

/** `replyTokens` includes `reasoningTokens`. */
export interface OutputBudget {
  replyTokens: number;
  reasoningTokens: number;
}

/** An unknown `parameterCount` yields `capable`. */
export function getModelTier(parameterCount = Infinity): ModelTier {
  if (parameterCount < MAX_PARAMETER_COUNT.basic) return 'basic';
  return parameterCount < MAX_PARAMETER_COUNT.small ? 'small' : 'capable';
}

/** The limits on one reply of a small model, or of any model that runs in the built-in engine. */
export function getOutputBudget(tier: ModelTier): OutputBudget {
  const replyTokens = { basic: 1_024, small: 4_096, capable: 8_192 }[tier];
  return { replyTokens, reasoningTokens: replyTokens / 2 };
}

/**
 * Reads the size from a model id or file path such as `qwen3:1.7b`, `granite-4.0-350m` or `mixtral-8x7b`. A count under
 * 100 million is ignored, because `-1m` in an id states the context length.
 */
export function parseParameterCount(modelId: string): number | undefined {
  const sizes = modelId
    .replace(/^.*[/\\]/, '')
    .matchAll(/(?<![a-z\d.])(?:(\d+)x)?(\d+(?:[._]\d+)?)([bm])(?![a-z\d])/gi);
  const counts = [...sizes]
    .map(([, expertCount = '1', size = '', unit = '']) => {
      const multiplier = unit.toLowerCase() === 'b' ? 1e9 : 1e6;
      return Number(expertCount) * Number(size.replace('_', '.')) * multiplier;
    })
    .filter((count) => count >= 1e8);
  return counts.length > 0 ? Math.max(...counts) : undefined;
}
