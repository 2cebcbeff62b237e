import { EventEmitter } from 'node:events';
import { afterEach, expect, test, vi } from 'vitest';
import { NOTICE_CHANNEL } from '../../shared/ipc/channels.ts';
import { handleRequests } from './ipc.ts';
import { pageUrl } from './page.ts';

const electron = vi.hoisted(() => ({
  app: { isPackaged: true },
  ipcMain: {},
  ipcRenderer: {},
  contextBridge: {},
}));
vi.mock('electron', () => electron);
afterEach(() => vi.restoreAllMocks());

/** Evaluates the preload script for a new page. Like Electron, each message is cloned and is its own task. */
async function loadPage(senderFrame = { parent: null, url: pageUrl }) {
  function sendToRenderer(channel, ...values) {
    const clones = structuredClone(values);
    setImmediate(() => electron.ipcRenderer.emit(channel, {}, ...clones));
  }
  const event = { senderFrame, sender: { isDestroyed: () => false }, reply: sendToRenderer };
  electron.ipcRenderer = Object.assign(new EventEmitter(), {
    send: (channel, ...values) => setImmediate(() => electron.ipcMain.emit(channel, event, ...values)),
  });
  const exposeInMainWorld = (electron.contextBridge.exposeInMainWorld = vi.fn());
  vi.stubGlobal('top', globalThis);
  vi.resetModules();
  await import('../preload.ts');
  const notify = (payload) => sendToRenderer(`${NOTICE_CHANNEL}:app.changed`, payload);
  return { bridge: exposeInMainWorld.mock.calls[0][1], notify };
}

function startMain(dispatch) {
  electron.ipcMain = new EventEmitter();
  handleRequests(Promise.resolve({ dispatch }));
}

test('a reply arrives after the notices that preceded it, and before those that followed it', async () => {
  const { bridge, notify } = await loadPage();
  startMain((channel) => {
    notify(`before ${channel}`);
    queueMicrotask(() => notify(`after ${channel}`));
    return channel;
  });
  const log = [];
  bridge.listen('app.changed', (payload) => log.push(payload));
  for (const channel of ['a', 'b']) void bridge.request(channel).then(({ value }) => log.push(value));
  await expect.poll(() => log).toEqual(['before a', 'a', 'after a', 'before b', 'b', 'after b']);
});

test('a slow request delays no other, and its reply does not reach the page after a reload', async () => {
  const resolvers = [];
  startMain((channel) => (channel === 'slow' ? new Promise((resolve) => resolvers.push(resolve)) : channel));
  const { bridge } = await loadPage();
  void bridge.request('slow');
  expect(await bridge.request('fast')).toEqual({ ok: true, value: 'fast' });

  const reply = (await loadPage()).bridge.request('slow');
  await expect.poll(() => resolvers).toHaveLength(2);
  resolvers[0]('old page');
  resolvers[1]('new page');
  expect(await reply).toEqual({ ok: true, value: 'new page' });
});

test('a result that cannot be cloned becomes an error reply', async () => {
  vi.spyOn(console, 'error').mockImplementation(() => {});
  startMain(() => Symbol('not cloneable'));
  const { bridge } = await loadPage();
  expect(await bridge.request('a')).toMatchObject({ ok: false });
});

test.each([
  ['another origin', { parent: null, url: 'skillwright://other/' }],
  ['a subframe', { parent: {}, url: pageUrl }],
  ['a destroyed frame', null],
])('a request from %s is refused', async (_name, senderFrame) => {
  const dispatch = vi.fn();
  startMain(dispatch);
  const { bridge } = await loadPage(senderFrame);
  expect(await bridge.request('app.state')).toMatchObject({ ok: false, error: { code: 'bad-request' } });
  expect(dispatch).not.toHaveBeenCalled();
});
