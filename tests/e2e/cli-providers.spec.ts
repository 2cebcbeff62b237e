import { expect } from '../support/window/app.ts';
import { MEALS, test } from '../support/cli/fixture.ts';

const API_KEY = 'secret-key';

for (const [provider, variable, path] of [
  ['anthropic', 'ANTHROPIC_API_KEY', '/v1/messages'],
  ['openai', 'OPENAI_API_KEY', '/v1/responses'],
  ['google', 'GEMINI_API_KEY', '/v1/models/test-model:streamGenerateContent'],
  ['openrouter', 'OPENROUTER_API_KEY', '/v1/chat/completions'],
  ['qwen-intl', 'SKILLWRIGHT_API_KEY', '/v1/chat/completions'],
]) {
  test(`run --provider ${provider} reads ${variable} and posts to ${path}`, async ({ cli, server }) => {
    await cli.run('enable', 'workspace/skills');
    server.reply({ load: [MEALS] }, 'Soup.');
    const args = [
      'run',
      'Dinner?',
      '--provider',
      provider,
      '--base-url',
      server.url,
      '--model',
      'test-model',
    ];
    const env = { DASHSCOPE_API_KEY: '', SKILLWRIGHT_API_KEY: 'key-of-another-server', [variable]: API_KEY };
    expect(await cli.start(args, { env }).completion).toMatchObject({ status: 0, out: 'Soup.\n' });
    expect(server.requests.map((request) => request.path)).toEqual([path, path]);
  });
}

test('a missing key and an unknown provider are reported, and --base-url reads no provider’s key', async ({
  cli,
  server,
}) => {
  const runCli = (options: string[], env = {}) =>
    cli.start(['run', 'Hi', '--model', 'test-model', '--base-url', server.url, ...options], {
      env: { ANTHROPIC_API_KEY: '', SKILLWRIGHT_API_KEY: '', ...env },
    }).completion;
  expect(await runCli(['--provider', 'anthropic'])).toMatchObject({
    status: 1,
    err: expect.stringMatching(/ANTHROPIC_API_KEY/),
  });
  expect(await runCli(['--provider', 'claude'])).toMatchObject({
    status: 2,
    err: expect.stringMatching(/anthropic, openai, google/),
  });
  expect(server.requests).toEqual([]);
  expect(await runCli([], { OPENAI_API_KEY: API_KEY })).toMatchObject({
    status: 1,
    err: expect.stringMatching(/needs an API key/),
  });
});

test('run and eval print a retry, and Ctrl-C ends the wait', async ({ cli, server }) => {
  test.skip(process.platform === 'win32', 'Windows cannot send SIGINT to a child process.');
  await cli.run('enable', 'workspace/skills');
  cli.writeFiles({ 'skills/meals/evals/eval_queries.json': '[{"query":"Dinner?","should_trigger":true}]' });
  server.reply({ respond: (response) => response.writeHead(429, { 'retry-after': '500' }).end('Slow down') });
  const options = ['--provider', 'anthropic', '--base-url', server.url, '--model', 'test-model'];
  for (const command of [
    ['run', 'Hi'],
    ['eval', MEALS, '--runs', '1'],
  ]) {
    const { child, output, completion } = cli.start([...command, ...options], {
      env: { ANTHROPIC_API_KEY: API_KEY },
    });
    await expect.poll(() => output.err).toMatch(/Retrying in \d+ s\..*Slow down/);
    child.kill('SIGINT');
    expect((await completion).status).toBe(1);
  }
  expect(server.requests).toHaveLength(2);
});

test('run goes through HTTP_PROXY', async ({ cli, server }) => {
  // The model server accepts an absolute request target, so it serves as both proxy and origin.
  const proxy = new URL(server.url).origin;
  const env = { SKILLWRIGHT_API_KEY: API_KEY, http_proxy: proxy, no_proxy: '' };
  const args = ['run', 'Hi', '--base-url', 'http://127.0.0.2:8080/v1', '--model', 'test-model'];
  expect(await cli.start(args, { env }).completion).toMatchObject({ status: 0, out: 'Hello.\n' });
  expect(server.requests[0].headers.host).toBe('127.0.0.2:8080');
});

test('the API key of --provider is removed from every environment variable of a shell command', async ({
  cli,
  server,
}) => {
  const command = 'node -p "[process.env.OPENAI_API_KEY, process.env.KEY_ALIAS, process.env.OTHER].join()"';
  server.reply({ calls: [{ tool: 'shell', input: { command } }] }, 'Done.');
  const options = ['--provider', 'openai', '--base-url', server.url, '--model', 'test-model'];
  const env = { OPENAI_API_KEY: API_KEY, KEY_ALIAS: API_KEY, OTHER: 'visible' };
  expect((await cli.start(['run', 'Go', ...options, '--allow', 'shell'], { env }).completion).status).toBe(0);
  expect(server.requests[1].raw).toContain(',,visible');
});
