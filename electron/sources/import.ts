import { join } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import type { FileChange, FileDiff } from '../../shared/domain/history.ts';
import { foldName, normalizeId, getLastSegment } from '../../shared/domain/ids.ts';
import type { Destination } from '../../shared/domain/skills.ts';
import { dedupeByDirectoryName, type ImportStatus } from '../../shared/domain/sources.ts';
import { findDestination, type Authoring } from '../library/authoring.ts';
import { computeFileDiff } from '../library/file-diff.ts';
import {
  compareByPath,
  isExecutable,
  listSkillDirectory,
  readListedFile,
  type SkillFile,
} from '../library/skill-files.ts';
import {
  computeDigest,
  isDirectory,
  listDirectory,
  tryRealPath,
  getFileStamp,
  tryLstat,
} from '../platform/file-system.ts';
import { SKILL_FILE } from '../skills/skill-files.ts';
import { isLoadable } from './preview.ts';
import type { SourceSkill } from './read-source.ts';

/** Selects the skills that match `names` by source path or else by directory name. Empty `names` selects all. */
export function selectSkills(skills: SourceSkill[], names: string[]): SourceSkill[] {
  if (names.length === 0) return skills;
  const selectedSkills = new Set(
    names.flatMap((name) => {
      const pathMatches = skills.filter(({ path }) => path === normalizeId(name.replaceAll('\\', '/')));
      const matches =
        pathMatches.length > 0
          ? pathMatches
          : skills.filter(({ directoryName }) => foldName(directoryName) === foldName(name));
      if (matches.length === 0) throw new AppError('import-unknown', { name });
      return matches;
    }),
  );
  return skills.filter((skill) => selectedSkills.has(skill));
}

/** Removes identical copies, which collections keep for several agents. Throws if copies with one name differ. */
export function dedupeSkills(skills: SourceSkill[]): SourceSkill[] {
  for (const [firstCopy, ...otherCopies] of Map.groupBy(skills, ({ directoryName }) =>
    foldName(directoryName),
  ).values()) {
    const differentCopy = firstCopy && otherCopies.find((skill) => !haveSameFiles(firstCopy, skill));
    if (differentCopy)
      throw new AppError('import-same-name', { other: firstCopy.path, path: differentCopy.path });
  }
  return dedupeByDirectoryName(skills);
}

function haveSameFiles({ files }: SourceSkill, { files: otherFiles }: SourceSkill): boolean {
  return (
    files.length === otherFiles.length &&
    files.every(
      ({ path, bytes }, index) =>
        otherFiles[index]?.path === path && Buffer.compare(otherFiles[index].bytes, bytes) === 0,
    )
  );
}

/** Opens the root `rootId` for comparison with a source's skills. Nothing is written before `installSkills`. */
export async function openImportTarget(authoring: Authoring, rootId: string) {
  const root = await findDestination(authoring.skills.getContext(), rootId);
  const names = listDirectory(root.path).entries.map(({ name }) => name);
  const namesByFoldedName = new Map(names.map((name) => [foldName(name), name]));
  const exactNames = new Set(names);
  // `meals` updates `Meals` on every platform, not only on case-insensitive file systems.
  const getTargetName = ({ directoryName: name }: SourceSkill) =>
    exactNames.has(name) ? name : (namesByFoldedName.get(foldName(name)) ?? name);
  const getStatus = (skill: SourceSkill) => computeStatus(authoring, root, getTargetName(skill), skill);

  async function getStatuses(skills: SourceSkill[]): Promise<ImportStatus[]> {
    const statuses: ImportStatus[] = [];
    for (const skill of skills) statuses.push(await getStatus(skill));
    return statuses;
  }

  return {
    getStatuses,

    /** Returns a function that diffs a file from the installed copy to the source's. */
    createDiffer(skill: SourceSkill): (file: string) => FileDiff {
      const { files } = listSkillDirectory(join(root.path, getTargetName(skill)));
      return (file) => {
        const installedFile = files.find(({ path }) => path === file);
        return computeFileDiff(
          installedFile && readListedFile(installedFile),
          skill.files.find(({ path }) => path === file)?.bytes,
        );
      };
    },

    /** Installs atomically. Throws `import-stale` if a `fingerprint`, from the status shown to the user, is out of date. */
    async installSkills(selections: { skill: SourceSkill; fingerprint: string }[]): Promise<void> {
      const currentEntries = [];
      for (const entry of selections) currentEntries.push({ ...entry, status: await getStatus(entry.skill) });
      const skillsToInstall = currentEntries.flatMap(
        ({ skill, fingerprint, status: { id, state, fingerprint: currentFingerprint } }) => {
          if (currentFingerprint !== fingerprint) throw new AppError('import-stale', { id });
          if (state === 'blocked') throw new AppError('import-blocked', { id });
          if (state === 'update' && !isLoadable(skill.files)) throw new AppError('import-unloadable', { id });
          return state === 'same' ? [] : [{ ...skill, directoryName: getLastSegment(id), state }];
        },
      );
      if (skillsToInstall.length === 0) return;
      const replace = skillsToInstall.some(({ state }) => state === 'update');
      await authoring.installSkills(await authoring.ensureRoot(rootId), skillsToInstall, { replace });
    },
  };
}

