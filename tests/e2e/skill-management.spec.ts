import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createCliRunner } from '../support/process/build-output.ts';
import { getApprovalCard, createToolCall } from '../support/window/tool-cards.ts';
import {
  getButton,
  expect,
  launchWithModel,
  sendMessage,
  test,
  getTranscript,
} from '../support/window/chat.ts';
import { createSkillFile, writeTree } from '../support/files/tree.ts';

const getField = (app, name) => app.page.getByRole('dialog').getByLabel(name, { exact: true });
const submitDialog = (app, name) =>
  app.page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
const getSkillIdLabel = (app) => app.page.locator('[data-skill-id] code');

async function chooseMenuItem(app, menu, item) {
  await getButton(app, menu).click();
  await app.page.getByRole('menuitem', { name: item }).click();
}

async function openSkill(app, name) {
  await app.page
    .getByRole('navigation')
    .getByRole('button', { name: /^Skills/ })
    .click();
  await app.page.getByRole('searchbox', { name: /skills/i }).fill(name);
  await app.page.getByRole('treeitem', { name }).last().click();
  await expect(getSkillIdLabel(app)).toContainText(name);
}

test('a skill is created, duplicated, renamed and moved, and a built-in one is copied', async ({ app }) => {
  const directory = app.createDirectory();
  await app.launch();
  await app.request('workspaces.open', { path: directory });
  await app.page
    .getByRole('navigation')
    .getByRole('button', { name: /^Skills/ })
    .click();
  await chooseMenuItem(app, 'Add a skill', 'New skill');
  await getField(app, 'Name').fill('C# release');
  await expect(getField(app, 'Directory')).toHaveValue('c-release');
  await getField(app, 'Directory').fill('release-notes');
  await getField(app, 'Description').fill('Drafts notes: short ones. Use when releasing.');
  await app.page.getByRole('radio', { name: 'With a script' }).check();
  await expect(getField(app, 'Where')).toHaveValue('workspace/skills');
  await submitDialog(app, 'Create');
  await expect(getSkillIdLabel(app)).toHaveText('workspace/skills/release-notes');
  await expect(getButton(app, 'Use in a chat')).toBeEnabled();
  expect(existsSync(join(directory, 'skills/release-notes/scripts/check.py'))).toBe(true);

  await app.disableToastTimeout();
  // Without a model, the action shows an error and creates no chat.
  await chooseMenuItem(app, 'Skill actions', 'Improve with the agent');
  await expect(app.page.getByRole('region', { name: 'Notifications' })).toContainText('model');
  await expect(app.page.getByRole('navigation')).not.toContainText('Improve');
  await app.page.getByRole('region', { name: 'Notifications' }).getByLabel('Close').click();

  await chooseMenuItem(app, 'Skill actions', 'Duplicate');
  await submitDialog(app, 'Duplicate');
  await expect(getSkillIdLabel(app)).toHaveText('workspace/skills/release-notes-copy');

  await chooseMenuItem(app, 'Skill actions', 'Rename');
  await getField(app, 'Name').fill('Release Notes');
  await expect(app.page.getByRole('dialog')).toContainText('saved as “release-notes”');
  await submitDialog(app, 'Rename');
  await expect(app.page.getByRole('dialog').getByRole('alert')).toContainText(
    '“release-notes” already exists',
  );
  await getField(app, 'Name').fill('changelog');
  await submitDialog(app, 'Rename');
  await expect(app.page.locator('[data-skill-header] h1')).toHaveText('changelog');
  await expect(app.page.locator('main :focus')).toHaveCount(1);

  await chooseMenuItem(app, 'Skill actions', 'Copy or move');
  await getField(app, 'Where').selectOption('user/agents');
  await submitDialog(app, 'Move');
  await expect(getSkillIdLabel(app)).toHaveText('user/agents/changelog');
  expect(readdirSync(join(directory, 'skills'))).toEqual(['release-notes']);

  await openSkill(app, 'skill-authoring');
  await getButton(app, 'Skill actions').click();
  await expect(app.page.getByRole('menuitem', { name: 'Make a copy' })).toBeVisible();
  await expect(app.page.getByRole('menuitem', { name: 'Rename' })).toHaveCount(0);
  await app.page.getByRole('menuitem', { name: 'Make a copy' }).click();
  await expect(getField(app, 'Where')).toHaveValue('workspace/skills');
  await submitDialog(app, 'Make a copy');
  await expect(getSkillIdLabel(app)).toHaveText('workspace/skills/skill-authoring-copy');
});

