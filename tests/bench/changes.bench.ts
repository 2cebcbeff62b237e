import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { createCommandTracker } from '../../electron/agent/command-changes/command-tracker.ts';
import { createWorkers } from '../../electron/workers/workers.ts';
import { writeTree } from '../support/files/tree.ts';
import { generateMonorepo } from './generate.ts';
import {
  measureDuration,
  measureLongestStall,
  openWorkspace,
  reportMedianTime,
  reportRow,
  type Bench,
} from './measure.ts';

export default async function benchmarkChanges(bench: Bench) {
  const smallWorkspace = mkdtempSync(join(bench.home, 'workspace-'));
  const entries = Array.from({ length: 500 }, (_, index) => [
    `src/${index % 25}/${index}.ts`,
    'x'.repeat(4000),
  ]);
  writeTree(smallWorkspace, Object.fromEntries(entries));
  await benchmarkWorkspace(bench, smallWorkspace, '500 files', 9);
  await benchmarkWorkspace(bench, generateMonorepo(), '200,000 files', 1);
}

/** Measures the scans and the caching of originals around a command, without the command itself. */
async function benchmarkWorkspace(bench: Bench, workspace: string, label: string, runs: number) {
  const { skills, locations, close } = openWorkspace(bench, workspace, [], 'direct');
  const tracker = createCommandTracker({
    workspace,
    chatDirectory: mkdtempSync(join(bench.home, 'chat-')),
    dataDirectory: locations.data,
    skills,
    createBaseline: createWorkers().createBaselineWorker,
    recordVersion: () => {},
    backUpCommandChanges: () => {},
  });
  const { signal } = new AbortController();
  async function trackCommand(mayWriteWorkspace: boolean): Promise<void> {
    const command = { callId: 'call', command: 'true', isIsolated: true, signal, emit: () => {} };
    const finishTracking = await tracker.start({ ...command, mayWriteWorkspace });
    const summary = await finishTracking();
    if (summary) throw new Error(`Expected a complete scan without changes, got: ${summary}`);
  }

  try {
    await reportMedianTime(`Track a command that can't write, ${label}`, { targetMs: 10 }, () =>
      trackCommand(false),
    );
    let firstMs = NaN;
    const stallMs = await measureLongestStall(
      async () => (firstMs = await measureDuration(() => trackCommand(true))),
    );
    reportRow({ name: `Track a run's first command that may write, ${label}`, value: firstMs });
    reportRow({ name: `Longest stall meanwhile, ${label}`, value: stallMs });
    await reportMedianTime(`Track a later command that may write, ${label}`, { runs }, () =>
      trackCommand(true),
    );
  } finally {
    await tracker.close();
    close();
  }
}
