import { createHook } from 'node:async_hooks';
import { onTestFinished } from 'vitest';

const TRACKED_TYPES = new Set(['Timeout', 'FSEVENTWRAP', 'PROCESSWRAP']);
/** A stack frame of the product's source, or of the watcher library that it calls. */
const PRODUCT_FRAME = /[\\/]electron[\\/](?!.*\.test\.ts).*\.ts|[\\/]chokidar[\\/]/;
/** Timers of pooled HTTP connections and of `AbortSignal.timeout` can't be cleared, and don't keep the process alive. */
const EXEMPT_FRAME = /undici|node:internal\/abort_controller/;

/**
 * Tracks the timers, file watchers and child processes that the product creates from now on. Returns a function
 * that lists those that are still open, each as its type and the stack frame that created it.
 */
export function trackOpenResources(): () => string[] {
  const resources = new Map<number, string>();
  const hook = createHook({
    init(asyncId, type) {
      if (!TRACKED_TYPES.has(type)) return;
      const { stackTraceLimit } = Error;
      Error.stackTraceLimit = 20;
      const frames = new Error().stack.split('\n');
      Error.stackTraceLimit = stackTraceLimit;
      const frame = frames.find((line) => PRODUCT_FRAME.test(line) || EXEMPT_FRAME.test(line));
      if (frame && !EXEMPT_FRAME.test(frame)) resources.set(asyncId, `${type} ${frame.trim()}`);
    },
    destroy: (asyncId) => void resources.delete(asyncId),
  }).enable();
  onTestFinished(() => void hook.disable());
  return () => [...resources.values()];
}
