import { existsSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { App } from '../support/window/app.ts';
import {
  getButton,
  getComposer,
  expect,
  launchWithModel,
  sendMessage,
  test,
  getTranscript,
} from '../support/window/chat.ts';

const getAttachmentChips = (app: App) => app.page.locator('[data-composer]').getByRole('listitem');

async function dropOnChat(app: App, files: string[]): Promise<void> {
  const cdpSession = await app.page.context().newCDPSession(app.page);
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
    const data = { items: [], files, dragOperationsMask: 1 };
    await cdpSession.send('Input.dispatchDragEvent', { type, x: 500, y: 300, data });
  }
}

test('dropped, pasted and selected attachments persist across a chat switch; Retry keeps a rewrite', async ({
  app,
  model,
}) => {
  await launchWithModel(app, model);
  const tree = {
    'notes.txt': Buffer.from('\ufeff会议记录', 'utf16le'),
    'gbk.txt': Buffer.from([0xd6, 0xd0, 0xce, 0xc4]),
    'tool.exe': Buffer.from([0x4d, 0x5a, 0, 0]),
    'huge.log': 'a'.repeat(300_000),
    'extra.md': 'EXTRA',
  };
  const directory = app.createDirectory(tree);
  await sendMessage(app, 'Other');
  await expect(getButton(app, 'Retry')).toBeVisible();
  await dropOnChat(
    app,
    Object.keys(tree).map((name) => join(directory, name)),
  );
  await expect(getAttachmentChips(app)).toHaveText([
    /notes.txt.*TXT · 10 B/,
    /gbk.txt/,
    /tool.exe.*EXE · 4 B/,
    /huge.log.*293 KB/,
    /extra.md.*MD/,
  ]);
  truncateSync(join(directory, 'huge.log'), 501 * 1024 * 1024);
  await dropOnChat(app, [join(directory, 'notes.txt'), join(directory, 'huge.log'), directory]);
  await expect(app.page.getByRole('alert')).toContainText(/^Couldn’t attach huge.log.*500 MB.*A folder/);
  await expect(getAttachmentChips(app)).toHaveCount(5);
  for (const name of ['gbk.txt', 'huge.log']) await getButton(app, `Remove ${name}`).click();
  await getButton(app, 'Remove extra.md').click();
  const png = await app.page.screenshot({ clip: { x: 0, y: 0, width: 200, height: 120 } });
  await app.page
    .locator('input[type=file]')
    .setInputFiles({ name: 'shot.jpg', mimeType: 'image/jpeg', buffer: png });
  await expect(getAttachmentChips(app)).toHaveCount(3);
  await getComposer(app).evaluate(async (element) => {
    const canvas = new OffscreenCanvas(9000, 20);
    canvas.getContext('2d');
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([await canvas.convertToBlob()], 'wide.png'));
    element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
  });
  await expect(getAttachmentChips(app)).toHaveText([/./, /./, /./, /wide.png.*PNG/]);
  await getButton(app, 'New chat').click();
  await expect(getAttachmentChips(app)).toHaveCount(0);
  await getButton(app, 'Other').click();
  await expect(getAttachmentChips(app)).toHaveText([/notes.txt/, /tool.exe/, /shot.jpg/, /wide.png/]);

  model.reply('First', 'Second', 'Third');
  await sendMessage(app, 'Sum up');
  await expect(getTranscript(app)).toContainText('First');
  await expect(getAttachmentChips(app)).toHaveCount(0);
  await getButton(app, 'Edit and resend').last().click();
  await app.page.getByLabel('Edited text').fill('Translate');
  await getButton(app, 'Retry').click();
  await expect(getTranscript(app)).toContainText('Second');
  await expect(app.page.getByLabel('Edited text')).toHaveValue('Translate');
  await getButton(app, 'Resend').click();
  await expect(getTranscript(app)).toContainText('Third');
  for (const { raw } of model.requests.slice(1)) {
    for (const part of ['会议记录', '$CHAT_DIR/tool.exe', 'data:image/png', 'data:image/jpeg'])
      expect(raw).toContain(part);
    expect(raw).not.toContain('EXTRA');
  }
  expect(model.requests[3]?.raw).not.toContain('Sum up');
  await getButton(app, 'Copy your message').last().click();
  await expect.poll(() => app.electron.evaluate(({ clipboard }) => clipboard.readText())).toBe('Translate');

  await getTranscript(app)
    .getByRole('button', { name: /^wide.png/ })
    .last()
    .click();
  await expect(app.page.getByRole('dialog').locator('img')).toHaveJSProperty('naturalWidth', 9000);
  await app.page.keyboard.press('Escape');
  await expect(app.page.getByRole('dialog')).toHaveCount(0);

  await dropOnChat(app, [join(directory, 'extra.md')]);
  await expect(getButton(app, 'Remove extra.md')).toBeVisible();
  await app.restart();
  await getButton(app, 'Other').click();
  await expect(getAttachmentChips(app)).toHaveText([/extra.md/]);
  await getButton(app, 'Settings').click();
  await expect(app.page.getByRole('region', { name: 'Storage' })).toContainText(/\d KB/);
  await getButton(app, 'Other').click();
  await dropOnChat(app, [directory]);
  await expect(getButton(app, basename(directory))).toBeVisible();
});

