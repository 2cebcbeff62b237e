import { randomBytes } from 'node:crypto';
import { readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import type { VersionReason } from '../../shared/domain/history.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { createSkillFile, type Tree } from '../../tests/support/files/tree.ts';
import { prefixTree, createTempHistory } from '../../tests/support/services/history.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { MEGABYTE } from '../skills/skill-files.ts';
import { openDatabase } from '../store/database.ts';
import { DATABASE_FILE } from '../store/store.ts';
import { migrations } from '../store/migrations/registry.ts';
import { createVersionQueries } from '../store/versions.ts';
import { createHistory } from './history.ts';

const REVISIONS = ['one', 'two', 'three', 'four', 'five', 'six'].map((body) =>
  createSkillFile('meals', 'Plans meals.', body),
);

/** Creates a history with `budget` bytes, in which the skill `meals` has one version for each of `REVISIONS`. */
function createFixture(budget: number) {
  const { store, root, write, locations } = createTempHistory({});
  const messages: Message[] = [];
  const history = createHistory(store, budget, (message) => messages.push(message));

  function saveSkill(name: string, tree: Tree): number {
    write(prefixTree(name, tree));
    return history.recordVersion(join(root, name), 'save');
  }
  function addSkills(names: string[], reason: VersionReason, createFiles: () => Tree) {
    for (const name of names)
      write(prefixTree(name, { 'SKILL.md': createSkillFile(name), ...createFiles() }));
    return history.recordVersions(names.map((name) => ({ directory: join(root, name), reason })));
  }
  const readVersions = (name: string, path = 'SKILL.md') =>
    history
      .listVersions(join(root, name))
      .map(({ id }) => String(history.readFileVersions(join(root, name), id, 'previous', path)[1]))
      .toReversed();

  for (const text of REVISIONS) saveSkill('meals', { 'SKILL.md': text });
  return { store, root, locations, history, messages, saveSkill, addSkills, readVersions };
}

const createAssets = (count: number, size: number) => (): Tree =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`assets/${index}.bin`, randomBytes(size)]));
const SKILL_NAMES = ['a', 'b', 'c', 'd', 'e'];

test.for([
  ['imported, with one large file each', 'import', createAssets(1, (2.1 * MEGABYTE) | 0)],
  ['imported, with many small files', 'import', createAssets(55, 40_000)],
  ['copied in manually, then removed', 'remove', createAssets(55, 40_000)],
] as const)('five large skills, %s, evict no user-authored version', async ([, reason, createFiles]) => {
  const { store, messages, addSkills, readVersions } = createFixture(8 * MEGABYTE);
  await addSkills(SKILL_NAMES, reason, createFiles);

  expect(readVersions('meals')).toEqual(REVISIONS);
  for (const name of SKILL_NAMES) expect(readVersions(name)).toEqual([createSkillFile(name)]);
  expect(store.versions.getSize()).toBeLessThanOrEqual(8 * MEGABYTE);
  expect(messages).toMatchObject([{ code: 'history-files-evicted', params: { limit: 8 } }]);
});

test('an import evicts neither the user’s large files nor a small imported skill that was edited', async () => {
  const { root, history, saveSkill, addSkills } = createFixture(4 * MEGABYTE);
  const authoredVersion = saveSkill('videos', { 'SKILL.md': 'Mine.', ...createAssets(1, 3 * MEGABYTE)() });
  await addSkills(['trips'], 'import', createAssets(1, 400_000));
  const editedVersion = saveSkill('trips', { 'SKILL.md': 'Edited.' });
  await addSkills(SKILL_NAMES, 'import', createAssets(1, 300_000));

  expect(history.getOmissions(join(root, 'videos'), authoredVersion).evictedPaths).toEqual([]);
  expect(history.getOmissions(join(root, 'trips'), editedVersion).evictedPaths).toEqual([]);
});

test('editing a skill larger than the budget evicts no version, and can be undone', async () => {
  const { root, history, saveSkill, addSkills, readVersions } = createFixture(100_000);
  await addSkills(['atlas'], 'import', createAssets(1, 200_000));
  const [directory, assetPath] = [join(root, 'atlas'), join(root, 'atlas/assets/0.bin')];
  const asset = readFileSync(assetPath);
  const versionBeforeDeletion = history.recordVersion(directory, 'outside');
  rmSync(assetPath);
  history.recordVersion(directory, 'delete');

  expect(history.restoreVersion(directory, versionBeforeDeletion).evictedPaths).toEqual([]);
  expect(readFileSync(assetPath).equals(asset)).toBe(true);
  for (const text of REVISIONS) saveSkill('atlas', { 'SKILL.md': text });
  expect(readVersions('atlas').slice(-REVISIONS.length)).toEqual(REVISIONS);
  expect(readVersions('meals')).toEqual(REVISIONS);
});

test('a restore reports an evicted file, and leaves the current file unchanged', async () => {
  const { root, history, saveSkill, addSkills } = createFixture(100_000);
  const directory = join(root, 'atlas');
  await addSkills(['atlas'], 'import', createAssets(1, 200_000));
  const [{ id }] = history.listVersions(directory);
  saveSkill('atlas', { 'SKILL.md': 'Edited.', 'assets/0.bin': 'Replaced.' });

  expect(() => history.readFileVersions(directory, id, 'present', 'assets/0.bin')).toThrow(
    matchAppError('version-file-evicted'),
  );
  expect(history.restoreVersion(directory, id).evictedPaths).toEqual(['assets/0.bin']);
  expect(readFileSync(join(directory, 'SKILL.md'), 'utf8')).toBe(createSkillFile('atlas'));
  expect(readFileSync(join(directory, 'assets/0.bin'), 'utf8')).toBe('Replaced.');
});

