import { join } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { getLastSegment } from '../../shared/domain/ids.ts';
import {
  readLinkTarget,
  joinChildPath,
  listDirectory,
  tryRealPath,
  getRelativeSegments,
  tryLstat,
} from '../platform/file-system.ts';
import { findContainingSkills } from '../skills/lookup.ts';
import {
  isBuiltIn,
  listFixedRoots,
  resolveCandidates,
  findBaseCandidate,
  type ScanContext,
} from '../skills/roots.ts';
import {
  parseId,
  isOutsideWholeDirectorySkill,
  resolveNameOnDisk,
  findTopLevelSkill,
} from '../skills/resolve.ts';

/** The location of an id on disk. */
export interface SkillLocation {
  id: string;
  topLevelId: string;
  rootId: string;
  /** The real path of the top-level skill's directory. */
  directory: string;
  /** The top-level skill's path in its root, which may be a link. */
  entry: string;
  /** A real path inside `directory`, which need not exist. For a skill id, it is that skill's directory. */
  path: string;
  linked: boolean;
  /** Whether the skill is an entire workspace or repo. */
  isWholeDirectory: boolean;
  writable: boolean;
}

/** Throws unless `requestedId` is in a top-level skill, enabled or not, and no symbolic link points outside it. */
export function locateId(context: ScanContext, requestedId: string): SkillLocation {
  const id = parseId(requestedId);
  const topLevelSkill = findTopLevelSkill(context, id);
  if (!topLevelSkill || id.includes('\0')) throw new AppError('skill-unknown', { ids: requestedId });

  const { directory, rootId, linked } = topLevelSkill;
  const names = id.split('/').slice(topLevelSkill.id.split('/').length);
  const path = names.reduce(resolveChild, directory);
  const segments = getRelativeSegments(directory, path);
  if (!segments) throw new AppError('skill-link-leaves');
  if (isOutsideWholeDirectorySkill(context, topLevelSkill, segments))
    throw new AppError('skill-unknown', { ids: requestedId });

  const root = linked && (resolveCandidates(context, [rootId])[0] ?? findBaseCandidate(context, rootId));
  return {
    id: [topLevelSkill.id, ...names].join('/'),
    topLevelId: topLevelSkill.id,
    rootId,
    directory,
    entry: root ? join(root.path, getLastSegment(topLevelSkill.id)) : directory,
    path,
    linked,
    isWholeDirectory: topLevelSkill.id === rootId,
    writable: !isBuiltIn(context, directory),
  };
}

/** Returns an id of the top-level skill at the real path `directory`, if this workspace has one. */
export function findSkillId(context: ScanContext, directory: string): string | undefined {
  const [skill] = findContainingSkills(context, [directory]);
  if (skill?.directory === directory) return skill.id;
  return listUserLinks(context, directory)[0];
}

/** Returns the ids of the symbolic links to `directory` in the user roots. */
export function listUserLinks(context: ScanContext, directory: string): string[] {
  return listFixedRoots(context).flatMap(({ id, path }) =>
    listDirectory(path)
      .entries.filter((entry) => entry.isSymbolicLink() && tryRealPath(join(path, entry.name)) === directory)
      .map(({ name }) => `${id}/${name}`),
  );
}

function resolveChild(directory: string, name: string): string {
  const path = joinChildPath(directory, resolveNameOnDisk(directory, name));
  const realPath = tryRealPath(path);
  // Writing through a dangling link would create its target, which may be outside the skill.
  if (!realPath && tryLstat(path))
    throw new AppError('link-dangling', { path: name, target: readLinkTarget(path) });
  return realPath ?? path;
}

export function requireWritable(location: SkillLocation): SkillLocation {
  if (!location.writable) throw new AppError('skill-read-only');
  return location;
}

/** Throws unless `location` is a top-level skill that can be removed, moved or replaced. */
export function requireMovable(location: SkillLocation): SkillLocation {
  if (location.id !== location.topLevelId)
    throw new AppError('skill-not-top-level', { id: location.topLevelId });
  if (location.isWholeDirectory) throw new AppError('skill-whole-folder');
  // A link to a built-in skill belongs to the user, although its target is read-only.
  return location.linked ? location : requireWritable(location);
}
