import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from '@playwright/test';
import { test as base, expect, type App } from '../support/window/app.ts';
import { getButton } from '../support/window/chat.ts';
import {
  respondWith,
  dropAfter,
  createGgufBytes,
  stallAfter,
  startHubServer,
  type HubServer,
} from '../support/models/hub-server.ts';

const test = base.extend<{ hub: HubServer }>({
  hub: async ({ app }, provide) => {
    const hub = await startHubServer(createGgufBytes(3e6));
    Object.assign(app.env, { HF_ENDPOINT: hub.url });
    await provide(hub);
    await hub.close();
  },
});

const OPEN_DIALOG_LABEL = 'Run a model on this computer…';
const getModelRow = (app: App, name = 'Qwen3 4B') => app.page.getByRole('group', { name });
const clickButton = (container: Locator, name: string) =>
  container.getByRole('button', { name, exact: true }).click();
const getModelPicker = (app: App) => app.page.getByRole('combobox', { name: 'Model', exact: true });
const getDownloadPath = (app: App) => join(app.data, 'models', 'qwen3-4b', 'Qwen3-4B-Q4_K_M.gguf');
const getDownloadedBytes = async (app: App) =>
  (await app.request('app.state')).localModels.downloadableModels.find(({ download }) => download)?.download
    ?.done;

test('a download from the first-run step resumes after a cancel, a kill and a quit', async ({ app, hub }) => {
  await app.launch();
  await getButton(app, OPEN_DIALOG_LABEL).click();
  await expect(getModelRow(app)).toContainText('2.5 GB · needs about 5 GB of memory · Apache 2.0');
  await expect(app.page.getByText('Recommended')).toHaveCount(1);
  expect(hub.requests).toEqual([]);

  hub.faults.push(stallAfter(1e6), stallAfter(5e5), stallAfter(5e5));
  await getModelRow(app).getByRole('button').dblclick({ delay: 100 });
  await expect(getModelRow(app).getByRole('progressbar')).toHaveAttribute('value', '1000000');
  await clickButton(getModelRow(app), 'Cancel');
  await expect(getModelRow(app)).toContainText('Stopped at 1 MB of 3 MB');

  for (const [exitMethod, expectedBytes] of [
    ['kill', 1.5e6],
    ['quit', 2e6],
  ] as const) {
    await clickButton(getModelRow(app), 'Resume');
    await getButton(app, 'Close').click();
    await expect(app.page.getByRole('button', { name: 'Downloading Qwen3 4B' })).toBeVisible();
    await expect.poll(() => getDownloadedBytes(app)).toBe(expectedBytes);
    await app[exitMethod]();
    await app.launch();
    await getButton(app, OPEN_DIALOG_LABEL).click();
  }

  await clickButton(getModelRow(app), 'Resume');
  await expect(getModelRow(app)).toContainText('In use');
  await getButton(app, 'Close').click();
  await expect(getModelPicker(app)).toHaveText('Qwen3 4B');
  expect(hub.startOffsets).toEqual([0, 1e6, 1.5e6, 2e6]);
  expect(readFileSync(getDownloadPath(app)).equals(hub.file)).toBe(true);
});

test('a download failure is shown in the dialog, or as a toast once the dialog is closed', async ({
  app,
  hub,
}) => {
  const page = await app.launch();
  await getButton(app, 'Pick a model').click();
  await clickButton(page.getByRole('dialog'), OPEN_DIALOG_LABEL);
  hub.faults.push(respondWith(403));
  await clickButton(getModelRow(app), 'Download');
  await expect(page.getByRole('alert')).toContainText('refused the download (HTTP 403)');

  hub.faults.push(dropAfter(1e6), dropAfter(0));
  await clickButton(getModelRow(app), 'Download');
  await expect(page.getByRole('alert')).toContainText('was lost. The partial download is saved');

  const responseRelease = Promise.withResolvers<void>();
  // Discards any unconsumed faults.
  hub.faults = [];
  hub.faults.push((response, remainingBytes) =>
    responseRelease.promise.then(() => response.end(Buffer.alloc(remainingBytes.length))),
  );
  await clickButton(getModelRow(app), 'Resume');
  await getButton(app, 'Close').click();
  responseRelease.resolve();
  await expect(page.getByText('doesn’t match the checksum').first()).toBeVisible();
  await expect(getButton(app, 'Pick a model')).toBeVisible();
  await getButton(app, 'Set a mirror').click();
  await expect(page.getByLabel('Download mirror')).toBeFocused();
});

