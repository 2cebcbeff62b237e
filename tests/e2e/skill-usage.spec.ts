import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { App } from '../support/window/app.ts';
import {
  getButton,
  expect,
  launchWithModel,
  sendMessage,
  startNewChat,
  test,
  getTranscript,
} from '../support/window/chat.ts';
import { getEditorText } from '../support/window/editor.ts';
import { createSkillFile } from '../support/files/tree.ts';
import type { ModelRequest } from '../support/models/server.ts';

const [BILLING, POEMS] = ['workspace/skills/billing', 'workspace/skills/poems'];
const tree = {
  'skills/billing/SKILL.md': createSkillFile('billing', 'Helps with a customer’s paperwork.'),
  'skills/poems/SKILL.md': createSkillFile('poems', 'Writes verse.', 'Count the syllables. '.repeat(50)),
  'skills/soup/SKILL.md': createSkillFile('soup', 'Makes soup.'),
};

/** Returns a script that loads the skill whose entry in the system prompt contains `keyword`. */
const createKeywordScript = (keyword: string) => (request: ModelRequest) => {
  const messages = request.body.messages as { role: string; content: string }[];
  if (messages.at(-1)?.role === 'tool') return 'Done, by the skill.';
  const line = messages[0]?.content.split('\n').find((candidate) => candidate.includes(keyword));
  const id = [BILLING, POEMS].find((candidate) => line?.includes(candidate));
  return id ? { load: [id] } : 'Done, unaided.';
};

const getSkillsPanel = (app: App) => app.page.getByRole('complementary', { name: 'Files and skills' });
const readTriggerQueries = (directory: string, name: string): unknown =>
  JSON.parse(readFileSync(join(directory, 'skills', name, 'evals/eval_queries.json'), 'utf8'));

async function showPanel(app: App): Promise<void> {
  if (!(await getSkillsPanel(app).isVisible())) await getButton(app, 'Files and skills').click();
}

async function flagFirstTurn(app: App, item: string): Promise<void> {
  await getButton(app, 'Wrong skill?').first().click();
  await app.page.getByRole('menuitem', { name: item }).click();
}

async function replaceDescription(app: App, name: string, description: string): Promise<void> {
  await expect(getEditorText(app.page)).toContainText(`name: ${name}`);
  await getEditorText(app.page).press('ControlOrMeta+a');
  await app.page.keyboard.insertText(createSkillFile(name, description));
}

test('a flagged turn leads to a corrected description', async ({ app, model }) => {
  const directory = await launchWithModel(app, model, tree);

  await test.step('a turn that missed a skill becomes a test, an edit and a passing replay', async () => {
    const { page } = app;
    model.reply(createKeywordScript('invoice'));
    await page.locator('input[type=file]').setInputFiles({
      name: 'hours.txt',
      mimeType: 'text/plain',
      buffer: Buffer.from('Twelve hours in May'),
    });
    await expect(page.getByText('hours.txt')).toBeVisible();
    await sendMessage(app, 'Write an invoice for my customer Acme');
    await expect(getTranscript(app)).toContainText('Done, unaided.');
    await sendMessage(app, 'A later question');
    await expect(getButton(app, 'Wrong skill?')).toHaveCount(2);

    await flagFirstTurn(app, 'Should have used…');
    const dialog = page.getByRole('dialog');
    await expect(dialog).toContainText('travel with it');
    await dialog.getByRole('radio', { name: /^billing/ }).check();
    await dialog.getByLabel('Request that should load it').fill('Write an invoice for my customer');
    await getButton(app, 'Save test and open').click();
    await expect(dialog).toBeHidden();
    expect(readTriggerQueries(directory, 'billing')).toEqual([
      { query: 'Write an invoice for my customer', should_trigger: true },
    ]);

    await getButton(app, 'Replay the turn').click();
    await expect(getTranscript(app)).toContainText('The replay still didn’t load billing.');
    await getButton(app, 'Edit the skill').click();
    await replaceDescription(app, 'billing', 'Use to write an invoice.');
    await getButton(app, 'Save and replay').click();
    await expect(getTranscript(app)).toContainText('The replay passed: billing was loaded.');
    const requestBody = model.requests.at(-1)?.raw;
    expect(requestBody).toContain('my customer Acme');
    expect(requestBody).toContain('Twelve hours in May');
    expect(requestBody).not.toContain('A later question');

    await showPanel(app);
    await expect(getSkillsPanel(app).getByRole('region', { name: 'billing' })).toHaveText('billingSKILL.md');
    await getButton(app, 'Details').click();
    await expect(getSkillsPanel(app).getByRole('region', { name: 'billing' })).toContainText(
      /SKILL.md\d+ tokensBy the model · In contextVersion [\da-f]{7}$/,
    );
    await getSkillsPanel(app)
      .getByRole('button', { name: /^Offered/ })
      .click();
    await expect(getSkillsPanel(app)).toContainText('soupIn the list');
    await expect(getTranscript(app)).not.toContainText('A later question');
    while (!(await getTranscript(app).getByText('A later question').isVisible())) {
      await getTranscript(app)
        .getByRole('button', { name: 'Earlier attempt', expanded: false })
        .first()
        .click();
    }
  });

  await test.step('a wrongly loaded skill is corrected, and its load record links to its history', async () => {
    await startNewChat(app);
    model.reply(createKeywordScript('Writes verse'));
    await sendMessage(app, 'Write a report');
    await flagFirstTurn(app, 'Shouldn’t have used poems');
    await getButton(app, 'Save test and open').click();
    await replaceDescription(app, 'poems', 'Only for poems.');
    expect(readTriggerQueries(directory, 'poems')).toEqual([
      { query: 'Write a report', should_trigger: false },
    ]);
    await getButton(app, 'Save and replay').click();
    await expect(getTranscript(app)).toContainText('The replay passed: poems wasn’t loaded.');

    await showPanel(app);
    await expect(getSkillsPanel(app)).toContainText('In an earlier attempt');
    await getButton(app, 'Changed since: History').click();
    await expect(app.page.getByRole('tab', { name: 'History', selected: true })).toBeVisible();
  });
});

