// SQLite has one write lock, and better-sqlite3 blocks the thread while it waits for it. Waiting here first keeps the
// event loop running, and lets an action fail before it has changed anything.
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite, { type Database } from 'better-sqlite3';
import { AppError } from '../../shared/domain/errors.ts';
import { hasPendingErasures } from './erasure.ts';

const POLL_INTERVAL_MS = 20;

/** The timeout for a write that can't be retried, such as a run's result, and for any write behind a `VACUUM`. */
export const LONG_LOCK_TIMEOUT_MS = 60_000;

export interface LockTimeouts {
  /** How long `runWhenAvailable` waits by default. */
  waitMs: number;
  /** How long a statement of an unrepeatable action blocks if the lock was taken after it was found free. */
  blockMs: number;
}

interface WaitOptions {
  timeoutMs?: number;
  /** Ends the wait early: `runWhenAvailable` rejects with its reason. */
  signal?: AbortSignal;
  /**
   * Set it for a synchronous action that has no effect if it throws `database-busy`. It never blocks the thread: if
   * the lock is taken after the check, the action waits and is called again.
   */
  isRepeatable?: boolean;
}

export const LOCK_TIMEOUTS = {
  /** The CLI has no window, so it may block. */
  command: { waitMs: 10_000, blockMs: 10_000 },
  window: { waitMs: 5000, blockMs: 1000 },
} satisfies Record<string, LockTimeouts>;

export type WriteLock = ReturnType<typeof createWriteLock>;

export const isBusyError = (error: unknown): boolean =>
  error instanceof Sqlite.SqliteError && error.code.startsWith('SQLITE_BUSY');

export const isBusyAppError = (error: unknown): boolean =>
  error instanceof AppError && error.reason.code === 'database-busy';

export function createWriteLock(db: Database, { waitMs, blockMs }: LockTimeouts) {
  /** In order of arrival. */
  const waiters = new Set<{ tryStart: () => boolean; reject: () => void; hasExpired: () => boolean }>();
  let pollTimer: NodeJS.Timeout | undefined;
  db.pragma(`busy_timeout = ${blockMs}`);

  /** Calls the synchronous `action`, whose queries throw at once if another connection is writing. */
  function runWithoutBlocking<Value>(action: () => Value): Value {
    db.exec('PRAGMA busy_timeout = 0');
    try {
      return action();
    } finally {
      db.exec(`PRAGMA busy_timeout = ${blockMs}`);
    }
  }

  /** Whether no other connection is writing. It never blocks. */
  function isAvailable(): boolean {
    if (!db.open || db.inTransaction) return true;
    try {
      runWithoutBlocking(() => db.exec('BEGIN IMMEDIATE; ROLLBACK'));
      return true;
    } catch (error) {
      // The write itself reports any other error.
      return !isBusyError(error);
    }
  }

  function pollWaiters(): void {
    for (const waiter of waiters) {
      if (!waiter.tryStart()) break;
      waiters.delete(waiter);
    }
    for (const waiter of waiters) {
      if (!waiter.hasExpired()) continue;
      waiters.delete(waiter);
      waiter.reject();
    }
    pollTimer = waiters.size > 0 ? setTimeout(pollWaiters, POLL_INTERVAL_MS) : undefined;
  }

  /**
   * Calls `action` once the lock is free, synchronously if it is free now. Actions start in the order of the calls.
   * Rejects with `database-busy`, without any effect of `action`, after the timeout.
   */
  function runWhenAvailable<Value>(
    action: () => Value | Promise<Value>,
    { timeoutMs, signal, isRepeatable }: WaitOptions = {},
  ): Promise<Value> {
    const { promise, resolve, reject } = Promise.withResolvers<Value>();

    function tryStart(): boolean {
      if (!isAvailable()) return false;
      try {
        resolve(isRepeatable && db.open ? runWithoutBlocking(action) : action());
      } catch (error) {
        if (isRepeatable && isBusyAppError(error)) return false;
        reject(error);
      }
      return true;
    }

    if (waiters.size === 0 && tryStart()) return promise;
    const deadline =
      performance.now() + (timeoutMs ?? (hasPendingErasures(db.name) ? LONG_LOCK_TIMEOUT_MS : waitMs));
    waiters.add({
      tryStart,
      reject: () => reject(signal?.aborted ? signal.reason : new AppError('database-busy')),
      hasExpired: () => signal?.aborted === true || performance.now() >= deadline,
    });
    pollTimer ??= setTimeout(pollWaiters, POLL_INTERVAL_MS);
    return promise;
  }

  return {
    runWhenAvailable,
    runWithoutBlocking,
    waitUntilAvailable: (options?: WaitOptions): Promise<void> => runWhenAvailable(() => {}, options),
    /** Resolves once every waiting action has started or timed out. Await it before closing the store. */
    async waitUntilIdle(): Promise<void> {
      while (waiters.size > 0) await sleep(POLL_INTERVAL_MS);
    },
  };
}
