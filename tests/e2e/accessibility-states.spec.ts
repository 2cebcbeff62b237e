import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import type { App } from '../support/window/app.ts';
import {
  getButton,
  chooseModel,
  expect,
  launchWithModel,
  sendMessage,
  test,
  getTranscript,
} from '../support/window/chat.ts';
import { selectListedSkill, createQueriesFile } from '../support/models/trigger-script.ts';
import { getEditorText, editSkill, typeAtEnd } from '../support/window/editor.ts';
import { removeDirectory, createSkillFile } from '../support/files/tree.ts';
import { createGgufBytes, stallAfter, startHubServer } from '../support/models/hub-server.ts';
import {
  chooseMenuItem,
  screenshotDirectory,
  showView,
  auditScreen,
  auditPopup,
} from '../support/window/accessibility.ts';

test.describe.configure({ timeout: screenshotDirectory ? 1_800_000 : 600_000 });

const tree = {
  'skills/bills/SKILL.md': createSkillFile('bills', 'Writes invoices.'),
  'skills/bills/.env': 'KEY=1',
  'skills/bills/evals/eval_queries.json': createQueriesFile({
    'Chase the overdue payment totals': true,
    'Remind Acme about its payment': true,
    'Add up my spreadsheet': false,
  }),
  'skills/sheets/SKILL.md': createSkillFile('sheets', 'Edits spreadsheet totals.'),
  'skills/drinks/skill.md': createSkillFile('drinks'),
};

/** Drags a directory over the window at `x`, audits the overlay that shows `hint`, and cancels the drag. */
async function auditDragOverlay(app: App, x: number, hint: string, name: string) {
  const cdpSession = await app.page.context().newCDPSession(app.page);
  const data = { items: [], files: [app.createDirectory()], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver'] as const) {
    await cdpSession.send('Input.dispatchDragEvent', { type, x, y: 300, data });
  }
  await expect(app.page.getByText(hint)).toBeVisible();
  await auditScreen(app, name);
  await app.page.getByText(hint).dispatchEvent('dragleave');
  await cdpSession.send('Input.dispatchDragEvent', { type: 'dragCancel', x, y: 300, data });
  await expect(app.page.getByText(hint)).toBeHidden();
}

test('attachments, an edited message, a compaction and a replay', async ({ app, model }) => {
  await launchWithModel(app, model, tree);
  await chooseModel(app, model, 20_000);
  const { page } = app;
  await expect(page.getByText('What shall we work on?')).toBeVisible();
  const imageBytes = await page.screenshot({ clip: { x: 0, y: 0, width: 200, height: 120 } });
  await page.locator('input[type=file]').setInputFiles([
    { name: 'receipt.png', mimeType: 'image/png', buffer: imageBytes },
    { name: `${'hours-worked-'.repeat(6)}in-may.txt`, mimeType: 'text/plain', buffer: Buffer.from('Twelve') },
    { name: 'tool.exe', mimeType: 'application/octet-stream', buffer: Buffer.from([0x4d, 0x5a, 0, 0]) },
  ]);
  await expect(getButton(app, 'Remove tool.exe')).toBeVisible();
  const oversizedPath = join(app.createDirectory({ 'video.mov': '' }), 'video.mov');
  truncateSync(oversizedPath, 501 * 1024 * 1024);
  await page.locator('input[type=file]').setInputFiles(oversizedPath);
  await expect(page.getByRole('alert')).toBeVisible();
  await auditScreen(app, 'attachments');
  await app.request('settings.update', { language: 'zh' });
  await expect(page.getByRole('alert')).toContainText('无法附加 video.mov');
  await app.request('settings.update', { language: 'en' });

  model.reply({ text: 'Here is the **invoice**.', usage: { inputTokens: 17_990 } }, ({ from }) =>
    from === 'summary' ? 'The person wants an **invoice** for Acme.' : 'A later answer.',
  );
  await sendMessage(app, 'Write an invoice for Acme');
  await expect(page.getByText('10% context left')).toBeVisible();
  await getButton(app, 'Edit and resend').click();
  await expect(page.getByLabel('Edited text')).toBeVisible();
  await auditScreen(app, 'editing-a-message');
  await page.getByLabel('Edited text').press('Escape');
  await sendMessage(app, 'Go on');
  await expect(getTranscript(app)).toContainText('A later answer.');
  await getButton(app, 'Earlier messages were summarised').click();
  await auditScreen(app, 'compaction');

  await getButton(app, 'Wrong skill?').first().click();
  await page.getByRole('menuitem', { name: 'Should have used…' }).click();
  await page.getByRole('radio', { name: /^bills/ }).check();
  await auditScreen(app, 'bad-turn');
  await getButton(app, 'Save test and open').click();
  await expect(getButton(app, 'Replay the turn')).toBeVisible();
  await auditScreen(app, 'before-replay');
  await getButton(app, 'Replay the turn').click();
  await expect(getTranscript(app)).toContainText('The replay still didn’t load bills.');
  await auditScreen(app, 'replay');
  await auditDragOverlay(app, 500, 'Drop files to attach', 'drop-on-chat');
});

