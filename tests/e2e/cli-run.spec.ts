import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { requireSandbox } from '../support/files/prerequisites.ts';
import { expect } from '../support/window/app.ts';
import { MEALS, test } from '../support/cli/fixture.ts';

const isWindows = process.platform === 'win32';

const startRun = (cli, server, args, apiKey = 'secret-key') =>
  cli.start(['run', '--base-url', server.url, '--model', 'test-model', ...args], {
    env: { SKILLWRIGHT_API_KEY: apiKey },
  });
const parseEvents = (out) =>
  out
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

test('prompt prints the text that run sends', async ({ cli, server }) => {
  await cli.run('enable', 'workspace/skills');
  const basePrompt = await cli.runJson('prompt');
  const promptWithCall = await cli.runJson('prompt', '/meals four');
  expect(basePrompt.text).toContain(MEALS);
  expect(basePrompt.text).not.toMatch(/Cook for|release/);
  expect(promptWithCall.text).toMatch(/<called_skill>\n.*Cook for four.*\n<\/called_skill>$/);
  expect(promptWithCall.tokens).toBeGreaterThan(basePrompt.tokens);

  expect((await startRun(cli, server, ['/meals four']).completion).err).not.toContain('warning');
  const sentText = server.requests[0].body.messages.map(({ content }) => content).join('\n');
  expect(sentText).toContain(basePrompt.text);
  expect(sentText).toContain(promptWithCall.text.slice(basePrompt.text.length).trim());
});

test('run reports unresolved calls and mentions on standard error, and sends the message', async ({
  cli,
  server,
}) => {
  const { status, out, err } = await startRun(cli, server, ['/meals @notes.md @someone /usr/bin']).completion;
  expect(err.match(/^warning: .*/gm)).toEqual([
    expect.stringMatching(/\/meals .* switched off/),
    expect.stringContaining('@notes.md matches no file'),
  ]);
  expect({ status, out }).toEqual({ status: 0, out: 'Hello.\n' });
});

test('run attaches files, and saves only its results to --out', async ({ cli, server }) => {
  test.skip(isWindows, 'The command has POSIX syntax.');
  cli.writeFiles({ 'a.txt': 'INLINE', '表.bin': '\0' });
  const command = 'echo 3 > "$CHAT_DIR/sum.txt"';
  server.reply({ calls: [{ tool: 'shell', input: { command } }] }, 'Done.');
  const args = ['Add', '--attach', 'a.txt', '--attach', '表.bin', '--out', 'results', '--allow', 'shell'];
  const { status, err } = await startRun(cli, server, args).completion;
  expect(status, err).toBe(0);
  expect(server.requests[0].raw).toMatch(/CHAT_DIR\/表\.bin.*INLINE/);
  expect(readdirSync(join(cli.workspace, 'results'))).toEqual(['sum.txt']);
  expect(err).toContain('Saved $CHAT_DIR/sum.txt');
});

test('run loads skills on demand, prints its events, and stores no chat', async ({ app, cli, server }) => {
  await cli.run('enable', 'workspace/skills');
  const ids = [MEALS, `${MEALS}/desserts`, `${MEALS}/desserts/pie.md`];
  server.reply(...ids.map((id) => ({ load: [id] })), 'Pie it is.');
  const { status, out } = await startRun(cli, server, ['Dessert?', '--json']).completion;
  const events = parseEvents(out);
  expect(status).toBe(0);
  expect(events[0]).toEqual({ type: 'user', text: 'Dessert?' });
  expect(events.filter(({ type }) => type === 'tool-result').map(({ output }) => output.id)).toEqual(ids);
  expect(events.find(({ type }) => type === 'tool-result')).toEqual({
    type: 'tool-result',
    callId: expect.any(String),
    output: expect.anything(),
    failed: false,
    tokens: expect.any(Number),
    source: expect.anything(),
  });
  expect(events.at(-1)).toEqual({ type: 'run-end', outcome: 'done' });
  expect(server.requests.at(-1).raw).toContain('Bake the pie.');
  expect(server.requests.at(-1).raw).not.toContain(cli.workspace);

  const db = new Sqlite(join(app.data, 'skillwright.db'));
  expect(db.prepare('SELECT * FROM chats').all()).toEqual([]);
  db.close();

  server.reply({ load: [MEALS] }, 'Pie \u001b[2J it is.');
  expect(await startRun(cli, server, ['Dessert?']).completion).toEqual({
    status: 0,
    out: 'Pie \\u001b[2J it is.\n',
    err: `> skill {"id":"${MEALS}"}\n`,
  });
});

for (const allowed of [[], ['write'], ['write', 'shell']]) {
  test(`run does only what is allowed: [${allowed.join()}]`, async ({ cli, server }) => {
    cli.writeFiles({ '.env': 'TOKEN=kept-secret' });
    const calls = [
      { tool: 'write', input: { path: 'write', content: 'x' } },
      { tool: 'shell', input: { command: 'echo "$SKILLWRIGHT_API_KEY"; touch shell' } },
      { tool: 'write', input: { path: 'skills/meals/run.sh', content: 'x' } },
      { tool: 'write', input: { path: 'api/.git/config', content: 'x' } },
      { tool: 'read', input: { path: '.env' } },
    ];
    server.reply({ calls }, 'Done.');
    const flags = allowed.length > 0 ? ['--allow', allowed.join()] : [];
    const { status, err } = await startRun(cli, server, ['Go', ...flags]).completion;
    expect(status, err).toBe(0);
    expect(err.match(/failed: Refused/g)).toHaveLength(calls.length - allowed.length);
    const targetPaths = ['write', 'shell', 'skills/meals/run.sh', 'api/.git/config'];
    expect(targetPaths.filter((path) => existsSync(join(cli.workspace, path)))).toEqual(allowed);
    expect(server.requests.at(-1).raw).not.toMatch(/kept-secret|secret-key/);
  });
}

