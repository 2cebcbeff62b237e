import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { matchRows, scoreRows, summarizeAttempts } from '../../shared/domain/triggers.ts';
import {
  selectListedSkill,
  createQueriesFile,
  createDescribedSkillFile,
} from '../../tests/support/models/trigger-script.ts';
import { writeTree, type Tree } from '../../tests/support/files/tree.ts';
import { createToolCall, createTempChat } from '../../tests/support/services/chat.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { openWorkbench } from '../services/workbench.ts';
import { addQuery, changeQuery, readQueries } from './queries.ts';
import { rankQueries } from './test-library.ts';
import { planSuggestion, suggestDescription } from './suggest.ts';
import { getLatestTriggerResult, openTriggerResult, runTriggerTests } from './triggers.ts';

const SKILL_ID = 'workspace/skills/bills';
const COMPETING_SKILL_ID = 'workspace/skills/sheets';
const SKILL_PATH = 'skills/bills/SKILL.md';
const CASES_PATH = 'skills/bills/evals/evals.json';
const QUERIES_PATH = 'skills/bills/evals/eval_queries.json';

async function createFixture(tests: Record<string, boolean>, extraFiles: Tree = {}) {
  const tree = {
    [SKILL_PATH]: createDescribedSkillFile('bills', 'Writes invoices.'),
    'skills/sheets/SKILL.md': createDescribedSkillFile('sheets', 'Edits spreadsheet totals.'),
    [QUERIES_PATH]: createQueriesFile(tests),
    ...extraFiles,
  };
  const chat = await createTempChat({ tree, enabledRootIds: ['workspace/skills'] });
  const workbench = openWorkbench(chat.locations);
  onTestFinished(() => workbench.close());
  const authoring = workbench.getAuthoring(chat.workspace.id);
  const controller = new AbortController();
  const options = {
    model: chat.providers.resolveModel(),
    runs: 1,
    signal: controller.signal,
    update: () => {},
  };
  chat.server.reply(selectListedSkill);
  return {
    ...chat,
    authoring,
    options,
    controller,
    runTests: (changes = {}) => runTriggerTests(authoring, SKILL_ID, { ...options, ...changes }),
    readFile: (path: string) => readFileSync(join(chat.workspace.path, path), 'utf8'),
    writeFiles: (files: Tree) => writeTree(chat.workspace.path, files),
  };
}

