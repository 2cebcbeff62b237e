import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, type App } from '../support/window/app.ts';
import { createCliRunner } from '../support/process/build-output.ts';
import { REQUEST_CHANNEL } from '../../shared/ipc/channels.ts';
import { createSkillFile, writeTree } from '../support/files/tree.ts';

const MEALS = 'workspace/skills/meals';
const FIRST_VERSION = createSkillFile('meals', 'Plans meals.', 'Cook soup.\n');
const SECOND_VERSION = createSkillFile('meals', 'Plans meals.', 'Cook noodles.\n');

function createSampleWorkspace(app: App) {
  const directory = app.createDirectory({
    'skills/meals/SKILL.md': FIRST_VERSION,
    'skills/meals/.env': 'KEY=1',
  });
  const skillDirectory = join(directory, 'skills/meals');
  return {
    directory,
    skillDirectory,
    readFile: (path: string) =>
      existsSync(join(skillDirectory, path)) && readFileSync(join(skillDirectory, path), 'utf8'),
    runCli: createCliRunner(app, directory),
  };
}

async function openMealsSkill(app: App, directory: string) {
  const page = await app.launch({ args: [directory] });
  await page
    .getByRole('navigation')
    .getByRole('button', { name: /^Skills/ })
    .click();
  const row = page
    .getByRole('tree', { name: 'Skills by root' })
    .getByRole('treeitem', { name: 'meals', exact: true });
  await row.click();
  return { page, row, getButton: (name: string | RegExp) => page.getByRole('button', { name, exact: true }) };
}

test('the command line removes and restores, and overwrites nothing', ({ app }) => {
  const { runCli, readFile, skillDirectory } = createSampleWorkspace(app);
  expect(runCli('restore', MEALS)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('There is no backup'),
  });
  expect(runCli('remove', 'builtin/skill-authoring').status).toBe(1);
  expect(runCli('remove').status).toBe(2);
  expect(JSON.parse(runCli('remove', MEALS, '--json').stdout)).toEqual({ id: MEALS, linked: false });
  expect(existsSync(skillDirectory)).toBe(false);

  writeTree(skillDirectory, { 'SKILL.md': SECOND_VERSION });
  expect(runCli('restore', MEALS)).toMatchObject({ status: 1, stderr: expect.stringContaining('--replace') });
  expect(readFile('SKILL.md')).toBe(SECOND_VERSION);
  expect(runCli('restore', MEALS, '--replace').stdout).toBe(`Restored ${MEALS}\n`);
  expect([readFile('SKILL.md'), readFile('.env')]).toEqual([FIRST_VERSION, 'KEY=1']);
  expect(JSON.parse(runCli('restore', MEALS, '--json').stdout)).toEqual({ id: MEALS, replaced: true });
  expect(readFile('SKILL.md')).toBe(SECOND_VERSION);
});

test('a version is compared, restored whole or by file, and the restore undone', async ({ app }) => {
  const { runCli, readFile, skillDirectory, directory } = createSampleWorkspace(app);
  runCli('remove', MEALS);
  runCli('restore', MEALS);
  writeTree(skillDirectory, { 'SKILL.md': SECOND_VERSION, 'notes.md': 'Salt.\n' });
  const { page, getButton } = await openMealsSkill(app, directory);
  await page.getByRole('tab', { name: 'History' }).click();
  await expect(page.getByText('has changed on disk since its last version')).toBeVisible();
  await getButton(/^Before removal/).click();
  await getButton('Changed since').click();
  await expect(page.locator('.diff del')).toHaveText('Cook soup.');
  await expect(page.locator('.diff ins')).toHaveText(['Cook noodles.', 'Salt.']);

  const readFiles = () => ['SKILL.md', 'notes.md', '.env'].map(readFile);
  await app.disableToastTimeout();
  await getButton('Restore this version').click();
  await expect(page.getByText('The skill is the same now')).toBeVisible();
  expect(readFiles()).toEqual([FIRST_VERSION, false, 'KEY=1']);
  await getButton('Undo').click();
  await expect.poll(readFiles).toEqual([SECOND_VERSION, 'Salt.\n', 'KEY=1']);
  await getButton('Restore SKILL.md as in this version').click();
  await expect.poll(readFiles).toEqual([FIRST_VERSION, 'Salt.\n', 'KEY=1']);
  await expect(getButton(/^Restored.*Current/)).toBeVisible();
});

