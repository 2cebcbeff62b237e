import { mkdirSync, writeFileSync, type Dirent, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { getParentId } from '../../shared/domain/ids.ts';
import { isCredentialPath } from '../platform/secrets/paths.ts';
import {
  isDependencyDirectory,
  isDependencyName,
  isTemporaryName,
} from '../skills/dependency-directories.ts';
import { joinChildPath, listDirectory, getRelativeSegments, tryLstat } from '../platform/file-system.ts';
import { MEGABYTE, readBytes } from '../skills/skill-files.ts';

/** Limits per skill. The largest published skills have about 1,100 files. */
export const SKILL_LIMITS = { files: 10_000, fileMb: 64, totalMb: 128 };

export interface SkillFile {
  /** Relative to the skill's directory, with `/` separators. */
  path: string;
  /** Permission bits. */
  mode: number;
  bytes: Uint8Array;
}

export type SkillFiles = SkillFile[];

export interface ExcludedEntry {
  path: string;
  /** `clutter` is file-manager metadata. `special` is a pipe, socket or device. */
  reason: 'dependency' | 'secret' | 'link' | 'clutter' | 'special';
}

interface SkillListing {
  /** In breadth-first order. */
  files: { path: string; realPath: string; stats: Stats }[];
  /** The directories that no path in `files` implies. */
  emptyDirectories: string[];
  excludedEntries: ExcludedEntry[];
  /** Entries that are unreadable or exceed a limit. The path `''` is the skill's directory itself. */
  failures: { path: string; error: AppError }[];
}

/** Whether `name` is a metadata file of Finder or Explorer. */
export function isFileManagerMetadata(name: string): boolean {
  return /^(\.DS_Store|Thumbs\.db|desktop\.ini|Icon\r|\._.*)$/i.test(name);
}

function getExclusionReason(
  entry: Dirent,
  realPath: string,
  path: string,
): ExcludedEntry['reason'] | undefined {
  if (entry.isDirectory() ? isDependencyDirectory(realPath) : isDependencyName(entry.name))
    return 'dependency';
  if (isCredentialPath(path)) return 'secret';
  if (isFileManagerMetadata(entry.name)) return 'clutter';
  if (entry.isSymbolicLink()) return 'link';
  return entry.isDirectory() || entry.isFile() ? undefined : 'special';
}

/** Lists a skill's files without reading them. Symbolic links are never followed. */
export function listSkillDirectory(directory: string): SkillListing {
  const { files, excludedEntries, failures }: Omit<SkillListing, 'emptyDirectories'> = {
    files: [],
    excludedEntries: [],
    failures: [],
  };
  const directories = [{ path: '', realPath: directory }];
  let remainingBytes = SKILL_LIMITS.totalMb * MEGABYTE;
  const addFailure = (path: string, ...errorArguments: ConstructorParameters<typeof AppError>) =>
    failures.push({ path, error: new AppError(...errorArguments) });

  for (const parent of directories) {
    const { entries, errorCode } = listDirectory(parent.realPath);
    if (errorCode)
      addFailure(parent.path, 'skill-part-unreadable', { path: parent.path || '.', cause: errorCode });
    for (const entry of entries) {
      if (isTemporaryName(entry.name)) continue;
      if (Math.max(files.length, directories.length, failures.length) >= SKILL_LIMITS.files) {
        addFailure('', 'skill-too-many-files', { limit: SKILL_LIMITS.files });
        return { files, emptyDirectories: [], excludedEntries, failures };
      }
      const path = parent.path ? `${parent.path}/${entry.name}` : entry.name;
      const realPath = joinChildPath(parent.realPath, entry.name);
      const reason = getExclusionReason(entry, realPath, path);
      const stats = reason ? undefined : tryLstat(realPath);
      if (reason) excludedEntries.push({ path, reason });
      else if (!stats) addFailure(path, 'skill-part-unreadable', { path, cause: 'ENOENT' });
      else if (stats.isDirectory()) directories.push({ path, realPath });
      else if (stats.size > SKILL_LIMITS.fileMb * MEGABYTE)
        addFailure(path, 'skill-part-too-large', { path, limit: SKILL_LIMITS.fileMb });
      else if (stats.size > remainingBytes)
        addFailure(path, 'skill-too-large', { limit: SKILL_LIMITS.totalMb });
      else {
        remainingBytes -= stats.size;
        files.push({ path, realPath, stats });
      }
    }
  }
  const emptyDirectories = findEmptyDirectories(
    directories.map(({ path }) => path),
    files.map(({ path }) => path),
  );
  return { files, emptyDirectories, excludedEntries, failures };
}

/** Returns the `directories` that contain none of `filePaths` and no other directory, sorted. */
export function findEmptyDirectories(directories: string[], filePaths: string[]): string[] {
  const ancestors = new Set(['']);
  for (const path of [...directories, ...filePaths])
    for (let parent = getParentId(path); !ancestors.has(parent); parent = getParentId(parent))
      ancestors.add(parent);
  return [...new Set(directories).difference(ancestors)].sort();
}

export type ListedFile = SkillListing['files'][number];

export function readListedFile({ path, realPath, stats }: ListedFile): Buffer {
  try {
    return readBytes(realPath, stats, SKILL_LIMITS.fileMb);
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    throw new AppError('skill-part-unreadable', { path, cause: error.reason.params?.cause ?? 'EIO' });
  }
}

export function readFiles(files: Pick<ListedFile, 'path' | 'realPath'>[]): Uint8Array[] {
  return files.map(({ path, realPath }) => {
    const stats = tryLstat(realPath);
    if (!stats) throw new AppError('skill-part-unreadable', { path, cause: 'ENOENT' });
    return readListedFile({ path, realPath, stats });
  });
}

/** Reads all files of a skill, sorted by path. Throws for the first entry that is unreadable or exceeds a limit. */
export function readSkillDirectory(directory: string) {
  const { files, emptyDirectories, excludedEntries, failures } = listSkillDirectory(directory);
  if (failures[0]) throw failures[0].error;
  const loadedFiles: SkillFiles = files.map((file) => ({
    path: file.path,
    mode: file.stats.mode & 0o777,
    bytes: readListedFile(file),
  }));
  return { files: loadedFiles.sort(compareByPath), emptyDirectories, excludedEntries };
}

export function compareByPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : 1;
}

export function isExecutable({ mode }: { mode: number }): boolean {
  return (mode & 0o100) !== 0;
}

/** Creates `directory` with `files`. Two paths that collide on this file system cause an error, not an overwrite. */
export function writeSkillDirectory(
  directory: string,
  files: SkillFiles,
  emptyDirectories: string[] = [],
): void {
  function resolveInside(relativePath: string): string {
    const path = join(directory, relativePath);
    if (!getRelativeSegments(directory, path)?.length)
      throw new AppError('install-path-invalid', { path: relativePath });
    return path;
  }
  mkdirSync(directory);
  const parentDirectories = new Set(files.map(({ path }) => dirname(resolveInside(path))));
  for (const path of [...emptyDirectories.map(resolveInside), ...parentDirectories])
    mkdirSync(path, { recursive: true });
  // Adds read and write permission for the owner only, so that a private file stays private.
  for (const { path, bytes, mode } of files)
    writeFileSync(resolveInside(path), bytes, { flag: 'wx', mode: (mode & 0o777 || 0o666) | 0o600 });
}
