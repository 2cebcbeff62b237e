import { spawnSync } from 'node:child_process';
import { CLI_PATH } from '../support/process/build-output.ts';
import {
  getButton,
  expect,
  launchWithModel,
  sendMessage,
  test,
  getTranscript,
} from '../support/window/chat.ts';
import { createLargeLibrary, SOURDOUGH, TAXES } from '../support/files/large-library.ts';

const BAKE_REQUEST = 'Bake sourdough, then sweep the room';

function runCli(app, directory, ...args) {
  const { status, stdout } = spawnSync(process.execPath, [CLI_PATH, '-w', directory, '--json', ...args], {
    env: app.env,
    encoding: 'utf8',
  });
  return status === 0 ? JSON.parse(stdout) : { status };
}

test('a large library is offered within the skills budget', async ({ app, model }) => {
  const directory = await launchWithModel(app, model, createLargeLibrary());

  await test.step('a message shows the skills that it offered, and `prompt` prints the same text', async () => {
    await expect(app.page.getByText('best matches among 203 skills')).toBeVisible();
    const { text, tokens } = runCli(app, directory, 'prompt', BAKE_REQUEST);
    await sendMessage(app, BAKE_REQUEST);
    await getTranscript(app)
      .getByRole('button', { name: /skills offered/ })
      .click();
    await expect.poll(() => model.requests.length).toBe(1);
    const [system, user] = model.requests[0].body.messages.map(({ content }) => content);
    expect(`${system}\n\n${user}`.endsWith(`${text}\n\n${BAKE_REQUEST}`)).toBe(true);
    expect(tokens).toBeLessThanOrEqual(4_000);

    await getTranscript(app).getByRole('button', { name: 'Bakes sourdough' }).click();
    await expect(app.page.getByRole('heading', { name: 'sourdough' }).first()).toBeVisible();
    await app.page.getByRole('tab', { name: 'What the model sees' }).click();
    await expect(app.page.getByText('The budget is full')).toBeVisible();
    await getButton(app, 'Pin').click();
    await expect(app.page.getByText('Sent with every message')).toBeVisible();
    expect(runCli(app, directory, 'prompt').text).toContain('Bakes sourdough');
  });

  await test.step('the budget meter reflects the budget setting', async () => {
    const meter = app.page.getByRole('region', { name: 'Skills budget' });
    await app.page
      .getByRole('button', { name: /^Skills/ })
      .first()
      .click();
    await expect(meter).toContainText('Full at 4,000 tokens');
    await getButton(app, 'Settings').click();
    await app.page.getByLabel('Tokens for each message').selectOption('12000');
    await app.page
      .getByRole('button', { name: /^Skills/ })
      .first()
      .click();
    await expect(meter).toContainText(/[\d,]+ \/ 12,000 tokens/);
    await expect(meter).toContainText('listed in full');
  });
});

test('the command line pins, unpins and sizes the budget', ({ app }) => {
  const directory = app.createDirectory(createLargeLibrary());
  const runInWorkspace = (...args) => runCli(app, directory, ...args);
  runInWorkspace('enable', '--all');
  expect(runInWorkspace('pin', TAXES, 'workspace/skills/nothing')).toEqual({ status: 1 });
  expect(runInWorkspace('pin', SOURDOUGH)).toEqual([{ id: SOURDOUGH, pinned: true }]);
  const smallContextPrompt = runInWorkspace('prompt', 'sweep', '--context', '8k');
  expect(smallContextPrompt.budget).toBe(1_000);
  expect(smallContextPrompt.tokens).toBeLessThanOrEqual(1_000);
  expect(smallContextPrompt.text).toContain('Bakes sourdough');
  expect(smallContextPrompt.text).not.toContain('Files a tax');
  runInWorkspace('unpin', SOURDOUGH);
  expect(runInWorkspace('prompt').text).not.toContain('Bakes sourdough');
  expect(runInWorkspace('prompt', '--context', '400k').text).toContain('Bakes sourdough');
});
