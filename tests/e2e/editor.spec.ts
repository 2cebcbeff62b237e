import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, type App } from '../support/window/app.ts';
import {
  addEntry,
  answerPrompt,
  getPageButton,
  getEditorText,
  editSkill,
  getFileRow,
  getFileTab,
  getFindingList,
  saveFile,
  showSkills,
  typeAtEnd,
} from '../support/window/editor.ts';
import type { Tree } from '../support/files/tree.ts';

const MEALS =
  '---\nname: meals\ndescription: Plans meals. Use when asked for a menu.\n---\n\n# Meals\n\nPick.\n';

async function openMealsEditor(app: App, tree: Tree = {}) {
  const directory = app.createDirectory({
    'skills/meals/SKILL.md': MEALS,
    'skills/meals/notes.md': 'Notes\n',
    'skills/meals/docs/price list.md': 'Prices\n',
    ...tree,
  });
  const page = await showSkills(app, directory);
  await editSkill(page, 'meals');
  const resolvePath = (name: string) => join(directory, 'skills/meals', name);
  return { page, resolvePath, readFile: (name: string) => readFileSync(resolvePath(name), 'utf8') };
}

const getDraftCount = async (app: App) => (await app.request('drafts.list')).length;

test('the editor switches between files and skills', async ({ app }) => {
  const { page, readFile } = await openMealsEditor(app);

  await test.step('each tab keeps its text and undo history, and the menu’s Undo and Redo apply to it', async () => {
    await typeAtEnd(page, 'Shop.');
    await getFileRow(page, 'notes.md').click();
    await expect(getEditorText(page)).toHaveText('Notes');
    await typeAtEnd(page, 'More');
    await getPageButton(page, 'Save').click();
    await expect.poll(() => readFile('notes.md')).toBe('Notes\nMore');

    await getFileTab(page, 'SKILL.md, unsaved').click();
    await expect(getEditorText(page)).toContainText('Shop.');
    await expect(getEditorText(page)).toBeFocused();
    await app.clickMenu('undo');
    await expect(getFileTab(page, 'SKILL.md')).toBeVisible();
    await app.clickMenu('redo');
    await expect(getEditorText(page)).toContainText('Shop.');
    await getPageButton(page, 'Live preview').click();
    await expect(page.getByRole('region', { name: 'Live preview' })).toContainText('Pick. Shop.');

    await getPageButton(page, 'Close notes.md').click();
    await getPageButton(page, 'Close SKILL.md').click();
    await getPageButton(page, 'Discard').click();
    await expect(getEditorText(page)).toHaveText(/Pick\.$/);
    expect(await getDraftCount(app)).toBe(0);
    expect(readFile('SKILL.md')).toBe(MEALS);

    await page.getByRole('searchbox').press('End');
    await page.keyboard.type('x');
    await app.clickMenu('undo');
    await expect(page.getByRole('searchbox')).not.toHaveValue('mealsx');
  });

  await test.step('a built-in skill is read-only, and offers a copy', async () => {
    await editSkill(page, 'skill-authoring');
    await getEditorText(page).press('ControlOrMeta+Home');
    await page.keyboard.type('zzz');
    await expect(getEditorText(page)).not.toContainText('zzz');
    await expect(getPageButton(page, 'Add to the skill')).toBeHidden();
    await getPageButton(page, 'Make a copy').click();
    await expect(page.getByRole('dialog')).toBeVisible();
  });
});

test('a finding is fixed with one click, in a file that keeps its encoding', async ({ app }) => {
  const encodeUtf16 = (text: string) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  const replaceDescription = (text: string) => MEALS.replace(/Plans.*/, text);
  const description = 'Two steps: pick, shop. Use when asked for a menu.';
  const { page, resolvePath } = await openMealsEditor(app, {
    'skills/meals/SKILL.md': encodeUtf16(replaceDescription(description)),
  });
  await expect(page.locator('.cm-lintRange').filter({ hasText: 'description' })).toBeVisible();
  await expect(page.getByText(/^List entry \d+ tokens$/)).toBeVisible();
  await expect(page.getByText(/^Body \d+ tokens$/)).toBeVisible();
  const findings = getFindingList(page).getByRole('listitem');
  await findings.filter({ hasNotText: 'UTF-16' }).getByRole('button', { name: 'Fix', exact: true }).click();
  await expect(findings).toHaveText([/UTF-16/]);
  await saveFile(page);
  expect(readFileSync(resolvePath('SKILL.md'))).toEqual(encodeUtf16(replaceDescription(`"${description}"`)));
});

