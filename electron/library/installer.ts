import { mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import type { VersionReason } from '../../shared/domain/history.ts';
import { foldName } from '../../shared/domain/ids.ts';
import { isDependencyName } from '../skills/dependency-directories.ts';
import { getErrorCode, tryRealPath, tryLstat } from '../platform/file-system.ts';
import type { Store } from '../store/store.ts';
import type { SkillFiles } from './skill-files.ts';
import type { EvictionListener } from './eviction-report.ts';
import { createHistory, recordExistingVersions, type VersionRequest } from './history.ts';
import { planDetach, type AliasLister } from './record-changes.ts';
import { createMutationEvents } from './mutation-events.ts';
import { directBulkFiles } from './bulk-files.ts';
import { createBackups, type Trash } from './backups.ts';
import { createDirectoryTransactions, type EntryChange, type Transaction } from './transactions.ts';

export interface NewSkill {
  directoryName: string;
  files: SkillFiles;
  emptyDirectories?: string[];
}

export interface InstallOptions {
  /** If false, one existing name rejects all the skills. For a linked skill, only the link is replaced. */
  replace?: boolean;
  reason?: VersionReason;
  listAliases?: AliasLister;
}

export interface ChangePlan extends Transaction {
  versionsBefore?: VersionRequest[];
}

export type Installer = ReturnType<typeof createInstaller>;

/** Creates the services that add skills to roots and remove them. Without `trash`, no backup is evicted. */
export function createInstaller(
  store: Store,
  dataDirectory: string,
  trash?: Trash,
  bulkFiles = directBulkFiles,
) {
  const evictionListeners = new Set<EvictionListener>();
  const reportEviction: EvictionListener = (message) =>
    evictionListeners.forEach((listener) => listener(message));
  const history = createHistory(store, undefined, reportEviction, bulkFiles.prefetchFiles);
  const backups = createBackups(store, dataDirectory, trash, undefined, reportEviction);
  const transactions = createDirectoryTransactions(store, dataDirectory, backups, history);

  /** Calls `createPlan` under the inter-process lock, and runs its transaction between its two sets of versions. */
  function applyChanges(createPlan: () => ChangePlan | Promise<ChangePlan>): Promise<void> {
    return transactions.runExclusive(async (runTransaction) => {
      const plan = await createPlan();
      await recordExistingVersions(history, plan.versionsBefore ?? []);
      await runTransaction(plan);
      // The change is committed and must not be reported as failed. The next change repeats these steps.
      await recordExistingVersions(history, plan.versionsAfter ?? []).catch(() => {});
      await backups.enforceBudget().catch(() => {});
    });
  }

  /** Installs `skills` atomically. A replaced skill is backed up in full, and keeps its key. */
  async function installSkills(
    rootPath: string,
    skills: NewSkill[],
    { replace = false, reason = 'import', listAliases = () => [] }: InstallOptions = {},
  ): Promise<void> {
    const names = new Set<string>();
    for (const { directoryName: name } of skills) {
      if (name !== basename(name) || /^\.{0,2}$/.test(name) || isDependencyName(name))
        throw new AppError('install-path-invalid', { path: name });
      const key = foldName(name);
      if (names.has(key)) throw new AppError('install-name-twice', { name });
      names.add(key);
    }
    const root = ensureDirectory(rootPath);
    const toEntryChange = ({ directoryName, files, emptyDirectories }: NewSkill): EntryChange => ({
      entry: join(root, directoryName),
      populate: (path) => bulkFiles.writeSkillDirectory(path, files, emptyDirectories),
      overwrite: replace,
    });
    const changes = skills.map(toEntryChange);
    const entries = changes.map(({ entry }) => entry);
    await applyChanges(() => ({
      changes,
      records: entries.flatMap((entry) => (tryLstat(entry) ? [] : planDetach(entry, listAliases(entry)))),
      versionsBefore: replace ? entries.map((directory) => ({ directory, reason: 'outside' })) : [],
      versionsAfter: entries.map((directory) => ({ directory, reason })),
    }));
  }

  const onEviction = (listener: EvictionListener): void => void evictionListeners.add(listener);
  return {
    bulkFiles,
    history,
    backups,
    transactions,
    mutationEvents: createMutationEvents(),
    applyChanges,
    installSkills,
    onEviction,
  };
}

function ensureDirectory(path: string): string {
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    throw new AppError('install-failed', { name: basename(path), cause: getErrorCode(error) });
  }
  return tryRealPath(path) ?? path;
}
