import { useRef, useState } from 'react';
import { serializeError } from '../../shared/domain/errors.ts';
import { parseContextSize } from '../../shared/domain/models.ts';
import { providerPresets } from '../../shared/domain/provider-presets.ts';
import {
  mergeModels,
  trimBaseUrl,
  type ModelInfo,
  type ProviderDraft,
  type ProviderStatus,
} from '../../shared/domain/providers.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { sendRequest } from '../ipc/client.ts';
import { useApp } from '../state/app.ts';

type FormStatus =
  | { state: 'testing' | 'saving' | 'needs-model' | 'invalid-size' }
  | { state: 'connected'; count: number }
  | { state: 'failed'; error: Message };

interface ProviderForm extends ProviderDraft {
  /** The preset's id, or an empty string for a custom server. */
  preset: string;
  model: string;
  models: ModelInfo[];
  /** The context size inputs by model id. They are separate from `models`, which a new listing replaces. */
  contextSizes: Map<string, string>;
}

function createPresetForm(preset: string): ProviderForm {
  const matchingPreset = providerPresets.find(({ id }) => id === preset);
  const { kind = 'openai-compatible', name = '', baseUrl = '' } = matchingPreset ?? {};
  return { preset, kind, name, baseUrl, model: '', models: [], contextSizes: new Map() };
}

function createInitialForm(savedProvider?: ProviderStatus): ProviderForm {
  if (!savedProvider) return createPresetForm(providerPresets[0]?.id ?? '');
  const { id, kind, name, baseUrl, models } = savedProvider;
  const choice = useApp.getState().settings.model;
  const model = choice?.providerId === id ? choice.modelId : '';
  const contextSizes = new Map(
    models.map((savedModel) => [savedModel.id, String(savedModel.statedWindow ?? '')]),
  );
  return { id, preset: '', kind, name, baseUrl, model, models, contextSizes };
}

/** A blank `name` defaults to the host of `baseUrl`. */
function toProviderDraft({ id, kind, name, baseUrl, apiKey }: ProviderForm): ProviderDraft {
  return { id, kind, baseUrl, apiKey, name: name.trim() || URL.parse(baseUrl)?.host || kind };
}

/** Holds the provider dialog's field values and the status of its last connection test or save. */
export function useProviderForm(savedProvider: ProviderStatus | undefined, onSaved: () => void) {
  const [form, setForm] = useState(() => createInitialForm(savedProvider));
  const [status, setStatus] = useState<FormStatus>();
  /** Incremented by every change that makes the response to a pending connection test stale. */
  const revision = useRef(0);

  /** The models from the last successful connection test. They are valid only for `baseUrl`. */
  const modelListing = useRef<{ baseUrl: string; models: ModelInfo[] }>(undefined);

  /**
   * Returns the models to suggest for `baseUrl`. At a new URL, a saved model remains only if it has a
   * `statedWindow`.
   */
  function getModelsAt(baseUrl: string): ModelInfo[] {
    const hasSameBaseUrl = (other?: { baseUrl: string }) =>
      other !== undefined && trimBaseUrl(other.baseUrl) === trimBaseUrl(baseUrl);
    const savedModels = (savedProvider?.models ?? []).flatMap((model) => {
      if (hasSameBaseUrl(savedProvider)) return model;
      return model.statedWindow ? { id: model.id, statedWindow: model.statedWindow } : [];
    });
    return mergeModels(
      (hasSameBaseUrl(modelListing.current) && modelListing.current?.models) || [],
      savedModels,
    );
  }

  const updateForm = (changes: Partial<ProviderForm>) =>
    setForm((previousForm) => ({ ...previousForm, ...changes }));

  function invalidatePendingTest(nextStatus?: FormStatus): number {
    setStatus(nextStatus);
    return ++revision.current;
  }

  function updateConnection(changes: Partial<ProviderForm>): void {
    invalidatePendingTest();
    updateForm(changes);
  }

  async function testConnection(): Promise<void> {
    const startRevision = invalidatePendingTest({ state: 'testing' });
    try {
      const models = await sendRequest('providers.test', toProviderDraft(form));
      if (startRevision !== revision.current) return;
      const singleModelId = models.length === 1 ? models[0]?.id : undefined;
      modelListing.current = { baseUrl: form.baseUrl, models };
      const mergedModels = getModelsAt(form.baseUrl);
      setForm((previousForm) => ({
        ...previousForm,
        models: mergedModels,
        model: previousForm.model || (singleModelId ?? ''),
      }));
      setStatus({ state: 'connected', count: models.length });
    } catch (error) {
      if (startRevision === revision.current) setStatus({ state: 'failed', error: serializeError(error) });
    }
  }

  async function saveProvider(): Promise<void> {
    if (status?.state === 'saving') return;
    const modelId = form.model.trim();
    const choice = useApp.getState().settings.model;
    const hasOtherDefaultProvider = choice !== null && choice.providerId !== form.id;
    if (!modelId && !(hasOtherDefaultProvider && form.models.length > 0)) {
      invalidatePendingTest({ state: 'needs-model' });
      return;
    }
    const isNewModel = modelId && !form.models.some(({ id }) => id === modelId);
    const getContextSizeInput = ({ id }: ModelInfo) => form.contextSizes.get(id)?.trim() ?? '';
    const models = (isNewModel ? [{ id: modelId }, ...form.models] : form.models).map((model) => ({
      ...model,
      statedWindow: parseContextSize(getContextSizeInput(model)),
    }));
    const invalidModel = models.find((model) => getContextSizeInput(model) && !model.statedWindow);
    if (invalidModel) {
      updateForm({ model: invalidModel.id });
      invalidatePendingTest({ state: 'invalid-size' });
      return;
    }
    invalidatePendingTest({ state: 'saving' });
    try {
      const { id: providerId } = await sendRequest('providers.save', { ...toProviderDraft(form), models });
      if (modelId) await sendRequest('settings.update', { model: { providerId, modelId } });
      onSaved();
    } catch (error) {
      setStatus({ state: 'failed', error: serializeError(error) });
    }
  }

  return {
    form,
    status,
    testConnection,
    saveProvider,
    /** Resets the form, so that an API key entered for one provider is never sent to another. */
    setPreset: (preset: string) => updateConnection({ ...createPresetForm(preset), apiKey: undefined }),
    setName: (name: string) => updateForm({ name }),
    setBaseUrl: (baseUrl: string) => updateConnection({ baseUrl, models: getModelsAt(baseUrl) }),
    /** An empty field keeps the saved API key. Only `removeApiKey` removes it. */
    setApiKey: (input: string) => updateConnection({ apiKey: input.trim() || undefined }),
    removeApiKey: () => updateConnection({ apiKey: '' }),
    setContextSize: (size: string) => {
      if (status?.state === 'invalid-size') setStatus(undefined);
      updateForm({ contextSizes: new Map(form.contextSizes).set(form.model.trim(), size) });
    },
    setModel: (model: string) => {
      if (status?.state === 'needs-model') setStatus(undefined);
      updateForm({ model });
    },
  };
}
