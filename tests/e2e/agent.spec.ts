import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  expandSteps,
  getStepGroups,
  getApprovalCard,
  createToolCall,
  getToolCards,
  lintCall,
  PYTHON_SKILL,
  pythonProject,
} from '../support/window/tool-cards.ts';
import { requireSandbox } from '../support/files/prerequisites.ts';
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
import { writeTree } from '../support/files/tree.ts';

const createNoneFixCall = (path: string) => createToolCall('edit', { path, old: '== None', new: 'is None' });

test('tool calls run once they are approved', async ({ app, model }) => {
  const directory = await launchWithModel(app, model, pythonProject);

  await test.step('the agent checks a Python project with a skill and three sub-agents, and fixes it', async () => {
    const readFile = (path: string) => readFileSync(join(directory, path), 'utf8');
    const { promise: hold, resolve: release } = Promise.withResolvers<void>();
    const paths = ['src/shop.py', 'tests/test_shop.py', 'pyproject.toml'];
    for (const path of paths) {
      model.setSubAgentReplies(
        `Check ${path}`,
        { calls: [createToolCall('read', { path })] },
        { text: `Report on ${path}`, hold },
      );
    }
    model.reply(
      { load: [PYTHON_SKILL] },
      {
        calls: paths.map((path) =>
          createToolCall('task', { prompt: `Check ${path}`, skills: [PYTHON_SKILL] }),
        ),
      },
      { calls: [lintCall] },
      { calls: [createNoneFixCall('src/shop.py')] },
      { calls: [createNoneFixCall('tests/test_shop.py')] },
      'I fixed one comparison.',
    );
    await sendMessage(app, 'Check this project’s Python code and fix it');

    // The three sub-agent replies are rendered while the server still holds their streams open.
    await expect(getToolCards(app, 'task', 'Report on').getByRole('img', { name: 'Running' })).toHaveCount(3);
    expect(model.getMaxConcurrency()).toBe(3);
    release();

    await expect(getApprovalCard(app)).toContainText('bash "$SKILL_DIR/scripts/lint.sh"');
    await expect(getToolCards(app, 'task', 'Done')).toHaveCount(3);
    await expect(getToolCards(app, 'skill')).toContainText('Loaded skillpython-developer');
    expect(model.requests.at(-1)?.raw).toContain('Report on pyproject.toml');
    expect(model.requests.at(-1)?.raw).not.toContain('requires-python');
    expect(existsSync(join(directory, 'lint.log'))).toBe(false);
    await getButton(app, 'Allow once').click();

    await expect(getApprovalCard(app).getByRole('insertion')).toHaveText('if cart is None:');
    expect(readFile('lint.log')).toContain('src/shop.py:2:');
    expect(model.requests.at(-1)?.raw).toContain('src/shop.py:2:');
    expect(readFile('src/shop.py')).toContain('== None');
    await getButton(app, 'Allow once').click();

    await expect(getApprovalCard(app)).toContainText('tests/test_shop.py');
    await getApprovalCard(app).getByRole('textbox').fill('Leave the tests alone');
    await getButton(app, 'No').click();
    await expect(getTranscript(app)).toContainText('I fixed one comparison.');
    await expect(getStepGroups(app)).toHaveText(/^Used python-developer · \d+ steps.*1 refused$/);
    await expect(getToolCards(app, 'edit')).toHaveCount(0);
    await expandSteps(app);
    await expect(getToolCards(app, 'edit', 'Refused')).toContainText('Leave the tests alone');
    expect(model.requests.at(-1)?.raw).toContain('Leave the tests alone');
    expect(readFile('src/shop.py')).toContain('if cart is None:');
    expect(readFile('tests/test_shop.py')).toBe(pythonProject['tests/test_shop.py']);

    await getButton(app, 'Undo changes').click();
    await expect(app.page.getByRole('group', { name: '2 files changed' })).toContainText('Undone');
    expect(readFile('src/shop.py')).toBe(pythonProject['src/shop.py']);

    await getToolCards(app, 'task', 'Check pyproject.toml').getByRole('button').click();
    await getToolCards(app, 'read').getByRole('button').click();
    await expect(getToolCards(app, 'read')).toContainText('requires-python');
  });

  await test.step('an “always allow” rule applies until the skill changes or the rule is removed', async () => {
    await startNewChat(app);
    const requestLint = async (reply: string) => {
      model.reply({ calls: [lintCall] }, reply);
      await sendMessage(app, 'Lint');
    };
    await requestLint('First');
    const rule = `Run bash "$SKILL_DIR/scripts/lint.sh" outside the sandbox, with exactly these words, while ${PYTHON_SKILL} is unchanged`;
    await expect(getApprovalCard(app)).toContainText(rule);
    await getButton(app, 'Always allow').click();
    await expect(getTranscript(app)).toContainText('First');
    await requestLint('Unasked');
    await expect(getTranscript(app)).toContainText('Unasked');

    await getButton(app, 'Settings').click();
    const rules = app.page.getByRole('region', { name: 'Always allowed' });
    await expect(rules).toContainText(rule);
    await rules.getByRole('button', { name: /^Remove/ }).click();
    await expect(rules).toContainText('Nothing yet');
    await getButton(app, 'Lint').click();
    await requestLint('Third');
    await getButton(app, 'Always allow').click();
    await expect(getTranscript(app)).toContainText('Third');

    writeTree(directory, { 'skills/python-developer/scripts/lint.sh': 'echo changed\n' });
    await requestLint('Fourth');
    await expect(getApprovalCard(app)).toContainText('It can do anything that you can');
    await getButton(app, 'No').click();
    await expect(getTranscript(app)).toContainText('Fourth');
  });

  await test.step('a confined command’s permissions are granted for one chat, and removed in Settings', async () => {
    await requireSandbox();
    await startNewChat(app);
    const access = { writeWorkspace: true, hosts: ['localhost:8123'] };
    const requestTouch = async (name: string) => {
      model.reply(
        { calls: [createToolCall('shell', { command: `touch ${name}`, ...access })] },
        `Finished ${name}`,
      );
      await sendMessage(app, 'Touch');
    };
    await requestTouch('first');
    await expect(getApprovalCard(app)).toContainText(
      /change the workspace and use the network\?.*touch first.*delete files.*connect to localhost:8123/s,
    );
    await getButton(app, 'Allow for this chat').dblclick();
    await expect(getTranscript(app)).toContainText('Finished first');
    await requestTouch('second');
    await expect(getTranscript(app)).toContainText('Finished second');
    expect(existsSync(join(directory, 'second'))).toBe(true);

    await getButton(app, 'Settings').click();
    await expect(app.page.getByRole('region', { name: 'Sandbox' })).toContainText(
      'Commands run in a sandbox',
    );
    const rules = app.page.getByRole('region', { name: 'Allowed in one chat' });
    await expect(rules).toContainText(/change the workspace.*In “Touch”.*connect to localhost:8123/s);
    await getButton(app, 'Remove the rule for localhost:8123').click();
    await expect(rules).not.toContainText('localhost');
    await getButton(app, 'Touch').click();
    await requestTouch('third');
    await expect(getApprovalCard(app)).toContainText('touch third');
  });
});

