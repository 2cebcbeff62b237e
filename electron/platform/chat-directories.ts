import { mkdirSync, realpathSync } from 'node:fs';
import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Locations } from './locations.ts';

/** The parent of all chat directories. */
export const getChatsDirectory = ({ data }: Pick<Locations, 'data'>): string => join(data, 'chats');

/** Contains the copies of unsent attachments. */
export const getStagingDirectory = ({ data }: Pick<Locations, 'data'>): string =>
  join(data, 'staged-attachments');

export const getChatDirectory = (locations: Pick<Locations, 'data'>, chatId: string): string =>
  join(getChatsDirectory(locations), chatId);

/** Creates the chat's working directory if it does not exist, and returns its real path. */
export function ensureChatDirectory(locations: Pick<Locations, 'data'>, chatId: string): string {
  const directory = getChatDirectory(locations, chatId);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  return realpathSync.native(directory);
}

/** Creates the `$CHAT_DIR` of a run that has no chat, and returns its real path. */
export async function createTemporaryChatDirectory(): Promise<string> {
  return realpath(await mkdtemp(join(tmpdir(), 'skillwright-run-')));
}

/** Holds the files that Undo replaced. It is outside `$CHAT_DIR`, so that no confined command can read them. */
export const getUndoCopyDirectory = (locations: Pick<Locations, 'data'>, chatId: string): string =>
  `${getChatDirectory(locations, chatId)}.undone`;

/** Returns the id of the chat that owns the entry `name` of the chats directory. */
export const getOwnerChatId = (name: string): string => name.replace(/\.undone$/, '');
