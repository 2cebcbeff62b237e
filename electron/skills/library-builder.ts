import { foldName } from '../../shared/domain/ids.ts';
import { diffLibrary, serializeSkills, type LibraryUpdate } from '../../shared/domain/library-changes.ts';
import type { Library, Problem, Root, Skill } from '../../shared/domain/skills.ts';
import type { CacheKey } from './scan-cache.ts';
import { isRootEnabled, type ScanContext } from './roots.ts';
import { readSavedSkills } from './saved-library.ts';
import type { DiscoveredSkill } from './directory-scan.ts';
import type { RootScan, WorkspaceScan } from './workspace-walk.ts';
import { isSkillPinned, isSkillIndividuallyEnabled } from './enablement.ts';

/** Lists each directory once: under its real path's id if that root is enabled, else under the first enabled id. */
export function listDistinctSkills(context: ScanContext, { roots }: WorkspaceScan): DiscoveredSkill[] {
  const getPriority = ({ rootId, linked }: DiscoveredSkill) =>
    (isRootEnabled(context, rootId) ? 2 : 0) + (linked ? 0 : 1);
  const allSkills = new Array<DiscoveredSkill>().concat(...roots.map(({ skills }) => skills));
  const rootPaths = new Set(roots.map(({ candidate }) => candidate.path));
  // Only a symbolic link, or a root that is also another root or its child, causes a duplicate.
  if (rootPaths.size === roots.length && !allSkills.some(({ linked, id, rootId }) => linked || id === rootId))
    return allSkills;
  const skillsByDirectory = new Map<string, DiscoveredSkill>();
  for (const skill of allSkills) {
    const competingSkill = skillsByDirectory.get(skill.directory);
    if (!competingSkill || getPriority(skill) > getPriority(competingSkill))
      skillsByDirectory.set(skill.directory, skill);
  }
  return skillsByDirectory.size === allSkills.length
    ? allSkills
    : allSkills.filter((skill) => skillsByDirectory.get(skill.directory) === skill);
}

export function isSkillEnabled(context: ScanContext, skill: DiscoveredSkill): boolean {
  return isRootEnabled(context, skill.rootId) && isSkillIndividuallyEnabled(context, skill);
}

/** Returns every input on which a list of skills depends. */
export function getCacheKey({ enablement }: ScanContext, { roots, problems }: WorkspaceScan): CacheKey {
  return {
    comparedByIdentity: roots.flatMap(({ skills }) => (skills.length > 0 ? [skills] : [])),
    comparedByValue: [enablement, roots.map(({ candidate }) => candidate), problems],
  };
}

/** Returns an identical object while its inputs are unchanged. */
export function getLibrary(context: ScanContext, workspaceScan: WorkspaceScan): Library {
  return context.cache.memoizeLibrary(getCacheKey(context, workspaceScan), () =>
    buildLibrary(context, workspaceScan),
  );
}

/** Serializes the library as `revision`. If `since` is the previous revision, it includes only the changed skills. */
export function buildLibraryUpdate(
  context: ScanContext,
  workspaceScan: WorkspaceScan,
  { since, revision }: { since: number | undefined; revision: number },
): LibraryUpdate {
  const { cache } = context;
  const library = getLibrary(context, workspaceScan);
  const previousSkills = since === cache.lastUpdate?.revision ? cache.lastUpdate?.library.skills : undefined;
  const { skills, ...otherFields } = diffLibrary(previousSkills ?? readSavedSkills(context, since), library);
  cache.lastUpdate = { revision, library };
  return { ...otherFields, revision, batches: serializeSkills(skills) };
}

function buildLibrary(context: ScanContext, workspaceScan: WorkspaceScan): Library {
  const skills = listDistinctSkills(context, workspaceScan).map((skill) => toSkill(context, skill));
  const problems = workspaceScan.problems.map(({ path: _path, ...problem }): Problem => problem);
  return {
    roots: workspaceScan.roots.map((scan) => toRoot(context, scan)),
    skills,
    problems: [...problems, ...findNameConflicts(context, skills)],
  };
}

function toRoot(context: ScanContext, { candidate: { id, scope, repo, path }, skills }: RootScan): Root {
  const enabled = isRootEnabled(context, id);
  return { id, scope, ...(repo && { repo }), path, enabled, topLevelSkillCount: skills.length };
}

function toSkill(context: ScanContext, discoveredSkill: DiscoveredSkill): Skill {
  const { id, rootId } = discoveredSkill;
  const { name, description, modelInvocable, userInvocable, argumentHint } = discoveredSkill.metadata;
  const switchedOn = isSkillIndividuallyEnabled(context, discoveredSkill);
  const enabled = switchedOn && isRootEnabled(context, rootId);
  const skill: Skill = { id, rootId, name, description, switchedOn, enabled, modelInvocable, userInvocable };
  if (isSkillPinned(context, discoveredSkill)) skill.pinned = true;
  if (argumentHint) skill.argumentHint = argumentHint;
  return skill;
}

/** Names conflict if both skills are enabled, or would be once their common root is enabled. */
function findNameConflicts(context: ScanContext, skills: Skill[]): Problem[] {
  const firstSkillByKey = new Map<string, Skill>();
  const conflicts = new Map<string, { firstSkill: Skill; ids: Set<string> }>();
  for (const skill of skills) {
    if (!skill.switchedOn) continue;
    const name = foldName(skill.name);
    const key = isRootEnabled(context, skill.rootId) ? name : `${skill.rootId}\0${name}`;
    const firstSkill = firstSkillByKey.get(key);
    if (!firstSkill) firstSkillByKey.set(key, skill);
    else {
      const conflict = conflicts.get(name) ?? { firstSkill, ids: new Set() };
      conflict.ids.add(firstSkill.id).add(skill.id);
      conflicts.set(name, conflict);
    }
  }
  return [...conflicts.values()].map(({ firstSkill, ids }) => ({
    id: firstSkill.id,
    message: { code: 'name-clash', params: { name: firstSkill.name, count: ids.size } },
    conflictingIds: [...ids],
  }));
}
