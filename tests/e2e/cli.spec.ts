import { spawnSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { expect } from '../support/window/app.ts';
import { CLI_PATH } from '../support/process/build-output.ts';
import { sampleTree, MEALS, test } from '../support/cli/fixture.ts';
import { createSkillFile, writeTree } from '../support/files/tree.ts';

const isWindows = process.platform === 'win32';

const BUILTIN = 'builtin/skill-authoring';
const createSkillTree = (count, description?) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [
      `skills/s${index}/SKILL.md`,
      createSkillFile(`s${index}`, description),
    ]),
  );

test('the CLI is an executable script with --version and --help', async ({ cli }) => {
  expect(readFileSync(CLI_PATH, 'utf8')).toMatch(/^#!\/usr\/bin\/env node\n/);
  if (!isWindows) expect(statSync(CLI_PATH).mode & 0o100).not.toBe(0);
  expect(await cli.run('--version')).toMatchObject({ status: 0, out: expect.stringMatching(/^\d+\.\d+/) });
  expect(await cli.run('list', '--help')).toMatchObject({
    status: 0,
    out: expect.stringContaining('--json'),
  });
});

test('an unsupported Node version is rejected with the required version', async ({ cli }) => {
  const versionOverride = encodeURIComponent(
    `Object.defineProperty(process.versions, "node", { value: "22.13.1" })`,
  );
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${versionOverride}` };
  const result = await cli.start(['list'], { env }).completion;
  expect(result).toMatchObject({ status: 1, err: expect.stringContaining('needs Node 22.14') });
});

test('the running app and the CLI share enablement state', async ({ app, cli }) => {
  await app.launch({ args: [cli.workspace] });
  const getChanges = await app.recordNotices('library.changed');
  await cli.run('enable', 'workspace/skills');
  await expect.poll(getChanges).not.toEqual([]);
  const [{ workspaceId }] = await getChanges();
  const { skills } = await app.request('library.get', { workspaceId });
  const enabledIds = skills.filter(({ enabled }) => enabled).map(({ id }) => id);
  expect(enabledIds).toContain(MEALS);
  expect(enabledIds).toEqual(await cli.listSkillIds());
});

test('roots and skills are enabled and disabled', async ({ app, cli }) => {
  writeTree(app.home, { '.claude/skills/notes/SKILL.md': createSkillFile('notes') });
  expect(await cli.runJson('roots')).toMatchObject([
    { id: 'builtin', enabled: true, topLevelSkillCount: 1 },
    { id: 'user/agents', enabled: true, topLevelSkillCount: 0 },
    { id: 'user/claude', enabled: false, topLevelSkillCount: 1 },
    { id: 'workspace/skills', enabled: false, topLevelSkillCount: 2 },
    { id: 'repo/api/skills', enabled: false, topLevelSkillCount: 1 },
  ]);
  expect(await cli.listSkillIds()).toEqual([BUILTIN]);
  expect(await cli.listSkillIds('--all')).toHaveLength(5);

  await cli.run('enable', '--all');
  await cli.run('disable', 'workspace/skills/trips', 'builtin/');
  expect(await cli.listSkillIds()).toEqual([MEALS, 'repo/api/skills/release']);
  expect((await cli.run('roots')).out).toContain('on      2  workspace/skills\n');
  expect((await cli.run('list', '--all')).out).toContain('off  workspace/skills/trips  Use for trips.\n');

  await cli.run('disable', '--all');
  expect(await cli.listSkillIds()).toEqual([]);
});

test('a skill in a disabled root is reported as still disabled', async ({ cli }) => {
  const { out, err } = await cli.run('enable', MEALS, '--json');
  expect(JSON.parse(out)).toEqual([{ id: MEALS, enabled: false }]);
  expect(err).toContain('skillwright enable workspace/skills"');
});

test('a skill that is its own root is enabled and disabled by their shared id', async ({ cli }) => {
  cli.writeFiles({ 'api/SKILL.md': createSkillFile('api') });
  await cli.run('enable', 'repo/api');
  expect(await cli.listSkillIds()).toEqual([BUILTIN, 'repo/api']);
  await cli.run('disable', 'repo/api');
  expect(await cli.listSkillIds()).toEqual([BUILTIN]);
});

test('one unknown id changes nothing', async ({ cli }) => {
  const result = await cli.run('enable', 'workspace/skills', 'workspace/skils');
  expect(result).toMatchObject({ status: 1, out: '', err: expect.stringContaining('workspace/skils') });
  expect(await cli.listSkillIds()).toEqual([BUILTIN]);
});

test('-w and --json go before or after the command', async ({ app, cli }) => {
  await cli.run('enable', '--all');
  const expected = await cli.run('list', '--json');
  const options = ['-w', cli.workspace, '--json'];
  expect(await cli.start([...options, 'list'], { cwd: app.home }).completion).toEqual(expected);
  expect(await cli.start(['list', ...options], { cwd: app.home }).completion).toEqual(expected);
  expect(await cli.listSkillIds('-w', app.createDirectory(sampleTree))).toEqual([BUILTIN]);
});

test('a usage error exits with 2 and a failure with 1, and both print only to stderr', async ({
  app,
  cli,
}) => {
  const cases: [number, string[], string][] = [
    [2, [], 'Usage'],
    [2, ['lst'], 'list'],
    [2, ['list', '--nope'], '--nope'],
    [2, ['enable'], '--all'],
    [2, ['show'], 'id'],
    [2, ['show', BUILTIN, '--offset', 'x'], 'whole number'],
    [2, ['run', 'Hi'], '--model'],
    [2, ['run', 'Hi', '--model', 'qwen3'], '--base-url'],
    [1, ['run', 'Hi', '--model', 'gone.gguf'], 'no model file'],
    [2, ['run', ' ', '--base-url', 'x', '--model', 'x'], 'empty'],
    [2, ['run', 'Hi', '--base-url', 'x', '--model', 'x', '--allow', 'all'], 'write,shell'],
    [1, ['run', 'Hi', '--base-url', 'x', '--model', 'x'], 'http://'],
    [1, ['list', '-w', 'nowhere'], 'nowhere is not a directory'],
    [1, ['show', MEALS, '--json'], 'is disabled. Run "skillwright enable workspace/skills"'],
    [1, ['show', 'nothing'], 'No enabled skill'],
  ];
  for (const [status, args, text] of cases) {
    expect(await cli.run(...args)).toEqual({ status, out: '', err: expect.stringContaining(text) });
  }
  const invalidDataDirectory = app.createDirectory({ 'skillwright.db/': '' });
  const result = await cli.start(['list'], { env: { SKILLWRIGHT_HOME: invalidDataDirectory } }).completion;
  expect(result).toEqual({ status: 1, out: '', err: expect.stringContaining(invalidDataDirectory) });
});

test('problems are reported, with or without --json', async ({ cli }) => {
  const gbk = Buffer.concat([Buffer.from(createSkillFile('menu')), Buffer.from('b2cbb5a5', 'hex')]);
  cli.writeFiles({ 'skills/menu/SKILL.md': gbk });
  await cli.run('enable', '--all');
  for (const args of [['roots'], ['list'], ['list', '--all', '--json'], ['show', 'menu']]) {
    expect((await cli.run(...args)).err).toMatch(/problem: workspace\/skills\/menu: .*encoding/);
  }
  expect((await cli.run('prompt')).err).toContain('Problems in the enabled roots: 1.');
});

test('name conflicts share one line, and show reports an invalid nested skill', async ({ cli }) => {
  cli.writeFiles({
    'skills/winter/SKILL.md': createSkillFile('meals'),
    'skills/tours/SKILL.md': createSkillFile('trips'),
    'skills/meals/old/SKILL.md': Buffer.from('b2cbb5a5', 'hex'),
  });
  await cli.run('enable', '--all');
  expect((await cli.run('list')).err).toBe(
    'Conflicting names: 2 (trips, meals). Those skills load by id only.\n',
  );
  expect((await cli.run('show', MEALS)).err).toMatch(/problem: workspace\/skills\/meals\/old: .*encoding/);
});

test('show prints the result of the skill tool, page by page', async ({ cli }) => {
  const longText = 'A line of prices.\n'.repeat(4000);
  cli.writeFiles({ 'skills/trips/prices.txt': longText });
  await cli.run('enable', '--all');
  expect(await cli.runJson('show', 'MEALS')).toMatchObject({
    id: MEALS,
    type: 'skill',
    content: 'Cook for $ARGUMENTS.\n',
    children: expect.arrayContaining([{ id: `${MEALS}/desserts/pie.md`, type: 'file' }]),
  });
  expect((await cli.run('show', MEALS)).out).toContain(`  skill  ${MEALS}/desserts\n`);
  expect((await cli.run('show', `${MEALS}/desserts/pie.md`)).out).toBe('Bake the pie.\n');

  const firstPage = await cli.run('show', 'workspace/skills/trips/prices.txt');
  const secondPage = await cli.run(
    'show',
    'workspace/skills/trips/prices.txt',
    /--offset \d+/.exec(firstPage.err)[0].replace(' ', '='),
  );
  expect(firstPage.out + secondPage.out).toBe(longText);
});

test('control characters in a skill never reach the terminal, and survive in JSON', async ({ cli }) => {
  const body = 'a\u001b[2Jb\u009b2Jc\rd\u202ee\n';
  cli.writeFiles({ 'skills/odd/SKILL.md': createSkillFile('odd', '"One\\e]0;title\\a\\nforged row"', body) });
  if (!isWindows) cli.writeFiles({ 'skills/\u001b[2J/skill.md': '', 'skills\u001b[2J/': '' });
  for (const args of [['enable', '--all'], ['roots'], ['list'], ['show', 'odd'], ['prompt', '/odd']]) {
    for (const { out, err } of [await cli.run(...args), await cli.run(...args, '--json')]) {
      expect(out + err).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    }
  }
  expect((await cli.run('list')).out).toContain('odd  One\\u001b]0;title\\u0007 forged row\n');
  expect((await cli.runJson('show', 'odd')).content).toBe(body);
});

test('large output is not truncated, and a closed pipe causes no error', async ({ cli }) => {
  cli.writeFiles(createSkillTree(600, '菜'.repeat(1000)));
  await cli.run('enable', '--all');
  expect(await cli.listSkillIds()).toHaveLength(604);

  const { child, completion } = cli.start(['list']);
  child.stdout.once('data', () => child.stdout.destroy());
  expect(await completion).toMatchObject({ status: 0, err: '' });
});

test('a closed pipe keeps the exit status, and ends a command that reads standard input', async ({ cli }) => {
  cli.writeFiles({ 'skills/broken/SKILL.md': 'No frontmatter.' });
  const mcpRequest = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' });
  for (const [command, status] of [
    ['lint', 1],
    ['search', 0],
    ['mcp', 0],
  ]) {
    const { child, completion } = cli.start([command, '--json']);
    child.stdout.destroy();
    child.stdin.on('error', () => {}).write(`${mcpRequest}\n`);
    expect(await completion, command).toMatchObject({ status });
  }
});

test('output that cannot be written, or only in part, exits with 1 and one line', async ({ app, cli }) => {
  test.skip(process.platform !== 'linux', 'It needs /dev/full.');
  cli.writeFiles(createSkillTree(600, '菜'.repeat(1000)));
  await cli.run('enable', '--all');
  for (const [script, code] of [
    ['"$@" list > /dev/full', 'ENOSPC'],
    ['"$@" --help > /dev/full', 'ENOSPC'],
    ['ulimit -f 1000; "$@" list --json > list.json', 'EFBIG'],
  ]) {
    const options = { cwd: cli.workspace, env: app.env, encoding: 'utf8' };
    expect(spawnSync('sh', ['-c', script, 'sh', process.execPath, CLI_PATH], options), script).toMatchObject({
      status: 1,
      stderr: `error: Standard output can't be written (${code}), so the result is incomplete.\n`,
    });
  }
});

