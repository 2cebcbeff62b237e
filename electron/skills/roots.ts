import { join } from 'node:path';
import { isWithin, getLastSegment, getParentId } from '../../shared/domain/ids.ts';
import type { UserDirectory } from '../../shared/domain/settings.ts';
import type { Scope } from '../../shared/domain/skills.ts';
import type { Locations } from '../platform/locations.ts';
import type { EnablementOverrides } from '../store/enablement.ts';
import { isDependencyDirectory } from './dependency-directories.ts';
import {
  joinChildPath,
  isDirectory,
  tryRealPath,
  getRelativeSegments,
  tryLstat,
} from '../platform/file-system.ts';
import type { SkillFileCache } from './skill-files.ts';
import type { ScanCache } from './scan-cache.ts';
import type { Scanner } from './scanner.ts';
import type { SpecialDirectories } from './special-directories.ts';

/** The inputs of one call. Enablement and settings are read once, at its start. */
export interface ScanContext {
  workspacePath: string;
  locations: Locations;
  userDirectories: UserDirectory[];
  enablement: EnablementOverrides;
  files: SkillFileCache;
  cache: ScanCache;
  scanner: Scanner;
  specialDirectories: SpecialDirectories;
  /** The real path of a directory inside a skill that is treated as nonexistent. */
  hiddenDirectory?: string;
}

/** A directory that is, or may be, a root. */
export interface RootCandidate {
  id: string;
  scope: Scope;
  repo?: string;
  /** The real path, if the directory exists. */
  path: string;
  /** Levels below the workspace or repo. Absent for built-in and user roots, which are not searched. */
  depth?: number;
}

/**
 * Limits root discovery in the workspace, and separately in each repo. Skill directories are not counted. The
 * keys are parameters of the `walk-cut-short` message.
 */
export const WALK_LIMITS = { depth: 16, folders: 50_000 };

const OTHER_AGENT_PATHS = {
  claude: '.claude/skills',
  codex: '.codex/skills',
  gemini: '.gemini/skills',
  cursor: '.cursor/skills',
  copilot: '.copilot/skills',
  opencode: '.config/opencode/skills',
  qwen: '.qwen/skills',
};

/** Lists the skill directories of known agents, whether or not they exist. */
export function listAgentDirectories({ agentSkills, home }: Locations): UserDirectory[] {
  const otherAgents = Object.entries(OTHER_AGENT_PATHS).map(([name, path]) => ({
    name,
    path: join(home, path),
  }));
  return [{ name: 'agents', path: agentSkills }, ...otherAgents];
}

/** The built-in and user roots, in list order. */
export function listFixedRoots({ locations, userDirectories }: ScanContext): RootCandidate[] {
  const agents = listAgentDirectories(locations).filter(
    ({ name, path }) =>
      name === 'agents' ||
      (isDirectory(path) && !userDirectories.some((userDirectory) => userDirectory.name === name)),
  );
  const directories = [...agents, ...userDirectories];
  const roots: RootCandidate[] = [
    { id: 'builtin', scope: 'builtin', path: join(locations.resources, 'skills') },
    ...directories.map(({ name, path }): RootCandidate => ({ id: `user/${name}`, scope: 'user', path })),
  ];
  return roots
    .filter(({ id }, index) => roots.findIndex((root) => root.id === id) === index)
    .map((root) => ({ ...root, path: tryRealPath(root.path) ?? root.path }));
}

/** Compares real paths and not ids, since a symbolic link or a user directory may point into the built-in root. */
export function isBuiltIn({ locations }: ScanContext, path: string): boolean {
  const builtInRoot = join(locations.resources, 'skills');
  return getRelativeSegments(tryRealPath(builtInRoot) ?? builtInRoot, path) !== undefined;
}

export function isHidden({ hiddenDirectory }: ScanContext, path: string): boolean {
  return hiddenDirectory !== undefined && getRelativeSegments(hiddenDirectory, path) !== undefined;
}

