import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DATABASE_FILE } from '../../electron/store/store.ts';
import type { App } from '../support/window/app.ts';
import {
  getButton,
  getComposer,
  expect,
  launchWithModel,
  sendMessage,
  test,
  getTranscript,
} from '../support/window/chat.ts';
import { runCommand } from '../support/cli/command.ts';
import { corruptTable } from '../support/store/corruption.ts';
import { getEditorText, editSkill, saveFile, showSkills, typeAtEnd } from '../support/window/editor.ts';
import { createSkillFile } from '../support/files/tree.ts';

const MEALS = createSkillFile('meals');
const sampleTree = { 'skills/meals/SKILL.md': MEALS };
const listQuarantineDirectories = ({ data }: App) =>
  readdirSync(data).flatMap((name) => (name.startsWith('damaged-') ? [join(data, name)] : []));

test('a corrupt database is quarantined, and both the CLI and the window report its path', async ({
  app,
}) => {
  writeFileSync(join(app.data, DATABASE_FILE), 'Not a database. '.repeat(100));
  const { status, output } = await runCommand(app, app.createDirectory(), 'list');
  const [directory] = listQuarantineDirectories(app);
  expect(status).toBe(0);
  expect(output).toContain(`The old database is in ${directory}.`);
  const page = await app.launch();
  await expect(page.getByText(`The old database is in ${directory}.`).first()).toBeVisible();
});

test('a corrupt database page that the app reads is quarantined at the next launch', async ({ app }) => {
  const workspace = app.createDirectory(sampleTree);
  await runCommand(app, workspace, 'list');
  corruptTable(join(app.data, DATABASE_FILE), 'drafts');
  let page = await showSkills(app, workspace);
  await expect(page.getByText('Restart Skillwright: it will').first()).toBeVisible();
  page = await app.restart();
  await expect(page.getByText(/The old database is in .*damaged-/).first()).toBeVisible();
  expect(readdirSync(listQuarantineDirectories(app)[0])).toContain(DATABASE_FILE);
});

test('a full disk is reported, and loses no message, reply or edit', async ({ app, model }) => {
  test.skip(process.platform !== 'linux', 'Only Linux can limit the files of a running process.');
  const file = join(await launchWithModel(app, model, sampleTree), 'skills/meals/SKILL.md');
  const { page } = app;
  // A write beyond RLIMIT_FSIZE fails and also raises SIGXFSZ, which a full disk does not.
  const pid = await app.electron.evaluate(() => process.on('SIGXFSZ', () => {}).pid);
  const setFileSizeLimit = (limit: string) => execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${limit}:`]);

  const diskFull = Promise.withResolvers<void>();
  model.reply(
    { text: 'First half.', load: ['workspace/skills/meals'], hold: diskFull.promise },
    'Second half.',
  );
  await sendMessage(app, 'Begin');
  await expect(getTranscript(app)).toContainText('First half.');
  setFileSizeLimit('1');
  diskFull.resolve();
  await expect(page.getByText('The disk may be full').first()).toBeVisible();
  await expect(getButton(app, 'Stop')).toBeHidden();
  await page.getByRole('button', { name: 'Close', exact: true, includeHidden: true }).last().click();
  await expect(page.getByText('The disk may be full')).toHaveCount(0);
  await sendMessage(app, 'Typed with care');
  await expect(page.getByText('The disk may be full').first()).toBeVisible();
  await expect(getComposer(app)).toHaveValue('Typed with care');

  setFileSizeLimit('unlimited');
  model.reply('Carried on.');
  await getComposer(app).press('Enter');
  await expect(getTranscript(app)).toContainText(/Second half\..*Typed with care.*Carried on\./s);

  await app.clickMenu('show-skills');
  await editSkill(page, 'meals');
  setFileSizeLimit('1');
  await typeAtEnd(page, 'Shop.');
  await page.keyboard.press('ControlOrMeta+s');
  await expect(page.getByText('Your text is still here.')).toBeVisible();
  await expect(getEditorText(page)).toContainText('Shop.');
  expect(readFileSync(file, 'utf8')).toBe(MEALS);
  setFileSizeLimit('unlimited');
  await saveFile(page);
  expect(readFileSync(file, 'utf8')).toBe(`${MEALS}Shop.`);
});

test('a crashed renderer reloads with its draft and its running chat', async ({ app, model }) => {
  await launchWithModel(app, model);
  const released = Promise.withResolvers<void>();
  model.reply(
    { text: 'Before the crash.', load: ['builtin/skill-authoring'], hold: released.promise },
    'After it.',
  );
  await sendMessage(app, 'Begin');
  await expect(getTranscript(app)).toContainText('Before the crash.');
  await getComposer(app).fill('Half a question');
  await expect.poll(() => app.request('chatDrafts.list')).toMatchObject([{ text: 'Half a question' }]);

  // Playwright can't drive a page again once it has crashed.
  const evaluateInPage = (code: string) =>
    app.electron.evaluate(
      ({ BrowserWindow }, script) => BrowserWindow.getAllWindows()[0].webContents.executeJavaScript(script),
      code,
    );
  await app.electron.evaluate(async ({ BrowserWindow }) => {
    const { webContents } = BrowserWindow.getAllWindows()[0];
    const loaded = new Promise<void>((resolve) => webContents.once('did-finish-load', () => resolve()));
    process.kill(webContents.getOSProcessId(), 'SIGKILL');
    await loaded;
  });
  const getTranscriptText = () => evaluateInPage(`document.querySelector('[role=log]')?.textContent ?? ''`);
  await expect.poll(getTranscriptText).toContain('Before the crash.');
  expect(await evaluateInPage(`document.querySelector('textarea').value`)).toBe('Half a question');
  released.resolve();
  await expect.poll(getTranscriptText).toContain('After it.');
});

test('concurrent writes from the app and the CLI are all persisted', async ({ app, model }) => {
  const workspace = await launchWithModel(app, model, sampleTree);
  const workspaceId = (await app.request('app.state')).workspaces[0].id;
  const names = ['a', 'b', 'c', 'd'];
  const source = app.createDirectory(
    Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, createSkillFile(name)])),
  );
  const { id: chatId } = await app.request('chats.create', { workspaceId });
  model.reply({ text: 'word '.repeat(2000), delayMs: 10, hold: true });
  await app.request('chats.send', { chatId, text: 'Talk' });

  const commands = Promise.all(
    names.map((name) =>
      runCommand(app, workspace, 'import', source, '--only', name, '--to', 'workspace/skills'),
    ),
  );
  const progress = { isFinished: false };
  void commands.then(() => (progress.isFinished = true));
  const file = { workspaceId, id: 'workspace/skills/meals/SKILL.md' };
  let text = MEALS;
  while (!progress.isFinished) {
    const { disk } = await app.request('files.open', file);
    expect(disk.text).toBe(text);
    text += 'More.\n';
    const saved = await app.request('files.save', { ...file, text, baseDigest: disk.digest });
    expect(saved.versionWarning).toBeUndefined();
  }
  expect((await commands).filter(({ status }) => status !== 0)).toEqual([]);
  await app.request('chats.stop', { chatId });
  expect(JSON.parse(await app.request('chats.events', { chatId })).at(-1)).toMatchObject({
    outcome: 'stopped',
  });
  const { skills } = await app.request('library.get', { workspaceId });
  expect(skills.map(({ name }) => name)).toEqual(expect.arrayContaining([...names, 'meals']));
});
