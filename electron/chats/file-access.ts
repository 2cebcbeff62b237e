// Reads the files of a chat for the window. A command can create links and pipes in the chat's directory, and
// replace them at any time, so each file is read through the descriptor that `openFile` has checked.
import { randomUUID } from 'node:crypto';
import type { Stats } from 'node:fs';
import { rm, writeFile, type FileHandle } from 'node:fs/promises';
import { basename, dirname, join, posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { AppError } from '../../shared/domain/errors.ts';
import { BYTES_PER_MB, getFileName, MAX_PREVIEW_MB } from '../../shared/domain/previews.ts';
import type { MessageCode } from '../../shared/i18n/messages.ts';
import type { ChatFileInfo } from '../../shared/ipc/chat-files.ts';
import {
  openFile,
  resolveFilePath,
  type FileRoots,
  type WorkspacePath,
} from '../agent/tool-support/workspace-files.ts';
import { renameWithRetry } from '../platform/file-operations.ts';
import { getErrorCode, TEMPORARY_PREFIX, tryLstat, tryRealPath } from '../platform/file-system.ts';
import { isSecretPath } from '../platform/secrets/paths.ts';
import { findOpenRefusal } from './open-policy.ts';

/** The file tools' errors address the model, so the window shows these instead. */
const ERROR_CODES: Partial<Record<MessageCode, MessageCode>> = {
  'path-outside': 'chat-file-outside',
  'path-missing': 'chat-file-missing',
  'path-invalid': 'chat-file-missing',
  'path-link-broken': 'chat-file-missing',
  'workspace-vanished': 'chat-file-missing',
  'path-is-folder': 'chat-file-irregular',
  'file-not-regular': 'chat-file-irregular',
  'file-changed': 'chat-file-replaced',
  'file-unreadable': 'chat-file-unreadable',
};

export interface OpenedFile {
  name: string;
  realPath: string;
  handle: FileHandle;
  stats: Stats;
}

function throwFileError(error: unknown, path: string): never {
  if (!(error instanceof AppError)) throw error;
  const { code, params } = error.reason;
  throw new AppError(ERROR_CODES[code] ?? code, { ...params, name: getFileName(path) });
}

/** Resolves an existing `path`, which is inside the directory that it names. */
export function resolveChatFile(roots: FileRoots, path: string): WorkspacePath {
  try {
    const file = resolveFilePath(roots, path);
    if (!tryLstat(file.realPath)) throw new AppError('chat-file-missing');
    return file;
  } catch (error) {
    return throwFileError(error, path);
  }
}

/** Calls `action` with the regular file at `path`, and closes it afterwards. */
export async function withChatFile<Value>(
  roots: FileRoots,
  path: string,
  action: (file: OpenedFile) => Promise<Value>,
): Promise<Value> {
  const file = resolveChatFile(roots, path);
  const handle = await openFile(file).catch((error: unknown) => throwFileError(error, path));
  try {
    return await action({
      name: getFileName(path),
      realPath: file.realPath,
      handle,
      stats: await handle.stat(),
    });
  } finally {
    await handle.close();
  }
}

export async function getFileInfo({ realPath, handle, stats }: OpenedFile): Promise<ChatFileInfo> {
  const openRefusal = await findOpenRefusal(basename(realPath), handle, stats);
  const revision = `${stats.ino}-${stats.size}-${stats.mtimeMs}`;
  return { size: stats.size, revision, ...(openRefusal && { openRefusal }) };
}

/** Ends at the size that the file had when it was opened, so a file that keeps growing is not read forever. */
function streamFile({ handle, stats }: OpenedFile): AsyncIterable<Buffer> {
  const end = Math.max(0, stats.size - 1);
  return handle.createReadStream({ start: 0, end, autoClose: false, highWaterMark: BYTES_PER_MB });
}

export async function readFileBytes(file: OpenedFile, maxMb: number): Promise<Uint8Array<ArrayBuffer>> {
  if (file.stats.size > maxMb * BYTES_PER_MB) throw new AppError('preview-too-large', { limit: maxMb });
  // A small `Buffer` is a view of a shared pool, all of which IPC would transfer.
  return new Uint8Array(await buffer(streamFile(file)));
}

/**
 * Reads `assetPath`, relative to the directory of the HTML file `page`, for its frame. Returns `undefined` for a
 * hidden or secret file, and fails for one outside that directory.
 */
export async function readPageAsset(page: WorkspacePath, assetPath: string): Promise<Uint8Array | undefined> {
  const directory = dirname(page.realPath);
  const roots = { workspace: directory };
  const { path, requestedPath, realPath } = resolveChatFile(roots, `./${assetPath}`);
  const isPrivate = (relativePath: string) =>
    /(^|\/)\./.test(relativePath) || isSecretPath(posix.join(posix.dirname(page.path), relativePath));
  if (realPath !== page.realPath && [path, requestedPath].some(isPrivate)) return undefined;
  return withChatFile(roots, `./${path}`, (file) => readFileBytes(file, MAX_PREVIEW_MB.html));
}

/** Replaces `destination` only once the copy is complete. The copy is never executable. */
export async function copyFileTo(file: OpenedFile, destination: string): Promise<void> {
  const realDestination = tryRealPath(destination) ?? destination;
  const temporaryPath = join(dirname(realDestination), TEMPORARY_PREFIX + randomUUID());
  const mode = (tryLstat(realDestination)?.mode ?? 0o666) & 0o666;
  try {
    await writeFile(temporaryPath, streamFile(file), { flag: 'wx', flush: true, mode });
    await renameWithRetry(temporaryPath, realDestination);
  } catch (error) {
    await rm(temporaryPath, { force: true }).catch(() => {});
    throw new AppError('chat-file-save-failed', { path: destination, cause: getErrorCode(error) });
  }
}
