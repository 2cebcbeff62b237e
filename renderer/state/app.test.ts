import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { LOCAL_PROVIDER_ID } from '../../shared/domain/local-models.ts';
import { connectTempStores } from '../../tests/support/renderer/stores.ts';
import { sendRequest } from '../ipc/client.ts';
import { toastManager } from '../ui/toasts.ts';
import { getActiveWorkspaceId, removeWorkspace, showNeedsWorkspaceToast, showView, useApp } from './app.ts';

test('the app store tracks the active workspace', async () => {
  const { workspace, openWorkspace } = await connectTempStores();
  expect(getActiveWorkspaceId()).toBe(workspace.id);
  const otherWorkspace = await openWorkspace();
  expect(getActiveWorkspaceId()).toBe(otherWorkspace.id);
});

test('a reload restores the last view, except for the settings view', async () => {
  const { reload } = await connectTempStores();
  showView('skills');
  showView('settings');
  await reload();
  expect(useApp.getState().view).toBe('skills');
});

test('removing a workspace can be undone from its toast', async () => {
  const { workspace, getToasts } = await connectTempStores();
  await removeWorkspace(workspace);
  expect(useApp.getState().workspaces).toEqual([]);
  getToasts()[0].actionProps.onClick();
  await expect.poll(getActiveWorkspaceId).toBe(workspace.id);
});

test('opening a workspace closes the needs-workspace toast', async () => {
  const { workspace, getToasts, openWorkspace } = await connectTempStores();
  await removeWorkspace(workspace);
  showNeedsWorkspaceToast('Open a workspace first.');
  const closeToast = vi.spyOn(toastManager, 'close').mockClear();
  await openWorkspace();
  expect(closeToast).toHaveBeenCalledWith(getToasts().at(-1).id);
});

test('a moved model file is reported as missing until it is restored', async () => {
  const { store, workspace } = await connectTempStores({ 'model.gguf': '' });
  const path = join(workspace.path, 'model.gguf');
  const getMissingFlags = () => useApp.getState().localModels.models.map(({ missing }) => missing);
  store.settings.update({ localModels: [{ path, name: 'Model', bytes: 0 }] });
  await sendRequest('settings.update', { model: { providerId: LOCAL_PROVIDER_ID, modelId: path } });
  expect(getMissingFlags()).toEqual([false]);

  renameSync(path, `${path}.moved`);
  await expect.poll(getMissingFlags).toEqual([true]);
  renameSync(`${path}.moved`, path);
  await expect.poll(getMissingFlags).toEqual([false]);
});
