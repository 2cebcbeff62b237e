import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, parse } from 'node:path';
import type { Database } from 'better-sqlite3';
import { getDraftChatId, type ChatDraft } from '../../shared/domain/chat.ts';
import { AppError } from '../../shared/domain/errors.ts';
import { listDirectory } from '../platform/file-system.ts';

// Drafts are plain files. Chromium's storage keeps deleted values in its logs, and in the database every
// keystroke would wait for the write lock.

const PARTS = ['text', 'attachments'] as const;

export function createChatDraftQueries(db: Database) {
  const directory = join(dirname(db.name), 'chat-drafts');
  const selectChat = db.prepare<[string]>('SELECT 1 FROM chats WHERE id = ?');

  function isOrphaned(key: string): boolean {
    const chatId = getDraftChatId(key);
    return chatId !== undefined && selectChat.get(chatId) === undefined;
  }

  const listFiles = () =>
    listDirectory(directory).entries.map((entry) => {
      const { name: key, ext } = parse(entry.name);
      return { key, part: PARTS.find((part) => ext === `.${part}`), path: join(directory, entry.name) };
    });

  function writePart(key: string, part: string, value: string | unknown[]): void {
    const [path, temporaryPath] = [join(directory, `${key}.${part}`), join(directory, `${key}.partial`)];
    if (value.length === 0) return rmSync(path, { force: true });
    try {
      if (!existsSync(directory)) mkdirSync(directory, { recursive: true, mode: 0o700 });
      writeFileSync(temporaryPath, JSON.stringify(value), { mode: 0o600 });
      renameSync(temporaryPath, path);
    } catch {
      throw new AppError('data-unwritable', { path: dirname(directory) });
    }
  }

  return {
    /** One entry for each stored part of each draft. */
    list: (): ChatDraft[] =>
      listFiles().flatMap(({ key, part, path }) => {
        try {
          return part ? [{ key, [part]: JSON.parse(readFileSync(path, 'utf8')) }] : [];
        } catch (error) {
          // A power failure can truncate a file. The other drafts still load.
          console.error(error);
          return [];
        }
      }),

    /** Ignores the draft of an erased chat. `draft.key` must be a valid file name. */
    save(draft: ChatDraft): void {
      if (isOrphaned(draft.key)) return;
      for (const part of PARTS) if (draft[part] !== undefined) writePart(draft.key, part, draft[part]);
    },

    /** Deletes the drafts of chats that are no longer in the database. */
    removeOrphans(): void {
      for (const { key, path } of listFiles()) if (isOrphaned(key)) rmSync(path, { force: true });
    },
  };
}
