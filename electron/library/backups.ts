import { mkdirSync, readlinkSync } from 'node:fs';
import { symlink } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { makeTreeDeletable, removeRecursively, renameWithRetry } from '../platform/file-operations.ts';
import { getErrorCode, listDirectory, tryLstat, TEMPORARY_PREFIX } from '../platform/file-system.ts';
import { MEGABYTE } from '../skills/skill-files.ts';
import type { Store } from '../store/store.ts';
import type { Backup } from '../store/backups.ts';
import { syncDirectory, syncTree } from '../platform/sync-to-disk.ts';
import { copyTree, measureTreeSize } from './copy-tree.ts';
import { formatNames, type EvictionListener } from './eviction-report.ts';

/** The total for all backups. Above it, the oldest are moved to the system trash. */
const BACKUP_BUDGET_MB = 1000;
const DISCARDED_SUFFIX = '.discarded';

/** Moves a directory to the system's trash. */
export type Trash = (path: string) => Promise<void>;

export type Backups = ReturnType<typeof createBackups>;

export type BackupOwner = Pick<Backup, 'skillKey' | 'pathSuffix'>;

export interface StagingKey {
  /** Identifies both the staging directory and the backup. */
  id: string;
  entry: string;
  /** The staging directory is next to this path, if the directory of `entry` doesn't exist yet. */
  stagingSibling?: string;
}

/** Returns staging paths next to `entry`, so that one rename installs the new directory or removes the old one. */
export function getStagingPaths({ id, entry, stagingSibling = entry }: StagingKey) {
  const directory = join(dirname(stagingSibling), TEMPORARY_PREFIX + id);
  return { directory, incomingPath: join(directory, 'new'), outgoingPath: join(directory, 'old') };
}

/**
 * Renames `directory` before deleting it. A deletion can fail or be interrupted, and a partly deleted
 * directory must never be used as a backup. A repeated call completes an interrupted deletion.
 */
export async function discardDirectory(directory: string): Promise<void> {
  const discardedPath = directory + DISCARDED_SUFFIX;
  await removeRecursively(discardedPath);
  if (!tryLstat(directory)) return;
  await renameWithRetry(directory, discardedPath);
  syncDirectory(dirname(directory));
  await removeRecursively(discardedPath);
}

/** Backups of removed and replaced skills and entries. A backup is deleted only by its restore, or moved to the trash. */
export function createBackups(
  { backups, skills }: Pick<Store, 'backups' | 'skills'>,
  dataDirectory: string,
  trash?: Trash,
  budget = BACKUP_BUDGET_MB * MEGABYTE,
  onEviction?: EvictionListener,
) {
  const backupsDirectory = join(dataDirectory, 'kept');
  const getContainerPath = ({ id }: StagingKey) => join(backupsDirectory, id);
  const getBackupPath = (backup: StagingKey) => join(getContainerPath(backup), basename(backup.entry));
  /** A backup stays in its staging directory for as long as it can't be moved to the data directory. */
  const findBackupPath = (backup: StagingKey) =>
    [getBackupPath(backup), getStagingPaths(backup).outgoingPath].find((path) => tryLstat(path));

  async function deleteBackup(backup: StagingKey): Promise<void> {
    backups.remove(backup.id);
    for (const directory of [getContainerPath(backup), getStagingPaths(backup).directory])
      await discardDirectory(directory);
  }

  async function sendToTrash(backup: Backup): Promise<void> {
    const path = backup.link === null ? findBackupPath(backup) : undefined;
    if (path && trash) {
      // A trash on another file system copies and then deletes, which fails partway at a read-only directory.
      const restoreModes = await makeTreeDeletable(path);
      await trash(path).catch(restoreModes);
    }
    if (path && tryLstat(path)) throw new AppError('trash-refused', { name: basename(backup.entry) });
    await deleteBackup(backup);
  }

  async function moveToDataDirectory(path: string, backup: StagingKey): Promise<void> {
    const containerPath = getContainerPath(backup);
    mkdirSync(containerPath, { recursive: true });
    try {
      await renameWithRetry(path, getBackupPath(backup));
    } catch (error) {
      if (getErrorCode(error) !== 'EXDEV') throw error;
      const partialPath = join(containerPath, `${TEMPORARY_PREFIX}partial`);
      await removeRecursively(partialPath);
      try {
        await copyTree(path, partialPath, { forceRead: true });
        await syncTree(partialPath);
        await renameWithRetry(partialPath, getBackupPath(backup));
      } finally {
        await removeRecursively(partialPath);
      }
    }
    for (const directory of [containerPath, backupsDirectory, dataDirectory]) syncDirectory(directory);
  }

  return {
    /** The backups of skills and entries, newest first. */
    listBackups: () =>
      backups
        .list()
        .flatMap(({ reason, ...backup }) => (reason === 'overwritten' ? [] : [{ ...backup, reason }])),
    getBackupPath,
    deleteBackup,
    sendToTrash,

    getBackup(id: string): Backup {
      const backup = backups.list().find((candidate) => candidate.id === id);
      if (!backup) throw new AppError('copy-gone');
      return backup;
    },

    /** Registers the entry that a transaction moved to its staging directory, if any. Idempotent. */
    async registerBackup(key: StagingKey, reason: Backup['reason'], owner?: BackupOwner): Promise<void> {
      const path = findBackupPath(key);
      if (!path) return;
      const link = tryLstat(path)?.isSymbolicLink() ? readlinkSync(path) : null;
      backups.add({
        id: key.id,
        entry: key.entry,
        reason,
        link,
        size: await measureTreeSize(path),
        at: Date.now(),
        ...(owner ?? { skillKey: link === null ? skills.ensureKey(key.entry) : null }),
      });
      if (link === null && path !== getBackupPath(key)) await moveToDataDirectory(path, key);
    },

    async copyBackup(backup: Backup, to: string): Promise<void> {
      if (backup.link !== null) {
        // On Windows, a junction needs no privilege, but its target must be absolute.
        const target =
          process.platform === 'win32' ? resolve(dirname(backup.entry), backup.link) : backup.link;
        return symlink(target, to, 'junction');
      }
      const path = findBackupPath(backup);
      if (!path) throw new AppError('copy-gone');
      await copyTree(path, to, { forceRead: true });
    },

    /** Trashes the oldest backups above `budget`. The newest is exempt, and any that can't be trashed remains. */
    async enforceBudget(): Promise<void> {
      // Deletes the directories that an interrupted `discardDirectory` left.
      for (const { name } of listDirectory(backupsDirectory).entries)
        if (name.endsWith(DISCARDED_SUFFIX))
          await removeRecursively(join(backupsDirectory, name)).catch(() => {});
      const [trashedPaths, failedPaths]: [string[], string[]] = [[], []];
      let totalSize = 0;
      for (const [index, backup] of backups.list().entries()) {
        totalSize += backup.size;
        if (index === 0 || totalSize <= budget || backup.link !== null) continue;
        await sendToTrash(backup).then(
          () => trashedPaths.push(backup.entry),
          () => failedPaths.push(backup.entry),
        );
      }
      const params = { limit: Math.round(budget / MEGABYTE), path: backupsDirectory };
      if (trashedPaths.length > 0)
        onEviction?.({ code: 'backups-trashed', params: { ...params, names: formatNames(trashedPaths) } });
      if (failedPaths.length > 0)
        onEviction?.({ code: 'backups-over-limit', params: { ...params, names: formatNames(failedPaths) } });
    },
  };
}