test('the agent writes and improves skills', async ({ app, model }) => {
  writeTree(app.home, { '.agents/skills/meals/SKILL.md': createSkillFile('meals') });
  const directory = await launchWithModel(app, model);

  await test.step('a chat becomes a skill', async () => {
    const content = createSkillFile('soup', 'Cooks soup. Use when asked for soup.', 'Simmer it.\n');
    model.reply(
      'Simmer for an hour.',
      { calls: [createToolCall('write', { path: 'skills/soup/SKILL.md', content })] },
      'Made.',
    );
    await sendMessage(app, 'How do I cook soup?');
    await expect(getTranscript(app)).toContainText('Simmer for an hour.');
    await getButton(app, 'Make a skill from this chat').click();
    await submitDialog(app, 'Start');
    await getButton(app, 'Allow once').click();
    await expect(getTranscript(app)).toContainText('Made.');
    for (const text of ['# Writing a skill', 'How do I cook soup?', 'Simmer for an hour.', 'inside `skills`'])
      expect(model.requests[1].raw).toContain(text);
    await openSkill(app, 'soup');
    await expect(getButton(app, 'Use in a chat')).toBeEnabled();
  });

  await test.step('the agent improves a copy of a skill from outside the workspace, and receives lint findings', async () => {
    const edit = createToolCall('edit', {
      path: 'skills/meals/SKILL.md',
      old: '# meals',
      new: 'Read [it](prices.md).',
    });
    model.reply({ calls: [edit] }, 'Improved.');
    await openSkill(app, 'meals');
    await chooseMenuItem(app, 'Skill actions', 'Improve with the agent');
    await submitDialog(app, 'Copy and improve');

    await expect(getApprovalCard(app).getByRole('insertion')).toHaveText('Read [it](prices.md).');
    expect(model.requests.at(-1).raw).toContain('# Writing a skill');
    expect(model.requests.at(-1).raw).toContain('in the folder `skills/meals`');
    await getButton(app, 'Allow once').click();
    await expect(getTranscript(app)).toContainText('Improved.');
    expect(model.requests.at(-1).raw).toMatch(/Lint findings.*SKILL\.md:5 .*prices\.md/);
    expect(readFileSync(join(directory, 'skills/meals/SKILL.md'), 'utf8')).toContain('prices.md');
    expect(readFileSync(join(app.home, '.agents/skills/meals/SKILL.md'), 'utf8')).toBe(
      createSkillFile('meals'),
    );
  });
});

test('the command `new` creates an enabled skill, and never replaces one', ({ app }) => {
  const runCli = createCliRunner(app, app.createDirectory());
  const destinationOptions = ['--to', 'workspace/skills/'];
  const description = '"Yes": #1\nname: other';

  const result = runCli(
    'new',
    '2024',
    ...destinationOptions,
    '--template',
    'nested',
    '--description',
    description,
    '--json',
  );
  expect(JSON.parse(result.stdout)).toMatchObject({ id: 'workspace/skills/2024', enabled: true });
  expect(JSON.parse(runCli('list', '--json').stdout).at(-1)).toMatchObject({ name: '2024', description });
  expect(runCli('new', '2024', ...destinationOptions)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('already exists'),
  });
  expect(runCli('new', 'x', '--to', 'nope')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('user/agents'),
  });
  expect(runCli('new', 'x', ...destinationOptions, '--template', 'big').status).toBe(2);
  expect(runCli('new', 'x').status).toBe(2);
});
