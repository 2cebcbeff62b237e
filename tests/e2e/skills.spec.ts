import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { expect, test, type App } from '../support/window/app.ts';
import { createSkillFile, writeTree, type Tree } from '../support/files/tree.ts';

const TEAM_TREE: Tree = {
  'skills/release/SKILL.md': createSkillFile(
    'release',
    'Cut a version and publish it.',
    '# Steps\n\nRead [the checklist](docs/check%20list.md#top), [the review](../review/SKILL.md) or [the past](gone.md).\n',
  ),
  'skills/release/docs/check list.md': '# Before you tag\n',
  'skills/release/hotfix/SKILL.md': createSkillFile('hotfix'),
  'skills/release/logo.png': new Uint8Array([0x89, 0x50, 0, 0, 0xff]),
  'skills/review/SKILL.md': createSkillFile('review', '审查代码改动。'),
  'api/.git/': '',
  'api/skills/migrate/SKILL.md': createSkillFile('migrate', 'Change the database and publish it.'),
  'api/.claude/skills/deploy/SKILL.md': createSkillFile('deploy'),
};

const createNumberedTree = (count: number, createEntry: (name: string) => [string, string]): Tree =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => createEntry(String(index).padStart(4, '0'))),
  );

async function showSkills(app: App, tree: Tree) {
  const directory = app.createDirectory(tree);
  const page = await app.launch({ args: [directory] });
  await page
    .getByRole('navigation')
    .getByRole('button', { name: /^Skills/ })
    .click();
  await expect(getLibraryTree(page)).toBeVisible();
  return { page, directory };
}

const getLibraryTree = (page: Page) => page.getByRole('tree', { name: 'Skills by root' });
const getFileTree = (page: Page) => page.getByRole('tree', { name: 'Files' });
const getLibraryRow = (page: Page, name: string) =>
  getLibraryTree(page).getByRole('treeitem', { name, exact: true });
const getFileRow = (page: Page, name: string) => getFileTree(page).getByRole('treeitem', { name });
const getSwitch = (page: Page, label: string) => getLibraryTree(page).getByLabel(label, { exact: true });
const getTitle = (page: Page) => page.getByRole('main').locator('header').getByRole('heading', { level: 1 });
const getSkillRows = (page: Page) => getLibraryTree(page).getByRole('treeitem', { level: 3 });
const getSearchResults = (page: Page) => getLibraryTree(page).getByRole('treeitem', { level: 1 });

async function listEnabledSkillNames(app: App) {
  const { workspaces } = await app.request('app.state');
  const { skills } = await app.request('library.get', { workspaceId: workspaces[0].id });
  return skills
    .filter(({ id, enabled }) => enabled && !id.startsWith('builtin/'))
    .map(({ name }) => name)
    .toSorted();
}

