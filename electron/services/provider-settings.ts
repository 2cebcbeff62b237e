import { randomUUID } from 'node:crypto';
import type { Input } from '../../shared/ipc/contract.ts';
import { AppError } from '../../shared/domain/errors.ts';
import { LOCAL_PROVIDER_ID } from '../../shared/domain/local-models.ts';
import { getModelRemovedError } from '../../shared/domain/models.ts';
import type { ModelInfo, ProviderDraft, ProviderStatus } from '../../shared/domain/providers.ts';
import type { ModelChoice } from '../../shared/domain/settings.ts';
import type { Store } from '../store/store.ts';
import type { ProviderRow } from '../store/settings.ts';
import type { LocalEngine } from '../providers/local/engine.ts';
import { getStatedContextWindow } from './stated-context-window.ts';
import { normalizeBaseUrl, normalizeApiKey } from '../providers/hosted/connection.ts';
import { listModels } from '../providers/hosted/model-list.ts';
import { createHostedModel } from '../providers/hosted/hosted-model.ts';
import { loadSdk, type Model } from '../providers/model.ts';

/** The system's keychain. Either method may wait for a password prompt. */
export interface Cipher {
  /** Resolves with undefined if there is no keychain. */
  encrypt(text: string): Promise<Buffer | undefined>;
  decrypt(bytes: Buffer): Promise<string>;
}

export type ProviderSettings = ReturnType<typeof createProviderSettings>;

interface ProviderSettingsOptions {
  store: Store;
  cipher: Cipher;
  transport?: typeof fetch;
  engine?: LocalEngine;
}

export function createProviderSettings({ store, cipher, transport, engine }: ProviderSettingsOptions) {
  const sessionKeys = new Map<string, string>();

  function getStatus({ encryptedKey, ...provider }: ProviderRow): ProviderStatus {
    if (encryptedKey) return { ...provider, key: 'keychain' };
    return { ...provider, key: sessionKeys.has(provider.id) ? 'until-quit' : 'none' };
  }

  async function readKey({ id, name, encryptedKey }: ProviderRow): Promise<string | undefined> {
    if (!encryptedKey) return sessionKeys.get(id);
    try {
      return await cipher.decrypt(encryptedKey);
    } catch {
      throw new AppError('key-unreadable', { name });
    }
  }

  /**
   * Returns the saved provider whose key the draft reuses. Throws if `baseUrl` differs from the URL that the
   * key was saved for.
   */
  function findKeyOwner({ id, baseUrl, apiKey }: ProviderDraft): ProviderRow | undefined {
    const savedProvider = id === undefined || apiKey !== undefined ? undefined : store.providers.get(id);
    if (!savedProvider || getStatus(savedProvider).key === 'none') return undefined;
    if (savedProvider.baseUrl !== normalizeBaseUrl(baseUrl)) throw new AppError('key-for-other-address');
    return savedProvider;
  }

  return {
    list: (): ProviderStatus[] => store.providers.list().map(getStatus),

    async save(draft: Input<'providers.save'>): Promise<ProviderStatus> {
      const { id = randomUUID(), kind, name, models } = draft;
      const keyOwner = findKeyOwner(draft);
      const newKey = normalizeApiKey(draft.apiKey ?? '');
      const encryptedKey = newKey ? await cipher.encrypt(newKey) : keyOwner?.encryptedKey;
      const row = { id, kind, name, models, baseUrl: normalizeBaseUrl(draft.baseUrl), encryptedKey };
      store.providers.save(row);
      if (!keyOwner) sessionKeys.delete(id);
      if (newKey && !encryptedKey) sessionKeys.set(id, newKey);
      return getStatus(row);
    },

    remove(id: string): void {
      store.providers.remove(id);
      sessionKeys.delete(id);
      if (store.settings.get().model?.providerId === id) store.settings.update({ model: null });
    },

    async testConnection(draft: ProviderDraft): Promise<ModelInfo[]> {
      const keyOwner = findKeyOwner(draft);
      return listModels({ ...draft, transport, apiKey: keyOwner ? await readKey(keyOwner) : draft.apiKey });
    },

    /** Resolves `choice`, or the default model if it is omitted. It never substitutes another model. */
    resolveModel(choice = store.settings.get().model): Model {
      if (!choice) throw new AppError('model-not-chosen');
      const removalError = getModelRemovedError(
        choice,
        store.providers.list(),
        store.settings.get().localModels,
      );
      if (removalError) throw new AppError(removalError.code, removalError.params);
      if (engine && choice.providerId === LOCAL_PROVIDER_ID) return engine.createModel(choice.modelId);
      const savedProvider = store.providers.get(choice.providerId);
      if (!savedProvider) throw new AppError('model-not-chosen');
      const contextWindow = getStatedContextWindow(store, choice);
      const createModelWithKey = (apiKey?: string) =>
        createHostedModel({ ...savedProvider, transport, apiKey }, choice.modelId, contextWindow);
      return savedProvider.encryptedKey
        ? createLazyKeyModel(createModelWithKey, () => readKey(savedProvider))
        : createModelWithKey(sessionKeys.get(savedProvider.id));
    },

    /** Imports the SDK packages for `choice`. It reads no key and opens no connection. */
    async preloadModel(choice: ModelChoice): Promise<void> {
      const savedProvider = store.providers.get(choice.providerId);
      if (!savedProvider) return;
      await loadSdk();
      await createHostedModel(
        { ...savedProvider, transport, apiKey: 'unused' },
        choice.modelId,
      ).getCallSettings();
    },
  };
}

/** Returns a model that calls `readKey` once, before its first request, so that resolving a model stays synchronous. */
function createLazyKeyModel(
  createModelWithKey: (apiKey?: string) => Model,
  readKey: () => Promise<string | undefined>,
): Model {
  // Until the key is read, this instance supplies the metadata. It sends no request.
  let model = createModelWithKey('unused');
  let pendingModel: Promise<Model> | undefined;
  const resolveModel = () =>
    (pendingModel ??= readKey().then((apiKey) => (model = createModelWithKey(apiKey))));
  return {
    ...model,
    ...(model.load && { load: async (signal) => (await (await resolveModel()).load?.(signal)) ?? {} }),
    getCallSettings: async () => (await resolveModel()).getCallSettings(),
    // It masks the key in a server's message, so it needs the current instance.
    explainError: (error) => model.explainError(error),
  };
}
