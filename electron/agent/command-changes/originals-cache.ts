// Holds the contents that workspace files had before a command, for the duration of one run.
import { randomUUID } from 'node:crypto';
import { writeSync } from 'node:fs';
import { open, unlink, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listParentPaths } from '../../../shared/domain/turn-changes.ts';
import { readUnchangedFile, tryReadLink } from '../../platform/file-state.ts';
import { isSameStamp, TEMPORARY_PREFIX, type FileStamp } from '../../platform/file-system.ts';
import { getEntryPath, type DirectorySnapshot, type SnapshotEntry } from './directory-snapshot.ts';

export interface CacheLimits {
  maxFileBytes: number;
  maxTotalBytes: number;
  maxFileCount: number;
  timeoutMs: number;
}

/** The fraction of the limits that is filled speculatively. The rest is for named and newly changed files. */
const SPECULATIVE_SHARE = 0.75;
/** Files up to this size are cached before larger ones, so that a few large files cannot use up the budget. */
const SMALL_FILE_BYTES = 1024 * 1024;

/**
 * Creates a cache whose entries are validated by their stamps, so that a later command copies only what changed. The
 * contents are appended to one temporary file, which is unlinked before the first write: no command can open it, and
 * no secret outlasts the process, even after a crash.
 */
export function createOriginalsCache(root: string, limits: CacheLimits) {
  const cachedFiles = new Map<string, { stamp: FileStamp; offset: number; length: number }>();
  let packFile: FileHandle | undefined;
  let totalBytes = 0;
  /** Files that last changed before this time have been considered for the speculative share. */
  let filledAt: number | undefined;

  function findCachedFile(path: string, entry: SnapshotEntry) {
    const cachedFile = cachedFiles.get(path);
    return cachedFile && isSameStamp(cachedFile.stamp, entry) ? cachedFile : undefined;
  }

  async function addFile(path: string, entry: SnapshotEntry): Promise<void> {
    const realPath = getEntryPath(root, path);
    const bytes = entry.kind === 'link' ? tryReadLink(realPath) : await readUnchangedFile(realPath, entry);
    if (!bytes) return;
    packFile ??= await openUnlinkedFile();
    const writtenCount =
      bytes.length > SMALL_FILE_BYTES
        ? (await packFile.write(bytes, 0, bytes.length, totalBytes)).bytesWritten
        : writeSync(packFile.fd, bytes, 0, bytes.length, totalBytes);
    if (writtenCount < bytes.length) return;
    cachedFiles.set(path, { stamp: entry, offset: totalBytes, length: bytes.length });
    totalBytes += bytes.length;
  }

  return {
    /** Caches the files that `command` names, then those in a directory that it names, then the newest. */
    async update(snapshot: DirectorySnapshot, command: string, isAborted: () => boolean): Promise<void> {
      const deadline = performance.now() + limits.timeoutMs;
      const words = new Set(command.split(/[\s'"`;&|<>()=,*]+/).map(normalizeWord));
      const isNamed = (path: string) => words.has(path) || (path.includes(' ') && command.includes(path));
      type Candidate = [path: string, entry: SnapshotEntry];
      const namedFiles: Candidate[] = [];
      const nestedFiles: Candidate[] = [];
      const smallFiles: Candidate[] = [];
      const largeFiles: Candidate[] = [];
      const namedDirectories = new Set<string>();
      for (const candidate of snapshot.entries) {
        const [path, entry] = candidate;
        const isInNamedDirectory = namedDirectories.size > 0 && namedDirectories.has(getParentPath(path));
        if (entry.kind === 'directory' && (isInNamedDirectory || isNamed(path.slice(0, -1))))
          namedDirectories.add(path);
        if (entry.kind !== 'file' && entry.kind !== 'link') continue;
        if (entry.size > limits.maxFileBytes || findCachedFile(path, entry)) continue;
        if (isNamed(path)) namedFiles.push(candidate);
        else if (isInNamedDirectory) nestedFiles.push(candidate);
        else if (entry.ctimeMs >= (filledAt ?? -Infinity))
          (entry.size > SMALL_FILE_BYTES ? largeFiles : smallFiles).push(candidate);
      }

      const speculativeShare = filledAt === undefined ? SPECULATIVE_SHARE : 1;
      filledAt ??= snapshot.startedAt;
      for (const files of [namedFiles, nestedFiles, smallFiles, largeFiles]) {
        const share = files === namedFiles ? 1 : speculativeShare;
        const maxCount = files === namedFiles ? files.length : limits.maxFileCount * share - cachedFiles.size;
        for (const [path, entry] of selectNewest(files, Math.floor(maxCount))) {
          if (performance.now() > deadline || isAborted()) return;
          if (totalBytes + entry.size <= limits.maxTotalBytes * share) await addFile(path, entry);
        }
      }
    },

    /** Returns the contents, or a link's target, that `path` had with the stamp of `entry`. */
    async read(path: string, entry: SnapshotEntry): Promise<Buffer | undefined> {
      const cachedFile = findCachedFile(path, entry);
      if (!cachedFile || !packFile) return undefined;
      const { offset, length } = cachedFile;
      const { buffer, bytesRead } = await packFile.read(Buffer.alloc(length), 0, length, offset);
      return bytesRead === length ? buffer : undefined;
    },

    close: async (): Promise<void> => packFile?.close(),
  };
}

const getParentPath = (path: string): string => listParentPaths(path).at(-1) ?? '';

const normalizeWord = (word: string): string => word.replace(/^\.\/|\/$/g, '');

/** Sorts only the selected files, since sorting 200,000 by a comparator is slow. */
function selectNewest<File extends [string, SnapshotEntry]>(files: File[], count: number): File[] {
  if (count <= 0) return [];
  const times = new Float64Array(files.map(([, { mtimeMs }]) => mtimeMs)).sort();
  const minTime = times.at(-count) ?? -Infinity;
  const newerFiles = files.filter(([, { mtimeMs }]) => mtimeMs > minTime);
  return newerFiles
    .sort(([, a], [, b]) => b.mtimeMs - a.mtimeMs)
    .concat(files.filter(([, { mtimeMs }]) => mtimeMs === minTime))
    .slice(0, count);
}

async function openUnlinkedFile(): Promise<FileHandle> {
  const path = join(tmpdir(), TEMPORARY_PREFIX + randomUUID());
  const handle = await open(path, 'wx+', 0o600);
  await unlink(path);
  return handle;
}
