import {
  expandSteps,
  getApprovalCard,
  createToolCall,
  getToolCards,
  lintCall,
  PYTHON_SKILL,
  pythonProject,
} from '../support/window/tool-cards.ts';
import {
  getButton,
  chooseModel,
  getComposer,
  expect,
  launchWithModel,
  sendMessage,
  test,
  getTranscript,
} from '../support/window/chat.ts';
import { selectListedSkill, createQueriesFile } from '../support/models/trigger-script.ts';
import {
  createComparisonScript,
  dinnerCase,
  createTreeWithCases,
} from '../support/models/comparison-script.ts';
import { getEditorText, editSkill, getFindingList, saveFile, typeAtEnd } from '../support/window/editor.ts';
import { removeDirectory, createSkillFile, writeTree } from '../support/files/tree.ts';
import {
  chooseMenuItem,
  screenshotDirectory,
  showView,
  auditScreen,
  auditPopup,
} from '../support/window/accessibility.ts';

test.describe.configure({ timeout: screenshotDirectory ? 1_800_000 : 600_000 });

const wideTable = ['column_name', '-', 'value'].map((cell) => `|${`${cell}|`.repeat(20)}`).join('\n');

test('the first launch and Settings', async ({ app, model }) => {
  const page = await app.launch();
  await expect(getButton(app, 'Open a folder…')).toBeVisible();
  await auditScreen(app, 'first-launch');
  await getButton(app, 'Run a model on this computer…').click();
  await auditPopup(app, 'dialog', 'local-models');
  await getButton(app, 'Pick a model').click();
  await auditPopup(app, 'dialog', 'provider');

  const directory = app.createDirectory(pythonProject);
  await app.stubOpenDialog(directory);
  await getButton(app, 'Open a folder…').click();
  await expect(page.getByText('Found 1 skill')).toBeVisible();
  await auditScreen(app, 'first-steps');
  await page.getByRole('navigation').getByRole('button').first().click();
  await auditPopup(app, 'menu', 'workspace-menu');
  await getButton(app, 'Review').click();
  await expect(page.getByRole('tree')).toBeVisible();
  await auditScreen(app, 'skills');

  await showView(app, /^Settings/);
  await expect(page.getByLabel('Theme')).toBeVisible();
  await auditScreen(app, 'settings');
  await page.getByRole('main').getByRole('button').last().focus();
  await auditScreen(app, 'settings-end');
  await showView(app, /^Chats/);
  removeDirectory(directory);
  await expect(getButton(app, 'Find it…')).toBeVisible();
  await auditScreen(app, 'missing-directory');

  await chooseModel(app, model);
  await app.clickMenu('open-sample');
  await expect(page.getByRole('group', { name: 'Example requests' })).toBeVisible();
  await auditScreen(app, 'sample');
});

test('a chat, with its approvals, menus and errors', async ({ app, model }) => {
  await launchWithModel(app, model, { ...pythonProject, 'AGENTS.md': 'Be brief.\n' });
  const { page } = app;
  await expect(page.getByText('What shall we work on?')).toBeVisible();
  await getComposer(app).fill('/');
  await auditPopup(app, 'listbox', 'empty-chat');
  await page.getByRole('button', { name: /^Mode:/ }).click();
  await auditPopup(app, 'menu', 'mode-menu');
  await page.getByRole('combobox', { name: 'Model', exact: true }).click();
  await auditPopup(app, 'listbox', 'model-picker');

  model.setSubAgentReplies('Check the tests', 'They pass.');
  model.reply(
    { reasoning: 'A skill covers this.', load: [PYTHON_SKILL, 'workspace/skills/absent'] },
    {
      calls: [
        createToolCall('read', { path: 'src/shop.py' }),
        createToolCall('task', { prompt: 'Check the tests' }),
      ],
    },
    { calls: [createToolCall('edit', { path: 'src/shop.py', old: '== None', new: 'is None' })] },
    { calls: [lintCall] },
    'I fixed **one** comparison; see [PEP 8](https://example.com).\n\n```python\nif cart is None:  # empty\n    return 0\n```\n\n- [x] Fix\n- [ ] Test\n\n' +
      wideTable,
    { fail: 'wrong-key' },
  );
  await sendMessage(app, 'Check this project’s Python code and fix it');
  await expect(getApprovalCard(app)).toContainText('is None');
  await auditScreen(app, 'approval');
  await getButton(app, 'Allow once').click();
  await expect(getApprovalCard(app)).toContainText('lint.sh');
  await auditScreen(app, 'command-approval');
  await getButton(app, 'Always allow').click();
  await expect(getTranscript(app)).toContainText('I fixed one comparison');
  await getButton(app, 'Files and skills').click();
  await expandSteps(app);
  await auditScreen(app, 'tool-cards');
  for (const tool of ['edit', 'shell']) await getToolCards(app, tool).getByRole('button').first().click();
  await auditScreen(app, 'open-cards');
  for (const tool of ['edit', 'shell']) await getToolCards(app, tool).getByRole('button').first().click();
  await page.getByRole('button', { name: /^Actions for/ }).press('Enter');
  await auditPopup(app, 'menu', 'chat-menu');
  await page.getByRole('button', { name: /AGENTS\.md/ }).click();
  await auditPopup(app, 'dialog', 'instructions');
  await page.getByLabel('Search chats').fill('comparison');
  await expect(page.getByLabel('Matching chats')).toContainText('comparison');
  await auditScreen(app, 'chat-search');
  await page.getByLabel('Search chats').clear();

  await getButton(app, 'Wrong skill?').click();
  await page.getByRole('menuitem', { name: 'Should have used…' }).click();
  await auditPopup(app, 'dialog', 'wrong-skill');
  await getButton(app, 'Files and skills').click();
  await sendMessage(app, 'And the tests?');
  await expect(getTranscript(app).getByRole('alert')).toBeVisible();
  await getComposer(app).fill('/python-developer once more');
  await auditScreen(app, 'error-and-side-panel');
  await app.request('settings.update', { language: 'zh' });
  await expect(getTranscript(app)).toContainText('已启用的技能中没有此 ID');
});