test('text is completed, saved and merged', async ({ app }) => {
  const { page, resolvePath, readFile } = await openMealsEditor(app);
  async function resetSkillFile() {
    writeFileSync(resolvePath('SKILL.md'), MEALS);
    await expect(getEditorText(page)).toHaveText(/Pick\.$/);
  }

  await test.step('frontmatter keys and links to the skill’s files are completed', async () => {
    await getEditorText(page).press('ControlOrMeta+Home');
    await page.keyboard.press('End');
    await page.keyboard.type('\nlic');
    await page.getByRole('option', { name: /^license/ }).click();
    await page.keyboard.type('MIT');
    await typeAtEnd(page, '[Prices]');
    await page.keyboard.type('(pri');
    await page.getByRole('option', { name: 'docs/price list.md' }).click();
    await saveFile(page);
    expect(readFile('SKILL.md')).toBe(
      `${MEALS.replace('\n', '\nlicense: MIT\n')}[Prices](docs/price%20list.md)`,
    );
  });

  await test.step('a full disk leaves the file intact and the text in the editor', async () => {
    await resetSkillFile();
    await app.electron.evaluate(async () => {
      // The debugger may have interrupted the app at any point.
      await new Promise(setImmediate);
      const fs = process.getBuiltinModule('node:fs');
      const { writeFileSync: originalWrite } = fs;
      let remainingFailures = 1;
      fs.writeFileSync = (file, ...rest) => {
        if (String(file).includes('meals') && remainingFailures-- > 0)
          throw Object.assign(new Error('full'), { code: 'ENOSPC' });
        originalWrite(file, ...rest);
      };
      process.getBuiltinModule('node:module').syncBuiltinESMExports();
    });
    await typeAtEnd(page, 'Shop.');
    await page.keyboard.press('ControlOrMeta+s');
    await expect(page.getByRole('alert')).toContainText('(ENOSPC). Your text is still here.');
    expect(readFile('SKILL.md')).toBe(MEALS);
    await saveFile(page);
    expect(readFile('SKILL.md')).toBe(`${MEALS}Shop.`);
    await expect(page.getByRole('alert')).toBeHidden();
  });

  await test.step('a change on disk reloads a clean editor, and is merged with unsaved text', async () => {
    await resetSkillFile();
    writeFileSync(resolvePath('SKILL.md'), MEALS.replace('# Meals', '# Menus'));
    await expect(getEditorText(page)).toContainText('# Menus');
    await expect(getPageButton(page, 'Save')).toBeDisabled();

    await typeAtEnd(page, 'Shop.');
    const externalText = MEALS.replace('# Meals', '# Dinners');
    writeFileSync(resolvePath('SKILL.md'), externalText);
    await expect(page.getByText('This file changed on disk')).toBeVisible();
    await page.keyboard.press('ControlOrMeta+s');
    await getPageButton(page, 'Keep both').click();
    expect(readFile('SKILL.md')).toBe(externalText);
    await saveFile(page);
    expect(readFile('SKILL.md')).toBe(`${externalText}Shop.`);

    await typeAtEnd(page, '\nMine.');
    writeFileSync(resolvePath('SKILL.md'), `${externalText}Shop.\nTheirs.`);
    await getPageButton(page, 'Keep both').click();
    await saveFile(page);
    expect(readFile('SKILL.md')).toBe(`${externalText}Shop.\nMine.\nTheirs.`);

    await typeAtEnd(page, ' Edited.');
    writeFileSync(resolvePath('SKILL.md'), `${externalText}Shop.\nMine.\nReplaced.`);
    await expect(getPageButton(page, 'Mine')).toBeVisible();
    await expect(getPageButton(page, 'Keep both')).toBeHidden();
    await getPageButton(page, 'Disk’s').click();
    await expect(page.getByText('This file changed on disk')).toBeHidden();
    await expect(getEditorText(page)).toHaveText(/Mine\.Replaced\.$/);
    await expect(getEditorText(page)).toBeFocused();
    await page.keyboard.press('ControlOrMeta+z');
    await expect(getEditorText(page)).toHaveText(/Theirs\. Edited\.$/);
  });
});