describe('eval_queries.json', () => {
  test('is created, and each change records a version', async () => {
    const { authoring, readFile } = await createFixture({});
    addQuery(authoring, COMPETING_SKILL_ID, { query: '合计 "a"', shouldTrigger: true });
    addQuery(authoring, COMPETING_SKILL_ID, { query: '合计 "a"', shouldTrigger: false });
    expect(readFile('skills/sheets/evals/eval_queries.json')).toBe(
      `${createQueriesFile({ '合计 "a"': false })}\n`,
    );
    expect(authoring.history.listVersions(authoring.locateId(COMPETING_SKILL_ID).directory)).toHaveLength(3);
  });

  test('preserves unknown keys, the BOM and the formatting', async () => {
    const text =
      '\uFEFF[{"query":"a","should_trigger":true,"n":1.0},{"query":"b","should_trigger":true}]\r\n';
    const { authoring, readFile } = await createFixture({}, { [QUERIES_PATH]: text });
    const getDigest = () => readQueries(authoring, SKILL_ID).digest;
    changeQuery(authoring, SKILL_ID, { index: 1, digest: getDigest() });
    changeQuery(authoring, SKILL_ID, {
      index: 0,
      digest: getDigest(),
      to: { query: 'c', shouldTrigger: false },
    });
    expect(readFile(QUERIES_PATH)).toBe('\uFEFF[{"query":"c","should_trigger":false,"n":1.0}]\r\n');
  });

  test('a request cannot be edited into the text of another', async () => {
    const { authoring } = await createFixture({ a: true, b: false });
    const { digest, queries } = readQueries(authoring, SKILL_ID);
    const changeFirstQuery = (query: string) =>
      changeQuery(authoring, SKILL_ID, { index: 0, digest, to: { query, shouldTrigger: false } });
    expect(() => changeFirstQuery('b')).toThrow(matchAppError('query-exists'));
    expect(readQueries(authoring, SKILL_ID).queries).toEqual(queries);
    changeFirstQuery('a');
    expect(readQueries(authoring, SKILL_ID).queries[0]).toEqual({ query: 'a', shouldTrigger: false });
  });

  test.each([
    ['[\n{"query": "a"\n"should_trigger": true}]', 'line 3: this isn’t valid JSON'],
    ['[\n\n{"query": "a"}]', 'line 3: “should_trigger” is missing'],
    ['[{"query": "a",\r\n"should_trigger": "yes"}]', 'line 2: this value must be a JSON boolean'],
    ['{}', 'line 1: this value must be a JSON array'],
  ])('reports the line of an error, and is not modified: %j', async (text, message) => {
    const { authoring, readFile } = await createFixture({}, { [QUERIES_PATH]: text });
    expect(() => addQuery(authoring, SKILL_ID, { query: 'b', shouldTrigger: true })).toThrow(message);
    expect(readFile(QUERIES_PATH)).toBe(text);
  });

  test('is not written over an external edit or a draft, or in a built-in skill', async () => {
    const { authoring, writeFiles, store, skills } = await createFixture({ a: true });
    const { digest } = readQueries(authoring, SKILL_ID);
    writeFiles({ [QUERIES_PATH]: createQueriesFile({ b: true, a: true }) });
    expect(() => changeQuery(authoring, SKILL_ID, { index: 0, digest })).toThrow(matchAppError('save-stale'));
    const { path } = authoring.locateId(`${SKILL_ID}/evals/eval_queries.json`);
    store.drafts.save({ path, text: '[', baseText: '', baseDigest: null });
    const newQuery = { query: 'c', shouldTrigger: true };
    expect(() => addQuery(authoring, SKILL_ID, newQuery)).toThrow(matchAppError('file-has-draft'));
    const builtinSkill = (await skills.getLibrary()).skills.find(({ rootId }) => rootId === 'builtin');
    expect(() => addQuery(authoring, builtinSkill?.id ?? '', newQuery)).toThrow(
      matchAppError('skill-read-only'),
    );
  });
});

test('the ranking uses a draft description without affecting search', async () => {
  const { skills } = await createFixture({});
  const queries = [{ query: 'spreadsheet receipts', shouldTrigger: true }];
  const getRankingRow = async (draftDescription?: string) =>
    (await rankQueries(skills, SKILL_ID, queries, draftDescription)).rows[0];
  expect(await getRankingRow()).toMatchObject({
    rank: undefined,
    competingSkills: [{ id: COMPETING_SKILL_ID, rank: 1 }],
  });
  expect(await getRankingRow('Spreadsheet receipts.')).toMatchObject({
    rank: 1,
    competingSkills: [{ id: COMPETING_SKILL_ID, rank: 2 }],
  });
  expect(await skills.search('receipts', { scope: 'model', limit: 5 })).toEqual([]);
});

