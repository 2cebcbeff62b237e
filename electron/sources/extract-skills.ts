import { AppError } from '../../shared/domain/errors.ts';
import { getLastSegment, getParentId } from '../../shared/domain/ids.ts';
import type { ExcludedPath } from '../../shared/domain/sources.ts';
import {
  compareByPath,
  findEmptyDirectories,
  isFileManagerMetadata,
  SKILL_LIMITS,
  type SkillFiles,
} from '../library/skill-files.ts';
import { isCredentialPath } from '../platform/secrets/paths.ts';
import { isDependencyName, isTemporaryName, VENV_MARKER } from '../skills/dependency-directories.ts';
import { SKILL_FILE } from '../skills/skill-files.ts';
import { checkSize, SOURCE_LIMITS, validatePaths, type SourceEntry, type SourceListing } from './listing.ts';

export interface ExtractedSkill {
  /** The skill's directory in the source, or `''` for the source's root. */
  path: string;
  files: SkillFiles;
  /** Relative to the skill. */
  emptyDirectories: string[];
  excludedPaths: ExcludedPath[];
}

/** Groups a source's entries by outermost skill, and validates names and sizes before it reads any file. */
export async function extractSkills<Entry extends SourceEntry>({
  entries,
  directories = [],
  readEntries,
}: SourceListing<Entry>) {
  const skillDirectories = findSkillDirectories(entries);
  const groups = Map.groupBy(entries.toSorted(compareByPath), ({ path }) =>
    getPathPrefixes(path).find((prefix) => skillDirectories.has(prefix)),
  );
  const directoryGroups = Map.groupBy(directories, (path) =>
    getPathPrefixes(getParentId(path)).find((prefix) => skillDirectories.has(prefix)),
  );
  const skillAncestors = new Set([...skillDirectories].flatMap(getPathPrefixes));
  const excludedPaths = dedupeByPath(
    (groups.get(undefined) ?? []).map((entry) => describeOutsideEntry(entry, skillAncestors)),
  );
  const skills = [...groups].flatMap(([path, skillEntries]) =>
    path === undefined ? [] : [filterSkillEntries(path, skillEntries, directoryGroups.get(path))],
  );
  if (skills.length === 0) {
    const specialFile = excludedPaths.find(
      ({ path, reason }) => reason === 'special' && getLastSegment(path) === SKILL_FILE,
    );
    if (specialFile) throw new AppError('source-not-regular', { path: specialFile.path });
    const wrongCaseFile = excludedPaths.find(({ reason }) => reason === 'wrong-case');
    throw wrongCaseFile
      ? new AppError('source-wrong-case', { path: wrongCaseFile.path })
      : new AppError('source-empty');
  }

  const selectedEntries = skills.flatMap(({ includedEntries }) => includedEntries);
  checkLimits(selectedEntries, SOURCE_LIMITS);
  const contents = (await readEntries(selectedEntries)).values();
  const extractedSkills = skills.map(({ includedEntries, ...skill }): ExtractedSkill => ({
    ...skill,
    files: includedEntries.map(({ path, mode }) => ({
      path: getRelativePath(skill.path, path),
      mode,
      bytes: contents.next().value ?? new Uint8Array(),
    })),
  }));
  return { skills: extractedSkills, excludedPaths };
}

const getRelativePath = (directory: string, path: string) =>
  directory ? path.slice(directory.length + 1) : path;

