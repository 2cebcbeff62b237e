// Both sides of a worker thread: `createWorkerHost` in the owner, and `exposeFunctions` in the entry point.
import { parentPort, Worker, type MessagePort, type ResourceLimits } from 'node:worker_threads';
import { createBirpc, type BirpcReturn } from 'birpc';
import PQueue from 'p-queue';
import { AppError, getErrorMessage } from '../../shared/domain/errors.ts';
import type { Message } from '../../shared/i18n/messages.ts';

/** Outlasts the gaps between the tasks of one operation, each of which would otherwise start a thread. */
const RELEASED_IDLE_TIMEOUT_MS = 500;

/** The functions that a worker exposes, as its owner calls them. */
export type Remote<Functions> = {
  [Name in keyof Functions]: Functions[Name] extends (...args: infer Arguments) => infer Result
    ? (...args: Arguments) => Promise<Awaited<Result>>
    : never;
};

export interface WorkerOptions {
  /** Identifies the worker in error messages and in the debugger. */
  name: string;
  /** The path of the module that calls `exposeFunctions`. */
  entryPath: string;
  /** The limit for one task, including the thread's start-up but not the time in the queue. */
  timeoutMs: number;
  /** The thread exits, and releases its memory, after this long without a task. */
  idleTimeoutMs: number;
  workerData?: unknown;
  resourceLimits?: ResourceLimits;
}

export interface WorkerHost<Functions> {
  /**
   * Runs `task` when no other task is running. `remote` is a different object for each thread, so it
   * can key state that must not outlive the thread.
   */
  run<Result>(task: (remote: Remote<Functions>) => Promise<Result>): Promise<Result>;
  /** Each call is one task. */
  functions: Remote<Functions>;
  /** Terminates the thread once the queued tasks have finished. A later task starts a new one, which exits soon after it. */
  release: () => void;
  /** Terminates the thread. The running task, queued tasks and later tasks reject with `worker-stopped`. */
  dispose: () => void;
}

/**
 * Owns a worker thread that starts on demand. A timeout or a crash rejects only the running task, and the next
 * task starts a new thread.
 */
export function createWorkerHost<Functions extends object>(options: WorkerOptions): WorkerHost<Functions> {
  const { name, entryPath, timeoutMs, workerData, resourceLimits } = options;
  let { idleTimeoutMs } = options;
  const queue = new PQueue({ concurrency: 1 });
  let thread: { worker: Worker; rpc: BirpcReturn<Functions, object> } | undefined;
  let idleTimer: NodeJS.Timeout | undefined;
  let isDisposed = false;

  const createStoppedError = (detail: string) => new AppError('worker-stopped', { name, detail });

  function startThread() {
    const worker = new Worker(entryPath, { name, workerData, resourceLimits });
    const onFailure = (detail: string) => thread?.worker === worker && stopThread(createStoppedError(detail));
    worker.on('error', (error) => onFailure(getErrorMessage(error)));
    worker.on('exit', (exitCode) => onFailure(`exit code ${exitCode}`));
    const rpc = connectPort<Functions>(worker, {});
    // Only a running task keeps the process alive, through its timer.
    worker.unref();
    return { worker, rpc };
  }

  function stopThread(error?: AppError): void {
    thread?.rpc.$close(error);
    // Not awaited: a thread that is blocked in a system call exits only when that call returns.
    void thread?.worker.terminate();
    thread = undefined;
  }

  const run: WorkerHost<Functions>['run'] = (task) =>
    queue.add(async () => {
      if (isDisposed) throw createStoppedError('disposed');
      clearTimeout(idleTimer);
      thread ??= startThread();
      const timer = setTimeout(
        () => stopThread(new AppError('worker-timeout', { name, seconds: timeoutMs / 1000 })),
        timeoutMs,
      );
      try {
        return await task(thread.rpc as Remote<Functions>);
      } finally {
        clearTimeout(timer);
        idleTimer = setTimeout(stopThread, idleTimeoutMs).unref();
      }
    });

  return {
    run,
    functions: new Proxy({} as Remote<Functions>, {
      get:
        (_target, functionName) =>
        (...args: unknown[]) =>
          run((remote) => Reflect.apply(Reflect.get(remote, functionName), remote, args)),
    }),
    release: () =>
      void queue.add(async () => {
        idleTimeoutMs = RELEASED_IDLE_TIMEOUT_MS;
        clearTimeout(idleTimer);
        stopThread();
      }),
    dispose() {
      isDisposed = true;
      stopThread(createStoppedError('disposed'));
    },
  };
}

/** Serves `functions` to the thread's owner. Arguments and results must support structured cloning. */
export function exposeFunctions(functions: object): void {
  if (!parentPort) throw new Error('exposeFunctions must be called in a worker thread.');
  connectPort(parentPort, functions);
}

/** A birpc message. `e` is the thrown value, in the response to a failed call. */
interface RpcMessage {
  e?: unknown;
  /** Structured cloning drops an error's class and properties, so these carry an `AppError` and a system error's code. */
  reason?: Message;
  code?: string;
}

function serializeMessage(message: RpcMessage): RpcMessage {
  const { e: error } = message;
  if (error instanceof AppError) return { ...message, e: undefined, reason: error.reason };
  return error instanceof Error && 'code' in error ? { ...message, code: String(error.code) } : message;
}

function deserializeMessage(message: RpcMessage): RpcMessage {
  const { e: error, reason, code } = message;
  if (reason) return { ...message, e: new AppError(reason.code, reason.params) };
  if (code && error instanceof Error) Object.assign(error, { code });
  return message;
}

function connectPort<Functions extends object>(port: Worker | MessagePort, localFunctions: object) {
  return createBirpc<Functions, object>(localFunctions, {
    // oxlint-disable-next-line unicorn/require-post-message-target-origin -- A thread's port has no origin.
    post: (message) => port.postMessage(message),
    on: (listener) => void port.on('message', listener),
    serialize: serializeMessage,
    deserialize: deserializeMessage,
    // birpc's own timeout would reject the call but leave the thread running.
    timeout: -1,
  });
}
