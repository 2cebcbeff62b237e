// The entry point of the worker that parses untrusted files off the window's thread. It runs one task.
import { AppError } from '../../../../shared/domain/errors.ts';
import { checkArchive } from './archive.ts';
import { parseCsv, parseWorkbook } from './tables.ts';

const tasks = { checkArchive, parseCsv, parseWorkbook };

export type ParserTasks = typeof tasks;

async function runTask({ name, input }: { name: keyof ParserTasks; input: unknown[] }): Promise<void> {
  try {
    postMessage({ ok: true, value: await Reflect.apply(tasks[name], undefined, input) });
  } catch (error) {
    postMessage({ ok: false, error: error instanceof AppError ? error.reason : { code: 'preview-corrupt' } });
  }
}

addEventListener('message', ({ data }) => void runTask(data));