test('run --allow sandbox permits only confined commands', async ({ cli, server }) => {
  await requireSandbox();
  const calls = [
    { command: 'echo "sum $((40 + 2))"; touch default' },
    { command: 'touch requested', writeWorkspace: true },
    { command: 'touch networked', writeWorkspace: true, hosts: ['localhost'] },
    { command: 'touch unconfined', unconfined: true },
  ].map((input) => ({ tool: 'shell', input }));
  for (const [allowed, expectedPaths] of [
    ['sandbox', []],
    ['sandbox,write', ['requested']],
  ]) {
    server.reply({ calls }, 'Done.');
    const { status, err } = await startRun(cli, server, ['Go', '--allow', allowed]).completion;
    expect(status, err).toBe(0);
    expect(err.match(/failed: Refused/g)).toHaveLength(3 - expectedPaths.length);
    expect(server.requests.at(-1).raw).toContain('sum 42');
    const paths = ['default', 'requested', 'networked', 'unconfined'];
    expect(paths.filter((path) => existsSync(join(cli.workspace, path)))).toEqual(expectedPaths);
  }
});

test('run --allow sandbox refuses every command where there is no sandbox, and says why', async ({
  cli,
  server,
}) => {
  test.skip(process.platform === 'darwin', 'The sandbox of macOS does not depend on PATH.');
  server.reply({ calls: [{ tool: 'shell', input: { command: ': > made', writeWorkspace: true } }] }, 'Done.');
  const options = ['--base-url', server.url, '--model', 'test-model', '--allow', 'sandbox,write'];
  const env = { PATH: cli.workspace, SKILLWRIGHT_API_KEY: 'secret-key' };
  const { err } = await cli.start(['run', 'Go', ...options], { env }).completion;
  expect(err).toMatch(/warning: The sandbox is unavailable.*(bubblewrap|Windows)[^]*failed: Refused/);
  expect(existsSync(join(cli.workspace, 'made'))).toBe(false);
});

test('run applies AGENTS.md, and prints no text of a sub-agent', async ({ app, cli, server }) => {
  cli.writeFiles({ 'AGENTS.md': 'Never use salt.' });
  server.reply({ calls: [{ tool: 'task', input: { prompt: 'Look.' } }] }, 'My report.', 'All done.');
  expect(await startRun(cli, server, ['Go']).completion).toMatchObject({ status: 0, out: 'All done.\n' });
  expect(server.requests[0].raw).toContain('Never use salt.');

  const db = new Sqlite(join(app.data, 'skillwright.db'));
  db.exec('UPDATE workspaces SET use_instructions = 0');
  db.close();
  await startRun(cli, server, ['Go']).completion;
  expect(server.requests.at(-1).raw).not.toContain('Never use salt.');
});

test('run uses the context size from --context', async ({ cli, server }) => {
  const { out } = await startRun(cli, server, ['Hi', '--json', '--context', '8k']).completion;
  expect(parseEvents(out).at(-2)).toMatchObject({ contextWindow: 8000, windowSource: 'stated' });
});

test('a failed run exits with 1, keeps the partial reply, and never prints the key', async ({
  cli,
  server,
}) => {
  const unauthorizedRun = await startRun(cli, server, ['Hi', '--json'], 'other-key').completion;
  expect(unauthorizedRun).toMatchObject({ status: 1, err: expect.stringContaining('refused the API key') });
  expect(unauthorizedRun.out + unauthorizedRun.err).not.toContain('other-key');

  server.reply({ text: 'Half a', fail: 'broken-stream' });
  expect(await startRun(cli, server, ['Hi']).completion).toMatchObject({ status: 1, out: 'Half a\n' });

  server.reply({ calls: Array(500).fill({ tool: 'missing', input: {} }) });
  expect(await startRun(cli, server, ['Hi', '--context', '1000000']).completion).toMatchObject({
    status: 1,
    err: expect.stringMatching(/step limit.* 100 model replies and 500 tool calls.*\n$/),
  });
});

test('Ctrl-C stops a run, which still prints its run-end event', async ({ cli, server }) => {
  test.skip(isWindows, 'One process cannot send Ctrl-C to another on Windows.');
  server.reply({ text: 'Thinking', hold: true });
  const { child, output, completion } = startRun(cli, server, ['Hi', '--json']);
  await expect.poll(() => output.out).toContain('Thinking');
  child.kill('SIGINT');
  const { status, out, err } = await completion;
  expect({ status, err }).toEqual({ status: 1, err: 'Stopped.\n' });
  expect(parseEvents(out).at(-1)).toEqual({ type: 'run-end', outcome: 'stopped' });
});

test('closing standard output stops a run, which exits with 1 and one line', async ({ cli, server }) => {
  const outputClosed = Promise.withResolvers<void>();
  const createWrite = (path: string) => [{ tool: 'write', input: { path, content: 'x' } }];
  server.reply(
    { calls: createWrite('first.txt') },
    { text: 'Next.', hold: outputClosed.promise, calls: createWrite('second.txt') },
    { hold: true },
  );
  const { child, completion } = cli.start(
    ['run', 'Write', '--allow', 'write', '--json', '--base-url', server.url, '--model', 'test-model'],
    { env: { SKILLWRIGHT_API_KEY: 'secret-key' } },
  );
  await expect.poll(() => server.requests.length).toBe(2);
  child.stdout.destroy();
  outputClosed.resolve();
  expect(await completion).toMatchObject({
    status: 1,
    err: 'error: Standard output was closed, so the run was stopped. Its changes so far are kept.\n',
  });
  expect(existsSync(join(cli.workspace, 'first.txt'))).toBe(true);
});