describe('with a model', () => {
  test('each row records the loaded skills, with one model call per run', async () => {
    const { runTests, server, authoring } = await createFixture({
      'send invoices': true,
      'check totals': true,
      hello: false,
    });
    const result = await runTests({ runs: 3 });
    expect(result.rows.map(summarizeAttempts)).toMatchObject([
      { verdict: 'pass', hitCount: 3, loadCounts: [{ skill: { id: SKILL_ID }, count: 3 }] },
      { verdict: 'fail', hitCount: 0, loadCounts: [{ skill: { id: COMPETING_SKILL_ID }, count: 3 }] },
      { verdict: 'pass', hitCount: 0, loadCounts: [{ skill: undefined, count: 3 }] },
    ]);
    expect(server.requests).toHaveLength(9);
    expect(getLatestTriggerResult(authoring, SKILL_ID)?.result).toEqual(result);
  });

  test.each([0, 400])('the request is the one that chat sends, with %i more skills', async (count) => {
    const extraSkills = Array.from({ length: count }, (_, index) => [
      `skills/s${index}/SKILL.md`,
      createDescribedSkillFile(`s${index}`, `Job ${index} of many.`),
    ]);
    const extraFiles = { 'AGENTS.md': 'Be brief.', ...Object.fromEntries(extraSkills) };
    const { runTests, sendMessage, server } = await createFixture({ 'send invoices': true }, extraFiles);
    expect((await runTests()).score.passed).toBe(1);
    server.reply('Done.');
    await sendMessage('send invoices');
    expect(server.requests[0]?.raw.includes('skill_search')).toBe(count > 0);
    expect(server.requests[0]?.body).toEqual(server.requests[1]?.body);
  });

  test('a rejected API key is an error, and stops the run at the first request', async () => {
    const { runTests, server } = await createFixture({ 'send invoices': true, hello: false });
    server.reply({ fail: 'wrong-key' });
    expect(await runTests({ runs: 3 })).toMatchObject({
      score: { passed: 0, failed: 0, errors: 1 },
      fatalError: { code: 'key-wrong' },
    });
    expect(server.requests).toHaveLength(1);
  });

  test('entries of evals.json that have should_trigger are trigger tests', async () => {
    const evals = [
      { prompt: 'send invoices', should_trigger: false },
      { prompt: 'check totals', should_trigger: true },
      { query: 'hello', should_trigger: false },
      { prompt: 'only a case', expectations: ['Is polite'] },
    ];
    const { runTests } = await createFixture(
      { 'send invoices': true },
      { [CASES_PATH]: JSON.stringify({ evals }) },
    );
    expect((await runTests()).rows.map((row) => [row.query, summarizeAttempts(row).verdict])).toEqual([
      ['send invoices', 'pass'],
      ['check totals', 'fail'],
      ['hello', 'pass'],
    ]);
  });

  test('an invalid evals.json blocks the run only if it has trigger tests', async () => {
    const { runTests, writeFiles } = await createFixture(
      { 'send invoices': true },
      { [CASES_PATH]: '{"cases": [' },
    );
    expect((await runTests()).score.passed).toBe(1);
    writeFiles({ [CASES_PATH]: '[\n{"should_trigger": true}]' });
    await expect(runTests()).rejects.toThrow('evals/evals.json, line 2: “prompt” is missing');
  });

  test('nothing is written and no command runs', async () => {
    const { runTests, server, workspace } = await createFixture({ one: false, two: false, three: false });
    server.reply(
      { calls: [createToolCall('write', { path: '$CHAT_DIR/made', content: 'x' })] },
      { calls: [createToolCall('write', { path: 'made', content: 'x' })] },
      { calls: [createToolCall('shell', { command: 'echo x > made' })] },
    );
    expect((await runTests()).score.passed).toBe(3);
    expect(server.requests).toHaveLength(3);
    expect(existsSync(join(workspace.path, 'made'))).toBe(false);
  });

  test('the model may call read-only tools first, and cannot read the tests', async () => {
    const { runTests, server } = await createFixture({ 'send it': true });
    const readOnlyCalls = [
      createToolCall('read', { path: QUERIES_PATH }),
      createToolCall('grep', { pattern: 'should_' }),
      createToolCall('grep', { pattern: 'should_', path: QUERIES_PATH }),
      createToolCall('glob', { pattern: '**/*.json' }),
      createToolCall('skill', { id: `${SKILL_ID}/evals/eval_queries.json` }),
    ];
    server.reply({ calls: readOnlyCalls }, { load: ['bills'] });
    expect((await runTests()).score.passed).toBe(1);
    expect(server.requests).toHaveLength(2);
    expect(server.requests[1]?.raw).not.toContain('should_trigger');
    expect(server.requests[1]?.raw).toContain('No files match');
  });

  test('a long answer is aborted, but a short remark or long reasoning before a load is not', async () => {
    const { runTests, server } = await createFixture({ hello: false, 'send it': true });
    const longText = 'Many more words. '.repeat(200);
    server.reply(
      { text: longText, hold: true },
      { reasoning: longText, text: 'Let me load it.', load: [SKILL_ID] },
    );
    expect((await runTests()).score.passed).toBe(2);
  });

  test('a model that calls only read-only tools is stopped at the call limit', async () => {
    const { runTests, server } = await createFixture({ hello: false });
    server.reply({ calls: [createToolCall('glob', { pattern: '*' })] });
    expect((await runTests()).score.passed).toBe(1);
    expect(server.requests).toHaveLength(4);
  });

  test.each([
    ['skill', SKILL_ID],
    ['root', 'workspace/skills'],
  ] as const)('a disabled %s is tested as if enabled', async (kind, id) => {
    const { runTests, skills, server } = await createFixture({ 'send invoices': true });
    await skills.setEnablement(kind, [id], false);
    // The competing skills are the other skill of its root and the built-in skill.
    expect(await runTests()).toMatchObject({ score: { passed: 1 }, competingSkillCount: 2 });
    expect(server.requests[0]?.raw).toContain(COMPETING_SKILL_ID);
    expect((await skills.getPromptSection()).text).not.toContain(SKILL_ID);
  });

  test('a slash invocation or a user-only skill is reported as an error', async () => {
    const { runTests, writeFiles } = await createFixture({ '/bills now': true });
    expect((await runTests()).rows[0]?.attempts).toEqual([{ error: { code: 'triggers-called-by-name' } }]);
    writeFiles({
      [SKILL_PATH]: createDescribedSkillFile('bills', 'Writes invoices.\ndisable-model-invocation: true'),
    });
    await expect(runTests()).rejects.toThrow(matchAppError('triggers-person-only'));
  });

  test('a cancellation stores the completed runs', async () => {
    const { runTests, server, controller, authoring } = await createFixture({
      'send invoices': true,
      hello: false,
    });
    server.reply(selectListedSkill, () => (controller.abort(), { hold: true }));
    await runTests();
    expect(getLatestTriggerResult(authoring, SKILL_ID)?.result).toMatchObject({
      cancelled: true,
      rows: [{ query: 'send invoices' }],
    });
  });
});

