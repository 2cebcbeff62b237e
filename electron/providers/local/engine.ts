import { basename } from 'node:path';
import PQueue from 'p-queue';
import { AppError } from '../../../shared/domain/errors.ts';
import { inlineThinking } from '../inline-thinking.ts';
import { applyMiddleware, type LoadedModelInfo, type Model } from '../model.ts';
import { createLanguageModel } from './adapter.ts';
import type {
  ModelProcessFactory,
  ProcessResponse,
  ModelJob,
  ModelFile,
  ModelProcess,
  ModelOutput,
} from './protocol.ts';
import { explainRuntimeFailure } from './runtime-failure.ts';

const IDLE_TIMEOUT_MS = 5 * 60_000;

export type LocalEngine = ReturnType<typeof createLocalEngine>;

/**
 * Runs one `.gguf` model at a time, in a process that starts on demand and exits after `idleMs` without a
 * job.
 */
export function createLocalEngine({
  fork,
  idleMs = IDLE_TIMEOUT_MS,
}: {
  fork: ModelProcessFactory;
  idleMs?: number;
}) {
  let activeProcess: { file: ModelFile; child: ModelProcess } | undefined;
  /** Receives the messages of the current job, or `undefined` when the process has exited. */
  let listener: ((message?: ProcessResponse) => void) | undefined;
  const jobQueue = new PQueue({ concurrency: 1 });
  let idleTimer: NodeJS.Timeout | undefined;
  let isStopped = false;
  let hasPassedCheck = false;

  function unloadModel(): void {
    activeProcess?.child.kill();
    activeProcess = undefined;
    listener?.();
    clearTimeout(idleTimer);
  }

  function ensureProcess(file: ModelFile): ModelProcess {
    if (activeProcess?.file.path === file.path && activeProcess.file.contextSize === file.contextSize)
      return activeProcess.child;
    unloadModel();
    const child: ModelProcess = fork({
      onMessage: (message) => activeProcess?.child === child && listener?.(message),
      onExit: () => activeProcess?.child === child && unloadModel(),
    });
    activeProcess = { file, child };
    return child;
  }

  async function executeJob(
    job: ModelJob,
    onOutput: (output: ModelOutput) => void,
    signal?: AbortSignal,
  ): Promise<void> {
    signal?.throwIfAborted();
    if (isStopped) throw new AppError('stream-broken');
    clearTimeout(idleTimer);
    const child = ensureProcess(job.file);
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    let isLoaded = false;
    listener = (message) => {
      if (!message) reject(new AppError('local-crashed', { model: basename(job.file.path) }));
      else if (message.type !== 'end') {
        isLoaded = true;
        if (!signal?.aborted) onOutput(message);
      } else if (message.error) reject(new AppError(message.error.code, message.error.params));
      else resolve();
    };
    const sendStop = () => child.send('stop');
    signal?.addEventListener('abort', sendStop);
    try {
      child.send(job);
      await promise;
    } finally {
      signal?.removeEventListener('abort', sendStop);
      listener = undefined;
      if (!isLoaded) unloadModel();
      else if (activeProcess) idleTimer = setTimeout(unloadModel, idleMs);
    }
  }

  /**
   * Queues `job`. If `signal` aborts, it rejects immediately, but the next job waits until the process has
   * ended this one.
   */
  function enqueueJob(
    job: ModelJob,
    onOutput: (output: ModelOutput) => void,
    signal?: AbortSignal,
  ): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const rejectOnAbort = () => reject(signal?.reason);
      signal?.addEventListener('abort', rejectOnAbort);
      void jobQueue
        .add(() => executeJob(job, onOutput, signal))
        .then(resolve, reject)
        .finally(() => signal?.removeEventListener('abort', rejectOnAbort));
    });
  }

  return {
    /** The file is loaded on first use. */
    createModel(path: string, contextSize?: number): Model {
      const file = { path, contextSize };
      // The id is stored in chats and exports, so it excludes the directory.
      const id = basename(path);
      return {
        id,
        provider: 'local',
        reportsActivity: true,
        async load(signal) {
          let info: LoadedModelInfo = {};
          const onOutput = (output: ModelOutput) => {
            if (output.type !== 'loaded') return;
            info = { contextWindow: output.contextSize, parameterCount: output.parameterCount };
          };
          await enqueueJob({ file }, onOutput, signal);
          return info;
        },
        getCallSettings: async () => ({
          // Some models emit a `<think>` block that their chat template does not declare.
          model: await applyMiddleware(
            createLanguageModel(id, (request, onOutput, signal) =>
              enqueueJob({ file, request }, onOutput, signal),
            ),
            inlineThinking,
          ),
        }),
        explainError: (error) =>
          error instanceof AppError
            ? error
            : new AppError('local-failed', { model: id, detail: String(error) }),
      };
    },

    /**
     * Rejects with the cause if llama.cpp can't be loaded. It uses a separate process, so it neither waits for a reply
     * nor unloads a model. Only a success is cached, since the user may install what was missing.
     */
    async checkRuntime(signal: AbortSignal): Promise<void> {
      signal.throwIfAborted();
      if (hasPassedCheck) return;
      const { promise, resolve, reject } = Promise.withResolvers<void>();
      const child = fork({
        onMessage(message) {
          if (message.type !== 'end') return;
          if (message.error) reject(new AppError(message.error.code, message.error.params));
          else resolve();
        },
        onExit: () => reject(explainRuntimeFailure({ kind: 'crash' })),
      });
      const onAbort = () => reject(signal.reason);
      signal.addEventListener('abort', onAbort);
      try {
        child.send('check-runtime');
        await promise;
        hasPassedCheck = true;
      } finally {
        signal.removeEventListener('abort', onAbort);
        child.kill();
      }
    },

    /** Unloads the model at `path`, so that the file can be deleted. */
    releaseFile(path: string): void {
      if (activeProcess?.file.path === path) unloadModel();
    },

    /** Stops the engine permanently. Queued jobs fail without starting a process. */
    stop(): void {
      isStopped = true;
      unloadModel();
    },
  };
}
