import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Notification } from 'electron';
import type { App } from '../support/window/app.ts';
import {
  getButton,
  chooseModel,
  getComposer,
  expect,
  launchWithModel,
  sendMessage,
  startNewChat,
  test,
  getTranscript,
} from '../support/window/chat.ts';
import { createSkillFile } from '../support/files/tree.ts';

const sampleTree = {
  'skills/meals/SKILL.md': createSkillFile('meals', 'Use when planning dinners.', 'MEALS-BODY\n'),
  'skills/meals/pantry.md': 'Rice\n',
  'skills/wine/SKILL.md': createSkillFile('wine', 'Use when choosing a bottle.', 'WINE-BODY\n'),
};

const getMenuItem = (app: App, name: string) => app.page.getByRole('menuitem', { name });
const getTreeRow = (app: App, name: string) => app.page.getByRole('treeitem', { name, exact: true });
const getActiveWorkspaceId = async (app: App) =>
  (await app.request('app.state')).settings.activeWorkspaceId ?? 0;

async function searchPalette(app: App, query: string) {
  await app.clickMenu('palette');
  const input = app.page.getByRole('dialog').getByRole('combobox');
  await expect(input).toBeFocused();
  await input.fill(query);
  return input;
}

async function selectPaletteResult(app: App, query: string) {
  const input = await searchPalette(app, query);
  await input.press('Enter');
  await expect(app.page.locator('[data-command-palette]')).toBeHidden();
}

/** Returns the item labels of the open menu, and closes it. */
async function readMenuItems(app: App) {
  const items = app.page.getByRole('menuitem');
  await expect(items.first()).toBeVisible();
  const names = await items.allInnerTexts();
  await app.page.keyboard.press('Escape');
  await expect(items).toHaveCount(0);
  return names;
}

