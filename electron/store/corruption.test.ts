import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { corruptTable } from '../../tests/support/store/corruption.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { openWithRecovery } from './corruption.ts';
import { DATABASE_FILE, openStore } from './store.ts';

const WAL_FILE = `${DATABASE_FILE}-wal`;
const readDatabaseFiles = (directory: string) =>
  [DATABASE_FILE, WAL_FILE].map((name) => readFileSync(join(directory, name)));
const readDatabaseHex = (directory: string) =>
  readDatabaseFiles(directory).map((bytes) => bytes.toString('hex'));

function openTestStore(directory: string) {
  const store = openStore(directory);
  onTestFinished(store.close);
  return store;
}

function createClosedDatabase() {
  const directory = createTempDirectory();
  openTestStore(directory).close();
  return { directory, path: join(directory, DATABASE_FILE) };
}

/** Creates a data directory as a crash leaves it, with `sql` only in the WAL. */
function createCrashedDataDirectory(sql: string, corruptBytes = (bytes: Buffer) => bytes): string {
  const { directory, path } = createClosedDatabase();
  const db = new Sqlite(path).exec(sql);
  const [databaseBytes, walBytes] = readDatabaseFiles(directory);
  db.close();
  return createTempDirectory({ [DATABASE_FILE]: corruptBytes(databaseBytes), [WAL_FILE]: walBytes });
}

test.each([
  ['a bad header', (bytes) => bytes.fill('x', 0, 100)],
  ['half of its pages', (bytes) => bytes.subarray(0, bytes.length / 2)],
  ['no bytes left', (bytes) => bytes.subarray(0, 0)],
  ['a corrupt schema', (bytes) => bytes.fill(0xff, 100, 4096)],
])('a database with %s is quarantined unchanged, with its WAL', (_, corruptBytes) => {
  const directory = createCrashedDataDirectory(
    `INSERT INTO drafts (path_suffix, text, base_text, base_digest, updated_at) VALUES ('a', 'b', 'c', NULL, 0)`,
    corruptBytes,
  );
  const initialContents = readDatabaseHex(directory);
  const store = openTestStore(directory);
  expect(store.quarantineDirectory).toContain(join(directory, 'damaged-'));
  expect(readDatabaseHex(store.quarantineDirectory)).toEqual(initialContents);
  expect(store.workspaces.findOrCreate('/new').id).toBe(1);

  const nextStore = openTestStore(directory);
  expect(nextStore.quarantineDirectory).toBeUndefined();
  expect([nextStore.takeQuarantineNotice(), nextStore.takeQuarantineNotice()]).toEqual([
    store.quarantineDirectory,
    undefined,
  ]);
});

test('a corrupt page is reported by the query that reads it, and quarantined once the file is closed', () => {
  const { directory, path } = createClosedDatabase();
  corruptTable(path, 'drafts');
  const initialContents = readFileSync(path);
  const runningStore = openTestStore(directory);
  expect(() => runningStore.drafts.list()).toThrow(`${path} is damaged`);

  const concurrentStore = openTestStore(directory);
  expect(concurrentStore.quarantineDirectory).toBeUndefined();
  concurrentStore.close();
  runningStore.close();

  const nextStore = openTestStore(directory);
  expect(readFileSync(join(nextStore.quarantineDirectory, DATABASE_FILE)).equals(initialContents)).toBe(true);
  expect(nextStore.drafts.list()).toEqual([]);
});

test('a suspect database that passes the integrity check is kept', () => {
  const { directory, path } = createClosedDatabase();
  writeFileSync(`${path}.suspect`, '');
  openTestStore(directory).close();
  expect(readdirSync(directory)).toEqual([DATABASE_FILE]);
});

test('a locked database is not treated as corrupt', () => {
  const { directory, path } = createClosedDatabase();
  const lockHolder = new Sqlite(path).exec('PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE');
  const nonBlockingConnection = new Sqlite(path, { timeout: 0 });
  expect(() => openWithRecovery(path, () => nonBlockingConnection.pragma('user_version'))).toThrow('locked');
  nonBlockingConnection.close();
  lockHolder.close();
  expect(readdirSync(directory)).toEqual([DATABASE_FILE]);
});

test('a database that cannot be opened is not treated as corrupt', () => {
  const directory = createTempDirectory({ [`${DATABASE_FILE}/`]: '' });
  expect(() => openStore(directory)).toThrow('unable to open');
  expect(readdirSync(directory)).toEqual([DATABASE_FILE]);
});

test('a newer database and its WAL are left unchanged', () => {
  const directory = createCrashedDataDirectory('PRAGMA user_version = 999');
  const initialContents = readDatabaseHex(directory);
  expect(() => openStore(directory)).toThrow('newer Skillwright');
  expect(readDatabaseHex(directory)).toEqual(initialContents);
});
