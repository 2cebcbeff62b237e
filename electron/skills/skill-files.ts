import { isUtf8 } from 'node:buffer';
import { closeSync, constants, existsSync, openSync, readFileSync, readSync, type Stats } from 'node:fs';
import { basename } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { decodeText } from '../platform/text.ts';
import {
  joinChildPath,
  getErrorCode,
  listDirectory,
  tryRealPath,
  isSameStamp,
  getFileStamp,
  tryLstat,
  tryStat,
  type FileStamp,
} from '../platform/file-system.ts';
import { findFrontmatterEnd, parseSkillMetadata, type SkillMetadata } from './frontmatter/parse.ts';
import { allowsImplicitInvocation, POLICY_FILE } from './frontmatter/metadata.ts';

export const SKILL_FILE = 'SKILL.md';

export const MEGABYTE = 1024 * 1024;
export const MAX_SKILL_FILE_MB = 2;
export const MAX_FILE_MB = 8;

/** A skill's metadata, or the reason why a directory with a `SKILL.md` does not load. */
export type Inspection =
  | { metadata: SkillMetadata; loadError?: undefined }
  | { metadata?: undefined; loadError: Message };

export type SkillFileCache = ReturnType<typeof createSkillFileCache>;

interface CacheEntry {
  filePath: string;
  stamp: FileStamp;
  /** The result for `SKILL.md` alone. */
  inspection: Inspection | undefined;
  policyPath?: string;
  /** `inspection` with model invocation disabled by `POLICY_FILE`. Cached, because callers compare by identity. */
  restrictedInspection?: Inspection;
}

/**
 * Reads skill files, and caches each result for as long as the file's `stat` stays the same. A directory
 * for which `isPersonalDirectory` is true is never a skill.
 */
export function createSkillFileCache(isPersonalDirectory: (path: string) => boolean = () => false) {
  const entries = new Map<string, CacheEntry>();
  const isAllowedByPolicy = memoizeByStamp(readImplicitInvocationPolicy);
  let readCount = 0;

  /** Returns undefined if `directory` has no file named exactly `SKILL.md`. */
  function inspect(directory: string): Inspection | undefined {
    const entry = inspectSkillFile(directory);
    const metadata = entry?.inspection?.metadata;
    if (!entry || !metadata?.modelInvocable) return entry?.inspection;
    // This runs for every skill before every message, and `existsSync` is the cheapest system call for it.
    if (!existsSync((entry.policyPath ??= joinChildPath(directory, POLICY_FILE)))) return entry.inspection;
    const stats = tryStat(entry.policyPath);
    if (!stats || isAllowedByPolicy(entry.policyPath, stats)) return entry.inspection;
    return (entry.restrictedInspection ??= { metadata: { ...metadata, modelInvocable: false } });
  }

  function inspectSkillFile(directory: string): CacheEntry | undefined {
    const cachedEntry = entries.get(directory);
    const filePath = cachedEntry?.filePath ?? joinChildPath(directory, SKILL_FILE);
    const stats = tryLstat(filePath);
    if (cachedEntry && stats && isSameStamp(cachedEntry.stamp, stats)) return cachedEntry;
    if (cachedEntry) entries.delete(directory);
    if (!stats) return undefined;
    const isReliable = isStampReliable(stats);
    readCount++;
    const inspection: Inspection | undefined = isPersonalDirectory(directory)
      ? { loadError: { code: 'skill-file-in-personal-directory' } }
      : inspectUncached(directory, filePath, stats);
    const entry = { filePath, stamp: getFileStamp(stats), inspection };
    // A locked file becomes readable with no change to its stamp.
    if (isReliable && inspection?.loadError?.code !== 'file-unreadable') entries.set(directory, entry);
    return entry;
  }

  return {
    inspect,
    /** Returns an identical object while the file is unchanged, and a new one after any edit. */
    getMetadata: (directory: string): SkillMetadata | undefined => inspect(directory)?.metadata,
    /** The number of cache misses so far. */
    getReadCount: () => readCount,
    isText: memoizeByStamp(isReadableText),

    /** The cached metadata of `SKILL.md` alone, without `POLICY_FILE`, and the stamp of that file. */
    getCachedMetadata(directory: string): { stamp: FileStamp; metadata: SkillMetadata } | undefined {
      const cachedEntry = entries.get(directory);
      return (
        cachedEntry?.inspection?.metadata && {
          stamp: cachedEntry.stamp,
          metadata: cachedEntry.inspection.metadata,
        }
      );
    },

    /** Adds an entry from an earlier process, which is valid while `stamp` matches the file. */
    seedEntry(directory: string, stamp: FileStamp, metadata: SkillMetadata): void {
      if (!entries.has(directory))
        entries.set(directory, {
          filePath: joinChildPath(directory, SKILL_FILE),
          stamp,
          inspection: { metadata },
        });
    },

    evictEntry: (directory: string): void => void entries.delete(directory),
  };
}

/** False just after a write: a second write within one tick of the file system's clock may not change the stamp. */
export function isStampReliable({ ctimeMs }: Stats): boolean {
  return Math.abs(Date.now() - ctimeMs) > (ctimeMs % 1000 === 0 ? 2000 : 20);
}