/** Returns `''`, every ancestor of `path`, and `path` itself. */
function getPathPrefixes(path: string): string[] {
  return ['', ...[...`${path}/`.matchAll(/\//g)].map(({ index }) => path.slice(0, index))];
}

function findSkillDirectories(entries: SourceEntry[]): Set<string> {
  const skillFiles = entries.filter(({ path, reason }) => !reason && getLastSegment(path) === SKILL_FILE);
  const isIgnored = (name: string) => isDependencyName(name) || isTemporaryName(name);
  return new Set(
    skillFiles.map(({ path }) => getParentId(path)).filter((path) => !path.split('/').some(isIgnored)),
  );
}

function getExclusionReason(path: string): ExcludedPath['reason'] | undefined {
  const name = getLastSegment(path);
  if (name === '__MACOSX' || isFileManagerMetadata(name) || isTemporaryName(name)) return 'clutter';
  if (isDependencyName(name)) return 'dependency';
  return isCredentialPath(path) ? 'secret' : undefined;
}

function filterSkillEntries<Entry extends SourceEntry>(
  directory: string,
  entries: Entry[],
  directories: string[] = [],
) {
  const paths = new Set(entries.map(({ path }) => getRelativePath(directory, path)));
  const exclusionsByPath = new Map<string, ExcludedPath | undefined>([['', undefined]]);

  /** Returns the outermost excluded ancestor of `path`, or `path` itself if only it is excluded. */
  function findExclusion(path: string): ExcludedPath | undefined {
    if (!exclusionsByPath.has(path)) {
      const reason = paths.has(`${path}/${VENV_MARKER}`) ? 'dependency' : getExclusionReason(path);
      exclusionsByPath.set(path, findExclusion(getParentId(path)) ?? (reason && { path, reason }));
    }
    return exclusionsByPath.get(path);
  }

  const includedEntries: Entry[] = [];
  const excludedPaths: ExcludedPath[] = [];
  for (const entry of entries) {
    const path = getRelativePath(directory, entry.path);
    const exclusion = findExclusion(path) ?? (entry.reason && { path, reason: entry.reason });
    if (exclusion?.reason === 'unreadable')
      throw new AppError('source-unreadable', { path: entry.path, cause: 'EACCES' });
    if (exclusion) excludedPaths.push(exclusion);
    else includedEntries.push(entry);
  }
  checkLimits(includedEntries, SKILL_LIMITS);
  const emptyDirectories = findEmptyDirectories(
    directories.map((path) => getRelativePath(directory, path)).filter((path) => !findExclusion(path)),
    includedEntries.map(({ path }) => getRelativePath(directory, path)),
  );
  validatePaths([
    ...includedEntries.map(({ path }) => (directory ? getRelativePath(getParentId(directory), path) : path)),
    ...emptyDirectories.map((path) => (directory ? `${getLastSegment(directory)}/${path}` : path)),
  ]);
  return { path: directory, includedEntries, emptyDirectories, excludedPaths: dedupeByPath(excludedPaths) };
}

/**
 * Reports an entry outside all skills by its outermost ancestor that contains no skill, or by its own path if it may
 * have been intended as a skill.
 */
function describeOutsideEntry({ path, reason }: SourceEntry, skillAncestors: Set<string>): ExcludedPath {
  const prefixes = getPathPrefixes(path).slice(1);
  const outermostPath = prefixes.find((prefix) => !skillAncestors.has(prefix)) ?? path;
  const isIgnored = prefixes.some((prefix) => getExclusionReason(prefix));
  if (!isIgnored && reason && reason !== 'dependency') return { path, reason };
  if (!isIgnored && getLastSegment(path).toLowerCase() === SKILL_FILE.toLowerCase())
    return { path, reason: 'wrong-case' };
  return { path: outermostPath, reason: getExclusionReason(outermostPath) ?? 'outside' };
}

function dedupeByPath(excludedPaths: ExcludedPath[]): ExcludedPath[] {
  return [...new Map(excludedPaths.map((excludedPath) => [excludedPath.path, excludedPath])).values()];
}

function checkLimits(entries: SourceEntry[], limits: { files: number; totalMb: number }): void {
  const firstExcessEntry = entries[limits.files];
  if (firstExcessEntry)
    throw new AppError('source-too-many', { path: firstExcessEntry.path, limit: limits.files });
  let totalSize = 0;
  for (const { path, size } of entries) {
    checkSize(path, size, SKILL_LIMITS.fileMb);
    checkSize(path, (totalSize += size), limits.totalMb);
  }
}
