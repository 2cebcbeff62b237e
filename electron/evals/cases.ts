import { join, win32 } from 'node:path';
import { CASES_FILE, type ComparisonCase } from '../../shared/domain/comparison.ts';
import { AppError } from '../../shared/domain/errors.ts';
import { readListedFile, readSkillDirectory, type SkillFiles } from '../library/skill-files.ts';
import { tryRealPath, getRelativeSegments, tryLstat } from '../platform/file-system.ts';
import { withFileNameInError, normalizeInputPath, parseCases } from '../skills/eval-files.ts';
import { isWithheld } from '../skills/resolve.ts';
import { readText } from '../skills/skill-files.ts';

/** Returns the text of the `evals.json` in `skillDirectory`, or '' if there is none. */
export function readCasesText(skillDirectory: string): string {
  const path = join(skillDirectory, CASES_FILE);
  return tryLstat(path) ? withFileNameInError(CASES_FILE, () => readText(path)) : '';
}

/** Returns the cases of the skill in `skillDirectory`, a real path. Throws if an input file is unavailable. */
export function readCases(skillDirectory: string): ComparisonCase[] {
  return parseCases(readCasesText(skillDirectory)).map((testCase) => {
    const files = [...new Set(testCase.files.map(normalizeInputPath))];
    for (const file of files) resolveInputFile(skillDirectory, testCase.id, file);
    return { ...testCase, files };
  });
}

/** Reads the initial files of a case's workspace. A directory in `files` is read recursively. */
export function readCaseInputs(skillDirectory: string, { id, files }: ComparisonCase): SkillFiles {
  const inputs = files.flatMap((path) => {
    const { realPath, stats } = resolveInputFile(skillDirectory, id, path);
    if (!stats.isDirectory())
      return [{ path, mode: stats.mode, bytes: readListedFile({ path, realPath, stats }) }];
    return readSkillDirectory(realPath).files.map((file) => ({ ...file, path: `${path}/${file.path}` }));
  });
  return [...new Map(inputs.map((file) => [file.path, file])).values()];
}

/** Resolves `path` relative to `skillDirectory`, or else to its `evals/`. Authors use both conventions. */
function resolveInputFile(skillDirectory: string, id: string, path: string) {
  const createError = (code: `case-file-${'outside' | 'missing' | 'withheld'}`) =>
    new AppError(code, { file: CASES_FILE, id, path });
  if (win32.isAbsolute(path) || path.split('/')[0] === '..') throw createError('case-file-outside');

  const realPath =
    tryRealPath(join(skillDirectory, path)) ?? tryRealPath(join(skillDirectory, 'evals', path));
  const stats = realPath === undefined ? undefined : tryLstat(realPath);
  if (realPath === undefined || !stats) throw createError('case-file-missing');
  const segments = getRelativeSegments(skillDirectory, realPath);
  if (!segments) throw createError('case-file-outside');
  const casesPath = tryRealPath(join(skillDirectory, CASES_FILE)) ?? '';
  if (isWithheld(skillDirectory, segments) || getRelativeSegments(realPath, casesPath))
    throw createError('case-file-withheld');
  return { realPath, stats };
}
