import { posix } from 'node:path';
import { CASES_FILE } from '../../shared/domain/comparison.ts';
import { AppError } from '../../shared/domain/errors.ts';
import type { Finding } from '../../shared/domain/skills.ts';
import { QUERIES_FILE } from '../../shared/domain/triggers.ts';
import {
  parseJsonTree,
  normalizeInputPath,
  parseCaseQueries,
  parseCases,
  parseQueries,
} from '../skills/eval-files.ts';
import { createWarning } from '../skills/frontmatter/findings.ts';
import type { LintSource } from './context.ts';

/** Reports what `eval` would reject in its two files, and a syntax error in any other test file. */
export function* checkTestFile({ path, text, pathExists }: LintSource): Generator<Finding> {
  try {
    if (path === QUERIES_FILE) parseQueries(text);
    else if (path !== CASES_FILE) parseJsonTree(text, path);
    else {
      parseCaseQueries(text);
      for (const { id, files } of parseCases(text)) {
        for (const file of files.map(normalizeInputPath)) {
          if (!pathExists(file) && !pathExists(posix.join('evals', file)))
            yield createWarning(1, 'case-file-missing', { file: path, id, path: file });
        }
      }
    }
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    const { code, params } = error.reason;
    const finding = createWarning(Number(params?.line ?? 1), code, params);
    // A file that is valid for another test runner is not a defect of the skill.
    yield code === 'json-other-format' ? { ...finding, severity: 'info' } : finding;
  }
}
