import { AppError } from '../../shared/domain/errors.ts';
import type { Message } from '../../shared/i18n/messages.ts';

/** Codes that mean that the credentials, the address or the model are unusable for any request. */
const FATAL_ERROR_CODE =
  /^(?:key-|address-|model-unknown|server-unreachable|proxy-invalid|certificate-|local-(?:file-|memory|unsupported|visual-cpp|macos-|not-installed|start-))/;

/** Returns the first error among `attempts` that every later model call would repeat. */
export function findFatalError(attempts: ({ error?: Message } | undefined)[]): Message | undefined {
  return attempts.find((attempt) => attempt?.error && FATAL_ERROR_CODE.test(attempt.error.code))?.error;
}

/** Starts the timeout of one test run. Time spent waiting for the user's approval doesn't count. */
export function startRunTimeout(timeoutMs: number) {
  const controller = new AbortController();
  const error = new AppError('eval-timeout', { minutes: Math.ceil(timeoutMs / 60_000) });
  let elapsedMs = 0;
  let resumedAt = 0;
  let pauseCount = 0;
  let timer: NodeJS.Timeout | undefined;

  function resumeTimer(): void {
    resumedAt = performance.now();
    timer = setTimeout(() => controller.abort(error), timeoutMs - elapsedMs).unref();
  }

  function pauseTimer(): void {
    clearTimeout(timer);
    elapsedMs += performance.now() - resumedAt;
  }

  resumeTimer();
  return {
    signal: controller.signal,
    error: error.reason,

    /** Pauses the timer until `promise` settles. Calls may overlap. */
    async pauseDuring<Value>(promise: Promise<Value>): Promise<Value> {
      if (pauseCount++ === 0) pauseTimer();
      return promise.finally(() => --pauseCount === 0 && resumeTimer());
    },

    /** Returns the milliseconds that counted towards the limit. */
    stop(): number {
      pauseTimer();
      return Math.round(elapsedMs);
    },
  };
}
