import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { App } from '../support/window/app.ts';
import { getButton, expect, launchWithModel, test } from '../support/window/chat.ts';
import {
  selectListedSkill,
  createQueriesFile,
  createDescribedSkillFile,
} from '../support/models/trigger-script.ts';
import { writeTree } from '../support/files/tree.ts';

const QUERIES_PATH = 'skills/bills/evals/eval_queries.json';
const tree = {
  'skills/bills/SKILL.md': createDescribedSkillFile('bills', 'Writes invoices.'),
  'skills/sheets/SKILL.md': createDescribedSkillFile('sheets', 'Edits spreadsheet totals.'),
};

async function openTests(app: App) {
  await app.page
    .getByRole('navigation')
    .getByRole('button', { name: /^Skills/ })
    .click();
  await app.page.getByRole('searchbox').fill('bills');
  await app.page.getByRole('treeitem', { name: 'bills', exact: true }).click();
  await app.page.getByRole('tab', { name: 'Tests' }).click();
  return app.page.getByRole('region', { name: 'Trigger tests' });
}

test('requests are added, ranked as the description is typed, edited and deleted', async ({ app, model }) => {
  const directory = await launchWithModel(app, model, tree);
  const readFile = (path: string) => readFileSync(join(directory, path), 'utf8');
  const section = await openTests(app);
  await section.getByLabel('New request').fill('spreadsheet receipts');
  await section.getByLabel('New request').press('Enter');
  const row = section.getByRole('row').nth(1);
  await expect(row).toContainText('No match#1 sheets');

  await section.getByLabel('Description', { exact: true }).fill('Files spreadsheet receipts.');
  await expect(row).toContainText(/#1 of \d+#2 sheets/);
  expect(readFile('skills/bills/SKILL.md')).toContain('Writes invoices.');
  await app.page.getByRole('tab', { name: 'Edit' }).click();
  await expect(app.page.locator('.cm-content')).toContainText('description: Files spreadsheet receipts.');
  await app.page.getByRole('tab', { name: 'Tests' }).click();
  await getButton(app, 'Save description').click();
  await expect
    .poll(() => readFile('skills/bills/SKILL.md'))
    .toBe(createDescribedSkillFile('bills', 'Files spreadsheet receipts.'));

  await getButton(app, 'Edit request').click();
  await row.getByLabel('Expectation').selectOption('Should not load');
  await row.getByRole('button', { name: 'Save' }).click();
  await expect(row.locator('.badge')).toHaveText('Should not load');
  await expect(getButton(app, 'Edit request')).toBeFocused();
  expect(JSON.parse(readFile(QUERIES_PATH))).toEqual([
    { query: 'spreadsheet receipts', should_trigger: false },
  ]);

  await section.getByLabel('New request').fill('second');
  await getButton(app, 'Add').click();
  await expect(section.getByLabel('New request')).toBeFocused();
  await section.getByRole('row').nth(2).getByRole('button', { name: 'Edit request' }).click();
  await section.getByLabel('Request', { exact: true }).fill('spreadsheet receipts');
  await app.page.keyboard.press('Enter');
  await expect(app.page.getByText('Another test already has this request').first()).toBeVisible();
  await section.getByRole('button', { name: 'Cancel' }).click();

  await row.getByRole('button', { name: 'Delete request' }).dblclick({ delay: 100 });
  await expect(row).toContainText('second');
  await getButton(app, 'Edit request').click();
  await app.page.keyboard.type('!');
  await app.page.keyboard.press('Enter');
  await expect(getButton(app, 'Edit request')).toBeFocused();
  await getButton(app, 'Delete request').click();
  await expect(section).toContainText('No requests yet');
  expect(model.requests).toEqual([]);
});

test('a failing run leads to a suggested description, which passes', async ({ app, model }) => {
  await launchWithModel(app, model, {
    ...tree,
    [QUERIES_PATH]: createQueriesFile({
      'Chase the overdue payment totals': true,
      'Remind Acme about its payment': true,
      'Add up my spreadsheet': false,
    }),
    'skills/sheets/evals/eval_queries.json': createQueriesFile({ 'Fix this spreadsheet': true }),
  });
  model.reply(selectListedSkill);
  const section = await openTests(app);
  await expect(section).toContainText('9 model calls');
  await getButton(app, 'Run with the model').click();
  await expect(section).toContainText('1 passed, 2 failed');
  await expect(getButton(app, 'Run with the model')).toBeFocused();
  await expect(section.getByRole('row').nth(1)).toContainText('Failloaded 0/3sheets ×3');
  expect(model.requests).toHaveLength(9);

  model.reply('Writes invoices, and chases an overdue payment.', selectListedSkill);
  await expect(section).toContainText('19 model calls');
  await getButton(app, 'Suggest a better description').click();
  await expect(section).toContainText('Requests it didn’t see1 → 2 of 2 pass');
  await expect(section).toContainText('Tests of sheets1 → 1 of 1 pass');
  expect(model.requests).toHaveLength(9 + 19);
  await section.getByLabel('Description', { exact: true }).fill('Typed meanwhile.');
  await getButton(app, 'Use this description').click();
  await expect(section.getByLabel('Description', { exact: true })).toHaveValue(/chases an overdue payment/);
  await expect(section.getByLabel('Description', { exact: true })).toBeFocused();
  await expect(section).toContainText('the description has changed since');
  await getButton(app, 'Run with the model').click();
  await expect(section).toContainText('3 passed, 0 failed');
});

test('the Tests tab follows changes on disk', async ({ app, model }) => {
  const directory = await launchWithModel(app, model, {
    ...tree,
    [QUERIES_PATH]: createQueriesFile({ 'Send invoices': true, Hello: false }),
    'skills/bills/evals/evals.json': JSON.stringify([{ prompt: 'Check totals', should_trigger: false }]),
  });
  const section = await openTests(app);

  await test.step('the summary follows the requests, and is out of date after a competing skill changes', async () => {
    model.reply(selectListedSkill);
    await getButton(app, 'Run with the model').click();
    await expect(section).toContainText('3 passed, 0 failed · against 2 competing skills');

    writeTree(directory, { [QUERIES_PATH]: createQueriesFile({ 'Send invoices': false, Goodbye: false }) });
    await expect(section).toContainText('1 passed, 1 failed · 1 not run');
    await expect(section).not.toContainText('Out of date');
    writeTree(directory, { 'skills/sheets/SKILL.md': createDescribedSkillFile('sheets', 'Sends invoices.') });
    await expect(section).toContainText('Out of date: another skill');

    await getButton(app, 'Edit in evals/evals.json').click();
    await expect(app.page.locator('.cm-content')).toContainText('Check totals');
  });

  await test.step('a malformed file is reported with its line number', async () => {
    writeTree(directory, { [QUERIES_PATH]: '[\n  {"query": "a",\n  should_trigger: true}\n]' });
    await app.page.getByRole('tab', { name: 'Tests' }).click();
    await expect(section.getByRole('alert')).toContainText('evals/eval_queries.json, line 3');
    await expect(section.getByLabel('New request')).toBeHidden();
    await getButton(app, 'Open the file').click();
    await expect(app.page.locator('.cm-content')).toContainText('should_trigger: true');
  });
});
