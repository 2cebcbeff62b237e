// Detects changes by comparing the `lstat` results of a directory tree. No file is opened, and no link is followed.
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { listParentPaths } from '../../../shared/domain/turn-changes.ts';
import {
  isSameStamp,
  joinChildPath,
  listDirectory,
  tryLstat,
  type FileStamp,
} from '../../platform/file-system.ts';
import { isDependencyName, isTemporaryName, VENV_MARKER } from '../../skills/dependency-directories.ts';

export interface SnapshotEntry extends FileStamp {
  kind: 'file' | 'link' | 'special' | 'directory' | 'dependency';
  mode: number;
  /** For a dependency directory: a checksum of its entries' stamps. Absent if the scan did not reach them all. */
  checksum?: number;
}

export interface DirectorySnapshot {
  /** By relative path with `/` separators, parents first. A directory's path ends in `/`. */
  entries: Map<string, SnapshotEntry>;
  /** The directories whose children are all in `entries`. The root is `''`. */
  listedPaths: Set<string>;
  /** False if the scan reached `maxEntries` or `timeoutMs`. */
  isComplete: boolean;
  startedAt: number;
}

export interface ScanOptions {
  maxEntries: number;
  timeoutMs: number;
  /** Whether dependency directories are recorded, each as one entry. Otherwise they are skipped. */
  includesDependencies: boolean;
  /** Real paths of directories to skip. */
  excludedDirectories: string[];
}

/** At least one of `before` and `after` is set. */
export interface EntryChange {
  path: string;
  before?: SnapshotEntry;
  after?: SnapshotEntry;
}

interface PendingDirectory {
  path: string;
  realPath: string;
  /** The dependency directory that this one is, or is in. */
  dependency?: SnapshotEntry;
}

/** Stands for an entry whose name is not UTF-8, which `lstat` cannot find by its decoded name. */
const UNDECODABLE_ENTRY: SnapshotEntry = {
  kind: 'special',
  mode: 0,
  ino: 0,
  size: 0,
  mtimeMs: 0,
  ctimeMs: 0,
};

/**
 * Scans `root` breadth-first, and its dependency directories last, so that they cannot use up the limits. `isAborted`
 * ends the scan early, as a timeout does.
 */
export function takeSnapshot(root: string, options: ScanOptions, isAborted = () => false): DirectorySnapshot {
  const { maxEntries, timeoutMs, includesDependencies, excludedDirectories } = options;
  const startedAt = Date.now();
  const deadline = performance.now() + timeoutMs;
  const entries = new Map<string, SnapshotEntry>();
  const listedPaths = new Set<string>();
  const directories: PendingDirectory[] = [{ path: '', realPath: root }];
  const dependencyDirectories: PendingDirectory[] = [];
  const checksums = new Map<SnapshotEntry, number>();
  let entryCount = 0;

  function addDependency({ path, realPath }: PendingDirectory): void {
    const entry = entries.get(path);
    if (!entry || !includesDependencies) return void entries.delete(path);
    entry.kind = 'dependency';
    checksums.set(entry, 0);
    dependencyDirectories.push({ path, realPath, dependency: entry });
  }

  function addChild(
    { path: parentPath, realPath: parentRealPath, dependency }: PendingDirectory,
    name: string,
  ) {
    if (isTemporaryName(name)) return;
    const realPath = joinChildPath(parentRealPath, name);
    const stats = tryLstat(realPath);
    if (!stats) {
      if (!dependency && name.includes('\uFFFD')) entries.set(parentPath + name, UNDECODABLE_ENTRY);
    } else if (dependency) {
      // A directory's own times are ignored, since a temporary lock file changes them.
      const value = stats.isDirectory() ? 1 : Math.round((stats.ctimeMs % 1e9) * 1000) + stats.size + 1;
      checksums.set(dependency, ((checksums.get(dependency) ?? 0) + value) % 2 ** 52);
      if (stats.isDirectory()) dependencyDirectories.push({ path: parentPath, realPath, dependency });
    } else if (!stats.isDirectory()) {
      entries.set(parentPath + name, toSnapshotEntry(stats));
    } else if (!excludedDirectories.includes(realPath)) {
      const directory = { path: `${parentPath}${name}/`, realPath };
      entries.set(directory.path, toSnapshotEntry(stats));
      if (isDependencyName(name)) addDependency(directory);
      else directories.push(directory);
    }
  }

  /** Returns false if it reached a limit. `queue` grows meanwhile. */
  function scanQueue(queue: PendingDirectory[]): boolean {
    for (const directory of queue) {
      if (performance.now() > deadline || isAborted()) return false;
      const { entries: children, errorCode } = listDirectory(directory.realPath);
      const { path, dependency } = directory;
      if (!dependency && path && children.some(({ name }) => name === VENV_MARKER)) {
        addDependency(directory);
        continue;
      }
      for (const { name } of children) {
        if (++entryCount > maxEntries) return false;
        addChild(directory, name);
      }
      if (!dependency && !errorCode) listedPaths.add(path);
    }
    return true;
  }

  const isComplete = scanQueue(directories) && scanQueue(dependencyDirectories);
  if (isComplete) for (const [entry, checksum] of checksums) entry.checksum = checksum;
  return { entries, listedPaths, isComplete, startedAt };
}

function toSnapshotEntry(stats: Stats): SnapshotEntry {
  const { mode, ino, size, mtimeMs, ctimeMs } = stats;
  const otherKind = stats.isSymbolicLink() ? 'link' : 'special';
  const kind = stats.isFile() ? 'file' : stats.isDirectory() ? 'directory' : otherKind;
  return { kind, mode, ino, size, mtimeMs, ctimeMs };
}

/** Returns the absolute path of the entry `path`, without a trailing separator, through which a link is followed. */
export const getEntryPath = (root: string, path: string): string => join(root, path.replace(/\/$/, ''));

/** Lists the entries that differ. A path that either scan did not reach is not reported as created or deleted. */
export function compareSnapshots(
  oldSnapshot: DirectorySnapshot,
  newSnapshot: DirectorySnapshot,
): EntryChange[] {
  const changes: EntryChange[] = [];
  for (const [path, after] of newSnapshot.entries) {
    const before = oldSnapshot.entries.get(path);
    if (before ? isModified(before, after) : isKnownAbsent(oldSnapshot, path))
      changes.push({ path, before, after });
  }
  for (const [path, before] of oldSnapshot.entries) {
    if (!newSnapshot.entries.has(path) && isKnownAbsent(newSnapshot, path)) changes.push({ path, before });
  }
  return changes;
}

function isModified(before: SnapshotEntry, after: SnapshotEntry): boolean {
  if (before.kind !== after.kind) return true;
  if (after.kind === 'directory') return false;
  const hasChecksums = before.checksum !== undefined && after.checksum !== undefined;
  return hasChecksums ? before.checksum !== after.checksum : !isSameStamp(before, after);
}

/** Whether the nearest ancestor of `path` that `snapshot` contains was listed completely. */
function isKnownAbsent({ entries, listedPaths }: DirectorySnapshot, path: string): boolean {
  return listedPaths.has(listParentPaths(path).findLast((parentPath) => entries.has(parentPath)) ?? '');
}