test('a suggestion, the editor’s search, and a skill’s dialogs', async ({ app, model }) => {
  await launchWithModel(app, model, tree);
  const { page } = app;
  await showView(app, /^Skills/);
  await editSkill(page, 'bills');
  await page.getByRole('tab', { name: 'Tests' }).click();
  model.reply(selectListedSkill);
  await getButton(app, 'Run with the model').click();
  await expect(page.getByText(/\d passed, \d failed/)).toBeVisible();
  model.reply('Writes invoices, and chases an overdue payment.', selectListedSkill);
  await getButton(app, 'Suggest a better description').click();
  await getButton(app, 'Use this description').focus();
  await auditScreen(app, 'suggestion');

  await chooseMenuItem(app, 'Skill actions', 'Rename');
  await auditPopup(app, 'dialog', 'rename');
  await app.electron.evaluate(
    ({ dialog }, filePath) => {
      dialog.showSaveDialog = async () => ({ canceled: false, filePath });
    },
    join(app.createDirectory(), 'bills.skill'),
  );
  await chooseMenuItem(app, 'Skill actions', 'Export');
  await auditPopup(app, 'dialog', 'export');

  await page.getByRole('tab', { name: 'Edit' }).click();
  await typeAtEnd(page, 'Send the invoice.');
  await getEditorText(page).press('ControlOrMeta+f');
  await page.locator('.cm-search [name=search]').pressSequentially('invoice');
  await auditScreen(app, 'editor-search');
  await getButton(app, 'Close SKILL.md').click();
  await auditPopup(app, 'dialog', 'close-unsaved');
  await page.getByRole('button', { name: '1 unsaved file' }).click();
  await auditPopup(app, 'dialog', 'unsaved-text');
  await auditDragOverlay(app, 700, 'Drop to import skills', 'drop-to-import');
});

test('a download, and a workspace whose directory is missing', async ({ app }) => {
  const hub = await startHubServer(createGgufBytes(3e6));
  try {
    hub.faults.push(stallAfter(1e6));
    const page = await app.launch({ env: { HF_ENDPOINT: hub.url } });
    await getButton(app, 'Run a model on this computer…').click();
    await page.getByRole('group', { name: 'Qwen3 4B' }).getByRole('button').click();
    await expect(page.getByRole('dialog').getByRole('progressbar')).toHaveAttribute('value', '1000000');
    await auditPopup(app, 'dialog', 'download');

    const directory = app.createDirectory(tree);
    await app.request('workspaces.open', { path: directory });
    await showView(app, /^Skills/);
    await expect(page.getByRole('tree')).toBeVisible();
    removeDirectory(directory);
    await expect(getButton(app, 'Find it…')).toBeVisible();
    await auditScreen(app, 'skills-of-missing-directory');
    await auditDragOverlay(app, 90, 'Drop a folder to open it', 'drop-to-open');
  } finally {
    await hub.close();
  }
});
