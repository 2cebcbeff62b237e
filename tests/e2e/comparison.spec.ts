import { execFile } from 'node:child_process';
import type { App } from '../support/window/app.ts';
import { CLI_PATH } from '../support/process/build-output.ts';
import { getButton, expect, launchWithModel, test } from '../support/window/chat.ts';
import {
  CASES,
  createComparisonScript,
  dinnerCase,
  createTreeWithCases,
  MEALS,
} from '../support/models/comparison-script.ts';
import { createSkillFile, writeTree } from '../support/files/tree.ts';

async function openTests({ page }: App) {
  await page
    .getByRole('navigation')
    .getByRole('button', { name: /^Skills/ })
    .click();
  await page
    .getByRole('tree', { name: 'Skills by root' })
    .getByRole('treeitem', { name: 'meals', exact: true })
    .click();
  await page.getByRole('tab', { name: 'Tests' }).click();
  return page.getByRole('region', { name: 'With and without' });
}

test('a skill is compared in the Tests tab', async ({ app, model }) => {
  const directory = await launchWithModel(app, model, createTreeWithCases(dinnerCase));
  const section = await openTests(app);

  await test.step('runs a case with and without the skill, requests approval for a command, and charts two versions', async () => {
    model.reply(
      createComparisonScript({ tool: 'shell', input: { command: 'echo soup > menu.md', unconfined: true } }),
    );
    await expect(section).toContainText('Makes 4 model calls');
    await getButton(app, 'Run 1 case').click();
    await expect(section.locator('.approval')).toContainText('echo soup > menu.md');
    await section.locator('.approval .primary').click();
    await expect(section).toContainText('1 of 2 done');
    await section.locator('.approval input').fill('Not now');
    await section.locator('.approval input').press('Enter');

    await expect(section).toContainText('Model-graded');
    const withSkill = section.getByRole('region', { name: 'With the skill' });
    const withoutSkill = section.getByRole('region', { name: 'Without the skill' });
    await expect(withSkill).toContainText(/100% \(2 of 2\)220 tokens · [\d.]+ s.*lentil soup.*menu\.md/);
    await expect(withoutSkill).toContainText(
      /50% \(1 of 2\).*1 request was not allowed.*This quote is not in/,
    );
    expect(model.requests.at(-2)?.raw).toContain('Not now');

    model.reply(createComparisonScript());
    writeTree(directory, {
      'skills/meals/SKILL.md': createSkillFile('meals', 'Plans meals.', 'Cook anything.\n'),
    });
    await expect(section).toContainText('the skill has changed since');
    await getButton(app, 'Run 1 case').click();
    await expect(withSkill).toContainText('50% (1 of 2)');
    const chart = app.page.getByRole('region', { name: 'Across versions' });
    await expect(chart.getByRole('img').locator('[data-series=with] path')).toHaveCount(2);
    await getButton(app, 'Show as a table').click();
    await expect(chart.getByRole('cell')).toHaveText([/^100%/, /^50%/, /^50%/, /^50%/]);

    model.reply({ fail: 'wrong-key' });
    await getButton(app, 'Run 1 case').click();
    await expect(section).toContainText('Stopped at the first error');
    await expect(chart.getByRole('cell')).toHaveText([/^100%/, /^50%/, /^50%/, /^50%/]);
    await getButton(app, 'Open the last complete run').click();
    await expect(withSkill).toContainText(/50% \(1 of 2\).*toast/);
    await section.getByLabel('Run to show').selectOption({ index: 2 });
    await expect(withSkill).toContainText(/100% \(2 of 2\).*lentil soup/);
  });

  await test.step('cancelling keeps completed cases, and a malformed file is reported with its line number', async () => {
    writeTree(directory, createTreeWithCases(dinnerCase, { prompt: 'Plan a picnic' }));
    model.reply((request) =>
      (request.raw.includes('Plan a picnic')
        ? createComparisonScript({ tool: 'shell', input: { command: 'ls', unconfined: true } })
        : createComparisonScript())(request),
    );
    await getButton(app, 'Run 2 cases').click();
    await expect(section.locator('.approval')).toBeVisible();
    await section.getByRole('button', { name: 'Cancel' }).click();
    await expect(section).toContainText(/Cancelled.*100% \(2 of 2\).*both sides: 1 of 2/);
    await expect(section.locator('.approval')).toBeHidden();

    writeTree(directory, { [CASES]: '[\n{"prompt": "a"}\n{"prompt": "b"}]' });
    await expect(section.getByRole('alert')).toContainText(/line 3/i);
  });
});

