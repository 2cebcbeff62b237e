import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AppError } from '../../shared/domain/errors.ts';
import { createWorkerHost } from './host.ts';

const FIXTURE_PATH = join(import.meta.dirname, '../../tests/support/process/fixture-worker.ts');

function createHost(entryPath = FIXTURE_PATH) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const host = createWorkerHost({ name: 'fixture', entryPath, timeoutMs: 5000, idleTimeoutMs: 1000 });
  onTestFinished(() => {
    host.dispose();
    vi.useRealTimers();
  });
  return host;
}

const getReason = (call) => call.catch((error) => error.reason);

test('an AppError keeps its class, code and parameters, and no thrown error stops the thread', async () => {
  const { functions } = createHost();
  const threadId = await functions.getThreadId();
  const error = await functions.throwAppError().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(AppError);
  expect(error.reason).toEqual({ code: 'file-too-large', params: { limit: 2 } });
  await expect(functions.throwTypeError()).rejects.toThrow('Expected a string.');
  await expect(functions.statMissingFile()).rejects.toMatchObject({ code: 'ENOENT' });
  expect(await functions.getThreadId()).toBe(threadId);
});

test('a timeout rejects only the running task, and the queued task gets a new thread', async () => {
  const { functions } = createHost();
  const threadId = await functions.getThreadId();
  const [blockedCall, queuedCall] = [getReason(functions.blockForever()), functions.getThreadId()];
  await vi.advanceTimersByTimeAsync(5000);
  expect(await blockedCall).toEqual({ code: 'worker-timeout', params: { name: 'fixture', seconds: 5 } });
  expect(await queuedCall).toBeGreaterThan(threadId);
});

test('a thread that exits or fails to load rejects its task', async () => {
  const { functions } = createHost();
  expect(await getReason(functions.exitThread())).toEqual({
    code: 'worker-stopped',
    params: { name: 'fixture', detail: 'exit code 3' },
  });
  expect(await functions.getThreadId()).toBeGreaterThan(0);
  const missingHost = createHost(`${FIXTURE_PATH}.missing`);
  expect((await getReason(missingHost.functions.getThreadId())).code).toBe('worker-stopped');
});

test('the thread exits after idleTimeoutMs without a task', async () => {
  const { functions } = createHost();
  const threadId = await functions.getThreadId();
  for (let callIndex = 0; callIndex < 2; callIndex++) {
    vi.advanceTimersByTime(999);
    expect(await functions.getThreadId()).toBe(threadId);
  }
  vi.advanceTimersByTime(1000);
  expect(await functions.getThreadId()).toBeGreaterThan(threadId);
});

test('dispose rejects the running, queued and later tasks', async () => {
  const { functions, dispose } = createHost();
  await functions.getThreadId();
  const calls = [functions.blockForever(), functions.getThreadId()].map(getReason);
  dispose();
  calls.push(getReason(functions.getThreadId()));
  expect((await Promise.all(calls)).map(({ code }) => code)).toEqual(Array(3).fill('worker-stopped'));
});

test('release lets queued tasks finish, and the thread of a later task exits before idleTimeoutMs', async () => {
  const { functions, release } = createHost();
  const queuedCall = functions.getThreadId();
  release();
  const lateThreadId = await functions.getThreadId();
  expect(lateThreadId).toBeGreaterThan(await queuedCall);
  expect(await functions.getThreadId()).toBe(lateThreadId);
  vi.advanceTimersByTime(999);
  expect(await functions.getThreadId()).toBeGreaterThan(lateThreadId);
});
