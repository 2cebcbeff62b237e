import { watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { createDirectoryWatches } from './directory-watches.ts';

vi.mock('node:fs', { spy: true });

test('on Windows, watches are not nested, and nested changes still cause events', async () => {
  const root = createTempDirectory({ 'meals/data/': '' });
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  const onEvent = vi.fn();
  const setWatchedDirectories = createDirectoryWatches(() => true, onEvent, controller.signal, 'win32');
  const directories = [root, join(root, 'meals'), join(root, 'meals/data')];
  await setWatchedDirectories([root]);
  expect([await setWatchedDirectories(directories), await setWatchedDirectories(directories)]).toEqual([
    true,
    false,
  ]);
  // On Linux, Node implements a recursive watch with non-recursive ones.
  const recursiveCalls = vi.mocked(watch).mock.calls.filter(([, options]) => 'recursive' in options);
  expect(recursiveCalls).toEqual([[root, { recursive: true }, expect.any(Function)]]);
  // A watch starts asynchronously, so the write repeats until it causes an event.
  const writeAndCountEvents = () => {
    writeFileSync(join(root, 'meals/data/prices.txt'), '1');
    return onEvent.mock.calls.length;
  };
  await expect.poll(writeAndCountEvents).toBeGreaterThan(0);
});
