// Tests the installed .deb. See docs/install.md.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MIN_CACHED_SKILLS } from '../../electron/skills/scan-cache.ts';
import { createPdf } from '../support/files/media.ts';
import { createSkillFile, writeTree } from '../support/files/tree.ts';
import { startHubServer } from '../support/models/hub-server.ts';
import { connectMcp } from '../support/cli/mcp.ts';
import { expect, RELEASE, ROOT, test } from './support.ts';

const modelFile = process.env.SKILLWRIGHT_TEST_MODEL;

test('the package has the sandbox helper, real skills, and native code for this computer only', () => {
  const paths = execFileSync('dpkg', ['--listfiles', 'skillwright'], { encoding: 'utf8' }).split('\n');
  const otherArchitecture = process.arch === 'x64' ? /arm/ : /x64/;
  expect(paths.filter((path) => /cuda|darwin|win32|musl|default_app/.test(path))).toEqual([]);
  expect(paths.filter((path) => path.includes('node_modules') && otherArchitecture.test(path))).toEqual([]);
  expect(paths).toContain('/opt/Skillwright/resources/shipped/skills/skill-authoring/SKILL.md');
  expect(statSync('/opt/Skillwright/chrome-sandbox')).toMatchObject({ uid: 0, mode: 0o104755 });
});

test('NODE_OPTIONS and --inspect are ignored', async ({ user }) => {
  const preload = join(user.workspace, 'preload.cjs');
  writeFileSync(preload, `require('fs').writeFileSync('preloaded', '');`);
  const { getButton, getOutput } = await user.launch(['--inspect=0'], {
    NODE_OPTIONS: '--require ./preload.cjs',
  });
  await expect(getButton('Open a folder…')).toBeVisible();
  expect(getOutput()).not.toContain('Debugger listening');
  expect(existsSync(join(user.workspace, 'preloaded'))).toBe(false);
});

test('a first launch can open the sample', async ({ user }) => {
  const { page, getButton } = await user.launch([]);
  await getButton('Try a sample').click();
  await expect(page.getByText('3 of 3 skills in this folder are on.')).toBeVisible();
});

test('skill loading in a chat, the worker threads, and the MCP configuration from Settings', async ({
  user,
  model,
}) => {
  let { page, getButton, sendMessage, request } = await user.launch([user.workspace]);
  await getButton('Review').click();
  await page.getByRole('tree').getByLabel(`Use ${ROOT}`, { exact: true }).click();

  await getButton('Chats').click();
  await getButton('Pick a model').first().click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Provider').selectOption('Ollama');
  await dialog.getByLabel('Address').fill(model.url);
  await dialog.getByRole('combobox', { name: 'Model' }).fill('test-model');
  await page.keyboard.press('Tab');
  await getButton('Save').click();

  const skillIds = [RELEASE, `${RELEASE}/notes`, `${RELEASE}/notes/example.md`, 'builtin/skill-authoring'];
  model.reply(
    { load: skillIds, calls: [{ tool: 'grep', input: { pattern: 'ship on' } }] },
    'The notes are ready.',
  );
  await sendMessage('Write the release notes');
  await expect(page.getByRole('log')).toContainText('The notes are ready.');
  await page.locator('[data-step-group]').click();
  await expect(page.getByRole('button', { name: /Loaded skill|Read file/ })).toHaveCount(skillIds.length);
  expect(model.requests[1].raw).toMatch(/RELEASE-BODY.*NOTES-BODY.*EXAMPLE-TEXT.*GREP-FRIDAY/);

  await test.step('a confined command writes the workspace, and its PDF is read and previewed', async () => {
    const command = `echo ${createPdf(['PDF-PAGE']).toString('base64')} | base64 -d > report.pdf`;
    model.reply(
      { calls: [{ tool: 'shell', input: { command, writeWorkspace: true } }] },
      { calls: [{ tool: 'read', input: { path: 'report.pdf' } }] },
      'Here is [the report](report.pdf).',
    );
    await sendMessage('Make a report');
    await getButton('Allow once').click();
    await expect(getButton('Undo changes')).toBeVisible();
    expect(model.requests.at(-1).raw).toContain('PDF-PAGE');
    await page.getByRole('log').getByText('the report').click();
    await expect(page.getByRole('dialog').locator('canvas')).toBeVisible();
    await page.keyboard.press('Escape');
  });

  const workspaceId = (await request('app.state')).value.settings.activeWorkspaceId;
  expect(JSON.stringify(await request('lint.workspace', { workspaceId }))).toContain(`${ROOT}/long`);
  const text = readFileSync(join(user.workspace, 'skills/release/SKILL.md'), 'utf8');
  const report = await request('lint.text', { workspaceId, id: RELEASE, text });
  expect(report.value.tokens.body).toBeGreaterThan(0);

  await user.quit();
  ({ page, getButton } = await user.launch([]));
  await getButton('Write the release notes').click();
  await expect(page.getByRole('log')).toContainText('The notes are ready.');

  await getButton('Settings').click();
  const configuration = page.getByRole('region', { name: 'Use in other agents' }).locator('code');
  const { command, args, env } = JSON.parse(await configuration.textContent()).mcpServers.skillwright;
  const mcp = await connectMcp(user.buildCommand([command, ...args], env));
  try {
    expect(await mcp.search('saffron')).toContain(`${ROOT}/long`);
    const { folder: directory } = await mcp.load('builtin/skill-authoring');
    expect(existsSync(join(directory, 'SKILL.md'))).toBe(true);
  } finally {
    await mcp.close();
  }
});

