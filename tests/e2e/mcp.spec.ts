import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, test as base } from '../support/window/app.ts';
import { CLI_PATH } from '../support/process/build-output.ts';
import { createLargeLibrary, SOURDOUGH } from '../support/files/large-library.ts';
import { createSkillFile, writeTree } from '../support/files/tree.ts';
import { connectMcp } from '../support/cli/mcp.ts';
import { GITHUB_TOKEN } from '../support/files/secrets.ts';

const ROOT = 'workspace/skills';
const MEALS = `${ROOT}/meals`;
const sampleTree = {
  'skills/meals/SKILL.md': createSkillFile('meals', 'Plans meals.', 'Add saffron.\n'),
  'skills/meals/scripts/shop.sh': 'echo eggs\n',
  'skills/meals/desserts/SKILL.md': createSkillFile('desserts'),
  'skills/meals/.env': 'KEY=hunter2\n',
  'skills/deploy/SKILL.md':
    '---\nname: deploy\ndescription: Ships.\ndisable-model-invocation: true\n---\nhunter2\n',
  'skills/trips/SKILL.md': createSkillFile('trips', 'Books trips.', 'hunter2\n'),
};

const test = base.extend({
  mcp: async ({ app }, provide) => {
    const workspace = app.createDirectory(sampleTree);
    const buildArgs = (...args) => [CLI_PATH, ...args, '-w', workspace];
    const runCli = (...args) =>
      execFileSync(process.execPath, buildArgs(...args), { env: app.env, encoding: 'utf8' });
    const defaultParameters = { command: process.execPath, args: buildArgs('mcp'), env: app.env };
    const servers = [];
    async function connect(parameters = defaultParameters, options?) {
      servers.push(await connectMcp(parameters, options));
      return servers.at(-1);
    }
    runCli('enable', ROOT);
    await provide({ workspace, runCli, defaultParameters, connect });
    for (const server of servers) await server.close();
  },
});

for (const mode of ['legacy', 'auto']) {
  test(`a client searches and loads, with ${mode} version negotiation`, async ({ mcp }) => {
    const { client, search, load } = await mcp.connect(mcp.defaultParameters, {
      versionNegotiation: { mode },
    });
    const { tools } = await client.listTools();
    expect(tools).toMatchObject([
      { name: 'skill', annotations: { readOnlyHint: true }, inputSchema: { required: ['id'] } },
      { name: 'skill_search', annotations: { readOnlyHint: true }, inputSchema: { required: ['query'] } },
    ]);
    const line = `["${MEALS}","meals","Plans meals."]\n`;
    expect(client.getInstructions()).toContain(line);
    expect(await search('saffron')).toBe(line);

    const showOutput = JSON.parse(mcp.runCli('show', MEALS, '--json'));
    expect(showOutput).not.toHaveProperty('folder');
    const directory = join(mcp.workspace, 'skills/meals');
    expect(await load(MEALS)).toEqual({
      ...showOutput,
      folder: directory,
      note: expect.stringContaining('your own shell'),
    });
    expect((await load('desserts')).folder).toBe(join(directory, 'desserts'));
    expect((await load(`${MEALS}/scripts/shop.sh`)).content).toBe('echo eggs\n');
  });
}

test('disabled skills, user-only skills and secret files are not served, and errors are actionable', async ({
  mcp,
}) => {
  mcp.runCli('disable', `${ROOT}/trips`);
  const { client, call, search } = await mcp.connect();
  expect(client.getInstructions()).not.toMatch(/trips|deploy/);
  expect(await search('hunter2')).toContain('No skill matches');
  for (const id of [
    'trips',
    `${ROOT}/trips`,
    `${ROOT}/deploy/SKILL.md`,
    `${MEALS}/.env`,
    `${MEALS}/../trips`,
  ]) {
    expect(await call('skill', { id }), id).toEqual({
      failed: true,
      text: expect.not.stringContaining('hunter2'),
    });
  }
  const matchFailure = (expectedText) => ({ failed: true, text: expect.stringContaining(expectedText) });
  expect(await call('skill', { id: 'deploy' })).toEqual(matchFailure('only in Skillwright'));
  expect(await call('skill', { id: `${ROOT}/meels` })).toEqual(matchFailure(MEALS));
  expect(await call('skill_search', { query: ' ' })).toEqual(matchFailure('query'));
});

test('enablement changes and edits apply to the next call, in a library too large to list', async ({
  mcp,
}) => {
  writeTree(mcp.workspace, createLargeLibrary(1000));
  mcp.runCli('pin', SOURDOUGH);
  const { client, call, search, load } = await mcp.connect();
  expect(client.getInstructions().length).toBeLessThanOrEqual(2000);
  expect(client.getInstructions()).toMatch(/Bakes sourdough bread[^]*\d+ more/);
  expect(await search('saffron')).toContain(MEALS);

  writeTree(mcp.workspace, {
    'skills/meals/SKILL.md': createSkillFile('meals', 'Plans meals.', 'Add turmeric.\n'),
    'skills/tea/SKILL.md': createSkillFile('tea', 'Brews oolong.'),
  });
  expect(await search('turmeric')).toContain(MEALS);
  expect(await search('oolong')).toContain(`${ROOT}/tea`);
  expect((await load(MEALS)).content).toContain('turmeric');

  mcp.runCli('disable', MEALS);
  expect(await search('turmeric')).not.toContain(MEALS);
  expect((await call('skill', { id: MEALS })).failed).toBe(true);
});

