// The files of `run`: `--attach` copies them into `$CHAT_DIR`, and the run's results are copied out of it.
import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { access, lstat, mkdir, open, readdir, realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { IMAGE_TYPES, MAX_ATTACHMENTS, MAX_DECODED_IMAGE_BYTES } from '../../shared/domain/attachments.ts';
import {
  CHAT_DIRECTORY_ALIAS,
  IMAGE_SNAPSHOT_DIRECTORY,
  SECRET_FILE_DIRECTORY,
} from '../../shared/domain/chat-files.ts';
import type { Attachment } from '../../shared/domain/chat.ts';
import { AppError, serializeError } from '../../shared/domain/errors.ts';
import { VERSION_CONTROL_NAMES } from '../../shared/domain/file-names.ts';
import { formatMessage } from '../../shared/i18n/messages.ts';
import { crossesGuardedDirectory, isAutoLoadedPath } from '../agent/tool-support/guarded-paths.ts';
import type { FileAttachment } from '../chats/attachments.ts';
import type { Authoring } from '../library/authoring.ts';
import { createTemporaryChatDirectory } from '../platform/chat-directories.ts';
import { makeTreeDeletable, removeRecursively } from '../platform/file-operations.ts';
import { getErrorCode, getRelativeSegments, tryLstat } from '../platform/file-system.ts';
import { addUniqueFile, hasContent } from '../platform/unique-files.ts';
import { isDependencyDirectory } from '../skills/dependency-directories.ts';
import { EXIT_CODES, logMessage } from './output.ts';

interface RunFileOptions {
  attachmentPaths: string[];
  outputDirectory?: string;
}

interface ResultFile {
  segments: string[];
  size: number;
}

/**
 * Calls `runAgent` with a temporary `$CHAT_DIR` that contains the attachments. However it ends, the files that it
 * created or changed there are then saved.
 */
export async function withRunFiles(
  authoring: Authoring,
  { attachmentPaths, outputDirectory }: RunFileOptions,
  runAgent: (chatDirectory: string, attachments: Attachment[]) => Promise<void>,
): Promise<void> {
  const chatDirectory = await createTemporaryChatDirectory();
  let attachments: FileAttachment[];
  try {
    attachments = attachmentPaths.length > 0 ? await attachFiles(chatDirectory, attachmentPaths) : [];
    if (outputDirectory !== undefined) await ensureOutputDirectory(outputDirectory);
  } catch (error) {
    await removeRecursively(chatDirectory);
    throw error;
  }

  try {
    await runAgent(chatDirectory, attachments);
  } finally {
    try {
      await saveResults(authoring, chatDirectory, attachments, outputDirectory);
      await removeRecursively(chatDirectory).catch(console.error);
    } catch (error) {
      logMessage(
        `error: The run's files could not all be saved (${getErrorCode(error)}). They remain in ${chatDirectory}`,
      );
      process.exitCode = EXIT_CODES.failure;
    }
  }
}

async function attachFiles(chatDirectory: string, paths: string[]): Promise<FileAttachment[]> {
  const { assertAttachable, copyAttachments, describeFile } = await import('../chats/attachments.ts');
  const distinctPaths = new Set(paths.map((path) => resolve(path)));
  if (distinctPaths.size > MAX_ATTACHMENTS)
    throw new AppError('attachments-too-many', { limit: MAX_ATTACHMENTS });
  const sourcePaths = new Map<Attachment, string>();
  for (const path of distinctPaths) {
    try {
      await assertAttachable(path);
      sourcePaths.set(await inlineImage(await describeFile(path, basename(path), path), path), path);
    } catch (error) {
      throw new AppError('attachment-rejected', { path, detail: formatMessage(serializeError(error)) });
    }
  }
  return copyAttachments(
    chatDirectory,
    [...sourcePaths.keys()],
    (attachment) => sourcePaths.get(attachment),
    (copies) => copies,
  );
}

/** An image that is damaged or too large to decode is given by its path only. */
async function inlineImage(attachment: FileAttachment, path: string): Promise<FileAttachment> {
  const { name, file } = attachment;
  if (!IMAGE_TYPES.includes(file.mediaType) || file.size > MAX_DECODED_IMAGE_BYTES) return attachment;
  const { runMediaTask } = await import('../agent/media/decoder.ts');
  const handle = await open(path);
  try {
    const { bytes, mediaType } = await runMediaTask(
      (functions) => functions.prepareImage(handle.fd),
      new AbortController().signal,
    );
    return { kind: 'image', name, mediaType, data: Buffer.from(bytes).toString('base64'), file };
  } catch (error) {
    logMessage(`warning: ${path} is given by its path only. ${formatMessage(serializeError(error))}`);
    return attachment;
  } finally {
    await handle.close();
  }
}

async function ensureOutputDirectory(path: string): Promise<void> {
  try {
    await mkdir(path, { recursive: true });
    await access(path, constants.W_OK);
  } catch (error) {
    throw new AppError('output-directory-unwritable', { path, cause: getErrorCode(error) });
  }
}

const toChatPath = (segments: string[]): string => [CHAT_DIRECTORY_ALIAS, ...segments].join('/');

/** Copies the results to `outputDirectory`, and stores those that it must not receive as a backup. */
async function saveResults(
  authoring: Authoring,
  chatDirectory: string,
  attachments: FileAttachment[],
  outputDirectory: string | undefined,
): Promise<void> {
  const { results, listingError } = await listResults(chatDirectory, attachments);
  if (outputDirectory === undefined) {
    await backUpResults(authoring, chatDirectory, results);
    if (results.length > 0) logMessage('Use --out <directory> to choose where these files are saved.');
  } else {
    await mkdir(outputDirectory, { recursive: true });
    const isWithheld = createWithheldFilter(await realpath(outputDirectory), authoring.workspace.path);
    const { output = [], backup = [] } = Object.groupBy(results, (result) =>
      isWithheld(result) ? 'backup' : 'output',
    );
    await copyResults(chatDirectory, output, resolve(outputDirectory));
    if (backup.length > 0)
      logMessage('warning: The following files are guarded or secret, so --out does not receive them.');
    await backUpResults(authoring, chatDirectory, backup);
  }
  if (listingError) throw listingError;
}

/**
 * Returns a predicate for the results that `directory` must not receive. In a project, a file such as
 * `.git/hooks/pre-commit` would later run outside the sandbox.
 */
function createWithheldFilter(directory: string, workspace: string): (result: ResultFile) => boolean {
  const isProject = !!getRelativeSegments(directory, workspace) || !!tryLstat(join(directory, '.git'));
  return ({ segments }) =>
    segments[0] === SECRET_FILE_DIRECTORY ||
    (isProject &&
      (isAutoLoadedPath(join(directory, ...segments)) || crossesGuardedDirectory(directory, segments)));
}

/**
 * Lists the regular files in `chatDirectory`, except unchanged `attachments`. Links and dependency directories are
 * logged and skipped. `listingError` is set if an entry was inaccessible, such as one whose name is not UTF-8.
 */
async function listResults(chatDirectory: string, attachments: FileAttachment[]) {
  await makeTreeDeletable(chatDirectory);
  const results: ResultFile[] = [];
  let listingError: unknown;
  const entries: string[][] = [[]];
  for (const segments of entries) {
    if (segments[0] === IMAGE_SNAPSHOT_DIRECTORY) continue;
    const path = join(chatDirectory, ...segments);
    const stats = await lstat(path).catch((error: unknown) => void (listingError = error));
    if (!stats) continue;
    const isRepositoryOrRoot = path === chatDirectory || VERSION_CONTROL_NAMES.includes(basename(path));
    if (stats.isDirectory() && !isRepositoryOrRoot && isDependencyDirectory(path)) {
      logMessage(`warning: ${toChatPath(segments)} is a dependency or cache directory, so it is not saved.`);
    } else if (stats.isDirectory()) {
      for (const name of (await readdir(path)).sort()) entries.push([...segments, name]);
    } else if (stats.isFile()) {
      const original = attachments.find(({ file }) => file.path === toChatPath(segments))?.file;
      if (!original || !(await hasContent(path, original.size, original.digest)))
        results.push({ segments, size: stats.size });
    } else {
      logMessage(`warning: ${toChatPath(segments)} is a link or a special file, so it is not saved.`);
    }
  }
  return { results, listingError };
}

async function copyResults(chatDirectory: string, results: ResultFile[], directory: string): Promise<void> {
  for (const { segments, size } of results) {
    const { path } = await addUniqueFile(directory, {
      segments,
      size,
      source: join(chatDirectory, ...segments),
    });
    const note = path === segments.join('/') ? '' : ' (renamed, so that nothing is overwritten)';
    logMessage(`Saved ${toChatPath(segments)} as ${join(directory, path)}${note}`);
  }
}

/** Stores `results` as a backup, so that they count toward the budget of all backups. */
async function backUpResults(
  { store, backups, transactions, workspace }: Authoring,
  chatDirectory: string,
  results: ResultFile[],
): Promise<void> {
  if (results.length === 0) return;
  const key = { id: randomUUID(), entry: workspace.path };
  const directory = backups.getBackupPath(key);
  const size = results.reduce((sum, result) => sum + result.size, 0);
  store.backups.add({ ...key, reason: 'overwritten', link: null, size, at: Date.now() });
  await mkdir(dirname(directory), { recursive: true, mode: 0o700 });
  await mkdir(directory);
  await copyResults(chatDirectory, results, directory);
  await transactions.runExclusive(() => backups.enforceBudget());
}
