import { isDeepStrictEqual } from 'node:util';
import type { ChatEvent, StoredEvent } from '../../shared/domain/chat.ts';
import { AppError } from '../../shared/domain/errors.ts';
import type { EventUpdate } from '../../shared/domain/event-updates.ts';
import { appendEvent } from '../agent/event-log.ts';
import { isBusyAppError, LONG_LOCK_TIMEOUT_MS, type WriteLock } from '../store/write-lock.ts';

const FLUSH_INTERVAL_MS = 40;
const FLUSH_RETRY_DELAY_MS = 1000;

export type EventRecorder = ReturnType<typeof createEventRecorder>;

/**
 * Appends a run's events to a copy of `history`, and passes the changes to `saveBatch`. A batch that can't be
 * saved stays in memory and is retried, until `dispose` is called.
 */
export function createEventRecorder(
  history: StoredEvent[],
  writeLock: WriteLock,
  saveBatch: (updates: EventUpdate[]) => void,
  onFailure: (error: unknown) => void,
) {
  const log = [...history];
  /** `log` as of the last successful save. */
  const savedLog = [...history];
  const changedEvents = new Map<number, StoredEvent>();
  let timer: NodeJS.Timeout | undefined;
  let hasReportedFailure = false;

  /** Saves the pending events, and throws if that fails. */
  function flush(): void {
    if (changedEvents.size === 0) return;
    saveBatch([...changedEvents.values()].map((event) => createUpdate(savedLog[event.seq], event)));
    for (const [seq, event] of changedEvents) savedLog[seq] = event;
    dispose();
    hasReportedFailure = false;
  }

  /** Waits for the write lock and flushes. A failure is reported once, and returns false. */
  async function tryFlush(): Promise<boolean> {
    try {
      if (changedEvents.size > 0) await writeLock.runWhenAvailable(flush, { isRepeatable: true });
      return true;
    } catch (error) {
      if (changedEvents.size === 0) return true;
      // The batch may contain an approval request or the run's end, after which no event triggers a flush.
      clearTimeout(timer);
      timer = setTimeout(() => void tryFlush(), FLUSH_RETRY_DELAY_MS).unref();
      if (!hasReportedFailure) onFailure(isBusyAppError(error) ? new AppError('reply-delayed') : error);
      hasReportedFailure = true;
      return false;
    }
  }

  /** Discards the pending events. */
  function dispose(): void {
    clearTimeout(timer);
    timer = undefined;
    changedEvents.clear();
  }

  return {
    flush,
    tryFlush,
    dispose,
    /** Makes a last attempt to save the pending events, before the store closes. */
    async close(): Promise<void> {
      try {
        if (changedEvents.size > 0)
          await writeLock.runWhenAvailable(flush, { timeoutMs: LONG_LOCK_TIMEOUT_MS, isRepeatable: true });
      } finally {
        dispose();
      }
    },
    record(event: ChatEvent): void {
      const entry = appendEvent(log, event);
      changedEvents.set(entry.seq, entry);
      timer ??= setTimeout(() => void tryFlush(), FLUSH_INTERVAL_MS);
    },
  };
}

/** Returns a delta if `event` continues the block `savedEvent`, and otherwise `event`. */
function createUpdate(savedEvent: StoredEvent | undefined, event: StoredEvent): EventUpdate {
  if (!savedEvent || !('block' in savedEvent) || !('block' in event)) return event;
  const { seq, text, providerData } = event;
  const offset = savedEvent.text.length;
  const hasSameData = isDeepStrictEqual(providerData, savedEvent.providerData);
  return { type: 'delta', seq, offset, text: text.slice(offset), ...(!hasSameData && { providerData }) };
}
