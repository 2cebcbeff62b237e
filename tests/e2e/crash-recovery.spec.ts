import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { App } from '../support/window/app.ts';
import { expandSteps, getApprovalCard, createToolCall, getToolCards } from '../support/window/tool-cards.ts';
import {
  getButton,
  expect,
  launchWithModel,
  sendMessage,
  startNewChat,
  test,
  getTranscript,
} from '../support/window/chat.ts';
import type { ModelServer } from '../support/models/server.ts';

async function killAndReopen(app: App, chatTitle: string): Promise<void> {
  await app.kill();
  await app.launch();
  await getButton(app, chatTitle).click();
  await expect(getTranscript(app)).toContainText('Interrupted: Skillwright closed');
}

/** Clicks Continue, and resolves to the body of the resulting model request. */
async function continueRun(app: App, model: ModelServer): Promise<string | undefined> {
  // Without a keychain, the API key is lost when the app exits.
  const [provider] = (await app.request('app.state')).providers;
  if (provider) await app.request('providers.save', { ...provider, apiKey: 'test-key' });
  model.reply('Carried on.');
  await getButton(app, 'Continue').click();
  await expect(getTranscript(app)).toContainText('Carried on.');
  return model.requests.at(-1)?.raw;
}

test('a chat continues after a kill', async ({ app, model }) => {
  const directory = await launchWithModel(app, model);

  await test.step('after a kill during streaming, the chat keeps the partial reply', async () => {
    model.reply({ text: 'Half of a thought', hold: true });
    await sendMessage(app, 'Stream');
    await expect(getTranscript(app)).toContainText('Half of a thought');
    await killAndReopen(app, 'Stream');
    await expect(getTranscript(app)).toContainText('Half of a thought');
    expect(await continueRun(app, model)).toContain('Half of a thought');
  });

  await test.step('after a kill during a tool call, the chat keeps the command’s partial output', async () => {
    await startNewChat(app);
    // The loop exits when its stdout is closed.
    const command = 'echo "step $((40 + 2))"; while printf .; do sleep 0.2; done';
    model.reply({ calls: [createToolCall('shell', { command, unconfined: true })] });
    await sendMessage(app, 'Count');
    await getButton(app, 'Allow once').click();
    await expect(getToolCards(app, 'shell')).toContainText('step 42');
    await killAndReopen(app, 'Count');
    await expandSteps(app);
    await expect(getToolCards(app, 'shell')).toContainText(/Interrupted.*step 42/s);
    expect(await continueRun(app, model)).toContain('"role":"tool"');
  });

  await test.step('after a kill during an approval, the pending call never runs and earlier changes can be reverted', async () => {
    await startNewChat(app);
    const createWriteReply = (path: string) => ({
      calls: [createToolCall('write', { path, content: `Text of ${path}\n` })],
    });
    model.reply({ calls: [createToolCall('task', { prompt: 'Write one' })] }, createWriteReply('two.txt'));
    model.setSubAgentReplies('Write one', createWriteReply('one.txt'), 'Written.');
    await sendMessage(app, 'Delegate');
    await getButton(app, 'Allow once').click();
    await expect(getApprovalCard(app)).toContainText('Text of two.txt');
    await killAndReopen(app, 'Delegate');

    await expect(getApprovalCard(app)).toBeHidden();
    await expandSteps(app);
    await getToolCards(app, 'write', 'Interrupted').getByRole('button').click();
    await expect(getToolCards(app, 'write')).toContainText('Text of two.txt');
    expect(existsSync(join(directory, 'one.txt'))).toBe(true);
    await getButton(app, 'Undo changes').click();
    await expect(getTranscript(app)).toContainText('Undone');
    expect(existsSync(join(directory, 'one.txt'))).toBe(false);
    expect(await continueRun(app, model)).toContain('two.txt');
    expect(existsSync(join(directory, 'two.txt'))).toBe(false);
  });
});
