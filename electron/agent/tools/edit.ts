import { z } from 'zod';
import { AppError } from '../../../shared/domain/errors.ts';
import { getLineEndingAt, matchLineEndings, normalizeLineEndings } from '../../platform/save-file.ts';
import { MASK_PATTERN } from '../../platform/secrets/match.ts';
import { defineTool } from '../tool-support/define-tool.ts';
import { changeFile } from '../tool-support/file-changes.ts';
import description from '../../../resources/prompts/tools/edit.md?raw';

const MAX_REPORTED_LINES = 10;

interface Replacement {
  old: string;
  new: string;
  all?: boolean | null;
}

export const editTool = defineTool({
  name: 'edit',
  description,
  input: z.object({ path: z.string(), old: z.string().min(1), new: z.string(), all: z.boolean().nullish() }),
  run: ({ path, ...replacement }, context) =>
    changeFile(path, context, (text, { requestedPath }) => {
      if (text === undefined) throw new AppError('path-missing', { path: requestedPath });
      return replaceText(text, replacement);
    }),
});

/**
 * Replaces exact matches of `replacement.old`, treating LF and CRLF as equal. Text outside a match is
 * unchanged.
 */
export function replaceText(text: string, replacement: Replacement): string {
  const normalizedText = normalizeLineEndings(text);
  const oldText = normalizeLineEndings(replacement.old);
  // Without `all`, overlapping matches also count as ambiguous.
  const matchIndexes = findMatchIndexes(normalizedText, oldText, replacement.all ? oldText.length : 1);
  if (matchIndexes.length === 0) throw new AppError('edit-no-match');
  if (matchIndexes.length > 1 && !replacement.all) {
    const lines = matchIndexes
      .slice(0, MAX_REPORTED_LINES)
      .map((start) => normalizedText.slice(0, start).split('\n').length);
    throw new AppError('edit-ambiguous', {
      count: matchIndexes.length,
      lines: [...new Set(lines)].join(', '),
    });
  }

  const advanceIndex = (startIndex: number, normalizedLength: number): number => {
    let index = startIndex;
    for (let step = 0; step < normalizedLength; step++)
      index += text[index] === '\r' ? (getLineEndingAt(text, index)?.length ?? 1) : 1;
    return index;
  };
  const lastLineFeedIndex = text.lastIndexOf('\n');
  let result = '';
  let [copiedLength, normalizedCopiedLength, lineFeedIndex] = [0, 0, -1];
  for (const normalizedStart of matchIndexes) {
    const start = advanceIndex(copiedLength, normalizedStart - normalizedCopiedLength);
    const end = advanceIndex(start, oldText.length);
    if (lineFeedIndex < start)
      lineFeedIndex = start > lastLineFeedIndex ? lastLineFeedIndex : text.indexOf('\n', start);
    const lineEnding = text[lineFeedIndex - 1] === '\r' ? '\r\n' : '\n';
    result +=
      text.slice(copiedLength, start) + matchLineEndings(text.slice(start, end), replacement.new, lineEnding);
    [copiedLength, normalizedCopiedLength] = [end, normalizedStart + oldText.length];
  }
  return result + text.slice(copiedLength);
}

/** Skips a match that starts or ends inside a mask, since a partial mask could not be restored to its secret. */
function findMatchIndexes(text: string, searchText: string, stride: number): number[] {
  const isInsideMask = new Uint8Array(text.length + 1);
  for (const { 0: mask, index } of text.matchAll(MASK_PATTERN))
    isInsideMask.fill(1, index + 1, index + mask.length);
  const indexes: number[] = [];
  for (let index = text.indexOf(searchText); index >= 0;) {
    const splitsMask = isInsideMask[index] || isInsideMask[index + searchText.length];
    if (!splitsMask) indexes.push(index);
    index = text.indexOf(searchText, index + (splitsMask ? 1 : stride));
  }
  return indexes;
}