test('a draft survives a kill, a quit, and the deletion of its file or skill', async ({ app }) => {
  const firstLaunch = await openMealsEditor(app);
  const { resolvePath, readFile } = firstLaunch;
  await getFileRow(firstLaunch.page, 'notes.md').click();
  await expect(getEditorText(firstLaunch.page)).toHaveText('Notes');
  await typeAtEnd(firstLaunch.page, 'Before the kill.');
  const { activeWorkspaceId: workspaceId } = (await app.request('app.state')).settings;
  await expect
    .poll(() => app.request('drafts.find', { workspaceId, path: resolvePath('notes.md') }))
    .toMatchObject({ draft: { text: 'Notes\nBefore the kill.' } });
  await app.kill();
  rmSync(resolvePath('notes.md'));

  let page = await showSkills(app);
  await getPageButton(page, '1 unsaved file').click();
  await getPageButton(page, 'Open').click();
  await expect(getEditorText(page)).toContainText('Before the kill.');
  await expect(page.getByText('This file isn’t on disk now.')).toBeVisible();
  await saveFile(page);
  expect(readFile('notes.md')).toBe('Notes\nBefore the kill.');

  await typeAtEnd(page, ' Before the quit.');
  await app.quit();
  rmSync(resolvePath('.'), { recursive: true });
  page = await showSkills(app);
  await getPageButton(page, '1 unsaved file').click();
  await getPageButton(page, 'Show the text').click();
  await expect(page.getByRole('dialog')).toContainText('Before the kill. Before the quit.');
});

test('a skill’s files are managed in the editor', async ({ app }) => {
  const { page, resolvePath, readFile } = await openMealsEditor(app, {
    'skills/meals/SKILL.md': MEALS + 'Stir.\n\n'.repeat(200),
  });

  await test.step('files are created, renamed, moved and deleted, and their drafts move with them', async () => {
    await app.disableToastTimeout();
    await addEntry(page, 'New folder', 'scripts');
    await getFileRow(page, 'scripts').click();
    await page.keyboard.press('Delete');
    await expect(getFileRow(page, 'scripts')).toBeHidden();
    await getPageButton(page, 'Undo').click();
    await expect(getFileRow(page, 'scripts')).toBeVisible();
    await getFileRow(page, 'notes.md').click();
    await addEntry(page, 'New file', 'shop.py');
    await expect(getFileTab(page, 'shop.py')).toBeVisible();
    await typeAtEnd(page, 'print(1)');

    await getFileRow(page, 'shop.py').click();
    await page.keyboard.press('F2');
    await answerPrompt(page, 'buy.py');
    await expect(getFileTab(page, 'buy.py, unsaved')).toBeVisible();

    await getFileRow(page, 'buy.py').click({ button: 'right' });
    await page.getByRole('menuitem', { name: 'Move' }).click();
    await page.getByLabel('To the folder').selectOption('meals/docs/');
    await getPageButton(page, 'Move').click();
    await expect(getFileRow(page, 'buy.py')).toHaveAttribute('aria-level', '2');
    await getFileRow(page, 'buy.py').dragTo(getFileRow(page, 'scripts'));
    await expect
      .poll(() => app.request('drafts.list'))
      .toMatchObject([{ path: resolvePath('scripts/buy.py') }]);
    await expect(getFileRow(page, 'scripts')).toHaveAttribute('aria-expanded', 'true');

    await getPageButton(page, 'Actions for buy.py').click();
    await page.getByRole('menuitem', { name: 'Delete' }).click();
    await expect(getFileRow(page, 'buy.py')).toBeHidden();
    expect(existsSync(resolvePath('scripts/buy.py'))).toBe(false);
    writeFileSync(resolvePath('scripts/buy.py'), 'Another');
    await getPageButton(page, 'Undo').click();
    await expect(page.getByRole('dialog')).toContainText('Replace “buy.py”?');
    expect(readFile('scripts/buy.py')).toBe('Another');
    await getPageButton(page, 'Replace').click();
    await expect.poll(() => readFile('scripts/buy.py')).toBe('');
    await getFileRow(page, 'buy.py').click();
    await expect(getEditorText(page)).toHaveText('print(1)');
    await saveFile(page);
    expect(readFile('scripts/buy.py')).toBe('print(1)');
  });

  await test.step('a long file keeps its scroll position after a tab switch', async () => {
    await getFileTab(page, 'SKILL.md').click();
    await expect(getEditorText(page)).toContainText('name: meals');
    await typeAtEnd(page, 'Serve.');
    const lastLine = getEditorText(page).getByText('Serve.');
    await expect(lastLine).toBeInViewport();
    await page.getByRole('tab', { name: 'History' }).click();
    await page.getByRole('tab', { name: 'Edit' }).click();
    await expect(lastLine).toBeInViewport();
  });
});
