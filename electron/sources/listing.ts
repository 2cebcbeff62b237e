import { AppError } from '../../shared/domain/errors.ts';
import { foldName, normalizeId } from '../../shared/domain/ids.ts';
import type { ExcludedPath } from '../../shared/domain/sources.ts';
import { MAX_NAME_BYTES, RESERVED_ON_WINDOWS } from '../../shared/domain/file-names.ts';
import { MAX_PATH_LENGTH } from '../platform/file-system.ts';
import { MEGABYTE } from '../skills/skill-files.ts';

/** Limits per source. Its skills are held in memory, so that the installed content is the previewed content. */
export const SOURCE_LIMITS = { entries: 100_000, files: 50_000, totalMb: 512 };

export interface SourceEntry {
  /** Relative to the source's root, with `/` separators. */
  path: string;
  size: number;
  mode: number;
  /** Set if the entry is not a readable regular file. */
  reason?: ExcludedPath['reason'];
}

/** The entries of an archive, a directory or a repository. Content is read only by `readEntries`. */
export interface SourceListing<Entry extends SourceEntry> {
  entries: Entry[];
  /** The paths of directories, where the source records them. Git doesn't. */
  directories?: string[];
  readEntries: (entries: Entry[]) => Promise<Uint8Array[]>;
}

/** Only the executable bit of a mode is portable between computers. */
export function getPortableMode(isExecutable: boolean): number {
  return isExecutable ? 0o755 : 0o644;
}

export function checkEntryCount(count: number): void {
  if (count > SOURCE_LIMITS.entries) throw new AppError('source-too-wide', { limit: SOURCE_LIMITS.entries });
}

export function checkSize(path: string, bytes: number, limit = SOURCE_LIMITS.totalMb): void {
  if (bytes > limit * MEGABYTE) throw new AppError('source-too-large', { path, limit });
}

/** Control characters, backslashes, and format characters that can disguise a name. */
const FORBIDDEN_CHARACTER = /[\p{Cc}\\\u202a-\u202e\u2066-\u206f\ufeff]/u;
/** `git~1` is the short name of `.git`. */
const FORBIDDEN_ON_WINDOWS = /[<>:"|?*]|[. ]$|^git~\d$/i;

const createInvalidPathError = (path: string) =>
  new AppError('transfer-name-unusable', {
    path: path.length > MAX_PATH_LENGTH ? `${path.slice(0, 100)}…` : path,
  });

/** Converts an archive entry's `name` to a path with `/` separators. Windows PowerShell writes `\`. */
export function normalizeEntryPath(name: string): string {
  const path = name.replaceAll('\\', '/');
  if (/^(\/|[a-z]:)/i.test(path) || path.split('/').includes('..'))
    throw new AppError('archive-path-escapes', { path: name });
  if (path.length > MAX_PATH_LENGTH) throw createInvalidPathError(path);
  return normalizeId(path);
}

/** Throws if a path is invalid on `platform`, or would collide with another on any file system. */
export function validatePaths(paths: string[], platform = process.platform): void {
  const isValidName = (name: string) =>
    !['', '.', '..'].includes(name) &&
    !FORBIDDEN_CHARACTER.test(name) &&
    !(platform === 'win32' && (FORBIDDEN_ON_WINDOWS.test(name) || RESERVED_ON_WINDOWS.test(name))) &&
    Buffer.byteLength(name) <= MAX_NAME_BYTES;
  // Directory paths are stored with a trailing `/`.
  const seenPaths = new Map<string, string>();

  for (const path of paths) {
    const names = path.split('/');
    if (path.length > MAX_PATH_LENGTH || !names.every(isValidName)) throw createInvalidPathError(path);
    for (let depth = 1; depth <= names.length; depth++) {
      const prefix = names.slice(0, depth).join('/');
      const entryPath = depth < names.length ? `${prefix}/` : prefix;
      const seenPath = seenPaths.get(foldName(prefix));
      if (seenPath === path) throw new AppError('archive-duplicate', { path });
      if (seenPath !== undefined && seenPath !== entryPath)
        throw new AppError('transfer-names-collide', { path: entryPath, other: seenPath });
      seenPaths.set(foldName(prefix), entryPath);
    }
  }
}

const BATCH_SIZE = 16;

/** Maps `BATCH_SIZE` items at a time, which keeps zlib's threads busy without opening a stream for every file. */
export async function mapInBatches<Item, Result>(items: Item[], callback: (item: Item) => Promise<Result>) {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += BATCH_SIZE)
    results.push(...(await Promise.all(items.slice(start, start + BATCH_SIZE).map(callback))));
  return results;
}
