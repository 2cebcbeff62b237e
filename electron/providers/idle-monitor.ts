import type { TextStreamPart, ToolSet } from 'ai';
import type { Activity } from '../../shared/domain/chat.ts';
import { AppError } from '../../shared/domain/errors.ts';
import type { IdleLimit } from './model.ts';

/** How long a server may produce no output before a `waiting` activity is reported. */
const WAITING_DELAY_MS = 10_000;

type Part = TextStreamPart<ToolSet>;

const toRawPart = (activity: Activity): Part => ({ type: 'raw', rawValue: activity });

/**
 * Yields the parts of `stream`, and `waiting` and `resumed` activities as `raw` parts. Aborts `controller` with a
 * `server-idle` error after `timeoutMs` without output.
 */
export async function* monitorIdleTime(
  stream: AsyncIterable<Part>,
  { server, timeoutMs }: IdleLimit,
  controller: AbortController,
): AsyncGenerator<Part, void> {
  const error = new AppError('server-idle', { server, seconds: timeoutMs / 1_000 });
  const idleTimer = setTimeout(() => controller.abort(error), timeoutMs);
  const parts = stream[Symbol.asyncIterator]();
  let lastOutputAt = Date.now();
  let isWaiting = false;
  try {
    for (;;) {
      const nextPart = parts.next();
      if (!isWaiting && (await isPendingAfter(nextPart, lastOutputAt + WAITING_DELAY_MS - Date.now()))) {
        isWaiting = true;
        yield toRawPart({ kind: 'waiting', server, timeoutAt: lastOutputAt + timeoutMs });
      }
      const result = await nextPart;
      if (result.done) return;
      if (isOutput(result.value)) {
        idleTimer.refresh();
        lastOutputAt = Date.now();
        if (isWaiting) yield toRawPart({ kind: 'resumed' });
        isWaiting = false;
      }
      yield result.value;
    }
  } finally {
    clearTimeout(idleTimer);
    await parts.return?.();
  }
}

async function isPendingAfter(promise: Promise<unknown>, delayMs: number): Promise<boolean> {
  const timeout = Promise.withResolvers<boolean>();
  const timer = setTimeout(timeout.resolve, Math.max(0, delayMs), true);
  try {
    return await Promise.race([promise.then(() => false), timeout.promise]);
  } finally {
    clearTimeout(timer);
  }
}

/** Whether `part` shows that the model is generating. Servers send empty deltas as keep-alives. */
function isOutput(part: Part): boolean {
  if (part.type === 'text-delta' || part.type === 'reasoning-delta') return part.text !== '';
  if (part.type === 'tool-input-delta') return part.delta !== '';
  return part.type === 'reasoning-end' || part.type === 'tool-call';
}