test('a library is enabled, searched and browsed', async ({ app }) => {
  const { page } = await showSkills(app, TEAM_TREE);

  await test.step('a root, a group and a single skill each have a switch', async () => {
    await expect(page.getByRole('heading', { name: 'Switch on what was found' })).toBeVisible();
    const group = getSwitch(page, 'All roots in api');

    await getSwitch(page, 'Use repo/api/skills').click();
    await expect(group).toHaveAttribute('aria-checked', 'mixed');
    expect(await listEnabledSkillNames(app)).toEqual(['migrate']);

    await group.click();
    await expect(group).toHaveAttribute('aria-checked', 'true');
    expect(await listEnabledSkillNames(app)).toEqual(['deploy', 'migrate']);

    await getSwitch(page, 'Use migrate').click();
    await expect.poll(() => listEnabledSkillNames(app)).toEqual(['deploy']);

    await group.click();
    await expect.poll(() => listEnabledSkillNames(app)).toEqual([]);
  });

  await test.step('search ranks skills in one list', async () => {
    const search = page.getByRole('searchbox');
    await app.clickMenu('find');
    await expect(search).toBeFocused();

    await search.fill('PUBLISH it');
    await expect(getSearchResults(page)).toContainText([/^(release|migrate)/, /^(release|migrate)/]);
    await search.fill('igrat');
    await expect(getSearchResults(page)).toHaveText([/^migrate/]);
    await search.fill('审查');
    await search.press('Enter');
    await expect(getTitle(page)).toHaveText('review');

    await search.fill('zeppelin');
    await expect(page.getByText('No skill matches')).toBeVisible();
    await search.press('Escape');
    await expect(getLibraryRow(page, 'review')).toHaveAttribute('aria-selected', 'true');
  });

  await test.step('links and the file tree open files, nested skills and other skills', async () => {
    await getLibraryRow(page, 'release').click();
    await page.getByRole('link', { name: 'the checklist' }).click();
    await expect(page.getByRole('heading', { name: 'Before you tag' })).toBeVisible();
    await expect(getFileRow(page, 'check list.md')).toHaveAttribute('aria-selected', 'true');
    await expect(getFileRow(page, 'logo.png')).toHaveAccessibleName(/binary/);

    await getFileRow(page, 'hotfix').click();
    await expect(getTitle(page)).toHaveText('hotfix');
    await page.getByRole('button', { name: 'Copy' }).click();
    await expect
      .poll(() => app.electron.evaluate(({ clipboard }) => clipboard.readText()))
      .toBe('workspace/skills/release/hotfix');

    await page.getByRole('button', { name: 'release', exact: true }).click();
    await page.getByRole('link', { name: 'the past' }).click();
    await page.getByRole('button', { name: 'Back to release' }).click();
    await page.getByRole('link', { name: 'the review' }).click();
    await expect(getTitle(page)).toHaveText('review');
    await expect(getLibraryRow(page, 'review')).toHaveAttribute('aria-selected', 'true');
  });

  await test.step('"What the model sees" is the real list entry and tool result', async () => {
    const { workspaces } = await app.request('app.state');
    const modelView = await app.request('skills.modelView', {
      workspaceId: workspaces[0].id,
      id: 'workspace/skills/release',
    });
    await getLibraryRow(page, 'release').click();
    await page.getByRole('tab', { name: 'What the model sees' }).click();
    await page.getByRole('button', { name: 'Exact text' }).click();
    for (const [name, expected] of [
      ['In the list', modelView.listEntry],
      ['When loaded', modelView.toolResult],
    ] as const) {
      const section = page.getByRole('region', { name });
      expect(await section.locator('pre').textContent()).toBe(expected?.text);
      await expect(section).toContainText(`${expected?.tokens} tokens`);
    }
  });

  await test.step('a skill in a disabled root shows a notice, and can be used in a chat once the root is enabled', async () => {
    await page.getByRole('tab', { name: 'Preview' }).click();
    await getLibraryRow(page, 'release').click();
    await expect(page.getByText('Its root is off')).toBeVisible();
    await expect(page.getByRole('button', { name: 'Use in a chat' })).toBeDisabled();

    await page.getByRole('button', { name: 'Switch the root on' }).click();
    await page.getByRole('button', { name: 'Use in a chat' }).click();
    await expect(page.locator('textarea')).toHaveValue('/release ');
  });
});

test('the library supports keyboard navigation and displays external edits, and reopens after a restart', async ({
  app,
}) => {
  const { page, directory } = await showSkills(app, TEAM_TREE);

  await test.step('the keyboard navigates, collapses and toggles rows', async () => {
    async function pressAndExpectActiveRow(key: string, expectedName: string) {
      await page.keyboard.press(key);
      const id = await getLibraryTree(page).getAttribute('aria-activedescendant');
      await expect(page.locator(`[id="${id}"]`), key).toHaveAccessibleName(expectedName);
    }
    await page.getByRole('searchbox').focus();
    await pressAndExpectActiveRow('ArrowDown', 'Built-in');
    await pressAndExpectActiveRow('End', 'migrate');
    await expect(getTitle(page)).toHaveText('migrate');

    await pressAndExpectActiveRow('ArrowLeft', 'skills');
    await pressAndExpectActiveRow('Space', 'skills');
    await expect.poll(() => listEnabledSkillNames(app)).toEqual(['migrate']);
    await pressAndExpectActiveRow('ArrowLeft', 'skills');
    await expect(getLibraryRow(page, 'migrate')).toBeHidden();
    await pressAndExpectActiveRow('ArrowRight', 'skills');
    await pressAndExpectActiveRow('ArrowRight', 'migrate');
    await pressAndExpectActiveRow('Space', 'migrate');
    await expect.poll(() => listEnabledSkillNames(app)).toEqual([]);
    await pressAndExpectActiveRow('Home', 'Built-in');
  });

  await test.step('external edits are displayed', async () => {
    await getLibraryRow(page, 'release').click();
    await getFileRow(page, 'check list.md').click();
    await expect(page.getByRole('heading', { name: 'Before you tag' })).toBeVisible();
    writeTree(directory, { 'skills/release/docs/check list.md': '# After you tag\n' });
    await expect(page.getByRole('heading', { name: 'After you tag' })).toBeVisible();

    await getLibraryRow(page, 'review').click();
    writeTree(directory, {
      'skills/review/SKILL.md': createSkillFile('review', 'Use when: asked', 'Be kind.\n'),
      'skills/triage/SKILL.md': createSkillFile('triage'),
    });
    await expect(page.getByRole('article')).toContainText('Be kind.');
    await expect(page.getByRole('article')).toContainText('Line 3');
    await expect(getLibraryRow(page, 'triage')).toBeVisible();

    rmSync(join(directory, 'skills/review'), { recursive: true });
    await expect(getLibraryRow(page, 'review')).toBeHidden();
    await expect(page.getByText('This can’t be opened')).toBeVisible();
  });

  await test.step('the app restores the last view other than Settings after a restart', async () => {
    await app.clickMenu('show-skills');
    await app.clickMenu('show-settings');
    await expect(app.page.getByRole('button', { name: 'Settings' })).toHaveAttribute('aria-current', 'page');
    await app.restart();
    await expect(getLibraryTree(app.page)).toBeVisible();
  });
});

