import { basename } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import type { FileChange } from '../../shared/domain/history.ts';
import { isWithin } from '../../shared/domain/ids.ts';
import {
  computeDigest,
  getFileStamp,
  isSameStamp,
  tryLstat,
  type FileStamp,
} from '../platform/file-system.ts';
import { isCredentialPath } from '../platform/secrets/paths.ts';
import { isStampReliable, MAX_FILE_MB, MEGABYTE } from '../skills/skill-files.ts';
import type { VersionFile } from '../store/versions.ts';
import { decodeText } from '../platform/text.ts';
import {
  compareByPath,
  isExecutable,
  isFileManagerMetadata,
  listSkillDirectory,
  readListedFile,
  type ListedFile,
} from './skill-files.ts';

/** A skill's files by digest, on disk or in a version. */
export interface Snapshot {
  files: VersionFile[];
  /** Paths of files or directories that exist but are not in `files`. `''` means that any path may be missing. */
  excludedPaths: string[];
  /** Restored with a version, but not part of its digest. */
  emptyDirectories: string[];
  readContent: (file: VersionFile) => Buffer;
}

type FileList = Pick<Snapshot, 'files' | 'excludedPaths'>;

interface HashedFile {
  realPath: string;
  digest: string;
  /** Undefined if the file is too new for its stamp to reveal a further change. */
  stamp?: FileStamp;
  bytes?: Uint8Array;
}

function hashFile(file: ListedFile): HashedFile {
  const stamp = isStampReliable(file.stats) ? getFileStamp(file.stats) : undefined;
  const bytes = readListedFile(file);
  return { realPath: file.realPath, digest: computeDigest(bytes), stamp, bytes };
}

/**
 * Reads and hashes files. The result has their bytes only if `storedDigests` is given and lacks their digest. An
 * unreadable file is omitted, and left for the snapshot to report.
 */
export function prefetchFiles(realPaths: string[], storedDigests?: Set<string>): HashedFile[] {
  return realPaths.flatMap((realPath) => {
    const stats = tryLstat(realPath);
    try {
      const file = stats && hashFile({ path: realPath, realPath, stats });
      if (file && (storedDigests?.has(file.digest) ?? true)) file.bytes = undefined;
      return file ?? [];
    } catch (error) {
      if (error instanceof AppError) return [];
      throw error;
    }
  });
}

/** `prefetchFiles` on another thread. */
export type FilePrefetcher = (...args: Parameters<typeof prefetchFiles>) => Promise<HashedFile[]>;

/** Fewer bytes are read faster than a thread starts. Opening a file costs about as much as hashing `FILE_COST_BYTES`. */
const MIN_PREFETCH_BYTES = 2 * MEGABYTE;
const FILE_COST_BYTES = 10_000;

/**
 * Creates a reader that caches digests, and rereads only the files that changed. `takeSnapshot` is synchronous, so
 * that no other change can come between a version and the write that follows it. `prefetchDirectory` reads and
 * hashes in advance, if there is a `prefetcher`.
 */
export function createSnapshotReader(prefetcher?: FilePrefetcher) {
  const cachedFiles = new Map<string, { digest: string; stamp: FileStamp }>();
  /** By digest. The next snapshot takes ownership of them. */
  let prefetchedContents = new Map<string, Uint8Array>();

  function getCachedDigest({ realPath, stats }: ListedFile): string | undefined {
    const cacheEntry = cachedFiles.get(realPath);
    return cacheEntry && isSameStamp(cacheEntry.stamp, stats) ? cacheEntry.digest : undefined;
  }

  function cacheDigest({ realPath, digest, stamp }: HashedFile): string {
    if (stamp) cachedFiles.set(realPath, { digest, stamp });
    return digest;
  }

  /** With `storedDigests`, it also fetches the contents that a new version would add to them. */
  async function prefetchDirectory(
    directory: string,
    storedDigests?: Set<string>,
    minBytes = MIN_PREFETCH_BYTES,
  ): Promise<void> {
    if (!prefetcher) return;
    const files = listSkillDirectory(directory).files.filter((file) => {
      const digest = getCachedDigest(file);
      return digest === undefined || storedDigests?.has(digest) === false;
    });
    if (files.reduce((cost, { stats }) => cost + stats.size + FILE_COST_BYTES, 0) < minBytes) return;
    const hashedFiles = await prefetcher(
      files.map(({ realPath }) => realPath),
      storedDigests,
    );
    hashedFiles.forEach(cacheDigest);
    prefetchedContents = new Map(
      hashedFiles.flatMap(({ digest, bytes }) => (bytes ? [[digest, bytes]] : [])),
    );
  }

  function takeSnapshot(directory: string): Snapshot {
    const contents = prefetchedContents;
    prefetchedContents = new Map();
    const listing = listSkillDirectory(directory);
    const excludedPaths = [...listing.excludedEntries, ...listing.failures].map(({ path }) => path);
    const files: VersionFile[] = [];
    for (const file of listing.files) {
      const { path, stats } = file;
      try {
        files.push({
          path,
          mode: stats.mode & 0o777,
          digest: getCachedDigest(file) ?? cacheDigest(hashFile(file)),
        });
      } catch (error) {
        if (!(error instanceof AppError)) throw error;
        excludedPaths.push(path);
      }
    }
    const filesByPath = new Map(listing.files.map((file) => [file.path, file]));

    function readContent({ path, digest }: VersionFile): Buffer {
      const prefetchedBytes = contents.get(digest);
      if (prefetchedBytes)
        return Buffer.from(prefetchedBytes.buffer, prefetchedBytes.byteOffset, prefetchedBytes.length);
      const file = filesByPath.get(path);
      const bytes = file && readListedFile(file);
      if (!bytes || computeDigest(bytes) !== digest) throw new AppError('version-unsteady', { path });
      return bytes;
    }
    return {
      files: files.sort(compareByPath),
      excludedPaths,
      emptyDirectories: listing.emptyDirectories,
      readContent,
    };
  }

  return { prefetchDirectory, takeSnapshot };
}

