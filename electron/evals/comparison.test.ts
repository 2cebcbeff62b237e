import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { getMinCallCount, getCoverage } from '../../shared/domain/comparison.ts';
import {
  CASES,
  createComparisonScript,
  dinnerCase,
  createTreeWithCases,
  getGraderInput,
  MEALS,
} from '../../tests/support/models/comparison-script.ts';
import { requireSandbox } from '../../tests/support/files/prerequisites.ts';
import { createSkillFile, writeTree } from '../../tests/support/files/tree.ts';
import { createToolCall, startTempServer } from '../../tests/support/services/chat.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempDirectory, createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { createUnattendedApprovalHandler } from '../agent/approvals/approval-handler.ts';
import { createHostedModel } from '../providers/hosted/hosted-model.ts';
import { openWorkbench } from '../services/workbench.ts';
import { readCases } from './cases.ts';
import { openComparison, runComparison } from './comparison.ts';
import { createJobs } from './jobs.ts';

async function createFixture(
  createReply,
  { tree = createTreeWithCases(dinnerCase), home: homeTree = {}, isRootEnabled = true } = {},
) {
  const { locations, store, workspace } = createTempWorkspace(tree, homeTree);
  const workbench = openWorkbench(locations, undefined, store);
  const authoring = workbench.getAuthoring(workspace.id);
  await authoring.skills.setEnablement('root', ['workspace/skills'], isRootEnabled);
  const server = await startTempServer([createReply]);
  const model = createHostedModel({ kind: 'openai-compatible', baseUrl: server.url }, 'test-model');
  const skillDirectory = join(workspace.path, 'skills/meals');
  const tempDirectory = createTempDirectory();
  for (const name of ['TMPDIR', 'TEMP']) vi.stubEnv(name, tempDirectory);
  onTestFinished(() => void vi.unstubAllEnvs());
  const runCases = (options = {}) =>
    runComparison(authoring, MEALS, readCases(skillDirectory), {
      model,
      approvalHandler: createUnattendedApprovalHandler([]),
      signal: new AbortController().signal,
      onProgress: () => {},
      ...options,
    });
  const getToolResults = (index) =>
    server.requests[index].body.messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
  return { ...authoring, workbench, server, skillDirectory, tempDirectory, runCases, getToolResults };
}

test('grades both sides blind, in the predicted number of calls, and flags a fabricated quote', async () => {
  const { runCases, server, skillDirectory } = await createFixture(createComparisonScript());
  const { score, baseline, cases } = await runCases();
  expect([score, baseline]).toEqual([
    { passed: 2, failed: 0, errors: 0 },
    { passed: 1, failed: 1, errors: 0 },
  ]);
  expect(cases[0].with).toMatchObject({ output: 'For dinner: lentil soup.', tokens: 110, files: [] });
  expect(cases[0].without.grades.map(({ quoteMissing }) => quoteMissing)).toEqual([true, undefined]);
  expect(server.requests).toHaveLength(getMinCallCount(readCases(skillDirectory)));
  const [requestWithSkill, firstGraderRequest, requestWithoutSkill, secondGraderRequest] = server.requests;
  expect(firstGraderRequest.raw.replace('For dinner: lentil soup', 'For dinner: toast')).toBe(
    secondGraderRequest.raw,
  );
  expect(requestWithSkill.raw).not.toContain('Names lentil');
  expect(requestWithoutSkill.raw).not.toContain('Plans meals');
  expect(requestWithoutSkill.raw).toContain('Plans trips');
});

test('each run gets a new directory with its inputs, writes without approval, and is cleaned up', async () => {
  const createReply = createComparisonScript(
    createToolCall('read', { path: 'evals/files/pantry.csv' }),
    createToolCall('read', { path: 'menu.md' }),
    createToolCall('write', { path: 'menu.md', content: '汤' }),
    createToolCall('shell', { command: 'echo hi > ran.txt' }),
  );
  const { runCases, server, getToolResults, tempDirectory } = await createFixture(createReply);
  const { cases } = await runCases();
  const files = [{ path: 'menu.md', size: 3, text: '汤' }];
  expect(cases[0]).toMatchObject({ with: { files, refused: 1 }, without: { files, refused: 1 } });
  expect(getGraderInput(server.requests[2]).files).toEqual(files);
  expect(getToolResults(4)[0]).toContain('lentils,2');
  expect(getToolResults(4)[1]).not.toContain('汤');
  expect(readdirSync(tempDirectory)).toEqual([]);
});

