import { createApprovalQueue } from '../agent/approvals/approval-queue.ts';
import type { Trash } from '../library/backups.ts';
import { createInstaller } from '../library/installer.ts';
import { directLinter } from '../lint/linter.ts';
import type { Locations } from '../platform/locations.ts';
import { openStore } from '../store/store.ts';
import type { Workers } from '../workers/workers.ts';
import { createUserDirectories } from './user-directories.ts';
import { createSessionRegistry } from './workspace-session.ts';
import { createWorkspaces } from './workspaces.ts';

export type Workbench = ReturnType<typeof openWorkbench>;

/** Creates the services shared by the desktop app and the CLI. Without `Workers`, all work runs on the calling thread. */
export function openWorkbench(
  locations: Locations,
  trash?: Trash,
  store = openStore(locations.data),
  { linter = directLinter, createCatalogWorker, bulkFiles }: Partial<Workers> = {},
) {
  const workspaces = createWorkspaces(store);
  const installer = createInstaller(store, locations.data, trash, bulkFiles);
  const sessions = createSessionRegistry(workspaces, {
    store,
    locations,
    installer,
    linter,
    createCatalogWorker,
  });
  const { getSession, closeSessions } = sessions;

  return {
    locations,
    store,
    workspaces: { ...workspaces, unlist: sessions.forgetWorkspace, relocate: sessions.relocateWorkspace },
    getSession,
    getSkillCatalog: (workspaceId: number) => getSession(workspaceId).skills,
    getAuthoring: (workspaceId: number) => getSession(workspaceId).authoring,
    approvals: createApprovalQueue(),
    bulkFiles: installer.bulkFiles,
    linter,
    history: installer.history,
    onEviction: installer.onEviction,
    onWillMutate: installer.mutationEvents.onWillMutate,
    onSkillMutation: installer.mutationEvents.onSkillMutation,
    /** Rolls back or completes an import or removal that a crash interrupted. */
    recoverTransactions: (): Promise<void> => installer.transactions.recoverTransactions(),
    userDirectories: createUserDirectories(store, locations),
    closeSessions,
    close: store.close,
  };
}