/** The state of a file before a change that has already been made. `unknown`: it existed, and was not read. */
export type PreviousFile = { bytes: Buffer; mode: number } | 'absent' | 'unknown';

/** Returns `snapshot` as it was before the files in `previousFiles`, which is keyed by path, were changed. */
export function applyPreviousFiles(snapshot: Snapshot, previousFiles: Map<string, PreviousFile>): Snapshot {
  const files = snapshot.files.filter(({ path }) => !previousFiles.has(path));
  const excludedPaths = snapshot.excludedPaths.filter((path) => !previousFiles.has(path));
  for (const [path, file] of previousFiles) {
    if (file === 'absent') continue;
    if (file === 'unknown' || isCredentialPath(path) || isFileManagerMetadata(basename(path)))
      excludedPaths.push(path);
    else files.push({ path, mode: file.mode & 0o777, digest: computeDigest(file.bytes) });
  }
  return {
    ...snapshot,
    files: files.sort(compareByPath),
    excludedPaths,
    readContent(file) {
      const previousFile = previousFiles.get(file.path);
      return typeof previousFile === 'object' ? previousFile.bytes : snapshot.readContent(file);
    },
  };
}

/** Hashes `files`, which must be sorted by path. Timestamps, owners and the skill's location have no effect. */
export function hashFiles(files: VersionFile[]): string {
  const lines = files.map((file) => `${file.digest} ${isExecutable(file) ? 'x' : '-'} ${file.path}\0`);
  return computeDigest(lines.join(''));
}

/** Whether `path` is one of `paths` or a descendant of one. */
export function isWithinAny(paths: string[], path: string): boolean {
  return paths.some((ancestor) => ancestor === '' || isWithin(path, ancestor));
}

/** Lists the changes between two snapshots. A path that either one excludes is not reported as added or removed. */
export function diffSnapshots(from: FileList, to: FileList): FileChange[] {
  const unmatchedFiles = new Map(from.files.map((file) => [file.path, file]));
  const changes: FileChange[] = [];
  for (const file of to.files) {
    const { path } = file;
    const oldFile = unmatchedFiles.get(path);
    unmatchedFiles.delete(path);
    if (!oldFile) {
      if (!isWithinAny(from.excludedPaths, path)) changes.push({ path, kind: 'added' });
    } else if (oldFile.digest !== file.digest || isExecutable(oldFile) !== isExecutable(file)) {
      changes.push({ path, kind: 'changed' });
    }
  }
  for (const path of unmatchedFiles.keys())
    if (!isWithinAny(to.excludedPaths, path)) changes.push({ path, kind: 'removed' });
  return changes.sort(compareByPath);
}

/** Returns `undefined` if `bytes` is not text or exceeds `MAX_FILE_MB`. */
export function tryDecodeText(bytes: Uint8Array = Buffer.alloc(0)): string | undefined {
  try {
    return bytes.length > MAX_FILE_MB * MEGABYTE ? undefined : decodeText(bytes);
  } catch {
    return undefined;
  }
}
