import type { Dirent } from 'node:fs';
import { join } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import type { SkillEntry } from '../../shared/domain/skills.ts';
import { isSecretPath } from '../platform/secrets/paths.ts';
import { isDependencyDirectory, isDependencyName } from './dependency-directories.ts';
import {
  joinChildPath,
  listDirectory,
  getRelativeSegments,
  getFileStamp,
  tryLstat,
  type FileStamp,
} from '../platform/file-system.ts';
import { SKILL_FILE } from './skill-files.ts';
import type { SkillMetadata } from './frontmatter/parse.ts';
import { isHidden, type ScanContext } from './roots.ts';
import { isOutsideWholeDirectorySkill, resolveTarget, type ResolvedTarget } from './resolve.ts';
import type { DiscoveredSkill } from './directory-scan.ts';
import { isEvalsPath } from './visibility.ts';

/** A whole-directory skill may be a very large repo. Files past these limits are not listed, but still load. */
const TREE_LIMITS = { entries: 10_000, depth: 32 };

export interface TreeEntry {
  id: string;
  kind: SkillEntry['kind'];
  /** The real path, unless the entry is withheld. */
  path: string;
  /** Present for a nested skill. */
  metadata?: SkillMetadata;
  /** Why a directory with a `SKILL.md` does not load. */
  loadError?: Message;
  /** Present for a file. */
  stamp?: FileStamp;
}

export interface SkillTree {
  /** Parents before children. */
  entries: TreeEntry[];
  isTruncated: boolean;
}

export type TreeRoot = Pick<ResolvedTarget, 'topLevelSkill' | 'id' | 'path'>;

export interface TreeOptions {
  /** `model` enters neither tests nor user-only skills, and `children` enters no subdirectory. */
  scope?: 'all' | 'model' | 'children';
  /** Omits files, which avoids reading them. */
  directoriesOnly?: boolean;
}

/** False for a user-only skill, whose contents are never listed to the model. */
export function isModelInvocable({ metadata }: TreeEntry): boolean {
  return metadata?.modelInvocable !== false;
}

/** For a symbolic link, `path` is the target and `id` is the link, and either may be in a test directory. */
export function isEvalsEntry(
  context: ScanContext,
  topLevelSkill: DiscoveredSkill,
  { id, path }: TreeEntry,
): boolean {
  const { directory } = topLevelSkill;
  return (
    isEvalsPath(context, directory, path) ||
    isEvalsPath(context, directory, join(directory, id.slice(topLevelSkill.id.length)))
  );
}

/** Lists the entries below the skill directory `path`. */
export function readSkillTree(
  context: ScanContext,
  { topLevelSkill, id, path }: TreeRoot,
  { scope = 'all', directoriesOnly = false }: TreeOptions = {},
): SkillTree {
  const shouldDescend = (entry: TreeEntry) =>
    scope === 'all' ||
    (scope === 'model' && isModelInvocable(entry) && !isEvalsEntry(context, topLevelSkill, entry));
  const tree: SkillTree = { entries: [], isTruncated: false };

  function visitDirectory(directory: Pick<TreeEntry, 'id' | 'path'>, depth: number): void {
    for (const child of listDirectory(directory.path).entries) {
      if (depth > TREE_LIMITS.depth || tree.entries.length >= TREE_LIMITS.entries) {
        tree.isTruncated = true;
        return;
      }
      if (directoriesOnly && !child.isDirectory()) continue;
      const location = {
        id: `${directory.id}/${child.name}`,
        path: joinChildPath(directory.path, child.name),
      };
      const entry = createEntry(context, topLevelSkill, location, child);
      if (!entry) continue;
      tree.entries.push(entry);
      // A linked directory's contents are listed only at its real path, which also prevents cycles.
      if (child.isDirectory() && entry.kind !== 'withheld' && shouldDescend(entry))
        visitDirectory(entry, depth + 1);
    }
  }

  visitDirectory({ id, path }, 1);
  return tree;
}