test('commands are available from context menus and the palette', async ({ app, model }) => {
  const directory = await launchWithModel(app, model, sampleTree);
  const { page } = app;

  await test.step('text fields and selected text have a native context menu', async () => {
    const menus = await app.electron.evaluateHandle(({ Menu }) => {
      const menuLabels: string[][] = [];
      Menu.prototype.popup = function () {
        menuLabels.push(this.items.map(({ label }) => label));
      };
      return menuLabels;
    });
    model.reply('**Noted**');
    await sendMessage(app, 'Supper');
    await getComposer(app).click({ button: 'right' });
    await getTranscript(app).locator('strong').dblclick();
    await getTranscript(app).locator('strong').click({ button: 'right' });
    await expect.poll(() => menus.jsonValue()).toEqual([['Cut', 'Copy', 'Paste', 'Select All'], ['Copy']]);
  });

  await test.step('context menus match the “…” menus, and reveal by id', async () => {
    const revealedPaths = await app.electron.evaluateHandle(({ shell }) => {
      const paths: string[] = [];
      shell.showItemInFolder = (path) => void paths.push(path);
      return paths;
    });
    async function expectReveal(path: string) {
      await getMenuItem(app, 'Reveal in file manager').click();
      await expect
        .poll(() => revealedPaths.evaluate((paths) => paths.splice(0)))
        .toEqual([join(directory, path)]);
      await expect(page.getByRole('menu')).toBeHidden();
    }

    await getButton(app, 'Supper').click({ button: 'right' });
    const chatItems = await readMenuItems(app);
    await page.locator('[data-chat-item]').getByRole('button').last().click();
    expect(await readMenuItems(app)).toEqual(chatItems);
    await getButton(app, 'Supper').press('ContextMenu');
    expect(await readMenuItems(app)).toEqual(chatItems);

    await page.locator('[data-workspace-switcher]').click();
    await expectReveal('');

    await app.clickMenu('show-skills');
    await getTreeRow(app, 'meals').click();
    await page.locator('[data-skill-header] [aria-haspopup=menu]').click();
    const skillItems = await readMenuItems(app);
    await page.getByRole('tree').first().press('Shift+F10');
    expect(await readMenuItems(app)).toEqual(skillItems);

    await getTreeRow(app, 'wine').click({ button: 'right' });
    await expectReveal('skills/wine');
    await expect(page.getByText('MEALS-BODY')).toBeVisible();
    await getTreeRow(app, 'skills').click({ button: 'right' });
    await expectReveal('skills');
    await getTreeRow(app, 'pantry.md').click();
    await page.keyboard.press('ContextMenu');
    await expectReveal('skills/meals/pantry.md');

    const workspaceId = await getActiveWorkspaceId(app);
    for (const kind of ['root', 'entry']) {
      for (const id of [app.home, 'workspace/skills/meals/../../..', 'workspace/skills/meals/gone.md']) {
        expect(await app.send('app.reveal', { workspaceId, target: { kind, id } })).toMatchObject({
          ok: false,
        });
      }
    }
    expect(await revealedPaths.jsonValue()).toEqual([]);
  });

  await test.step('the palette runs commands, and finds skills, chats and workspaces', async () => {
    await app.clickMenu('show-chats');
    await startNewChat(app);
    const firstWorkspaceId = await getActiveWorkspaceId(app);
    model.reply('Noted.');
    await sendMessage(app, 'Zebra crossing');
    await expect(getTranscript(app)).toContainText('Noted.');

    const input = await searchPalette(app, '');
    await expect(page.getByRole('option', { name: 'New Skill…' })).toContainText(/Ctrl\+Shift\+N|⇧⌘N/);
    await input.press('ArrowDown');
    await input.press('Enter');
    await expect(page.getByRole('dialog').getByLabel('Name', { exact: true })).toBeFocused();
    await page.keyboard.press('Escape');

    await selectPaletteResult(app, 'dinner');
    await expect(page.getByText('MEALS-BODY')).toBeVisible();
    await expect(page.getByRole('tree', { name: 'Skills by root' })).toBeFocused();
    await selectPaletteResult(app, 'zebra');
    await expect(getTranscript(app)).toContainText('Noted.');
    await expect(getComposer(app)).toBeFocused();

    await app.request('settings.update', { theme: 'light' });
    await selectPaletteResult(app, 'dark theme');
    await expect.poll(async () => (await app.request('app.state')).settings.theme).toBe('dark');

    await searchPalette(app, 'qqqq');
    await expect(page.getByText('Nothing matches.')).toBeVisible();
    await page.keyboard.press('Escape');
    await expect(getComposer(app)).toBeFocused();

    await app.request('workspaces.open', { path: app.createDirectory() });
    const { workspaces } = await app.request('app.state');
    await searchPalette(app, workspaces.find(({ id }) => id === firstWorkspaceId)?.name ?? '');
    await page.getByRole('group', { name: 'Workspaces' }).getByRole('option').click();
    await expect.poll(() => getActiveWorkspaceId(app)).toBe(firstWorkspaceId);
    await expect(getTranscript(app)).toContainText('Noted.');
    await expect(getComposer(app)).toBeFocused();

    await app.request('settings.update', { language: 'zh' });
    await selectPaletteResult(app, '问题');
    await expect(page.locator('[data-problems-toggle]')).toHaveAttribute('aria-pressed', 'true');
    await expect(page.locator('main :focus')).toBeVisible();
  });
});

