import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { AppError } from '../../shared/domain/errors.ts';
import type { Finding } from '../../shared/domain/skills.ts';
import { computeDigest, tryLstat } from '../platform/file-system.ts';
import { encodeAsOriginal, writeFileAtomically } from '../platform/save-file.ts';
import { decodeText } from '../platform/text.ts';
import { MAX_FILE_MB, readBytes } from '../skills/skill-files.ts';
import type { LintContext } from './context.ts';
import { createDiskContext } from './directory.ts';
import { getRelativeFilePath, type FileLocation } from './draft.ts';
import { checkEncoding, lintText } from './file.ts';

/** Fixing takes several passes: one fix may reveal another, and each pass limits the findings per rule. */
const MAX_PASSES = 50;

/** Applies the fixes that don't overlap or adjoin. Of two that do, one is deferred to the next pass. */
export function applyFixes(text: string, findings: Finding[]): string {
  const fixes = findings.flatMap(({ fix }) => fix ?? []).sort((a, b) => b.from - a.from);
  let end = Infinity;
  let tail = '';
  for (const { from, to, insert } of fixes) {
    if (to >= end) continue;
    tail = insert + text.slice(to, end) + tail;
    end = from;
  }
  return text.slice(0, end) + tail;
}

type FindingFilter = (finding: Finding) => boolean;

export function fixText(
  text: string,
  context: LintContext,
  isSelected: FindingFilter = () => true,
  maxPasses = MAX_PASSES,
): string {
  let currentText = text;
  for (let pass = 0; pass < maxPasses; pass++) {
    const fixedText = applyFixes(currentText, lintText(currentText, context).filter(isSelected));
    if (fixedText === currentText) break;
    currentText = fixedText;
  }
  return currentText;
}

/** A file's contents after its fixes. */
export interface FixedFile {
  realPath: string;
  bytes: Uint8Array;
  /** The digest of the contents that were fixed. */
  baseDigest: string;
}

function computeFixedFile(
  skillDirectory: string,
  path: string,
  isSelected: FindingFilter,
  maxPasses?: number,
): FixedFile {
  const realPath = join(skillDirectory, path);
  const stats = tryLstat(realPath);
  if (!stats) throw new AppError('lint-fix-gone');
  const bytes = readBytes(realPath, stats, MAX_FILE_MB);
  const text = decodeText(bytes);
  const fixedText = fixText(text, { ...createDiskContext(skillDirectory), path }, isSelected, maxPasses);
  const convertsToUtf8 = checkEncoding(path, bytes).some((finding) => finding.fix && isSelected(finding));
  if (fixedText === text && !convertsToUtf8) throw new AppError('lint-fix-gone');
  return {
    realPath,
    bytes: encodeAsOriginal(convertsToUtf8 ? undefined : bytes, fixedText),
    baseDigest: computeDigest(bytes),
  };
}

/**
 * Applies the fixes of the findings that `isSelected` accepts to the file as it is now. The encoding changes only if
 * its own finding is selected. The caller records the versions.
 */
export function fixFile(skillDirectory: string, path: string, isSelected: FindingFilter): void {
  const { realPath, bytes } = computeFixedFile(skillDirectory, path, isSelected);
  writeFileAtomically(realPath, bytes);
}

/** Returns the file with only `selectedFix` applied, and writes nothing. Throws if no finding has that fix any more. */
export function computeSingleFix(location: FileLocation, selectedFix: Finding['fix']): FixedFile {
  const isSelected: FindingFilter = ({ fix }) => isDeepStrictEqual(fix, selectedFix);
  return computeFixedFile(location.directory, getRelativeFilePath(location), isSelected, 1);
}