test('a sub-agent’s approval shows the full command, keeps its width, and ignores keys pressed outside it', async ({
  app,
  model,
}) => {
  const directory = await launchWithModel(app, model, { '.env': 'KEY=hush' });
  const command = `echo a\u202eb > ran.txt${'\n'.repeat(80)}echo end`;
  model.reply({ calls: [createToolCall('task', { prompt: 'Look round' })] }, 'Finished');
  model.setSubAgentReplies(
    'Look round',
    { calls: [createToolCall('shell', { command, unconfined: true })] },
    { calls: [createToolCall('read', { path: '.env' })] },
    'Seen',
  );
  await sendMessage(app, 'Go');
  await expect(getApprovalCard(app)).toContainText(
    /Sub-agent: Look round.*echo aU\+202Eb > ran.txt.*echo end.*begins further up/s,
  );
  await expect(getButton(app, 'Allow once')).toBeInViewport();
  await expect(getButton(app, 'Always allow')).toBeHidden();
  await expect(getComposer(app)).toBeFocused();

  // In the smallest window, the side panel is a popover that takes no width from the approval.
  const panel = app.page.getByRole('complementary', { name: 'Files and skills' });
  await expect(panel).toBeVisible();
  await app.screenshot('test-results/narrow-approval.png', { width: 760, height: 520 });
  await expect(panel).toBeHidden();
  await getButton(app, 'Files and skills').click();
  await expect(panel).toBeVisible();
  expect((await getApprovalCard(app).boundingBox())?.width).toBeGreaterThan(480);
  await app.page.keyboard.press('Escape');
  await expect(panel).toBeHidden();
  await expect(getButton(app, 'Files and skills')).toBeFocused();
  await getComposer(app).focus();

  const { keyboard } = app.page;
  await keyboard.press('Enter');
  await keyboard.press('Shift+Tab');
  await expect(getButton(app, 'Allow once')).toBeFocused();
  await keyboard.press('Shift+Tab');
  await keyboard.press('Shift+Tab');
  await keyboard.press('Enter');
  await keyboard.type('Too odd');
  await keyboard.press('Enter');
  await expect(getApprovalCard(app)).toContainText(/may hold secrets.*\.env/s);
  expect(model.requests.at(-1)?.raw).toContain('Too odd');
  await expect(getComposer(app)).toBeFocused();
  await keyboard.press('Escape');
  await expandSteps(app);
  await expect(getToolCards(app, 'task')).toContainText('Stopped');
  await expect(getApprovalCard(app)).toBeHidden();
  expect(existsSync(join(directory, 'ran.txt'))).toBe(false);
  expect(model.requests.at(-1)?.raw).not.toContain('hush');
});

