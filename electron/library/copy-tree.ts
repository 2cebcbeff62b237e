import { constants, lstatSync, readdirSync, type Stats } from 'node:fs';
import { chmod, copyFile, lstat, mkdir, readdir, readlink, stat, symlink, utimes } from 'node:fs/promises';
import { basename, isAbsolute } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { computeDigest, joinRawPath } from '../platform/file-system.ts';

const [OWNER_READ, OWNER_WRITE, OWNER_SEARCH] = [0o400, 0o200, 0o100];

interface CopyOptions {
  filter?: (path: string) => boolean;
  /** Makes the copy writable by its owner. The files of an installed app may be read-only. */
  writable?: boolean;
  /** Temporarily makes unreadable source entries readable. Only for sources that are the app's own backups. */
  forceRead?: boolean;
}

/**
 * Copies a directory or a file, with its modes. Links below it stay links. Sockets and pipes, such as the one of
 * git's file monitor, hold no data and are skipped.
 * Names are copied as bytes, so they need not be UTF-8.
 * `fs.cp` refuses to copy a directory into itself, which copying a whole-directory skill requires.
 */
export async function copyTree(from: string, to: string, options: CopyOptions = {}): Promise<void> {
  await copyEntry(Buffer.from(from), Buffer.from(to), await stat(from), options);
}

async function copyEntry(from: Buffer, to: Buffer, stats: Stats, options: CopyOptions): Promise<void> {
  if (stats.isSymbolicLink()) return copyLink(from, to);
  if (!stats.isDirectory() && !stats.isFile())
    throw new AppError('entry-special', { name: basename(String(from)) });
  const { mode, atime, mtime } = stats;
  // Windows reports no execute bit for a directory.
  const readableMode =
    mode | OWNER_READ | (stats.isDirectory() && process.platform !== 'win32' ? OWNER_SEARCH : 0);
  const editableMode = readableMode | OWNER_WRITE;
  const needsAccess = options.forceRead && readableMode !== mode;
  if (needsAccess) await chmod(from, readableMode);
  try {
    if (stats.isDirectory()) {
      await copyDirectory(from, to, editableMode, options);
    } else {
      await copyFile(from, to, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
      // Windows can't set timestamps on a read-only file.
      if (editableMode !== mode) await chmod(to, editableMode);
      await utimes(to, atime, mtime);
    }
  } finally {
    if (needsAccess) await chmod(from, mode);
  }
  if (editableMode !== mode && !options.writable) await chmod(to, mode);
}

async function copyDirectory(from: Buffer, to: Buffer, mode: number, options: CopyOptions): Promise<void> {
  const entries = await readdir(from, { withFileTypes: true, encoding: 'buffer' });
  await mkdir(to, { mode });
  for (const entry of entries) {
    const source = joinRawPath(from, entry.name);
    if (entry.isSocket() || entry.isFIFO() || options.filter?.(String(source)) === false) continue;
    await copyEntry(source, joinRawPath(to, entry.name), await lstat(source), options);
  }
}

/** Windows requires the link type. A junction needs no privilege, but its target must be absolute. */
async function copyLink(from: Buffer, to: Buffer): Promise<void> {
  const target = await readlink(from, 'buffer');
  const directoryType = isAbsolute(String(target)) ? 'junction' : 'dir';
  const targetStats = await stat(from).catch(() => undefined);
  await symlink(target, to, targetStats?.isDirectory() ? directoryType : 'file');
}

/** Returns a digest of the names, sizes and modification times of `path` and of everything below it. */
export function getTreeFingerprint(path: string | Buffer): string {
  const stats = lstatSync(path);
  if (!stats.isDirectory()) return `${stats.size} ${stats.mtimeMs}`;
  const entries = readdirSync(path, 'buffer').map(
    (name) => `${name.toString('hex')} ${getTreeFingerprint(joinRawPath(path, name))}`,
  );
  return computeDigest(entries.join('/'));
}

/** Returns the total size of the files at or below `path`. An unreadable entry has size 0. */
export async function measureTreeSize(path: string | Buffer): Promise<number> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  const names = await readdir(path, 'buffer').catch(() => []);
  const sizes = await Promise.all(names.map((name) => measureTreeSize(joinRawPath(path, name))));
  return sizes.reduce((sum, size) => sum + size, 0);
}
