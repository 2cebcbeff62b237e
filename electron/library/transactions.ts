import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { AppError } from '../../shared/domain/errors.ts';
import { renameWithRetry } from '../platform/file-operations.ts';
import { getErrorCode, isDirectory, listDirectory, tryLstat } from '../platform/file-system.ts';
import { writeFileAtomically } from '../platform/save-file.ts';
import { syncDirectory, syncTree } from '../platform/sync-to-disk.ts';
import type { Store } from '../store/store.ts';
import { isBusyError } from '../store/write-lock.ts';
import {
  discardDirectory,
  getStagingPaths,
  type BackupOwner,
  type Backups,
  type StagingKey,
} from './backups.ts';
import { recordExistingVersions, type History, type VersionRequest } from './history.ts';
import { applyRecordChange, type RecordChange } from './record-changes.ts';

const LOCK_TIMEOUT_MS = 60_000;
const LOCK_RETRY_INTERVAL_MS = 25;

/** A change to one path. With neither `populate` nor `source`, `entry` is removed. */
export interface EntryChange extends Omit<JournalItem, 'id' | 'incoming' | 'inode'> {
  /** Random by default. */
  id?: string;
  /** Creates the new file or directory at a staging path. */
  populate?: (path: string) => void | Promise<void>;
  /** Whether an existing `entry` may be replaced or removed. */
  overwrite: boolean;
}

interface JournalItem extends StagingKey {
  /** Whether a staged file or directory is installed at `entry`. */
  incoming: boolean;
  /** The path that is renamed to `entry`. Nothing is staged for such an item. */
  source?: string;
  /** The inode of `source`. */
  inode?: number;
  /** The previous content of `entry` is deleted after the commit, and not backed up. */
  discard?: boolean;
  /** The owner of the backup of `entry`. By default, the skill at `entry`. */
  owner?: BackupOwner;
}

/** The effects of a transaction other than its entry changes. */
interface CommitEffects {
  /** Applied in one database transaction, which is the commit point. */
  records?: RecordChange[];
  /** Deleted after the commit. */
  restoredBackup?: StagingKey;
  /** The caller records these versions. After a crash, the recovery does. */
  versionsAfter?: VersionRequest[];
}

export interface Transaction extends CommitEffects {
  changes: EntryChange[];
  /** Called after staging and immediately before the first rename. It throws to cancel the transaction. */
  verify?: () => void;
  /** Called synchronously after the commit, before the clean-up. */
  onCommit?: () => void;
  /** The code to which a file-system error is converted. */
  errorCode?: 'install-failed' | 'change-failed';
}

/**
 * If `swapping` is true, everything is staged, and finalizing rolls back unless the journal is committed. Otherwise
 * it only cleans up.
 */
interface Journal extends CommitEffects {
  items: JournalItem[];
  swapping: boolean;
}