test('a skill, from its preview to its history', async ({ app, model }) => {
  const directory = await launchWithModel(app, model, {
    ...createTreeWithCases(dinnerCase),
    'skills/meals/evals/eval_queries.json': createQueriesFile({ 'Plan my meals': true, 'Book trips': false }),
  });
  const { page } = app;
  const showTab = (name: string) => page.getByRole('tab', { name }).click();
  await showView(app, /^Skills/);
  await editSkill(page, 'meals');
  await showTab('Preview');
  await expect(page.getByRole('tabpanel')).toContainText('lentil soup');
  await auditScreen(app, 'preview');
  await showTab('What the model sees');
  await expect(page.getByText('When loaded')).toBeVisible();
  await auditScreen(app, 'model-view');

  await showTab('Tests');
  model.reply(selectListedSkill);
  await getButton(app, 'Run with the model').click();
  await expect(page.getByText(/\d passed, \d failed/)).toBeVisible();
  await auditScreen(app, 'trigger-tests');
  model.reply(createComparisonScript());
  await getButton(app, 'Run 1 case').click();
  await page.getByRole('region', { name: 'Without the skill' }).scrollIntoViewIfNeeded();
  await expect(page.getByText('Model-graded')).toBeVisible();
  await auditScreen(app, 'comparison');

  await showTab('Edit');
  await typeAtEnd(page, '\nSee [the prices](prices.md).\n');
  await expect(getFindingList(page)).toBeVisible();
  await getButton(app, 'Live preview').click();
  await auditScreen(app, 'editor');
  await getButton(app, 'Live preview').click();
  await saveFile(page);
  await typeAtEnd(page, 'Shop on Friday.');
  writeTree(directory, { 'skills/meals/SKILL.md': createSkillFile('meals', 'Plans meals.', 'Cook rice.\n') });
  await expect(getButton(app, 'Mine').first()).toBeVisible();
  await auditScreen(app, 'merge');
  await app.request('settings.update', { language: 'zh' });
  await expect(getButton(app, '用我的').first()).toBeVisible();
  await app.request('settings.update', { language: 'en' });
  await getButton(app, 'Keep this text').click();
  await getEditorText(page).focus();
  await saveFile(page);
  await showTab('History');
  await page.getByRole('list', { name: 'Versions' }).getByRole('button').first().click();
  await expect(page.getByText('What it changed')).toBeVisible();
  await auditScreen(app, 'history');
});

test('the library’s problems, menus and dialogs', async ({ app, model }) => {
  await launchWithModel(app, model, {
    ...createTreeWithCases(dinnerCase),
    'skills/drinks/skill.md': createSkillFile('drinks'),
    'skills/bills/SKILL.md': '---\nname: Bills\ndescription: Use for: bills.\n---\nSee [this](gone.md).\n',
  });
  const { page } = app;
  await showView(app, /^Skills/);
  await page.getByRole('button', { name: /\d problems?|Check all skills/ }).click();
  await expect(page.getByText('gone.md').first()).toBeVisible();
  await auditScreen(app, 'problems');
  await app.clickMenu('palette');
  await auditPopup(app, 'dialog', 'palette');
  await app.clickMenu('palette');
  await page.getByRole('dialog').getByRole('combobox').fill('meals');
  await expect(page.getByRole('option', { name: /meals/ })).toBeVisible();
  await auditPopup(app, 'dialog', 'palette-search');
  await getButton(app, 'Sort and filter').click();
  await auditPopup(app, 'menu', 'sort-menu');
  await chooseMenuItem(app, 'Add a skill', 'New skill');
  await auditPopup(app, 'dialog', 'new-skill');

  await chooseMenuItem(app, 'Add a skill', 'Import');
  const source = app.createDirectory({
    'meals/SKILL.md': createSkillFile('meals', 'Plans meals.', 'Cook noodles. See https://example.com\n'),
    'walks/SKILL.md': createSkillFile('walks'),
  });
  await page.getByLabel('Source', { exact: true }).fill(source);
  await page.keyboard.press('Enter');
  await expect(page.getByRole('checkbox', { name: 'walks' })).toBeVisible();
  await auditPopup(app, 'dialog', 'import');

  await page.getByRole('treeitem', { name: 'trips', exact: true }).click();
  await getButton(app, 'Skill actions').click();
  await auditPopup(app, 'menu', 'skill-menu');
  await page.getByRole('treeitem', { name: 'trips', exact: true }).click({ button: 'right' });
  await auditPopup(app, 'menu', 'context-menu');
  await chooseMenuItem(app, 'Skill actions', 'Copy or move');
  await auditPopup(app, 'dialog', 'copy-or-move');
  await app.disableToastTimeout();
  await chooseMenuItem(app, 'Skill actions', 'Remove');
  await expect(getButton(app, 'Undo')).toBeVisible();
  await auditScreen(app, 'toast');
  await chooseMenuItem(app, 'Add a skill', 'Recently removed');
  await expect(page.getByRole('dialog', { name: 'Recently removed' })).toContainText('trips');
  await auditScreen(app, 'recently-removed');
});
