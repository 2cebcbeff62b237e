import type { Bridge } from '../../shared/ipc/contract.ts';
import { connectClient, onDisconnect } from '../ipc/client.ts';
import { subscribeToAppState } from './app.ts';
import { subscribeToChats } from './chats.ts';
import { subscribeToDocuments } from './documents.ts';
import { startDraftService } from './drafts.ts';
import { subscribeToEvals } from './evals.ts';
import { subscribeToLibrary } from './library.ts';
import { subscribeToReplay } from './replay.ts';
import { resetStores } from './stores.ts';
import { subscribeToWorkspaceList } from './workspace-scope.ts';

/**
 * Connects the stores to the main process through `bridge`. Every subscription starts here, so importing a
 * store has no side effect. `ready` resolves once the app's state is loaded, and `disconnect` resets the stores.
 */
export function connectStores(bridge: Bridge): { ready: Promise<void>; disconnect: () => void } {
  const disconnect = connectClient(bridge);
  onDisconnect(resetStores);
  subscribeToWorkspaceList();
  subscribeToDocuments();
  startDraftService();
  subscribeToReplay();
  subscribeToEvals();
  subscribeToLibrary();
  subscribeToChats();
  return { ready: subscribeToAppState(), disconnect };
}