/** Changes files, directories and their database records atomically, even if the process is killed. */
export function createDirectoryTransactions(
  store: Store,
  dataDirectory: string,
  backups: Backups,
  history: History,
) {
  const journalDirectory = join(dataDirectory, 'journals');
  // Held for the lifetime of a journal, so any journal that a new holder finds is abandoned.
  const lockPath = join(dataDirectory, 'journals.lock');
  const listJournals = () =>
    listDirectory(journalDirectory).entries.flatMap(({ name }) =>
      name.endsWith('.json') ? [join(journalDirectory, name)] : [],
    );
  const writeJournal = (path: string, journal: Journal) =>
    writeFileAtomically(path, Buffer.from(JSON.stringify(journal)));

  const commitJournal = (path: string, { records = [] }: CommitEffects) =>
    store.skills.commitJournal(basename(path), () => {
      for (const change of records) applyRecordChange(store, change);
    });

  /** Completes or rolls back the renames of a `swapping` journal. Returns whether it is committed. */
  async function resolveRenames(path: string, journal: Journal, isRecovery: boolean): Promise<boolean> {
    const { items } = journal;
    if (store.skills.isJournalCommitted(basename(path))) return true;
    // After a crash, the user may have edited the skills that were already installed.
    const appliedItems = isRecovery ? items.filter(isApplied) : [];
    if (appliedItems.length < items.length) {
      const installedItems = appliedItems.filter(({ incoming }) => incoming);
      await recordExistingVersions(
        history,
        installedItems.map(({ entry }) => ({ directory: entry, reason: 'outside' })),
      );
      for (const item of items.toReversed()) await rollBackItem(item);
      // A rename whose source path is now occupied can't be undone, so the records follow it.
      if (!items.some((item) => item.source !== undefined && isApplied(item))) return false;
    }
    syncRenames(items);
    commitJournal(path, journal);
    return true;
  }

  async function finalizeJournal(path: string, { isRecovery = false } = {}): Promise<void> {
    let journal = JSON.parse(readFileSync(path, 'utf8')) as Journal;
    // The volume may be temporarily unmounted, so the journal is kept.
    if (!journal.items.every((item) => isDirectory(dirname(item.stagingSibling ?? item.entry)))) return;
    if (journal.swapping) {
      const { items, restoredBackup, versionsAfter = [] } = journal;
      if (await resolveRenames(path, journal, isRecovery)) {
        if (isRecovery) await recordExistingVersions(history, versionsAfter).catch(() => {});
        journal = { items, restoredBackup, swapping: false };
      } else {
        syncRenames(items);
        // An original that couldn't be rolled back to its path may be the only copy.
        journal = { items: items.map((item) => ({ ...item, discard: false })), swapping: false };
      }
      writeJournal(path, journal);
    }
    // Cleaning up after a `database-busy` error must not need the write lock.
    if (store.skills.isJournalCommitted(basename(path))) store.skills.removeCommitMarker(basename(path));
    let isComplete = true;
    for (const item of journal.items) {
      try {
        if (!item.discard)
          await backups.registerBackup(item, item.incoming ? 'replaced' : 'removed', item.owner);
        await discardDirectory(getStagingPaths(item).directory);
      } catch {
        // The remaining items still need their backups registered. The journal stays, so this one is retried.
        isComplete = false;
      }
    }
    if (journal.restoredBackup) await backups.deleteBackup(journal.restoredBackup);
    if (isComplete) rmSync(path);
  }

  /** A journal that can't be finalized remains, and is retried later. */
  async function recoverJournals(): Promise<void> {
    for (const path of listJournals())
      await store.writeLock
        .runWhenAvailable(() => finalizeJournal(path, { isRecovery: true }))
        .catch(() => {});
  }

  async function runTransaction(transaction: Transaction): Promise<void> {
    const { changes, records, restoredBackup, versionsAfter, errorCode = 'install-failed' } = transaction;
    const steps = changes.map(({ populate, overwrite, id = randomUUID(), ...item }) => ({
      item: {
        ...item,
        id,
        incoming: Boolean(populate),
        inode: item.source ? tryLstat(item.source)?.ino : undefined,
      },
      populate,
      overwrite,
    }));
    const items = steps.map(({ item }) => item);
    const path = join(journalDirectory, `${randomUUID()}.json`);
    let currentEntry = '';
    try {
      writeJournal(path, { items, swapping: false });
      for (const { item, populate, overwrite } of steps) {
        if (item.source) continue;
        currentEntry = item.entry;
        assertNoConflict(item, overwrite);
        mkdirSync(getStagingPaths(item).directory, { recursive: true });
        await populate?.(getStagingPaths(item).incomingPath);
        await syncTree(getStagingPaths(item).incomingPath);
      }
      syncRenames(items);
      await store.writeLock.waitUntilAvailable();
      transaction.verify?.();
      writeJournal(path, { items, records, restoredBackup, versionsAfter, swapping: true });
      for (const { item, overwrite } of steps) {
        currentEntry = item.source ?? item.entry;
        await applyItem(item, overwrite);
      }
      syncRenames(items);
      commitJournal(path, transaction);
      transaction.onCommit?.();
    } catch (error) {
      if (error instanceof AppError) throw error;
      throw new AppError(errorCode, { name: basename(currentEntry), cause: getErrorCode(error) });
    } finally {
      await finalizeJournal(path).catch(() => {});
    }
  }

  /** Calls `callback` under the inter-process lock. `run` executes a transaction. */
  function runExclusive<Value>(callback: (run: typeof runTransaction) => Promise<Value>): Promise<Value> {
    return withLock(lockPath, async () => {
      await store.writeLock.waitUntilAvailable();
      await recoverJournals();
      return callback(runTransaction);
    });
  }

  return {
    runExclusive,

    /** Recovers abandoned transactions at start-up. Does nothing while another process holds the lock. */
    async recoverTransactions(): Promise<void> {
      const releaseLock = listJournals().length > 0 && tryAcquireLock(lockPath);
      if (releaseLock) await recoverJournals().finally(releaseLock);
    },
  };
}

