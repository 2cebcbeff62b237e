import { mkdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writeTree } from '../../tests/support/files/tree.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { findPaths, prefetchPaths } from './path-index.ts';

// Directories after the first 500 are watched, and the others are checked by their change times.
test.each([0, 600])('finds each change at once, after %i other directories', async (directoryCount) => {
  const directory = createTempDirectory({ 'a/b/c/file': '', 'spare/c/moved.key': '' });
  for (let index = 0; index < directoryCount; index++) mkdirSync(join(directory, `empty-${index}`));
  // Makes the directories old enough to be cached. Advancing the timers evicts the tree.
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'], now: Date.now() + 60_000 });
  onTestFinished(() => void vi.runAllTimers().useRealTimers());
  const classifyEntry = vi.fn(({ name }) => (name.endsWith('.key') ? 'match' : 'search'));
  const findKeys = async () =>
    (await findPaths(directory, 'keys', classifyEntry))
      .map((path) => relative(directory, path).replaceAll('\\', '/'))
      .sort();

  expect(await findKeys()).toEqual(['spare/c/moved.key']);
  classifyEntry.mockClear();
  await findKeys();
  expect(classifyEntry).not.toHaveBeenCalled();

  writeTree(directory, { 'a/b/c/new.key': '' });
  expect(await findKeys()).toEqual(['a/b/c/new.key', 'spare/c/moved.key']);

  renameSync(join(directory, 'a/b'), join(directory, 'old'));
  renameSync(join(directory, 'spare'), join(directory, 'a/b'));
  expect(await findKeys()).toEqual(['a/b/c/moved.key', 'old/c/new.key']);

  rmSync(join(directory, 'a/b'), { recursive: true });
  mkdirSync(join(directory, 'a/b/c'), { recursive: true });
  expect(await findKeys()).toEqual(['old/c/new.key']);
  writeTree(directory, { 'a/b/c/last.key': '' });
  expect(await findKeys()).toEqual(['a/b/c/last.key', 'old/c/new.key']);
});

test('a prefetch runs once, and a later search lists only what has changed', async () => {
  const directory = createTempDirectory({ 'a/old.key': '', 'b/': '' });
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  const classifyEntry = vi.fn(({ name }) => (name.endsWith('.key') ? 'match' : 'search'));
  await prefetchPaths(directory, 'keys', classifyEntry);
  classifyEntry.mockClear();

  // The change time has a resolution of several milliseconds.
  const { ctimeMs } = statSync(join(directory, 'b'));
  await vi.waitUntil(() => {
    rmSync(join(directory, 'b/new.key'), { force: true });
    writeTree(directory, { 'b/new.key': '' });
    return statSync(join(directory, 'b')).ctimeMs !== ctimeMs;
  });
  await prefetchPaths(directory, 'keys', classifyEntry);
  expect(classifyEntry).not.toHaveBeenCalled();
  expect(await findPaths(directory, 'keys', classifyEntry)).toHaveLength(2);
  expect(classifyEntry.mock.calls.map(([{ name }]) => name)).not.toContain('old.key');
});
