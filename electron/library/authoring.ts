import { mkdirSync, realpathSync } from 'node:fs';
import { AppError } from '../../shared/domain/errors.ts';
import type { Destination } from '../../shared/domain/skills.ts';
import type { Workspace } from '../../shared/domain/workspaces.ts';
import { getErrorCode, isDirectory, listDirectory, tryLstat } from '../platform/file-system.ts';
import type { Locations } from '../platform/locations.ts';
import {
  compareRoots,
  isBuiltIn,
  getChildCandidate,
  isRootEnabled,
  listFixedRoots,
  findBaseCandidate,
  getWorkspaceCandidate,
  type ScanContext,
  type RootCandidate,
} from '../skills/roots.ts';
import { scanWorkspace } from '../skills/workspace-scan.ts';
import type { Store } from '../store/store.ts';
import type { Installer, InstallOptions, NewSkill } from './installer.ts';
import { createAliasLister } from './record-changes.ts';
import type { SkillCatalog } from './skill-catalog.ts';
import { locateId } from './skill-location.ts';

interface AuthoringDependencies extends Installer {
  workspace: Workspace;
  store: Store;
  locations: Locations;
  skills: SkillCatalog;
}

export type Authoring = ReturnType<typeof createAuthoring>;

/**
 * Creates the context for mutations of a workspace's skills. The mutations are separate functions that take this
 * context, so that a CLI command loads only those it uses.
 */
export function createAuthoring(dependencies: AuthoringDependencies) {
  const { workspace, store, skills } = dependencies;
  const getAliasLister = () => createAliasLister(store, listFixedRoots(skills.getContext()));
  return {
    ...dependencies,
    listAliases: (entry: string) => getAliasLister()(entry),
    installSkills: (rootPath: string, newSkills: NewSkill[], options?: InstallOptions) =>
      dependencies.installSkills(rootPath, newSkills, { ...options, listAliases: getAliasLister() }),
    locateId: (id: string) => locateId(skills.getContext(), id),
    listDestinations: () => listDestinations(skills.getContext()),
    /** Returns the real path of the writable root `rootId`. A missing root is created and enabled. */
    ensureRoot: (rootId: string) =>
      store.writeLock.runWhenAvailable(() =>
        ensureRoot(skills.getContext(), rootId, () =>
          store.enablement.set(workspace.id, 'root', [rootId], true),
        ),
      ),
  };
}

/** Lists the writable roots, plus `skills/` in the workspace and in each repo where it doesn't exist yet. */
async function listDestinations(context: ScanContext): Promise<Destination[]> {
  // Listed before the scan, so that a directory that another process creates meanwhile is in at least one list.
  const missingRoots = listMissingSkillsDirectories(context);
  const { roots } = await scanWorkspace(context);
  const candidates = [...missingRoots, ...roots.map(({ candidate }) => candidate)];
  return [...new Map(candidates.map((candidate) => [candidate.id, candidate])).values()]
    .filter(({ path }) => !isBuiltIn(context, path))
    .sort(compareRoots)
    .map(({ id, scope, path }) => {
      const exists = isDirectory(path);
      return { id, scope, path, exists, enabled: !exists || isRootEnabled(context, id) };
    });
}

function listMissingSkillsDirectories(context: ScanContext): RootCandidate[] {
  const workspace = getWorkspaceCandidate(context);
  const repos = listDirectory(workspace.path).entries.flatMap(
    (entry) => (entry.isDirectory() && findBaseCandidate(context, `repo/${entry.name}`)) || [],
  );
  return [workspace, ...repos]
    .map((candidate) => getChildCandidate(candidate, 'skills'))
    .filter(({ path }) => !tryLstat(path));
}

export async function findDestination(context: ScanContext, rootId: string): Promise<Destination> {
  if (rootId === 'builtin') throw new AppError('skill-read-only');
  const destinations = await listDestinations(context);
  const destination = destinations.find(({ id }) => id === rootId);
  if (destination) return destination;
  const suggestions = destinations.toSorted((a, b) => a.id.length - b.id.length).slice(0, 8);
  throw new AppError('destination-unknown', { id: rootId, ids: suggestions.map(({ id }) => id).join(', ') });
}

async function ensureRoot(context: ScanContext, rootId: string, onCreated: () => void): Promise<string> {
  const { path, exists } = await findDestination(context, rootId);
  if (exists) return path;
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    throw new AppError('change-failed', { name: path, cause: getErrorCode(error) });
  }
  onCreated();
  return realpathSync.native(path);
}
