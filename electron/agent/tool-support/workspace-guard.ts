// Keeps the guarded paths unchanged while a confined command may write the workspace. The sandbox mounts the existing
// ones read-only. A mount cannot reserve a name that does not exist, so a new one is renamed after the command.
import { existsSync, renameSync, symlinkSync, type Dirent } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import {
  getErrorCode,
  getRelativeSegments,
  listDirectory,
  readLinkTarget,
  tryLstat,
  tryRealPath,
} from '../../platform/file-system.ts';
import type { Locations } from '../../platform/locations.ts';
import { findPaths, isPackageDirectory } from '../../sandbox/path-index.ts';
import { hasSkillFileName } from '../../skills/directory-scan.ts';
import { crossesGuardedDirectory, findAliases, hasRootName, isAutoLoadedPath } from './guarded-paths.ts';

const DISABLED_SUFFIX = '.blocked';
const MAX_LISTED_PATH_COUNT = 10;

/** Call it before the command. `rootPaths` are the built-in and user roots. */
export async function guardWorkspace(workspace: string, rootPaths: string[], locations: Locations) {
  const isInWorkspace = (path: string) => getRelativeSegments(workspace, path) !== undefined;
  // An ordinary path that an auto-loaded one links or refers to.
  const targets = findAliases(workspace, [])
    .filter(({ alias, target }) => isInWorkspace(target) && isAutoLoadedPath(alias))
    .map(({ target }) => target);
  const namedPaths = [...targets, ...rootPaths.filter(isInWorkspace)];
  const listEntries = async () => [
    ...(await findGuardedEntries(workspace, locations)),
    ...namedPaths.filter((path) => tryLstat(path)),
  ];
  const entries = await listEntries();
  const linkTargets = new Map(entries.map((path) => [path, getLinkTarget(path)]));

  const isInRoot = rootPaths.some((path) => getRelativeSegments(path, workspace));
  // Such a directory is a root even if it has no skill yet.
  const namedRoots = listDirectory(workspace)
    .entries.filter((entry) => entry.isDirectory() && hasRootName([entry.name]))
    .map(({ name }) => join(workspace, name));
  const guardedPaths = isInRoot ? [workspace] : expandToDirectories(workspace, [...namedRoots, ...entries]);

  /** Call it once the command's processes have exited. Returns notes for the model. */
  async function disableNewEntries(): Promise<string[]> {
    const guardedSet = new Set(guardedPaths);
    const results: string[] = [];
    for (const path of new Set(await listEntries())) {
      const isUnchanged = linkTargets.has(path) && linkTargets.get(path) === getLinkTarget(path);
      // The command could not write below a guarded path, so another program made that change.
      if (isUnchanged || hasAncestorIn(guardedSet, path)) continue;
      results.push(
        tryChange(relative(workspace, path), () => `renamed to ${relative(workspace, disableEntry(path))}`),
      );
    }
    // A link cannot be mounted, only its target.
    for (const [path, target] of linkTargets) {
      if (target === undefined || tryLstat(path) || tryRealPath(dirname(path)) !== dirname(path)) continue;
      results.push(tryChange(relative(workspace, path), () => (symlinkSync(target, path), 'restored')));
    }
    if (results.length === 0) return [];
    const omittedCount = results.length - MAX_LISTED_PATH_COUNT;
    const list =
      results.slice(0, MAX_LISTED_PATH_COUNT).join('; ') + (omittedCount > 0 ? `; ${omittedCount} more` : '');
    return [
      `A sandboxed command cannot create skills, repositories or files that other programs load automatically: ${list}. Use the write tool, or ask with unconfined: true.`,
    ];
  }

  return { guardedPaths, disableNewEntries };
}

/** Returns the entries that are guarded by their own name. */
function findGuardedEntries(workspace: string, { data, home }: Locations): Promise<string[]> {
  const [dataDirectory, homeDirectory] = [data, home].map((path) => tryRealPath(path) ?? path);
  return findPaths(workspace, `guarded\0${data}\0${home}`, (entry, relativePath, siblings) => {
    const path = join(workspace, relativePath);
    if (path === dataDirectory) return undefined;
    if (hasSkillFileName(entry) || isAutoLoadedPath(path) || isGitHead(entry, siblings)) return 'match';
    const isHiddenInHome = entry.name.startsWith('.') && dirname(path) === homeDirectory;
    return isHiddenInHome || isPackageDirectory(relativePath) ? undefined : 'search';
  });
}

function isGitHead({ name }: Dirent, siblings: Dirent[]): boolean {
  return (
    name === 'HEAD' && ['objects', 'refs'].every((other) => siblings.some((entry) => entry.name === other))
  );
}

/** Replaces each entry with the outermost guarded directory that contains it, such as its skill's root. */
function expandToDirectories(workspace: string, entries: string[]): string[] {
  const paths = new Set<string>();
  const unguardedDirectories = new Set<string>();
  for (const entry of entries) {
    if (hasAncestorIn(paths, entry)) continue;
    const segments = getRelativeSegments(workspace, entry) ?? [];
    const depth = segments.findIndex((_name, index) => {
      const key = segments.slice(0, index).join('/');
      if (unguardedDirectories.has(key)) return false;
      if (crossesGuardedDirectory(workspace, [...segments.slice(0, index), 'file'])) return true;
      unguardedDirectories.add(key);
      return false;
    });
    const path = tryRealPath(depth < 0 ? entry : join(workspace, ...segments.slice(0, depth)));
    if (path && getRelativeSegments(workspace, path)) paths.add(path);
  }
  return [...paths];
}

function hasAncestorIn(directories: Set<string>, path: string): boolean {
  const parent = dirname(path);
  return parent !== path && (directories.has(parent) || hasAncestorIn(directories, parent));
}

function getLinkTarget(path: string): string | undefined {
  return tryLstat(path)?.isSymbolicLink() ? readLinkTarget(path) : undefined;
}

function disableEntry(path: string): string {
  let newPath = path + DISABLED_SUFFIX;
  for (let number = 2; existsSync(newPath); number++) newPath = `${path}${DISABLED_SUFFIX}-${number}`;
  renameSync(path, newPath);
  return newPath;
}

function tryChange(name: string, applyChange: () => string): string {
  try {
    return `${name} was ${applyChange()}`;
  } catch (error) {
    return `${name} could not be reverted (${getErrorCode(error)}), so tell the user`;
  }
}