test('concurrent processes that write to a new data directory all succeed', async ({ cli }) => {
  cli.writeFiles(createSkillTree(12));
  const results = await Promise.all([
    cli.run('enable', 'workspace/skills'),
    ...Array.from({ length: 12 }, (_, index) => cli.run('disable', `workspace/skills/s${index}`)),
  ]);
  expect(results.filter(({ status, err }) => status !== 0 || err)).toEqual([]);
  expect(await cli.listSkillIds()).toEqual([BUILTIN, MEALS, 'workspace/skills/trips']);
});

test('listing and showing load no heavy package', async ({ cli }) => {
  const hooks = `export const resolve = (name, context, next) => (process._rawDebug(name), next(name, context))`;
  const toDataUrl = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
  const loggerUrl = toDataUrl(`(await import('node:module')).register(${JSON.stringify(toDataUrl(hooks))})`);
  for (const args of [['roots'], ['enable', '--all'], ['list'], ['show', MEALS]]) {
    const { status, err } = await cli.start(args, { env: { NODE_OPTIONS: `--import=${loggerUrl}` } })
      .completion;
    expect(status).toBe(0);
    // The build names each bundled file in a comment.
    const chunks = new Set<string>(err.match(/(?<=^\.\/(chunks\/)?)[^/\n]+\.js$/gm));
    const bundledPackages = ['cli.js', ...[...chunks].map((name) => `chunks/${name}`)].flatMap(
      (file) =>
        readFileSync(new URL(`../../out/main/${file}`, import.meta.url), 'utf8').match(
          /(?<=^\/\/ .*node_modules\/)[^/]+/gm,
        ) ?? [],
    );
    expect(bundledPackages).toContain('commander');
    expect(bundledPackages.join('\n')).not.toMatch(/^(ai|@ai-sdk|zod)$/m);
    expect(err).not.toMatch(/^(ai$|@ai-sdk|zod|gpt-tokenizer|chokidar|electron$)/m);
  }
});

test('search takes a query from its arguments or each stdin line, and rescans before each', async ({
  cli,
}) => {
  await cli.run('enable', 'workspace/skills');
  expect((await cli.run('search', '--limit', '1', 'plan', 'meals')).out).toBe(`${MEALS}  Plans meals.\n`);
  expect(await cli.run('search', 'zeppelin')).toMatchObject({
    status: 0,
    out: '',
    err: expect.stringContaining('No enabled skill'),
  });
  expect((await cli.run('search', '--limit', '0', 'x')).status).toBe(2);

  const { child, output, completion } = cli.start(['search', '--json']);
  async function searchSkillIds(query) {
    output.out = '';
    child.stdin.write(`${query}\r\n`);
    await expect.poll(() => output.out).toContain('\n');
    return JSON.parse(output.out).map(({ id }) => id);
  }
  expect(await searchSkillIds('发票')).toEqual([]);
  cli.writeFiles({ 'skills/meals/SKILL.md': createSkillFile('meals', 'Plans meals.', '保留发票。') });
  expect(await searchSkillIds('发票')).toEqual([MEALS]);
  await cli.run('disable', MEALS);
  expect(await searchSkillIds('发票')).toEqual([]);
  child.stdin.end();
  expect((await completion).status).toBe(0);
});
