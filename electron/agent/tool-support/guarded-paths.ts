import { readFileSync, readlinkSync, existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { listDirectory, tryRealPath, getRelativeSegments, tryLstat } from '../../platform/file-system.ts';
import { isDependencyName } from '../../skills/dependency-directories.ts';
import { hasSkillFileName } from '../../skills/directory-scan.ts';
import { SKILL_FILE } from '../../skills/skill-files.ts';
import type { ToolContext } from './define-tool.ts';
import { splitAtMissing, type WorkspacePath } from './workspace-files.ts';

/** Paths that another program executes or loads automatically. They are matched in lower case. */
const AUTO_LOADED_PATTERNS = [
  // Agent instructions and configuration.
  /\/(agents?|claude|gemini|qwen|crush|warp|copilot-instructions)(\.(local|override))?\.md$|\.(instructions|prompt|chatmode|agent)\.md$/,
  /\/\.(cursorrules|windsurfrules|clinerules|roorules[\w-]*|roomodes|goosehints|rules|claude\.json|aider\.conf\.yml)(\/|$)/,
  /\/(\.?mcp(_config)?\.json|\.?opencode\.jsonc?|\.?crush\.json)$/,
  /\/\.(claude|claude-plugin|codex|agents|cursor|gemini|qwen|opencode|windsurf|codeium|copilot|continue|roo|kilocode|kiro|junie|amazonq|augment|trae|factory|pi)(\/|$)/,
  // Hooks, CI and Git configuration.
  /\/\.(git|husky|githooks|git-hooks|hg|circleci|buildkite)(\/|$)|\/hooks\/hooks\.json$/,
  /\/\.(github|gitea|forgejo)\/(workflows|actions|hooks|instructions|prompts|agents|chatmodes)(\/|$)/,
  /\/(\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.\w+|\.(huskyrc|lintstagedrc|simple-git-hooks)[.\w]*|lint-staged\.config\.\w+)$/,
  /\/(\.git(config|attributes|modules)|\.hgrc|\.gitlab-ci\.yml|\.travis\.yml|azure-pipelines\.yml|jenkinsfile)$/,
  // Editor tasks and settings.
  /\/\.(vscode|idea|zed|fleet|run|devcontainer|vim|emacs\.d)(\/|$)|\.(code-workspace|sublime-project)$/,
  /\/\.(devcontainer\.json|g?vimrc|exrc|nvimrc|nvim\.lua|lazy\.lua|emacs|dir-locals\.el|gitpod\.yml)$/,
  // Shell, login and session start-up.
  /\/\.(envrc|profile|login|logout|(ba|z|k|mk|t?c)?shrc|bash_(profile|login|logout|aliases)|z(shenv|profile|login|logout))(\.local)?$/,
  /\/\.(aliases|inputrc|xinitrc|xprofile|xsession(rc)?|pam_environment|tmux\.conf|screenrc|forward)$|(\/|_)profile\.ps1$/,
  /\/\.(ssh|gnupg|bashrc\.d|zshrc\.d|oh-my-zsh|local\/bin)(\/|$)|\/authorized_keys2?$/,
  /\/\.config\/(fish|zsh|nushell|powershell|direnv|git|nvim|mise|autostart|systemd|environment\.d|opencode|code\/user)(\/|$)/,
  /\/library\/launch(agents|daemons)\/|\/start menu\/programs\/startup\/|\/etc\/(profile|cron)[.\w]*(\/|$)/,
  // Start-up files of package managers, interpreters and debuggers.
  /\/(\.(npmrc|yarnrc(\.yml)?|pnpmfile\.[cm]js|gdbinit|lldbinit|rprofile|irbrc|pdbrc)|\.?mise(\.local)?\.toml|bunfig\.toml)$/,
  /\/\.cargo\/config(\.toml)?$|\/\.gradle\/init\.|\/(site|user)customize\.py$|\/site-packages\/[^/]+\.pth$/,
];

/** The search for links is breadth-first, and stops after this many directories. */
const MAX_DIRECTORY_COUNT = 2000;
const MAX_REFERRING_FILE_BYTES = 256 * 1024;
const INSTRUCTIONS_NAME = /^(agents|claude|gemini|qwen)(\.local)?\.md$/i;
/** The home subdirectories in which dotfile managers create symbolic links to a repository. */
const HOME_SUBDIRECTORIES =
  '. .config .config/fish .config/git .ssh .claude .codex .gemini .cursor .local/bin';

/** `target` and everything below it is also reachable as `alias`. Both are absolute. */
interface Alias {
  alias: string;
  target: string;
}

/** Whether `file` is auto-loaded, or inside `.git`, a skill or a root, by its real or its requested path. */
export async function isGuarded(file: WorkspacePath, { workspace, skills }: ToolContext): Promise<boolean> {
  const paths = new Set([file.path, file.requestedPath]);
  if ([...paths].some((path) => crossesGuardedDirectory(workspace, path.split('/')))) return true;
  if (includesAutoLoadedFile(workspace, [file.realPath, join(workspace, file.requestedPath)])) return true;
  // A user root can have any name, and may contain the workspace or be inside it.
  const { roots } = await skills.getEnabledLibrary();
  return roots.some(
    ({ scope, path }) =>
      (scope === 'user' || scope === 'builtin') && getRelativeSegments(path, file.realPath),
  );
}

export function crossesGuardedDirectory(workspace: string, segments: string[]): boolean {
  if (segments.some((name) => name.toLowerCase() === '.git' || hasSkillFileName({ name }))) return true;
  const isInRepo = segments.length > 1 && existsSync(join(workspace, ...segments.slice(0, 1), '.git'));
  const baseDepth = isInRepo ? 1 : 0;
  return segments.some((_name, depth) => {
    const parentSegments = segments.slice(0, depth);
    const directory = join(workspace, ...parentSegments);
    if (isSkillDirectory(directory) || isGitDirectory(directory)) return true;
    // A workspace or repo that directly contains a skill is a root too, but its other files are not guarded.
    return depth > baseDepth && (hasRootName(parentSegments.slice(baseDepth)) || containsSkill(directory));
  });
}

/** Matches paths such as `my-skills` and `.claude/skills`, which are roots even when empty. */
export function hasRootName(parentSegments: string[]): boolean {
  return /^[^/]*skill[^/]*$|(^|\/)\.[^/]+\/([^/]+\/)?skills$/i.test(parentSegments.join('/'));
}

function isSkillDirectory(directory: string): boolean {
  return existsSync(join(directory, SKILL_FILE));
}

function containsSkill(directory: string): boolean {
  return listDirectory(directory).entries.some(
    (entry) =>
      !entry.isFile() && !isDependencyName(entry.name) && isSkillDirectory(join(directory, entry.name)),
  );
}

/** A `.git` link or file can point to a directory of any name. */
function isGitDirectory(directory: string): boolean {
  return ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(directory, name)));
}

