import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from '@playwright/test';
import {
  getStepGroups,
  getApprovalCard,
  createToolCall,
  PYTHON_SKILL,
  pythonProject,
} from '../support/window/tool-cards.ts';
import { getButton, getComposer, expect, test, getTranscript } from '../support/window/chat.ts';
import { getEditorText } from '../support/window/editor.ts';

const MAX_TAB_PRESSES = 40;

/** Presses `key` until `target` has focus, at most `MAX_TAB_PRESSES` times. */
async function focusByKeyboard(target: Locator, key: 'Tab' | 'Shift+Tab' = 'Tab'): Promise<void> {
  await expect(target).toBeVisible();
  for (let pressCount = 0; pressCount < MAX_TAB_PRESSES; pressCount++) {
    if (await target.evaluate((element) => element === document.activeElement)) break;
    await target.page().keyboard.press(key);
  }
  await expect(target).toBeFocused();
}

async function activateByKeyboard(target: Locator, key?: 'Shift+Tab'): Promise<void> {
  await focusByKeyboard(target, key);
  await target.page().keyboard.press('Enter');
}

test('from an empty home directory to a skill that is used and edited, by keyboard alone', async ({
  app,
  model,
}) => {
  const directory = app.createDirectory(pythonProject);
  const readFile = (path: string) => readFileSync(join(directory, path), 'utf8');
  const page = await app.launch();
  const { keyboard } = page;
  const navigateTo = (name: RegExp) =>
    activateByKeyboard(page.getByRole('navigation').getByRole('button', { name }), 'Shift+Tab');

  await test.step('open a directory and enable its skills', async () => {
    await app.stubOpenDialog(directory);
    await activateByKeyboard(getButton(app, 'Open a folder…'));
    await activateByKeyboard(getButton(app, 'Review'), 'Shift+Tab');
    await focusByKeyboard(page.getByRole('tree'));
    for (const key of ['End', 'ArrowLeft', 'Space']) await keyboard.press(key);
    await expect(page.getByRole('treeitem', { name: 'skills', exact: true })).toBeChecked();
    await expect(
      page.getByRole('treeitem', { name: 'python-developer', exact: true }),
    ).toHaveAccessibleDescription('Checks and fixes Python code.');
  });

  await test.step('connect a model', async () => {
    const dialog = page.getByRole('dialog');
    await navigateTo(/^Chats/);
    await activateByKeyboard(getButton(app, 'Pick a model'), 'Shift+Tab');
    await expect(dialog.getByLabel('Provider')).toBeFocused();
    await keyboard.type('Ollama');
    await focusByKeyboard(dialog.getByLabel('Address'));
    await keyboard.insertText(model.url);
    await focusByKeyboard(dialog.getByRole('combobox', { name: 'Model' }));
    await keyboard.type('test-model');
    await activateByKeyboard(getButton(app, 'Save'));
    await expect(getComposer(app)).toBeFocused();
  });

  await test.step('send a message and approve an edit', async () => {
    const edit = createToolCall('edit', { path: 'src/shop.py', old: '== None', new: 'is None' });
    model.reply({ load: [PYTHON_SKILL] }, { calls: [edit] }, 'Fixed.');
    await keyboard.type('Fix it');
    await keyboard.press('Enter');
    await expect(getApprovalCard(app)).toContainText('is None');
    await activateByKeyboard(getButton(app, 'Allow once'), 'Shift+Tab');
    await expect(getTranscript(app)).toContainText('Fixed.');
    await expect(getComposer(app)).toBeFocused();
    expect(readFile('src/shop.py')).toContain('is None');
  });

  await test.step('open the skill from its card, edit it, and leave the editor', async () => {
    await activateByKeyboard(getStepGroups(app), 'Shift+Tab');
    await expect(getStepGroups(app)).toBeFocused();
    await activateByKeyboard(getTranscript(app).getByRole('button', { name: /Loaded skill/ }));
    await focusByKeyboard(page.getByRole('tab', { name: 'Preview' }));
    await keyboard.press('ArrowLeft');
    await focusByKeyboard(getEditorText(page));
    await keyboard.press('ControlOrMeta+End');
    await keyboard.type('Say what changed.');
    await keyboard.press('ControlOrMeta+s');
    await expect.poll(() => readFile('skills/python-developer/SKILL.md')).toMatch(/Say what changed\.$/);
    // Tab indents unless Escape precedes it. A pending completion may consume the first Escape.
    for (const key of ['Escape', 'Escape', 'Shift+Tab']) await keyboard.press(key);
    await expect(getEditorText(page)).not.toBeFocused();
    await navigateTo(/^Chats/);
    await expect(getTranscript(app)).toContainText('Fixed.');
  });
});
