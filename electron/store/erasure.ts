import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import type { DatabaseCopy } from '../../shared/ipc/settings.ts';
import { getChatsDirectory, getOwnerChatId } from '../platform/chat-directories.ts';
import { removeRecursively } from '../platform/file-operations.ts';
import { getErrorCode, listDirectory } from '../platform/file-system.ts';

// A deleted row stays in the database's free pages, in its WAL and in its backups. So each deletion of private
// data first queues an empty marker file, which is removed only when all three are clean and the chat's
// directory is gone. An erasure that a crash or a full disk interrupts is therefore completed later.

/** `key` is the API key of the provider `id`. `free-pages` names no row. */
type Erasure = { kind: 'chat' | 'key' | 'free-pages'; id: string };

/** The file that could not be cleaned, and the error code. */
export interface ScrubFailure {
  path: string;
  cause: string;
}

const BUSY_TIMEOUT_MS = 10_000;

const getQueueDirectory = (databasePath: string) => join(dirname(databasePath), 'pending-erasures');
const listMarkers = (databasePath: string) =>
  listDirectory(getQueueDirectory(databasePath)).entries.map(({ name }) => name);

/** Call it before the row is deleted. */
export function queueErasure(databasePath: string, { kind, id }: Erasure): void {
  const directory = getQueueDirectory(databasePath);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  writeFileSync(join(directory, [kind, Buffer.from(id).toString('hex'), randomUUID()].join('.')), '');
}

export function hasPendingErasures(databasePath: string): boolean {
  return listMarkers(databasePath).length > 0;
}

/** Completes the queued erasures. It rewrites the whole database, so the app runs it in a worker thread. */
export async function scrubDatabases(databasePath: string): Promise<ScrubFailure | undefined> {
  const markers = listMarkers(databasePath);
  const getIds = (kind: Erasure['kind']) =>
    markers
      .filter((name) => name.startsWith(`${kind}.`))
      .map((name) => Buffer.from(name.split('.')[1] ?? '', 'hex').toString());
  const [chatIds, providerIds] = [JSON.stringify(getIds('chat')), JSON.stringify(getIds('key'))];
  const deleteChats = (db: Database) =>
    db.prepare('DELETE FROM chats WHERE id IN (SELECT value FROM json_each(?))').run(chatIds);

  const erasedIds = new Set(getIds('chat'));
  // Directories go first, which frees disk space for the rewrite.
  const failures = [
    await removeChatDirectories(databasePath, (chatId) => erasedIds.has(chatId)),
    scrubDatabase(databasePath, deleteChats),
  ];
  for (const { name, kind } of listDatabaseCopies(databasePath)) {
    if (kind !== 'backup' || (chatIds === '[]' && providerIds === '[]')) continue;
    const failure = scrubDatabase(join(dirname(databasePath), name), (db) => {
      deleteChats(db);
      db.prepare(
        'UPDATE providers SET encrypted_key = NULL WHERE id IN (SELECT value FROM json_each(?))',
      ).run(providerIds);
    });
    failures.push(failure);
  }
  const failure = failures.find(Boolean);
  if (failure) return failure;
  for (const name of markers) rmSync(join(getQueueDirectory(databasePath), name), { force: true });
  return undefined;
}

/** Removes the existing chat directories whose id satisfies `shouldRemove`. Returns the first failure. */
export async function removeChatDirectories(
  databasePath: string,
  shouldRemove: (chatId: string) => boolean,
): Promise<ScrubFailure | undefined> {
  const parentDirectory = getChatsDirectory({ data: dirname(databasePath) });
  const { entries, errorCode } = listDirectory(parentDirectory);
  const failures = errorCode ? [{ path: parentDirectory, cause: errorCode }] : [];
  for (const { name } of entries.filter((entry) => shouldRemove(getOwnerChatId(entry.name)))) {
    const path = join(parentDirectory, name);
    await removeRecursively(path).catch((error: unknown) =>
      failures.push({ path, cause: getErrorCode(error) }),
    );
  }
  return failures[0];
}

function scrubDatabase(path: string, deleteRows: (db: Database) => void): ScrubFailure | undefined {
  let db: Database | undefined;
  try {
    db = new Sqlite(path, { fileMustExist: true, timeout: BUSY_TIMEOUT_MS });
    db.pragma('foreign_keys = ON');
    deleteRows(db);
    // `secure_delete` would miss the pages that were freed without it, such as a reply's earlier revisions.
    db.exec('VACUUM');
    const isBusy = db.pragma('wal_checkpoint(TRUNCATE)', { simple: true }) !== 0;
    return isBusy ? { path, cause: 'SQLITE_BUSY' } : undefined;
  } catch (error) {
    return { path, cause: getErrorCode(error) };
  } finally {
    db?.close();
  }
}

export function listDatabaseCopies(databasePath: string): DatabaseCopy[] {
  return listDirectory(dirname(databasePath)).entries.flatMap((entry): DatabaseCopy[] => {
    const { name } = entry;
    if (entry.isDirectory() && /^damaged-\d{4}-\d\d-\d\d-/.test(name)) return [{ name, kind: 'damaged' }];
    const isBackup = name.replace(/\.v\d+\.backup$/, '\0') === `${basename(databasePath)}\0`;
    return isBackup ? [{ name, kind: 'backup' }] : [];
  });
}

/** Does nothing unless `name` is one of `listDatabaseCopies`. */
export function removeDatabaseCopy(databasePath: string, name: string): void {
  if (!listDatabaseCopies(databasePath).some((copy) => copy.name === name)) return;
  for (const suffix of ['-wal', '-shm', '-journal', ''])
    rmSync(join(dirname(databasePath), name + suffix), { recursive: true, force: true });
}
