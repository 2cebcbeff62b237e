import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as waitForNextTask } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { createTreeWithCases, dinnerCase, MEALS } from '../../tests/support/models/comparison-script.ts';
import { createQueriesFile } from '../../tests/support/models/trigger-script.ts';
import { trackOpenResources } from '../../tests/support/process/leaks.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempChat, createToolCall } from '../../tests/support/services/chat.ts';
import { createTempDirectory, createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { createJobs } from '../evals/jobs.ts';
import { moveSkill } from '../library/move.ts';
import { removeSkill } from '../library/remove.ts';
import { planTests, runTests } from './test-runs.ts';
import { openWorkbench } from './workbench.ts';

// The login shell belongs to the process, not to a session. It would be mistaken for the chat's command, or a leak.
vi.mock('../platform/login-environment.ts', () => ({ getUserEnvironment: async () => process.env }));

const tree = {
  ...createTreeWithCases(dinnerCase),
  'skills/meals/evals/eval_queries.json': createQueriesFile({
    'Cook one': true,
    'Cook two': true,
    'Cook three': true,
  }),
  'skills/meals-2/SKILL.md': createSkillFile('meals-2', 'Another skill.'),
};

async function createFixture() {
  const fixture = await createTempChat({ tree, enabledRootIds: ['workspace/skills'] });
  const { workbench, workspace, providers } = fixture;
  const onInterrupt = vi.fn();
  const jobs = createJobs({ approvals: workbench.approvals, mutations: workbench, onInterrupt });
  const session = workbench.getSession(workspace.id);
  const startTests = (kind) =>
    runTests(jobs, session, planTests(session, MEALS, kind), { model: providers.resolveModel(), runs: 1 });
  return { ...fixture, jobs, session, onInterrupt, startTests };
}

test.each(['forgetting', 'relocating', 'quitting'])(
  '%s stops the chat, command, test job and watcher of a workspace, and leaks nothing',
  async (action) => {
    const { workbench, workspace, session, chats, chatId, jobs, server, startTests } = await createFixture();
    const listOpenResources = trackOpenResources();
    const listOpenTypes = () => listOpenResources().map((resource) => resource.split(' ')[0]);
    server.reply({ calls: [createToolCall('shell', { command: 'sleep 600', unconfined: true })] });
    const outcome = startTests('comparison');
    await vi.waitUntil(() => jobs.list()[0].approval);
    session.watch(() => {}, new AbortController().signal);
    chats.send({ chatId, text: 'Wait' });
    const { callId } = await vi.waitUntil(() => workbench.approvals.listPending(chatId)[0]);
    chats.answerApproval(chatId, callId, { verdict: 'once' });
    await expect
      .poll(listOpenTypes)
      .toEqual(expect.arrayContaining(['Timeout', 'FSEVENTWRAP', 'PROCESSWRAP']));

    if (action === 'forgetting') await workbench.workspaces.unlist(workspace.id);
    else if (action === 'relocating')
      await workbench.workspaces.relocate(workspace.id, createTempDirectory());
    else await workbench.closeSessions();

    expect(chats.list(workspace.id)).toMatchObject([{ running: false }]);
    expect(chats.listEvents(chatId).at(-1)).toMatchObject({ type: 'run-end', outcome: 'stopped' });
    expect(jobs.list()).toEqual([]);
    expect(await outcome).toMatchObject({ wasStopped: true, passed: false });
    // Node reports a closed resource within a few turns of the event loop. A poll would let a leaked timer expire.
    for (let turn = 0; turn < 20; turn++) await waitForNextTask();
    expect(listOpenResources()).toEqual([]);
  },
);

test('a forgotten workspace starts no run until it is opened again', async () => {
  const { workbench, workspace, chats, chatId, server, sendMessage } = await createFixture();
  const sendLateMessage = () => chats.send({ chatId, text: 'Late' });
  const pendingUnlist = workbench.workspaces.unlist(workspace.id);
  expect(sendLateMessage).toThrow(matchAppError('workspace-closed'));
  await pendingUnlist;
  expect(sendLateMessage).toThrow(matchAppError('workspace-closed'));
  expect([chats.listEvents(chatId), server.requests]).toEqual([[], []]);

  workbench.workspaces.open(workspace.path);
  expect((await sendMessage('Hello')).at(-1)).toMatchObject({ outcome: 'done' });
});

test('forgetting releases the catalog worker of the session, and that of a late request', async () => {
  const { locations, workspace } = createTempWorkspace();
  const createCatalogWorker = vi.fn(() => ({ release: vi.fn() }));
  const listReleaseStates = () =>
    createCatalogWorker.mock.results.map(({ value }) => value.release.mock.calls.length > 0);
  const workbench = openWorkbench(locations, undefined, undefined, { createCatalogWorker });
  onTestFinished(workbench.close);
  workbench.getSession(workspace.id);
  await workbench.workspaces.unlist(workspace.id);
  expect(listReleaseStates()).toEqual([true]);

  workbench.getSession(workspace.id);
  workbench.workspaces.open(workspace.path);
  workbench.getSession(workspace.id);
  await expect.poll(listReleaseStates).toEqual([true, true, false]);
});

test('a run continues when another workspace is forgotten, or a relocation is refused', async () => {
  const { workbench, workspace, chats, chatId, server } = await createFixture();
  server.reply({ hold: true });
  chats.send({ chatId, text: 'Wait' });
  const otherSession = workbench.getSession(workbench.workspaces.findOrCreate(createTempDirectory()).id);
  await workbench.workspaces.unlist(otherSession.workspace.id);
  await expect(workbench.workspaces.relocate(workspace.id, join(workspace.path, 'missing'))).rejects.toEqual(
    matchAppError('not-a-folder'),
  );
  expect(chats.list(workspace.id)).toMatchObject([{ running: true }]);
});

test('relocating a workspace onto another stops the runs of both', async () => {
  const { workbench, workspace, chats, chatId, server } = await createFixture();
  server.reply({ hold: true });
  chats.send({ chatId, text: 'Wait' });
  const { id } = workbench.workspaces.findOrCreate(createTempDirectory());
  await workbench.workspaces.relocate(id, workspace.path);
  expect(chats.list(id)).toMatchObject([{ id: chatId, running: false }]);
});

test('one queue holds the approvals of a chat and a test job, and a stored rule applies only to the chat', async () => {
  const { workbench, workspace, chats, chatId, jobs, server, startTests } = await createFixture();
  const call = { ...createToolCall('shell', { command: 'touch made', unconfined: true }), id: 'same-id' };
  server.reply(({ raw }) => (raw.includes('"role":"tool"') ? 'Done.' : { calls: [call] }));
  const outcome = startTests('comparison');
  chats.send({ chatId, text: 'Make it' });
  const jobApproval = await vi.waitUntil(() => jobs.list()[0].approval);
  await vi.waitUntil(() => workbench.approvals.listPending(chatId)[0]);
  expect(() => jobs.answerApproval('same-id', { verdict: 'once' })).toThrow(matchAppError('approval-closed'));

  chats.answerApproval(chatId, 'same-id', { verdict: 'always' });
  await vi.waitUntil(() => existsSync(join(workspace.path, 'made')));
  expect(jobs.list()[0].approval).toEqual(jobApproval);
  await jobs.cancel(workspace.id, MEALS);
  expect(await outcome).toMatchObject({ wasStopped: true });
});

describe('a test run', () => {
  /** Completes the first of three attempts, and holds the second until `release`. */
  async function startHeldTests() {
    const fixture = await createFixture();
    const hold = Promise.withResolvers<void>();
    fixture.server.reply({ load: [MEALS] }, { load: [MEALS], hold: hold.promise });
    const outcome = fixture.startTests('trigger');
    await vi.waitUntil(() => fixture.server.requests.length === 2);
    return { ...fixture, outcome, release: hold.resolve };
  }

  test('stops before its skill is renamed, and its partial result follows the skill', async () => {
    const { session, store, jobs, server, outcome, onInterrupt } = await startHeldTests();
    const newId = await moveSkill(session.authoring, MEALS, { name: 'dinners' });
    expect(jobs.list()).toEqual([]);
    expect(await outcome).toMatchObject({ wasStopped: true });
    expect(server.requests).toHaveLength(2);
    expect(onInterrupt.mock.calls).toEqual([[{ code: 'eval-skill-gone', params: { id: MEALS } }]]);
    expect(store.evalResults.listScores(session.authoring.locateId(newId).directory)).toMatchObject([
      { result: { cancelled: true, score: { passed: 1 } } },
    ]);
  });

  test('stops before its skill is removed, but not for another skill', async () => {
    const { session, jobs, server, outcome } = await startHeldTests();
    await removeSkill(session.authoring, `${MEALS}-2`);
    expect(jobs.list()).toHaveLength(1);
    await removeSkill(session.authoring, MEALS);
    expect(jobs.list()).toEqual([]);
    expect(await outcome).toMatchObject({ wasStopped: true });
    expect(server.requests).toHaveLength(2);
  });

  test.each([
    ['renames', (directory: string) => renameSync(directory, `${directory}-moved`)],
    ['removes', (directory: string) => rmSync(directory, { recursive: true })],
  ])('stops after the current attempt when another program %s its skill', async (_, mutate) => {
    const { workspace, store, server, outcome, release, onInterrupt } = await startHeldTests();
    const directory = join(workspace.path, 'skills/meals');
    mutate(directory);
    release();
    expect(await outcome).toMatchObject({ wasStopped: true });
    expect(server.requests.filter(({ raw }) => raw.includes('Cook three'))).toEqual([]);
    expect(onInterrupt).toHaveBeenCalledOnce();
    // A later skill with the same name must not inherit the result.
    expect(store.evalResults.listScores(directory)).toEqual([]);
  });
});
