import { hash, randomUUID } from 'node:crypto';
import {
  appendFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  type Dirent,
  type Stats,
} from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, isAbsolute, relative, sep } from 'node:path';

/** The name prefix of staging directories and temporary files, which scans and watchers ignore. */
export const TEMPORARY_PREFIX = '.skillwright-';

/** The longest path that a skill may contain or link to. */
export const MAX_PATH_LENGTH = 1024;

// Any path may be deleted or become inaccessible between two calls, so these functions do not throw.

/** Like `path.join` without normalization, which would cost as much as the `stat` that follows. */
export function joinChildPath(directory: string, name: string): string {
  return directory.endsWith(sep) ? directory + name : directory + sep + name;
}

/** Like `joinChildPath`, for a `name` that need not be UTF-8. Decoding such a name would make it unusable. */
export function joinRawPath(directory: string | Buffer, name: Buffer): Buffer {
  return Buffer.concat([Buffer.from(directory), Buffer.from(sep), name]);
}

export function tryLstat(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Follows symbolic links. */
export function tryStat(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Follows symbolic links. */
export function isDirectory(path: string): boolean {
  return tryStat(path)?.isDirectory() ?? false;
}

export function tryRealPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** Returns the target of the symbolic link `path` as it is stored, or `?` if `path` is no longer a link. */
export function readLinkTarget(path: string): string {
  try {
    return readlinkSync(path);
  } catch {
    return '?';
  }
}

export interface DirectoryListing {
  /** Sorted by code unit, independent of the OS and the locale. */
  entries: Dirent[];
  /** Set if the directory exists but could not be read. */
  errorCode?: string;
}

export function listDirectory(path: string): DirectoryListing {
  try {
    return toListing(readdirSync(path, { withFileTypes: true }));
  } catch (error) {
    return toFailedListing(error);
  }
}

/** For a traversal on the main thread, which must not block it for the whole tree. */
export function listDirectoryAsync(path: string): Promise<DirectoryListing> {
  return readdir(path, { withFileTypes: true }).then(toListing, toFailedListing);
}

function toListing(entries: Dirent[]): DirectoryListing {
  return { entries: entries.sort((a, b) => (a.name < b.name ? -1 : 1)) };
}

function toFailedListing(error: unknown): DirectoryListing {
  const errorCode = getErrorCode(error);
  return errorCode === 'ENOENT' ? { entries: [] } : { entries: [], errorCode };
}

/** Returns a code such as `EACCES`. Use it in place of the error's message, which contains a real path. */
export function getErrorCode(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : 'EIO';
}

/** Returns the segments of `path` relative to `directory`, or undefined if `path` is outside it. */
export function getRelativeSegments(directory: string, path: string): string[] | undefined {
  const relativePath = relative(directory, path);
  const segments = relativePath === '' ? [] : relativePath.split(sep);
  return segments[0] === '..' || isAbsolute(relativePath) ? undefined : segments;
}

/** The `stat` fields that together change with any modification of a file. */
export type FileStamp = Pick<Stats, 'ino' | 'size' | 'mtimeMs' | 'ctimeMs'>;

export function getFileStamp({ ino, size, mtimeMs, ctimeMs }: FileStamp): FileStamp {
  return { ino, size, mtimeMs, ctimeMs };
}

export function isSameStamp(a: FileStamp, b: FileStamp): boolean {
  return a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino;
}

export function computeDigest(contents: Uint8Array | string): string {
  return hash('sha256', contents);
}

// These two never throw: a missing or unwritable cache file only causes a cache miss.

export function readCacheFile(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch {
    return Buffer.alloc(0);
  }
}

/**
 * Replaces the file atomically, since the app and the CLI share it. Unlike `writeFileAtomically`, it writes in chunks
 * and neither syncs nor retries.
 */
export function writeCacheFile(path: string, chunks: Iterable<Buffer>): void {
  const temporaryPath = `${path}.${randomUUID()}`;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    for (const chunk of chunks) appendFileSync(temporaryPath, chunk, { mode: 0o600 });
    renameSync(temporaryPath, path);
  } catch {
    try {
      rmSync(temporaryPath, { force: true });
    } catch {
      // On Windows, a file lock that prevents the rename also prevents the deletion.
    }
  }
}
