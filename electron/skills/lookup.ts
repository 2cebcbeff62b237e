import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { LoadSource } from '../../shared/domain/chat.ts';
import { AppError } from '../../shared/domain/errors.ts';
import { foldName, getLastSegment, isWithin } from '../../shared/domain/ids.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { getRelativeSegments, computeDigest } from '../platform/file-system.ts';
import type { DiscoveredSkill } from './directory-scan.ts';
import type { SkillMetadata } from './frontmatter/parse.ts';
import { listDistinctSkills, getCacheKey, isSkillEnabled } from './library-builder.ts';
import { listChildren } from './reader.ts';
import { parseId, resolveTarget, findTopLevelSkill, type ResolvedTarget } from './resolve.ts';
import { isHidden, listFixedRoots, findRepo, getWorkspaceCandidate, type ScanContext } from './roots.ts';
import { SKILL_FILE, MAX_FILE_MB, readBytes } from './skill-files.ts';
import type { NamedSkill } from './skill-tree.ts';
import { isEvalsPath, listUserOnlyAncestors } from './visibility.ts';
import { scanEnabledRoots, type WorkspaceScan } from './workspace-scan.ts';

export type Caller = 'model' | 'user';

const MAX_IDS_IN_ERROR = 20;
/** Bounds one call to the scanner, so that other calls don't wait for a walk of every skill. */
const SKILLS_PER_NESTED_SCAN = 500;

/** Scans the disk, and returns an identical array while no `SKILL.md` and no enablement has changed. */
export async function listEnabledSkills(
  context: ScanContext,
  enabledScan?: WorkspaceScan,
): Promise<DiscoveredSkill[]> {
  const scan = enabledScan ?? (await scanEnabledRoots(context));
  return context.cache.memoizeEnabledSkills(getCacheKey(context, scan), () =>
    listDistinctSkills(context, scan).filter((skill) => isSkillEnabled(context, skill)),
  );
}

/**
 * Resolves `input`, an id or a bare name, among the enabled skills. A disabled skill causes the same error as a
 * nonexistent one, and no error message contains `input`.
 */
export async function resolveEnabledTarget(
  context: ScanContext,
  input: string,
  caller: Caller,
  userInvokedIds: string[] = [],
): Promise<ResolvedTarget> {
  const id = parseId(input);
  const containingSkill = findTopLevelSkill(context, id);
  const topLevelSkill =
    containingSkill && isSkillEnabled(context, containingSkill) ? containingSkill : undefined;
  const target = topLevelSkill && resolveTarget(context, topLevelSkill, id);
  if (topLevelSkill)
    assertServed(
      context,
      topLevelSkill,
      [join(topLevelSkill.directory, id.slice(topLevelSkill.id.length)), target?.path],
      caller,
      userInvokedIds,
    );
  const servedMetadata = target && getServedMetadata(context, target);
  if (servedMetadata && !mayInvoke(servedMetadata, caller)) throw createCallerError(caller);
  if (target && (target.metadata || !target.stats.isDirectory())) return target;

  const children = topLevelSkill
    ? (await listChildren(context, { topLevelSkill, id: topLevelSkill.id, path: topLevelSkill.directory }))
        .children
    : [];
  const childIds = children.map((child) => child.id);
  if (target) throw createDirectoryError(context, target, childIds);

  const scan = await scanEnabledRoots(context);
  const problem = scan.problems.find((candidate) => candidate.id === id);
  if (problem) throw toAppError(problem.message);

  const skills = await listEnabledSkills(context, scan);
  const namedTarget = await findByName(context, skills, input, caller);
  if (namedTarget) return namedTarget;

  const invocableIds = skills.filter(({ metadata }) => mayInvoke(metadata, caller)).map((skill) => skill.id);
  const nearestIds = await context.scanner.findNearestIds(id || input, [...childIds, ...invocableIds]);
  throw nearestIds.length > 0
    ? new AppError('skill-not-found-near', formatIdsParam(nearestIds))
    : new AppError('skill-not-found');
}

/**
 * Throws for a path in a skill's tests, or in a user-only skill that the user has not invoked. `paths`
 * includes the unresolved path, so the error is the same whether or not the file exists.
 */
function assertServed(
  context: ScanContext,
  topLevelSkill: DiscoveredSkill,
  paths: (string | undefined)[],
  caller: Caller,
  userInvokedIds: string[],
): void {
  const isInvoked = (directory: string) =>
    userInvokedIds.some((invokedId) => {
      const id = parseId(invokedId);
      const invokedSkill = findTopLevelSkill(context, id);
      return invokedSkill && join(invokedSkill.directory, id.slice(invokedSkill.id.length)) === directory;
    });
  for (const path of paths) {
    if (path === undefined) continue;
    if (caller === 'model' && !listUserOnlyAncestors(context, topLevelSkill.directory, path).every(isInvoked))
      throw createCallerError(caller);
    if (isEvalsPath(context, topLevelSkill.directory, path) && !isHidden(context, path))
      throw new AppError('skill-evals-withheld');
  }
}

/** A file such as `AGENTS.md` may be a symbolic link to `SKILL.md`, and so expose the skill's entire body. */
function getServedMetadata(
  { files }: ScanContext,
  { metadata, path }: ResolvedTarget,
): SkillMetadata | undefined {
  return metadata ?? (basename(path) === SKILL_FILE ? files.getMetadata(dirname(path)) : undefined);
}

