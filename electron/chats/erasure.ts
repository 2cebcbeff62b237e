import PQueue from 'p-queue';
import { getDraftKey } from '../../shared/domain/chat.ts';
import { AppError } from '../../shared/domain/errors.ts';
import type { RetainedData } from '../../shared/ipc/settings.ts';
import {
  hasPendingErasures,
  listDatabaseCopies,
  removeChatDirectories,
  removeDatabaseCopy,
  scrubDatabases,
  type ScrubFailure,
} from '../store/erasure.ts';
import type { Store } from '../store/store.ts';
import { createAttachmentStaging } from './attachment-staging.ts';

/** How long a deleted chat can be restored: 7 days. */
const RETENTION_MS = 7 * 24 * 60 * 60 * 1000;

export interface ErasureOptions {
  store: Store;
  /** Stops the chat's run, and discards the events that it could not store. */
  releaseChat: (chatId: string) => Promise<void>;
  onChange: (workspaceId: number) => void;
  /** Runs `scrubDatabases`. The default runs it on the calling thread. */
  scrub?: (databasePath: string) => Promise<ScrubFailure | undefined>;
}

/** Erases chats permanently, with their events, directories, attachments, drafts and originals of changed files. */
export function createErasure({ store, releaseChat, onChange, scrub = scrubDatabases }: ErasureOptions) {
  const scrubQueue = new PQueue({ concurrency: 1 });
  const staging = createAttachmentStaging(store);
  const removeOrphanedDrafts = () => staging.discardWithDrafts(() => store.chatDrafts.removeOrphans());

  /** Deletes the chats that `getChatIds` returns and completes the queued erasures, after any scrub in progress. */
  function enqueueErasure(getChatIds: () => string[]): Promise<void> {
    return scrubQueue.add(async () => {
      const workspaceIds = new Set(
        getChatIds().length > 0
          ? await store.writeLock.runWhenAvailable(() => store.chats.erase(getChatIds()))
          : [],
      );
      for (const workspaceId of workspaceIds) onChange(workspaceId);
      if (!hasPendingErasures(store.path)) return;
      await removeOrphanedDrafts();
      const failure = await scrub(store.path);
      // The space that chat files use has changed.
      for (const workspaceId of workspaceIds) onChange(workspaceId);
      if (failure) throw new AppError('erasure-incomplete', { ...failure });
    });
  }

  const flush = (): Promise<void> => enqueueErasure(() => []);

  async function eraseChats(chatIds: string[]): Promise<void> {
    // A deleted chat accepts no message, so no run can start while the others stop.
    for (const chatId of chatIds) store.chats.delete(chatId);
    await Promise.all(chatIds.map(releaseChat));
    await enqueueErasure(() => chatIds);
  }

  return {
    flush,
    eraseChats,
    waitUntilIdle: (): Promise<void> => scrubQueue.onIdle(),

    eraseExpiredChats: (): Promise<void> =>
      enqueueErasure(() => store.chats.listDeletedBefore(Date.now() - RETENTION_MS)),

    async eraseWorkspaceChats(workspaceId: number): Promise<void> {
      const key = getDraftKey(workspaceId, undefined);
      await staging.discardWithDrafts(() => store.chatDrafts.save({ key, text: '', attachments: [] }));
      await eraseChats(store.chats.listAllIds(workspaceId));
    },

    async eraseDatabaseCopy(name: string): Promise<void> {
      await scrubQueue.onIdle();
      removeDatabaseCopy(store.path, name);
      await removeOrphanedDrafts();
      await flush();
      // The directories of a damaged database's chats are retained for as long as that database is.
      if (listDatabaseCopies(store.path).some(({ kind }) => kind === 'damaged')) return;
      const failure = await removeChatDirectories(store.path, (chatId) => !store.chats.exists(chatId));
      if (failure) throw new AppError('erasure-incomplete', { ...failure });
    },

    listRetainedData: (): RetainedData => ({
      deletedChats: store.chats
        .listDeleted()
        .map(({ deletedAt, ...chat }) => Object.assign(chat, { expiresAt: deletedAt + RETENTION_MS })),
      forgottenWorkspaces: store.workspaces.listForgotten(),
      databaseCopies: listDatabaseCopies(store.path),
    }),
  };
}
