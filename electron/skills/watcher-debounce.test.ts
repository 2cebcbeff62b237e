// The watcher's grouping of changes, on a fake clock. watcher.test.ts covers real file-system events.
import { expect, onTestFinished, test, vi } from 'vitest';
import { watchTargets } from './watcher.ts';

const events = vi.hoisted(() => ({ emit: () => {} }));
vi.mock('./directory-watches.ts', () => ({
  createDirectoryWatches(_isRelevantFile, onEvent) {
    events.emit = onEvent;
    return async () => false;
  },
}));

const SKILL_COUNT = 3000;

/** Returns a writer, and the number of changed skills at each notification. */
async function startWatcher() {
  vi.useFakeTimers();
  const controller = new AbortController();
  onTestFinished(() => {
    controller.abort();
    vi.useRealTimers();
  });
  let changedCount = 0;
  const getSnapshot = () => ({
    items: Array.from({ length: SKILL_COUNT }, (_, index) => index < changedCount),
    directories: [],
  });
  const notifiedCounts = [];
  const target = {
    takeSnapshot: async () => getSnapshot(),
    isRelevantFile: () => true,
    displayedSnapshot: getSnapshot(),
  };
  watchTargets([target], () => notifiedCounts.push(changedCount), controller.signal);
  await vi.advanceTimersByTimeAsync(100);

  /** Changes `batchSize` skills every 30 ms. Only the first `watchedCount` skills emit events. */
  async function writeSkills({ batchSize, totalCount, watchedCount = SKILL_COUNT }) {
    while (changedCount < totalCount) {
      if (changedCount < watchedCount) events.emit();
      changedCount += batchSize;
      await vi.advanceTimersByTimeAsync(30);
    }
    await vi.advanceTimersByTimeAsync(5000);
  }
  return { writeSkills, notifiedCounts };
}

test('a burst of events is one notification', async () => {
  const { writeSkills, notifiedCounts } = await startWatcher();
  await writeSkills({ batchSize: 1, totalCount: 100 });
  expect(notifiedCounts).toEqual([100]);
});

test('a large change that continues in unwatched directories is one notification', async () => {
  const { writeSkills, notifiedCounts } = await startWatcher();
  await writeSkills({ batchSize: 50, totalCount: SKILL_COUNT, watchedCount: 200 });
  expect(notifiedCounts).toEqual([SKILL_COUNT]);
});

test('a burst longer than 10 seconds is also reported while it lasts', async () => {
  const { writeSkills, notifiedCounts } = await startWatcher();
  await writeSkills({ batchSize: 1, totalCount: 500 });
  expect(notifiedCounts).toEqual([expect.closeTo(335, -1), 500]);
});