test('a mention, AGENTS.md and a switch of model reach the request, and the chat is exported', async ({
  app,
  model,
}) => {
  const directory = await launchWithModel(app, model, {
    'AGENTS.md': 'HOUSE-RULES',
    'docs/to do.md': 'TODO-BODY',
  });
  await getComposer(app).pressSequentially('请看@to');
  await expect(app.page.getByRole('option')).toContainText(['docs/to do.md']);
  await getComposer(app).press('Enter');
  await expect(getComposer(app)).toHaveValue('请看@"docs/to do.md" ');
  await getComposer(app).press('Enter');
  await expect(getTranscript(app)).toContainText('Hello.');
  expect(model.requests[0]?.raw).toMatch(/HOUSE-RULES.*TODO-BODY/);

  await getButton(app, 'AGENTS.md').click();
  await expect(app.page.getByRole('dialog')).toContainText('HOUSE-RULES');
  await getButton(app, 'Close').click();
  await app.page.getByRole('switch').click();
  await expect(app.page.getByRole('switch')).not.toBeChecked();
  await app.page.getByRole('combobox', { name: 'Model' }).click();
  await app.page.getByRole('option', { name: 'other-model' }).click();
  await expect(app.page.locator('[data-model-picker]')).toHaveText('other-model');
  writeFileSync(join(directory, 'AGENTS.md'), 'HOUSE-RULES'.repeat(4000));
  model.reply('Goodbye.');
  await sendMessage(app, 'Again');
  await expect(getTranscript(app)).toContainText('Goodbye.');
  expect(model.requests[1]?.body.model).toBe('other-model');
  expect(model.requests[1]?.raw).toContain('Hello.');
  await expect(getButton(app, 'AGENTS.md not used')).toHaveAttribute('title', /limit is 32 KB/);

  const path = join(app.createDirectory(), 'chat.md');
  const saveDialog = await app.electron.evaluateHandle(({ dialog }, filePath) => {
    const state = { openCount: 0, ...Promise.withResolvers<void>() };
    dialog.showSaveDialog = async () => {
      state.openCount++;
      await state.promise;
      return { canceled: false, filePath };
    };
    return state;
  }, path);
  // While its action is pending, a button ignores activation and keeps the focus.
  const exportButton = getButton(app, 'Export as Markdown…');
  await exportButton.click();
  await expect(exportButton).toHaveAttribute('aria-disabled', 'true');
  await app.page.keyboard.press('Enter');
  await expect(exportButton).toBeFocused();
  await saveDialog.evaluate(({ resolve }) => resolve());
  await expect(app.page.getByText('Saved as')).toBeVisible();
  expect(readFileSync(path, 'utf8')).toMatch(/请看.*Hello\..*> Again.*Goodbye\./s);
  expect(await saveDialog.evaluate(({ openCount }) => openCount)).toBe(1);
});

test('each chat has its own draft, mode and run', async ({ app, model }) => {
  const directory = await launchWithModel(app, model, { 'AGENTS.md': 'Be brief.' });

  await test.step('text typed while the first message is being sent becomes the new chat’s draft', async () => {
    await getComposer(app).fill('First');
    await expect(getButton(app, 'Send')).toBeEnabled();
    // Both events are dispatched in one task, so the text is inserted before the main process can reply.
    await getComposer(app).evaluate((input) => {
      input.dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter', bubbles: true, cancelable: true }));
      // oxlint-disable-next-line typescript/no-deprecated -- Nothing else types without yielding.
      document.execCommand('insertText', false, 'Second');
    });
    await expect(getTranscript(app)).toContainText('Hello.');
    await expect(getComposer(app)).toHaveValue('Second');
    await getButton(app, 'New chat').click();
    await expect(getComposer(app)).toHaveValue('');
  });

  await test.step('chats run concurrently, each in its own mode, and a search opens one at the match', async () => {
    const createWriteReply = (path: string) => ({
      calls: [{ tool: 'write', input: { path, content: 'x' } }],
    });
    const filler = 'Filler.\n\n'.repeat(60);
    model.reply(
      createWriteReply('a.txt'),
      { text: `${filler}这是本周的菜单，请过目。\n\n${filler}`, hold: true },
      createWriteReply('b.txt'),
      'Written.',
    );
    await sendMessage(app, 'Asks');
    const reasonInput = app.page.getByRole('textbox', { name: 'Why not?' });
    await reasonInput.fill('Never mind');
    await reasonInput.press('Escape');
    await expect(reasonInput).toHaveValue('');
    await expect(reasonInput).not.toBeFocused();
    await getButton(app, 'New chat').click();
    await sendMessage(app, 'Talks');
    await expect(getTranscript(app)).toContainText('菜单');
    await getButton(app, 'New chat').click();
    await getButton(app, 'Mode: Ask first').click();
    await app.page.getByRole('menuitemradio', { name: 'Accept edits' }).click();
    await sendMessage(app, 'Writes');
    await expect(getTranscript(app)).toContainText('Written.');
    expect(['a.txt', 'b.txt'].map((name) => existsSync(join(directory, name)))).toEqual([false, true]);
    await expect(getButton(app, 'Talks Replying')).toBeVisible();
    // Escape in the reason input did not stop the first run.
    await expect(getButton(app, 'Asks Waiting for approval')).toBeVisible();
    await getButton(app, 'Mode: Accept edits').click();
    await app.page.getByRole('menuitemradio', { name: 'Read only' }).click();
    await expect(getButton(app, 'Mode: Read only')).toBeVisible();

    await app.clickMenu('find');
    await expect(app.page.getByLabel('Search chats')).toBeFocused();
    await app.page.keyboard.insertText('菜单');
    await expect(app.page.getByRole('option')).toHaveText([/Talks.*本周的菜单/]);
    await app.page.keyboard.press('Enter');
    await expect(getButton(app, 'Go to the latest message')).toBeVisible();
    await getComposer(app).fill('A box\nthat grows\nkeeps the place');
    await expect(getTranscript(app).getByText('本周的菜单')).toBeInViewport();
    await expect(getButton(app, 'Mode: Ask first')).toBeVisible();
  });
});
