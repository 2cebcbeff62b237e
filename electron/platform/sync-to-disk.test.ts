// A power failure can't be simulated in a test, so these check the order of syncs and renames that surviving one requires.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { createSkillFiles, createTempHistory } from '../../tests/support/services/history.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { writeSample } from '../../tests/support/store/sample.ts';
import { createFileChangeQueries, createBackupQueries } from '../store/backups.ts';
import { openDatabase } from '../store/database.ts';
import { DATABASE_FILE, openStore } from '../store/store.ts';
import { createVersionQueries } from '../store/versions.ts';
import { writeFileAtomically } from './save-file.ts';

const SYNCHRONOUS = { normal: 1, full: 2 };

/** Returns a list to which each sync and rename is appended. A sync is identified by its inode. */
async function traceDiskCalls() {
  const calls: { syncedInode?: number; renamedFrom?: string }[] = [];
  const { fsyncSync, renameSync } = fs;
  const handle = await fs.promises.open(import.meta.filename);
  const handlePrototype = Object.getPrototypeOf(handle);
  await handle.close();
  function recordSync(descriptor: number): void {
    fsyncSync(descriptor);
    calls.push({ syncedInode: fs.fstatSync(descriptor).ino });
  }
  vi.spyOn(fs, 'fsyncSync').mockImplementation(recordSync);
  vi.spyOn(handlePrototype, 'sync').mockImplementation(function (this: { fd: number }): unknown {
    recordSync(this.fd);
    return Promise.resolve();
  });
  vi.spyOn(fs, 'renameSync').mockImplementation((from, to) => {
    renameSync(from, to);
    calls.push({ renamedFrom: basename(String(from)) });
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    vi.restoreAllMocks();
    syncBuiltinESMExports();
  });
  return calls;
}

const describeSync = (path: string) => ({ syncedInode: fs.statSync(path).ino });

test.skipIf(process.platform === 'win32')(
  'an import is synced before it replaces the old skill',
  async () => {
    const { installSkills, root, meals } = createTempHistory({
      'skills/meals/SKILL.md': createSkillFile('meals'),
    });
    const calls = await traceDiskCalls();
    const files = createSkillFiles({ 'SKILL.md': 'New.', 'docs/menu.md': 'Soup.' });
    await installSkills(root, [{ directoryName: 'meals', files }], { replace: true });

    const findRename = (name: string) => calls.findIndex(({ renamedFrom }) => renamedFrom === name);
    for (const path of ['', 'SKILL.md', 'docs', 'docs/menu.md'])
      expect(calls.slice(0, findRename('meals')), path).toContainEqual(describeSync(join(meals, path)));
    expect(calls.slice(findRename('new'), findRename('old'))).toContainEqual(describeSync(root));
  },
);

test.skipIf(process.platform === 'win32')('a save syncs every directory that it changes', async () => {
  const directory = createTempDirectory();
  const path = join(directory, 'a/b/notes.md');
  const calls = await traceDiskCalls();
  writeFileAtomically(path, Buffer.from('Text.'));
  expect(calls.slice(-3)).toEqual([dirname(path), join(directory, 'a'), directory].map(describeSync));
});

test('originals, versions and backups are committed with synchronous = FULL', () => {
  const dataDirectory = createTempDirectory();
  const store = openStore(dataDirectory);
  writeSample(store);
  store.close();
  const db = openDatabase(join(dataDirectory, DATABASE_FILE));
  onTestFinished(() => void db.close());
  db.exec('CREATE TEMP TABLE levels (level)');
  for (const table of ['file_changes', 'versions', 'kept_copies'])
    db.exec(`CREATE TEMP TRIGGER log_${table} AFTER INSERT ON ${table} BEGIN
      INSERT INTO levels SELECT synchronous FROM pragma_synchronous; END`);

  createFileChangeQueries(db).save('kept', 9, { path: 'a.md', before: Buffer.from('Old.'), digestAfter: '' });
  const version = {
    directory: '/a',
    digest: '',
    at: 1,
    files: [],
    excludedPaths: [],
    changes: { count: 0, paths: [] },
  };
  createVersionQueries(db).add({ ...version, reason: 'outside' }, () => Buffer.alloc(0));
  createBackupQueries(db).add({ id: 'a', entry: '/a', reason: 'removed', link: null, size: 0, at: 1 });

  expect(db.prepare('SELECT level FROM levels').pluck().all()).toEqual(Array(3).fill(SYNCHRONOUS.full));
  expect(db.pragma('synchronous', { simple: true })).toBe(SYNCHRONOUS.normal);
});
