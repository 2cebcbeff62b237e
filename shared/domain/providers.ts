export const PROVIDER_KINDS = ['anthropic', 'openai', 'google', 'openai-compatible'] as const;
export type ProviderKind = (typeof PROVIDER_KINDS)[number];

export interface ProviderDraft {
  /** Absent for a provider that has not been saved yet. */
  id?: string;
  kind: ProviderKind;
  name: string;
  baseUrl: string;
  /** An omitted `apiKey` keeps the stored key; an empty one removes it. */
  apiKey?: string;
}

export interface ModelInfo {
  id: string;
  /** In tokens, if the server reports it. */
  contextWindow?: number;
  /** In tokens, if the user set it. It takes precedence over `contextWindow`. */
  statedWindow?: number;
}

export interface Provider {
  id: string;
  kind: ProviderKind;
  name: string;
  baseUrl: string;
  /** Cached from the last fetch, so that selecting a model needs no connection. */
  models: ModelInfo[];
}

/** A provider as it is sent to the renderer: with the storage of its key, never the key. */
export interface ProviderStatus extends Provider {
  key: 'none' | 'keychain' | 'until-quit';
}

/** Removes surrounding whitespace, trailing slashes and a pasted endpoint path from `baseUrl`. */
export function trimBaseUrl(baseUrl: string): string {
  return baseUrl.trim().replace(/(\/(chat\/completions|responses|messages|models))?\/*$/, '');
}

/** Returns `listedModels`, then the `knownModels` that the server omits: many serve models that they don't list. */
export function mergeModels(listedModels: ModelInfo[], knownModels: ModelInfo[]): ModelInfo[] {
  const models = new Map(listedModels.map((model) => [model.id, model]));
  for (const model of knownModels) {
    const contextWindow = models.get(model.id)?.contextWindow ?? model.contextWindow;
    models.set(model.id, { ...model, contextWindow });
  }
  return [...models.values()];
}
