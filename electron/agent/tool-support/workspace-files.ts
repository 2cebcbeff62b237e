import { fstatSync, readFileSync } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { CHAT_DIRECTORY_ALIAS, isChatDirectoryPath } from '../../../shared/domain/chat-files.ts';
import { AppError } from '../../../shared/domain/errors.ts';
import {
  getErrorCode,
  tryLstat,
  isDirectory,
  tryRealPath,
  getRelativeSegments,
} from '../../platform/file-system.ts';
import { isSecretPath } from '../../platform/secrets/paths.ts';
import { MAX_FILE_MB, READ_FLAGS, readBytes } from '../../skills/skill-files.ts';
import type { ToolContext } from './define-tool.ts';

/** On Windows, a colon selects an alternate data stream, which would bypass checks on the file name. */
const INVALID_PATH_CHARACTER = process.platform === 'win32' ? /[\0:]/u : /\0/u;

/** The maximum output of one call of a file tool. */
export const MAX_PAGE_CHARACTERS = 24_000;

/** Matches `$CHAT_DIR` or `${CHAT_DIR}` as the first segment of a path. */
const CHAT_DIRECTORY_PREFIX = /^\$(?:CHAT_DIR|\{CHAT_DIR\})(?=$|[\\/])/;

export const isChatAliasPath = (inputPath: string): boolean => CHAT_DIRECTORY_PREFIX.test(inputPath);

/** The real paths of the directories that the file tools can access. */
export interface FileRoots {
  workspace: string;
  /** If omitted, only the workspace is accessible. */
  chatDirectory?: string;
}

/** A path inside the workspace or the chat's directory. It need not exist. */
export interface WorkspacePath {
  /** Absolute, with every link resolved. */
  realPath: string;
  /** `realPath` as `toDisplayPath` formats it. */
  path: string;
  /** Like `path`, but with links unresolved. */
  requestedPath: string;
}

/**
 * Resolves `$CHAT_DIR/<path>`, a workspace-relative path or an absolute path. Throws if it is outside both `roots`,
 * or if a link's target is outside the root in which it starts. It may be a pipe or a device: see `openFile`.
 */
export function resolveFilePath(roots: FileRoots, inputPath: string): WorkspacePath {
  const { workspace, chatDirectory } = roots;
  const hasAlias = isChatAliasPath(inputPath);
  const baseDirectory = hasAlias ? chatDirectory : workspace;
  if (baseDirectory === undefined) throw new AppError('path-missing', { path: inputPath });
  const absolutePath = resolve(baseDirectory, inputPath.replace(CHAT_DIRECTORY_PREFIX, '.'));
  // Checked before any file-system call: on Windows, accessing a UNC path connects to its host.
  const requestedPath = toDisplayPath(roots, absolutePath);
  if (requestedPath === undefined || /^~($|[\\/])/.test(inputPath)) throw new AppError('path-outside');
  const isInChatDirectory = isChatDirectoryPath(requestedPath);
  if (hasAlias && !isInChatDirectory) throw new AppError('path-outside');
  const invalidCharacter = INVALID_PATH_CHARACTER.exec(requestedPath)?.[0];
  if (invalidCharacter) {
    const codePoint = `U+${invalidCharacter.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`;
    throw new AppError('path-invalid', { path: JSON.stringify(requestedPath), codePoint });
  }
  // Otherwise a write would recreate a root that was moved, unmounted or erased.
  if (isInChatDirectory && !isDirectory(chatDirectory ?? ''))
    throw new AppError('path-missing', { path: requestedPath });
  if (!isInChatDirectory && !isDirectory(workspace)) throw new AppError('workspace-vanished');

  const { existingPrefix, missingSegments } = splitAtMissing(absolutePath);
  const realPrefix = tryRealPath(existingPrefix);
  if (realPrefix === undefined) throw new AppError('path-link-broken', { path: requestedPath });
  const realPath = join(realPrefix, ...missingSegments);
  const path = toDisplayPath(roots, realPath);
  if (path === undefined || isChatDirectoryPath(path) !== isInChatDirectory)
    throw new AppError('path-outside');
  return { realPath, path, requestedPath };
}

/**
 * Formats `absolutePath` as `$CHAT_DIR/<path>` or relative to the workspace, which itself is `.`, with `/`
 * separators. Returns undefined if it is outside both `roots`.
 */
export function toDisplayPath(
  { workspace, chatDirectory }: FileRoots,
  absolutePath: string,
): string | undefined {
  const chatSegments = chatDirectory && getRelativeSegments(chatDirectory, absolutePath);
  if (chatSegments) return [CHAT_DIRECTORY_ALIAS, ...chatSegments].join('/');
  const path = getRelativeSegments(workspace, absolutePath)?.join('/');
  if (path === undefined) return undefined;
  // The workspace may have an entry whose literal name is `$CHAT_DIR`.
  return isChatAliasPath(path) ? `./${path}` : path || '.';
}

