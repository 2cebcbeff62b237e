import { AppError } from '../../shared/domain/errors.ts';
import type { Workspace } from '../../shared/domain/workspaces.ts';
import { createAuthoring } from '../library/authoring.ts';
import type { Installer } from '../library/installer.ts';
import { createSkillCatalog } from '../library/skill-catalog.ts';
import type { Linter } from '../lint/linter.ts';
import type { Locations } from '../platform/locations.ts';
import { createTaskScope } from '../platform/task-scope.ts';
import type { Store } from '../store/store.ts';
import type { Workers } from '../workers/workers.ts';
import { requireRealDirectory, type Workspaces } from './workspaces.ts';

interface SessionDependencies {
  store: Store;
  locations: Locations;
  installer: Installer;
  linter: Linter;
  createCatalogWorker?: Workers['createCatalogWorker'];
}

export type WorkspaceSession = ReturnType<typeof createWorkspaceSession>;

/** Owns everything that this process runs for `workspace`. */
function createWorkspaceSession(workspace: Workspace, dependencies: SessionDependencies) {
  const { store, locations, installer, linter, createCatalogWorker } = dependencies;
  const { release: releaseWorker, ...catalogWorker } = createCatalogWorker?.(workspace.path, locations) ?? {};
  const skills = createSkillCatalog({ workspace, store, locations, linter, ...catalogWorker });
  const tasks = createTaskScope(() => new AppError('workspace-closed', { path: workspace.path }));

  return {
    workspace,
    skills,
    authoring: createAuthoring({ ...installer, workspace, store, locations, skills }),
    /** The agent runs and test jobs. */
    tasks,

    /** Calls `onChange` after external changes to the skills, until `signal` aborts or the session is disposed. */
    watch: (onChange: () => void, signal: AbortSignal): void =>
      skills.watch(onChange, AbortSignal.any([signal, tasks.signal])),

    /** Stops the watcher and every task, and resolves once the tasks have stored their partial results. */
    async dispose(): Promise<void> {
      await tasks.dispose();
      releaseWorker?.();
    },
  };
}

/** Creates each workspace's session on demand, and disposes of it before the workspace is forgotten or relocated. */
export function createSessionRegistry(workspaces: Workspaces, dependencies: SessionDependencies) {
  const sessions = new Map<number, WorkspaceSession>();
  const forgottenIds = new Set<number>();
  let isClosed = false;

  const isForgotten = (workspaceId: number) =>
    forgottenIds.has(workspaceId) && !workspaces.list().some(({ id }) => id === workspaceId);

  /** A request that arrives after its workspace was forgotten gets a disposed session, which can only read. */
  function getSession(workspaceId: number): WorkspaceSession {
    const workspace = workspaces.get(workspaceId);
    if (workspace.missing) throw new AppError('workspace-missing', { path: workspace.path });
    const session = sessions.get(workspaceId) ?? createWorkspaceSession(workspace, dependencies);
    if (isClosed || isForgotten(workspaceId)) void session.dispose();
    else sessions.set(workspaceId, session);
    return session;
  }

  /** A disposed session stays registered until `applyChange` is called, so that no task can start in between. */
  async function disposeSessionsBefore(workspaceIds: number[], applyChange: () => void): Promise<void> {
    await Promise.all(workspaceIds.map(async (id) => sessions.get(id)?.dispose()));
    for (const id of workspaceIds) sessions.delete(id);
    applyChange();
  }

  return {
    getSession,

    forgetWorkspace: (workspaceId: number): Promise<void> =>
      disposeSessionsBefore([workspaceId], () => {
        workspaces.unlist(workspaceId);
        forgottenIds.add(workspaceId);
      }),

    relocateWorkspace: async (workspaceId: number, directory: string): Promise<void> => {
      const path = requireRealDirectory(directory);
      // A workspace that is already at `path` is merged with the relocated one.
      const mergedIds = [...sessions].flatMap(([id, { workspace }]) => (workspace.path === path ? id : []));
      await disposeSessionsBefore([workspaceId, ...mergedIds], () => workspaces.relocate(workspaceId, path));
    },

    /** Disposes of every session. Await it before closing the store. */
    closeSessions: async (): Promise<void> => {
      isClosed = true;
      await Promise.all([...sessions.values()].map((session) => session.dispose()));
    },
  };
}
