import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, readFileSync, renameSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { prefixTree, createTempHistory, readTreeWithLinks } from '../../tests/support/services/history.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { MEGABYTE } from '../skills/skill-files.ts';
import { readSkillDirectory, SKILL_LIMITS } from './skill-files.ts';
import { computeFileDiff } from './file-diff.ts';
import { createHistory } from './history.ts';

const INITIAL_FILES = {
  'SKILL.md': createSkillFile('meals'),
  'docs/菜单.md': '\uFEFFsoup\r\n',
  'run.sh': 'ls\n',
};
const UNVERSIONED_FILES = {
  '.env': 'KEY=1',
  'node_modules/dep/index.js': '1',
  'AGENTS.md': { link: 'SKILL.md' },
};

function createFixture() {
  const fixture = createTempHistory(prefixTree('skills/meals', INITIAL_FILES));
  const writeFiles = (tree) => fixture.write(prefixTree('meals', tree));
  const removePath = (path) => rmSync(join(fixture.meals, path), { recursive: true });
  return {
    ...fixture,
    writeFiles,
    removePath,
    firstVersionId: fixture.history.recordVersion(fixture.meals, 'create'),
  };
}

test('an unchanged state adds no version, and versions share identical content', () => {
  const { history, meals, firstVersionId, writeFiles, store } = createFixture();
  writeFiles(UNVERSIONED_FILES);
  expect(history.recordVersion(meals, 'save')).toBe(firstVersionId);
  writeFiles({ 'big.bin': randomBytes(100_000) });
  for (const text of 'abc') {
    writeFiles({ 'run.sh': text });
    history.recordVersion(meals, 'save');
  }
  expect(history.listVersions(meals).map(({ changes }) => changes.count)).toEqual([1, 1, 2, 3]);
  expect(store.versions.getSize()).toBeLessThan(110_000);
});

test('the digest depends on paths and contents, and is stable across platforms and releases', () => {
  const { history } = createFixture();
  const getTreeDigest = (tree) => history.getCurrentDigest(createTempDirectory(tree));
  expect(getTreeDigest({ a: '1', ...UNVERSIONED_FILES })).toBe(
    '619d9d576b3333b79fc42b50cbe4e6182a99d4191e84ee4fc0fa5eaaf66e8e53',
  );
  expect(new Set([{ a: '1' }, { b: '1' }, { a: '2' }].map(getTreeDigest)).size).toBe(3);
});

test('a version is diffed against the previous version and the current state', () => {
  const { history, meals, firstVersionId, writeFiles, removePath } = createFixture();
  writeFiles({ 'run.sh': 'pwd\n', 'logo.png': new Uint8Array([0, 255]), 'docs/菜单.md': 'soup\n' });
  const secondVersionId = history.recordVersion(meals, 'save');
  removePath('run.sh');
  expect(history.listChanges(meals, secondVersionId, 'previous')).toEqual([
    { path: 'docs/菜单.md', kind: 'changed' },
    { path: 'logo.png', kind: 'added' },
    { path: 'run.sh', kind: 'changed' },
  ]);
  expect(history.listChanges(meals, secondVersionId, 'present')).toEqual([
    { path: 'run.sh', kind: 'removed' },
  ]);
  expect(history.listChanges(meals, firstVersionId, 'previous')).toHaveLength(3);
  const getFileDiff = (path) =>
    computeFileDiff(...history.readFileVersions(meals, secondVersionId, 'previous', path));
  expect(getFileDiff('run.sh').diff?.text).toBe('@@ -1,1 +1,1 @@\n-ls\n+pwd');
  expect([getFileDiff('logo.png'), getFileDiff('docs/菜单.md')]).toEqual([
    { unseen: 'binary' },
    { unseen: 'format' },
  ]);
  expect(() => history.listChanges(`${meals}-other`, firstVersionId, 'present')).toThrow('no longer');
});

test('a restore preserves unversioned files, and can be undone even from an unrecorded state', () => {
  const { history, meals, firstVersionId, writeFiles, removePath } = createFixture();
  removePath('docs');
  removePath('run.sh');
  writeFiles({
    ...UNVERSIONED_FILES,
    'SKILL.md': 'Edited',
    docs: 'A file now',
    'run.sh/a/b.md': 'A directory now',
  });
  const editedTree = readTreeWithLinks(meals);

  const { undoVersionId, skippedPaths } = history.restoreVersion(meals, firstVersionId);
  expect([readTreeWithLinks(meals), skippedPaths]).toEqual([{ ...INITIAL_FILES, ...UNVERSIONED_FILES }, []]);
  history.restoreVersion(meals, undoVersionId);
  expect(readTreeWithLinks(meals)).toEqual(editedTree);
});

