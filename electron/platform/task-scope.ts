export interface Task<Result = unknown> {
  completion: Promise<Result>;
  /** Aborts the task's signal, and resolves once the task has settled. It never rejects. */
  stop(): Promise<void>;
}

export type TaskScope = ReturnType<typeof createTaskScope>;

/** Owns abortable tasks, so that none outlives the scope. `createDisposedError` gives the error of a late `start`. */
export function createTaskScope(createDisposedError: () => Error) {
  const tasks = new Set<Task>();
  const disposalController = new AbortController();

  function throwIfDisposed(): void {
    if (disposalController.signal.aborted) throw createDisposedError();
  }

  return {
    /** Aborts when `dispose` is called. */
    signal: disposalController.signal,
    throwIfDisposed,

    /** Calls `runTask` in a microtask, so the caller can register the returned task first. */
    start<Result>(runTask: (signal: AbortSignal) => Promise<Result>): Task<Result> {
      throwIfDisposed();
      const controller = new AbortController();
      const completion = Promise.resolve(controller.signal)
        .then(runTask)
        .finally(() => tasks.delete(task));
      const task: Task<Result> = {
        completion,
        async stop() {
          controller.abort();
          await Promise.allSettled([completion]);
        },
      };
      tasks.add(task);
      return task;
    },

    /** Stops every task, and resolves once all have settled. */
    async dispose(): Promise<void> {
      disposalController.abort();
      await Promise.all([...tasks].map((task) => task.stop()));
    },
  };
}
