import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import type { EntryKind } from '../../shared/domain/skills.ts';
import { AppError } from '../../shared/domain/errors.ts';
import { foldName, getLastSegment, getParentId } from '../../shared/domain/ids.ts';
import { isDependencyName } from '../skills/dependency-directories.ts';
import {
  joinChildPath,
  isDirectory,
  listDirectory,
  getRelativeSegments,
  tryLstat,
} from '../platform/file-system.ts';
import { SKILL_FILE } from '../skills/skill-files.ts';
import {
  parseId,
  isOutsideWholeDirectorySkill,
  resolveNameOnDisk,
  findTopLevelSkill,
} from '../skills/resolve.ts';
import { instantiateTemplate } from './create.ts';
import type { Authoring } from './authoring.ts';
import { requireWritable } from './skill-location.ts';
import { applySkillMutation, type MutationTarget } from './skill-mutation.ts';
import { validateEntryName } from './names.ts';
import { withChangeError, assertNameAvailable } from './placement.ts';

/** A file, directory or link inside a skill. It need not exist yet. */
interface Entry {
  id: string;
  /** The real path of the top-level skill's directory. */
  skillDirectory: string;
  /** For a symbolic link, the path of the link and not of its target. */
  path: string;
  /** Relative to `skillDirectory`, with `/` separators. */
  relativePath: string;
  isWholeDirectory: boolean;
}

function resolveEntry(authoring: Authoring, requestedId: string): Entry {
  if (requestedId.replaceAll(sep, '/').split('/').includes('..')) throw new AppError('entry-outside');
  const id = parseId(requestedId);
  const context = authoring.skills.getContext();
  const topLevelSkill = findTopLevelSkill(context, id);
  if (topLevelSkill?.id === id) throw new AppError('entry-is-skill');
  const parent = requireWritable(authoring.locateId(getParentId(id)));
  const path = joinChildPath(parent.path, resolveNameOnDisk(parent.path, getLastSegment(id)));
  const segments = getRelativeSegments(parent.directory, path) ?? [];
  if (!topLevelSkill || isOutsideWholeDirectorySkill(context, topLevelSkill, segments))
    throw new AppError('entry-outside');
  const dependencyName = segments.find(isDependencyName);
  if (dependencyName) throw new AppError('entry-name-ignored', { name: dependencyName });
  return {
    id,
    skillDirectory: parent.directory,
    path,
    relativePath: segments.join('/'),
    isWholeDirectory: parent.isWholeDirectory,
  };
}

function resolveExistingEntry(authoring: Authoring, id: string): Entry {
  const entry = resolveEntry(authoring, id);
  if (!tryLstat(entry.path)) throw new AppError('entry-missing', { name: entry.relativePath });
  if (foldName(entry.relativePath) === foldName(SKILL_FILE) && isSkillFile(entry))
    throw new AppError('entry-skill-file');
  if (entry.isWholeDirectory && containsRoot(authoring, entry)) throw new AppError('entry-outside');
  return entry;
}

/** Whether the directory at `path`, in a whole-directory skill, contains a root at any depth. */
function containsRoot(authoring: Authoring, { skillDirectory, path }: Entry): boolean {
  const context = authoring.skills.getContext();
  const searchForRoot = (currentPath: string): boolean =>
    isOutsideWholeDirectorySkill(
      context,
      { directory: skillDirectory },
      getRelativeSegments(skillDirectory, currentPath) ?? [],
    ) ||
    listDirectory(currentPath).entries.some(
      (child) =>
        child.isDirectory() &&
        !isDependencyName(child.name) &&
        searchForRoot(joinChildPath(currentPath, child.name)),
    );
  return tryLstat(path)?.isDirectory() === true && searchForRoot(path);
}

/** Compares inodes, because `skill.md` is `SKILL.md` only on a case-insensitive file system. */
function isSkillFile({ skillDirectory, path }: Entry): boolean {
  return tryLstat(path)?.ino === tryLstat(join(skillDirectory, SKILL_FILE))?.ino;
}

/** Validates every segment of `path` that doesn't exist yet, before anything is created. */
function validateNewPath({ path }: Entry, renamedPath?: string): void {
  let firstNewPath = path;
  validateEntryName(basename(firstNewPath));
  while (!tryLstat(dirname(firstNewPath))) {
    firstNewPath = dirname(firstNewPath);
    validateEntryName(basename(firstNewPath));
  }
  if (!isDirectory(dirname(firstNewPath)))
    throw new AppError('entry-below-file', { name: basename(dirname(firstNewPath)) });
  assertNameAvailable(firstNewPath, firstNewPath === path ? renamedPath : undefined);
}

/** Creates the entry and any missing parent directories, and returns its id. */
export async function createEntry(authoring: Authoring, id: string, kind: EntryKind): Promise<string> {
  const entry = resolveEntry(authoring, id);
  const { skillDirectory, path } = entry;
  validateNewPath(entry);
  authoring.history.recordVersion(skillDirectory, 'outside');
  await withChangeError(path, async () => {
    mkdirSync(dirname(path), { recursive: true });
    if (kind === 'skill')
      return instantiateTemplate(authoring, path, { template: 'minimal', description: '' }, skillDirectory);
    if (kind === 'file') writeFileSync(path, '', { flag: 'wx' });
    else mkdirSync(path);
    // A draft remains at `path` if an earlier file there was deleted externally.
    authoring.store.skills.detach(path, randomUUID());
    authoring.history.recordVersion(skillDirectory, 'create');
  });
  return entry.id;
}

const toMutationTarget = ({ id, path, skillDirectory }: Entry): MutationTarget => ({
  id,
  entry: path,
  skillDirectory,
});

/** Renames or moves the entry `id` to `newId` within its skill, and returns the normalized new id. */
export async function moveEntry(authoring: Authoring, id: string, newId: string): Promise<string> {
  const [source, target] = [resolveExistingEntry(authoring, id), resolveEntry(authoring, newId)];
  if (target.skillDirectory !== source.skillDirectory) throw new AppError('entry-outside');
  if (target.path === source.path) return source.id;
  if (target.relativePath.startsWith(`${source.relativePath}/`)) throw new AppError('entry-into-itself');
  validateNewPath(target, source.path);
  await applySkillMutation(authoring, {
    kind: 'move',
    from: toMutationTarget(source),
    to: toMutationTarget(target),
  });
  return target.id;
}

/** Moves the entry to a complete backup, and returns the id of that backup. */
export async function deleteEntry(authoring: Authoring, id: string): Promise<string> {
  const from = toMutationTarget(resolveExistingEntry(authoring, id));
  return (await applySkillMutation(authoring, { kind: 'remove', from })) ?? '';
}

/** Resolves the id of a deleted entry. Throws if its path now resolves outside its skill. */
export function locateDeletedEntry(authoring: Authoring, id: string): MutationTarget {
  return toMutationTarget(resolveEntry(authoring, id));
}
