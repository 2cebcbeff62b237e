import { dirname, join } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { joinChildPath, listDirectory, tryRealPath } from '../platform/file-system.ts';
import { isSecretPath } from '../platform/secrets/paths.ts';
import type { TurnDirectories } from './environment.ts';
import { findInstalledTools } from './installed-tools.ts';
import type { FileSystemPolicy } from './runtime.ts';
import { createGitConfigSubstitute, findSecretPaths, listHostSockets } from './secret-files.ts';

/** bubblewrap accepts 9,000 arguments, and each path needs up to six. */
const MAX_PATH_COUNT = 1200;
/** Each mount delays a command's start, so skills outside the workspace get at most this many. */
const MAX_SKILL_MOUNT_COUNT = 100;
/** Up to this many skills of one directory are mounted separately. */
const MAX_SEPARATE_SKILL_COUNT = 16;
/** Seatbelt needs most of `/` to start a program, so these are hidden instead. */
const MACOS_HIDDEN_PATHS = [
  '/Users',
  '/Volumes',
  '/private/tmp',
  '/private/var/folders',
  '/private/var/root',
];

/** Every path is absolute, and all but `home` and `dataDirectory` are real paths. */
export interface SandboxPaths {
  workspace: string;
  chatDirectory: string;
  /** The top-level entries of `chatDirectory` that are or contain attachments. The secret ones are hidden. */
  attachmentNames: string[];
  home: string;
  dataDirectory: string;
  /** The directories of the enabled skills, keyed by their parent directory. */
  enabledSkills: Map<string, Set<string>>;
  /** The skills that the command is known to use. They are readable even beyond `MAX_SKILL_MOUNT_COUNT`. */
  usedSkills: string[];
  /** The built-in and user roots. */
  roots: { path: string; isEnabled: boolean }[];
  /** A directory inside a skill that the agent must not see, such as the tests that it is graded on. */
  hiddenDirectory?: string;
  /** Existing paths that stay read-only in a writable workspace. If omitted, the workspace is read-only. */
  guardedPaths?: string[];
}

export const containsPath = (directory: string, path: string) =>
  path.startsWith(directory) &&
  (directory === '/' || path.length === directory.length || path[directory.length] === '/');

/** Whether a command under `policy` can read the absolute `path`. */
export function isReadable(policy: Pick<FileSystemPolicy, 'hidden' | 'readable' | 'writable'>, path: string) {
  const getDepth = (directories: string[]) =>
    Math.max(
      0,
      ...directories.filter((directory) => containsPath(directory, path)).map(({ length }) => length),
    );
  return getDepth([...policy.readable, ...policy.writable]) >= getDepth(policy.hidden);
}

export async function buildFileSystemPolicy(
  paths: SandboxPaths,
  directories: TurnDirectories,
  env: NodeJS.ProcessEnv,
): Promise<FileSystemPolicy> {
  const { workspace, chatDirectory, guardedPaths } = paths;
  const { home, dataDirectory, privatePaths, workspaceSearch } = resolvePrivatePaths(paths);
  // `chatDirectory` is hidden and then restored, so that a read-only mount of a workspace that contains it does not
  // cover it. Neither is part of `workspaceSearch`, which every chat shares.
  privatePaths.push(directories.root, ...(chatDirectory === workspace ? [] : [chatDirectory]));
  const policy: FileSystemPolicy = {
    hidden: [...(process.platform === 'darwin' ? MACOS_HIDDEN_PATHS : ['/']), ...privatePaths],
    readable: [workspace],
    writable: [directories.temporary, chatDirectory, ...(guardedPaths ? [workspace] : [])],
    readOnly: guardedPaths ?? [],
    substitutes: [],
  };

  const searches = [workspaceSearch, ...addSkills(policy, paths)];
  const tools = findInstalledTools(home, env);
  // Shorter paths come first, so that a directory's contents need no mounts of their own.
  for (const path of tools.readable.sort((a, b) => a.length - b.length))
    if (!isReadable(policy, path) && !containsPath(dataDirectory, path)) policy.readable.push(path);

  const secretPaths = [...tools.hidden, ...listHostSockets()].filter((path) => isReadable(policy, path));
  for (const search of searches) for (const path of await findSecretPaths(search)) secretPaths.push(path);
  // A secret attachment is a top-level entry, or is in `.secrets`. A link is skipped, since a mount would follow it.
  for (const entry of listDirectory(chatDirectory).entries)
    if (!entry.isSymbolicLink() && paths.attachmentNames.includes(entry.name) && isSecretPath(entry.name))
      secretPaths.push(join(chatDirectory, entry.name));
  const pathCount = secretPaths.length + policy.readOnly.length;
  if (pathCount > MAX_PATH_COUNT)
    throw new AppError('sandbox-too-many-paths', { pathCount, limit: MAX_PATH_COUNT });
  for (const realPath of new Set(secretPaths)) {
    const fakePath = createGitConfigSubstitute(realPath, directories.root);
    if (fakePath) policy.substitutes?.push({ realPath, fakePath });
    else policy.hidden.push(realPath);
  }
  return policy;
}