async function computeStatus(
  { bulkFiles }: Authoring,
  root: Destination,
  name: string,
  { files, emptyDirectories }: SourceSkill,
): Promise<ImportStatus> {
  const entry = join(root.path, name);
  const stats = tryLstat(entry);
  const baseStatus = {
    id: `${root.id}/${name}`,
    changes: [],
    localOnly: [],
    linked: stats?.isSymbolicLink() ?? false,
  };
  if (!stats) return { ...baseStatus, state: 'new', fingerprint: '' };
  const directory = tryRealPath(entry);
  if (!directory || !isReplaceable(root, directory))
    return { ...baseStatus, state: 'blocked', fingerprint: 'blocked' };

  const installedListing = listSkillDirectory(directory);
  const incomingFiles = new Map(files.map((file) => [file.path, file]));
  const changes: FileChange[] = [];
  const comparableFiles = installedListing.files.filter(({ path, stats: installedStats }) => {
    const file = incomingFiles.get(path);
    return file?.bytes.length === installedStats.size && hasSameMode(file, installedStats);
  });
  const contents = await bulkFiles.readFiles(
    comparableFiles.map(({ path, realPath }) => ({ path, realPath })),
  );
  const installedContents = new Map(comparableFiles.map(({ path }, index) => [path, contents[index]]));
  for (const { path } of installedListing.files) {
    const [file, installedBytes] = [incomingFiles.get(path), installedContents.get(path)];
    incomingFiles.delete(path);
    const isUnchanged = file && installedBytes && Buffer.compare(installedBytes, file.bytes) === 0;
    if (!isUnchanged) changes.push({ path, kind: file ? 'changed' : 'removed' });
  }
  for (const path of incomingFiles.keys()) changes.push({ path, kind: 'added' });
  for (const path of emptyDirectories)
    if (!isDirectory(join(directory, path))) changes.push({ path: `${path}/`, kind: 'added' });

  const unversionedEntries = [
    ...installedListing.excludedEntries.filter(({ reason }) => reason !== 'clutter'),
    ...installedListing.failures,
  ];
  const localOnly = unversionedEntries.map(({ path }) => path || '…');
  const stamps = installedListing.files.map((file) => [file.path, getFileStamp(file.stats)]);
  return {
    ...baseStatus,
    state: changes.length > 0 ? 'update' : 'same',
    changes: changes.sort(compareByPath),
    localOnly,
    fingerprint: computeDigest(JSON.stringify([directory, stamps, localOnly])),
  };
}

/** Whether `directory` is a skill or is empty. A repo that is a whole-directory skill is never replaceable. */
function isReplaceable(root: Destination, directory: string): boolean {
  const { entries, errorCode } = listDirectory(directory);
  const containsEntry = (entryName: string) =>
    entries.some(({ name }) => foldName(name) === foldName(entryName));
  if (errorCode || (root.id === 'workspace' && containsEntry('.git'))) return false;
  return entries.length === 0 || containsEntry(SKILL_FILE);
}

/** Windows has no executable bit. */
function hasSameMode(a: Pick<SkillFile, 'mode'>, b: Pick<SkillFile, 'mode'>): boolean {
  return process.platform === 'win32' || isExecutable(a) === isExecutable(b);
}
