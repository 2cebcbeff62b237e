import type { Stats } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { isWithin, normalizeId, getParentId } from '../../shared/domain/ids.ts';
import {
  joinChildPath,
  listDirectory,
  tryRealPath,
  getRelativeSegments,
  tryLstat,
} from '../platform/file-system.ts';
import { isSecretPath } from '../platform/secrets/paths.ts';
import { isDependencyDirectory, isDependencyName } from './dependency-directories.ts';
import { findChildSkill, findWholeDirectorySkill, type DiscoveredSkill } from './directory-scan.ts';
import type { SkillMetadata } from './frontmatter/parse.ts';
import {
  isHidden,
  isRootByName,
  getChildCandidate,
  findRepo,
  findBaseCandidate,
  findSearchableChild,
  getWorkspaceCandidate,
  type ScanContext,
  type RootCandidate,
} from './roots.ts';
import { SKILL_FILE } from './skill-files.ts';

/** A top-level skill, or an entry inside one. */
export interface ResolvedTarget {
  id: string;
  topLevelSkill: DiscoveredSkill;
  /** The real path of the skill's directory, or of the file. */
  path: string;
  stats: Stats;
  /** Present for a skill, top-level or nested. */
  metadata?: SkillMetadata;
}

/** Far deeper than any scan lists. Resolving a path takes at least quadratic time in its depth. */
const MAX_ID_DEPTH = 100;

export function parseId(input: string): string {
  const id = normalizeId(input.replaceAll(sep, '/'));
  if (id.split('/').length > MAX_ID_DEPTH) throw new AppError('skill-id-too-deep', { limit: MAX_ID_DEPTH });
  return id;
}

/** Returns the top-level skill, enabled or not, that would contain the normalized `id`. Lists no root. */
export function findTopLevelSkill(context: ScanContext, id: string): DiscoveredSkill | undefined {
  const baseCandidate = findBaseCandidate(context, id);
  if (!baseCandidate) return undefined;
  let candidate: RootCandidate | undefined = baseCandidate;
  for (const input of getIdSegmentsBelow(baseCandidate.id, id)) {
    if (!candidate) break;
    const name = resolveNameOnDisk(candidate.path, input);
    const path = joinChildPath(candidate.path, name);
    const isLink = tryLstat(path)?.isSymbolicLink() ?? false;
    // On a case-insensitive file system, a different case would bypass the skill's enablement.
    const skill = (isLink || tryRealPath(path) === path) && findChildSkill(context, candidate, name, isLink);
    if (skill) return skill;
    candidate = findSearchableChild(context, candidate, name);
  }
  return findWholeDirectorySkill(context, baseCandidate);
}

/** Resolves the normalized `id` inside `topLevelSkill`. Throws if the entry exists but is withheld. */
export function resolveTarget(
  context: ScanContext,
  topLevelSkill: DiscoveredSkill,
  id: string,
): ResolvedTarget | undefined {
  const names = id.split('/').slice(topLevelSkill.id.split('/').length);
  const unresolvedPath = names.reduce(
    (parent, name) => joinChildPath(parent, resolveNameOnDisk(parent, name)),
    topLevelSkill.directory,
  );
  const path = tryRealPath(unresolvedPath);
  const stats = path === undefined ? undefined : tryLstat(path);
  if (path === undefined || !stats || isHidden(context, path)) return undefined;

  const segments = getRelativeSegments(topLevelSkill.directory, path);
  if (!segments) throw new AppError('skill-link-leaves');
  if (isOutsideWholeDirectorySkill(context, topLevelSkill, segments)) return undefined;
  if (isWithheld(topLevelSkill.directory, names) || isWithheld(topLevelSkill.directory, segments))
    throw new AppError('skill-file-withheld');

  const fullId = [topLevelSkill.id, ...names].join('/');
  if (stats.isDirectory())
    return { id: fullId, topLevelSkill, path, stats, metadata: context.files.getMetadata(path) };
  // A link to `../other/SKILL.md` in a body refers to that skill.
  const isSkillFile = basename(path) === SKILL_FILE && !tryLstat(unresolvedPath)?.isSymbolicLink();
  const metadata = isSkillFile ? context.files.getMetadata(dirname(path)) : undefined;
  if (!metadata) return { id: fullId, topLevelSkill, path, stats };
  return { id: getParentId(fullId), topLevelSkill, path: dirname(path), stats, metadata };
}

/**
 * Whether `segments` enters a repo, root or skill below a whole-directory skill, which does not serve those.
 * The first `checkedCount` segments are known not to.
 */
export function isOutsideWholeDirectorySkill(
  context: ScanContext,
  topLevelSkill: { directory: string },
  segments: string[],
  checkedCount = 0,
): boolean {
  let candidate = findWholeDirectoryCandidate(context, topLevelSkill.directory);
  for (const [index, name] of segments.entries()) {
    if (!candidate) return false;
    if (findRepo(candidate, name)) return true;
    candidate = getChildCandidate(candidate, name);
    if (index < checkedCount) continue;
    if (!tryLstat(candidate.path)?.isDirectory() || isDependencyDirectory(candidate.path)) return false;
    if (context.specialDirectories.isExcluded(candidate.path)) return true;
    if (
      isRootByName(candidate) ||
      context.files.getMetadata(candidate.path) ||
      hasChildSkills(context, candidate)
    )
      return true;
  }
  return false;
}

/** Compares directories and not ids, since a symbolic link in a user root may point to the workspace or a repo. */
function findWholeDirectoryCandidate(context: ScanContext, directory: string): RootCandidate | undefined {
  const workspace = getWorkspaceCandidate(context);
  if (directory === workspace.path) return workspace;
  return dirname(directory) === workspace.path ? findRepo(workspace, basename(directory)) : undefined;
}

function hasChildSkills(context: ScanContext, candidate: RootCandidate): boolean {
  return listDirectory(candidate.path).entries.some(
    (entry) => !entry.isFile() && findChildSkill(context, candidate, entry.name, entry.isSymbolicLink()),
  );
}

/** Whether the path `names` below `directory` includes a secret file, or a dependency or VCS directory. */
export function isWithheld(directory: string, names: string[]): boolean {
  if (isSecretPath(names.join('/'))) return true;
  return names.some(
    (name, index) =>
      isDependencyName(name) || isDependencyDirectory(join(directory, ...names.slice(0, index + 1))),
  );
}

function getIdSegmentsBelow(ancestor: string, id: string): string[] {
  return isWithin(id, ancestor) ? id.slice(ancestor.length).split('/').slice(1) : [];
}

/**
 * Returns the Unicode normalization of `name` that exists on disk. Input is usually NFC, and macOS may store
 * NFD.
 */
export function resolveNameOnDisk(directory: string, name: string): string {
  const variants = new Set([name, name.normalize('NFC'), name.normalize('NFD')]);
  if (variants.size === 1) return name;
  const existingVariants = [...variants].filter((variant) => tryLstat(joinChildPath(directory, variant)));
  if (existingVariants.length < 2) return existingVariants[0] ?? name;
  // macOS resolves every variant, so only the listing shows which one is stored.
  const { entries } = listDirectory(directory);
  return existingVariants.find((variant) => entries.some((entry) => entry.name === variant)) ?? name;
}