test('a problem shows its cause, and one click fixes it', async ({ app }) => {
  const { page, directory } = await showSkills(app, { 'skills/notes/skill.md': createSkillFile('notes') });
  await page.getByRole('button', { name: '1 problem' }).click();
  await expect(page.getByRole('list', { name: 'Problems' })).toContainText('The file is named skill.md');
  await page.getByRole('button', { name: 'Rename to SKILL.md' }).click();
  await expect(page.getByText('No problems')).toBeVisible();
  await expect(getLibraryRow(page, 'notes')).toBeVisible();
  expect(readdirSync(join(directory, 'skills/notes'))).toEqual(['SKILL.md']);
});

test('malformed skills show diagnostics, and their markup is inert', async ({ app }) => {
  const html = '<img src=x onerror="document.title=1">';
  const body = `${html}\n\n<script>document.title=1</script>\n\n[run](javascript:document.title=1) ![chart](https://images.invalid/a.png)\n`;
  const { page } = await showSkills(app, {
    'skills/odd/SKILL.md': createSkillFile('<b>odd</b>', html, body),
    'skills/summer/SKILL.md': createSkillFile('menus'),
    'skills/winter/SKILL.md': createSkillFile('menus'),
    'skills/winter/old/SKILL.md': Buffer.from('b2cbb5a5', 'hex'),
  });

  await test.step('HTML, script links and remote images in a skill are rendered as text', async () => {
    await getLibraryRow(page, '<b>odd</b>').click();
    const article = page.getByRole('article');
    for (const text of [html, '<script>document.title=1</script>', 'run', 'chart'])
      await expect(article).toContainText(text);
    await expect(page.getByRole('main').locator('img, script, a, b')).toHaveCount(0);
  });

  await test.step('a name conflict links to each skill, and an invalid nested skill shows its cause', async () => {
    await page.getByRole('button', { name: '1 problem' }).click();
    const problems = page.getByRole('list', { name: 'Problems' });
    await expect(problems).toContainText(/winter.*2 skills are named.*encoding.*summer.*2 skills are named/);
    await problems.getByRole('button', { name: 'Open' }).first().click();
    await expect(page.getByRole('article')).toContainText(/nested skill old isn’t loaded.*encoding/);
    await expect(page.getByRole('treeitem', { name: /^old — .*encoding/ })).toBeVisible();
  });
});

test('a large library opens collapsed, and renders only the visible rows', async ({ app }) => {
  const { page } = await showSkills(app, {
    ...createNumberedTree(300, (name) => [`skills/s${name}/SKILL.md`, createSkillFile(`s${name}`)]),
    ...createNumberedTree(1100, (name) => [`tools/atlas/maps/${name}.md`, `# Map ${name}\n`]),
    'tools/atlas/SKILL.md': createSkillFile(
      'atlas',
      'Maps.',
      '[far map](maps/1000.md) [far skill](../../skills/s0250)\n',
    ),
  });
  await expect(getLibraryRow(page, 'skills')).toContainText('300');
  await expect(getSkillRows(page)).toHaveCount(0);

  await getLibraryRow(page, 'tools').click();
  await getLibraryRow(page, 'atlas').click();
  await page.getByRole('link', { name: 'far map' }).click();
  await expect(getFileRow(page, '1000.md')).toBeInViewport();
  expect(await getFileTree(page).getByRole('treeitem').count()).toBeLessThan(100);

  await getLibraryRow(page, 'atlas').click();
  await page.getByRole('link', { name: 'far skill' }).click();
  await expect(getLibraryRow(page, 's0250')).toBeInViewport();
  expect(await getSkillRows(page).count()).toBeLessThan(100);

  await app.clickMenu('show-chats');
  await expect(getLibraryTree(page)).toBeHidden();
  await app.clickMenu('show-skills');
  await expect(getLibraryRow(page, 's0250')).toBeInViewport();
});

test('a deeply nested root in a workspace of many directories is added to the list', async ({ app }) => {
  const { page } = await showSkills(app, {
    ...createNumberedTree(3000, (name) => [`src/${name}/`, '']),
    'skills/near/SKILL.md': createSkillFile('near'),
    'src/z/z/skills/deep/SKILL.md': createSkillFile('deep'),
  });
  await expect(getLibraryRow(page, 'deep')).toBeVisible();
  await expect(getLibraryRow(page, 'near')).toBeVisible();
  await expect(page.getByText('Looking for skills…')).toHaveCount(0);
});
