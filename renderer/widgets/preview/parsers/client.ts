import { AppError } from '../../../../shared/domain/errors.ts';
import type { Message } from '../../../../shared/i18n/messages.ts';
import type { Reply } from '../../../../shared/ipc/contract.ts';
import { disposeOnAbort } from '../useResource.ts';
import type { ParserTasks } from './worker.ts';

export const PARSE_TIMEOUT_MS = 30_000;

export const TIMEOUT_MESSAGE: Message = {
  code: 'preview-timeout',
  params: { seconds: PARSE_TIMEOUT_MS / 1000 },
};

/** Rejects if `promise` does not settle within `PARSE_TIMEOUT_MS`. The caller stops the work. */
export function withParseTimeout<Value>(promise: Promise<Value>): Promise<Value> {
  const timeout = Promise.withResolvers<never>();
  const timer = setTimeout(
    () => timeout.reject(new AppError(TIMEOUT_MESSAGE.code, TIMEOUT_MESSAGE.params)),
    PARSE_TIMEOUT_MS,
  );
  return Promise.race([promise, timeout.promise]).finally(() => clearTimeout(timer));
}

/** Runs a task in a new worker, which is terminated on its reply, on a timeout, or when `signal` aborts. */
export async function runParser<Name extends keyof ParserTasks>(
  signal: AbortSignal,
  name: Name,
  ...input: Parameters<ParserTasks[Name]>
): Promise<Awaited<ReturnType<ParserTasks[Name]>>> {
  const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
  const pendingReply = new Promise<Reply<Awaited<ReturnType<ParserTasks[Name]>>>>((resolve, reject) => {
    worker.addEventListener('message', ({ data }) => resolve(data));
    worker.addEventListener('error', ({ message }) => reject(new Error(`Task ${name} failed: ${message}`)));
    disposeOnAbort(signal, () => reject(new Error(`Task ${name} was aborted.`)));
  });
  worker.postMessage({ name, input }, []);
  const reply = await withParseTimeout(pendingReply).finally(() => worker.terminate());
  if (!reply.ok) throw new AppError(reply.error.code, reply.error.params);
  return reply.value;
}
