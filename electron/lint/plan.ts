import { join } from 'node:path';
import { isWithin } from '../../shared/domain/ids.ts';
import type { Library, SkillFindings } from '../../shared/domain/skills.ts';
import type { Linter } from './linter.ts';

/** The skills to lint, as plain data that can be sent to a worker. */
export interface LintPlan {
  skills: { id: string; directory: string }[];
  /** Directories below a whole-directory skill that are not part of it. */
  excludedDirectories: Set<string>;
}

/** Returns the path for the `id` of a skill or a problem, without resolving symbolic links. */
export function resolveIdPath({ roots }: Library, workspacePath: string, id: string): string {
  const [scope, ...names] = id.split('/');
  if (scope === 'workspace' || scope === 'repo') return join(workspacePath, ...names);
  const root = roots.find((candidate) => isWithin(id, candidate.id));
  return root ? join(root.path, id.slice(root.id.length)) : id;
}

/** Excludes built-in skills, which are read-only. */
export function createLintPlan(library: Library, workspacePath: string): LintPlan {
  const skills = library.skills
    .filter(({ rootId }) => rootId !== 'builtin')
    .map(({ id }) => ({ id, directory: resolveIdPath(library, workspacePath, id) }));
  const repos = library.roots.flatMap(({ repo }) => (repo ? join(workspacePath, repo) : []));
  const roots = library.roots.filter(({ id }) => id !== 'workspace').map(({ path }) => path);
  return {
    skills,
    excludedDirectories: new Set([...skills.map(({ directory }) => directory), ...repos, ...roots]),
  };
}

/** Bounds the duration of one call to the linter, so that its timeout is independent of the library's size. */
const SKILLS_PER_BATCH = 500;

/** Returns a report for each skill of `plan` that has findings. */
export async function runLintPlan(linter: Linter, plan: LintPlan): Promise<SkillFindings[]> {
  const batches: Promise<SkillFindings[]>[] = [];
  for (let start = 0; start < plan.skills.length; start += SKILLS_PER_BATCH)
    batches.push(linter.lintSkills({ ...plan, skills: plan.skills.slice(start, start + SKILLS_PER_BATCH) }));
  return (await Promise.all(batches)).flat();
}
