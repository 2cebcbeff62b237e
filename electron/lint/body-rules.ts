import type { Finding } from '../../shared/domain/skills.ts';
import { mayReachTokenLimit, reachesTokenLimit } from '../platform/tokens.ts';
import type { SkillFile } from '../skills/frontmatter/parse.ts';
import { getLineOffsets, type LintSource } from './context.ts';

/** The format recommends a body below both limits. */
const BODY_LIMITS = { lines: 500, tokens: 5000 };

export const mayExceedTokenLimit = (bytes: number): boolean => mayReachTokenLimit(bytes, BODY_LIMITS.tokens);

const normalizeBody = (body: string) => body.trim().replace(/\r\n?/g, '\n');

export function* checkBody(
  { createWarning }: LintSource,
  { body, bodyStart }: SkillFile,
): Generator<Finding> {
  const trimmedBody = body.trim();
  if (trimmedBody === '') {
    yield createWarning(Math.max(bodyStart - 1, 0), 'body-empty');
    return;
  }
  const start = bodyStart + body.length - body.trimStart().length;
  const lineCount = getLineOffsets(trimmedBody).length;
  // Both limits have the same remedy, so tokens aren't counted for a body with too many lines.
  if (lineCount >= BODY_LIMITS.lines) {
    yield createWarning(start, 'body-too-many-lines', { lines: lineCount, limit: BODY_LIMITS.lines });
  } else if (reachesTokenLimit(normalizeBody(body), BODY_LIMITS.tokens)) {
    yield createWarning(start, 'body-too-many-tokens', { limit: BODY_LIMITS.tokens });
  }
}