test('an unreachable hub leads to the mirror field, through which the basic model downloads', async ({
  app,
  hub,
}) => {
  const closedHub = await startHubServer();
  await closedHub.close();
  Object.assign(app.env, { HF_ENDPOINT: closedHub.url });
  const page = await app.launch();
  await getButton(app, OPEN_DIALOG_LABEL).click();
  const basicRow = getModelRow(app, 'Granite 4.0 350M');
  await expect(basicRow).toContainText('Basic');
  await clickButton(basicRow, 'Download');
  await expect(page.getByRole('alert')).toContainText('can’t be reached');

  await getButton(app, 'Set a mirror').click();
  await page.keyboard.type('ftp://mirror.example\n');
  const field = page.getByLabel('Download mirror');
  await expect(field).toHaveAccessibleDescription(/starts with ftp:/);
  await field.fill(hub.url.replace('http://', ''));
  await clickButton(basicRow, 'Download');
  await expect(basicRow).toContainText('In use');
  await getButton(app, 'Close').click();
  await expect(getModelPicker(app)).toHaveText('Granite 4.0 350M (basic)');

  await app.restart();
  await getButton(app, 'Settings').click();
  await expect(app.page.getByLabel('Download mirror')).toHaveValue(hub.url);
});

test('an engine that cannot load is reported with its cause before any download', async ({ app, hub }) => {
  test.skip(process.platform !== 'linux', 'The fault is injected through LD_LIBRARY_PATH');
  const libraryDirectory = app.createDirectory({ 'libggml-base.so': 'truncated' });
  const page = await app.launch({ env: { LD_LIBRARY_PATH: libraryDirectory } });
  await getButton(app, OPEN_DIALOG_LABEL).click();
  await clickButton(getModelRow(app), 'Download');
  await expect(page.getByRole('alert')).toContainText(join(libraryDirectory, 'libggml-base.so'));
  await expect(getButton(app, 'Set a mirror')).toBeHidden();
  expect(hub.requests).toEqual([]);
});

test('Settings accepts the user’s own model file, and deletes only downloaded files', async ({
  app,
  hub,
}) => {
  const page = await app.launch();
  await expect(page.getByText('Only chats and test runs need one.')).toBeVisible();
  await getButton(app, 'Settings').click();
  const userModelPath = join(
    app.createDirectory({ 'mine.gguf': 'A page that was saved by mistake.' }),
    'mine.gguf',
  );
  await app.stubOpenDialog(userModelPath);
  await getButton(app, 'Use a .gguf file…').click();
  await expect(page.getByRole('alert')).toContainText('is not a model in the GGUF format');
  writeFileSync(userModelPath, createGgufBytes());
  await getButton(app, 'Use a .gguf file…').click();
  await expect(getModelPicker(app)).toHaveText('mine');
  expect(hub.requests).toEqual([]);

  await clickButton(getModelRow(app), 'Download');
  await expect(getModelPicker(app)).toHaveText('Qwen3 4B');
  await getModelPicker(app).click();
  await page.getByRole('option', { name: 'mine' }).click();
  await expect(getModelRow(app, 'mine')).toContainText('In use');

  await clickButton(getModelRow(app), 'Delete Qwen3 4B');
  await getButton(app, 'Delete').click();
  await expect(getModelRow(app).getByRole('button')).toHaveText(['Download']);
  await expect(getModelRow(app).getByRole('button')).toBeFocused();
  await clickButton(getModelRow(app, 'mine'), 'Take mine off the list. Its file stays');
  await expect(getModelRow(app, 'mine')).toBeHidden();
  await expect(page.getByRole('button', { name: /\.gguf/ })).toBeFocused();
  expect([existsSync(getDownloadPath(app)), existsSync(userModelPath)]).toEqual([false, true]);
  expect((await app.request('app.state')).settings.model).toBeNull();
});
