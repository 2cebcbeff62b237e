import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator, Page } from '@playwright/test';
import { test as base, expect, type App } from '../support/window/app.ts';
import { createSkillFile } from '../support/files/tree.ts';
import { startModelServer, type ModelServer } from '../support/models/server.ts';

const API_KEY = 'sk-settings-0123456789';

const test = base.extend<{ server: ModelServer }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright parses fixture dependencies from this pattern.
  server: async ({}, provide) => {
    const server = await startModelServer(undefined, { apiKey: API_KEY });
    await provide(server);
    await server.close();
  },
});

const getButton = (container: Page | Locator, name: string) => container.getByRole('button', { name });
const getField = (dialog: Locator, name: string) => dialog.getByLabel(name, { exact: true });
const getModelPicker = (page: Page) => page.getByRole('combobox', { name: 'Model', exact: true });
const getSelectedModelId = async (app: App) => (await app.request('app.state')).settings.model?.modelId;

async function openSettings(app: App, name = 'Settings'): Promise<Page> {
  await app.quit();
  const page = await app.launch();
  await getButton(page, name).click();
  await expect(page.getByRole('heading', { name, exact: true })).toBeVisible();
  return page;
}

/** Opens the dialog and fills in `values`. Selects the custom preset first, so no hosted service is called. */
async function fillProviderDialog(
  page: Page,
  values: Record<string, string>,
  openButton = getButton(page, 'Add a provider…'),
) {
  await openButton.click();
  const dialog = page.getByRole('dialog', { name: 'Add a provider' });
  await getField(dialog, 'Provider').selectOption({ label: 'Another OpenAI-compatible server' });
  for (const [name, value] of Object.entries(values)) await getField(dialog, name).fill(value);
  return dialog;
}

