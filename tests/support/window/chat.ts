import { test as base, expect, type App } from './app.ts';
import type { Tree } from '../files/tree.ts';
import { startModelServer, type ModelServer } from '../models/server.ts';

export { expect };

/** Adds `model`, a scripted server that is closed when the test ends. */
export const test = base.extend<{ model: ModelServer }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright parses fixture dependencies from this pattern.
  model: async ({}, provide) => {
    const server = await startModelServer();
    await provide(server);
    await server.close();
  },
});

export async function chooseModel(app: App, model: ModelServer, contextWindow?: number): Promise<void> {
  const { id } = await app.request('providers.save', {
    kind: 'openai-compatible',
    name: 'Loopback',
    baseUrl: model.url,
    apiKey: 'test-key',
    models: [{ id: 'test-model', contextWindow }, { id: 'other-model' }],
  });
  await app.request('settings.update', { model: { providerId: id, modelId: 'test-model' } });
}

/** Launches the app in a new workspace with its roots enabled and `model` selected. Returns the workspace path. */
export async function launchWithModel(app: App, model: ModelServer, tree: Tree = {}): Promise<string> {
  const directory = app.createDirectory(tree);
  await app.launch();
  await app.request('workspaces.open', { path: directory });
  const workspaceId = (await app.request('app.state')).settings.activeWorkspaceId ?? 0;
  const { roots } = await app.request('library.get', { workspaceId });
  await app.request('library.setEnablement', {
    workspaceId,
    kind: 'root',
    ids: roots.map(({ id }) => id),
    enabled: true,
  });
  await chooseModel(app, model);
  return directory;
}

export const getComposer = (app: App) => app.page.getByRole('textbox', { name: 'Message' });
export const getTranscript = (app: App) => app.page.getByRole('log');
export const getButton = (app: App, name: string) => app.page.getByRole('button', { name, exact: true });

export async function sendMessage(app: App, text: string): Promise<void> {
  await getComposer(app).fill(text);
  await expect(getButton(app, 'Send')).toBeEnabled();
  await getComposer(app).press('Enter');
}

export async function startNewChat(app: App): Promise<void> {
  await getButton(app, 'New chat').click();
  await expect(app.page.getByText('What shall we work on?')).toBeVisible();
}