function createDirectoryError(
  { files }: ScanContext,
  directory: ResolvedTarget,
  idsInSkill: string[],
): AppError {
  const loadError = files.inspect(directory.path)?.loadError;
  if (loadError) return toAppError(loadError);
  const ids = idsInSkill.filter((id) => isWithin(id, directory.id));
  return ids.length > 0
    ? new AppError('skill-id-is-folder', formatIdsParam(ids))
    : new AppError('skill-folder-empty');
}

/** Finding nested skills needs a walk, so they match only a name that no top-level skill has. */
async function findByName(context: ScanContext, skills: DiscoveredSkill[], input: string, caller: Caller) {
  const name = foldName(input.trim());
  const hasName = ({ id, metadata }: NamedSkill) =>
    foldName(metadata.name) === name || foldName(getLastSegment(id)) === name;
  let matches = skills
    .map((topLevelSkill): NamedSkill => ({
      topLevelSkill,
      id: topLevelSkill.id,
      metadata: topLevelSkill.metadata,
    }))
    .filter(hasName);
  if (matches.length === 0 && !name.includes('/'))
    matches = (await listNestedSkills(context, skills)).filter(hasName);
  if (matches.length === 0) return undefined;

  const invocableMatches = matches.filter(({ metadata }) => mayInvoke(metadata, caller));
  if (invocableMatches.length > 1)
    throw new AppError('skill-name-ambiguous', formatIdsParam(invocableMatches.map(({ id }) => id)));
  const [match] = invocableMatches;
  if (!match) throw createCallerError(caller);
  return resolveTarget(context, match.topLevelSkill, match.id);
}

async function listNestedSkills(context: ScanContext, skills: DiscoveredSkill[]): Promise<NamedSkill[]> {
  const nestedSkills: NamedSkill[] = [];
  for (let start = 0; start < skills.length; start += SKILLS_PER_NESTED_SCAN) {
    const batch = skills.slice(start, start + SKILLS_PER_NESTED_SCAN);
    for (const skill of await context.scanner.listNestedSkills(context, batch)) nestedSkills.push(skill);
  }
  return nestedSkills;
}

/** Resolves an id for the user, who can browse every skill, enabled or not. */
export function resolveAnyTarget(context: ScanContext, input: string): ResolvedTarget {
  const id = parseId(input);
  const topLevelSkill = findTopLevelSkill(context, id);
  const target = topLevelSkill && resolveTarget(context, topLevelSkill, id);
  if (target && (target.metadata || !target.stats.isDirectory())) return target;
  throw new AppError('skill-unknown', { ids: input });
}

function toAppError({ code, params }: Message): AppError {
  return new AppError(code, params);
}

function mayInvoke(metadata: SkillMetadata, caller: Caller): boolean {
  return caller === 'model' ? metadata.modelInvocable : metadata.userInvocable;
}

function createCallerError(caller: Caller): AppError {
  return new AppError(caller === 'model' ? 'skill-person-only' : 'skill-model-only');
}

function formatIdsParam(ids: string[]): { ids: string } {
  const quotedIds = ids.slice(0, MAX_IDS_IN_ERROR).map((id) => JSON.stringify(id));
  return { ids: (ids.length > quotedIds.length ? [...quotedIds, '…'] : quotedIds).join(', ') };
}

/** A top-level skill and its real directory, which a model is never shown. */
export interface SkillDirectory {
  id: string;
  directory: string;
}

/** Returns the real directory of an enabled skill, nested or not, and the top-level skill that contains it. */
export async function resolveEnabledDirectory(
  context: ScanContext,
  id: string,
  caller: Caller,
  userInvokedIds?: string[],
) {
  const { topLevelSkill, path, metadata } = await resolveEnabledTarget(context, id, caller, userInvokedIds);
  return {
    path: metadata ? path : topLevelSkill.directory,
    topLevelSkill: { id: topLevelSkill.id, directory: topLevelSkill.directory },
  };
}

/** Returns the top-level skills, enabled or not, that contain the absolute `paths`. */
export function findContainingSkills(context: ScanContext, paths: string[]): SkillDirectory[] {
  const workspace = getWorkspaceCandidate(context);
  const roots = listFixedRoots(context);
  return paths.flatMap((path) => {
    const [firstSegment] = getRelativeSegments(workspace.path, path) ?? [];
    const repo = firstSegment === undefined ? undefined : findRepo(workspace, firstSegment);
    for (const baseCandidate of [repo ?? workspace, ...roots]) {
      const segments = getRelativeSegments(baseCandidate.path, path);
      const topLevelSkill =
        segments && findTopLevelSkill(context, parseId([baseCandidate.id, ...segments].join('/')));
      if (topLevelSkill) return [{ id: topLevelSkill.id, directory: topLevelSkill.directory }];
    }
    return [];
  });
}

/**
 * Identifies the version of the single file that `id` loads, so the cost is independent of the skill's size and
 * a new test is not a change. Returns undefined if that file is missing or unreadable.
 */
export function getLoadSource(context: ScanContext, id: string): LoadSource | undefined {
  try {
    const { path, metadata } = resolveAnyTarget(context, id);
    const file = metadata ? join(path, SKILL_FILE) : path;
    const stats = statSync(file);
    return { digest: computeDigest(readBytes(file, stats, MAX_FILE_MB)), savedAt: Math.round(stats.mtimeMs) };
  } catch {
    return undefined;
  }
}
