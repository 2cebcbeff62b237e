import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { buildWorker } from '../../tests/support/process/build-worker.ts';
import { filterEvents, createTempKeychain, startTempServer } from '../../tests/support/services/chat.ts';
import { createTempDirectory, createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { createProviderSettings } from './provider-settings.ts';
import { createChats } from '../chats/chats.ts';
import { DATABASE_FILE } from '../store/store.ts';
import { openWorkbench } from './workbench.ts';

const OPERATIONS = ['save', 'import', 'chat'];
const DELAYS_MS = await fc.sample(fc.noBias(fc.nat(120)), { seed: 8, numRuns: 18 });
const IMPORTED_PATHS = ['first', 'second'].flatMap((skill) =>
  ['SKILL.md', 'notes.md', 'more/deep.md'].map((file) => `${skill}/${file}`),
);

/** Kills a worker `delayMs` after its first operation. Returns the number of the last one that it completed. */
async function runUntilKilled(delayMs: number, job: object, buildDirectory: string): Promise<number> {
  const child = spawn(process.execPath, [join(buildDirectory, 'worker.mjs'), JSON.stringify(job)], {
    env: { ...process.env, NODE_COMPILE_CACHE: join(buildDirectory, 'cache') },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  child.stdout.on('data', (text) => (output += text));
  child.stdout.once('data', () => setTimeout(() => child.kill('SIGKILL'), delayMs));
  expect(await once(child, 'close')).toEqual([null, 'SIGKILL']);
  return Number(output.trim().split('\n').at(-1));
}

test('SIGKILL during a save, import or chat loses no data', { timeout: 900_000 }, async () => {
  const { locations, workspace, store } = createTempWorkspace({ 'skills/saved/SKILL.md': '' });
  const server = await startTempServer([
    ({ body }) =>
      body.messages.at(-1).role === 'tool'
        ? { text: 'That is all of it.', delayMs: 10 }
        : { text: 'Let me look.', calls: [{ tool: 'glob', input: { pattern: '*' } }], delayMs: 10 },
  ]);
  const cipher = createTempKeychain();
  const draft = { kind: 'openai-compatible', name: 'Test', baseUrl: server.url, models: [] };
  const provider = await createProviderSettings({ store, cipher }).save(draft);
  store.settings.update({ model: { providerId: provider.id, modelId: 'test-model' } });
  store.close();
  const buildDirectory = createTempDirectory();
  await buildWorker('crash-worker.ts', buildDirectory);
  const root = join(workspace.path, 'skills');

  async function restartApp() {
    const workbench = openWorkbench(locations);
    onTestFinished(workbench.close);
    const providers = createProviderSettings({ ...workbench, cipher });
    const chats = createChats({
      ...workbench,
      providers,
      notify() {},
    });
    chats.recoverInterruptedRuns();
    await workbench.recoverTransactions();
    return { ...workbench, chats };
  }

  /** Every line of every file has one revision number: `completedCount` or its successor. */
  function expectAtomicWrite(files: string[], completedCount: number): void {
    const lines = files.flatMap((file) => readFileSync(join(root, file), 'utf8').split('\n').slice(4, -1));
    expect(lines.length).toBe(files.length * 5000);
    expect([...new Set(lines)]).toBeOneOf([[`${completedCount}`], [`${completedCount + 1}`]]);
  }

  async function expectChatToResume(chats, chatId: string, completedCount: number): Promise<void> {
    expect(filterEvents(chats.listEvents(chatId), 'user').length).toBeGreaterThanOrEqual(completedCount);
    expect(chats.listEvents(chatId).at(-1).type).toBe('run-end');
    chats.send({ chatId, text: 'Go on' });
    await vi.waitUntil(() => chats.list(workspace.id).every(({ running }) => !running));
    const events = chats.listEvents(chatId);
    expect(events.at(-1)).toMatchObject({ type: 'run-end', outcome: 'done' });
    expect(filterEvents(events, 'tool-result').length).toBe(filterEvents(events, 'tool-call').length);
  }

  let app = await restartApp();
  for (const [iteration, delayMs] of DELAYS_MS.entries()) {
    const operation = OPERATIONS[iteration % OPERATIONS.length];
    const chatId = app.chats.create(workspace.id).id;
    app.close();
    const completedCount = await runUntilKilled(
      delayMs,
      { locations, workspaceId: workspace.id, workloadName: operation, chatId },
      buildDirectory,
    );

    app = await restartApp();
    expect(app.store.quarantineDirectory).toBeUndefined();
    const db = new Sqlite(join(locations.data, DATABASE_FILE), { readonly: true });
    expect([db.pragma('integrity_check', { simple: true }), db.pragma('foreign_key_check')]).toEqual([
      'ok',
      [],
    ]);
    db.close();
    if (operation === 'chat') await expectChatToResume(app.chats, chatId, completedCount);
    else expectAtomicWrite(operation === 'save' ? ['saved/SKILL.md'] : IMPORTED_PATHS, completedCount);
    expect(readdirSync(root).toSorted()).toEqual(iteration > 0 ? ['first', 'saved', 'second'] : ['saved']);
  }
});
