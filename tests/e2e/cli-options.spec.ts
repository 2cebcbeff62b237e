import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { openStore } from '../../electron/store/store.ts';
import { expect } from '../support/window/app.ts';
import { MEALS, test } from '../support/cli/fixture.ts';
import { startModelServer } from '../support/models/server.ts';

const MODEL_OPTIONS = ['--model', 'missing.gguf'];

test('an option that would be ignored is a usage error', async ({ cli }) => {
  const cases: [args: string[], expectedError: string][] = [
    [['new', 'a', '--to', 'user/agents', '--to', 'workspace/skills'], '--to user/agents conflicts with --to'],
    [['-w', '.', 'list', '-w', 'api'], '--workspace . conflicts with --workspace api'],
    [['search', 'a', '--limit=1', '--limit=2'], '--limit 1 conflicts'],
    [
      ['run', 'Hi', ...MODEL_OPTIONS, '--ranker-loads', '--no-ranker-loads'],
      'conflicts with --no-ranker-loads',
    ],
    [['list', '-w', ''], '--workspace is empty'],
    [['export', MEALS, '-o', '--overwrite'], 'followed by the option --overwrite'],
    [['import', 'api', '--to', 'user/agents', '--zip-names', 'big5'], '--zip-names applies only'],
    [['lint', '--ignore', 'eval-busy'], 'no rule named'],
    [['remove', MEALS, 'workspace/skills/trips'], 'too many arguments'],
    [['eval', MEALS, '--runs', '3'], '--runs needs --model'],
    [['eval', MEALS, '--context', '8k'], '--context needs --model'],
    [['eval', MEALS, '--allow', 'shell'], '--allow needs --model'],
    [['eval', MEALS, '--no-ranker-loads'], '--no-ranker-loads needs --model'],
    [['eval', MEALS, ...MODEL_OPTIONS, '--only', 'comparison', '--runs', '3'], '--runs applies only'],
    [['eval', MEALS, ...MODEL_OPTIONS, '--only', 'trigger', '--allow', 'shell'], '--allow applies only'],
    [['eval', MEALS, ...MODEL_OPTIONS, '--allow', 'write'], '--allow write does not apply'],
  ];
  for (const [args, expectedError] of cases) {
    const expected = { status: 2, out: '', err: expect.stringContaining(expectedError) };
    expect(await cli.run(...args), args.join(' ')).toEqual(expected);
  }
  expect(existsSync(join(cli.workspace, 'skills/a'))).toBe(false);
});

test('a list option accumulates, and any option may repeat its value', async ({ cli }) => {
  cli.writeFiles({ 'skills/trips/SKILL.md': '---\nname: tours\ndescription: Use for trips.\n---\n' });
  const ignoreOptions = ['--ignore', 'body-empty', '--ignore', 'name-not-folder'];
  expect(await cli.runJson('-w', '.', 'lint', '-w', '.', '--json', ...ignoreOptions)).toEqual([]);
});

test('lint fails if it checked no skill, and reports a path to which -w does not apply', async ({
  app,
  cli,
}) => {
  const emptyDirectory = app.createDirectory({});
  expect(await cli.run('lint', '-w', emptyDirectory, '--json')).toEqual({
    status: 1,
    out: '[]\n',
    err: expect.stringContaining('nothing was checked'),
  });
  expect((await cli.run('lint', 'skills/trips', '-w', emptyDirectory)).err).toContain('-w does not apply');
  expect((await cli.run('lint', 'skills/trips', '-w', '.')).err).not.toContain('-w');
});

test('an option that the model overrides is reported once', async ({ cli }) => {
  const server = await startModelServer(['Hello.'], { service: 'ollama', host: { trainedContext: 8192 } });
  const options = ['--base-url', server.url, '--model', 'test-model', '--ranker-loads', '--context'];
  cli.writeFiles({ 'skills/meals/evals/eval_queries.json': '[{"query": "Hi", "should_trigger": false}]' });
  try {
    const { status, err } = await cli.run('eval', MEALS, ...options, '64000');
    expect(status, err).toBe(0);
    expect(err.match(/^--.*/gm)).toEqual([
      expect.stringContaining('--ranker-loads has no effect'),
      expect.stringMatching(/--context 64000 .* 8192 tokens/),
    ]);

    server.host.parameterCount = 2e9;
    expect(await cli.run('run', 'Hi', ...options, '8192')).toEqual({ status: 0, out: 'Hello.\n', err: '' });
  } finally {
    await server.close();
  }
});

test('an option that the test files or settings override is reported', async ({ app, cli, server }) => {
  const options = ['--base-url', server.url, '--model', 'test-model', '--runs', '1', '--allow', 'shell'];
  cli.writeFiles({
    'skills/meals/evals/evals.json': '[{"prompt": "Hi"}]',
    'skills/trips/evals/eval_queries.json': '[{"query": "Hi", "should_trigger": false}]',
  });
  const getIgnoredOptions = async (...args: string[]) =>
    (await cli.run(...args)).err.match(/--\w+(?= has no effect)/g);

  expect(await getIgnoredOptions('eval', MEALS, ...options)).toEqual(['--runs']);
  expect(await getIgnoredOptions('eval', 'workspace/skills/trips', ...options)).toEqual(['--allow']);
  expect(await getIgnoredOptions('prompt', '--context', '8000')).toBeNull();
  const store = openStore(app.env.SKILLWRIGHT_HOME);
  store.settings.update({ skillsBudget: 2000 });
  store.close();
  expect(await getIgnoredOptions('prompt', '--context', '8000')).toEqual(['--context']);
});
