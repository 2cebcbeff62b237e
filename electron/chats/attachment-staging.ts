import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { appendFile, chmod, copyFile, mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { assertAttachmentSize } from '../../shared/domain/attachments.ts';
import type { Attachment } from '../../shared/domain/chat.ts';
import { AppError } from '../../shared/domain/errors.ts';
import type { Input } from '../../shared/ipc/contract.ts';
import { getStagingDirectory } from '../platform/chat-directories.ts';
import { getErrorCode, listDirectory, tryLstat } from '../platform/file-system.ts';
import type { Store } from '../store/store.ts';

/** Stores a copy of each unsent attachment, so that a draft holds only its `stagedId`. */
export function createAttachmentStaging(store: Pick<Store, 'path' | 'chatDrafts'>) {
  const directory = getStagingDirectory({ data: dirname(store.path) });
  const getPath = (stagedId: string) => join(directory, stagedId);
  const listIds = () => listDirectory(directory).entries.map(({ name }) => name);

  async function discard(stagedIds: string[]): Promise<void> {
    await Promise.all(stagedIds.map((stagedId) => rm(getPath(stagedId), { force: true, maxRetries: 5 })));
  }

  /** Calls `writeCopy` with the path of `stagedId`, and removes that file if it fails. */
  async function writeStagedFile<Value>(
    stagedId: string,
    writeCopy: (path: string) => Promise<Value>,
  ): Promise<Value> {
    try {
      await mkdir(directory, { recursive: true, mode: 0o700 });
      return await writeCopy(getPath(stagedId));
    } catch (error) {
      await discard([stagedId]).catch(console.error);
      throw error instanceof AppError
        ? error
        : new AppError('attachment-copy-failed', { cause: getErrorCode(error) });
    }
  }

  /** The staged files that a stored draft refers to. */
  function listDraftIds(): string[] {
    if (listIds().length === 0) return [];
    return store.chatDrafts
      .list()
      .flatMap(({ attachments = [] }) => attachments.flatMap(({ file }) => file?.stagedId ?? []));
  }

  /** Discards those of `stagedIds` that no stored draft refers to. */
  function discardUnreferenced(stagedIds: string[]): Promise<void> {
    const draftIds = new Set(listDraftIds());
    return discard(stagedIds.filter((stagedId) => !draftIds.has(stagedId)));
  }

  return {
    discard,
    getSourcePath: ({ file }: Attachment): string | undefined => file?.stagedId && getPath(file.stagedId),

    /** Appends `bytes` to the staged file `stagedId`. */
    upload: ({ stagedId, bytes }: Input<'attachments.upload'>): Promise<void> =>
      writeStagedFile(stagedId, async (path) => {
        assertAttachmentSize((tryLstat(path)?.size ?? 0) + bytes.length);
        await appendFile(path, bytes, { mode: 0o600 });
      }),

    async stage({ name, source }: Input<'attachments.stage'>): Promise<Attachment> {
      const { assertAttachable, describeFile } = await import('./attachments.ts');
      const [stagedId, sourcePath] = 'path' in source ? [randomUUID(), source.path] : [source.stagedId];
      return writeStagedFile(stagedId, async (path) => {
        if (sourcePath !== undefined) {
          await assertAttachable(sourcePath);
          await copyFile(sourcePath, path, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
          await chmod(path, 0o600);
        }
        const attachment = await describeFile(path, name, sourcePath);
        return { ...attachment, file: { ...attachment.file, stagedId } };
      });
    },

    /** Calls `removeDrafts`, and discards the staged files of the drafts that it removed. */
    async discardWithDrafts(removeDrafts: () => void): Promise<void> {
      const stagedIds = listDraftIds();
      removeDrafts();
      await discardUnreferenced(stagedIds);
    },

    /** Discards the files that a crash left without a draft. Call it at start-up, before any file is staged. */
    discardOrphans: (): Promise<void> => discardUnreferenced(listIds()),
  };
}
