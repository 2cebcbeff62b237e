import { chmodSync, renameSync } from 'node:fs';
import { chmod, lstat, readdir, rm } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { getErrorCode, joinRawPath, tryLstat } from './file-system.ts';

// On Windows, virus scanners and indexers briefly lock new files, which prevents renaming and deleting them.

const RETRY_DELAYS_MS = [20, 50, 100, 300, 1000];
const FILE_LOCKED_CODES = ['EPERM', 'EACCES', 'EBUSY'];
const OWNER_ALL = 0o700;

/** The first attempt is synchronous, so that no other code in this process runs between a check and the rename. */
export async function renameWithRetry(from: string, to: string, platform = process.platform): Promise<void> {
  for (const delayMs of platform === 'win32' ? RETRY_DELAYS_MS : []) {
    try {
      return renameSync(from, to);
    } catch (error) {
      if (!FILE_LOCKED_CODES.includes(getErrorCode(error))) throw error;
      await setTimeout(delayMs);
    }
  }
  try {
    renameSync(from, to);
  } catch (error) {
    const stats = getErrorCode(error) === 'EACCES' ? tryLstat(from) : undefined;
    if (!stats?.isDirectory() || (stats.mode & OWNER_ALL) === OWNER_ALL) throw error;
    renameReadOnlyDirectory(from, to, stats.mode);
  }
}

/** Moving a directory to another parent rewrites its `..` entry, which needs write permission on the directory. */
function renameReadOnlyDirectory(from: string, to: string, mode: number): void {
  chmodSync(from, mode | OWNER_ALL);
  let currentPath = from;
  try {
    renameSync(from, to);
    currentPath = to;
  } finally {
    chmodSync(currentPath, mode);
  }
}

/** Deletes `path` recursively, including read-only directories that the user owns. */
export async function removeRecursively(path: string): Promise<void> {
  const removeTree = () => rm(path, { recursive: true, force: true, maxRetries: 5 });
  try {
    await removeTree();
  } catch (error) {
    if (!['EACCES', 'EPERM'].includes(getErrorCode(error))) throw error;
    await makeTreeDeletable(path);
    await removeTree();
  }
}

/**
 * Gives the owner full access to `root` and every directory below it, skipping those of other users. Symbolic links
 * are not followed. Returns a function that restores the modes.
 */
export async function makeTreeDeletable(root: string): Promise<() => Promise<void>> {
  const trySetMode = (path: Buffer, mode: number) => chmod(path, mode).catch(() => {});
  const originalModes: { path: Buffer; mode: number }[] = [];
  const paths: Buffer[] = [Buffer.from(root)];
  for (const path of paths) {
    const stats = await lstat(path).catch(() => undefined);
    if (!stats?.isDirectory()) continue;
    if ((stats.mode & OWNER_ALL) !== OWNER_ALL) {
      await trySetMode(path, stats.mode | OWNER_ALL);
      originalModes.push({ path, mode: stats.mode });
    }
    for (const entry of await readdir(path, { withFileTypes: true, encoding: 'buffer' }).catch(() => []))
      if (entry.isDirectory()) paths.push(joinRawPath(path, entry.name));
  }
  return async () => {
    for (const { path, mode } of originalModes.toReversed()) await trySetMode(path, mode);
  };
}
