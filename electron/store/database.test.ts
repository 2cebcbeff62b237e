import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { openDatabase } from './database.ts';
import { DATABASE_FILE, openStore } from './store.ts';

const FIRST_MIGRATION = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('one')";
const insertNote = (text: string) => `INSERT INTO notes VALUES ('${text}')`;

function readState(path: string) {
  const db = new Sqlite(path, { fileMustExist: true });
  const version = db.pragma('user_version', { simple: true });
  const notes = db.prepare('SELECT text FROM notes').pluck().all();
  db.close();
  return { version, notes };
}

function createDatabase(...steps: string[]) {
  const directory = createTempDirectory();
  const path = join(directory, 'test.db');
  openDatabase(path, steps).close();
  return { directory, path };
}

test('a new database needs no backup', () => {
  expect(readdirSync(createDatabase(FIRST_MIGRATION, insertNote('two')).directory)).toEqual(['test.db']);
});

test("an upgrade is preceded by one backup that includes the WAL's contents", () => {
  const { path } = createDatabase(FIRST_MIGRATION);
  const openConnection = openDatabase(path, [FIRST_MIGRATION]).exec(insertNote('recent'));
  openDatabase(path, [FIRST_MIGRATION, insertNote('two'), insertNote('three')]).close();
  openConnection.close();

  expect(readState(`${path}.v1.backup`)).toEqual({ version: 1, notes: ['one', 'recent'] });
  expect(existsSync(`${path}.v2.backup`)).toBe(false);
  expect(readState(path)).toEqual({ version: 3, notes: ['one', 'recent', 'two', 'three'] });
});

test('a migration that fails changes nothing, and can be run again', () => {
  const { path } = createDatabase(FIRST_MIGRATION);
  expect(() => openDatabase(path, [FIRST_MIGRATION, 'DELETE FROM notes; DROP TABLE absent'])).toThrow(
    'absent',
  );
  expect(readState(path)).toEqual({ version: 1, notes: ['one'] });
  openDatabase(path, [FIRST_MIGRATION, insertNote('two')]).close();
  expect(readState(path)).toEqual({ version: 2, notes: ['one', 'two'] });
});

test('a newer database is rejected with its path, and left unchanged', () => {
  const { directory, path } = createDatabase(FIRST_MIGRATION, insertNote('two'));
  const initialBytes = readFileSync(path);
  const reason = { code: 'database-too-new', params: { path, schemaVersion: 2, maxSupportedVersion: 1 } };
  expect(() => openDatabase(path, [FIRST_MIGRATION])).toThrow(expect.objectContaining({ reason }));
  expect(readFileSync(path).equals(initialBytes)).toBe(true);
  expect(readdirSync(directory)).toEqual(['test.db']);
});

const WRITE_COUNT = 200;
const WRITER_SCRIPT = `
  import { existsSync, writeFileSync } from 'node:fs';
  import { openStore } from ${JSON.stringify(new URL('./store.ts', import.meta.url).href)};
  const [name, other, ...directories] = process.argv.slice(1);
  for (const directory of directories) {
    // A barrier, so that both processes open the database simultaneously.
    writeFileSync(directory + '/' + name, '');
    while (!existsSync(directory + '/' + other));
    const store = openStore(directory);
    const { id } = store.workspaces.findOrCreate('/shared');
    store.chats.add({ id: name, workspaceId: id, title: name, updatedAt: 0, mode: 'ask' });
    for (let seq = 0; seq < ${WRITE_COUNT}; seq++) {
      store.enablement.set(id, 'skill', [name + seq], true);
      store.chats.saveEvents(name, [{ type: 'user', text: name, seq, at: seq }]);
    }
    store.close();
  }`;

test('two processes create one database and write to it at once, and nothing is lost', async () => {
  const directories = Array.from({ length: 10 }, () => createTempDirectory());
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  const runWriter = (...names: string[]) =>
    promisify(execFile)(
      process.execPath,
      ['--input-type=module', '-e', WRITER_SCRIPT, ...names, ...directories],
      {
        signal: controller.signal,
      },
    );

  await Promise.all([runWriter('app', 'cli'), runWriter('cli', 'app')]);

  for (const directory of directories) {
    const store = openStore(directory);
    onTestFinished(store.close);
    expect(store.enablement.get(1).skill.size).toBe(2 * WRITE_COUNT);
    expect(store.chats.list(1).map(({ id }) => store.chats.listEvents(id).length)).toEqual([
      WRITE_COUNT,
      WRITE_COUNT,
    ]);
    expect(existsSync(join(directory, `${DATABASE_FILE}-wal`))).toBe(true);
  }
});
