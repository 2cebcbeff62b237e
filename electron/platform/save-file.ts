import { randomUUID } from 'node:crypto';
import { accessSync, constants, existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import type * as Diff from 'diff';
import retryingFs from 'stubborn-fs';
import { AppError } from '../../shared/domain/errors.ts';
import { getErrorCode, TEMPORARY_PREFIX, tryLstat, type FileStamp } from './file-system.ts';
import { syncDirectory } from './sync-to-disk.ts';

const DIFF_TIMEOUT_MS = 500;
/** On Windows, virus scanners and indexers briefly lock a new file. */
const RENAME_TIMEOUT_MS = 1000;

/**
 * Includes `\r\r\n`, which a repeated LF-to-CRLF conversion leaves. The lookbehind keeps the search linear in a run
 * of carriage returns.
 */
const LINE_ENDING = /(?<!\r)\r*\n/g;
const LINE_ENDING_AT_INDEX = new RegExp(LINE_ENDING, 'y');

/** Returns the line ending that starts at `index` of `text`, if any. */
export function getLineEndingAt(text: string, index: number): string | undefined {
  LINE_ENDING_AT_INDEX.lastIndex = index;
  return LINE_ENDING_AT_INDEX.exec(text)?.[0];
}

export function normalizeLineEndings(text: string): string {
  return text.includes('\r') ? text.replace(LINE_ENDING, '\n') : text;
}

/**
 * Returns `text` with the line endings of `originalText`. If those are mixed, an unchanged line keeps its own and a
 * new line takes the previous line's. `fallback` applies if `originalText` has no line ending.
 */
export function matchLineEndings(originalText: string, text: string, fallback?: string): string {
  const lineEndings = originalText.match(LINE_ENDING) ?? [];
  const firstEnding = lineEndings[0] ?? fallback;
  if (firstEnding === undefined) return text;
  const lines = text.split(LINE_ENDING);
  if (lineEndings.every((lineEnding) => lineEnding === firstEnding)) return lines.join(firstEnding);

  // Loaded lazily: this case is rare, and an import would slow every command's start-up.
  const { diffArrays } = createRequire(import.meta.url)('diff') as typeof Diff;
  const changes = diffArrays(originalText.split(LINE_ENDING), lines, { timeout: DIFF_TIMEOUT_MS });
  const originalIndices: number[] = [];
  let originalIndex = 0;
  for (const { added, removed, count } of changes ?? []) {
    if (!removed)
      for (let line = 0; line < count; line++)
        originalIndices.push(added ? originalIndex - 1 : originalIndex + line);
    if (!added) originalIndex += count;
  }
  const getLineEnding = (line: number) =>
    lineEndings[Math.min(originalIndices[line] ?? line, lineEndings.length - 1)] ?? firstEnding;
  return lines.map((line, index) => (index < lines.length - 1 ? line + getLineEnding(index) : line)).join('');
}

/** Encodes `text` with the encoding and byte order mark of `originalBytes`, or as plain UTF-8 if it is undefined. */
export function encodeAsOriginal(originalBytes: Uint8Array | undefined, text: string): Buffer {
  if (!text.isWellFormed() || text.includes('\0')) throw new AppError('text-unsavable');
  const encoding = originalBytes && getBOMEncoding(originalBytes);
  if (!encoding) return Buffer.from(text);
  const bytes = Buffer.from(`\uFEFF${text}`, encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}

/** A call of `writeFileAtomically`, with the file's stamps. `before` is undefined for a new file. */
export interface FileWrite {
  realPath: string;
  before: FileStamp | undefined;
  after: FileStamp | undefined;
}

const writeListeners = new Set<(write: FileWrite) => void>();

/** Calls `listener` after each atomic write of this thread. Returns the function that unsubscribes. */
export function subscribeToWrites(listener: (write: FileWrite) => void): () => void {
  writeListeners.add(listener);
  return () => void writeListeners.delete(listener);
}

/**
 * Writes atomically and durably. Follows symbolic links, preserves the mode unless `mode` is given, and creates
 * missing directories. It is synchronous, so that no other code in this process runs between a check of the file and
 * the write.
 */
export function writeFileAtomically(path: string, bytes: Uint8Array, mode?: number): void {
  const missingDirectories: string[] = [];
  for (
    let directory = dirname(path);
    !existsSync(directory) && directory !== dirname(directory);
    directory = dirname(directory)
  )
    missingDirectories.push(directory);
  try {
    mkdirSync(dirname(path), { recursive: true });
    const realPath = existsSync(path) ? realpathSync.native(path) : path;
    const before = tryLstat(realPath);
    replaceFile(realPath, bytes, mode);
    for (const listener of writeListeners) listener({ realPath, before, after: tryLstat(realPath) });
    for (const entry of [realPath, ...missingDirectories]) syncDirectory(dirname(entry));
  } catch (error) {
    throw new AppError('file-unwritable', { cause: getErrorCode(error) });
  }
}

/** `atomically` and `write-file-atomic` install signal handlers, which would replace Electron's and the CLI's. */
function replaceFile(path: string, bytes: Uint8Array, requestedMode: number | undefined): void {
  const originalStats = statSync(path, { throwIfNoEntry: false });
  // Renaming over a read-only file would succeed.
  if (originalStats && requestedMode === undefined) accessSync(path, constants.W_OK);
  const mode = requestedMode ?? originalStats?.mode;
  const temporaryPath = join(dirname(path), TEMPORARY_PREFIX + randomUUID());
  try {
    writeFileSync(temporaryPath, bytes, { flag: 'wx', flush: true, mode });
    if (originalStats) retryingFs.attempt.chownSync(temporaryPath, originalStats.uid, originalStats.gid);
    if (mode !== undefined) retryingFs.attempt.chmodSync(temporaryPath, mode);
    retryingFs.retry.renameSync({ timeout: RENAME_TIMEOUT_MS })(temporaryPath, path);
  } catch (error) {
    retryingFs.attempt.unlinkSync(temporaryPath);
    throw error;
  }
}
