// ripgrep opens files by path, outside the sandbox. A confined process can replace an entry of `$CHAT_DIR` with a link
// for just that moment, but it cannot undo the change to the parent directory's `ctime`.
import { lstat, readdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { isChatDirectoryPath } from '../../../shared/domain/chat-files.ts';
import { AppError } from '../../../shared/domain/errors.ts';
import { DEPENDENCY_NAMES } from '../../../shared/domain/file-names.ts';
import { joinRawPath, tryLstat } from '../../platform/file-system.ts';
import type { WorkspacePath } from './workspace-files.ts';

/** Exceeds the lag of a file system's clock, which is at most 10 ms on Linux. */
const CLOCK_MARGIN_MS = 20;
const MAX_ATTEMPT_COUNT = 3;

/**
 * Returns the result of `search`. For a `target` in `chatDirectory`, it discards the result and repeats `search` if an
 * entry was created, renamed or removed meanwhile.
 */
export async function searchUnchangedTree<Result>(
  chatDirectory: string,
  target: WorkspacePath,
  search: () => Promise<Result>,
): Promise<Result> {
  if (!isChatDirectoryPath(target.path)) return search();
  for (let attemptCount = 0; attemptCount < MAX_ATTEMPT_COUNT; attemptCount++) {
    // `Date.now` rounds down.
    const startTime = Date.now() + 1;
    await setTimeout(CLOCK_MARGIN_MS);
    const result = await search();
    if (await isPathUnchanged(chatDirectory, target.realPath, startTime)) return result;
  }
  throw new AppError('search-directory-changing', { path: target.path });
}

/** Each directory is checked after its entries, which proves that they were not reached through a link. */
async function isPathUnchanged(chatDirectory: string, realPath: string, startTime: number): Promise<boolean> {
  const stats = tryLstat(realPath);
  if (!stats?.isFile() && !(await isTreeUnchanged(Buffer.from(realPath), startTime))) return false;
  for (let path = realPath; path.length > chatDirectory.length; path = dirname(path))
    if (!(await isDirectoryUnchanged(dirname(path), startTime))) return false;
  return true;
}

async function isTreeUnchanged(directory: Buffer, startTime: number): Promise<boolean> {
  if (!(await isDirectoryUnchanged(directory, startTime))) return false;
  const entries = await readdir(directory, { withFileTypes: true, encoding: 'buffer' }).catch(() => []);
  for (const entry of entries) {
    // ripgrep skips these directories too.
    if (!entry.isDirectory() || DEPENDENCY_NAMES.has(entry.name.toString())) continue;
    if (!(await isTreeUnchanged(joinRawPath(directory, entry.name), startTime))) return false;
  }
  return isDirectoryUnchanged(directory, startTime);
}

async function isDirectoryUnchanged(directory: string | Buffer, startTime: number): Promise<boolean> {
  const stats = await lstat(directory).catch(() => undefined);
  return stats !== undefined && stats.isDirectory() && stats.ctimeMs < startTime;
}
