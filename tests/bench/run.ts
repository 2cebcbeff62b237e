// Runs each `*.bench.ts` in this directory, or only the groups named as arguments. See docs/performance.md.
import { readdirSync, readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';
import { availableParallelism, cpus } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { createDirectory, removeDirectory } from '../support/files/tree.ts';
import { CLI_PATH } from '../support/process/build-output.ts';
import type { Bench } from './measure.ts';
import { TABLE_HEADER } from './table.ts';

/** A thread starts from its bundle, because compiling its sources would distort the measurement. */
function findWorkerBundle(url: string): string {
  const directory = join(dirname(CLI_PATH), 'chunks');
  const prefix = `${basename(url, '.ts?modulePath')}-`;
  const name = readdirSync(directory).find((fileName) => fileName.startsWith(prefix));
  if (!name) throw new Error(`${directory} has no bundle for ${url}.`);
  return join(directory, name);
}

// Implements the build's `?raw` imports of prompts, and its `?modulePath` imports of worker entry points.
registerHooks({
  load(url, context, nextLoad) {
    if (!/\?(raw|modulePath)$/.test(url)) return nextLoad(url, context);
    const text = url.endsWith('?raw') ? readFileSync(new URL(url), 'utf8') : findWorkerBundle(url);
    return { format: 'module', source: `export default ${JSON.stringify(text)}`, shortCircuit: true };
  },
});

const { values, positionals } = parseArgs({
  options: {
    skills: { type: 'string' },
    requests: { type: 'string' },
    sizes: { type: 'string', default: '100,1000,10000' },
  },
  allowPositionals: true,
});

function exitWithUsageError(message: string): never {
  console.error(message);
  process.exit(2);
}

const groups = readdirSync(import.meta.dirname).flatMap((name) => /^(.+)\.bench\.ts$/.exec(name)?.[1] ?? []);
const unknownGroup = positionals.find((name) => !groups.includes(name));
if (unknownGroup)
  exitWithUsageError(`Unknown benchmark group ${unknownGroup}. Expected one of: ${groups.join(', ')}.`);
if (!/^[1-9]\d*(,[1-9]\d*)*$/.test(values.sizes))
  exitWithUsageError('--sizes must be comma-separated skill counts, such as 10000,100000.');
if (values.requests && !values.skills)
  exitWithUsageError('--requests requires --skills, the directory that its skill paths are relative to.');

const resolveArgumentPath = (path?: string) => path && resolve(process.env.INIT_CWD ?? '.', path);
const options = {
  skills: resolveArgumentPath(values.skills),
  requests: resolveArgumentPath(values.requests),
  sizes: values.sizes
    .split(',')
    .map(Number)
    .sort((a, b) => a - b),
};

console.log(
  `Node ${process.versions.node}, ${availableParallelism()} × ${cpus()[0]?.model}\n\n${TABLE_HEADER}`,
);
for (const group of positionals.length > 0 ? positionals : groups) {
  const bench: Bench = { ...options, home: createDirectory() };
  console.log(`| **${group}** | | | | | |`);
  try {
    await (await import(`./${group}.bench.ts`)).default(bench);
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  } finally {
    removeDirectory(bench.home);
  }
}
