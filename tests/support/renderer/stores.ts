// Connects the renderer's stores to the main process's real handlers and services, in one Node process.
import { EventEmitter } from 'node:events';
import { setImmediate as waitForNextTask } from 'node:timers/promises';
import { onTestFinished, vi } from 'vitest';
import { connectStores } from '../../../renderer/state/connect.ts';
import { toastManager } from '../../../renderer/ui/toasts.ts';
import { serializeError } from '../../../shared/domain/errors.ts';
import type { Bridge, Channel, Notify } from '../../../shared/ipc/contract.ts';
import type { Tree } from '../files/tree.ts';
import { createTempDirectory, createTempWorkspace } from '../services/temp-workspace.ts';

vi.mock('electron', async () => (await import('./electron.ts')).createElectronMock());
// Worker bundles exist only in a build. Without them, the services do their work on the calling thread.
vi.mock('../../../electron/providers/local/host-path.ts', () => ({ hostPath: '' }));
vi.mock('../../../electron/workers/workers.ts', async () => {
  const { countTokensSync } = await import('../../../electron/platform/tokens.ts');
  const { scrubDatabases } = await import('../../../electron/store/erasure.ts');
  const workers = {
    countTokens: async (...input) => countTokensSync(...input),
    scrubDatabases: async (path: string) => scrubDatabases(path),
    dispose() {},
  };
  return { createWorkers: () => workers };
});

function createStorage() {
  const items = new Map<string, string>();
  return {
    getItem: (key: string) => items.get(key) ?? null,
    setItem: (key: string, value: string) => void items.set(key, value),
    removeItem: (key: string) => void items.delete(key),
  };
}

/** Defines the browser globals that the stores use. `window` is an `EventTarget`. */
function stubBrowserGlobals(): void {
  vi.stubGlobal('window', Object.assign(new EventTarget(), { setTimeout, clearTimeout }));
  vi.stubGlobal('document', { documentElement: { style: {} }, querySelector: () => null });
  vi.stubGlobal('indexedDB', { databases: async () => [] });
  vi.stubGlobal('localStorage', createStorage());
  vi.stubGlobal('sessionStorage', createStorage());
}

/**
 * Starts the desktop services on a temporary workspace with the files of `tree`, and connects the stores to
 * them. The stores are reset when the test ends.
 */
export async function connectTempStores(tree: Tree = {}, homeTree: Tree = {}) {
  const { app } = await import('electron');
  const { startDesktop } = await import('../../../electron/desktop/desktop.ts');
  const { locations, store, workspaces, workspace } = createTempWorkspace(tree, homeTree);
  workspaces.activate(workspace.id);
  stubBrowserGlobals();
  const addToast = vi.spyOn(toastManager, 'add').mockClear();

  let notices = new EventEmitter();
  const notify: Notify = (name, payload) => {
    const [emitter, clonedPayload] = [notices, structuredClone(payload)];
    setImmediate(() => emitter.emit(name, clonedPayload));
  };
  const window = { notify, showAndNotify: notify, show() {}, markRendererReady() {} };
  const desktop = startDesktop({ locations, store, window, getLanguage: () => 'en' });

  const pendingReplies = new Set<Promise<unknown>>();
  const holds = new Map<Channel, { onHeld: () => void; released: Promise<void> }>();

  async function handleRequest(channel: Channel, input: unknown) {
    await waitForNextTask();
    try {
      return { ok: true, value: structuredClone(await desktop.dispatch(channel, input)) };
    } catch (error) {
      return { ok: false, error: serializeError(error) };
    }
  }

  const bridge: Bridge = {
    platform: process.platform,
    getFilePath: () => '',
    async request(channel, input) {
      const [emitter, hold] = [notices, holds.get(channel)];
      holds.delete(channel);
      const pendingReply = handleRequest(channel, structuredClone(input));
      pendingReplies.add(pendingReply);
      const reply = await pendingReply;
      hold?.onHeld();
      await hold?.released;
      await waitForNextTask();
      pendingReplies.delete(pendingReply);
      // A page that was unloaded receives no reply.
      return emitter === notices ? reply : new Promise(() => {});
    },
    listen(name, listener) {
      const emitter = notices.on(name, listener);
      return () => void emitter.off(name, listener);
    },
  };

  let connection = connectStores(bridge);
  function unloadPage(): void {
    connection.disconnect();
    notices.removeAllListeners();
    notices = new EventEmitter();
  }
  onTestFinished(async () => {
    unloadPage();
    await Promise.all(pendingReplies);
    await new Promise((resolve) => {
      app.once('exit', resolve);
      app.emit('will-quit', { preventDefault() {} });
    });
    app.removeAllListeners();
  });
  await connection.ready;

  return {
    locations,
    store,
    workspace,
    notify,
    /** The options of each toast that was shown. */
    getToasts: () => addToast.mock.calls.map(([options]) => options),

    /** Opens another temporary workspace, which becomes the active one. */
    openWorkspace: async (otherTree: Tree = {}) => {
      const otherWorkspace = workspaces.findOrCreate(createTempDirectory(otherTree));
      await bridge.request('workspaces.open', { path: otherWorkspace.path });
      return otherWorkspace;
    },

    /** Delays the reply to the next request on `channel` until `release`. `held` resolves once it is handled. */
    holdReply: (channel: Channel) => {
      const [heldDeferred, releaseDeferred] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
      holds.set(channel, { onHeld: heldDeferred.resolve, released: releaseDeferred.promise });
      return { held: heldDeferred.promise, release: releaseDeferred.resolve };
    },

    /** Resolves once every request has its reply, including those that the replies and notices caused. */
    waitForReplies: async (): Promise<void> => {
      do await Promise.all([...pendingReplies, waitForNextTask()]);
      while (pendingReplies.size > 0);
    },

    /** Resets the stores and connects them again, as a reload of the page does. */
    reload: async (): Promise<void> => {
      unloadPage();
      connection = connectStores(bridge);
      await connection.ready;
    },
  };
}
