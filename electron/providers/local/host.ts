// Entry point of the model process: an Electron utility process in the app, and a Node child process in the
// CLI.
import { basename } from 'node:path';
import { AppError, serializeError } from '../../../shared/domain/errors.ts';
import { generateReply } from './generate.ts';
import { loadModel, loadRuntime, type LoadedModel } from './load.ts';
import type { ProcessResponse, ModelJob, ProcessRequest } from './protocol.ts';

const port = process.parentPort as typeof process.parentPort | undefined;
let loadedModel: LoadedModel | undefined;
let jobController = new AbortController();

function sendMessage(message: ProcessResponse): void {
  // oxlint-disable-next-line unicorn/require-post-message-target-origin -- A process's port has no origin.
  if (port) port.postMessage(message);
  else process.send?.(message);
}

async function executeJob({ file, request }: ModelJob): Promise<void> {
  jobController = new AbortController();
  try {
    loadedModel ??= await loadModel(file);
    sendMessage({
      type: 'loaded',
      contextSize: loadedModel.sequence.contextSize,
      parameterCount: loadedModel.parameterCount,
    });
    if (request) await generateReply(loadedModel, request, sendMessage, jobController.signal);
    sendMessage({ type: 'end' });
  } catch (error) {
    const params = { model: basename(file.path), detail: String(error) };
    sendMessage({
      type: 'end',
      error: error instanceof AppError ? error.reason : { code: 'local-failed', params },
    });
  }
}

async function checkRuntime(): Promise<void> {
  try {
    await loadRuntime();
    sendMessage({ type: 'end' });
  } catch (error) {
    sendMessage({ type: 'end', error: serializeError(error) });
  }
}

function handleMessage(message: ProcessRequest): void {
  if (message === 'stop') jobController.abort();
  else if (message === 'check-runtime') void checkRuntime();
  else void executeJob(message);
}

if (port) port.on('message', ({ data }) => handleMessage(data as ProcessRequest));
else process.on('message', handleMessage).on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
// Ctrl-C signals the whole process group, and an exit would be reported as a crash. The parent stops the job.
process.on('SIGINT', () => {});
