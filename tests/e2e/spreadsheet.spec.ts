import { lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { requireCommand, requireSandbox } from '../support/files/prerequisites.ts';
import { readSample } from '../support/files/samples.ts';
import { createSkillFile } from '../support/files/tree.ts';
import { expect, getTranscript, launchWithModel, sendMessage, test } from '../support/window/chat.ts';
import { createToolCall, expandSteps, getStepGroups, getToolCards } from '../support/window/tool-cards.ts';

const SKILL_ID = 'workspace/skills/xlsx';
const COMMAND = 'node "$SKILL_DIR/scripts/summarise.mjs" "$CHAT_DIR/销售 Q1.xlsx"';

/** Returns the mode, modification time and content of `directory` and of every entry under it. */
const snapshotDirectory = (directory: string) =>
  ['.', ...readdirSync(directory, { recursive: true, encoding: 'utf8' }).toSorted()].map((name) => {
    const stats = lstatSync(join(directory, name));
    const content = stats.isFile() ? readFileSync(join(directory, name)) : undefined;
    return { name, mode: stats.mode, mtimeMs: stats.mtimeMs, content };
  });

test('a skill turns an attached workbook into a summary and a chart, in the sandbox, with no approval', async ({
  app,
  model,
}) => {
  await requireSandbox();
  requireCommand('node');
  const workspace = await launchWithModel(app, model, {
    'README.md': '# Bakery\n',
    'skills/xlsx/SKILL.md': createSkillFile('xlsx', 'Summarises a spreadsheet.', `Run ${COMMAND}\n`),
    'skills/xlsx/scripts/summarise.mjs': readSample('summarise-sales.js'),
  });
  const attachmentDirectory = app.createDirectory({ '销售 Q1.xlsx': readSample('sales.xlsx') });
  const initialSnapshot = snapshotDirectory(workspace);
  const transcript = getTranscript(app);

  await app.page.locator('input[type=file]').setInputFiles(join(attachmentDirectory, '销售 Q1.xlsx'));
  await expect(app.page.locator('[data-composer]').getByRole('listitem')).toContainText('XLSX');
  model.reply(
    { calls: [createToolCall('skill', { id: SKILL_ID })] },
    { calls: [createToolCall('shell', { command: COMMAND, skill: SKILL_ID })] },
    'One region made a loss.',
  );
  await sendMessage(app, 'Summarise this spreadsheet with a chart');

  await test.step('the turn ends without an approval, and its steps collapse into one line', async () => {
    // The test answers no approval, so one would block the turn.
    await expect(getStepGroups(app)).toHaveText(/^Used xlsx · 2 steps( · [\d mins]+)?$/);
    await expect(transcript).toContainText('One region made a loss.');
    await expect(transcript.locator('[data-tool]')).toHaveCount(0);
    expect(model.requests[0]?.raw).toContain('$CHAT_DIR/销售 Q1.xlsx');
    expect(model.requests.at(-1)?.raw).toContain('Summarised 2 regions.');
  });

  await test.step('the chart is decoded, and the workbook has values computed from the attachment', async () => {
    await expect(transcript.locator('[data-file]')).toHaveText([/^chart\.png/, /^summary\.xlsx/]);
    const chart = transcript.getByRole('img', { name: 'chart.png' });
    await expect(chart).toBeInViewport();
    const getDecodedSize = async (image: HTMLImageElement) => {
      await image.decode();
      return [image.naturalWidth, image.naturalHeight];
    };
    expect(await chart.evaluate(getDecodedSize)).toEqual([480, 300]);

    await transcript
      .getByRole('group', { name: 'summary.xlsx' })
      .getByRole('button', { name: 'Preview' })
      .click();
    const dialog = app.page.getByRole('dialog', { name: 'summary.xlsx' });
    await expect(dialog.getByRole('cell')).toContainText([
      'North',
      '1234.5',
      '华东地区',
      '-98765.432',
      'Total',
      '-97530.932',
    ]);
    await app.page.keyboard.press('Escape');
    await expandSteps(app);
    await expect(getToolCards(app, 'shell')).toContainText('summarise.mjs');
  });

  await test.step('a file that is deleted during its preview is marked in the chat', async () => {
    await transcript.getByRole('button', { name: 'Preview chart.png' }).click();
    const dialog = app.page.getByRole('dialog', { name: 'chart.png' });
    await expect(dialog.getByRole('img', { name: 'chart.png' })).toBeVisible();
    const [chatId = ''] = readdirSync(join(app.data, 'chats')).filter((name) => /^[\da-f-]{36}$/.test(name));
    rmSync(join(app.data, 'chats', chatId, 'chart.png'));
    await expect(dialog).toContainText('chart.png no longer exists');
    await app.page.keyboard.press('Escape');
    await expect(transcript.locator('[data-file$="chart.png"]')).toContainText('No longer there');
  });

  expect(snapshotDirectory(workspace)).toEqual(initialSnapshot);
});
