import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import { AppError } from '../../shared/domain/errors.ts';
import { queueErasure } from './erasure.ts';
import { migrations } from './migrations/registry.ts';
import { isBusyError } from './write-lock.ts';

/** How long opening waits while another process (the app or the CLI) is writing. */
const BUSY_TIMEOUT_MS = 10_000;

/** Up to this schema version, the text of purged chats stayed in the database's free pages. */
const LAST_UNSCRUBBED_VERSION = 5;

export function openDatabase(path: string, steps = migrations): Database {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  if (existsSync(path) && existsSync(`${path}-wal`)) validateReadOnly(path, steps.length);
  const db = new Sqlite(path, { timeout: BUSY_TIMEOUT_MS });
  try {
    const currentVersion = requireSupportedVersion(db, steps.length);
    switchToWal(db);
    db.pragma('synchronous = NORMAL');
    db.pragma('foreign_keys = ON');
    steps.forEach((sql, version) => {
      if (version >= currentVersion) runMigration(db, version, sql, currentVersion);
    });
    return db;
  } catch (error) {
    db.close();
    throw isBusyError(error) ? new AppError('database-busy') : error;
  }
}

/** Rejects a newer or corrupt database before it is opened for writing, which would checkpoint the WAL on close. */
function validateReadOnly(path: string, latestVersion: number): void {
  const reader = new Sqlite(path, { readonly: true, timeout: BUSY_TIMEOUT_MS });
  try {
    requireSupportedVersion(reader, latestVersion);
    reader.prepare('SELECT 1 FROM sqlite_schema');
  } finally {
    reader.close();
  }
}

function requireSupportedVersion(db: Database, latestVersion: number): number {
  const currentVersion = getSchemaVersion(db);
  if (currentVersion > latestVersion)
    throw new AppError('database-too-new', {
      path: db.name,
      schemaVersion: currentVersion,
      maxSupportedVersion: latestVersion,
    });
  return currentVersion;
}

/** If two processes switch a new database at once, SQLite fails one of them and ignores the busy timeout. */
function switchToWal(db: Database): void {
  const deadline = performance.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      db.pragma('journal_mode = WAL');
      return;
    } catch (error) {
      if (!isBusyError(error) || performance.now() > deadline) throw error;
    }
  }
}

function getSchemaVersion(db: Database): number {
  return Number(db.pragma('user_version', { simple: true }));
}

function runMigration(db: Database, fromVersion: number, sql: string, initialVersion: number): void {
  db.transaction(() => {
    // Another process may have run this step while this one waited for the write lock.
    if (getSchemaVersion(db) !== fromVersion) return;
    const hasData = initialVersion > 0;
    // One backup for each upgrade, however many steps it has.
    if (hasData && fromVersion === initialVersion)
      backUpDatabase(db.name, `${db.name}.v${fromVersion}.backup`);
    if (hasData && fromVersion === LAST_UNSCRUBBED_VERSION)
      queueErasure(db.name, { kind: 'free-pages', id: '' });
    db.exec(sql);
    db.pragma(`user_version = ${fromVersion + 1}`);
  }).immediate();
}

/** Uses a second connection, because the first holds the write lock and can't vacuum under it. */
function backUpDatabase(path: string, backupPath: string): void {
  const partialPath = `${backupPath}.partial`;
  rmSync(partialPath, { force: true });
  const reader = new Sqlite(path, { readonly: true });
  try {
    reader.prepare('VACUUM INTO ?').run(partialPath);
  } finally {
    reader.close();
  }
  renameSync(partialPath, backupPath);
}