export function isRootEnabled({ enablement }: ScanContext, id: string): boolean {
  return enablement.root.get(id) ?? (id === 'builtin' || id === 'user/agents');
}

export function getWorkspaceCandidate({ workspacePath }: ScanContext): RootCandidate {
  return { id: 'workspace', scope: 'workspace', path: workspacePath, depth: 0 };
}

/** Returns the real child directory `name` of `parent` if it is a repo. */
export function findRepo(parent: RootCandidate, name: string): RootCandidate | undefined {
  if (parent.id !== 'workspace') return undefined;
  const path = joinChildPath(parent.path, name);
  if (!tryLstat(joinChildPath(path, '.git'))) return undefined;
  return { id: `repo/${name}`, scope: 'repo', repo: name, path, depth: 0 };
}

export function getChildCandidate(parent: RootCandidate, name: string): RootCandidate {
  const depth = (parent.depth ?? 0) + 1;
  return { ...parent, id: `${parent.id}/${name}`, path: joinChildPath(parent.path, name), depth };
}

/** A first-level directory with `skill` in its name is a root even if it is empty. */
export function isRootByName({ id, depth }: RootCandidate): boolean {
  return depth === 1 && /skill[^/]*$/i.test(id);
}

/** Returns the fixed root, workspace or repo with which `id` starts. */
export function findBaseCandidate(context: ScanContext, id: string): RootCandidate | undefined {
  const [scope, name = ''] = id.split('/');
  if (scope === 'workspace') return getWorkspaceCandidate(context);
  if (scope !== 'repo') return listFixedRoots(context).find((root) => isWithin(id, root.id));
  const repo = findRepo(getWorkspaceCandidate(context), name);
  return repo && name !== '' && isSearchable(context, repo.path) ? repo : undefined;
}

/** Returns the child `name` of `parent` if root discovery would descend into it. Lists no directory. */
export function findSearchableChild(
  context: ScanContext,
  parent: RootCandidate,
  name: string,
): RootCandidate | undefined {
  if (parent.depth === undefined || parent.depth >= WALK_LIMITS.depth || findRepo(parent, name))
    return undefined;
  const candidate = getChildCandidate(parent, name);
  return isSearchable(context, candidate.path) && !context.files.getMetadata(candidate.path)
    ? candidate
    : undefined;
}

/** Returns the directories among `ids` that root discovery could reach. Each ancestor is resolved once. */
export function resolveCandidates(context: ScanContext, ids: string[]): RootCandidate[] {
  const candidatesById = new Map<string, RootCandidate | undefined>();
  function resolveCandidate(id: string): RootCandidate | undefined {
    if (!candidatesById.has(id)) {
      const parentId = getParentId(id);
      const parent = parentId === '' || parentId === 'repo' ? undefined : resolveCandidate(parentId);
      if (parent) candidatesById.set(id, findSearchableChild(context, parent, getLastSegment(id)));
      else
        candidatesById.set(
          id,
          id === 'workspace' || parentId === 'repo' ? findBaseCandidate(context, id) : undefined,
        );
    }
    return candidatesById.get(id);
  }
  return ids.flatMap((id) => resolveCandidate(id) ?? []);
}

/** Whether `path` is the exact real path of a directory that is neither a dependency directory nor excluded. */
function isSearchable({ specialDirectories }: ScanContext, path: string): boolean {
  return (
    tryRealPath(path) === path &&
    isDirectory(path) &&
    !isDependencyDirectory(path) &&
    !specialDirectories.isExcluded(path)
  );
}

/** Built-in, user, workspace, then repo by repo; within each, parents before children. */
export function compareRoots(a: RootCandidate, b: RootCandidate): number {
  const getScopeOrder = ({ scope }: RootCandidate) => ['builtin', 'user', 'workspace', 'repo'].indexOf(scope);
  if (a.scope !== b.scope) return getScopeOrder(a) - getScopeOrder(b);
  if (a.depth === undefined) return 0;
  return a.id.replaceAll('/', '\0') < b.id.replaceAll('/', '\0') ? -1 : 1;
}
