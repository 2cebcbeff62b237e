import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { resolve, win32 } from 'node:path';
import type { SyntaxNode } from 'unbash';
import { AppError } from '../../../shared/domain/errors.ts';
import { SKILL_DIR_VARIABLES } from '../../platform/shell-environment.ts';
import {
  computeDigest,
  joinChildPath,
  getErrorCode,
  listDirectoryAsync,
  tryRealPath,
  getFileStamp,
} from '../../platform/file-system.ts';
import { isDependencyDirectory } from '../../skills/dependency-directories.ts';
import { isSkillDirExpansion, parseSyntaxNodes, expandSkillDir } from '../approvals/shell-syntax.ts';
import type { ToolContext } from './define-tool.ts';
import { getUserInvokedIds } from './skill-access.ts';

const MAX_ENTRIES = 50_000;
const MAX_READ_BYTES = 1024 * 1024;

/** Excluded from the digest: other programs modify them, and they contain nothing that a script runs. */
const EXCLUDED_NAME = /^(\.git|\.DS_Store|\.(mypy|pytest|ruff)_cache)$/;

export interface CommandSkills {
  /** The real path of the skill that the call's `skill` input names. */
  skillDir?: string;
  /** The id of the first skill that the command uses, and one digest of all of them. */
  skill?: { id: string; digest?: string };
}

/** Finds the skill `id`, and the skills that contain a path which appears in `command`. */
export async function findCommandSkills(
  command: string,
  id: string | undefined,
  { skills, workspace, getEvents, getLeadEvents = getEvents }: ToolContext,
): Promise<CommandSkills> {
  // The scripts of a user-only skill are available once the user has invoked it.
  const userInvokedIds = getUserInvokedIds(getLeadEvents());
  const namedSkill = id
    ? await skills.resolveDirectory(id, userInvokedIds.includes(id) ? 'user' : 'model', userInvokedIds)
    : undefined;
  const nodes = parseSyntaxNodes(command);
  // With the variable unset, `rm -r "$SKILL_DIR/tmp"` would remove `/tmp`.
  if (!namedSkill && needsSkillDir(nodes)) throw new AppError('shell-needs-skill');

  const usedSkills = [
    ...(namedSkill ? [namedSkill.topLevelSkill] : []),
    ...skills.findContainingSkills(findExistingPaths(nodes, workspace, namedSkill?.path)),
  ];
  const [firstSkill] = usedSkills;
  if (!firstSkill) return {};
  const digest = await hashDirectories([...new Set(usedSkills.map(({ directory }) => directory))]);
  return { skillDir: namedSkill?.path, skill: { id: firstSkill.id, digest } };
}

function needsSkillDir(nodes: SyntaxNode[]): boolean {
  const isAssigned = nodes.some(
    (node) => node.type === 'Assignment' && SKILL_DIR_VARIABLES.includes(node.name),
  );
  return !isAssigned && nodes.some(isSkillDirExpansion);
}

/**
 * Returns each existing path that a word, or part of one, names relative to any working directory of the
 * command.
 */
function findExistingPaths(nodes: SyntaxNode[], workspace: string, skillDir = ''): string[] {
  const directories = [workspace];
  const paths = new Set<string>();
  for (const node of nodes) {
    if (node.type !== 'Word') continue;
    const { value } = node;
    // The last candidate is a Python module path, as in `-m skills.pdf.fill`.
    const fragments = [
      value,
      ...value.split(/[\s=:,;'"()]+/),
      value.replace(/\.\w+$/, '').replaceAll('.', '/'),
    ];
    const candidates = [...new Set(fragments)]
      .filter(Boolean)
      .flatMap((fragment) =>
        directories.map((directory) => resolve(directory, expandSkillDir(fragment, skillDir))),
      );
    for (const path of candidates) {
      if (isOnOtherShare(path, [workspace, skillDir])) continue;
      const realPath = tryRealPath(path);
      if (realPath === undefined) continue;
      paths.add(path).add(realPath);
      if (isChangeDirectoryTarget(node, nodes) && !directories.includes(realPath)) directories.push(realPath);
    }
  }
  return [...paths];
}

/**
 * On Windows, accessing `//host/name`, which every URL contains, would connect to the host before any
 * approval.
 */
export function isOnOtherShare(path: string, knownPaths: string[]): boolean {
  const getRoot = (otherPath: string) => win32.parse(otherPath).root.toLowerCase();
  return path.startsWith('\\\\') && !knownPaths.map(getRoot).includes(getRoot(path));
}

function isChangeDirectoryTarget(word: SyntaxNode, nodes: SyntaxNode[]): boolean {
  return nodes.some(
    (node) =>
      node.type === 'Command' && /^(cd|pushd)$/.test(node.name?.value ?? '') && node.args.at(-1) === word,
  );
}

/**
 * Hashes the contents of `directories`, following links. Large files and installed dependencies are hashed by
 * their metadata. Returns `undefined` after `MAX_ENTRIES`, or if a directory cannot be listed.
 */
async function hashDirectories(directories: string[]): Promise<string | undefined> {
  const hash = createHash('sha256');
  const visitedPaths = new Set<string>();
  let entryCount = 0;

  async function hashEntry(path: string, name: string, isDependency: boolean): Promise<boolean> {
    if (++entryCount > MAX_ENTRIES) return false;
    const fingerprint = await getFingerprint(path, isDependency);
    hash.update(JSON.stringify([name, fingerprint]));
    if (fingerprint !== 'folder') return true;

    const realPath = tryRealPath(path) ?? path;
    if (visitedPaths.has(realPath)) {
      hash.update(realPath);
      return true;
    }
    visitedPaths.add(realPath);
    const listing = await listDirectoryAsync(realPath);
    const containsDependencies = isDependency || isDependencyDirectory(realPath);
    for (const child of listing.entries) {
      if (EXCLUDED_NAME.test(child.name)) continue;
      if (
        !(await hashEntry(joinChildPath(realPath, child.name), `${name}/${child.name}`, containsDependencies))
      )
        return false;
    }
    return !listing.errorCode;
  }

  for (const directory of directories) if (!(await hashEntry(directory, '', false))) return undefined;
  return hash.digest('hex');
}

/** The result, including the `'folder'` marker, is hashed into the digests of stored rules. */
async function getFingerprint(path: string, isDependency: boolean): Promise<string | object> {
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) return 'folder';
    if (isDependency || !stats.isFile() || stats.size > MAX_READ_BYTES) return getFileStamp(stats);
    return computeDigest(await readFile(path));
  } catch (error) {
    return getErrorCode(error);
  }
}
