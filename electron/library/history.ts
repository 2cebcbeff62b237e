import { chmodSync, mkdirSync, rmdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import type {
  RestoreResult,
  DiffBase,
  FileChange,
  VersionOmissions,
  VersionReason,
} from '../../shared/domain/history.ts';
import { getParentId } from '../../shared/domain/ids.ts';
import { computeDigest, getErrorCode, listDirectory, tryLstat } from '../platform/file-system.ts';
import { writeFileAtomically } from '../platform/save-file.ts';
import { MEGABYTE, SKILL_FILE } from '../skills/skill-files.ts';
import type { Store } from '../store/store.ts';
import type { Eviction } from '../store/version-eviction.ts';
import { describeEvictions, type EvictionListener } from './eviction-report.ts';
import { parseSkillName, replaceSkillNameInBytes } from './skill-name.ts';
import {
  applyPreviousFiles,
  diffSnapshots,
  isWithinAny,
  createSnapshotReader,
  hashFiles,
  tryDecodeText,
  type FilePrefetcher,
  type PreviousFile,
  type Snapshot,
} from './snapshot.ts';

/** The total for the versions of all skills. Above it, `versions.evict` selects what to delete. */
const VERSION_BUDGET_MB = 500;
const MAX_SUMMARY_PATHS = 3;
const EMPTY_SNAPSHOT: Snapshot = {
  files: [],
  excludedPaths: [],
  emptyDirectories: [],
  readContent: () => Buffer.alloc(0),
};

export interface VersionRequest {
  directory: string;
  reason: VersionReason;
}

export type History = ReturnType<typeof createHistory>;

/** Creates the version history. Every `directory` parameter is the real path of a top-level skill. */
export function createHistory(
  { versions, writeLock }: Pick<Store, 'versions' | 'writeLock'>,
  budget = VERSION_BUDGET_MB * MEGABYTE,
  onEviction?: EvictionListener,
  prefetcher?: FilePrefetcher,
) {
  const { prefetchDirectory, takeSnapshot } = createSnapshotReader(prefetcher);

  function loadSnapshot(directory: string, id: number): Snapshot {
    const version = versions.read(directory, id);
    if (!version) throw new AppError('version-gone');
    return {
      ...version,
      readContent({ path, digest }) {
        const bytes = versions.getContent(digest);
        if (!bytes) throw new AppError('version-file-evicted', { path });
        return bytes;
      },
    };
  }

  function addVersion(directory: string, reason: VersionReason, snapshot: Snapshot): number {
    const { files, excludedPaths, emptyDirectories, readContent } = snapshot;
    const digest = hashFiles(files);
    const latestVersion = versions.getLatest(directory);
    const previousSnapshot = latestVersion ? loadSnapshot(directory, latestVersion.id) : EMPTY_SNAPSHOT;
    try {
      if (latestVersion?.digest === digest) {
        // The caller may be about to change the skill, so this version must contain its complete current state.
        if (versions.getEvictedPaths(latestVersion.id).length > 0)
          versions.restoreEvictedContents(latestVersion.id, readContent);
        const allDirectories = new Set([...previousSnapshot.emptyDirectories, ...emptyDirectories]);
        if (allDirectories.size > previousSnapshot.emptyDirectories.length)
          versions.setEmptyDirectories(latestVersion.id, [...allDirectories]);
        return latestVersion.id;
      }
      const fileChanges = diffSnapshots(previousSnapshot, snapshot);
      const changes = {
        count: fileChanges.length,
        paths: fileChanges.slice(0, MAX_SUMMARY_PATHS).map(({ path }) => path),
      };
      return versions.add(
        { directory, digest, reason, at: Date.now(), files, excludedPaths, emptyDirectories, changes },
        readContent,
      );
    } catch (error) {
      throw error instanceof AppError
        ? error
        : new AppError('version-unwritable', { cause: getErrorCode(error) });
    }
  }

  /**
   * Records the current state and returns its version id, which is the latest id if nothing has changed. Call it
   * before a change, with `reason` `'outside'`, and again afterwards. If the change has already been made,
   * `previousFiles` gives the earlier state of the files that it affected.
   */
  function recordVersion(
    directory: string,
    reason: VersionReason,
    previousFiles?: Map<string, PreviousFile>,
  ): number {
    const snapshot = takeSnapshot(directory);
    const id = addVersion(
      directory,
      reason,
      previousFiles ? applyPreviousFiles(snapshot, previousFiles) : snapshot,
    );
    reportEvictions(versions.evict(budget, directory));
    return id;
  }

  /**
   * Reads and hashes a large skill on another thread, then waits for the write lock. Await it before a call that
   * records a version.
   */
  async function prefetchVersion(directory: string, minBytes?: number): Promise<void> {
    await prefetchNewFiles(directory, minBytes);
    await writeLock.waitUntilAvailable();
  }

  /** Like `prefetchVersion`, for a caller that waits for the write lock itself. */
  async function prefetchNewFiles(directory: string, minBytes?: number): Promise<void> {
    if (!prefetcher) return;
    try {
      const latestVersion = versions.getLatest(directory);
      const storedFiles = latestVersion ? loadSnapshot(directory, latestVersion.id).files : [];
      await prefetchDirectory(directory, new Set(storedFiles.map(({ digest }) => digest)), minBytes);
    } catch (error) {
      // Recording repeats these steps and reports its own failure, which must not prevent a save.
      if (!(error instanceof AppError)) throw error;
    }
  }

  function reportEvictions(evictions: Eviction[]): void {
    for (const message of describeEvictions(evictions, budget)) onEviction?.(message);
  }

  /** Returns version `id`, with the directory's name in place of a `name` that a later rename replaced. */
  function loadSnapshotToRestore(directory: string, id: number): Snapshot {
    const version = loadSnapshot(directory, id);
    const readName = (versionId: number) =>
      parseSkillName(tryDecodeText(readSkillFile(loadSnapshot(directory, versionId))) ?? '');
    const formerNames = versions.list(directory).flatMap((laterVersion, index, allVersions) => {
      const previousVersion = allVersions[index + 1];
      if (laterVersion.id <= id || laterVersion.reason !== 'move' || !previousVersion) return [];
      const name = readName(previousVersion.id);
      return name === readName(laterVersion.id) ? [] : [name];
    });
    const bytes = formerNames.length > 0 ? readSkillFile(version) : undefined;
    if (!bytes || tryDecodeText(bytes) === undefined) return version;
    const newBytes = replaceSkillNameInBytes(bytes, formerNames, basename(directory));
    return {
      ...version,
      files: version.files.map((file) =>
        file.path === SKILL_FILE ? { ...file, digest: computeDigest(newBytes) } : file,
      ),
      readContent: (file) => (file.path === SKILL_FILE ? newBytes : version.readContent(file)),
    };
  }

  /** Returns the older snapshot, then the newer. */
  function getDiffSides(directory: string, id: number, base: DiffBase): [Snapshot, Snapshot] {
    if (base === 'present') return [loadSnapshot(directory, id), takeSnapshot(directory)];
    const previousId = versions.getPreviousId(directory, id);
    return [
      previousId === undefined ? EMPTY_SNAPSHOT : loadSnapshot(directory, previousId),
      loadSnapshot(directory, id),
    ];
  }

  return {
    recordVersion,
    prefetchVersion,
    prefetchNewFiles,
    /** Like `prefetchVersion`, before a call that only needs the current digests. */
    prefetchDigests: (directory: string): Promise<void> => prefetchDirectory(directory),
    /**
     * Records the skills of an import or a mutation, and reports their evictions together. A backup undoes
     * those operations, so these versions are not protected from eviction.
     */
    async recordVersions(skills: VersionRequest[]): Promise<void> {
      const evictions: Eviction[][] = [];
      try {
        for (const { directory, reason } of skills) {
          // Many small skills would also block the thread for long.
          await prefetchVersion(directory, skills.length > 1 ? 0 : undefined);
          addVersion(directory, reason, takeSnapshot(directory));
          evictions.push(versions.evict(budget, null));
        }
      } finally {
        reportEvictions(evictions.flat());
      }
    },
    /** The paths that were in the skill at version `id`, and that the version can't restore. */
    getOmissions: (directory: string, id: number): VersionOmissions => ({
      excludedPaths: loadSnapshot(directory, id).excludedPaths,
      evictedPaths: versions.getEvictedPaths(id),
    }),
    listVersions: versions.list,
    /** Returns the digest that a version of the current state has, or would have. */
    getCurrentDigest: (directory: string): string => hashFiles(takeSnapshot(directory).files),
    /** Returns the current digest excluding `evals/`. Test results are stored with this digest. */
    async getTestedDigest(directory: string): Promise<string> {
      await prefetchDirectory(directory);
      return hashFiles(takeSnapshot(directory).files.filter(({ path }) => !isWithinAny(['evals'], path)));
    },
    listChanges: (directory: string, id: number, base: DiffBase): FileChange[] =>
      diffSnapshots(...getDiffSides(directory, id, base)),

    /** Returns the older and the newer content of `path`, with `undefined` for a side that lacks the file. */
    readFileVersions(directory: string, id: number, base: DiffBase, path: string) {
      const [from, to] = getDiffSides(directory, id, base).map(({ files, readContent }) => {
        const file = files.find((candidate) => candidate.path === path);
        return file && readContent(file);
      });
      return [from, to] as const;
    },

    /** Restores the file or directory `path`, by default the whole skill. Unversioned files are left unchanged. */
    restoreVersion(directory: string, id: number, path = ''): RestoreResult {
      const version = loadSnapshotToRestore(directory, id);
      const currentSnapshot = takeSnapshot(directory);
      const knownPaths = [...version.files, ...currentSnapshot.files].map((file) => file.path);
      if (![...knownPaths, ...version.emptyDirectories].some((knownPath) => isWithinAny([path], knownPath)))
        throw new AppError('version-lacks-file', { path });
      // Without a loadable `SKILL.md`, the directory would stop being a skill, with no history to undo the restore
      // from.
      if (isWithinAny([path], SKILL_FILE) && !hasLoadableSkillFile(version))
        throw new AppError('version-no-skill');
      // Unlike `recordVersion`, `addVersion` doesn't evict, so the version stays readable during the restore.
      const undoVersionId = addVersion(directory, 'outside', currentSnapshot);
      try {
        return {
          undoVersionId,
          ...restoreSnapshot(
            directory,
            currentSnapshot,
            version,
            path,
            new Set(versions.getEvictedPaths(id)),
          ),
        };
      } finally {
        recordVersion(directory, 'restore');
      }
    },
  };
}

/** Records those of `requests` whose path is a real directory, and not a link, a file or missing. */
export function recordExistingVersions(history: History, requests: VersionRequest[]): Promise<void> {
  return history.recordVersions(requests.filter(({ directory }) => tryLstat(directory)?.isDirectory()));
}

function readSkillFile({ files, readContent }: Snapshot): Buffer | undefined {
  const file = files.find(({ path }) => path === SKILL_FILE);
  return file && readContent(file);
}

function hasLoadableSkillFile(snapshot: Snapshot): boolean {
  const bytes = readSkillFile(snapshot);
  return bytes !== undefined && tryDecodeText(bytes) !== undefined;
}

/**
 * Restores `subpath` (`''` for the whole skill) to its state in `version`. Only files in `currentSnapshot` and
 * unoccupied paths are written; the others are returned in `skippedPaths`. A file in `evictedPaths` has no stored content,
 * and is left unchanged.
 */
function restoreSnapshot(
  directory: string,
  currentSnapshot: Snapshot,
  version: Snapshot,
  subpath: string,
  evictedPaths: Set<string>,
): Omit<RestoreResult, 'undoVersionId'> {
  const changes = diffSnapshots({ files: currentSnapshot.files, excludedPaths: [] }, version);
  const changeKinds = new Map(
    changes.filter(({ path }) => isWithinAny([subpath], path)).map(({ path, kind }) => [path, kind]),
  );
  const skippedPaths: string[] = [];
  const unrestorablePaths: string[] = [];

  // Removals come first: a file may occupy the path of a former directory, or differ from a restored file only in
  // case.
  for (const [path, kind] of changeKinds)
    if (kind === 'removed') runRestoreStep(path, () => removeFile(directory, path));
  for (const file of version.files) {
    const kind = changeKinds.get(file.path);
    if (!kind) continue;
    const realPath = join(directory, file.path);
    if (evictedPaths.has(file.path)) unrestorablePaths.push(file.path);
    else if (kind === 'added' && !isPathAvailable(directory, file.path)) skippedPaths.push(file.path);
    else
      runRestoreStep(file.path, () => {
        writeFileAtomically(realPath, version.readContent(file));
        chmodSync(realPath, file.mode);
      });
  }
  for (const path of version.emptyDirectories) {
    if ((isWithinAny([subpath], path) || isWithinAny([path], subpath)) && isPathAvailable(directory, path))
      runRestoreStep(path, () => mkdirSync(join(directory, path), { recursive: true }));
  }
  return { skippedPaths, evictedPaths: unrestorablePaths };
}

/** Whether `path` doesn't exist, and none of its ancestors is a symbolic link or a file. */
function isPathAvailable(directory: string, path: string): boolean {
  for (let ancestor = getParentId(path); ancestor !== ''; ancestor = getParentId(ancestor)) {
    if (tryLstat(join(directory, ancestor))?.isDirectory() === false) return false;
  }
  return !tryLstat(join(directory, path));
}

function removeFile(directory: string, path: string): void {
  rmSync(join(directory, path), { force: true });
  for (let ancestor = getParentId(path); ancestor !== ''; ancestor = getParentId(ancestor)) {
    if (listDirectory(join(directory, ancestor)).entries.length > 0) return;
    rmdirSync(join(directory, ancestor));
  }
}

function runRestoreStep(path: string, callback: () => void): void {
  try {
    callback();
  } catch (error) {
    const cause = error instanceof AppError ? (error.reason.params?.cause ?? 'EIO') : getErrorCode(error);
    throw new AppError('restore-stopped', { path, cause });
  }
}
