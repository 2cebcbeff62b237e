import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isLinkMode } from '../platform/file-state.ts';
import { computeDigest } from '../platform/file-system.ts';
import { writeFileAtomically } from '../platform/save-file.ts';
import type { Authoring } from './authoring.ts';

interface PendingChange {
  /** Relative to the workspace, with `/`. */
  path: string;
  /** Absent for a new file. */
  before?: Uint8Array;
  digestAfter: string;
  /** The original `st_mode`, if it changed, or if `before` is the target of a symbolic link. */
  modeBefore?: number;
}

/**
 * Backs up the files that one command-line run overwrites or deletes, since it has no chat to store them in. They are plain
 * files at their workspace-relative paths, and count toward the budget of all backups.
 */
export function createRunBackup({ store, backups, transactions, workspace }: Authoring) {
  const key = { id: randomUUID(), entry: workspace.path };
  const files = new Map<string, { lastDigest: string; backupCount: number }>();
  let totalSize = 0;

  return {
    getDirectory: (): string => backups.getBackupPath(key),

    /** Returns the backup's path, or undefined if the run wrote the current content itself. */
    saveOriginal({ path, before, digestAfter, modeBefore }: PendingChange): string | undefined {
      if (path.endsWith('/') || isLinkMode(modeBefore)) return undefined;
      const { lastDigest, backupCount = 0 } = files.get(path) ?? {};
      if (!before || computeDigest(before) === lastDigest) {
        files.set(path, { lastDigest: digestAfter, backupCount });
        return undefined;
      }
      // A file has several originals if another program changes it between two of the run's writes.
      const backupPath = join(
        backups.getBackupPath(key),
        backupCount === 0 ? path : `${path}.~${backupCount}~`,
      );
      totalSize += before.length;
      store.backups.add({ ...key, reason: 'overwritten', link: null, size: totalSize, at: Date.now() });
      mkdirSync(dirname(backups.getBackupPath(key)), { recursive: true, mode: 0o700 });
      writeFileAtomically(backupPath, before, modeBefore);
      files.set(path, { lastDigest: digestAfter, backupCount: backupCount + 1 });
      return backupPath;
    },

    /** Call after the run. */
    async enforceBudget(): Promise<void> {
      if (totalSize > 0) await transactions.runExclusive(() => backups.enforceBudget());
    },
  };
}
