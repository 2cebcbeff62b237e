import { structuredPatch, type StructuredPatchHunk } from 'diff';
import type { Diff } from '../../shared/domain/approvals.ts';
import { normalizeLineEndings } from './save-file.ts';

/** After this timeout, the diff is one hunk from the first changed line to the last. */
const DIFF_TIMEOUT_MS = 300;
/** In a longer line, `elideUnchangedText` keeps `CONTEXT_LENGTH` characters on each side of the change. */
const MAX_LINE_LENGTH = 4000;
const CONTEXT_LENGTH = 200;

export function computeDiff(oldText: string, newText: string): Diff {
  const [from, to] = [normalizeLineEndings(oldText), normalizeLineEndings(newText)];
  const patch = structuredPatch('', '', from, to, undefined, undefined, {
    context: 3,
    timeout: DIFF_TIMEOUT_MS,
  });
  const hunks = patch?.hunks ?? [createReplacementHunk(from, to)];
  const countLines = (sign: string) =>
    hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === sign).length;
  const text = hunks.flatMap((hunk) => [formatHunkHeader(hunk), ...hunk.lines]).join('\n');
  return { text, added: countLines('+'), removed: countLines('-') };
}

export function splitLines(text: string): string[] {
  const lines = text.split(/\r?\n/);
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

/** Returns one hunk that replaces the lines between the common prefix and suffix. */
function createReplacementHunk(from: string, to: string): StructuredPatchHunk {
  const [oldLines, newLines] = [splitLines(from), splitLines(to)];
  const { prefixLength, suffixLength } = measureCommonEnds(oldLines, newLines);
  const removedLines = oldLines.slice(prefixLength, oldLines.length - suffixLength).map((line) => `-${line}`);
  const addedLines = newLines.slice(prefixLength, newLines.length - suffixLength).map((line) => `+${line}`);
  const [start, lines] = [prefixLength + 1, [...removedLines, ...addedLines]];
  return {
    oldStart: start,
    oldLines: removedLines.length,
    newStart: start,
    newLines: addedLines.length,
    lines,
  };
}

/** The prefix and the suffix don't overlap. */
function measureCommonEnds(a: ArrayLike<string>, b: ArrayLike<string>) {
  const maxLength = Math.min(a.length, b.length);
  let [prefixLength, suffixLength] = [0, 0];
  while (prefixLength < maxLength && a[prefixLength] === b[prefixLength]) prefixLength++;
  while (
    prefixLength + suffixLength < maxLength &&
    a[a.length - 1 - suffixLength] === b[b.length - 1 - suffixLength]
  )
    suffixLength++;
  return { prefixLength, suffixLength };
}

/**
 * Replaces most of the unchanged text in long lines with `…`, so that the diff of a minified file is not twice its
 * size. Changed text is never removed.
 */
export function elideUnchangedText(diff: Diff): Diff {
  const lines = diff.text.split('\n');
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? '';
    if (line.startsWith(' ') && line.length > MAX_LINE_LENGTH)
      lines[index] = elideLine(line, 0, line.length - 1);
    if (!line.startsWith('-') || lines[index - 1]?.startsWith('-')) continue;
    // Each line of a run of removed lines is compared with the added line at the same position.
    let addedIndex = index;
    while (/^[-\\]/.test(lines[addedIndex] ?? '')) addedIndex++;
    for (let offset = 0; ; offset++) {
      const [removedLine, addedLine] = [lines[index + offset], lines[addedIndex + offset]];
      if (!removedLine?.startsWith('-') || !addedLine?.startsWith('+')) break;
      if (removedLine.length <= MAX_LINE_LENGTH) continue;
      const { prefixLength, suffixLength } = measureCommonEnds(removedLine.slice(1), addedLine.slice(1));
      lines[index + offset] = elideLine(removedLine, prefixLength, suffixLength);
      lines[addedIndex + offset] = elideLine(addedLine, prefixLength, suffixLength);
    }
  }
  return { ...diff, text: lines.join('\n') };
}

/** Keeps the sign of `line`, its changed part, and `CONTEXT_LENGTH` characters of the prefix and of the suffix. */
function elideLine(line: string, prefixLength: number, suffixLength: number): string {
  const start = 1 + Math.max(0, prefixLength - CONTEXT_LENGTH);
  const end = line.length - Math.max(0, suffixLength - CONTEXT_LENGTH);
  // Either slice boundary may split a surrogate pair.
  const text = line.slice(start, end).replace(/^\p{Surrogate}|\p{Surrogate}$/gu, '');
  return `${line[0]}${start > 1 ? '…' : ''}${text}${end < line.length ? '…' : ''}`;
}

function formatHunkHeader({ oldStart, oldLines, newStart, newLines }: StructuredPatchHunk): string {
  // In the unified format, an empty range starts at the preceding line.
  const formatRange = (start: number, length: number) => `${length === 0 ? start - 1 : start},${length}`;
  return `@@ -${formatRange(oldStart, oldLines)} +${formatRange(newStart, newLines)} @@`;
}
