import { basename, dirname, join, resolve } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { foldName } from '../../shared/domain/ids.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import type { Library } from '../../shared/domain/skills.ts';
import { isDependencyDirectory } from '../skills/dependency-directories.ts';
import {
  readLinkTarget,
  joinChildPath,
  isDirectory,
  listDirectory,
  tryRealPath,
  getRelativeSegments,
  tryLstat,
} from '../platform/file-system.ts';
import { createSkillFileCache, SKILL_FILE } from '../skills/skill-files.ts';
import { WALK_LIMITS } from '../skills/roots.ts';
import { hasSkillFileName } from '../skills/directory-scan.ts';
import type { SpecialDirectories } from '../skills/special-directories.ts';
import { resolveIdPath, createLintPlan } from './plan.ts';

/** The input of one `lint` command. */
export interface LintTargets {
  /** Finds name conflicts. It is deferred because it reads every skill. */
  findConflicts?: () => LintTargets['problems'];
  /** `directory` is a real path. `subpath` restricts linting to one file or subdirectory. */
  skills: { directory: string; subpath?: string }[];
  excludedDirectories?: Set<string>;
  /** Load problems and name conflicts. */
  problems: { path: string; message: Message }[];
}

/** Selects the workspace and repo skills, enabled or not. User skills would make CI results differ from local ones. */
export function getLibraryTargets(library: Library, workspacePath: string): LintTargets {
  const isInWorkspace = (id: string) => /^(?:workspace|repo)(?:\/|$)/.test(id);
  const getPath = (id: string) => resolveIdPath(library, workspacePath, id);
  const { skills, excludedDirectories } = createLintPlan(library, workspacePath);
  return {
    skills: skills
      .filter(({ id }) => isInWorkspace(id))
      .map(({ directory }) => ({ directory: tryRealPath(directory) ?? directory })),
    excludedDirectories,
    problems: library.problems.flatMap(({ id, message, conflictingIds = [id] }) =>
      conflictingIds
        .filter(isInWorkspace)
        .map((problemId) => ({ path: findSkillFile(getPath(problemId)) ?? getPath(problemId), message })),
    ),
  };
}

/** Selects targets from `inputPaths`: files, skill directories or their ancestors, inside a root or not. */
export function getPathTargets(inputPaths: string[], specialDirectories: SpecialDirectories): LintTargets {
  const targets: LintTargets = { skills: [], problems: [] };
  const countTargets = () => targets.skills.length + targets.problems.length;
  for (const inputPath of inputPaths) {
    const initialCount = countTargets();
    const path = resolve(inputPath);
    if (!tryLstat(path)) throw new AppError('lint-path-missing', { path: inputPath });
    const realPath = isDirectory(path)
      ? tryRealPath(path)
      : join(tryRealPath(dirname(path)) ?? '', basename(path));
    addPath(targets, realPath ?? path, specialDirectories);
    if (countTargets() === initialCount) throw new AppError('lint-no-skill', { path: inputPath });
  }
  return { ...targets, findConflicts: () => findNameConflicts(targets) };
}

function addPath(targets: LintTargets, path: string, specialDirectories: SpecialDirectories): void {
  const isFile = !isDirectory(path);
  const initialCount = targets.skills.length;
  if (!isFile && hasSkillFile(path) && !specialDirectories.isPersonal(path)) {
    targets.skills.push({ directory: path });
    return;
  }
  const searchResult: LintTargets = { skills: targets.skills, problems: [] };
  if (!isFile) collectSkills(searchResult, path, specialDirectories);
  const directory =
    targets.skills.length === initialCount ? findEnclosingSkill(path, specialDirectories) : undefined;
  if (directory) targets.skills.push({ directory, subpath: getRelativeSegments(directory, path)?.join('/') });
  else if (isFile && hasSkillFileName({ name: basename(path) }))
    targets.problems.push(getSkillFileProblem(path, specialDirectories));
  else targets.problems.push(...searchResult.problems);
}