test('skill use is counted, and a flagged turn is replayed', async ({ app, model }) => {
  await launchWithModel(app, model, tree);

  await test.step('the Skills list sorts by use and by cost, and shows skills never used', async () => {
    for (const load of [[BILLING, POEMS], [BILLING]]) {
      model.reply({ load }, 'Done.');
      await app.clickMenu('new-chat');
      await expect(getTranscript(app)).toBeHidden();
      await sendMessage(app, 'Go');
      await expect(getTranscript(app)).toContainText('Done.');
    }
    await app.clickMenu('show-skills');
    const list = app.page.getByRole('tree', { name: 'Skills by root' });
    async function selectSortOption(name: string): Promise<void> {
      await getButton(app, 'Sort and filter').click();
      await app.page.getByRole('menuitemradio', { name }).click();
    }

    await selectSortOption('Most used first');
    await expect(list).toContainText(/^billing.*2 chats.*poems.*1 chat.*soup/);
    await selectSortOption('Most tokens first');
    await expect(list).toContainText(/^poems.*billing.*soup/);
    await selectSortOption('Never used');
    await expect(list).not.toContainText(/billing|poems/);
    await expect(list).toContainText('soup');
    await getButton(app, 'Back to folders').click();
    await expect(list).toContainText('billing');
  });

  await test.step('an edited message gets no verdict, and a replay sends the flagged text', async () => {
    await app.clickMenu('show-chats');
    await startNewChat(app);
    model.reply(createKeywordScript('Writes verse'));
    await sendMessage(app, 'Write a report');
    await flagFirstTurn(app, 'Shouldn’t have used poems');
    await getButton(app, 'Save test and open').click();
    await expect(getButton(app, 'Replay the turn')).toBeVisible();

    model.reply('Hello to you.');
    await app.clickMenu('show-chats');
    await getButton(app, 'Edit and resend').click();
    await app.page.getByLabel('Edited text').fill('Say hello');
    await app.page.keyboard.press('Enter');
    await expect(getTranscript(app)).toContainText('Hello to you.');
    await expect(getButton(app, 'Wrong skill?')).toBeVisible();
    await expect(getTranscript(app)).not.toContainText('The replay');

    await app.clickMenu('show-skills');
    await getButton(app, 'Replay the turn').click();
    await expect(getTranscript(app)).toContainText('The replay passed');
    expect(model.requests.at(-1)?.raw).toContain('Write a report');
  });
});
