import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { openStore } from '../../electron/store/store.ts';
import { writeTree } from '../support/files/tree.ts';
import { auditScreen } from '../support/window/accessibility.ts';
import type { App } from '../support/window/app.ts';
import {
  expect,
  getButton,
  getComposer,
  getTranscript,
  launchWithModel,
  sendMessage,
  startNewChat,
  test,
} from '../support/window/chat.ts';
import { createToolCall, getStepGroups, getToolCards } from '../support/window/tool-cards.ts';

const createChart = (width: number) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="400">${[120, 200, 170, 310]
    .map(
      (height, index) =>
        `<rect x="${60 + index * 140}" y="${360 - height}" width="90" height="${height}" fill="#4b57d2"/>`,
    )
    .join('')}</svg>`;

const RESULT_FILES = {
  'summarise.py': 'print(1)\n',
  '销售 图.svg': createChart(640),
  'Q1 summary.csv': 'region,total\nNorth,310\n',
  'notes.md': '# Notes\n',
};

const ANSWER = [
  'Sales rose in every region but one. The totals are in [the summary](sandbox:/mnt/data/Q1 summary.csv).',
  'See also [the readme](README.md) and [a sibling](../other/README.md).',
].join(' ');

/** Stores a finished turn whose command made `RESULT_FILES`, and returns the chat's directory. */
async function storeChat(app: App): Promise<string> {
  const { activeWorkspaceId: workspaceId, model } = (await app.request('app.state')).settings;
  const createResult = (callId: string, details: object) => ({
    type: 'tool-result',
    callId,
    status: 'completed',
    output: '',
    tokens: 1,
    details,
  });
  const createCall = (callId: string, tool: string, input: object) => ({
    type: 'tool-call',
    callId,
    tool,
    input,
    by: 'model',
  });
  const files = Object.keys(RESULT_FILES).map((name) => ({
    path: `$CHAT_DIR/${name}`,
    change: 'created',
    size: 1,
  }));
  const events = [
    { type: 'user', text: 'Summarise this spreadsheet with a chart' },
    createCall('load', 'skill', { id: 'workspace/skills/xlsx' }),
    createResult('load', { kind: 'skill', id: 'workspace/skills/xlsx', type: 'skill', name: 'xlsx' }),
    { type: 'text', block: 'plan', text: 'I will pivot the rows first.' },
    createCall('run', 'shell', { command: 'python3 "$CHAT_DIR/summarise.py"' }),
    { type: 'command-changes', callId: 'run', files },
    createResult('run', { kind: 'command', exitCode: 0 }),
    { type: 'text', block: 'answer', text: ANSWER },
    { type: 'run-end', outcome: 'done' },
  ];
  const store = openStore(app.data);
  store.chats.add({
    id: 'sales',
    workspaceId,
    title: 'Sales',
    updatedAt: Date.now(),
    mode: 'accept-edits',
    model,
  });
  store.chats.saveEvents(
    'sales',
    events.map((event, seq) => ({ ...event, seq, at: seq * 1500 })),
  );
  store.close();
  const chatDirectory = join(app.data, 'chats', 'sales');
  writeTree(chatDirectory, RESULT_FILES);
  await app.page.reload();
  await getButton(app, 'Sales').click();
  return chatDirectory;
}

test('a finished turn leads with its answer and its files', async ({ app, model }) => {
  const directory = await launchWithModel(app, model, { 'README.md': 'The shop’s readme.\n' });
  const chatDirectory = await storeChat(app);
  const { page } = app;
  const transcript = getTranscript(app);
  const getFileRow = (name: string) => transcript.locator(`[data-file$="${name}"]`);

  await test.step('the steps and the script are collapsed, and the chart is shown', async () => {
    await expect(getStepGroups(app)).toHaveText('Used xlsx · 2 steps · 12 s');
    await expect(transcript.locator('img')).toHaveJSProperty('naturalWidth', 640);
    await expect(transcript.locator('[data-file]')).toHaveText([/^销售 图/, /^Q1 summary/, /^notes/]);
    await expect(transcript).not.toContainText('pivot');
    await transcript.getByRole('button', { name: '1 more file' }).click();
    await expect(getFileRow('summarise.py')).toBeVisible();
    await expect(page.getByRole('region', { name: 'Results' })).toContainText('Q1 summary.csv');
    await auditScreen(app, 'results');
  });

  await test.step('links open files in the chat’s directory and the workspace only', async () => {
    await expect(transcript.getByRole('link')).toHaveText(['the summary', 'the readme']);
    for (const [name, text] of [
      ['the summary', 'North'],
      ['the readme', 'The shop’s readme.'],
    ]) {
      await transcript.getByRole('link', { name }).click();
      await expect(page.getByRole('dialog')).toContainText(text);
      await page.keyboard.press('Escape');
      await expect(page.getByRole('dialog')).toBeHidden();
    }
  });

  await test.step('a search hit expands the steps that contain it', async () => {
    await page.getByLabel('Search chats').fill('pivot');
    await page.getByLabel('Matching chats').getByText('Sales').click();
    await expect(transcript.getByText('I will pivot')).toBeInViewport();
    await page.getByLabel('Search chats').clear();
    await getStepGroups(app).click();
    await expect(transcript).not.toContainText('pivot');
  });

  await test.step('a later turn refreshes the files, shows an embedded image once, and is undone', async () => {
    writeTree(chatDirectory, { '销售 图.svg': createChart(700) });
    rmSync(join(chatDirectory, 'notes.md'));
    const calls = [createToolCall('write', { path: 'docs/logo.svg', content: createChart(600) })];
    model.reply({ calls }, 'Here it is: ![Logo](docs/logo.svg)');
    await sendMessage(app, 'Add a logo');
    const changes = transcript.getByRole('group', { name: '1 file changed in the workspace' });
    await expect(changes).toBeVisible();
    const getImageWidths = () =>
      transcript.locator('img').evaluateAll((images) => images.map((image) => image.naturalWidth));
    await expect.poll(getImageWidths).toEqual([700, 600]);
    await expect(getFileRow('notes.md')).toContainText('No longer there');
    expect(readFileSync(join(directory, 'docs/logo.svg'), 'utf8')).toBe(createChart(600));
    await getButton(app, 'Undo changes').click();
    await expect(changes).toContainText('Undone');
    await expect(transcript).toContainText('Logo (file not found)');
  });

  const calls = Array.from({ length: 30 }, (_, index) => createToolCall('glob', { pattern: `*.${index}` }));
  async function startHeldTurn(text: string): Promise<() => Promise<void>> {
    const { promise: hold, resolve: release } = Promise.withResolvers<void>();
    model.reply({ calls }, { text, hold });
    await sendMessage(app, 'Search');
    await expect(transcript.getByText(text)).toBeInViewport();
    return async () => {
      release();
      await expect(getButton(app, 'Stop')).toBeHidden();
    };
  }

  await test.step('steps collapse when the turn ends, and the transcript stays at its end', async () => {
    const endTurn = await startHeldTurn('First answer.');
    await endTurn();
    await expect(getStepGroups(app).last()).toHaveAttribute('aria-expanded', 'false');
    await expect(getButton(app, 'Retry')).toBeInViewport();
    await expect(getComposer(app)).toBeFocused();

    const summaryBox = await getStepGroups(app).last().boundingBox();
    await getStepGroups(app).last().click();
    await expect(getButton(app, 'Go to the latest message')).toBeVisible();
    expect(await getStepGroups(app).last().boundingBox()).toEqual(summaryBox);
  });

  await test.step('steps that the user is reading stay in place, with the focus', async () => {
    await startNewChat(app);
    const endTurn = await startHeldTurn('Second answer.');
    await transcript.evaluate((element) => element.scrollTo(0, 0));
    const card = getToolCards(app, 'glob', '*.0').getByRole('button');
    await card.focus();
    const cardBox = await card.boundingBox();
    await endTurn();
    await expect(getStepGroups(app)).toHaveAttribute('aria-expanded', 'true');
    await expect(card).toBeFocused();
    expect(await card.boundingBox()).toEqual(cardBox);
  });
});