/** Syncs the directories that `items` are renamed between, so that the journal is never ahead of the disk. */
function syncRenames(items: JournalItem[]): void {
  const directories = new Set(
    items.flatMap((item) => [
      getStagingPaths(item).directory,
      dirname(item.entry),
      dirname(item.source ?? item.entry),
    ]),
  );
  for (const directory of directories) if (isDirectory(directory)) syncDirectory(directory);
}

function assertNoConflict({ entry }: JournalItem, overwrite: boolean): void {
  if (!overwrite && tryLstat(entry)) throw new AppError('install-name-taken', { name: basename(entry) });
}

async function applyItem(item: JournalItem, overwrite: boolean): Promise<void> {
  if (item.source) return renameWithRetry(item.source, item.entry);
  const { incomingPath, outgoingPath } = getStagingPaths(item);
  assertNoConflict(item, overwrite);
  if (tryLstat(item.entry)) await renameWithRetry(item.entry, outgoingPath);
  if (item.incoming) await renameWithRetry(incomingPath, item.entry);
}

/** Unlike `lstat`, it distinguishes letter case on every file system. */
function existsCaseSensitive(path: string): boolean {
  const expectedName = basename(path).normalize();
  return listDirectory(dirname(path)).entries.some(({ name }) => name.normalize() === expectedName);
}

function isApplied(item: JournalItem): boolean {
  // Both paths exist if the user created one after a crash. Inodes alone are unstable on some file systems.
  if (item.source)
    return (
      existsCaseSensitive(item.entry) &&
      (!existsCaseSensitive(item.source) || tryLstat(item.entry)?.ino === item.inode)
    );
  const { incomingPath, outgoingPath } = getStagingPaths(item);
  return item.incoming ? !tryLstat(incomingPath) : Boolean(tryLstat(outgoingPath));
}

/** If another entry now occupies the original path, it stays there and the original skill becomes a backup. */
async function rollBackItem(item: JournalItem): Promise<void> {
  if (item.source) {
    if (isApplied(item) && !existsCaseSensitive(item.source)) await renameWithRetry(item.entry, item.source);
    return;
  }
  const { directory, incomingPath, outgoingPath } = getStagingPaths(item);
  if (!isDirectory(directory)) return;
  if (item.incoming && !tryLstat(incomingPath) && tryLstat(item.entry))
    await renameWithRetry(item.entry, incomingPath);
  // Marks the new skill as rolled back even if it is missing, so that a second rollback doesn't move the original.
  if (!tryLstat(incomingPath)) mkdirSync(incomingPath);
  if (tryLstat(outgoingPath) && !tryLstat(item.entry)) await renameWithRetry(outgoingPath, item.entry);
}

/**
 * Returns a function that releases the lock, or `undefined` if the lock is held. The lock is an empty SQLite
 * database, because the OS releases it when its process dies, unlike a PID file.
 */
function tryAcquireLock(path: string): (() => void) | undefined {
  const db = new Sqlite(path, { timeout: 0 });
  try {
    db.pragma('journal_mode = MEMORY');
    db.exec('BEGIN IMMEDIATE');
    return () => void db.close();
  } catch (error) {
    db.close();
    if (isBusyError(error)) return undefined;
    throw error;
  }
}

async function withLock<Value>(path: string, callback: () => Promise<Value>): Promise<Value> {
  const deadline = Date.now() + LOCK_TIMEOUT_MS;
  let releaseLock;
  while (!(releaseLock = tryAcquireLock(path))) {
    if (Date.now() > deadline) throw new AppError('install-busy');
    await setTimeout(LOCK_RETRY_INTERVAL_MS);
  }
  try {
    return await callback();
  } finally {
    releaseLock();
  }
}
