import { readSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { isChatDirectoryPath } from '../../../shared/domain/chat-files.ts';
import { AppError } from '../../../shared/domain/errors.ts';
import { splitLines } from '../../platform/diff.ts';
import { tryLstat } from '../../platform/file-system.ts';
import { maskFile } from '../../platform/secrets/masking.ts';
import { isSecretPath } from '../../platform/secrets/paths.ts';
import { decodeText, hasPdfSignature, PDF_SIGNATURE_LENGTH } from '../../platform/text.ts';
import { MEGABYTE, readBytes } from '../../skills/skill-files.ts';
import { searchUnchangedTree } from '../tool-support/chat-directory-search.ts';
import { defineTool, type ToolContext } from '../tool-support/define-tool.ts';
import { toGlobOption, listFiles, runRipgrep, type RipgrepSearch } from '../tool-support/ripgrep.ts';
import { assertVisible, createHiddenPathFilter } from '../tool-support/skill-access.ts';
import {
  assertSameTarget,
  openFile,
  resolveFilePath,
  resolveSearchPath,
  toDisplayPath,
  takePage,
  requestReadApproval,
  findSecretPath,
  type WorkspacePath,
} from '../tool-support/workspace-files.ts';
import description from '../../../resources/prompts/tools/grep.md?raw';

const MAX_DISPLAYED_MATCHES = 100;
/** The search stops after this many matches. Below that count, the output is deterministic. */
const MAX_COUNTED_MATCHES = 2000;

const FORMAT_OPTIONS = ['--null', '--line-number', '--with-filename', '--no-heading', '--color=never'];
const MAX_LINE_LENGTH = 400;
/** Far above `MAX_LINE_LENGTH`, so that a secret at that limit is masked before the line is truncated. */
const MATCH_OPTIONS = ['--engine=auto', '--crlf', '--max-columns=4000', '--max-columns-preview'];
/** In a larger file, a matching line is masked without the lines around it. */
const MAX_CONTEXT_FILE_MB = 2;

/** Constant, so that it reveals neither the existence nor the content of excluded files. */
const EXCLUSIONS_NOTE =
  '[Left out: files that usually hold secrets, links, binaries, files that git ignores and dependency folders. To search one, give it as path.]';

interface SearchScope {
  directory: string;
  file?: string;
  /** Returns the path to display for a file in `directory`, or `undefined` if its matches are excluded. */
  getDisplayPath: (relativePath: string) => string | undefined;
  note?: string;
}

interface Match {
  path: string;
  /** In the form `lineNumber:text`. */
  line: string;
}

export const grepTool = defineTool({
  name: 'grep',
  description,
  input: z.object({
    pattern: z.string().min(1),
    path: z.string().nullish(),
    glob: z.string().nullish(),
    ignoreCase: z.boolean().nullish(),
  }),
  async run({ pattern, path, glob: inputGlob, ignoreCase }, context) {
    const { target, glob } = resolveSearchPath(context, path, inputGlob ?? '');
    const { directory, file, getDisplayPath, note } = await resolveScope(target, glob || undefined, context);
    if (file !== undefined && isPdfFile(join(directory, file))) throw new AppError('text-binary');
    const options = [...FORMAT_OPTIONS, ...MATCH_OPTIONS, `--regexp=${pattern}`];
    if (glob) options.push(toGlobOption(glob));
    if (ignoreCase) options.push('--ignore-case');

    const skipsIgnoreFiles = isChatDirectoryPath(target.path);
    const search = { directory, file, options, skipsIgnoreFiles, signal: context.signal };
    const { matches, hasBinaryFile, isIncomplete } = await searchUnchangedTree(
      context.chatDirectory,
      target,
      () => collectMatches(search, getDisplayPath),
    );
    if (file !== undefined && hasBinaryFile) throw new AppError('text-binary');
    return [
      ...(await formatMatches(matches, context)),
      isIncomplete && '[Some files could not be read.]',
      note,
    ]
      .filter(Boolean)
      .join('\n');
  },
});

async function collectMatches(search: RipgrepSearch, getDisplayPath: SearchScope['getDisplayPath']) {
  const matches: Match[] = [];
  let hasBinaryFile = false;
  const isIncomplete = await runRipgrep(search, (output) => {
    const separatorIndex = output.indexOf('\0');
    // A line without NUL is ripgrep's notice that a file is binary.
    hasBinaryFile ||= separatorIndex < 0;
    const name = separatorIndex < 0 ? undefined : getDisplayPath(output.slice(2, separatorIndex));
    if (name !== undefined)
      matches.push({ path: name, line: output.slice(separatorIndex + 1).replace(/\r$/, '') });
    return matches.length <= MAX_COUNTED_MATCHES;
  });
  return { matches, hasBinaryFile, isIncomplete };
}

async function resolveScope(
  target: WorkspacePath,
  glob: string | undefined,
  context: ToolContext,
): Promise<SearchScope> {
  const stats = tryLstat(target.realPath);
  assertVisible(target, context);
  const isHidden = createHiddenPathFilter(context);
  if (!stats) throw new AppError('path-missing', { path: target.requestedPath });
  if (stats.isFile()) {
    await requestReadApproval(target, context);
    return {
      directory: dirname(target.realPath),
      file: basename(target.realPath),
      getDisplayPath: () => target.path,
    };
  }
  if (!stats.isDirectory()) throw new AppError('file-not-regular');

  const isSecret = findSecretPath(target) !== undefined;
  const toWorkspacePath = (relativePath: string) =>
    toDisplayPath(context, join(target.realPath, relativePath)) ?? relativePath;
  const listedPaths =
    isSecret || glob
      ? new Set(await listFiles(target.realPath, context.signal, glob, isChatDirectoryPath(target.path)))
      : undefined;
  if (isSecret && listedPaths?.size)
    await context.requestApproval({ kind: 'read', paths: [...listedPaths].sort().map(toWorkspacePath) });
  assertSameTarget(context, target);
  const isIncluded = (relativePath: string) =>
    (listedPaths?.has(relativePath) ?? true) &&
    (isSecret || !isSecretPath(toWorkspacePath(relativePath))) &&
    !isHidden(join(target.realPath, relativePath)) &&
    !isPdfFile(join(target.realPath, relativePath));
  const isIncludedByPath = new Map<string, boolean>();
  return {
    directory: target.realPath,
    getDisplayPath(relativePath) {
      if (!isIncludedByPath.has(relativePath)) isIncludedByPath.set(relativePath, isIncluded(relativePath));
      return isIncludedByPath.get(relativePath) ? toWorkspacePath(relativePath) : undefined;
    },
    note: isSecret ? undefined : EXCLUSIONS_NOTE,
  };
}

/** ripgrep detects a binary file only by a NUL, which a PDF may lack. Returns false if `path` is unreadable. */
function isPdfFile(path: string): boolean {
  const stats = tryLstat(path);
  const head = Buffer.alloc(PDF_SIGNATURE_LENGTH);
  const readHead = (descriptor: number) => head.subarray(0, readSync(descriptor, head));
  try {
    return stats !== undefined && hasPdfSignature(readBytes(path, stats, Infinity, readHead));
  } catch (error) {
    if (error instanceof AppError) return false;
    throw error;
  }
}

async function formatMatches(matches: Match[], context: ToolContext): Promise<string[]> {
  if (matches.length === 0) return ['No matches.'];
  // The sort is stable, and each file's lines came in order.
  matches.sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path));
  const rows: string[] = [];
  for (const [path, fileMatches] of Map.groupBy(
    matches.slice(0, MAX_DISPLAYED_MATCHES),
    (match) => match.path,
  )) {
    const maskedLines = await readMaskedLines(context, path);
    for (const { line } of fileMatches) {
      const lineNumber = Number.parseInt(line);
      const text = maskedLines?.[lineNumber - 1] ?? maskFile(line.slice(line.indexOf(':') + 1), path).text;
      const suffix = text.length > MAX_LINE_LENGTH ? ' [... omitted end of long line]' : '';
      rows.push(`${path}:${lineNumber}:${text.slice(0, MAX_LINE_LENGTH).toWellFormed()}${suffix}`);
    }
  }
  const page = takePage(rows, MAX_DISPLAYED_MATCHES);
  if (page.length === matches.length) return page;
  const total = matches.length > MAX_COUNTED_MATCHES ? `over ${MAX_COUNTED_MATCHES}` : matches.length;
  return [...page, `[${page.length} of ${total} matches. For the rest, narrow the pattern, path or glob.]`];
}

/** A line of a private key is recognisable only in its file. Returns undefined if the file can't be read as text. */
async function readMaskedLines(context: ToolContext, path: string): Promise<string[] | undefined> {
  try {
    const handle = await openFile(resolveFilePath(context, isChatDirectoryPath(path) ? path : `./${path}`));
    try {
      if ((await handle.stat()).size > MAX_CONTEXT_FILE_MB * MEGABYTE) return undefined;
      return splitLines(maskFile(decodeText(await handle.readFile()), path).text);
    } finally {
      await handle.close();
    }
  } catch (error) {
    // A path that no longer resolves was replaced by a link, whose target ripgrep may have read.
    if (error instanceof AppError && error.reason.code !== 'path-outside') return undefined;
    throw error;
  }
}
