import { spawnSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { findLocations } from '../../electron/platform/locations.ts';
import { openWorkbench } from '../../electron/services/workbench.ts';
import { createWorkers } from '../../electron/workers/workers.ts';
import { CLI_PATH, PROJECT_DIRECTORY } from '../support/process/build-output.ts';
import type { GeneratedLibrary } from './generate.ts';
import { formatTableRow, type Row } from './table.ts';

/** The argument of a benchmark group's default export. */
export interface Bench {
  /** `--skills`: a workspace of real skills, which must not be modified. */
  skills?: string;
  /** `--requests`: a JSON Lines file of `{ "query", "skill" }`, where `skill` is a directory relative to `skills`. */
  requests?: string;
  /** The skill counts of the generated libraries, in ascending order. */
  sizes: number[];
  /** An empty temporary directory for the home and data directories. It is removed after the group. */
  home: string;
}

/** Prints `row` as a line of the Markdown table. */
export function reportRow(row: Row): void {
  console.log(formatTableRow(row));
}

export function getPercentile(values: number[], fraction: number): number {
  return (
    values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * fraction))] ?? NaN
  );
}

type Operation = (run: number) => unknown;

export async function measureDuration(operation: () => unknown): Promise<number> {
  const start = performance.now();
  await operation();
  return performance.now() - start;
}

/**
 * Returns the median duration in ms of each of `operations` over `runs` runs, after one warm-up run.
 * The operations are interleaved, so that noise affects them equally.
 */
export async function measureMedians(
  runs: number,
  ...operations: (Operation | undefined)[]
): Promise<(number | undefined)[]> {
  const durations = operations.map((): number[] => []);
  for (let run = 0; run <= runs; run++) {
    for (const [index, operation] of operations.entries())
      if (operation) durations[index]?.push(await measureDuration(() => operation(run)));
  }
  return durations.map(([warmUpMs, ...samples]) => warmUpMs && getPercentile(samples, 0.5));
}

/** Reports the median duration of `operation`. */
export async function reportMedianTime(
  name: string,
  { runs = 15, targetMs = 0 },
  operation: Operation,
): Promise<void> {
  const [value = NaN] = await measureMedians(runs, operation);
  reportRow({ name, value, ...(targetMs > 0 && { target: { max: targetMs } }) });
}

/** Returns the longest time in ms for which `operation` blocked the event loop. */
export async function measureLongestStall(operation: () => Promise<unknown>): Promise<number> {
  let lastTickAt = performance.now();
  let longestMs = 0;
  const recordTick = () => {
    longestMs = Math.max(longestMs, performance.now() - lastTickAt);
    lastTickAt = performance.now();
  };
  const timer = setInterval(recordTick, 1);
  await operation().finally(() => clearInterval(timer));
  recordTick();
  return longestMs;
}

/** Returns the environment of a process whose home and data directories are in `home`. */
export function createEnvironment(home: string) {
  const overrides = { AGENTS_DIR: join(home, 'skills'), SKILLWRIGHT_HOME: join(home, 'data') };
  return { ...process.env, HOME: home, USERPROFILE: home, ...overrides };
}

/** `worker` scans and searches as the app does, and `direct` as the CLI does. */
type ThreadMode = 'worker' | 'direct';

/** Opens `directory` in this process, with a new home directory and `rootIds` enabled. The caller must `close` it. */
export function openWorkspace(
  bench: Bench,
  directory: string,
  rootIds: string[] = [],
  mode: ThreadMode = 'worker',
) {
  const home = mkdtempSync(join(bench.home, 'home-'));
  const locations = { ...findLocations(join(PROJECT_DIRECTORY, 'resources'), createEnvironment(home)), home };
  const workers = mode === 'worker' ? createWorkers() : undefined;
  const workbench = openWorkbench(locations, undefined, undefined, workers);
  const workspace = workbench.workspaces.findOrCreate(directory);
  workbench.store.enablement.set(workspace.id, 'root', rootIds, true);
  function close(): void {
    workers?.dispose();
    workbench.close();
  }
  return { ...workbench, close, home, locations, workspace, skills: workbench.getSkillCatalog(workspace.id) };
}

export function openLibrary(bench: Bench, { workspace, rootId }: GeneratedLibrary, mode?: ThreadMode) {
  return openWorkspace(bench, workspace, [rootId], mode);
}

/** Runs `script` in a new Node process, and returns its stdout. */
export function runNode(script: string, args: string[], home: string, cwd = home): string {
  const options = { cwd, env: createEnvironment(home), encoding: 'utf8', maxBuffer: Infinity } as const;
  const { stdout, stderr } = spawnSync(process.execPath, [script, ...args], options);
  if (!stdout) throw new Error(stderr);
  return stdout;
}

/** Runs the built CLI with `--json`, and returns the parsed output. */
export function runCli({ home }: { home: string }, ...args: string[]): unknown {
  return JSON.parse(runNode(CLI_PATH, [...args, '--json'], home));
}
