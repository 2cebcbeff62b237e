import type { Database } from 'better-sqlite3';
import type { RemovedSkill } from '../../shared/domain/history.ts';
import { MAX_INLINE_BYTES, prepareBlobs } from './blobs.ts';
import { makeDurable } from './query-helpers.ts';

/** One turn's change to one file. A `path` that ends in `/` is a directory that the turn created or deleted. */
export interface FileChangeRow {
  path: string;
  /** Null for a new file. */
  before: Buffer | null;
  digestAfter: string;
  /** The original `st_mode`. Null if the turn did not change it, unless the original is a symbolic link. */
  modeBefore: number | null;
  /** A command made at least a part of the change. */
  isByCommand: boolean;
}

type NewFileChange = Pick<FileChangeRow, 'path' | 'digestAfter'> & {
  before?: Uint8Array;
  modeBefore?: number;
  isByCommand?: boolean;
};

type TurnKey = [chatId: string, turn: number];

type UpdatedColumns = [digestAfter: string, modeBefore: number | null, isByCommand: number];

type FileChangeColumns = Omit<FileChangeRow, 'isByCommand'> & { blobId: number | null; isByCommand: number };

const SELECT_FILE_CHANGES = `
  SELECT path, before, before_blob_id AS blobId, digest_after AS digestAfter, mode_before AS modeBefore,
    is_by_command AS isByCommand
  FROM file_changes WHERE chat_id = ? AND turn = ?`;

export function createFileChangeQueries(db: Database) {
  const blobs = prepareBlobs(db);
  const selectByTurn = db.prepare<TurnKey, FileChangeColumns>(`${SELECT_FILE_CHANGES} ORDER BY path`);
  const selectOne = db.prepare<[...TurnKey, string], FileChangeColumns>(
    `${SELECT_FILE_CHANGES} AND path = ?`,
  );
  const selectPaths = db.prepare<TurnKey, { path: string; isCreated: number }>(`
    SELECT path, typeof(before) = 'null' AND before_blob_id IS NULL AS isCreated
    FROM file_changes WHERE chat_id = ? AND turn = ? ORDER BY path`);
  const update = db.prepare<[...UpdatedColumns, ...TurnKey, string]>(`
    UPDATE file_changes
    SET digest_after = ?, mode_before = coalesce(mode_before, ?), is_by_command = max(is_by_command, ?)
    WHERE chat_id = ? AND turn = ? AND path = ?`);
  const insert = db.prepare<[...TurnKey, string, Uint8Array | null, number | null, ...UpdatedColumns]>(`
    INSERT INTO file_changes (chat_id, turn, path, before, before_blob_id, digest_after, mode_before, is_by_command)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)`);
  const remove = db.prepare<[...TurnKey, string]>(
    'DELETE FROM file_changes WHERE chat_id = ? AND turn = ? AND path = ?',
  );

  const parseRow = ({ blobId, before, isByCommand, ...row }: FileChangeColumns): FileChangeRow => ({
    ...row,
    before: blobId === null ? before : blobs.read(blobId),
    isByCommand: isByCommand === 1,
  });

  const save = db.transaction((chatId: string, turn: number, change: NewFileChange) => {
    const { path, before, digestAfter, modeBefore, isByCommand } = change;
    const columns: UpdatedColumns = [digestAfter, modeBefore ?? null, isByCommand ? 1 : 0];
    if (update.run(...columns, chatId, turn, path).changes > 0) return;
    const blobId = before && before.length > MAX_INLINE_BYTES ? blobs.add(before).id : null;
    insert.run(chatId, turn, path, blobId === null ? (before ?? null) : null, blobId, ...columns);
  });

  return {
    list: (chatId: string, turn: number): FileChangeRow[] => selectByTurn.all(chatId, turn).map(parseRow),
    /** Like `list`, without reading the originals. */
    listPaths: (chatId: string, turn: number): { path: string; isCreated: boolean }[] =>
      selectPaths.all(chatId, turn).map(({ path, isCreated }) => ({ path, isCreated: isCreated === 1 })),
    /** Syncs the saves of `action` to disk once. */
    runInTransaction: makeDurable(db, (action: () => void): void => db.transaction(action).immediate()),
    find: (chatId: string, turn: number, path: string): FileChangeRow | undefined =>
      selectOne.all(chatId, turn, path).map(parseRow)[0],
    /** A repeated save keeps the turn's first `before`. */
    save: makeDurable(db, (chatId: string, turn: number, change: NewFileChange): void =>
      save.immediate(chatId, turn, change),
    ),
    remove: (chatId: string, turn: number, path: string): void => void remove.run(chatId, turn, path),
  };
}

export interface Backup {
  id: string;
  /** The original path. For an entry of a skill, it follows the skill's moves. */
  entry: string;
  /** `overwritten`: files that a command-line run changed. `entry` is then the workspace. */
  reason: RemovedSkill['reason'] | 'overwritten';
  /** The target, if the entry was a symbolic link. */
  link: string | null;
  size: number;
  at: number;
  /** The skill that was backed up, or that contained the entry. Null for a link in a root, and for `overwritten`. */
  skillKey: number | null;
  /** For an entry of a skill, its path after the skill's directory. Otherwise null. */
  pathSuffix: string | null;
}

type NewBackup = Omit<Backup, 'skillKey' | 'pathSuffix'> & Partial<Backup>;

export function createBackupQueries(db: Database) {
  const selectAll = db.prepare<[], Backup>(`
    SELECT id, coalesce(directory || path_suffix, entry) AS entry, reason, link, size, at,
      skill_key AS skillKey, path_suffix AS pathSuffix
    FROM kept_copies LEFT JOIN skills ON key = skill_key ORDER BY kept_copies.rowid DESC`);
  const insert = db.prepare<Backup>(
    `
    INSERT INTO kept_copies VALUES (@id, @entry, @reason, @link, @size, @at, @skillKey, @pathSuffix)
    ON CONFLICT DO UPDATE SET size = excluded.size`,
  );
  const remove = db.prepare<[string]>('DELETE FROM kept_copies WHERE id = ?');

  return {
    /** Newest first. */
    list: (): Backup[] => selectAll.all(),
    /** For an existing `id`, only `size` is updated. */
    add: makeDurable(
      db,
      (backup: NewBackup): void => void insert.run({ skillKey: null, pathSuffix: null, ...backup }),
    ),
    remove: (id: string): void => void remove.run(id),
  };
}