/** Resolves the `path` and `glob` of a search. A `glob` that starts with the chat's directory replaces `path`. */
export function resolveSearchPath(
  roots: Required<FileRoots>,
  path: string | null | undefined,
  glob: string,
): { target: WorkspacePath; glob: string } {
  const prefix = CHAT_DIRECTORY_PREFIX.exec(glob)?.[0] ?? roots.chatDirectory;
  if (glob.startsWith(`${prefix}/`))
    return { target: resolveFilePath(roots, prefix), glob: glob.slice(prefix.length) };
  return { target: resolveFilePath(roots, path ?? '.'), glob };
}

/**
 * Opens the regular file `file` for reading. Throws, without blocking, for any other file type, and if a segment
 * of `realPath` was replaced by a link after it was resolved, as a background process can do.
 */
export async function openFile({ realPath, requestedPath: path }: WorkspacePath): Promise<FileHandle> {
  const stats = tryLstat(realPath);
  if (!stats) throw new AppError('path-missing', { path });
  if (stats.isDirectory()) throw new AppError('path-is-folder', { path });
  if (!stats.isFile()) throw new AppError('file-not-regular');
  const handle = await open(realPath, READ_FLAGS).catch((error: unknown) => {
    throw new AppError('file-unreadable', { cause: getErrorCode(error) });
  });
  if (fstatSync(handle.fd).isFile() && isOpenedAt(handle.fd, realPath)) return handle;
  await handle.close();
  throw new AppError('file-changed', { path });
}

/** Whether `descriptor` was opened at `realPath` through no link. Without procfs, the path is resolved again. */
function isOpenedAt(descriptor: number, realPath: string): boolean {
  const openedPath = process.platform === 'linux' ? tryRealPath(`/proc/self/fd/${descriptor}`) : undefined;
  if (openedPath !== undefined) return openedPath === realPath;
  return tryRealPath(realPath) === realPath && tryLstat(realPath)?.ino === fstatSync(descriptor).ino;
}

/** Splits `path` into its longest existing prefix, which may be a dangling link, and the remaining segments. */
export function splitAtMissing(path: string): { existingPrefix: string; missingSegments: string[] } {
  const missingSegments: string[] = [];
  let existingPrefix = path;
  while (!tryLstat(existingPrefix) && dirname(existingPrefix) !== existingPrefix) {
    missingSegments.unshift(basename(existingPrefix));
    existingPrefix = dirname(existingPrefix);
  }
  return { existingPrefix, missingSegments };
}

/**
 * Throws if the path now resolves to another target. Call it after an `await`, during which a link may have
 * changed.
 */
export function assertSameTarget(roots: FileRoots, { requestedPath, realPath }: WorkspacePath): void {
  const inputPath = isChatDirectoryPath(requestedPath) ? requestedPath : `./${requestedPath}`;
  if (resolveFilePath(roots, inputPath).realPath !== realPath)
    throw new AppError('file-changed', { path: requestedPath });
}

/** Returns the longest prefix of `lines` within `maxLines` and `MAX_PAGE_CHARACTERS`. */
export function takePage(lines: string[], maxLines: number): string[] {
  let remainingCharacters = MAX_PAGE_CHARACTERS;
  const candidates = lines.slice(0, maxLines);
  const overflowIndex = candidates.findIndex((line) => (remainingCharacters -= line.length + 1) < 0);
  return overflowIndex < 0 ? candidates : candidates.slice(0, overflowIndex);
}

/** Returns whichever of `path` and `requestedPath` matches the patterns for secret files. */
export function findSecretPath({ path, requestedPath }: WorkspacePath): string | undefined {
  return [path, requestedPath].find(isSecretPath);
}

/**
 * Requests approval if `file` is a secret file. Call it before any use of the content: even "no match" leaks
 * data.
 */
export async function requestReadApproval(file: WorkspacePath, context: ToolContext): Promise<void> {
  const name = findSecretPath(file);
  if (name === undefined) return;
  await context.requestApproval({ kind: 'read', paths: [name] });
  assertSameTarget(context, file);
}

/**
 * Returns `undefined` if the file does not exist. Throws, without opening it, for a directory, pipe or
 * oversized file.
 */
export function readWorkspaceFile({ realPath, requestedPath }: WorkspacePath): Buffer | undefined {
  const stats = tryLstat(realPath);
  if (stats?.isDirectory()) throw new AppError('path-is-folder', { path: requestedPath });
  return (
    stats &&
    readBytes(realPath, stats, MAX_FILE_MB, (descriptor) => {
      if (!isOpenedAt(descriptor, realPath)) throw new AppError('file-changed', { path: requestedPath });
      return readFileSync(descriptor);
    })
  );
}

export function areBytesEqual(a: Buffer | undefined, b: Buffer | undefined): boolean {
  return a && b ? a.equals(b) : a === b;
}
