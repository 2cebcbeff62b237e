import { join } from 'node:path';
import type { App } from '../support/window/app.ts';
import { findFilesContaining } from '../support/files/byte-search.ts';
import {
  getButton,
  getComposer,
  expect,
  launchWithModel,
  sendMessage,
  test,
} from '../support/window/chat.ts';
import { createSkillFile, writeTree } from '../support/files/tree.ts';

const MARKER = 'zebracorn';

const attachFile = (app: App, name: string, buffer: Buffer) =>
  app.page.locator('input[type=file]').setInputFiles({ name, mimeType: 'text/plain', buffer });

async function chooseChatAction(app: App, name: string): Promise<void> {
  await app.page.locator('[data-chat-item]').getByRole('button').first().click({ button: 'right' });
  await app.page.getByRole('menuitem', { name }).click();
}

test('a deleted chat is restored with its draft, and Erase now leaves no bytes of it', async ({
  app,
  model,
}) => {
  await launchWithModel(app, model);
  await sendMessage(app, `About ${MARKER}`);
  await expect(getButton(app, 'Retry')).toBeVisible();
  await getComposer(app).fill(`Draft ${MARKER}`);
  await attachFile(app, 'notes.txt', Buffer.from(MARKER));
  await expect(app.page.locator('[data-composer]').getByText('notes.txt')).toBeVisible();
  await chooseChatAction(app, 'Delete');
  await expect(getButton(app, 'Undo')).toBeVisible();
  await app.restart();

  const getDeletedDataSection = () => app.page.getByRole('region', { name: 'Deleted data' });
  await getButton(app, 'Settings').click();
  await getDeletedDataSection().getByRole('button', { name: 'Restore' }).click();
  await app.page.locator('[data-chat-item]').getByRole('button').first().click();
  await expect(getComposer(app)).toHaveValue(`Draft ${MARKER}`);

  await chooseChatAction(app, 'Delete');
  await getButton(app, 'Settings').click();
  await getDeletedDataSection().getByRole('button', { name: 'Erase now…' }).click();
  await getButton(app, 'Cancel').click();
  expect(findFilesContaining(app.data, MARKER)).not.toEqual([]);
  await getDeletedDataSection().getByRole('button', { name: 'Erase now…' }).click();
  await getButton(app, 'Erase').click();
  await expect(app.page.getByText('Erased.', { exact: true }).first()).toBeVisible();
  await expect(getDeletedDataSection()).toContainText('Nothing is waiting');
  await app.quit();
  expect(findFilesContaining(app.data, MARKER)).toEqual([]);
});

test('drafts in the browser storage of 0.1.0 are imported, and that storage is removed', async ({
  app,
  model,
}) => {
  await launchWithModel(app, model);
  await sendMessage(app, 'Hello');
  await expect(getButton(app, 'Retry')).toBeVisible();
  const workspaceId = (await app.request('app.state')).settings.activeWorkspaceId;
  const [{ id: chatId }] = await app.request('chats.list', { workspaceId });
  await app.page.evaluate(
    async ([key, text]) => {
      localStorage.setItem(
        'drafts',
        JSON.stringify({ state: { [key]: text, 'purged-chat': text }, version: 0 }),
      );
      const openRequest = indexedDB.open('drafts');
      openRequest.addEventListener('upgradeneeded', () =>
        openRequest.result
          .createObjectStore('attachments', { keyPath: 'key' })
          .put({ key, files: [{ kind: 'text', name: 'legacy.txt', text }] }),
      );
      await new Promise((resolve) => openRequest.addEventListener('success', resolve));
    },
    [chatId, MARKER],
  );
  await app.restart();
  await app.page.locator('[data-chat-item]').getByRole('button').first().click();
  await expect(getComposer(app)).toHaveValue(MARKER);
  await expect(app.page.locator('[data-composer]').getByText('legacy.txt')).toBeVisible();
  await expect.poll(() => app.page.evaluate(() => localStorage.getItem('drafts'))).toBeNull();

  await chooseChatAction(app, 'Erase now…');
  await getButton(app, 'Erase').click();
  await expect(app.page.getByText('Erased.', { exact: true }).first()).toBeVisible();
  await app.restart();
  await app.quit();
  expect(findFilesContaining(app.data, MARKER)).toEqual([]);
});

test('a SKILL.md in Downloads is offered for import, and a large PDF is attached', async ({ app, model }) => {
  await launchWithModel(app, model);
  await attachFile(app, 'report.pdf', Buffer.from(`%PDF-1.7\n%\xe2\xe3\n${'x'.repeat(300_000)}`, 'latin1'));
  await expect(app.page.getByText('PDF · 293 KB')).toBeVisible();

  writeTree(join(app.home, 'Downloads'), { 'SKILL.md': createSkillFile('quilt'), 'tax.txt': 'Private' });
  await app.request('workspaces.open', { path: app.home });
  await app.page
    .getByRole('button', { name: /^Skills/ })
    .first()
    .click();
  await app.page.getByRole('button', { name: /1 problem/ }).click();
  await getButton(app, 'Import the file…').click();
  await expect(app.page.getByRole('dialog')).toContainText('quilt');
  await expect(app.page.getByRole('dialog')).not.toContainText('tax.txt');
});
