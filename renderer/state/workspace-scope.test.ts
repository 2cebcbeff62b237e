import { expect, test } from 'vitest';
import { connectTempStores } from '../../tests/support/renderer/stores.ts';
import { sendRequest } from '../ipc/client.ts';
import { removeWorkspace } from './app.ts';
import { createWorkspaceResource, createWorkspaceStore } from './workspace-scope.ts';

const { useActiveStore, getStore } = createWorkspaceStore(() => ({ count: 0 }));
const getSignal = createWorkspaceResource((_workspaceId, signal) => signal);

test('each workspace has its own state, which is preserved across a switch', async () => {
  const { workspace, openWorkspace } = await connectTempStores();
  getStore().setState({ count: 1 });
  await openWorkspace();
  expect(useActiveStore.getState().count).toBe(0);
  expect(getSignal(workspace.id).aborted).toBe(false);
  await sendRequest('workspaces.activate', { workspaceId: workspace.id });
  expect(useActiveStore.getState().count).toBe(1);
});

test('removing a workspace disposes of its state, and a late write does not recreate it', async () => {
  const { workspace } = await connectTempStores();
  const [store, signal] = [getStore(), getSignal(workspace.id)];
  store.setState({ count: 1 });
  await removeWorkspace(workspace);
  expect(signal.aborted).toBe(true);
  expect(getSignal(workspace.id).aborted).toBe(true);
  store.setState({ count: 2 });
  getStore(workspace.id).setState({ count: 3 });
  await sendRequest('workspaces.open', { path: workspace.path });
  expect(useActiveStore.getState().count).toBe(0);
});
