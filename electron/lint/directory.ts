import { basename, join } from 'node:path';
import { normalizeUnicode } from '../../shared/domain/ids.ts';
import type { FileFinding, SkillFindings } from '../../shared/domain/skills.ts';
import { isSecretPath } from '../platform/secrets/paths.ts';
import { isDependencyDirectory, isTemporaryName } from '../skills/dependency-directories.ts';
import { joinChildPath, listDirectory, tryRealPath } from '../platform/file-system.ts';
import { readFileBytes, readSkillBytes, SKILL_FILE } from '../skills/skill-files.ts';
import { createFileFinding, lintFile } from './file.ts';
import { isTestFile, type LintContext } from './context.ts';
import type { LintPlan } from './plan.ts';

/** A whole-directory skill may be a very large repo. */
const MAX_ENTRIES = 10_000;

/** Creates the lint context of a skill on disk. Paths are case-sensitive on every OS, as they are on Linux. */
export function createDiskContext(directory: string): Omit<LintContext, 'path'> {
  const listings = new Map<string, Set<string>>();

  function pathExists(path: string): boolean {
    let currentPath = directory;
    for (const name of path.split('/')) {
      if (name !== '.' && name !== '..') {
        const names =
          listings.get(currentPath) ??
          new Set(listDirectory(currentPath).entries.map((entry) => entry.name.normalize()));
        listings.set(currentPath, names);
        if (!names.has(normalizeUnicode(name))) return false;
      }
      currentPath = join(currentPath, name);
    }
    return true;
  }

  return { directoryName: basename(directory), pathExists };
}

/** Returns the check for `path` if it is a test file, and loads nothing otherwise. */
export async function loadTestFileCheck(path: string): Promise<LintContext['checkTestFile']> {
  return isTestFile(path) ? (await import('./test-file-rule.ts')).checkTestFile : undefined;
}

export async function lintFileOnDisk(
  directory: string,
  path: string,
  diskContext = createDiskContext(directory),
): Promise<FileFinding[]> {
  const checkTestFile = await loadTestFileCheck(path);
  const readContent = basename(path) === SKILL_FILE ? readSkillBytes : readFileBytes;
  return lintFile(() => readContent(join(directory, path)), { ...diskContext, path, checkTestFile });
}

/** Lints every file that the skill serves, including nested skills, except in `excludedDirectories`. */
export async function lintDirectory(
  directory: string,
  excludedDirectories?: ReadonlySet<string>,
): Promise<FileFinding[]> {
  const diskContext = createDiskContext(directory);
  const findings: FileFinding[] = [];
  const directories = [{ currentPath: directory, prefix: '' }];
  let entryCount = 0;
  for (const { currentPath, prefix } of directories) {
    const { entries, errorCode: cause } = listDirectory(currentPath);
    if (cause)
      findings.push(createFileFinding(prefix, 'warning', { code: 'folder-unreadable', params: { cause } }));
    for (const entry of entries) {
      if (++entryCount > MAX_ENTRIES) {
        const params = { limit: MAX_ENTRIES };
        return [...findings, createFileFinding(SKILL_FILE, 'warning', { code: 'lint-cut-short', params })];
      }
      if (isSecretPath(prefix + entry.name) || isTemporaryName(entry.name)) continue;
      const path = prefix + entry.name;
      const child = joinChildPath(currentPath, entry.name);
      if (entry.isDirectory()) {
        if (!isDependencyDirectory(child) && !excludedDirectories?.has(child))
          directories.push({ currentPath: child, prefix: `${path}/` });
      } else if (entry.isFile() || entry.name === SKILL_FILE) {
        findings.push(...(await lintFileOnDisk(directory, path, diskContext)));
      }
    }
  }
  return findings;
}

/** Returns a report for each skill that has findings. */
export async function lintSkills({ skills, excludedDirectories }: LintPlan): Promise<SkillFindings[]> {
  const reports: SkillFindings[] = [];
  for (const { id, directory } of skills) {
    const findings = await lintDirectory(tryRealPath(directory) ?? directory, excludedDirectories);
    if (findings.length > 0) reports.push({ id, findings });
  }
  return reports;
}
