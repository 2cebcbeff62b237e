import { addAbortListener } from 'node:events';
import PQueue from 'p-queue';
import type { MediaFunctions, MediaRunner } from '../agent/media/decoder.ts';
import { createWorkerHost } from './host.ts';
// oxlint-disable-next-line import/default -- The build supplies it: the path of the thread's bundle.
import entryPath from './media-worker.ts?modulePath';

const TIMEOUT_MS = 60_000;
/** A large PDF or image takes hundreds of MB to decode. */
const queue = new PQueue({ concurrency: 2 });

/** Each task has its own thread, so Stop can terminate it, and its memory is released when it ends. */
export const runInMediaWorker: MediaRunner = (task, signal) =>
  queue.add(
    async () => {
      const host = createWorkerHost<MediaFunctions>({
        name: 'media',
        entryPath,
        timeoutMs: TIMEOUT_MS,
        idleTimeoutMs: 0,
        resourceLimits: { maxOldGenerationSizeMb: 1024 },
      });
      const listener = addAbortListener(signal, host.dispose);
      try {
        return await host.run(task);
      } finally {
        listener[Symbol.dispose]();
        host.dispose();
      }
    },
    { signal },
  );
