import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/window/app.ts';
import { readConnections, watchSockets } from '../support/window/connections.ts';
import {
  addEntry,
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

const readDirectoryContents = (directory: string) =>
  Object.fromEntries(
    readdirSync(directory, { recursive: true, encoding: 'utf8' })
      .filter((name) => statSync(join(directory, name)).isFile())
      .map((name) => [name, readFileSync(join(directory, name))]),
  );

test('a skill is created, edited, exported and imported without a model or a network connection', async ({
  app,
}) => {
  const workspace = app.createDirectory();
  const directory = join(workspace, 'skills/meals');
  const file = join(directory, 'SKILL.md');
  const archive = join(app.createDirectory(), 'meals.skill');
  const readSkillFile = () => readFileSync(file, 'utf8');
  const netLog = join(app.createDirectory(), 'net.json');
  const page = await showSkills(app, workspace, [`--log-net-log=${netLog}`]);
  const getSockets = await watchSockets(app);
  const dialog = page.getByRole('dialog');
  async function chooseMenuItem(menu: string, item: string) {
    await getPageButton(page, menu).click();
    await page.getByRole('menuitem', { name: item }).click();
  }
  expect((await app.request('app.state')).providers).toEqual([]);

  await test.step('create the skill', async () => {
    await chooseMenuItem('Add a skill', 'New skill');
    await dialog.getByLabel('Name', { exact: true }).fill('meals');
    await dialog.getByLabel('Description').fill('Plans meals. Use when asked for a menu.');
    await dialog.getByLabel('Where').selectOption('workspace/skills');
    await getPageButton(page, 'Create').click();
    await expect(getEditorText(page)).toContainText('name: meals');
    await expect(getEditorText(page)).toBeFocused();
    await expect(page.getByText('No findings')).toBeVisible();
  });

  await test.step('fix a finding', async () => {
    await getEditorText(page).press('ControlOrMeta+a');
    await page.keyboard.insertText(
      '---\nname: meals\ndescription: Two steps: pick, shop. Use when asked for a menu.\n---\n\n# Meals\n\nPick.\n',
    );
    await getFindingList(page).getByRole('button', { name: 'Fix', exact: true }).click();
    await expect(page.getByText('No findings')).toBeVisible();
    await saveFile(page);
    expect(readSkillFile()).toContain('description: "Two steps: pick, shop. Use when asked for a menu."\n');
  });

  await test.step('add a nested skill', async () => {
    await addEntry(page, 'New nested skill', 'desserts');
    await expect(getEditorText(page)).toContainText('name: desserts');
    await expect(getFileRow(page, 'desserts')).toBeVisible();
    await typeAtEnd(page, '甜点。\n');
    await saveFile(page);
  });
  const contentsBeforeMerge = readDirectoryContents(directory);

  await test.step('merge an external edit', async () => {
    await getFileTab(page, 'SKILL.md').click();
    await expect(getEditorText(page)).toContainText('name: meals');
    await typeAtEnd(page, 'Shop.\n');
    writeFileSync(file, readSkillFile().replace('# Meals', '# Dinners'));
    await getPageButton(page, 'Keep both').click();
    await saveFile(page);
    expect(readSkillFile()).toContain('# Dinners\n\nPick.\nShop.\n');
  });

  await test.step('restore a version', async () => {
    await page.getByRole('tab', { name: 'History' }).click();
    await page.getByRole('button', { name: /^Saved desserts/ }).click();
    await getPageButton(page, 'Restore this version').click();
    await expect.poll(readSkillFile).toContain('# Meals');
    expect(readDirectoryContents(directory)).toEqual(contentsBeforeMerge);
    await page.getByRole('tab', { name: 'Edit' }).click();
    await expect(getEditorText(page)).toHaveText(/# MealsPick\.$/);
  });

  await test.step('export and remove the skill', async () => {
    await app.electron.evaluate((electron, filePath) => {
      electron.dialog.showSaveDialog = async () => ({ canceled: false, filePath });
    }, archive);
    await chooseMenuItem('Skill actions', 'Export');
    await expect(page.getByText(/^Saved 2 files/)).toBeVisible();
    await chooseMenuItem('Skill actions', 'Remove');
    await expect(page.getByText('Removed “meals”')).toBeVisible();
    expect(existsSync(directory)).toBe(false);
  });

  await test.step('import the archive', async () => {
    await chooseMenuItem('Add a skill', 'Import');
    await dialog.getByLabel('Source', { exact: true }).fill(archive);
    await page.keyboard.press('Enter');
    await dialog.getByLabel('Where').selectOption('workspace/skills');
    await dialog.getByRole('button', { name: /^Import/ }).click();
    await expect(page.getByText('Imported 1 skill')).toBeVisible();
    expect(readDirectoryContents(directory)).toEqual(contentsBeforeMerge);
    await editSkill(page, 'meals');
  });

  await test.step('no DNS lookup or connection was made', async () => {
    expect(await getSockets()).toEqual([]);
    await app.quit();
    expect(readConnections(netLog)).toEqual([]);
  });
});
