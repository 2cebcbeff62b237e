import type { MessageCode, MessageParams } from '../../shared/i18n/messages.ts';
import type { Finding } from '../../shared/domain/skills.ts';
import { createWarning } from '../skills/frontmatter/findings.ts';

/** The information that rules have about a file's skill. */
export interface LintContext {
  /** The file's path relative to the skill's directory, with `/` separators. */
  path: string;
  directoryName: string;
  /** `relativePath` is relative to the skill's directory. It may name a directory, or start with `../`. */
  pathExists: (relativePath: string) => boolean;
  /** Required for a `path` that `isTestFile` accepts. It is passed in because its schemas are slow to load. */
  checkTestFile?: (source: LintSource) => Iterable<Finding>;
}

export interface LintSource extends LintContext {
  text: string;
  /** Creates a warning on the line that contains `offset`. */
  createWarning: (offset: number, code: MessageCode, params?: MessageParams, fix?: Finding['fix']) => Finding;
}

export function getLineOffsets(text: string): number[] {
  const offsets = [0];
  const normalizedText = text.includes('\r') ? text.replace(/\r(?!\n)/g, '\n') : text;
  for (let end = normalizedText.indexOf('\n'); end >= 0; end = normalizedText.indexOf('\n', end + 1))
    offsets.push(end + 1);
  return offsets;
}

export function createLintSource(text: string, context: LintContext): LintSource {
  let offsets: number[] | undefined;

  function getLineNumber(offset: number): number {
    offsets ??= getLineOffsets(text);
    let [lowIndex, highIndex] = [0, offsets.length];
    while (highIndex - lowIndex > 1) {
      const middleIndex = (lowIndex + highIndex) >> 1;
      if ((offsets[middleIndex] ?? 0) <= offset) lowIndex = middleIndex;
      else highIndex = middleIndex;
    }
    return lowIndex + 1;
  }

  return {
    ...context,
    text,
    createWarning: (offset, code, params, fix) => createWarning(getLineNumber(offset), code, params, fix),
  };
}

/** Whether `path` is Markdown that a model reads as instructions. A template or an example is data for an output. */
export function isInstructionFile(path: string): boolean {
  return /\.(?:md|markdown)$/i.test(path) && !/(?:^|\/)(?:assets|examples?)\/|template/i.test(path);
}

/** Files deeper in `evals/` are inputs of cases, which may be malformed on purpose. */
export function isTestFile(path: string): boolean {
  return /^evals\/[^/]+\.json$/i.test(path);
}

/** Returns `finding` without its fix if `path` is test data, whose defects may be deliberate. */
export function removeFixtureFix(finding: Finding, path: string): Finding {
  return /(?:^|\/)(?:evals|fixtures|testdata)\//i.test(path) ? removeFix(finding) : finding;
}

export function removeFix({ fix: _fix, ...finding }: Finding): Finding {
  return finding;
}