test('a removal is undone immediately, or later from Recently removed', async ({ app }) => {
  const { readFile, directory, skillDirectory } = createSampleWorkspace(app);
  writeTree(directory, {
    'skills/trips/SKILL.md': createSkillFile('trips'),
    'skills/trips/packing/SKILL.md': createSkillFile('packing'),
  });
  const { page, row, getButton } = await openMealsSkill(app, directory);
  async function removeSkill() {
    await getButton('Skill actions').click();
    await page.getByRole('menuitem', { name: 'Remove “meals”' }).click();
    await expect(row).toBeHidden();
    expect(existsSync(skillDirectory)).toBe(false);
    await expect(page.getByRole('tree', { name: 'Skills by root' })).toBeFocused();
  }
  async function showRemovedSkills() {
    await getButton('Add a skill').click();
    await page.getByRole('menuitem', { name: 'Recently removed' }).click();
  }
  await app.disableToastTimeout();

  await test.step('the header removes the nested skill that it shows', async () => {
    await page.getByRole('treeitem', { name: 'trips', exact: true }).click();
    await page.getByRole('treeitem', { name: /^packing/ }).click();
    await getButton('Skill actions').click();
    await page.getByRole('menuitem', { name: 'Remove “packing”' }).click();
    await expect(page.locator('[data-skill-header] h1')).toHaveText('trips');
    expect(existsSync(join(directory, 'skills/trips/packing'))).toBe(false);
    await getButton('Undo').click();
    await expect(page.getByRole('treeitem', { name: /^packing/ })).toBeVisible();
    await expect(getButton('Undo')).toBeHidden();
  });

  await test.step('every tab is in view in the smallest window', async () => {
    await page.setViewportSize({ width: 760, height: 520 });
    await expect(page.getByRole('tab', { name: 'History' })).toBeInViewport({ ratio: 1 });
    await page.setViewportSize({ width: 1280, height: 800 });
  });

  await test.step('the header removes the selected skill before its document has loaded', async () => {
    await app.electron.evaluate(({ ipcMain }, requestChannel) => {
      const [handleRequest] = ipcMain.listeners(requestChannel);
      let isDropping = true;
      ipcMain.removeAllListeners(requestChannel).on(requestChannel, (event, id, channel, input) => {
        if (channel === 'skills.remove') isDropping = false;
        if (!isDropping || channel !== 'skills.document') handleRequest(event, id, channel, input);
      });
    }, REQUEST_CHANNEL);
    await row.click();
    await removeSkill();
    expect(existsSync(join(directory, 'skills/trips/SKILL.md'))).toBe(true);
  });
  await getButton('Undo').click();
  await expect(row).toBeVisible();
  await removeSkill();
  await showRemovedSkills();
  await getButton('Restore').click();
  await expect(row).toBeVisible();
  expect([readFile('SKILL.md'), readFile('.env')]).toEqual([FIRST_VERSION, 'KEY=1']);

  await removeSkill();
  await showRemovedSkills();
  await app.electron.evaluate(({ shell }) => {
    shell.trashItem = () => Promise.reject(new Error('No trash'));
  });
  await getButton('Move to the system’s trash').click();
  await expect(page.getByRole('alert')).toContainText('the backup remains');
  const trashPath = join(app.createDirectory(), 'meals');
  await app.electron.evaluate(({ shell }, destination) => {
    shell.trashItem = (path) => process.getBuiltinModule('node:fs/promises').rename(path, destination);
  }, trashPath);
  await getButton('Move to the system’s trash').click();
  await expect(page.getByText('Nothing has been removed')).toBeVisible();
  expect(readFileSync(join(trashPath, '.env'), 'utf8')).toBe('KEY=1');
});