describe('a stored result', () => {
  test.each([
    ['competingSkills', { 'skills/sheets/SKILL.md': createDescribedSkillFile('sheets', 'Sends invoices.') }],
    ['competingSkills', { 'skills/mail/SKILL.md': createDescribedSkillFile('mail', 'Sends mail.') }],
    ['skill', { [SKILL_PATH]: createDescribedSkillFile('bills', 'Writes invoices.\nwhen_to_use: Never.') }],
    [
      'skill',
      { [SKILL_PATH]: createDescribedSkillFile('bills', 'Writes invoices.\ndisable-model-invocation: true') },
    ],
    ['instructions', { 'AGENTS.md': 'Load no skill.' }],
    [undefined, { 'notes.md': 'Unrelated.', [QUERIES_PATH]: createQueriesFile({ hello: false }) }],
  ])('has the outdated reason %s after writing %j', async (expectedReason, files) => {
    const { runTests, writeFiles, authoring } = await createFixture({ 'send invoices': true });
    await runTests();
    expect((await openTriggerResult(authoring, SKILL_ID)).outdated).toBeUndefined();
    writeFiles(files);
    expect((await openTriggerResult(authoring, SKILL_ID)).outdated).toBe(expectedReason);
  });

  test('is scored against the current requests', async () => {
    const { runTests } = await createFixture({ 'send invoices': true, hello: false, deleted: false });
    const { rows } = await runTests();
    const queries = ['send invoices', 'hello', 'added'].map((query) => ({ query, shouldTrigger: true }));
    const [firstRow, secondRow, thirdRow] = matchRows(queries, rows);
    expect([scoreRows([firstRow, secondRow]), thirdRow]).toEqual([
      { passed: 1, failed: 1, errors: 0 },
      undefined,
    ]);
  });

  test('can be opened after any number of failed reruns', async () => {
    const { runTests, server, authoring } = await createFixture({ 'send invoices': true });
    const result = await runTests();
    const { id: runId } = await openTriggerResult(authoring, SKILL_ID);
    server.reply({ fail: 'wrong-key' });
    await runTests();
    const failedRun = await openTriggerResult(authoring, SKILL_ID);
    const { evalResults } = authoring.store;
    const skillDirectory = authoring.locateId(SKILL_ID).directory;
    for (let index = 0; index < 100; index++) evalResults.add(skillDirectory, failedRun);
    expect(evalResults.listScores(skillDirectory)).toHaveLength(101);
    expect((await openTriggerResult(authoring, SKILL_ID, runId)).result).toEqual(result);
  });
});

