import { join } from 'node:path';
import type { App } from '../support/window/app.ts';
import {
  getButton,
  getComposer,
  expect,
  launchWithModel,
  sendMessage,
  startNewChat,
  test,
  getTranscript,
} from '../support/window/chat.ts';
import { createTinyModel } from '../support/models/tiny-model.ts';

const getPicker = (app: App) => app.page.locator('[data-model-picker]');
const openChat = (app: App, title: string) =>
  app.page.locator(`[data-chat-item] button[title="${title}"]`).click();

async function selectModel(app: App, name: string): Promise<void> {
  await getPicker(app).click();
  await app.page.getByRole('option', { name }).click();
  await expect(getPicker(app)).toHaveText(name);
}

async function sendAndWait(app: App, text: string): Promise<void> {
  await sendMessage(app, text);
  await expect(getTranscript(app)).toContainText(text);
  await expect(getButton(app, 'Retry')).toBeVisible();
}

test('each chat keeps its model, and asks for another when its provider is removed', async ({
  app,
  model,
}) => {
  await launchWithModel(app, model);
  await sendAndWait(app, 'First');
  await getButton(app, 'New chat').click();
  await selectModel(app, 'other-model');
  await sendAndWait(app, 'Second');

  await app.restart();
  await expect(getPicker(app)).toHaveText('other-model');
  await openChat(app, 'First');
  await expect(getPicker(app)).toHaveText('test-model');
  expect(model.requests.map(({ body }) => body.model)).toEqual(['test-model', 'other-model']);

  const [provider] = (await app.request('app.state')).providers;
  await app.request('providers.remove', { id: provider.id });
  const notice = app.page.getByText('This chat uses test-model, whose provider was removed.');
  await expect(notice).toBeVisible();
  await getComposer(app).fill('Again');
  await expect(getButton(app, 'Send')).toBeDisabled();

  await getButton(app, 'Pick a model').click();
  const dialog = app.page.getByRole('dialog');
  await dialog.getByLabel('Provider').selectOption('Another OpenAI-compatible server');
  await dialog.getByLabel('Address').fill(model.url);
  await dialog.getByLabel('Model', { exact: true }).fill('added-model');
  await getButton(app, 'Save').click();
  await expect(getPicker(app)).toHaveText('added-model');
  await expect(notice).toBeHidden();
  await expect(getButton(app, 'Send')).toBeEnabled();
  await openChat(app, 'Second');
  await expect(app.page.getByText('This chat uses other-model')).toBeVisible();
  await expect(getPicker(app)).toHaveText('Pick a model');
});

test('the model of one chat is changed', async ({ app, model }) => {
  await launchWithModel(app, model);
  await sendAndWait(app, 'First');
  await startNewChat(app);
  await sendAndWait(app, 'Second');

  await test.step('the side panel shows the remaining context only for the model of the chat', async () => {
    await getButton(app, 'Details').click();
    const remainingContext = app.page.locator('[data-skill-usage]').getByText(/^Context left/);
    await expect(remainingContext).toBeVisible();
    await selectModel(app, 'other-model');
    await expect(remainingContext).toBeHidden();
    await sendAndWait(app, 'Third');
    await expect(remainingContext).toBeVisible();
  });

  await test.step('a local model added from the picker of a chat applies to that chat only', async () => {
    await app.stubOpenDialog(
      join(app.createDirectory({ 'tiny.gguf': createTinyModel(['Hi']) }), 'tiny.gguf'),
    );
    await getPicker(app).click();
    await getButton(app, 'Run a model on this computer…').click();
    await getButton(app, 'Use a .gguf file…').click();
    await expect(getButton(app, 'In use')).toBeVisible();
    await app.page.keyboard.press('Escape');
    await expect(getPicker(app)).toHaveText('tiny');
    await openChat(app, 'First');
    await expect(getPicker(app)).toHaveText('test-model');
  });
});