/** Unlike the catalog scan, it follows links to skills anywhere, because the user specified `startDirectory`. */
function collectSkills(
  targets: LintTargets,
  startDirectory: string,
  specialDirectories: SpecialDirectories,
): void {
  const directories = [{ path: startDirectory, depth: 0 }];
  for (const [index, { path, depth }] of directories.entries()) {
    if (index >= WALK_LIMITS.folders || depth > WALK_LIMITS.depth) {
      targets.problems.push({ path, message: { code: 'walk-cut-short', params: WALK_LIMITS } });
      return;
    }
    const { entries, errorCode: cause } = listDirectory(path);
    if (cause) targets.problems.push({ path, message: { code: 'folder-unreadable', params: { cause } } });
    const initialCount = targets.skills.length;
    const danglingLinks: string[] = [];
    for (const entry of entries) {
      const child = joinChildPath(path, entry.name);
      if (entry.isFile()) {
        if (hasSkillFileName(entry)) targets.problems.push(getSkillFileProblem(child, specialDirectories));
        continue;
      }
      const realPath = entry.isSymbolicLink() ? tryRealPath(child) : child;
      if (!realPath) danglingLinks.push(child);
      else if (isDependencyDirectory(child) || specialDirectories.isDiscarded(realPath)) continue;
      else if (hasSkillFile(realPath) && !specialDirectories.isPersonal(realPath))
        targets.skills.push({ directory: realPath });
      else if (entry.isDirectory() && !specialDirectories.isExcluded(child))
        directories.push({ path: child, depth: depth + 1 });
    }
    // Dangling links are reported only in a directory that contains skills or is named after them.
    if (targets.skills.length === initialCount && !/skill/i.test(basename(path))) continue;
    for (const link of danglingLinks)
      targets.problems.push({
        path: link,
        message: { code: 'link-dangling', params: { path: basename(link), target: readLinkTarget(link) } },
      });
  }
}

/** Only sibling skills conflict, because they are listed together wherever their parent is a root. */
function findNameConflicts({ skills }: LintTargets): LintTargets['problems'] {
  const { getMetadata } = createSkillFileCache();
  const namedSkills = [...new Set(skills.map(({ directory }) => directory))].flatMap((directory) => {
    const name = getMetadata(directory)?.name;
    return name ? [{ directory, name }] : [];
  });
  const groups = Map.groupBy(
    namedSkills,
    ({ directory, name }) => `${dirname(directory)}\0${foldName(name)}`,
  );
  return [...groups.values()]
    .filter((group) => group.length > 1)
    .flatMap((group) =>
      group.map(({ directory, name }) => ({
        path: joinChildPath(directory, SKILL_FILE),
        message: { code: 'name-clash' as const, params: { name, count: group.length } },
      })),
    );
}

function findEnclosingSkill(path: string, specialDirectories: SpecialDirectories): string | undefined {
  const parent = dirname(path);
  if (parent === path) return undefined;
  return hasSkillFile(parent) && !specialDirectories.isPersonal(parent)
    ? parent
    : findEnclosingSkill(parent, specialDirectories);
}

/** Uses the directory listing, because some file systems are case-insensitive. */
function hasSkillFile(directory: string): boolean {
  return listDirectory(directory).entries.some(({ name }) => name === SKILL_FILE);
}

function findSkillFile(directory: string): string | undefined {
  const entry = listDirectory(directory).entries.find(hasSkillFileName);
  return entry && joinChildPath(directory, entry.name);
}

function getSkillFileProblem(
  path: string,
  specialDirectories: SpecialDirectories,
): LintTargets['problems'][number] {
  if (specialDirectories.isPersonal(dirname(path)))
    return { path, message: { code: 'skill-file-in-personal-directory' } };
  return { path, message: { code: 'skill-file-misnamed', params: { name: basename(path) } } };
}
