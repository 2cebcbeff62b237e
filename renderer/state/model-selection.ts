import { createContext, use } from 'react';
import type { ModelChoice } from '../../shared/domain/settings.ts';
import { sendRequest } from '../ipc/client.ts';
import { useApp } from './app.ts';

export interface ModelSelection {
  model: ModelChoice | null;
  selectModel: (model: ModelChoice) => Promise<void>;
}

/** Provided by the composer, so that the picker and the dialogs that it opens act on that chat's model. */
export const ModelSelectionContext = createContext<ModelSelection | undefined>(undefined);

const setDefaultModel = (model: ModelChoice) => sendRequest('settings.update', { model });

/** Returns the enclosing chat's selection or, outside the composer, that of the default model. */
export function useModelSelection(): ModelSelection {
  const defaultModel = useApp((state) => state.settings.model);
  return use(ModelSelectionContext) ?? { model: defaultModel, selectModel: setDefaultModel };
}
