// Decides which files of a skill must not be exported.
import { dirname, join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { getParentId } from '../../shared/domain/ids.ts';
import { tryRealPath, getRelativeSegments, tryLstat } from '../platform/file-system.ts';
import { MAX_FILE_MB, readBytes, SKILL_FILE } from '../skills/skill-files.ts';
import { decodeLeniently } from '../platform/text.ts';

interface IgnoreFile {
  directory: string;
  rules: Ignore;
}

/**
 * Returns a function from a path in the skill to the outermost path that `.gitignore` excludes it by, if any.
 * A directory's path ends with `/`.
 */
export function createIgnoreMatcher(
  skillDirectory: string,
  workspace: string,
): (path: string) => string | undefined {
  // A rule that ignores the whole skill, such as `.claude/`, does not identify which of its files are private.
  const outerFiles = listOuterDirectories(skillDirectory, workspace)
    .flatMap(readIgnoreFile)
    .filter((file) => !isIgnored([file], join(skillDirectory, SKILL_FILE)));
  const filesByDirectory = new Map<string, IgnoreFile[]>();

  /** Innermost first, which is their order of precedence. */
  function getIgnoreFiles(directory: string): IgnoreFile[] {
    const files = filesByDirectory.get(directory) ?? [
      ...readIgnoreFile(join(skillDirectory, directory)),
      ...(directory === '' ? outerFiles : getIgnoreFiles(getParentId(directory))),
    ];
    filesByDirectory.set(directory, files);
    return files;
  }

  return function findIgnoredPath(path: string): string | undefined {
    if (path === SKILL_FILE) return undefined;
    const barePath = path.replace(/\/$/, '');
    const parent = getParentId(barePath);
    const ignoredParent = parent === '' ? undefined : findIgnoredPath(`${parent}/`);
    if (ignoredParent !== undefined) return ignoredParent;
    return isIgnored(getIgnoreFiles(parent), join(skillDirectory, path)) ? barePath : undefined;
  };
}

/** The ancestors of `skillDirectory` up to its repository's root, or, outside a repository, up to `workspace`. */
function listOuterDirectories(skillDirectory: string, workspace: string): string[] {
  const ancestors: string[] = [];
  for (let directory = skillDirectory; !tryLstat(join(directory, '.git')); directory = dirname(directory)) {
    if (dirname(directory) === directory)
      return ancestors.filter((path) => getRelativeSegments(workspace, path));
    ancestors.push(dirname(directory));
  }
  return ancestors;
}

function readIgnoreFile(directory: string): IgnoreFile[] {
  const linkPath = join(directory, '.gitignore');
  // Resolving a path takes time quadratic in its depth, so only an existing one is resolved.
  const path = tryLstat(linkPath) && tryRealPath(linkPath);
  const stats = path && tryLstat(path);
  if (!stats || !stats.isFile()) return [];
  const patterns = decodeLeniently(readBytes(path, stats, MAX_FILE_MB));
  return [{ directory, rules: ignore({ allowRelativePaths: true }).add(patterns) }];
}

function isIgnored(files: IgnoreFile[], absolutePath: string): boolean {
  const suffix = absolutePath.endsWith(sep) ? '/' : '';
  for (const { directory, rules } of files) {
    const { ignored, unignored } = rules.test(
      relative(directory, absolutePath).replaceAll(sep, '/') + suffix,
    );
    if (ignored || unignored) return ignored;
  }
  return false;
}
