import fs, { statSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { computeDigest } from '../platform/file-system.ts';
import { isStampReliable } from '../skills/skill-files.ts';
import { createSnapshotReader, prefetchFiles } from './snapshot.ts';

test('after a prefetch, a snapshot opens only the files that have changed since', async () => {
  const directory = createTempDirectory({ 'edited.md': 'Before', 'new.md': 'New', 'stored.md': 'Stored' });
  await expect.poll(() => isStampReliable(statSync(join(directory, 'stored.md')))).toBe(true);
  const prefetcher = vi.fn(async (...args) => structuredClone(prefetchFiles(...args)));
  const { prefetchDirectory, takeSnapshot } = createSnapshotReader(prefetcher);
  await prefetchDirectory(directory);
  expect(prefetcher).not.toHaveBeenCalled();
  await prefetchDirectory(directory, new Set([computeDigest('Stored')]), 0);
  expect(prefetcher.mock.settledResults[0].value.map(({ bytes }) => bytes?.length)).toEqual([
    6,
    3,
    undefined,
  ]);
  writeFileSync(join(directory, 'edited.md'), 'After');

  const openSync = vi.spyOn(fs, 'openSync');
  syncBuiltinESMExports();
  onTestFinished(() => [openSync.mockRestore(), syncBuiltinESMExports()]);
  const { files, readContent } = takeSnapshot(directory);
  expect(files.map(({ digest }) => digest)).toEqual(['After', 'New', 'Stored'].map(computeDigest));
  expect(files.slice(0, 2).map((file) => String(readContent(file)))).toEqual(['After', 'New']);
  expect(new Set(openSync.mock.calls.map(([path]) => basename(path)))).toEqual(new Set(['edited.md']));
});
