// The entry point of the worker thread in electron/workers/host.test.ts.
import { statSync } from 'node:fs';
import { threadId } from 'node:worker_threads';
import { exposeFunctions } from '../../../electron/workers/host.ts';
import { AppError } from '../../../shared/domain/errors.ts';

exposeFunctions({
  getThreadId: () => threadId,
  throwAppError() {
    throw new AppError('file-too-large', { limit: 2 });
  },
  throwTypeError() {
    throw new TypeError('Expected a string.');
  },
  statMissingFile: () => statSync(`${import.meta.filename}.missing`),
  exitThread: () => process.exit(3),
  blockForever: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
});
