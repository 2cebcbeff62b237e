import { basename, dirname, join, sep } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import type { RemovedSkill } from '../../shared/domain/history.ts';
import { getLastSegment, getParentId } from '../../shared/domain/ids.ts';
import { isDependencyName } from '../skills/dependency-directories.ts';
import { tryRealPath, getRelativeSegments, tryLstat } from '../platform/file-system.ts';
import {
  listFixedRoots,
  isBuiltIn,
  resolveCandidates,
  findRepo,
  getWorkspaceCandidate,
  type ScanContext,
} from '../skills/roots.ts';
import { parseId, resolveNameOnDisk } from '../skills/resolve.ts';
import { scanWorkspace } from '../skills/workspace-scan.ts';
import type { Backup } from '../store/backups.ts';
import type { Authoring } from './authoring.ts';
import { locateDeletedEntry } from './entries.ts';
import { findSkillId, requireMovable, type SkillLocation } from './skill-location.ts';
import { applySkillMutation } from './skill-mutation.ts';

type RootEntry = Pick<SkillLocation, 'id' | 'entry' | 'linked'>;

/** Removes a top-level skill from its root and backs it up in full. For a linked skill, only the link is removed. */
export async function removeSkill(authoring: Authoring, requestedId: string) {
  const { id, entry, linked } = await locateRemovable(authoring, requestedId);
  const backupId = (await applySkillMutation(authoring, { kind: 'remove', from: { id, entry } })) ?? '';
  return { id, backupId, linked };
}

async function locateRemovable({ locateId, skills }: Authoring, requestedId: string): Promise<RootEntry> {
  try {
    return requireMovable(locateId(requestedId));
  } catch (error) {
    const unloadedEntry =
      error instanceof AppError && (await findUnloadedEntry(skills.getContext(), parseId(requestedId)));
    if (!unloadedEntry) throw error;
    return unloadedEntry;
  }
}

/** Finds an entry of a root that is not a loadable skill, such as a directory whose `SKILL.md` is too large. */
async function findUnloadedEntry(context: ScanContext, id: string): Promise<RootEntry | undefined> {
  const { roots, problems } = await scanWorkspace(context);
  const root = roots.find(({ candidate }) => candidate.id === getParentId(id))?.candidate;
  const parent = root ?? resolveCandidates(context, [getParentId(id)])[0];
  if (!parent || isBuiltIn(context, parent.path)) return undefined;
  const name = resolveNameOnDisk(parent.path, getLastSegment(id));
  const entry = join(parent.path, name);
  const stats = tryLstat(entry);
  if (!stats || dirname(entry) !== parent.path || isDependencyName(name) || findRepo(parent, name))
    return undefined;
  // A personal directory with an unrelated `SKILL.md`, such as Downloads, is reported as a problem but is not a skill.
  if (context.specialDirectories.isPersonal(tryRealPath(entry) ?? entry)) return undefined;
  if (roots.some(({ candidate }) => getRelativeSegments(entry, candidate.path))) return undefined;
  // A workspace or repo also holds the project's own files. There, and where the failure to load is why the parent is
  // not a root, only an entry that the scan reports as a problem qualifies.
  const isRemovable = (root && root.depth !== 0) || problems.some((problem) => problem.id === id);
  return isRemovable ? { id, entry, linked: stats.isSymbolicLink() } : undefined;
}

/** Lists the backups that belong to this workspace's roots, newest first. */
export function listRemovedSkills(authoring: Authoring): RemovedSkill[] {
  const getIds = createBackupIdResolver(authoring);
  return authoring.backups.listBackups().flatMap((backup) => {
    const { id: backupId, entry, reason, link, at } = backup;
    const [id] = getIds(backup);
    return id
      ? [{ backupId, id, reason, linked: link !== null, isPathOccupied: Boolean(tryLstat(entry)), at }]
      : [];
  });
}

export function getLatestBackup(authoring: Authoring, requestedId: string): Backup {
  const [getIds, id] = [createBackupIdResolver(authoring), parseId(requestedId).normalize()];
  const backup = authoring.backups
    .listBackups()
    .find((candidate) => getIds(candidate).some((entryId) => entryId.normalize() === id));
  if (!backup) throw new AppError('copy-none', { id: requestedId });
  return backup;
}

/**
 * Restores the backup of a skill or entry to its original path. If that path is occupied, it throws unless `replace`
 * is set, in which case the existing entry is backed up and `replaced` is the id of that backup.
 */
export async function restoreSkill(authoring: Authoring, backupId: string, { replace = false } = {}) {
  const backup = authoring.backups.getBackup(backupId);
  const [id] = createBackupIdResolver(authoring)(backup);
  if (!id) throw new AppError('copy-gone');
  const from = backup.pathSuffix === null ? { id, entry: backup.entry } : locateDeletedEntry(authoring, id);
  return {
    id,
    replacedBackupId: await applySkillMutation(authoring, { kind: 'restore', from, backup, replace }),
  };
}

/** Returns a function that lists a backup's ids in this workspace. An entry has none while its skill is removed. */
function createBackupIdResolver({ skills, store }: Authoring): (backup: Backup) => string[] {
  const context = skills.getContext();
  return ({ entry, skillKey, pathSuffix }) => {
    if (pathSuffix === null || skillKey === null) return getEntryIds(context, entry);
    const skill = store.skills.get(skillKey);
    const skillId = skill?.removalId === null && findSkillId(context, skill.directory);
    return skillId ? [skillId + pathSuffix.replaceAll(sep, '/')] : [];
  };
}

/** Derives the ids from the path only, because a directory may stop being a root when its last skill is removed. */
function getEntryIds(context: ScanContext, entry: string): string[] {
  const roots = listFixedRoots(context).filter(({ path }) => path === dirname(entry));
  const ids = roots.map(({ id }) => `${id}/${basename(entry)}`);
  const workspace = getWorkspaceCandidate(context);
  const [firstSegment, ...remainingSegments] = getRelativeSegments(workspace.path, entry) ?? [];
  if (firstSegment === undefined) return ids;
  const repo = remainingSegments.length > 0 && findRepo(workspace, firstSegment);
  return [...ids, [repo ? repo.id : `${workspace.id}/${firstSegment}`, ...remainingSegments].join('/')];
}
