import { realpathSync } from 'node:fs';
import { basename } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import type { Workspace } from '../../shared/domain/workspaces.ts';
import { isDirectory } from '../platform/file-system.ts';
import type { Store } from '../store/store.ts';
import type { WorkspaceRow } from '../store/workspaces.ts';

export type Workspaces = ReturnType<typeof createWorkspaces>;

export function createWorkspaces(store: Store) {
  function getWorkspace(id: number): Workspace {
    const row = store.workspaces.get(id);
    if (!row) throw new AppError('workspace-unknown');
    return toWorkspace(row);
  }

  function activateWorkspace(id: number): void {
    store.workspaces.markOpened(getWorkspace(id).id);
    store.settings.update({ activeWorkspaceId: id });
  }

  /** Returns the workspace at `directory`, without adding it to the window's list. */
  const findOrCreateWorkspace = (directory: string): Workspace =>
    toWorkspace(store.workspaces.findOrCreate(requireRealDirectory(directory)));

  return {
    get: getWorkspace,
    findOrCreate: findOrCreateWorkspace,
    activate: activateWorkspace,
    list: (): Workspace[] => store.workspaces.listOpened().map(toWorkspace),
    open: (directory: string): void => activateWorkspace(findOrCreateWorkspace(directory).id),

    /** Removes the workspace from the list. Reopening its directory restores its chats and enablement. */
    unlist(id: number): void {
      store.workspaces.unlist(id);
      if (store.settings.get().activeWorkspaceId !== id) return;
      store.settings.update({ activeWorkspaceId: store.workspaces.listOpened()[0]?.id ?? null });
    },

    relocate(id: number, directory: string): void {
      const [oldPath, newPath] = [getWorkspace(id).path, requireRealDirectory(directory)];
      store.workspaces.move(id, newPath);
      store.skills.relocate(oldPath, newPath);
      activateWorkspace(id);
    },
  };
}

export function requireRealDirectory(path: string): string {
  if (!isDirectory(path)) throw new AppError('not-a-folder', { path });
  return realpathSync.native(path);
}

function toWorkspace({ id, path }: WorkspaceRow): Workspace {
  return { id, path, name: basename(path) || path, missing: !isDirectory(path) };
}
