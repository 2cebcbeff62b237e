import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test, type App } from '../support/window/app.ts';
import { getFileTab, typeAtEnd } from '../support/window/editor.ts';
import { createCliRunner } from '../support/process/build-output.ts';
import { createSkillFile, writeTree } from '../support/files/tree.ts';
import { commitAll, createRawZip, readTree, createZip } from '../support/files/import-sources.ts';

const ROOT = 'workspace/skills';
const [OLD_SKILL_FILE, NEW_SKILL_FILE] = ['Cook rice.\n', 'Cook noodles.\n'].map((body) =>
  createSkillFile('meals', 'Use when planning meals.', body),
);
const existingTree = {
  'skills/meals/SKILL.md': OLD_SKILL_FILE,
  'skills/meals/mine.md': 'Mine\n',
  'skills/meals/.env': 'KEY=1',
};
const collection = {
  '.gemini/skills/trips/SKILL.md':
    '---\nname: trips\ndescription: Use for: trips.\nallowed-tools: Bash\n---\nSee https://example.com/a\n',
  '.gemini/skills/trips/book.sh': 'echo booked\n',
  'skills/.curated/drinks/SKILL.md': createSkillFile('drinks'),
  'skills/.curated/meals/SKILL.md': NEW_SKILL_FILE,
  'README.md': 'Skills',
};
const shiftJisZip = createRawZip([
  { name: 'tables/SKILL.md', content: createSkillFile('tables') },
  { name: Buffer.from('tables/\x95\x5c.md', 'latin1'), content: 'Table' },
]);

const createTempFile = (app: App, name, bytes) => join(app.createDirectory({ [name]: bytes }), name);
const getImportDialog = (app: App) => app.page.getByRole('dialog', { name: 'Import skills' });
const clickDialogButton = (app: App, name) =>
  getImportDialog(app).getByRole('button', { name, exact: true }).click();

async function openWorkspace(app: App, tree = {}) {
  const directory = app.createDirectory(tree);
  await app.launch({ args: [directory] });
  await expect.poll(async () => (await app.request('app.state')).workspaces.length).toBe(1);
  await app.page.getByRole('button', { name: /^Skills/ }).click();
  await expect(app.page.getByRole('main').getByRole('tree')).toBeVisible();
  return directory;
}

async function dropFiles(app: App, files: string[], x = 800) {
  const cdpSession = await app.page.context().newCDPSession(app.page);
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
    await cdpSession.send('Input.dispatchDragEvent', {
      type,
      x,
      y: 300,
      data: { items: [], files, dragOperationsMask: 1 },
    });
}

test('an import is previewed', async ({ app }) => {
  const directory = await openWorkspace(app, existingTree);

  await test.step('a collection from git is previewed, and only the checked skills are imported', async () => {
    await app.clickMenu('import');
    await getImportDialog(app)
      .getByLabel('Source')
      .fill(pathToFileURL(commitAll(app.createDirectory(collection))).href);
    await app.page.keyboard.press('Enter');

    const trips = getImportDialog(app).getByRole('region', { name: 'trips' });
    for (const text of ['book.sh', 'example.com', 'Bash', 'SKILL.md:3'])
      await expect(trips).toContainText(text);
    await expect(
      getImportDialog(app).getByRole('checkbox', { name: 'skills/.curated/meals' }),
    ).not.toBeChecked();
    await getImportDialog(app).getByRole('checkbox', { name: 'trips' }).focus();
    await app.page.keyboard.press('ArrowDown');
    await app.page.keyboard.press('Space');
    await clickDialogButton(app, 'Import 1 skill');

    await expect(app.page.getByRole('heading', { name: 'trips' }).first()).toBeVisible();
    await expect(getImportDialog(app)).toBeHidden();
    expect(readdirSync(join(directory, 'skills'))).toEqual(['meals', 'trips']);
    expect(readTree(directory)).toMatchObject(existingTree);
  });

  await test.step('an update shows its diff, and again if the skill changes meanwhile', async () => {
    await dropFiles(app, [app.createDirectory({ 'meals/SKILL.md': NEW_SKILL_FILE })]);
    await expect(getImportDialog(app).locator('ins')).toHaveText('Cook noodles.');
    await expect(getImportDialog(app).getByRole('button', { name: 'mine.md Removed' })).toBeVisible();
    await expect(getImportDialog(app)).toContainText('.env');

    writeTree(directory, { 'skills/meals/late.md': 'Late\n' });
    await clickDialogButton(app, 'Replace');
    await expect(getImportDialog(app).getByRole('alert')).toContainText('has changed since the preview');
    await expect(getImportDialog(app).getByRole('button', { name: 'late.md Removed' })).toBeVisible();
    await clickDialogButton(app, 'Replace');
    await expect(getImportDialog(app)).toBeHidden();
    expect(readTree(join(directory, 'skills/meals'))).toEqual({ 'SKILL.md': NEW_SKILL_FILE });
  });
});