test('the eval command ranks, runs trigger tests and compares, and its exit status reflects the result', async ({
  app,
  model,
}) => {
  const queries = JSON.stringify([{ query: 'Plan my meals', should_trigger: true }]);
  const cwd = app.createDirectory({
    ...createTreeWithCases(dinnerCase),
    'skills/meals/evals/eval_queries.json': queries,
  });
  const runEval = (...args: string[]) =>
    new Promise<{ status: unknown; out: string; err: string }>((resolve) => {
      execFile(
        process.execPath,
        [CLI_PATH, 'eval', MEALS, ...args],
        { cwd, env: app.env },
        (error, out, err) => resolve({ status: error?.code ?? 0, out, err }),
      );
    });
  const runEvalWithModel = (...args: string[]) =>
    runEval('--base-url', model.url, '--model', 'test-model', ...args);

  expect(await runEval()).toMatchObject({
    status: 0,
    out: expect.stringMatching(/not a model's choice\n#1 of/),
  });
  expect(JSON.parse((await runEval('--json')).out).ranking).toMatchObject({
    among: expect.any(Number),
    off: expect.any(Boolean),
    rows: [{ rank: 1, rivals: expect.any(Array) }],
  });
  for (const invalidArgs of [
    ['--runs', '0'],
    ['--only', 'comparison'],
    ['--base-url', model.url],
  ])
    expect((await runEval(...invalidArgs)).status).toBe(2);
  expect(model.requests).toEqual([]);

  model.reply(
    { load: [MEALS] },
    { load: [MEALS] },
    createComparisonScript({ tool: 'shell', input: { command: 'echo a > a.txt' } }),
  );
  const fullRun = await runEvalWithModel('--runs', '2');
  expect(fullRun.status, fullRun.err).toBe(0);
  expect(fullRun.err).toMatch(/^Trigger tests: 2 model calls.*\nWith and without: 4 model calls/);
  expect(fullRun.out).toMatch(
    /loaded skills: workspace\/skills\/meals \(2\)[^]*model-graded[^]*--allow shell[^]*not in the output/,
  );

  const shellReport = JSON.parse(
    (await runEvalWithModel('--only', 'comparison', '--allow', 'shell', '--json')).out,
  );
  expect(shellReport).toMatchObject({
    passed: true,
    comparison: { cases: [{ with: { files: [{ path: 'a.txt' }] } }] },
  });
  expect(shellReport.trigger).toBeUndefined();

  model.reply(createComparisonScript());
  expect(await runEvalWithModel('--only', 'trigger')).toMatchObject({
    status: 1,
    out: expect.stringContaining('no skill (3)'),
  });
  writeTree(cwd, createTreeWithCases({ ...dinnerCase, expectations: ['Names a pie'] }));
  expect(await runEvalWithModel('--only', 'comparison')).toMatchObject({
    status: 1,
    out: expect.stringContaining('fail  Names a pie'),
  });
  model.reply({ fail: 'wrong-key' });
  expect(await runEvalWithModel('--only', 'comparison')).toMatchObject({
    status: 1,
    out: expect.stringContaining('no verdict, 1 with errors'),
  });
  model.reply(createComparisonScript());
  writeTree(cwd, createTreeWithCases({ prompt: 'No expectations' }));
  expect(await runEvalWithModel('--only', 'comparison', '--json')).toMatchObject({
    status: 1,
    out: expect.stringContaining('"passed":false'),
    err: expect.stringContaining('nothing was checked'),
  });
  writeTree(cwd, {
    ...createTreeWithCases({ prompt: 'Plan a dinner', should_trigger: true }),
    'skills/meals/evals/eval_queries.json': '[]',
  });
  expect(await runEvalWithModel('--runs', '1')).toMatchObject({
    status: 1,
    out: expect.stringMatching(/^Trigger tests: 0 of 1 passed.*Tested against 2 competing skills[^\n]*\n$/s),
  });
  writeTree(cwd, { [CASES]: '[\n{"id": 1}]' });
  expect(await runEvalWithModel()).toMatchObject({
    status: 1,
    out: '',
    err: expect.stringMatching(/line 2/i),
  });
});