test('a background chat that needs approval shows a notification, which opens the chat', async ({
  app,
  model,
}) => {
  await launchWithModel(app, model);
  const { page } = app;
  const desktop = await app.electron.evaluateHandle(({ Notification: NativeNotification, BrowserWindow }) => {
    const state = { focused: true, notifications: new Set<Notification>() };
    NativeNotification.isSupported = () => true;
    NativeNotification.prototype.show = function () {
      state.notifications.add(this);
    };
    NativeNotification.prototype.close = function () {
      state.notifications.delete(this);
    };
    BrowserWindow.getFocusedWindow = () => (state.focused && BrowserWindow.getAllWindows()[0]) || null;
    return state;
  });
  const getNotificationBodies = () =>
    desktop.evaluate((state) => [...state.notifications].map(({ body }) => body));
  const toast = page.getByText('“Write it down” needs your approval.');
  const allowButton = page.getByRole('button', { name: /Allow once/ });
  const steps = ['a', 'b', 'c', 'd'].map((path) => ({ path, ...Promise.withResolvers<void>() }));
  model.reply(
    ...steps.map(({ path, promise }) => ({
      calls: [{ tool: 'write', input: { path, content: 'x' } }],
      hold: promise,
    })),
    'All written.',
  );
  const releaseNextCall = () => steps.shift()?.resolve();

  await sendMessage(app, 'Write it down');
  await expect(getButton(app, 'Stop')).toBeVisible();
  await getActiveWorkspaceId(app);
  releaseNextCall();
  await expect(allowButton).toBeVisible();
  expect(await getNotificationBodies()).toEqual([]);
  await allowButton.click();

  await desktop.evaluate((state) => void (state.focused = false));
  releaseNextCall();
  await expect.poll(getNotificationBodies).toEqual(['Write it down']);
  await expect(toast).toBeHidden();
  await allowButton.click();
  await expect.poll(getNotificationBodies).toEqual([]);
  await desktop.evaluate((state) => void (state.focused = true));

  await getButton(app, 'Settings').click();
  releaseNextCall();
  await expect(toast).toBeVisible();
  await getButton(app, 'Open chat').click();
  await allowButton.click();
  await expect(toast).toBeHidden();

  await app.request('workspaces.open', { path: app.createDirectory() });
  releaseNextCall();
  await expect(toast).toBeVisible();
  await desktop.evaluate((state) =>
    state.notifications.forEach((notification) => notification.emit('click')),
  );
  await allowButton.click();
  await expect(getTranscript(app)).toContainText('All written.');
  await expect(toast).toBeHidden();
  expect(await getNotificationBodies()).toEqual([]);

  const [{ id: chatId }] = await app.request('chats.list', { workspaceId: await getActiveWorkspaceId(app) });
  await getButton(app, 'Settings').click();
  await expect(getComposer(app)).toBeHidden();
  model.reply({ fail: 'wrong-key' });
  await app.request('chats.send', { chatId, text: 'Again' });
  const failureMark = page.getByRole('navigation').getByRole('img', { name: 'Failed' });
  await expect(failureMark).toBeVisible();
  await expect.poll(getNotificationBodies).toEqual(['Write it down']);
  await getButton(app, 'Open chat').click();
  await expect(failureMark).toBeHidden();
  expect(await getNotificationBodies()).toEqual([]);
});

test('the sample opens with enabled skills and no findings, and is never overwritten', async ({
  app,
  model,
}) => {
  await app.launch();
  await getButton(app, 'Try a sample').click();
  await expect(app.page.getByText('3 of 3 skills in this folder are on.')).toBeVisible();
  const workspaceId = await getActiveWorkspaceId(app);
  expect((await app.request('library.get', { workspaceId })).problems).toEqual([]);
  expect(await app.request('lint.workspace', { workspaceId })).toEqual([]);

  await chooseModel(app, model);
  await getButton(app, 'How did sales go this week?').click();
  await expect(getComposer(app)).toHaveValue(/^How did sales go/);
  await expect(getComposer(app)).toBeFocused();

  const salesPath = join(app.data, 'Sample/sales.csv');
  writeFileSync(salesPath, 'mine');
  await app.request('library.setEnablement', {
    workspaceId,
    kind: 'root',
    ids: ['workspace/skills'],
    enabled: false,
  });
  await app.request('workspaces.open', { path: app.createDirectory() });
  await expect(app.page.getByRole('group', { name: 'Example requests' })).toBeHidden();
  await app.clickMenu('open-sample');
  await expect(app.page.getByText('Found 3 skills')).toBeVisible();
  expect(readFileSync(salesPath, 'utf8')).toBe('mine');
});
