import { posix } from 'node:path';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { AppError } from '../../shared/domain/errors.ts';
import type { Finding, FileFinding } from '../../shared/domain/skills.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { runWithTimeout } from '../platform/timeout.ts';
import { decodeText } from '../platform/text.ts';
import { createWarning } from '../skills/frontmatter/findings.ts';
import { parseSkillFile } from '../skills/frontmatter/parse.ts';
import { SKILL_FILE } from '../skills/skill-files.ts';
import { checkBody } from './body-rules.ts';
import {
  removeFixtureFix,
  isInstructionFile,
  isTestFile,
  removeFix,
  createLintSource,
  type LintSource,
  type LintContext,
} from './context.ts';
import { checkDescription, checkKeys } from './frontmatter-rules.ts';
import { checkInvisibleCharacters } from './invisible-character-rule.ts';
import { checkLinks } from './link-rule.ts';
import { checkHomePaths, checkSecrets, maskFindingSecrets } from './privacy-rules.ts';

/** Applies to each file. A generated file could have a finding on every line. */
const MAX_FINDINGS_PER_RULE = 100;

/** The limit for one file, in case a crafted text takes a rule or a parser more than linear time. */
const LINT_TIMEOUT_MS = 10_000;
/** A shorter text is checked quickly even in quadratic time, and a timeout would add a thread to its cost. */
const MIN_LENGTH_FOR_TIMEOUT = 32_000;

/**
 * Returns the findings in `text`, sorted by line. After `timeoutMs`, it returns those of the completed checks and
 * `lint-timeout`. It reads no file, so `text` may be unsaved or from an archive.
 */
export function lintText(text: string, context: LintContext, timeoutMs = LINT_TIMEOUT_MS): Finding[] {
  const source = createLintSource(text, context);
  const privacyFindings: Finding[] = [];
  const fileTypeFindings: Finding[] = [];
  function runChecks(): void {
    // These run first, so that slow Markdown cannot hide a secret.
    for (const check of [checkSecrets, checkHomePaths, checkInvisibleCharacters])
      privacyFindings.push(...limitFindings(check(source)));
    for (const check of getFileTypeChecks(source)) fileTypeFindings.push(...limitFindings(check));
  }
  if (text.length < MIN_LENGTH_FOR_TIMEOUT) runChecks();
  else if (!runWithTimeout(runChecks, timeoutMs))
    fileTypeFindings.push(createWarning(1, 'lint-timeout', { seconds: timeoutMs / 1000 }));
  return [...fileTypeFindings, ...privacyFindings]
    .map(maskFindingSecrets)
    .map((finding) => removeFixtureFix(finding, source.path))
    .sort((a, b) => a.line - b.line);
}

const limitFindings = (check: Iterable<Finding>) => Iterator.from(check).take(MAX_FINDINGS_PER_RULE);

function getParentDirectoryName({ path, directoryName }: LintContext): string {
  return path.split('/').at(-2) ?? directoryName;
}

function getFileTypeChecks(source: LintSource): Iterable<Finding>[] {
  if (isTestFile(source.path)) return [source.checkTestFile?.(source) ?? []];
  if (posix.basename(source.path) !== SKILL_FILE)
    return isInstructionFile(source.path) ? [checkLinks(source, 0)] : [];
  const skill = parseSkillFile(source.text, getParentDirectoryName(source));
  // Without a closing `---`, one in a later code block closes the frontmatter, and `fields` includes that code.
  const includesCodeBlock = /^(?:```|~~~)/m.test(source.text.slice(0, skill.bodyStart));
  return [
    ...[skill.findings, checkKeys(source, skill.fields)].map((findings) =>
      includesCodeBlock ? Iterator.from(findings).map(removeFix) : findings,
    ),
    checkDescription(source, skill),
    checkBody(source, skill),
    checkLinks(source, skill.bodyStart),
  ];
}

/** Lints one file. Supporting files may be binary, so a read error is a finding only for Markdown and test files. */
export function lintFile(readBytes: () => Uint8Array, context: LintContext): FileFinding[] {
  const file = context.path;
  let bytes: Uint8Array;
  let text: string;
  try {
    bytes = readBytes();
    text = decodeText(bytes);
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    if (posix.basename(file) === SKILL_FILE) return [createFileFinding(file, 'error', error.reason)];
    return /\.md$/i.test(file) || isTestFile(file) ? [createFileFinding(file, 'warning', error.reason)] : [];
  }
  return [...checkEncoding(file, bytes), ...lintText(text, context)].map((finding) => ({
    ...finding,
    file,
  }));
}

/**
 * Reports a `SKILL.md` whose `bytes` start with a byte order mark. The fix is an empty edit: the text stays the same,
 * and `fixFile` writes it as plain UTF-8. Other files are exempt, since a PowerShell script may need its mark.
 */
export function checkEncoding(path: string, bytes: Uint8Array): Finding[] {
  const encoding = posix.basename(path) === SKILL_FILE && getBOMEncoding(bytes);
  if (!encoding) return [];
  const code = encoding === 'utf-8' ? 'text-bom' : 'text-utf16';
  return [removeFixtureFix(createWarning(1, code, {}, { from: 0, to: 0, insert: '' }), path)];
}

export function createFileFinding(
  file: string,
  severity: FileFinding['severity'],
  message: Message,
): FileFinding {
  return { file, line: 1, severity, message };
}
