// oxlint-disable import/default -- The build supplies each `?modulePath` export: the path of the thread's bundle.
import type { ChatHit } from '../../shared/domain/search.ts';
import type { BaselineOptions, DirectoryBaseline } from '../agent/command-changes/directory-baseline.ts';
import type { Linter } from '../lint/linter.ts';
import type { Locations } from '../platform/locations.ts';
import baselineWorkerPath from './baseline-worker.ts?modulePath';
import { createCatalogClient, type CatalogClient } from './catalog-client.ts';
import catalogWorkerPath from './catalog-worker.ts?modulePath';
import databaseWorkerPath from './database-worker.ts?modulePath';
import type { DatabaseFunctions } from './database-worker.ts';
import { createWorkerHost } from './host.ts';
import filesWorkerPath from './files-worker.ts?modulePath';
import type { FileFunctions } from './files-worker.ts';
import textWorkerPath from './text-worker.ts?modulePath';
import type { TextFunctions } from './text-worker.ts';

const SECOND_MS = 1000;
const MINUTE_MS = 60 * SECOND_MS;
const MAX_TIMER_DELAY_MS = 2 ** 31 - 1;

export type Workers = ReturnType<typeof createWorkers>;

/** Creates the clients of a process's worker threads. No thread starts before its first call. */
export function createWorkers() {
  const text = createWorkerHost<TextFunctions>({
    name: 'text',
    entryPath: textWorkerPath,
    timeoutMs: MINUTE_MS,
    idleTimeoutMs: MINUTE_MS,
  });
  // A second thread, so that the editor and a message's token count never wait for a whole workspace or import.
  const bulkLint = createWorkerHost<TextFunctions>({
    name: 'bulk-lint',
    entryPath: textWorkerPath,
    timeoutMs: 5 * MINUTE_MS,
    idleTimeoutMs: SECOND_MS,
  });
  const files = createWorkerHost<FileFunctions>({
    name: 'files',
    entryPath: filesWorkerPath,
    timeoutMs: 5 * MINUTE_MS,
    idleTimeoutMs: 10 * SECOND_MS,
  });
  const erasure = createWorkerHost<DatabaseFunctions>({
    name: 'erasure',
    entryPath: databaseWorkerPath,
    timeoutMs: 30 * MINUTE_MS,
    idleTimeoutMs: SECOND_MS,
  });

  const chatSearch = createWorkerHost<DatabaseFunctions>({
    name: 'chat-search',
    entryPath: databaseWorkerPath,
    timeoutMs: MINUTE_MS,
    idleTimeoutMs: MINUTE_MS,
  });
  let latestSearchId = 0;

  /** A search that a newer one supersedes before it starts returns no hits. */
  function searchChats(databasePath: string, workspaceId: number, query: string): Promise<ChatHit[]> {
    const searchId = ++latestSearchId;
    return chatSearch.run(async (remote) =>
      searchId === latestSearchId ? remote.searchChats(databasePath, workspaceId, query) : [],
    );
  }

  const linter: Linter = {
    lintDraft: text.functions.lintDraft,
    computeSingleFix: text.functions.computeSingleFix,
    lintFileOnDisk: text.functions.lintFileOnDisk,
    lintDirectory: text.functions.lintDirectory,
    lintSkills: bulkLint.functions.lintSkills,
    lintFilesInMemory: bulkLint.functions.lintFilesInMemory,
    locateSecrets: bulkLint.functions.locateSecrets,
  };

  const openCatalogs = new Set<CatalogClient>();

  /** Each session has its own thread, so the idle exit releases the caches and index of an inactive workspace. */
  function createCatalogWorker(
    workspacePath: string,
    locations: Locations,
  ): Pick<CatalogClient, 'scanner' | 'ranker' | 'release'> {
    const client = createCatalogClient(workspacePath, locations, {
      name: 'catalog',
      entryPath: catalogWorkerPath,
      timeoutMs: 5 * MINUTE_MS,
      idleTimeoutMs: 5 * MINUTE_MS,
      // A scan would grow the young generation to 50 MB, which then stays unused.
      resourceLimits: { maxYoungGenerationSizeMb: 4 },
    });
    openCatalogs.add(client);
    return {
      ...client,
      release() {
        client.release();
        openCatalogs.delete(client);
      },
    };
  }

  /** Each run has its own thread, which starts with the first command that may write to the workspace. */
  function createBaselineWorker(options: BaselineOptions): DirectoryBaseline {
    const { functions, dispose } = createWorkerHost<DirectoryBaseline>({
      name: 'baseline',
      entryPath: baselineWorkerPath,
      timeoutMs: 5 * MINUTE_MS,
      // The thread holds the originals until the run ends, however long an approval takes.
      idleTimeoutMs: MAX_TIMER_DELAY_MS,
      workerData: options,
    });
    const { resetSnapshot, detectChanges, cacheOriginals, readOriginal } = functions;
    // The thread's exit closes its files.
    return { resetSnapshot, detectChanges, cacheOriginals, readOriginal, close: async () => dispose() };
  }

  return {
    linter,
    createBaselineWorker,
    createCatalogWorker,
    searchChats,
    bulkFiles: files.functions,
    countTokens: text.functions.countTokensSync,
    scrubDatabases: erasure.functions.scrubDatabases,
    dispose: (): void =>
      [text, bulkLint, files, erasure, chatSearch, ...openCatalogs].forEach((host) => host.dispose()),
  };
}
