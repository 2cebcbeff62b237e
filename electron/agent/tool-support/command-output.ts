import { parse } from 'node:path';
import { pathToFileURL } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { escapeRegExp } from '../../../shared/domain/search.ts';
import { findSecretsInOutput } from '../../platform/secrets/detection.ts';
import { maskRange } from '../../platform/secrets/masking.ts';

const HEAD_CHARACTERS = 4000;
const TAIL_CHARACTERS = 12_000;
const RECENT_CHARACTERS = 4000;
/** The buffered length of an unterminated line, so that no path is split between chunks. */
const BUFFERED_CHARACTERS = 4096;
/** Retained beyond each truncation boundary, so that a secret that spans the boundary is still detected. */
const CONTEXT_CHARACTERS = 32_000;

/**
 * Collects a command's output in bounded memory, and returns it with secrets masked. `aliases` maps each real path to
 * the name to show. Only the retained text is scanned, so the cost does not grow with the output.
 */
export function createOutputCollector(aliases: Map<string, string>) {
  const replacePaths = createPathReplacer(aliases);
  const cleanText = (text: string) =>
    replacePaths(stripVTControlCharacters(collapseUtf16(text)).replace(/\r\n?/g, '\n'));
  /** `head` and `tail` overlap until the output is longer than both. */
  let [head, tail, partialLine] = ['', '', ''];
  let [characterCount, lineCount] = [0, 0];

  function appendText(text: string): void {
    characterCount += text.length;
    lineCount += countLineFeeds(text);
    head += text.slice(0, HEAD_CHARACTERS + CONTEXT_CHARACTERS - head.length);
    tail = (tail + text).slice(-(TAIL_CHARACTERS + CONTEXT_CHARACTERS));
  }

  return {
    append(text: string): void {
      const end = text.lastIndexOf('\n') + 1;
      if (end > 0) appendText(cleanText(partialLine + text.slice(0, end)));
      partialLine = end > 0 ? text.slice(end) : partialLine + text;
      if (partialLine.length < 2 * BUFFERED_CHARACTERS) return;
      const longLine = cleanText(partialLine);
      appendText(longLine.slice(0, -BUFFERED_CHARACTERS));
      partialLine = longLine.slice(-BUFFERED_CHARACTERS);
    },

    /** The end of the output so far, without a last word that the next chunk could complete to a secret. */
    getRecentText(): string {
      const text = tail + cleanText(partialLine);
      const end = findIncompleteWord(text);
      return maskOutput(text, Math.max(end - RECENT_CHARACTERS, 0), end).toWellFormed();
    },

    /** Returns the whole output, or its head and tail if it is too long. */
    finish(): string {
      appendText(cleanText(partialLine));
      partialLine = '';
      const omittedCount = characterCount - HEAD_CHARACTERS - TAIL_CHARACTERS;
      if (omittedCount <= 0) return maskOutput(tail, 0, tail.length).trimEnd();
      const firstLine = countLineFeeds(head.slice(0, HEAD_CHARACTERS)) + 1;
      const lastLine = lineCount - countLineFeeds(tail.slice(-TAIL_CHARACTERS)) + 1;
      return [
        maskOutput(head, 0, HEAD_CHARACTERS),
        `[${omittedCount} characters left out, in lines ${firstLine} to ${lastLine}. For the rest, send the output to a file and read or grep that.]`,
        maskOutput(tail, tail.length - TAIL_CHARACTERS, tail.length),
      ]
        .join('\n')
        .trimEnd()
        .toWellFormed();
    },
  };
}

/** UTF-16 that was decoded as UTF-8 has a NUL beside each ASCII character, which would hide a secret from the scan. */
function collapseUtf16(text: string): string {
  if (!text.includes('\0')) return text;
  return text.replace(/\0?(?:[^\0]\0){8,}/g, (run) => run.replaceAll('\0', ''));
}

function maskOutput(text: string, start: number, end: number): string {
  return maskRange(text, findSecretsInOutput(text), { start, end });
}

/** Returns the index of the first letter or digit in the run of printable ASCII that ends `text`, or its length. */
function findIncompleteWord(text: string): number {
  let wordStart = text.length;
  for (let index = text.length - 1; /[!-~]/.test(text.charAt(index)); index--) {
    if (/\w/.test(text.charAt(index))) wordStart = index;
  }
  return wordStart;
}

function countLineFeeds(text: string): number {
  let count = 0;
  for (let index = text.indexOf('\n'); index >= 0; index = text.indexOf('\n', index + 1)) count++;
  return count;
}

function createPathReplacer(aliases: Map<string, string>): (text: string) => string {
  const names = new Map<string, string>();
  for (const [path, name] of aliases) {
    if (parse(path).root !== path) for (const pathForm of getPathForms(path)) names.set(pathForm, name);
  }
  if (names.size === 0) return (text) => text;
  const paths = [...names.keys()].sort((a, b) => b.length - a.length).map(escapeRegExp);
  // Does not match inside another name, such as `/app` in `src/app` or `/app.old`. It does match in `-I/app`.
  const pattern = new RegExp(`(?<![\\w.](?<!-\\w))(?:${paths.join('|')})(?![\\w-]|\\.\\w)`, 'g');
  return (text) => text.replace(pattern, (path) => names.get(path) ?? path);
}

/** Returns `path` in its native, forward-slash, Git Bash and file URL forms. */
function getPathForms(path: string): string[] {
  const posixPath = path.replaceAll('\\', '/');
  const msysPath = posixPath.replace(/^(\w):/, (_, drive: string) => `/${drive.toLowerCase()}`);
  return [path, posixPath, msysPath, pathToFileURL(path).href];
}