test('a provider is tested and saved, and its plaintext key reaches neither the renderer nor the disk', async ({
  app,
  server,
}) => {
  const page = await openSettings(app);
  const getStates = await app.recordNotices('app.changed');
  const dialog = await fillProviderDialog(page, { Name: 'Local', Address: server.url, 'API key': API_KEY });
  expect(server.modelListRequests).toEqual([]);

  await getButton(dialog, 'Test connection').click();
  await expect(dialog.getByRole('status')).toHaveText('Connected. 2 models found.');
  await getField(dialog, 'Model').click();
  await page.getByRole('option', { name: 'other-model' }).click();
  await getButton(dialog, 'Save').click();
  await expect(getModelPicker(page)).toHaveText('other-model');
  await expect(page.getByRole('group', { name: 'Local' })).toContainText('2 models');

  await getButton(page, 'Edit Local').click();
  const editDialog = page.getByRole('dialog', { name: 'Edit Local' });
  await expect(getField(editDialog, 'API key')).toHaveValue('');
  await getButton(editDialog, 'Test connection').click();
  await expect(editDialog.getByRole('status')).toContainText('Connected.');

  const state = await app.request('app.state');
  expect((await getStates()).at(-1)).toEqual(state);
  const [provider] = state.providers;
  const replies = [await app.send('providers.test', provider), await app.send('providers.save', provider)];
  expect(replies).toMatchObject([{ ok: true }, { ok: true }]);
  expect(JSON.stringify([state, replies, await getStates(), await page.content()])).not.toContain(API_KEY);

  await app.quit();
  const files = [app.data, app.home]
    .flatMap((directory) => readdirSync(directory, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  expect(files).toContain(join(app.data, 'skillwright.db'));
  expect(files.filter((file) => readFileSync(file).includes(API_KEY))).toEqual([]);
  expect(app.output).not.toContain(API_KEY);
});

test('each failure is reported, and preserves the form values', async ({ app, server }) => {
  const page = await openSettings(app);
  const dialog = await fillProviderDialog(page, {
    Name: 'Local',
    Address: 'no address',
    'API key': 'sk-wrong',
  });
  const alert = dialog.getByRole('alert');

  await getButton(dialog, 'Save').click();
  await expect(alert).toContainText('Name a model first');
  await getField(dialog, 'Model').fill('mine');
  await getField(dialog, 'Model').press('Enter');
  await expect(alert).toContainText('must start with http');

  await getField(dialog, 'Address').fill(server.url);
  await expect(alert).toBeHidden();
  await getButton(dialog, 'Test connection').click();
  await expect(alert).toContainText('refused the API key');

  await server.close();
  await getButton(dialog, 'Test connection').click();
  await expect(alert).toContainText('CONNECTION_REFUSED');

  const expectedValues = { Name: 'Local', Address: server.url, 'API key': 'sk-wrong', Model: 'mine' };
  for (const [name, value] of Object.entries(expectedValues))
    await expect(getField(dialog, name)).toHaveValue(value);
  expect((await app.request('app.state')).providers).toEqual([]);
});

test('settings are changed, and persist', async ({ app, server }) => {
  await openSettings(app);

  await test.step('a provider is renamed, loses its key, and is removed', async () => {
    const { page } = app;
    await fillProviderDialog(page, {
      Name: 'Local',
      Address: server.url,
      'API key': API_KEY,
      Model: 'test-model',
    });
    await getButton(page, 'Save').click();

    await getButton(page, 'Edit Local').click();
    const dialog = page.getByRole('dialog');
    await getField(dialog, 'Name').fill('Mine');
    await getField(dialog, 'Address').fill(`${server.url}/moved`);
    await getButton(dialog, 'Save').click();
    await expect(dialog.getByRole('alert')).toContainText('belongs to the old address');
    await getButton(dialog, 'Forget the key').click();
    await getButton(dialog, 'Save').click();
    await expect(page.getByRole('group', { name: 'Mine' })).toContainText('No key');

    await getButton(page, 'Remove Mine').click();
    await getButton(dialog, 'Remove').click();
    await expect(page.getByText('No provider yet')).toBeVisible();
    await expect(page.getByRole('button', { name: /^Add.*provider/ })).toBeFocused();
    expect(await getSelectedModelId(app)).toBeUndefined();
  });

  await test.step('a provider is saved untested, and shows whether its key is persisted', async () => {
    let { page } = app;
    const { hasKeychain } = await app.request('app.state');
    const name = new URL(server.url).host;
    const dialog = await fillProviderDialog(page, { Address: server.url, 'API key': API_KEY });
    await expect(dialog).toContainText(hasKeychain ? 'encrypted by' : 'only until you quit');
    await getField(dialog, 'Model').fill(' typed-model ');
    await getButton(dialog, 'Save').click();
    await expect(page.getByRole('group', { name })).toContainText(
      hasKeychain ? 'keychain' : 'until you quit',
    );
    await expect.poll(() => getSelectedModelId(app)).toBe('typed-model');
    expect(server.modelListRequests).toEqual([]);

    page = await openSettings(app);
    await expect(getModelPicker(page)).toHaveText('typed-model');
    await expect(page.getByRole('group', { name })).toContainText(hasKeychain ? 'keychain' : 'No key');
    await expect(page.getByText('This computer has no keychain')).toBeVisible({ visible: !hasKeychain });
    await getButton(page, `Edit ${name}`).click();
    await getButton(page, 'Test connection').click();
    await expect(page.getByRole('dialog')).toContainText(hasKeychain ? 'Connected.' : 'needs an API key');
  });

  await test.step('a skill directory is added only once, and removing it keeps its files', async () => {
    await app.page.keyboard.press('Escape');
    await expect(app.page.getByRole('dialog')).toBeHidden();
    const directory = join(
      app.createDirectory({ '团队 skills/one/SKILL.md': createSkillFile('one') }),
      '团队 skills',
    );
    let { page } = app;
    await app.stubOpenDialog(directory);
    await getButton(page, 'Add a folder…').click();
    await expect(page.getByText(directory, { exact: true })).toBeVisible();
    await app.disableToastTimeout();
    await getButton(page, 'Add a folder…').click();
    await expect(page.getByRole('region', { name: 'Notifications' })).toContainText('user/团队 skills');

    page = await openSettings(app);
    await getButton(page, 'Take 团队 skills off the list').click();
    await expect(page.getByText('found without being added')).toBeVisible();
    expect((await app.request('app.state')).settings.userFolders).toEqual([]);
    expect(existsSync(join(directory, 'one/SKILL.md'))).toBe(true);
  });

  await test.step('language and theme apply immediately, and persist across a restart', async () => {
    const isDark = () => app.page.evaluate(() => matchMedia('(prefers-color-scheme: dark)').matches);
    let { page } = app;
    await page.getByLabel('Theme').selectOption('Light');
    await expect.poll(isDark).toBe(false);
    await page.getByLabel('Theme').selectOption('Dark');
    await expect.poll(isDark).toBe(true);
    await page.getByLabel('Language').selectOption('简体中文');
    await expect(page.getByRole('heading', { name: '外观' })).toBeVisible();

    page = await openSettings(app, '设置');
    await expect(page.getByLabel('主题')).toHaveValue('dark');
    expect(await isDark()).toBe(true);
  });
});

test('the first model is picked by keyboard alone', async ({ app, server }) => {
  const page = await app.launch();
  const { keyboard } = page;
  await getButton(page, 'Pick a model').press('Enter');
  const dialog = page.getByRole('dialog');
  await expect(getField(dialog, 'Provider')).toBeFocused();
  await keyboard.type('Another');
  await expect(getField(dialog, 'Address')).toHaveValue('');
  for (const text of ['Local', server.url, API_KEY]) {
    await keyboard.press('Tab');
    await keyboard.type(text);
  }
  await expect(getField(dialog, 'Address')).toHaveValue(server.url);
  await keyboard.press('Tab');
  await keyboard.press('Enter');
  await expect(dialog.getByRole('status')).toContainText('Connected.');

  await keyboard.press('Tab');
  await keyboard.type('oth');
  await expect(page.getByRole('option', { name: 'other-model' })).toBeVisible();
  await keyboard.press('ArrowDown');
  await expect(page.getByRole('option', { name: 'other-model' })).toHaveAttribute('data-highlighted');
  await keyboard.press('Enter');
  await expect(getField(dialog, 'Model')).toHaveValue('other-model');
  await keyboard.press('Enter');
  await expect(getModelPicker(page)).toHaveText('other-model');
  await expect(getModelPicker(page)).toBeFocused();
});

test('a provider added from the composer leaves the typed message unsent', async ({ app, server }) => {
  const page = await app.launch({ args: [app.createDirectory()] });
  await getButton(page, 'Chats').click();
  const message = page.locator('textarea');
  await message.fill('Not yet');
  const dialog = await fillProviderDialog(
    page,
    { Address: server.url, 'API key': API_KEY },
    getButton(page, 'Pick a model').last(),
  );
  await getButton(dialog, 'Test connection').click();
  await expect(dialog.getByRole('status')).toContainText('Connected.');
  await getField(dialog, 'Model').fill('test');
  await expect(page.getByRole('option', { name: 'test-model' })).toBeVisible();
  await page.keyboard.press('Escape');
  await expect(getField(dialog, 'Model')).toHaveValue('test');
  await getButton(dialog, 'Save').click();
  await expect(getModelPicker(page)).toHaveText('test');
  await expect(message).toHaveValue('Not yet');
  expect(server.requests).toEqual([]);
});

test('the picker searches 500 models of two providers, and opens the dialog to add a third', async ({
  app,
  server,
}) => {
  const page = await openSettings(app);
  const { keyboard } = page;
  const models = Array.from({ length: 250 }, (_, index) => ({ id: `vendor/model-${index}-chat` }));
  const addProvider = (name: string) =>
    app.request('providers.save', { kind: 'openai-compatible', name, baseUrl: server.url, models });
  await addProvider('North');
  const south = await addProvider('South');
  const options = page.getByRole('listbox').getByRole('option');
  const search = page.getByRole('combobox', { name: 'Search models' });

  await getModelPicker(page).press('Enter');
  await expect(options).toHaveCount(500);
  await expect(search).toBeFocused();
  await keyboard.type('249 SOUTH');
  await expect(options).toHaveCount(1);
  await keyboard.press('Enter');
  await expect(getModelPicker(page)).toHaveText('vendor/model-249-chat');
  expect((await app.request('app.state')).settings.model?.providerId).toBe(south.id);

  await getModelPicker(page).press('Enter');
  await expect(page.getByRole('listbox').getByRole('option', { selected: true })).toBeInViewport();
  await search.fill('nothing like it');
  await expect(page.getByText('No model matches.')).toBeVisible();
  await keyboard.press('Tab');
  await keyboard.press('Enter');
  await expect(getField(page.getByRole('dialog', { name: 'Add a provider' }), 'Provider')).toBeFocused();
  await keyboard.press('Escape');
  await expect(getModelPicker(page)).toBeFocused();
  await keyboard.type('vendor/model-1');
  expect(await getSelectedModelId(app)).toBe('vendor/model-249-chat');
});

test('the provider dialog fills in presets, and keeps models', async ({ app, server }) => {
  const page = await openSettings(app);

  await test.step('Qwen has a preset for each region', async () => {
    await getButton(page, 'Add a provider…').click();
    const dialog = page.getByRole('dialog');
    await getField(dialog, 'Provider').selectOption({ label: 'Qwen (International)' });
    await expect(getField(dialog, 'Address')).toHaveValue(
      'https://dashscope-intl.aliyuncs.com/compatible-mode/v1',
    );
  });

  await test.step('a model that the server does not list survives a test and an edit of the address', async () => {
    await page.keyboard.press('Escape');
    await expect(page.getByRole('dialog')).toBeHidden();
    const models = [
      { id: 'unlisted', statedWindow: 9000 },
      { id: 'unsized' },
      { id: 'test-model', statedWindow: 5000 },
    ];
    await app.request('providers.save', {
      kind: 'openai-compatible',
      name: 'Local',
      baseUrl: server.url,
      apiKey: API_KEY,
      models,
    });
    const dialog = page.getByRole('dialog');
    async function saveAndReadModels() {
      await getField(dialog, 'Model').fill('test-model');
      await getField(dialog, 'Name').press('Enter');
      await expect(dialog).toBeHidden();
      return (await app.request('app.state')).providers[0].models;
    }
    const expected = [
      { id: 'test-model', contextWindow: 128_000, statedWindow: 5000 },
      { id: 'other-model', contextWindow: 128_000 },
      ...models.slice(0, 2),
    ];

    await getButton(page, 'Edit Local').click();
    await getButton(dialog, 'Test connection').click();
    await expect(dialog.getByRole('status')).toHaveText('Connected. 2 models found.');
    expect(await saveAndReadModels()).toEqual(expected);

    await getButton(page, 'Edit Local').click();
    await getField(dialog, 'Address').fill(`${server.url}x`);
    await getField(dialog, 'Address').fill(`${server.url}/`);
    expect(await saveAndReadModels()).toEqual(expected);
  });
});