type WorkspacePaths = Pick<
  SandboxPaths,
  'workspace' | 'home' | 'dataDirectory' | 'roots' | 'hiddenDirectory'
>;

/** Starts the search for the workspace's secret files in the background, so that the first command finds it cached. */
export async function prefetchSecretPaths(paths: WorkspacePaths): Promise<void> {
  await findSecretPaths({ ...resolvePrivatePaths(paths).workspaceSearch, isPrefetch: true });
}

/** Returns the paths that are hidden in every chat, and the search for secret files that excludes them. */
function resolvePrivatePaths(paths: WorkspacePaths) {
  const { workspace } = paths;
  const home = tryRealPath(paths.home) ?? paths.home;
  const dataDirectory = tryRealPath(paths.dataDirectory) ?? paths.dataDirectory;
  const privatePaths = [
    dataDirectory,
    ...paths.roots.filter(({ isEnabled }) => !isEnabled).map(({ path }) => path),
    ...(paths.hiddenDirectory ? [paths.hiddenDirectory] : []),
    ...listPrivateHomePaths(home, workspace),
  ].filter((path) => path !== workspace);
  const workspaceSearch = { directory: workspace, excludedPaths: [...privatePaths, '/proc', '/sys', '/dev'] };
  return { home, dataDirectory, privatePaths, workspaceSearch };
}

/** If the workspace contains `home`, only the applications' data in it is hidden. */
function listPrivateHomePaths(home: string, workspace: string): string[] {
  if (!containsPath(workspace, home)) return home === '/' ? [] : [home];
  return listDirectory(home)
    .entries.filter(({ name }) => /^(\..*|Library|snap)$/.test(name))
    .map(({ name }) => tryRealPath(join(home, name)) ?? home)
    .filter((path) => path !== home && containsPath(home, path));
}

/** Makes the enabled skills readable with few mounts, and returns the directories that this adds. */
function addSkills(policy: FileSystemPolicy, { workspace, enabledSkills, usedSkills, roots }: SandboxPaths) {
  const searches: { directory: string; excludedPaths: string[]; isSkillParent?: boolean }[] = [];
  const isInWorkspace = (path: string) => containsPath(workspace, path) && isReadable(policy, path);
  const addDirectory = (directory: string, isSkillParent?: boolean) => {
    policy.readable.push(directory);
    searches.push({ directory, excludedPaths: [], isSkillParent });
  };
  const separateSkills = new Set(usedSkills);
  const parents = new Set<string>();

  for (const [parent, skills] of enabledSkills) {
    if (isInWorkspace(parent) && !policy.hidden.some((path) => skills.has(path))) continue;
    if (skills.size > MAX_SEPARATE_SKILL_COUNT) {
      // A link needs no mount: its target is hidden, or readable for a reason of its own.
      const otherPaths = listDirectory(parent)
        .entries.filter((entry) => !entry.isSymbolicLink())
        .map(({ name }) => joinChildPath(parent, name))
        .filter((path) => !skills.has(path));
      const canHideOthers = otherPaths.length < Math.min(skills.size, MAX_SKILL_MOUNT_COUNT);
      const isLargeRoot =
        skills.size > MAX_SKILL_MOUNT_COUNT &&
        roots.some(({ path, isEnabled }) => isEnabled && path === parent);
      if (canHideOthers || isLargeRoot) {
        if (canHideOthers) policy.hidden.push(...otherPaths);
        addDirectory(parent, true);
        parents.add(parent);
        continue;
      }
    }
    for (const skill of skills) if (separateSkills.size < MAX_SKILL_MOUNT_COUNT) separateSkills.add(skill);
  }
  for (const skill of separateSkills)
    if (!isInWorkspace(skill) && !parents.has(dirname(skill))) addDirectory(skill);
  return searches;
}