export interface NamedSkill {
  topLevelSkill: DiscoveredSkill;
  id: string;
  metadata: SkillMetadata;
}

/** Lists the skills that are nested in `topLevelSkills`, except inside tests and user-only skills. */
export function listNestedSkills(context: ScanContext, topLevelSkills: DiscoveredSkill[]): NamedSkill[] {
  return topLevelSkills.flatMap((topLevelSkill) => {
    if (!topLevelSkill.metadata.modelInvocable || !mayContainSkills(topLevelSkill.directory)) return [];
    const root = { topLevelSkill, id: topLevelSkill.id, path: topLevelSkill.directory };
    const { entries } = readSkillTree(context, root, { scope: 'model', directoriesOnly: true });
    return entries.flatMap(({ id, metadata }) => (metadata ? [{ topLevelSkill, id, metadata }] : []));
  });
}

/** A skill with more directories is left to `readSkillTree`, which applies `TREE_LIMITS`. */
const MAX_PRECHECK_DIRECTORIES = 30;

/** Returns false only if there is no nested skill. Much faster than `readSkillTree`, since it reads only names. */
function mayContainSkills(skillDirectory: string): boolean {
  const directories = [skillDirectory];
  for (const directory of directories) {
    for (const child of listDirectory(directory).entries) {
      if (child.name === SKILL_FILE && directory !== skillDirectory) return true;
      if (!child.isDirectory() || isDependencyName(child.name)) continue;
      if (directories.push(joinChildPath(directory, child.name)) > MAX_PRECHECK_DIRECTORIES) return true;
    }
  }
  return false;
}

function createEntry(
  context: ScanContext,
  topLevelSkill: DiscoveredSkill,
  { id, path }: Pick<TreeEntry, 'id' | 'path'>,
  child: Dirent,
): TreeEntry | undefined {
  if (isDependencyName(child.name) || isHidden(context, path)) return undefined;
  if (isSecretPath(id.slice(topLevelSkill.id.length + 1))) return { id, path, kind: 'withheld' };
  if (child.isSymbolicLink()) return createLinkEntry(context, topLevelSkill, id, path);
  if (child.isDirectory()) {
    const segments = getRelativeSegments(topLevelSkill.directory, path) ?? [];
    if (
      isDependencyDirectory(path) ||
      isOutsideWholeDirectorySkill(context, topLevelSkill, segments, segments.length - 1)
    )
      return undefined;
    return createDirectoryEntry(context, { id, path });
  }
  const stats = tryLstat(path);
  return stats && createFileEntry(context, { id, path, stats });
}

function createLinkEntry(
  context: ScanContext,
  topLevelSkill: DiscoveredSkill,
  id: string,
  path: string,
): TreeEntry {
  try {
    const target = resolveTarget(context, topLevelSkill, id);
    // A link to one of its own ancestors would list a skill as its own child.
    if (target && getRelativeSegments(target.path, path) && target.stats.isDirectory())
      return { id, path, kind: 'withheld' };
    if (target?.stats.isDirectory()) return createDirectoryEntry(context, target);
    if (target) return createFileEntry(context, target);
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
  }
  return { id, path, kind: 'withheld' };
}

function createDirectoryEntry(
  { files }: ScanContext,
  { id, path }: Pick<ResolvedTarget, 'id' | 'path'>,
): TreeEntry {
  const { metadata, loadError } = files.inspect(path) ?? {};
  return { id, path, metadata, loadError, kind: metadata ? 'skill' : 'directory' };
}

function createFileEntry(
  { files }: ScanContext,
  { id, path, stats }: Pick<ResolvedTarget, 'id' | 'path' | 'stats'>,
): TreeEntry {
  return { id, path, stamp: getFileStamp(stats), kind: files.isText(path, stats) ? 'text' : 'binary' };
}
