import { existsSync, readdirSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, type App } from '../support/window/app.ts';
import { MEALS, test } from '../support/cli/fixture.ts';
import { createSkillFile } from '../support/files/tree.ts';

const MEGABYTE = 1024 * 1024;
const ROOT = 'workspace/skills';
const OVERSIZED_SKILL_FILE = createSkillFile('meals', 'Plans meals.', 'Cook soup.\n'.repeat(210_000));

/** Raises the recorded history size to its limit, without writing 500 MB. */
function fillHistory(app: App): void {
  const db = new Sqlite(join(app.data, 'skillwright.db'));
  db.prepare('UPDATE tier_usage SET size = size + ? WHERE tier = 0').run(500 * MEGABYTE);
  db.close();
}

test('the CLI moves the oldest backups to the trash above 1,000 MB, and reports it', async ({ app, cli }) => {
  test.skip(
    process.platform !== 'linux',
    'Elsewhere, the trash can’t be redirected to a temporary directory.',
  );
  const env = { XDG_DATA_HOME: app.createDirectory() };
  const stderrTexts: string[] = [];
  for (const name of ['a', 'b', 'c', 'd']) {
    cli.writeFiles({ [`skills/${name}/SKILL.md`]: createSkillFile(name), [`skills/${name}/data.bin`]: '' });
    truncateSync(join(cli.workspace, 'skills', name, 'data.bin'), 600 * MEGABYTE);
    stderrTexts.push((await cli.start(['remove', `${ROOT}/${name}`], { env }).completion).err);
  }

  expect(stderrTexts.map((text) => /trash: (\w+)/.exec(text)?.[1])).toEqual([undefined, 'a', 'b', 'c']);
  expect(readdirSync(join(app.data, 'kept'))).toHaveLength(1);
  const trash = join(env.XDG_DATA_HOME, 'Trash/files');
  expect(readdirSync(trash).map((name) => statSync(join(trash, name, 'data.bin')).size)).toEqual(
    Array(3).fill(600 * MEGABYTE),
  );
});

test('run backs up a file that it overwrites, and prints the backup path', async ({ cli, server }) => {
  cli.writeFiles({ 'docs/notes.md': 'Mine.\n', 'old.md': 'Old.\n' });
  const createWriteReply = (path, content) => ({ calls: [{ tool: 'write', input: { path, content } }] });
  server.reply(
    { calls: [{ tool: 'read', input: { path: 'docs/notes.md' } }] },
    createWriteReply('docs/notes.md', 'First.\n'),
    createWriteReply('docs/notes.md', 'Second.\n'),
    createWriteReply('new.md', 'New.\n'),
    { calls: [{ tool: 'shell', input: { command: 'rm old.md', unconfined: true } }] },
    'Done.',
  );
  const args = ['run', 'Rewrite.', '--base-url', server.url, '--model', 'test-model', '--allow=write,shell'];
  const { status, err } = await cli.start(args, { env: { SKILLWRIGHT_API_KEY: 'secret-key' } }).completion;

  expect(status).toBe(0);
  expect(readFileSync(join(cli.workspace, 'docs/notes.md'), 'utf8')).toBe('Second.\n');
  const originals = [...err.matchAll(/^The original of (.+) is kept at (.+)$/gm)];
  expect(originals.map(([, path, backupPath]) => [path, readFileSync(backupPath, 'utf8')])).toEqual([
    ['docs/notes.md', 'Mine.\n'],
  ]);
  const backupDirectory = /a command changed \(1\) are kept in (.+)$/m.exec(err)?.[1] ?? '';
  expect(readFileSync(join(backupDirectory, 'old.md'), 'utf8')).toBe('Old.\n');
});

test('one of three parallel removals succeeds', async ({ cli }) => {
  await cli.run('roots');
  const results = await Promise.all([1, 2, 3].map(() => cli.run('remove', MEALS)));
  expect(results.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([0, 1, 1]);
});

test('a SKILL.md that can’t load is an error in the preview, and replaces nothing', async ({ app, cli }) => {
  const source = app.createDirectory({ 'meals/SKILL.md': OVERSIZED_SKILL_FILE });
  const expectedError = expect.stringMatching(/error: SKILL.md:1: .*2 MB/);
  expect((await cli.run('import', source, '--to', ROOT, '--preview')).out).toEqual(expectedError);
  expect(await cli.run('import', source, '--to', ROOT, '--replace')).toMatchObject({
    status: 1,
    err: expectedError,
  });
  expect(await cli.listSkillIds('--all')).toContain(MEALS);

  expect(await cli.run('import', source, '--to', 'repo/api/skills')).toMatchObject({
    status: 1,
    out: expectedError,
  });
  expect((await cli.run('remove', 'repo/api/skills/meals')).status).toBe(0);
});

test('the command line reports an eviction', async ({ app, cli }) => {
  await cli.run('roots');
  fillHistory(app);
  const source = app.createDirectory({
    'atlas/SKILL.md': createSkillFile('atlas'),
    'atlas/map.svg': '<svg/>',
  });
  expect(await cli.run('import', source, '--to', ROOT)).toMatchObject({
    status: 0,
    err: expect.stringMatching(/limit of 500 MB.*versions of atlas/),
  });
});

test('the window imports only the previewed source, reports an eviction, and removes what can’t load', async ({
  app,
  cli,
}) => {
  cli.writeFiles({ 'skills/huge/SKILL.md': OVERSIZED_SKILL_FILE });
  const page = await app.launch({ args: [cli.workspace] });
  await page
    .getByRole('navigation')
    .getByRole('button', { name: /^Skills/ })
    .click();
  await expect(page.getByRole('treeitem', { name: 'meals', exact: true })).toBeVisible();
  fillHistory(app);
  await page.getByRole('button', { name: 'Add a skill' }).click();
  await page.getByRole('menuitem', { name: 'Import…' }).click();
  const dialog = page.getByRole('dialog', { name: 'Import skills' });
  const importButton = dialog.getByRole('button', { name: 'Import', exact: true });

  for (const name of ['first', 'atlas']) {
    const source = app.createDirectory({
      [`${name}/SKILL.md`]: createSkillFile(name),
      [`${name}/map.svg`]: '<svg/>',
    });
    await dialog.getByLabel('Source').fill(source);
    await expect(importButton).toBeHidden();
    await dialog.getByLabel('Source').press('Enter');
    await expect(importButton).toBeEnabled();
  }
  await importButton.click();
  await expect(page.getByText(/limit of 500 MB.*versions of atlas/)).toBeVisible();
  await page.getByRole('tab', { name: 'History' }).click();
  await page.getByRole('button', { name: /^Imported/ }).click();
  await expect(page.getByText('Dropped from this version when the history was full: map.svg')).toBeVisible();

  await page.getByRole('button', { name: /\d+ problems?$/ }).click();
  await page.getByRole('button', { name: 'Remove', exact: true }).click();
  await expect(page.getByText('Removed “huge”')).toBeVisible();
  expect(existsSync(join(cli.workspace, 'skills/huge'))).toBe(false);
});
