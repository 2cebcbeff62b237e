import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Database } from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { getFixturePath, readSample } from '../../tests/support/store/sample.ts';
import { openDatabase } from './database.ts';
import { DATABASE_FILE, openStore } from './store.ts';
import { migrations } from './migrations/registry.ts';

const versions = migrations.map((_, index) => index + 1);

function copyFixture(version: number): string {
  const directory = createTempDirectory();
  copyFileSync(getFixturePath(version, 'db'), join(directory, DATABASE_FILE));
  return directory;
}

function openTestDatabase(directory: string, steps = migrations): Database {
  const db = openDatabase(join(directory, DATABASE_FILE), steps);
  onTestFinished(() => void db.close());
  return db;
}

function readSchema(db: Database): string {
  const statements = db.prepare('SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY tbl_name, rowid');
  return `${statements.pluck().all().join(';\n\n')};\n`;
}

test('the schema matches its snapshot', async () => {
  await expect(readSchema(openTestDatabase(createTempDirectory()))).toMatchFileSnapshot(
    './fixtures/schema.sql',
  );
});

describe.each(versions)('schema version %i', (version) => {
  test('has a fixture', () => {
    const hint = 'Run: npm run tool -- node scripts/add-store-fixture.ts';
    expect(existsSync(getFixturePath(version, 'db')), hint).toBe(true);
  });

  test('still matches its migrations, and its fixture has rows in every table', () => {
    const steps = migrations.slice(0, version);
    const db = openTestDatabase(copyFixture(version), steps);
    expect(readSchema(db), 'A landed migration is never edited').toBe(
      readSchema(openTestDatabase(createTempDirectory(), steps)),
    );
    const tables = db.prepare<[], string>("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck();
    expect(tables.all().filter((name) => !db.prepare(`SELECT 1 FROM "${name}"`).get())).toEqual([]);
  });

  test('migrates to the latest version without data loss', () => {
    const directory = copyFixture(version);
    const store = openStore(directory);
    onTestFinished(store.close);
    expect(readSample(store)).toMatchObject(
      JSON.parse(readFileSync(getFixturePath(version, 'json'), 'utf8')),
    );
    expect(openTestDatabase(directory).pragma('integrity_check', { simple: true })).toBe('ok');
    expect(openTestDatabase(directory).pragma('foreign_key_check')).toEqual([]);
  });
});
