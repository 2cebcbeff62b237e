import { LOCAL_PROVIDER_ID } from '../../shared/domain/local-models.ts';
import type { Store } from '../store/store.ts';
import { LOCAL_CONTEXT_TOKENS } from '../providers/local/protocol.ts';

/** The context size of `choice` in tokens, if the user or the server has stated it. Defaults to the default model. */
export function getStatedContextWindow(
  store: Store,
  choice = store.settings.get().model,
): number | undefined {
  // Previews load no model, so they use the maximum. A run reads the size from the loaded model.
  if (choice?.providerId === LOCAL_PROVIDER_ID) return LOCAL_CONTEXT_TOKENS.max;
  const listedModel =
    choice && store.providers.get(choice.providerId)?.models.find(({ id }) => id === choice.modelId);
  return listedModel?.statedWindow ?? listedModel?.contextWindow;
}