test('archives and a SKILL.md are imported from any drop target; a directory dropped on the sidebar opens', async ({
  app,
}) => {
  const directory = await openWorkspace(app);
  await app.clickMenu('show-chats');
  await expect(app.page.getByRole('main').getByRole('tree')).toBeHidden();
  const pathTraversalZip = createZip({ 'meals/SKILL.md': OLD_SKILL_FILE, '../evil.md': '' });
  await dropFiles(app, [
    createTempFile(app, 'bad.zip', pathTraversalZip),
    createTempFile(app, 'tables.skill', shiftJisZip),
    createTempFile(app, 'SKILL.md', OLD_SKILL_FILE),
  ]);

  await expect(getImportDialog(app).getByRole('alert')).toContainText(
    '../evil.md in the archive resolves outside',
  );
  await clickDialogButton(app, 'Cancel');
  await getImportDialog(app).getByLabel('Names in the archive').selectOption('shift_jis');
  await expect(getImportDialog(app)).toContainText('tables/表.md');
  await clickDialogButton(app, 'Import');
  await expect(getImportDialog(app).getByRole('region', { name: 'meals' })).toBeVisible();
  await clickDialogButton(app, 'Import');
  await expect(getImportDialog(app)).toBeHidden();
  expect(readTree(join(directory, 'skills'))).toEqual({
    'meals/SKILL.md': OLD_SKILL_FILE,
    'tables/SKILL.md': createSkillFile('tables'),
    'tables/表.md': 'Table',
  });

  await dropFiles(app, [app.createDirectory(collection)], 90);
  await expect.poll(async () => (await app.request('app.state')).workspaces.length).toBe(2);
});

test('an export asks about unsaved text and lists its excluded files, and importing it reports the skill as up to date', async ({
  app,
}) => {
  await openWorkspace(app, existingTree);
  const file = join(app.createDirectory(), 'meals.skill');
  await app.electron.evaluate(({ dialog: nativeDialog }, filePath) => {
    nativeDialog.showSaveDialog = async () => ({ canceled: false, filePath });
  }, file);
  await app.page.locator('[data-find]').fill('meals');
  await app.page.getByRole('treeitem', { name: /^meals/ }).click();
  await app.page.getByRole('tab', { name: 'Edit' }).click();
  await typeAtEnd(app.page, 'Unsaved step.');
  await app.page.getByRole('button', { name: 'Skill actions' }).click();
  await app.page.getByRole('menuitem', { name: 'Export…' }).click();
  await expect(app.page.getByRole('dialog', { name: 'Save before exporting?' })).toContainText('SKILL.md');
  await app.page.getByRole('button', { name: 'Save and export' }).click();
  const exportDialog = app.page.getByRole('dialog', { name: 'Skill exported' });
  await expect(exportDialog).toContainText('.env usually contains secrets');
  await exportDialog.getByRole('button', { name: 'Close' }).click();
  await expect(getFileTab(app.page, 'SKILL.md')).toBeVisible();

  await app.stubOpenDialog(file);
  await app.page.getByRole('button', { name: 'Add a skill' }).click();
  await app.page.getByRole('menuitem', { name: 'Import…' }).click();
  await clickDialogButton(app, 'File…');
  await expect(getImportDialog(app)).toContainText('Up to date');
  await expect(getImportDialog(app).getByRole('button', { name: 'Import', exact: true })).toBeDisabled();
});