export function isAutoLoadedPath(absolutePath: string): boolean {
  const normalizedPath = absolutePath
    .replaceAll(sep, '/')
    .normalize('NFKC')
    .toLowerCase()
    // HFS+ ignores format characters, and Windows ignores trailing dots and spaces.
    .replace(/\p{Cf}|(?<=[^./ ])[. ]+(?=\/|$)/gu, '')
    // A worktree is an ordinary project, and skills have their own check.
    .replace(/\/\.\w+\/(worktrees|skills)\//g, '/');
  return AUTO_LOADED_PATTERNS.some((pattern) => pattern.test(normalizedPath));
}

/** Whether any of the absolute `paths` is auto-loaded: by its own name, or through a link or reference to it. */
export function includesAutoLoadedFile(workspace: string, paths: string[]): boolean {
  if (paths.length === 0) return false;
  if (paths.some(isAutoLoadedPath)) return true;
  return findAliases(workspace, paths).some(({ alias, target }) =>
    paths.some((path) => {
      const segments = getRelativeSegments(target.toLowerCase(), path.toLowerCase());
      return segments && isAutoLoadedPath(join(alias, ...segments));
    }),
  );
}

/** Resolves every link in `path`, including one whose target does not exist yet. */
export function resolveLinks(path: string, remainingLinkCount = 40): string {
  const { existingPrefix, missingSegments } = splitAtMissing(path);
  const realPath = tryRealPath(existingPrefix);
  if (realPath !== undefined) return join(realPath, ...missingSegments);
  if (remainingLinkCount === 0 || !tryLstat(existingPrefix)?.isSymbolicLink()) return path;
  const target = resolve(
    resolveLinks(dirname(existingPrefix)),
    readlinkSync(existingPrefix),
    ...missingSegments,
  );
  return resolveLinks(target, remainingLinkCount - 1);
}

export function findAliases(workspace: string, paths: string[]): Alias[] {
  const aliases: Alias[] = [];

  /** Returns the subdirectories of `directory` to search. */
  function scanDirectory(directory: string): string[] {
    const subdirectories: string[] = [];
    for (const entry of listDirectory(directory).entries) {
      const { name } = entry;
      const path = directory + sep + name;
      if (entry.isSymbolicLink()) aliases.push({ alias: path, target: resolveLinks(path) });
      if (INSTRUCTIONS_NAME.test(name)) aliases.push(...findImports(path));
      if (name === '.gitconfig') aliases.push(...findHookDirectories(path, workspace));
      if (name === '.git') {
        aliases.push(...findHookDirectories(join(path, 'config'), directory));
        scanDirectory(join(path, 'hooks'));
      } else if (entry.isDirectory() && (!isDependencyName(name) || isAutoLoadedPath(path)))
        subdirectories.push(path);
    }
    return subdirectories;
  }

  for (const name of HOME_SUBDIRECTORIES.split(' ')) scanDirectory(join(homedir(), name));
  // The ancestors of `paths` come first, so that the bound never excludes them.
  const queue = new Set([workspace]);
  for (const path of paths) {
    for (let parent = dirname(path); getRelativeSegments(workspace, parent)?.length; parent = dirname(parent))
      queue.add(parent);
  }
  for (const directory of queue) {
    for (const subdirectory of scanDirectory(directory))
      if (queue.size < MAX_DIRECTORY_COUNT) queue.add(subdirectory);
  }
  return aliases;
}

/** Claude Code and Gemini CLI inline the files that an instructions file names as `@path`. */
function findImports(instructionsPath: string): Alias[] {
  return Array.from(readReferringFile(instructionsPath).matchAll(/(?<!\S)@([\w./-]{1,200}\w)/g))
    .map(([, path = '']) => resolveLinks(resolve(dirname(instructionsPath), path)))
    .filter((target) => basename(target).includes('.') || tryLstat(target)?.isFile())
    .map((target) => ({ alias: instructionsPath, target }));
}

/** Git's `core.hooksPath` makes any directory the hooks directory. */
function findHookDirectories(configurationPath: string, repository: string): Alias[] {
  const matches = readReferringFile(configurationPath).matchAll(
    /^[ \t]*hookspath[ \t]*=[ \t]*"?([^"\r\n]+)/gim,
  );
  return Array.from(matches, ([, path = '']) => ({
    alias: join(repository, '.git', 'hooks'),
    target: resolveLinks(resolve(repository, path.trim().replace(/^~/, homedir()))),
  }));
}

function readReferringFile(path: string): string {
  const stats = tryLstat(tryRealPath(path) ?? path);
  if (!stats?.isFile() || stats.size > MAX_REFERRING_FILE_BYTES) return '';
  try {
    return readFileSync(path, 'utf8');
  } catch {
    // An unreadable file is not loaded by other programs either.
    return '';
  }
}
