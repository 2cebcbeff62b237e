// Pages of numbered lines, as `read` returns them.
import type { FileHandle } from 'node:fs/promises';
import { AppError } from '../../../shared/domain/errors.ts';
import { splitLines } from '../../platform/diff.ts';
import { findSecrets } from '../../platform/secrets/detection.ts';
import { maskFile, maskRange } from '../../platform/secrets/masking.ts';
import { createTextDecoder, decodeText } from '../../platform/text.ts';
import { MAX_PAGE_CHARACTERS, takePage } from './workspace-files.ts';

const MAX_LINES = 2000;
const CHUNK_BYTES = 1024 * 1024;
/** The characters before and after a page that are scanned with it, since a secret such as a key spans lines. */
const CONTEXT_CHARACTERS = 32_000;
/** The characters of a large file from which one page is taken. */
const WINDOW_CHARACTERS = 2 * MAX_PAGE_CHARACTERS;

/** `count` lines or PDF pages from number `first`, which starts at 1. */
export interface ReadRange {
  first: number;
  count: number;
}

export interface Page {
  /** Numbered lines, and a note on any that are omitted. */
  text: string;
  lastLineNumber: number;
  lineCount: number;
  /** The page limit that omitted some of the requested text, if any. */
  truncation?: 'lines' | 'characters';
}

/** Returns `range` of the file `path`, with secrets masked, within the page limits. */
export function readPage(path: string, bytes: Buffer, range: ReadRange): Page {
  const lines = splitLines(maskFile(decodeText(bytes), path).text);
  return formatPage(lines.slice(range.first - 1, range.first - 1 + MAX_LINES), lines.length, range);
}

/** Like `readPage`, but holds only one chunk of the file in memory. Its masks are untagged. */
export async function streamPage(
  path: string,
  handle: FileHandle,
  range: ReadRange,
  signal: AbortSignal,
): Promise<Page> {
  let [precedingText, pageText, lineFeedCount, endsWithLineFeed] = ['', '', 0, true];
  for await (const text of readTextChunks(handle)) {
    signal.throwIfAborted();
    let pageStart = lineFeedCount >= range.first - 1 ? 0 : text.length;
    for (let index = text.indexOf('\n'); index >= 0; index = text.indexOf('\n', index + 1))
      if (++lineFeedCount === range.first - 1) pageStart = index + 1;
    precedingText = (precedingText + text.slice(0, pageStart)).slice(-CONTEXT_CHARACTERS);
    pageText += text.slice(pageStart, pageStart + WINDOW_CHARACTERS + CONTEXT_CHARACTERS - pageText.length);
    if (text) endsWithLineFeed = text.endsWith('\n');
  }
  const scannedText = precedingText + pageText;
  const start = precedingText.length;
  const end = start + WINDOW_CHARACTERS;
  const lines = splitLines(maskRange(scannedText, findSecrets(scannedText, { path }), { start, end }));
  const endsInsideLine = end < scannedText.length && scannedText[end - 1] !== '\n';
  const isFirstLineCut = endsInsideLine && lines.length === 1;
  if (endsInsideLine && !isFirstLineCut) lines.pop();
  return formatPage(lines, lineFeedCount + (endsWithLineFeed ? 0 : 1), range, isFirstLineCut);
}

/** Reads up to the file's initial size, so that a process that appends to it cannot prolong the call. */
async function* readTextChunks(handle: FileHandle): AsyncGenerator<string> {
  const { size } = await handle.stat();
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let decodeChunk: ReturnType<typeof createTextDecoder> | undefined;
  for (let position = 0; position < size; position += CHUNK_BYTES) {
    const { bytesRead } = await handle.read(buffer, 0, CHUNK_BYTES, position);
    const bytes = buffer.subarray(0, bytesRead);
    decodeChunk ??= createTextDecoder(bytes);
    yield decodeChunk(bytes, position + CHUNK_BYTES < size);
  }
}

/** `lines` start at line `first` of a file that has `lineCount`. */
function formatPage(
  lines: string[],
  lineCount: number,
  { first, count }: ReadRange,
  isFirstLineCut = false,
): Page {
  if (lineCount === 0) return { text: '[The file is empty.]', lastLineNumber: 0, lineCount };
  const limit = Math.min(count, MAX_LINES);
  const numberedLines = lines.slice(0, limit).map((line, index) => `${first + index}\t${line}`);
  const [firstLine] = numberedLines;
  if (firstLine === undefined) throw new AppError('read-past-end', { count: lineCount });

  const page = isFirstLineCut ? [] : takePage(numberedLines, limit);
  const lastLineNumber = first + Math.max(page.length, 1) - 1;
  const lastRequestedNumber = Math.min(first - 1 + count, lineCount);
  let truncation: Page['truncation'] = lastLineNumber < lastRequestedNumber ? 'lines' : undefined;
  if (page.length === 0) {
    truncation = 'characters';
    page.push(firstLine.slice(0, MAX_PAGE_CHARACTERS).toWellFormed());
    page.push(`[Line ${first} is cut at ${MAX_PAGE_CHARACTERS} characters. Use shell for the rest of it.]`);
  }
  if (lastLineNumber < lineCount)
    page.push(
      `[Lines ${first}-${lastLineNumber} of ${lineCount}. For more, read with offset ${lastLineNumber + 1}.]`,
    );
  return { text: page.join('\n'), lastLineNumber, lineCount, truncation };
}
