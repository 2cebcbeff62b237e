import { expect, onTestFinished, test, vi } from 'vitest';
import { startRunTimeout } from './stop-conditions.ts';

test('overlapping waits for approval do not count towards the timeout', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const timeout = startRunTimeout(1000);
  vi.advanceTimersByTime(600);

  const approvals = [Promise.withResolvers(), Promise.withResolvers()];
  const pendingPauses = approvals.map(({ promise }) => timeout.pauseDuring(promise));
  for (const [index, { resolve }] of approvals.entries()) {
    vi.advanceTimersByTime(60_000);
    resolve();
    await pendingPauses[index];
  }

  vi.advanceTimersByTime(399);
  expect(timeout.signal.aborted).toBe(false);
  vi.advanceTimersByTime(1);
  expect(timeout.signal.aborted).toBe(true);
  expect(timeout.stop()).toBe(1000);
});