test.each(['the window', '--allow sandbox'])(
  'with %s, a confined command writes the case’s workspace and $CHAT_DIR without approval',
  async (caller) => {
    await requireSandbox();
    const createReply = createComparisonScript(
      createToolCall('shell', {
        command: 'sh "$SKILL_DIR/scripts/count.sh" > "$CHAT_DIR/a.txt"',
        skill: MEALS,
      }),
      createToolCall('shell', { command: 'echo b > b.txt' }),
      createToolCall('shell', { command: 'echo c > c.txt', writeWorkspace: true }),
    );
    const { runCases, workbench, workspace } = await createFixture(createReply);
    const jobs = createJobs({ approvals: workbench.approvals, mutations: workbench, onInterrupt: () => {} });
    const { cases } = await (caller === 'the window'
      ? jobs.run(workbench.getSession(workspace.id), { id: MEALS, kind: 'comparison', total: 2 }, runCases)
      : runCases({ approvalHandler: createUnattendedApprovalHandler(['sandbox']) }));
    expect(cases[0].with).toMatchObject({
      refused: 0,
      files: [
        { path: '$CHAT_DIR/a.txt', text: 'counted\n' },
        { path: 'b.txt', text: 'b\n' },
        { path: 'c.txt', text: 'c\n' },
      ],
    });
  },
);

test('files above the limit are counted, and the count is sent to the grader', async () => {
  const command = 'for n in {1..203}; do echo $n > $n.txt; done';
  const { runCases, server } = await createFixture(
    createComparisonScript(createToolCall('shell', { command })),
  );
  const { cases } = await runCases({ approvalHandler: createUnattendedApprovalHandler(['shell']) });
  expect([cases[0].with.files.length, cases[0].with.filesOmitted]).toEqual([200, 3]);
  expect(getGraderInput(server.requests[2]).files_omitted).toBe(3);
});

test('the with side cannot read the tests, and the without side cannot read the skill or its copies', async () => {
  const createReply = createComparisonScript(
    ...[
      `${MEALS}/evals/evals.json`,
      `${MEALS}/evals`,
      `${MEALS}/evals.json`,
      'meals',
      'user/agents/meals',
    ].map((id) => createToolCall('skill', { id })),
    createToolCall('shell', { command: 'ls "$SKILL_DIR"; sh "$SKILL_DIR/scripts/count.sh"', skill: MEALS }),
  );
  const homeTree = {
    '.agents/skills/meals/SKILL.md': createSkillFile('meals', 'A copy.', 'Always cook lentil soup.'),
  };
  const { runCases, server, getToolResults } = await createFixture(createReply, { home: homeTree });
  await runCases({ approvalHandler: createUnattendedApprovalHandler(['shell']) });
  expect(server.requests[0].raw).toContain(`${MEALS}/scripts/count.sh`);
  expect(server.requests[0].raw).not.toContain(`${MEALS}/evals`);
  expect(getToolResults(1).join()).not.toMatch(/evals|Names lentil|A copy/);
  expect(getToolResults(1).at(-1)).toMatch(/SKILL\.md[^]*counted/);
  expect(server.requests[4].raw).not.toMatch(/Always cook|counted/);
});

test.each(['disable-model-invocation: true', 'user-invocable: false'])(
  'a disabled skill with %s is tested as if it and its root were enabled',
  async (line) => {
    const text = `---\nname: meals\ndescription: Plans meals.\n${line}\n---\nAlways cook lentil soup.`;
    const tree = { ...createTreeWithCases(dinnerCase), 'skills/meals/SKILL.md': text };
    const createReply = createComparisonScript(
      createToolCall('shell', { command: 'sh "$SKILL_DIR/scripts/count.sh"', skill: MEALS }),
    );
    const { runCases, server, skills, getToolResults } = await createFixture(createReply, {
      tree,
      isRootEnabled: false,
    });
    expect(
      (await runCases({ approvalHandler: createUnattendedApprovalHandler(['shell']) })).score.passed,
    ).toBe(2);
    expect(getToolResults(1)[0]).toContain('counted');
    expect(server.requests[0].raw).toContain('Plans trips');
    await expect(skills.load(MEALS, { caller: 'user' })).rejects.toThrow();
  },
);

test.each([
  ['agent', { fail: 'wrong-key' }],
  ['summary', { fail: 'wrong-key' }],
  ['summary', 'Looks good to me.'],
  ['summary', '{"grades": [{"number": 1, "passed": true}]}'],
])('an invalid reply to the %s counts as an error, not a failure: %j', async (from, reply) => {
  const { runCases } = await createFixture((request) =>
    request.from === from ? reply : createComparisonScript()(request),
  );
  const { score, cases } = await runCases();
  expect(score).toEqual({ passed: 0, failed: 0, errors: 2 });
  expect(cases[0].with.output).toBe(from === 'agent' ? '' : 'For dinner: lentil soup.');
});