test('a chat continues after a failure, a stop or a compaction', async ({ app, model }) => {
  const directory = await launchWithModel(app, model, pythonProject);

  await test.step('after a failure, Continue repeats nothing, and starting again lists the changes and can revert them', async () => {
    const readFile = (path: string) => readFileSync(join(directory, path), 'utf8');
    const calls = [
      createToolCall('shell', { command: 'echo ran >> runs.txt; exit 3', unconfined: true }),
      createNoneFixCall('src/shop.py'),
    ];
    model.reply({ calls }, { fail: 'wrong-key' }, 'All fixed.', 'Second attempt.');
    await sendMessage(app, 'Fix it');
    await getButton(app, 'Allow once').click();
    await expect(getApprovalCard(app)).toContainText('src/shop.py');
    await getButton(app, 'Allow once').click();
    await expect(getStepGroups(app)).toContainText('1 failed');
    await expandSteps(app);
    await expect(getToolCards(app, 'shell')).toContainText('Exit code 3');

    await getButton(app, 'Open Settings').click();
    await expect(app.page.getByRole('heading', { name: 'Settings', level: 1 })).toBeVisible();
    await getButton(app, 'Fix it').click();
    await getButton(app, 'Continue').dblclick();
    await expect(getTranscript(app)).toContainText(/Continued after.*All fixed\./s);
    expect([model.requests.length, readFile('runs.txt')]).toEqual([3, 'ran\n']);

    const dialog = app.page.getByRole('dialog', { name: 'Start again from this message?' });
    await getButton(app, 'Retry').click();
    await expect(dialog).toContainText(/2 files changed.*runs\.txt.*src\/shop\.py.*1 command run.*echo ran/s);
    await getButton(app, 'Cancel').click();
    await getTranscript(app).getByText('Fix it').hover();
    await getButton(app, 'Edit and resend').click();
    await getButton(app, 'Resend').click();
    await getButton(app, 'Undo and start again').click();
    await expect(getTranscript(app)).toContainText('Second attempt.');
    await expect(getComposer(app)).toBeFocused();
    expect(readFile('src/shop.py')).toBe(pythonProject['src/shop.py']);
    expect(existsSync(join(directory, 'runs.txt'))).toBe(false);
    expect(model.requests.at(-1)?.raw).toContain('Commands already run');
  });

  await test.step('a stopped turn is reverted, except for a file that was modified afterwards', async () => {
    await startNewChat(app);
    const content = Array.from({ length: 5000 }, (_, line) => `line ${line + 1}\n`).join('');
    model.reply(
      { calls: [createToolCall('write', { path: 'long.txt', content })] },
      { calls: [createToolCall('write', { path: 'mine.txt', content: 'draft' })] },
      { text: 'Thinking', hold: true },
    );
    await sendMessage(app, 'Write');
    await expect(getApprovalCard(app).getByText('line 5000')).toBeInViewport();
    await getButton(app, 'Allow once').click();
    await expect(getApprovalCard(app).getByText('mine.txt').first()).toBeInViewport();
    await getButton(app, 'Allow once').click();
    await expect(getTranscript(app)).toContainText('Thinking');
    await getButton(app, 'Stop').click();
    writeTree(directory, { 'mine.txt': 'my own work' });
    await getButton(app, 'Undo changes').click();
    await expect(getTranscript(app)).toContainText('Changed since');
    await app.page.reload();
    await getButton(app, 'Write').click();
    await expect(app.page.getByRole('group', { name: '2 files changed' })).toContainText(
      /long.txtUndone.*mine.txt.*Changed since, so left alone/,
    );
    expect(existsSync(join(directory, 'long.txt'))).toBe(false);
    expect(readFileSync(join(directory, 'mine.txt'), 'utf8')).toBe('my own work');
  });

  await test.step('a compaction keeps the loaded skill and the skills list', async () => {
    await startNewChat(app);
    await chooseModel(app, model, 20_000);
    model.reply(
      { load: [PYTHON_SKILL] },
      { text: 'An early answer.', usage: { inputTokens: 17_990 } },
      ({ from }) => (from === 'summary' ? 'The person wants tidy Python.' : 'A later answer.'),
    );
    await sendMessage(app, 'An early question');
    await expect(app.page.getByText('10% context left')).toBeVisible();
    await sendMessage(app, 'Go on');
    await expect(getTranscript(app)).toContainText('A later answer.');

    const requestBody = model.requests.at(-1)?.raw;
    expect(requestBody).toContain('The person wants tidy Python.');
    expect(requestBody).toContain('Run scripts/lint.sh, read the result');
    expect(JSON.stringify(JSON.parse(requestBody ?? '').messages[0])).toContain(
      'Checks and fixes Python code.',
    );
    expect(requestBody).not.toContain('An early');
    await expect(app.page.getByText('99% context left')).toBeVisible();
    await expect(app.page.getByRole('complementary', { name: 'Files and skills' })).toContainText(
      'python-developer',
    );
    await getButton(app, 'Earlier messages were summarised').click();
    await expect(getTranscript(app)).toContainText('The person wants tidy Python.');
  });
});

test('an assumed context size is marked until the user sets it', async ({ app, model }) => {
  await launchWithModel(app, model);
  await sendMessage(app, 'Hi');
  await expect(app.page.getByText('~99% context left')).toHaveAttribute('title', /assumed 32,000/);

  await getButton(app, 'Settings').click();
  await app.page.getByRole('button', { name: /^Edit/ }).click();
  await app.page.getByLabel('Context size').fill('4');
  await getButton(app, 'Save').click();
  await expect(app.page.getByRole('dialog')).toContainText('at least 1,000');
  await app.page.getByLabel('Context size').fill('4,096');
  await getButton(app, 'Test connection').click();
  await expect(app.page.getByRole('dialog').getByRole('status')).toContainText('2');
  await getButton(app, 'Save').click();
  await getButton(app, 'Hi').click();
  await sendMessage(app, 'Again');
  await expect(app.page.getByText('97% context left', { exact: true })).toHaveAttribute('title', /of 4,096/);
});