test('when authored text alone exceeds the budget, the largest history loses its oldest versions', () => {
  const { messages, saveSkill, readVersions } = createFixture(60_000);
  const texts = 'abcdefgh'.split('').map((letter) => letter.repeat(10_000));
  for (const text of texts) saveSkill('diary', { 'SKILL.md': text });

  expect(readVersions('diary')).toEqual(texts.slice(-5));
  expect(readVersions('meals')).toEqual(REVISIONS);
  expect(messages.at(-1)).toMatchObject({
    code: 'history-versions-evicted',
    params: { names: 'diary', count: 1 },
  });
});

test('each skill retains its latest three versions regardless of the budget', () => {
  expect(createFixture(1).readVersions('meals')).toEqual(REVISIONS.slice(-3));
});

test('the running totals equal the sum of the rows after evictions, refills and a move', async () => {
  const { store, root, locations, saveSkill, addSkills } = createFixture(50_000);
  await addSkills(SKILL_NAMES, 'import', createAssets(3, 10_000));
  for (const letter of 'abcdefgh') saveSkill('a', { 'SKILL.md': letter.repeat(10_000) });
  renameSync(join(root, 'a'), join(root, 'moved'));
  store.skills.move(join(root, 'a'), join(root, 'moved'));

  const db = new Sqlite(join(locations.data, DATABASE_FILE), { readonly: true });
  onTestFinished(() => void db.close());
  const selectValue = (sql: string, ...values: string[]) =>
    db
      .prepare(sql)
      .pluck()
      .get(...values);
  expect(store.versions.getSize()).toBe(
    selectValue(
      'SELECT (SELECT sum(length(bytes)) FROM contents) + (SELECT count(*) * 120 FROM version_files)',
    ),
  );
  expect(selectValue('SELECT sum(size) FROM skill_usage')).toBe(store.versions.getSize());
  expect(store.skills.findKey(join(root, 'a'))).toBeUndefined();
});

test('versions stored under schema 5 are evicted by value too', () => {
  const path = join(createTempDirectory(), DATABASE_FILE);
  const oldDatabase = openDatabase(path, migrations.slice(0, 5));
  oldDatabase.exec(`
    INSERT INTO contents VALUES (1, 'own', 1000, zeroblob(1000)), (2, 'bulk', 3000000, zeroblob(3000000)),
      (3, 'imported', 5000, zeroblob(5000));
    INSERT INTO versions VALUES (1, '/own', '', 'outside', 1, 2, '[]', '{}'), (2, '/imported', '', 'import', 2, 1, '[]', '{}');
    INSERT INTO version_files VALUES (1, 'SKILL.md', 420, 1), (1, 'video.mp4', 420, 2), (2, 'data.csv', 420, 3);`);
  oldDatabase.close();
  const db = openDatabase(path);
  onTestFinished(() => void db.close());
  const versions = createVersionQueries(db);
  const listStoredDigests = () => ['own', 'bulk', 'imported'].filter((digest) => versions.getContent(digest));

  expect(versions.getSize()).toBe(3_006_000 + 3 * 120);
  versions.evict(3_005_000, null);
  expect(listStoredDigests()).toEqual(['own', 'bulk']);
  versions.evict(1, null);
  expect(listStoredDigests()).toEqual(['own']);
});

test('eviction among 6,000 versions scans no growing table, and uses short transactions', () => {
  const path = join(createTempDirectory(), DATABASE_FILE);
  openDatabase(path).close();
  const statements: string[] = [];
  const db = new Sqlite(path, { verbose: (sql) => statements.push(String(sql)) });
  onTestFinished(() => void db.close());
  const versions = createVersionQueries(db);
  const version = { reason: 'save', at: 1, excludedPaths: [], changes: { count: 1, paths: [] } } as const;
  db.transaction(() => {
    for (let index = 0; index < 6000; index++) {
      const digest = String(index);
      const files = [{ path: 'SKILL.md', mode: 0o644, digest }];
      versions.add({ ...version, directory: `/skills/${index % 2}`, digest, files }, () => Buffer.alloc(80));
    }
  })();
  statements.length = 0;

  const evictions = versions.evict(versions.getSize() * 0.8, null);
  expect(versions.getSize()).toBeLessThan(6000 * 200 * 0.8);
  expect(Math.max(...evictions.map(({ count }) => count))).toBeLessThanOrEqual(500);
  // Statements that differ only in their numbers have the same plan.
  const queries = new Map(statements.map((sql) => [sql.replace(/\d+/g, ''), sql]));
  const planSteps = [...queries.values()].flatMap((sql) =>
    db.prepare<[], { detail: string }>(`EXPLAIN QUERY PLAN ${sql}`).all(),
  );
  expect(planSteps.length).toBeGreaterThan(0);
  expect(planSteps.filter(({ detail }) => /^SCAN (version|content|blob|chunk)/.test(detail))).toEqual([]);
});
