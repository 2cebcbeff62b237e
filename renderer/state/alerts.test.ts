import { expect, onTestFinished, test, vi } from 'vitest';
import {
  createComparisonScript,
  createTreeWithCases,
  dinnerCase,
  MEALS,
} from '../../tests/support/models/comparison-script.ts';
import { connectTempStores } from '../../tests/support/renderer/stores.ts';
import { createToolCall, startTempServer } from '../../tests/support/services/chat.ts';
import { sendRequest } from '../ipc/client.ts';
import { toastManager } from '../ui/toasts.ts';
import { reportVisibleAlertTarget, subscribeToAlerts } from './alerts.ts';
import { getActiveWorkspaceId } from './app.ts';
import { useChats } from './chats.ts';
import { useEditor } from './editor.ts';
import { useLibrary } from './library.ts';

const listAlerts = () => sendRequest('alerts.list');

async function connectWithAlerts() {
  const stores = await connectTempStores(createTreeWithCases(dinnerCase));
  subscribeToAlerts(Promise.resolve());
  const server = await startTempServer([{ fail: 'wrong-key' }]);
  const draft = { kind: 'openai-compatible', name: 'Test', baseUrl: server.url, models: [] };
  const { id: providerId } = await sendRequest('providers.save', draft);
  await sendRequest('settings.update', { model: { providerId, modelId: 'test-model' } });
  const workspaceId = stores.workspace.id;
  const { id: chatId } = await sendRequest('chats.create', { workspaceId });

  async function runChat(): Promise<void> {
    await sendRequest('chats.send', { chatId, text: 'Plan a trip' });
    await vi.waitUntil(async () => !(await sendRequest('chats.list', { workspaceId }))[0].running);
    await stores.waitForReplies();
  }
  const chatTarget = { kind: 'chat', workspaceId, id: chatId };
  return { ...stores, server, workspaceId, chatId, chatTarget, runChat };
}

test('a hidden chat that fails has an alert and a toast until it is opened', async () => {
  const { workspaceId, chatId, chatTarget, runChat, openWorkspace, getToasts } = await connectWithAlerts();
  await openWorkspace();
  await runChat();
  expect(await listAlerts()).toEqual([{ ...chatTarget, reason: 'failed', title: 'Plan a trip' }]);
  expect(getToasts()).toMatchObject([{ description: '“Plan a trip” failed.' }]);

  getToasts()[0].actionProps.onClick();
  await expect
    .poll(() => [getActiveWorkspaceId(), useChats.getState().activeId])
    .toEqual([workspaceId, chatId]);
  reportVisibleAlertTarget(chatTarget);
  expect(await listAlerts()).toEqual([]);
});

test('a visible chat that fails has no toast, and no alert after it is hidden', async () => {
  const { chatTarget, runChat, getToasts } = await connectWithAlerts();
  const hideTarget = reportVisibleAlertTarget(chatTarget);
  await runChat();
  hideTarget();
  expect([await listAlerts(), getToasts()]).toEqual([[], []]);
});

test('the alert of a failed chat is cleared by a new run, its deletion, or the removal of its workspace', async () => {
  const { workspaceId, chatId, server, runChat } = await connectWithAlerts();
  async function expectToClearAlert(action: () => Promise<unknown>): Promise<void> {
    server.reply({ fail: 'wrong-key' });
    await runChat();
    expect(await listAlerts()).toHaveLength(1);
    server.reply('Done.');
    await action();
    expect(await listAlerts()).toEqual([]);
  }
  await expectToClearAlert(runChat);
  await expectToClearAlert(() => sendRequest('chats.delete', { chatId }));
  await sendRequest('chats.restore', { chatId });
  await expectToClearAlert(() => sendRequest('workspaces.forget', { workspaceId }));
});

test('a test run with a pending approval has an alert and a toast until it ends, also after a reload', async () => {
  const { workspaceId, server, notify, reload, openWorkspace, getToasts } = await connectWithAlerts();
  const closeToast = vi.spyOn(toastManager, 'close');
  onTestFinished(() => closeToast.mockRestore());
  server.reply(createComparisonScript(createToolCall('shell', { command: 'touch made', unconfined: true })));
  void sendRequest('comparison.run', { workspaceId, id: MEALS });
  const toast = { description: 'A test of “meals” needs your approval.', timeout: 0 };
  await expect.poll(getToasts).toMatchObject([toast]);
  const [alert] = await listAlerts();
  expect(alert).toEqual({ kind: 'tests', workspaceId, id: MEALS, title: 'meals', reason: 'approval' });

  await reload();
  subscribeToAlerts(Promise.resolve());
  await expect.poll(getToasts).toMatchObject([toast, toast]);

  await openWorkspace();
  notify('alert.open', alert);
  await expect
    .poll(() => [getActiveWorkspaceId(), useLibrary.getState().selectedId, useEditor.getState().tab])
    .toEqual([workspaceId, MEALS, 'tests']);

  await sendRequest('evals.cancel', { workspaceId, id: MEALS });
  expect(await listAlerts()).toEqual([]);
  await expect.poll(() => closeToast.mock.calls).toContainEqual([getToasts()[0].id]);
});
