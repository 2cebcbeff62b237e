import PQueue from 'p-queue';
import { serializeError } from '../../shared/domain/errors.ts';
import {
  applyLibraryChanges,
  applyEnablementChange,
  type LibraryChanges,
  type EnablementChange,
} from '../../shared/domain/library-changes.ts';
import type { Library } from '../../shared/domain/skills.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { sendRequest } from '../ipc/client.ts';

/** Caches one workspace's library. Refreshes run serially, because each is a delta from the last revision. */
export function createLibraryCache(
  workspaceId: number,
  onChange: (state: { library?: Library; error?: Message }) => void,
) {
  let snapshot: { revision: number; library: Library } | undefined;
  /** Changes that are applied optimistically and are not yet part of `snapshot`. */
  let pendingChanges: EnablementChange[] = [];
  let settledChanges: EnablementChange[] = [];
  const queue = new PQueue({ concurrency: 1 });
  let lastRefresh = Promise.resolve();

  const getOptimisticLibrary = () =>
    snapshot && pendingChanges.reduce(applyEnablementChange, snapshot.library);

  async function fetchUpdate(): Promise<void> {
    const includedChanges = settledChanges;
    settledChanges = [];
    let error: Message | undefined;
    try {
      const { revision, batches, ...rest } = await sendRequest('library.update', {
        workspaceId,
        since: snapshot?.revision,
      });
      const skills = batches.flatMap((batch) => JSON.parse(batch) as LibraryChanges['skills']);
      snapshot = {
        revision,
        library: applyLibraryChanges(snapshot?.library.skills ?? [], { ...rest, skills }),
      };
    } catch (caughtError) {
      error = serializeError(caughtError);
    }
    pendingChanges = pendingChanges.filter((change) => !includedChanges.includes(change));
    onChange({ library: getOptimisticLibrary(), error });
  }

  /** Calls made during a refresh are coalesced into one further refresh. */
  function refresh(): Promise<void> {
    if (queue.size === 0) lastRefresh = queue.add(fetchUpdate);
    return lastRefresh;
  }

  return {
    refresh,
    /** Applies `change` optimistically. If the request fails, the next refresh reverts it. */
    async setEnablement(change: EnablementChange): Promise<void> {
      pendingChanges.push(change);
      onChange({ library: getOptimisticLibrary() });
      await sendRequest('library.setEnablement', { workspaceId, ...change }).finally(() => {
        settledChanges.push(change);
        void refresh();
      });
    },
  };
}