test('restores a single file or directory', () => {
  const { history, meals, firstVersionId, writeFiles, removePath } = createFixture();
  removePath('docs');
  writeFiles({ 'SKILL.md': 'Edited' });
  const { undoVersionId } = history.restoreVersion(meals, firstVersionId, 'docs');
  expect(readTreeWithLinks(meals)).toEqual({ ...INITIAL_FILES, 'SKILL.md': 'Edited' });
  history.restoreVersion(meals, undoVersionId, 'docs');
  expect(existsSync(join(meals, 'docs'))).toBe(false);
  expect(() => history.restoreVersion(meals, firstVersionId, '../trips')).toThrow('not in that version');
});

// Windows has no executable bit.
test.skipIf(process.platform === 'win32')('the executable bit is part of a version', () => {
  const { history, meals, firstVersionId } = createFixture();
  chmodSync(join(meals, 'run.sh'), 0o755);
  expect(computeFileDiff(...history.readFileVersions(meals, firstVersionId, 'present', 'run.sh'))).toEqual({
    unseen: 'mode',
  });
  history.restoreVersion(meals, history.restoreVersion(meals, firstVersionId).undoVersionId);
  expect(statSync(join(meals, 'run.sh')).mode & 0o777).toBe(0o755);
});

test('a restore neither writes through a link nor touches a file that was or is too large for a version', () => {
  const { history, meals, firstVersionId, writeFiles, removePath } = createFixture();
  const outsideDirectory = createTempDirectory();
  removePath('docs');
  writeFiles({ docs: { link: outsideDirectory } });
  truncateSync(join(meals, 'run.sh'), SKILL_LIMITS.fileMb * MEGABYTE + 1);
  expect(() => readSkillDirectory(meals)).toThrow('run.sh is larger');

  const { skippedPaths, undoVersionId } = history.restoreVersion(meals, firstVersionId);
  expect(skippedPaths).toEqual(['docs/菜单.md', 'run.sh']);
  expect(readTreeWithLinks(outsideDirectory)).toEqual({});
  writeFiles({ 'run.sh': 'Small again' });
  history.restoreVersion(meals, undoVersionId);
  expect(readFileSync(join(meals, 'run.sh'), 'utf8')).toBe('Small again');
});

test('above the budget the oldest versions are evicted, and the rest stay complete', () => {
  const { store, meals, writeFiles } = createFixture();
  const history = createHistory(store, 35_000);
  const ids = 'abcde'.split('').map((letter) => {
    writeFiles({ 'big.txt': letter.repeat(10_000) });
    return history.recordVersion(meals, 'save');
  });
  expect(history.listVersions(meals).map(({ id }) => id)).toEqual(ids.slice(2).toReversed());
  expect(store.versions.getSize()).toBeLessThan(35_000);
  const { undoVersionId } = createHistory(store, 1).restoreVersion(meals, ids[2]);
  expect(readTreeWithLinks(meals)).toEqual({ ...INITIAL_FILES, 'big.txt': 'c'.repeat(10_000) });
  history.restoreVersion(meals, undoVersionId);
  expect(readTreeWithLinks(meals)['big.txt']).toBe('e'.repeat(10_000));
});

test('versions are reassigned after a move', () => {
  const { history, store, meals, firstVersionId } = createFixture();
  renameSync(meals, `${meals}-v2`);
  store.skills.move(meals, `${meals}-v2`);
  expect([history.listVersions(meals), history.recordVersion(`${meals}-v2`, 'move')]).toEqual([
    [],
    firstVersionId,
  ]);
});

test('readSkillDirectory reports excluded entries', () => {
  const { files, excludedEntries } = readSkillDirectory(
    createTempDirectory({ ...INITIAL_FILES, ...UNVERSIONED_FILES, '.DS_Store': '' }),
  );
  expect(files.map(({ path }) => path)).toEqual(Object.keys(INITIAL_FILES));
  expect(excludedEntries.map(({ path, reason }) => `${path} ${reason}`)).toEqual([
    '.DS_Store clutter',
    '.env secret',
    'AGENTS.md link',
    'node_modules dependency',
  ]);
});

test('a version without a readable SKILL.md is not restored', () => {
  const { history, meals, writeFiles, removePath } = createFixture();
  removePath('SKILL.md');
  const invalidVersionId = history.recordVersion(meals, 'outside');
  writeFiles(INITIAL_FILES);
  expect(() => history.restoreVersion(meals, invalidVersionId)).toThrow('no readable SKILL.md');
  expect(readTreeWithLinks(meals)).toEqual(INITIAL_FILES);
});

test('a restore recreates an empty directory', () => {
  const { history, meals, writeFiles, removePath } = createFixture();
  writeFiles({ 'output/': '' });
  const versionId = history.recordVersion(meals, 'create');
  for (const path of ['output', '']) {
    removePath('output');
    history.recordVersion(meals, 'delete');
    history.restoreVersion(meals, versionId, path);
    expect(existsSync(join(meals, 'output')), path).toBe(true);
  }
});
