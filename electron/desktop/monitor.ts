import { existsSync } from 'node:fs';
import type { Notify } from '../../shared/ipc/contract.ts';
import { serializeError } from '../../shared/domain/errors.ts';
import type { Workbench } from '../services/workbench.ts';
import type { WorkspaceSession } from '../services/workspace-session.ts';

/**
 * Polling detects what emits no event: another process's write to SQLite, and a workspace directory or model
 * file that disappears or reappears.
 */
const POLL_INTERVAL_MS = 1000;

interface MonitorOptions {
  workbench: Workbench;
  notify: Notify;
  /** Called when the app's state has been changed externally. */
  onStateChange: () => void;
}

/** Notifies the renderer of external changes. Only the active workspace's files are watched. */
export function createMonitor({ workbench, notify, onStateChange }: MonitorOptions) {
  const { store, workspaces } = workbench;
  const getActiveWorkspaceId = () => store.settings.get().activeWorkspaceId;
  const getMissingPaths = () =>
    JSON.stringify([
      ...workspaces.list().flatMap(({ path, missing }) => (missing ? path : [])),
      ...store.settings.get().localModels.flatMap(({ path }) => (existsSync(path) ? [] : path)),
    ]);

  let activeWatch: { key: string; session?: WorkspaceSession; controller: AbortController } | undefined;
  let isStopped = false;
  let snapshot = { dataVersion: store.getDataVersion(), missingPaths: getMissingPaths() };

  function notifyActiveWorkspace(name: 'library.changed' | 'chats.changed'): void {
    const workspaceId = getActiveWorkspaceId();
    if (workspaceId !== null) notify(name, { workspaceId });
  }

  /** Restarts the watcher if the active workspace, its session or the user directories have changed. */
  function watchActiveWorkspace(): void {
    if (isStopped) return;
    const { activeWorkspaceId, userFolders } = store.settings.get();
    const activeWorkspace = workspaces.list().find(({ id }) => id === activeWorkspaceId);
    const key = JSON.stringify([activeWorkspace, userFolders]);
    const session = activeWorkspace?.missing === false ? workbench.getSession(activeWorkspace.id) : undefined;
    if (key === activeWatch?.key && session === activeWatch.session) return;
    const isFirstWatch = !activeWatch;
    activeWatch?.controller.abort();
    activeWatch = { key, session, controller: new AbortController() };
    if (!session) return;
    session.watch(() => notifyActiveWorkspace('library.changed'), activeWatch.controller.signal);
    if (!isFirstWatch) notifyActiveWorkspace('library.changed');
  }

  function pollChanges(): void {
    try {
      detectChanges();
    } catch (error) {
      // An uncaught error from a corrupt database would open Electron's error dialog at every poll.
      notify('app.failed', serializeError(error));
    }
  }

  function detectChanges(): void {
    const previousSnapshot = snapshot;
    snapshot = { dataVersion: store.getDataVersion(), missingPaths: getMissingPaths() };
    const hasDatabaseChanged = snapshot.dataVersion !== previousSnapshot.dataVersion;
    if (hasDatabaseChanged || snapshot.missingPaths !== previousSnapshot.missingPaths) onStateChange();
    if (!hasDatabaseChanged) return;
    notifyActiveWorkspace('library.changed');
    notifyActiveWorkspace('chats.changed');
  }

  const timer = setInterval(pollChanges, POLL_INTERVAL_MS);

  return {
    watchActiveWorkspace,
    /** Triggers a rescan for changes that the watcher can miss, such as those on a network drive. */
    refresh(): void {
      pollChanges();
      notifyActiveWorkspace('library.changed');
    },
    stop(): void {
      isStopped = true;
      clearInterval(timer);
      activeWatch?.controller.abort();
    },
  };
}