test('the server prints only protocol messages, survives a malformed line, and exits when stdin closes', async ({
  mcp,
}) => {
  const { command, args, env } = mcp.defaultParameters;
  const child = spawn(command, args, { env });
  let stdout = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
  child.stdin.write('not JSON\n{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
  await expect.poll(() => stdout).toContain('\n');
  child.stdin.end();
  expect(await once(child, 'close')).toEqual([0, null]);
  expect(JSON.parse(stdout)).toEqual({ jsonrpc: '2.0', id: 1, result: {} });

  expect(spawnSync(command, args, { env, stdio: ['ignore', 'pipe', 'pipe'] }).status).toBe(0);
  const missing = spawnSync(command, [CLI_PATH, 'mcp', '-w', join(mcp.workspace, 'gone')], {
    env,
    encoding: 'utf8',
  });
  expect(missing).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('gone') });
});

test('the server exits without an error when the client disconnects during a search', async ({ mcp }) => {
  writeTree(mcp.workspace, createLargeLibrary(500));
  const { command, args, env } = mcp.defaultParameters;
  const child = spawn(command, args, { env });
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  const sendRequest = (id, method, params?) =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
  sendRequest(1, 'tools/call', { name: 'skill_search', arguments: { query: 'saffron' } });
  sendRequest(2, 'ping');
  await once(child.stdout, 'data');
  child.stdout.destroy();
  child.stdin.end();
  expect(await once(child, 'close')).toEqual([0, null]);
  expect(stderr).toBe('');
});

test('the configuration in Settings works as copied, and follows enablement changes in the app', async ({
  app,
  mcp,
}) => {
  const workspace = join(
    app.createDirectory(),
    process.platform === 'win32' ? "Bo's 技能" : `Bo's "技能" a\\b`,
  );
  writeTree(workspace, sampleTree);
  const page = await app.launch({ args: [workspace] });
  await page.getByRole('button', { name: 'Settings', exact: true }).click();
  const section = page.getByRole('region', { name: 'Use in other agents' });
  await section.getByRole('button', { name: 'Copy' }).click();
  const readClipboard = () => app.electron.evaluate(({ clipboard }) => clipboard.readText());
  await expect.poll(readClipboard).toBe(await section.locator('code').textContent());

  const { command, args, env } = JSON.parse(await readClipboard()).mcpServers.skillwright;
  expect(env).toEqual({ ELECTRON_RUN_AS_NODE: '1', SKILLWRIGHT_HOME: app.data });
  // The client's environment has the user's home directory and an empty PATH, so no `node`.
  const { call, load, search } = await mcp.connect({
    command,
    args,
    env: { HOME: app.home, USERPROFILE: app.home, PATH: '', ...env },
  });
  expect((await call('skill', { id: MEALS })).failed).toBe(true);
  const { workspaces } = await app.request('app.state');
  const workspaceId = workspaces.find(({ path }) => path === workspace).id;
  await app.request('library.setEnablement', { workspaceId, kind: 'root', ids: [ROOT], enabled: true });
  expect((await load(MEALS)).folder).toBe(join(workspace, 'skills/meals'));
  expect(await search('saffron')).toContain(MEALS);

  await section.getByLabel('Agent', { exact: true }).selectOption('Codex');
  await expect(section).toContainText('~/.codex/config.toml');
  await expect(section.locator('code')).toContainText('[mcp_servers.skillwright]');
});

test('a client gets no secret file, and no secret in a description, a body or a file', async ({ mcp }) => {
  writeTree(mcp.workspace, {
    'skills/meals/SKILL.md': createSkillFile(
      'meals',
      `Plans meals with ${GITHUB_TOKEN}`,
      `Saffron ${GITHUB_TOKEN}`,
    ),
    'skills/meals/app.ini': 'password = blue_Heron\n',
    'skills/meals/.docker/config.json': '{}',
  });
  const { client, call, search, load } = await mcp.connect();
  for (const text of [client.getInstructions(), await search('saffron')])
    expect(text).toContain('Plans meals with [MASKED_SECRET]');
  expect(JSON.stringify(await load(MEALS))).not.toMatch(/ghp_|\.docker/);
  expect((await load(`${MEALS}/app.ini`)).content).toBe('password = [MASKED_SECRET]\n');
  expect((await call('skill', { id: `${MEALS}/.docker/config.json` })).failed).toBe(true);
});