function memoizeByStamp<Value>(computeValue: (path: string, stats: Stats) => Value) {
  const entries = new Map<string, { stamp: FileStamp; value: Value }>();
  return (path: string, stats: Stats): Value => {
    const cachedEntry = entries.get(path);
    if (cachedEntry && isSameStamp(cachedEntry.stamp, stats)) return cachedEntry.value;
    const isReliable = isStampReliable(stats);
    const value = computeValue(path, stats);
    if (isReliable) entries.set(path, { stamp: getFileStamp(stats), value });
    return value;
  };
}

function readImplicitInvocationPolicy(path: string, stats: Stats): boolean {
  try {
    const bytes = readBytes(tryRealPath(path) ?? path, stats, MAX_SKILL_FILE_MB);
    // A comment in a legacy encoding must not cancel the policy.
    return allowsImplicitInvocation(bytes.includes(0) ? decodeText(bytes) : bytes.toString());
  } catch (error) {
    if (error instanceof AppError) return true;
    throw error;
  }
}

function inspectUncached(directory: string, filePath: string, stats: Stats): Inspection | undefined {
  // On a case-insensitive file system, `SKILL.md` also resolves to `skill.md`.
  const mayIgnoreCase = existsSync(joinChildPath(directory, SKILL_FILE.toLowerCase()));
  if (mayIgnoreCase && !listDirectory(directory).entries.some(({ name }) => name === SKILL_FILE))
    return undefined;
  if (stats.isSymbolicLink()) return { loadError: { code: 'skill-file-is-link' } };
  try {
    const text = readFrontmatterText(filePath, stats);
    return { metadata: parseSkillMetadata(text, basename(directory)) };
  } catch (error) {
    if (error instanceof AppError) return { loadError: error.reason };
    throw error;
  }
}

const DASH = 0x2d;

/** Fits nearly every skill. Reusing one buffer reduces garbage collection. */
const sharedBuffer = Buffer.allocUnsafeSlow(128 * 1024);

function readIntoSharedBuffer(descriptor: number, { size }: Stats): Buffer {
  const length = readSync(descriptor, sharedBuffer, 0, sharedBuffer.length, 0);
  return length === size ? sharedBuffer.subarray(0, length) : readFileSync(descriptor);
}

/**
 * Validates the entire file, so that every listed skill also loads, but decodes only the frontmatter if
 * possible.
 */
function readFrontmatterText(path: string, stats: Stats): string {
  const bytes = readBytes(path, stats, MAX_SKILL_FILE_MB, readIntoSharedBuffer);
  const closingIndex = bytes.indexOf('\n---');
  const closingLineEnd = closingIndex < 0 ? -1 : bytes.indexOf('\n', closingIndex + 1);
  if (closingLineEnd < 0 || bytes[0] !== DASH || !isUtf8(bytes) || bytes.includes(0))
    return decodeText(bytes);
  // One extra character proves that the closing line is complete.
  const prefix = bytes.toString('utf8', 0, closingLineEnd + 2);
  return findFrontmatterEnd(prefix) ? prefix : decodeText(bytes);
}

/** Throws an `AppError` unless `path` is a text file of at most `MAX_FILE_MB`. */
export function readText(path: string, stats = tryLstat(path)): string {
  return decodeText(readFileBytes(path, stats));
}

export function readFileBytes(path: string, stats = tryLstat(path)): Buffer {
  if (!stats) throw new AppError('file-unreadable', { cause: 'ENOENT' });
  return readBytes(path, stats, MAX_FILE_MB);
}

/** Reads a `SKILL.md`. Throws an `AppError` for any condition that prevents it from loading. */
export function readSkillText(path: string): string {
  return decodeText(readSkillBytes(path));
}

export function readSkillBytes(path: string): Buffer {
  const stats = tryLstat(path);
  if (stats?.isSymbolicLink()) throw new AppError('skill-file-is-link');
  return stats ? readBytes(path, stats, MAX_SKILL_FILE_MB) : readFileBytes(path, stats);
}

function isReadableText(path: string, stats: Stats): boolean {
  try {
    readText(path, stats);
    return true;
  } catch (error) {
    if (error instanceof AppError) return false;
    throw error;
  }
}

/**
 * If the file has just been replaced by a pipe or a symbolic link, neither block nor follow it. Windows has neither
 * flag, so there `assertReadable` is the only check.
 */
export const READ_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;

function assertReadable(stats: Stats, maxMegabytes: number): void {
  if (!stats.isFile()) throw new AppError('file-not-regular');
  if (stats.size > maxMegabytes * MEGABYTE) throw new AppError('file-too-large', { limit: maxMegabytes });
}

export function readBytes(
  path: string,
  stats: Stats,
  maxMegabytes: number,
  readDescriptor: (descriptor: number, stats: Stats) => Buffer = (descriptor) => readFileSync(descriptor),
): Buffer {
  assertReadable(stats, maxMegabytes);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, READ_FLAGS);
    return readDescriptor(descriptor, stats);
  } catch (error) {
    if (error instanceof AppError) throw error;
    throw new AppError('file-unreadable', { cause: getErrorCode(error) });
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