test('a secret stops an export until it is confirmed, in the window and on the command line', async ({
  app,
}) => {
  const tree = { ...existingTree, 'skills/meals/app.toml': 'password = "hunter2"\n' };
  const file = join(app.createDirectory(), 'meals.skill');
  const runExport = createCliRunner(app, app.createDirectory(tree)).bind(
    null,
    'export',
    `${ROOT}/meals`,
    '-o',
    'meals.skill',
  );
  expect(runExport()).toMatchObject({ status: 1, stderr: expect.stringContaining('app.toml:1') });
  expect(runExport('--allow-secrets').status).toBe(0);

  await openWorkspace(app, tree);
  await app.electron.evaluate(({ dialog: nativeDialog }, filePath) => {
    nativeDialog.showSaveDialog = async () => ({ canceled: false, filePath });
  }, file);
  await app.page.locator('[data-find]').fill('meals');
  await app.page.getByRole('treeitem', { name: /^meals/ }).click();
  const confirmation = app.page.getByRole('dialog', { name: 'Export with secrets?' });
  for (const answer of ['Cancel', 'Export anyway']) {
    await app.page.getByRole('button', { name: 'Skill actions' }).click();
    await app.page.getByRole('menuitem', { name: 'Export…' }).click();
    await expect(confirmation).toContainText('app.toml:1');
    expect(existsSync(file)).toBe(false);
    await confirmation.getByRole('button', { name: answer }).click();
  }
  await expect(app.page.getByRole('dialog', { name: 'Skill exported' })).toBeVisible();
  expect(existsSync(file)).toBe(true);
});

test.describe('the command line', () => {
  test('previews, chooses, and replaces only with --replace', ({ app }) => {
    const directory = app.createDirectory(existingTree);
    const runCli = createCliRunner(app, directory);
    const runImport = runCli.bind(
      null,
      'import',
      createTempFile(app, 'all.zip', createZip(collection)),
      '--to',
      ROOT,
    );

    const preview = runImport('--preview');
    for (const text of [
      'scripts: book.sh',
      'hosts: example.com',
      'removed: mine.md',
      'removed: .env',
      '+Cook noodles.',
    ])
      expect(preview.stdout).toContain(text);
    expect(preview.stderr).toContain('excluded: README.md');
    expect(runImport()).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/removed: mine\.md[^]*--replace/),
    });
    expect(readTree(directory)).toEqual(existingTree);

    expect(JSON.parse(runImport('--only', 'trips', '--only', 'drinks', '--json').stdout)).toMatchObject([
      { id: `${ROOT}/trips`, state: 'new', folderName: 'trips', leftOut: [] },
      { id: `${ROOT}/drinks`, state: 'new' },
    ]);
    expect(runImport('--replace').status).toBe(0);
    expect(readTree(join(directory, 'skills/meals'))).toEqual({ 'SKILL.md': NEW_SKILL_FILE });
    expect(runCli('restore', `${ROOT}/meals`, '--replace').status).toBe(0);
    expect(readTree(directory)).toMatchObject(existingTree);
  });

  test('reads names in a code page, and exports without overwriting', ({ app }) => {
    const directory = app.createDirectory();
    const runCli = createCliRunner(app, directory);
    const zip = createTempFile(app, 'tables.zip', shiftJisZip);
    expect(runCli('import', zip, '--to', ROOT, '--zip-names', 'klingon').status).toBe(2);
    expect(runCli('import', zip, '--to', ROOT, '--zip-names', 'Shift-JIS').status).toBe(0);
    expect(existsSync(join(directory, 'skills/tables/表.md'))).toBe(true);

    writeTree(directory, { 'skills/tables/.env': 'KEY=1' });
    const runExport = runCli.bind(null, 'export', `${ROOT}/tables`, '-o', 'tables.skill');
    expect(runExport()).toMatchObject({ status: 0, stderr: 'excluded: .env (usually contains secrets)\n' });
    expect(runExport()).toMatchObject({ status: 1, stderr: expect.stringContaining('--overwrite') });
    expect(JSON.parse(runExport('--overwrite', '--json').stdout)).toEqual({
      file: expect.stringMatching(/tables\.skill$/),
      fileCount: 2,
      leftOut: [{ path: '.env', reason: 'secret' }],
    });
    expect(runCli('import', 'tables.skill', '--to', 'user/agents').status).toBe(0);
    expect(Object.keys(readTree(join(app.home, '.agents/skills')))).toEqual([
      'tables/SKILL.md',
      'tables/表.md',
    ]);
  });
});
