import { setTimeout as sleep } from 'node:timers/promises';
import type { LibraryUpdate } from '../../shared/domain/library-changes.ts';
import type { Notify } from '../../shared/ipc/contract.ts';
import type { Workbench } from '../services/workbench.ts';
import { readSavedLibrary } from '../skills/saved-library.ts';

/** Lets the renderer paint a list before other work competes with it. */
const PAINT_DELAY_MS = 300;

export type LibraryFeed = ReturnType<typeof createLibraryFeed>;

/** Handles the renderer's requests for the library. The first response is prepared while the page loads. */
export function createLibraryFeed({ getSkillCatalog }: Pick<Workbench, 'getSkillCatalog'>, notify: Notify) {
  let firstResponse: { workspaceId: number; update: Promise<LibraryUpdate> } | undefined;
  const firstScan = Promise.withResolvers<void>();

  const notifyChanged = (workspaceId: number) => notify('library.changed', { workspaceId });

  function scanLibrary(workspaceId: number, since?: number): Promise<LibraryUpdate> {
    const catalog = getSkillCatalog(workspaceId);
    const update = catalog.getLibraryUpdate(since, () => notifyChanged(workspaceId));
    update
      .finally(() => sleep(PAINT_DELAY_MS).then(firstScan.resolve))
      .then(() => catalog.saveLibrary())
      // The caller reports a failed scan, and a failed save only makes the next launch slower.
      .catch(() => {});
    return update;
  }

  const getFirstUpdate = async (workspaceId: number) =>
    readSavedLibrary(getSkillCatalog(workspaceId).getContext()) ?? scanLibrary(workspaceId);

  return {
    /** Resolves when the first scan is on screen or has failed. The first `getUpdate` call reports a failure. */
    prepareFirstResponse(workspaceId: number): Promise<void> {
      firstResponse = { workspaceId, update: getFirstUpdate(workspaceId) };
      firstResponse.update.catch(() => firstScan.resolve());
      return firstScan.promise;
    },

    async getUpdate(workspaceId: number, since: number | undefined): Promise<LibraryUpdate> {
      const response = firstResponse;
      firstResponse = undefined;
      if (response?.workspaceId !== workspaceId) return scanLibrary(workspaceId, since);
      // The response predates the renderer's subscription to notices, so the renderer must request an update.
      return response.update.finally(() => void setTimeout(notifyChanged, PAINT_DELAY_MS, workspaceId));
    },
  };
}