test('a suggestion contains only the description, and a rejected API key stops its scoring', async () => {
  const { runTests, server, authoring, options } = await createFixture({
    totals: true,
    payment: true,
    hello: false,
  });
  await runTests();
  server.requests.length = 0;
  server.reply('Sure! Here is one:\n```\nChases payments.\n```', { fail: 'wrong-key' });
  expect(await suggestDescription(authoring, SKILL_ID, { ...options, runs: 3 })).toMatchObject({
    description: 'Chases payments.',
    heldOutChange: { total: 0 },
    fatalError: { code: 'key-wrong' },
  });
  expect(server.requests).toHaveLength(2);
});

test('a suggestion is scored on held-out queries and on competing skills, and changes one value', async () => {
  const { runTests, server, authoring, options, readFile, writeFiles } = await createFixture(
    { 'chase payment totals': true, 'overdue payment': true, 'good morning': false },
    { 'skills/sheets/evals/eval_queries.json': createQueriesFile({ 'payment totals': true }) },
  );
  const originalText = readFile(SKILL_PATH);
  await runTests();
  expect((await planSuggestion(authoring, SKILL_ID))?.queryCount).toBe(3);
  server.requests.length = 0;
  server.reply('Invoices: payment totals.', selectListedSkill);
  const suggestion = await suggestDescription(authoring, SKILL_ID, options);

  expect(server.requests).toHaveLength(1 + 2 * 3);
  expect(server.requests[0]?.raw).toContain('chase payment');
  expect(server.requests[0]?.raw).not.toMatch(/overdue|morning/);
  expect(suggestion).toMatchObject({
    heldOutChange: { before: 1, after: 2, total: 2 },
    competingSkills: [{ id: COMPETING_SKILL_ID, before: 1, after: 0, total: 1 }],
  });
  expect(readFile(SKILL_PATH)).toBe(originalText);

  expect(suggestion?.description).toBe('Invoices: payment totals.');
  writeFiles({ [SKILL_PATH]: createDescribedSkillFile('bills', '"Invoices: payment totals."') });
  expect(await planSuggestion(authoring, SKILL_ID)).toBeUndefined();
});

describe('a small model', () => {
  async function setUpSmallModel() {
    const context = await createFixture({
      'Prepare the invoices for my bills': true,
      'Why is the sky blue?': false,
    });
    const model = context.providers.resolveModel({ providerId: context.provider.id, modelId: 'test-350m' });
    const getAttempts = async (options = {}) =>
      (await context.runTests({ model, ...options })).rows.flatMap(({ attempts }) => attempts);
    return { ...context, getAttempts };
  }

  test('has the ranker’s decisions labelled', async () => {
    const { getAttempts } = await setUpSmallModel();
    expect(await getAttempts()).toEqual([
      { took: [{ id: SKILL_ID, name: 'bills' }], hit: true, by: 'ranker' },
      { took: [], hit: false, by: 'ranker' },
    ]);
  });

  test('selects a skill itself when ranker loads are disabled', async () => {
    const { getAttempts, server } = await setUpSmallModel();
    server.reply({ load: [SKILL_ID] });
    const [attempt] = await getAttempts({ rankerLoads: false });
    expect(attempt).toEqual({ took: [{ id: SKILL_ID, name: 'bills' }], hit: true });
  });
});

test('a run that reaches its timeout is an error, and the next run starts', async () => {
  const { runTests, server } = await createFixture({ 'Write invoices': true, 'Say hello': false });
  server.reply({ hold: true });
  const { rows, score } = await runTests({ timeoutMs: 50 });
  expect(rows.map(({ attempts }) => attempts[0].error.code)).toEqual(['eval-timeout', 'eval-timeout']);
  expect(score).toEqual({ passed: 0, failed: 0, errors: 2 });
});
