import { spawn } from 'node:child_process';
import { getButton, sendMessage, getTranscript } from '../support/window/chat.ts';
import { expandSteps } from '../support/window/tool-cards.ts';
import { expect, EXPENSES, modelFile, runCli, test } from './support.ts';

const { SKILLWRIGHT_TEST_SERVER: llamaServer } = process.env;

/** Sends the request with `skillwright run`, checks the answer, and resolves to the run's events. */
async function runSkillRequest(app, options: string[]) {
  const workspace = app.createDirectory(EXPENSES.tree);
  await runCli(app, workspace, 'enable', 'workspace/skills');
  const events = await runCli(app, workspace, 'run', EXPENSES.request, ...options);
  const answer = events.flatMap(({ type, text }) => (type === 'text' ? [text] : [])).join('');
  const call = events.find(({ type }) => type === 'tool-call');
  console.log(`Loaded by the ${call?.by}: ${JSON.stringify(answer)}`);
  expect(events.find(({ type }) => type === 'tool-result')?.output.id).toBe(EXPENSES.id);
  expect(answer).toMatch(EXPENSES.expectedAnswer);
  expect(events.at(-1).outcome).toBe('done');
  return events;
}

test('in the CLI, the model calls skill itself and answers from it', async ({ app }) => {
  const events = await runSkillRequest(app, ['--model', modelFile, '--no-ranker-loads']);
  expect(events.find(({ type }) => type === 'tool-call')).toMatchObject({ tool: 'skill', by: 'model' });
  expect(events.find(({ type }) => type === 'step-end')).toMatchObject({
    provider: 'local',
    windowSource: 'stated',
  });
});

test('in the CLI, the model answers from the skill under the default settings', async ({ app }) => {
  const events = await runSkillRequest(app, ['--model', modelFile]);
  expect(events.some(({ activity }) => activity?.kind === 'reading-prompt')).toBe(true);
});

test('in the window, the model calls skill itself and answers from it', async ({ app }) => {
  const page = await app.launch();
  await app.request('workspaces.open', { path: app.createDirectory(EXPENSES.tree) });
  const workspaceId = (await app.request('app.state')).settings.activeWorkspaceId;
  await app.request('library.setEnablement', {
    workspaceId,
    kind: 'root',
    ids: ['workspace/skills'],
    enabled: true,
  });
  await app.request('settings.update', { rankerLoads: false });
  await app.stubOpenDialog(modelFile);
  await getButton(app, 'Run a model on this computer…').click();
  await getButton(app, 'Use a .gguf file…').click();
  await expect(page.getByRole('dialog')).toBeHidden();

  await sendMessage(app, EXPENSES.request);
  await expect(getButton(app, 'Retry')).toBeVisible();
  await expandSteps(app);
  await expect(getTranscript(app).getByRole('button', { name: /^Loaded skill\s*expenses/ })).toBeVisible();
  await expect(getTranscript(app).locator('[data-reply]').last()).toContainText(EXPENSES.expectedAnswer);
});

test('through llama-server, the model answers from the skill, and a context overflow is reported', async ({
  app,
}) => {
  test.skip(!llamaServer, 'Requires --server, the path of llama-server.');
  const server = spawn(llamaServer, [
    '-m',
    modelFile,
    '-c',
    '4096',
    '--jinja',
    '--host',
    '127.0.0.1',
    '--port',
    '0',
  ]);
  try {
    let log = '';
    for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (log += text));
    const getOrigin = () => /listening on (http:\/\/127\.0\.0\.1:[1-9]\d*)/.exec(log)?.[1];
    await expect.poll(getOrigin).toBeDefined();
    await expect.poll(async () => (await fetch(`${getOrigin()}/health`)).ok).toBe(true);
    const baseUrl = `${getOrigin()}/v1`;

    await app.launch();
    const models = await app.request('providers.test', {
      kind: 'openai-compatible',
      name: 'llama.cpp',
      baseUrl,
      models: [],
    });
    expect(models).toMatchObject([{ contextWindow: 4096 }]);
    await app.quit();

    const options = ['--base-url', baseUrl, '--model', models[0].id];
    await runSkillRequest(app, options);
    const overflowEvents = await runCli(app, app.createDirectory(), 'run', '7 '.repeat(5000), ...options);
    expect(overflowEvents.at(-1).error).toMatchObject({ code: 'context-overflow', params: { limit: 4096 } });
  } finally {
    server.kill();
  }
});