test('the CLI enables, lists, searches, lints, creates and runs skills', async ({ user, model }) => {
  await user.runCli('enable', ROOT);
  expect(await user.runCli('list')).toContain(RELEASE);
  expect(await user.runCli('search', 'saffron')).toContain(`${ROOT}/long`);
  await expect(user.runCli('lint')).rejects.toMatchObject({
    code: 1,
    stdout: expect.stringContaining('tokens'),
  });
  await user.runCli('new', 'fresh', '--to', ROOT, '--template', 'script');
  expect(statSync(join(user.workspace, 'skills/fresh/SKILL.md')).uid).toBe(user.uid);

  const grepCall = { tool: 'grep', input: { pattern: 'ship on' } };
  const shellCall = { tool: 'shell', input: { command: 'sh "$SKILL_DIR/scripts/who.sh"', skill: RELEASE } };
  model.reply({ load: [RELEASE] }, { calls: [grepCall, shellCall] }, 'Done.');
  const options = ['--base-url', model.url, '--model', 'test-model', '--allow', 'shell'];
  expect(await user.runCli('run', 'Cut a release', ...options)).toContain('Done.');
  expect(model.requests[2].raw).toContain('GREP-FRIDAY');
  expect(model.requests[2].raw).toContain(`SCRIPT-${user.uid}-clean`);
});

test('a second command reuses the scan of the first', async ({ user }) => {
  const names = Array.from({ length: MIN_CACHED_SKILLS }, (_, index) => `skill-${index}`);
  writeTree(
    user.workspace,
    Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, createSkillFile(name)])),
  );
  await user.runCli('enable', ROOT);
  const directory = join(user.workspace, '../.config/Skillwright/cache/summaries');
  async function listAndReadCache() {
    await user.runCli('list');
    return existsSync(directory)
      ? readdirSync(directory).map((name) => readFileSync(join(directory, name), 'utf8'))
      : [];
  }
  // Recently modified files are not cached, so this polls until the cache includes them.
  await expect.poll(async () => (await listAndReadCache()).join()).toContain(names.at(-1));
  expect(await listAndReadCache()).toEqual(await listAndReadCache());
});

test.describe('a local model answers', () => {
  test.skip(!modelFile, 'Set SKILLWRIGHT_TEST_MODEL to a .gguf file.');
  const QUESTION = 'What is the capital of France?';

  test('on the command line', async ({ user }) => {
    expect(await user.runCli('run', QUESTION, '--model', modelFile)).toContain('Paris');
  });

  test('in the window', async ({ user }) => {
    const hub = await startHubServer(readFileSync(modelFile));
    const { page, getButton, sendMessage } = await user.launch([user.workspace], { HF_ENDPOINT: hub.url });
    await getButton('Run a model on this computer…').click();
    const dialog = page.getByRole('dialog');
    const recommendedModel = dialog.getByRole('group').filter({ hasText: 'Recommended' });
    await recommendedModel.getByRole('button', { name: 'Download', exact: true }).click();
    await expect(dialog.getByText('In use')).toBeVisible();
    await getButton('Close').click();
    await hub.close();
    await sendMessage(QUESTION);
    await expect(page.getByRole('log')).toContainText('Paris', { timeout: 150_000 });
  });
});
