import { t } from 'i18next';
import { defaultSettings } from '../../shared/domain/settings.ts';
import type { Workspace } from '../../shared/domain/workspaces.ts';
import type { RevealTarget } from '../../shared/ipc/app.ts';
import type { AppState } from '../../shared/ipc/contract.ts';
import { setLanguage } from '../i18n/i18n.ts';
import { onNotice, sendRequest } from '../ipc/client.ts';
import { closeErrorToast, reportRejection, showUndoToast, toastManager } from '../ui/toasts.ts';
import { createGlobalStore, watchStore } from './stores.ts';

export type View = 'chats' | 'skills' | 'settings';

const VIEW_STORAGE_KEY = 'view';
const NEEDS_WORKSPACE_TOAST_ID = 'needs workspace';

/** A copy of the main process's `AppState`, plus the current view. */
export const useApp = createGlobalStore<AppState & { view: View }>(() => ({
  settings: defaultSettings,
  language: 'en',
  workspaces: [],
  providers: [],
  localModels: { memoryGb: 0, downloadableModels: [], models: [] },
  hasKeychain: false,
  view: 'chats',
}));

export function showView(view: View): void {
  useApp.setState({ view });
  // The settings view is not persisted, so the app restarts in the last chats or skills view.
  if (view !== 'settings') localStorage.setItem(VIEW_STORAGE_KEY, view);
}

const selectActiveWorkspace = ({ workspaces, settings }: AppState) =>
  workspaces.find(({ id }) => id === settings.activeWorkspaceId);

export const useWorkspace = (): Workspace | undefined => useApp(selectActiveWorkspace);

export const useWorkspaceId = (): number | undefined => useApp((state) => selectActiveWorkspace(state)?.id);

export const getActiveWorkspaceId = (): number | undefined => selectActiveWorkspace(useApp.getState())?.id;

/** Calls `listener` when the active workspace's `id`, `path` or `missing` changes. */
export function onWorkspaceChange(listener: (workspace: Workspace | undefined) => void): void {
  watchStore(useApp, (state, previousState) => {
    const [workspace, previousWorkspace] = [
      selectActiveWorkspace(state),
      selectActiveWorkspace(previousState),
    ];
    if (
      workspace?.id !== previousWorkspace?.id ||
      workspace?.path !== previousWorkspace?.path ||
      workspace?.missing !== previousWorkspace?.missing
    )
      listener(workspace);
  });
}

/** Shows `description` in a toast that closes when a workspace is activated. */
export function showNeedsWorkspaceToast(description: string): void {
  toastManager.add({ id: NEEDS_WORKSPACE_TOAST_ID, description });
}

const getRemovedWorkspaceToastId = (path: string) => `removed workspace ${path}`;

function closeResolvedToasts(state: AppState, previousState: AppState): void {
  if (state.settings.model && !previousState.settings.model) closeErrorToast({ code: 'model-not-chosen' });
  const workspace = selectActiveWorkspace(state);
  if (!workspace || workspace.id === selectActiveWorkspace(previousState)?.id) return;
  toastManager.close(NEEDS_WORKSPACE_TOAST_ID);
  toastManager.close(getRemovedWorkspaceToastId(workspace.path));
}

export async function subscribeToAppState(): Promise<void> {
  const applyState = (state: AppState) => {
    closeResolvedToasts(state, useApp.getState());
    setLanguage(state.language);
    useApp.setState(state);
  };
  if (localStorage.getItem(VIEW_STORAGE_KEY) === 'skills') showView('skills');
  onNotice('app.changed', applyState);
  onNotice('localModels.progress', (localModels) => useApp.setState({ localModels }));
  applyState(await sendRequest('app.state'));
}

/** Opens the directory `path` as a workspace. Shows a directory picker if `path` is omitted. */
export function openWorkspace(path?: string): void {
  reportRejection(sendRequest('workspaces.open', { path }));
}

export function openSampleWorkspace(): void {
  reportRejection(sendRequest('workspaces.openSample').then(() => showView('chats')));
}

/** Reveals `target`, or the workspace directory if `target` is omitted. */
export function revealInFileManager(workspaceId: number, target?: RevealTarget): void {
  reportRejection(sendRequest('app.reveal', { workspaceId, target }));
}

export async function removeWorkspace({ id, name, path, missing }: Workspace): Promise<void> {
  await sendRequest('workspaces.forget', { workspaceId: id });
  const description = t('app.workspaceForgotten', { name });
  if (missing) toastManager.add({ description });
  else
    showUndoToast(description, () => sendRequest('workspaces.open', { path }), {
      id: getRemovedWorkspaceToastId(path),
    });
}