test('a cancelled job stores its completed runs, and a skill has one job at a time', async () => {
  const createReply = (request) =>
    request.raw.includes('Plan a picnic') ? { hold: true } : createComparisonScript()(request);
  const tree = createTreeWithCases(dinnerCase, { prompt: 'Plan a picnic' });
  const { runCases, server, workbench, workspace, store, skillDirectory, tempDirectory } =
    await createFixture(createReply, { tree });
  const jobs = createJobs({ approvals: workbench.approvals, mutations: workbench, onInterrupt() {} });
  const startJob = () =>
    jobs.run(
      workbench.getSession(workspace.id),
      { id: MEALS, kind: 'comparison', total: 4 },
      ({ signal, update }) => runCases({ signal, onProgress: (done) => update({ done }) }),
    );
  const jobResult = startJob();
  await vi.waitUntil(() => server.requests.length === 5);
  expect(jobs.list()).toMatchObject([{ done: 2, total: 4 }]);
  await expect(startJob()).rejects.toEqual(matchAppError('eval-busy'));
  await jobs.cancel(workspace.id, MEALS);
  expect(store.evalResults.getLatest(skillDirectory, 'comparison').result).toEqual(await jobResult);
  expect(await jobResult).toMatchObject({
    cancelled: true,
    score: { passed: 2, errors: 0 },
    cases: [{ id: '1' }],
  });
  expect([jobs.list(), readdirSync(tempDirectory)]).toEqual([[], []]);
});

test('results store a skill digest that ignores evals/, and are reassigned after a rename', async () => {
  const { runCases, store, skillDirectory } = await createFixture(createComparisonScript());
  await runCases();
  writeTree(skillDirectory, { 'evals/notes.md': 'New' });
  await runCases();
  writeTree(skillDirectory, { 'notes.md': 'New' });
  await runCases();
  store.skills.move(skillDirectory, `${skillDirectory}-2`);
  const [firstResult, secondResult, thirdResult] = store.evalResults.listScores(`${skillDirectory}-2`);
  expect([secondResult.digest === firstResult.digest, thirdResult.digest === firstResult.digest]).toEqual([
    true,
    false,
  ]);
  expect(Object.keys(firstResult.result)).toEqual(['score', 'baseline', 'inputDigests']);
});

test('a run that reaches its timeout is an error, and is not graded', async () => {
  const { runCases } = await createFixture({ hold: true });
  const { cases } = await runCases({ timeoutMs: 50 });
  const timedOutAttempt = { error: { code: 'eval-timeout' }, grades: [] };
  expect(cases).toMatchObject([{ with: timedOutAttempt, without: timedOutAttempt }]);
});

test.each(['a cancellation', 'a grader error'])(
  'after %s, both scores cover the same cases',
  async (fault) => {
    const tree = createTreeWithCases(
      { prompt: 'First', expectations: ['Names a dinner'] },
      { prompt: 'Second', expectations: ['Names a pie'] },
    );
    const controller = new AbortController();
    // The eighth request grades the second case without the skill.
    const { runCases, server } = await createFixture(
      (request) => {
        if (server.requests.indexOf(request) !== 7) return createComparisonScript()(request);
        if (fault === 'a cancellation') controller.abort();
        return 'No verdict.';
      },
      { tree },
    );
    const result = await runCases({ signal: controller.signal });
    expect(result.cases[1].with.grades).toMatchObject([{ passed: false }]);
    expect(result).toMatchObject({ score: { passed: 1, failed: 0 }, baseline: { passed: 1, failed: 0 } });
    expect(getCoverage(result)).toEqual({ gradedCount: 1, caseCount: 2 });
  },
);

test('a rejected API key stops the run at the first request', async () => {
  const { runCases, server } = await createFixture(
    { fail: 'wrong-key' },
    { tree: createTreeWithCases(dinnerCase, dinnerCase) },
  );
  const result = await runCases();
  expect([result.fatalError.code, result.cancelled, server.requests.length]).toEqual([
    'key-missing',
    undefined,
    1,
  ]);
});

test.each([
  ['tests', createTreeWithCases({ ...dinnerCase, expectations: ['Names a pie'] })],
  ['tests', { 'skills/meals/evals/files/pantry.csv': 'rice,1' }],
  ['tests', { [CASES]: '[' }],
  ['competingSkills', { 'skills/trips/SKILL.md': createSkillFile('trips', 'Plans dinners.') }],
  [undefined, { 'skills/meals/evals/notes.md': 'Unrelated.' }],
])('a stored result has the outdated reason %s after change %#', async (expectedReason, files) => {
  const authoring = await createFixture(createComparisonScript());
  await authoring.runCases();
  expect((await openComparison(authoring, MEALS)).outdated).toBeUndefined();
  writeTree(authoring.workspace.path, files);
  expect((await openComparison(authoring, MEALS)).outdated).toBe(expectedReason);
});
