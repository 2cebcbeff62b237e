import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { Bridge, Reply } from '../shared/ipc/contract.ts';
import { NOTICE_CHANNEL, REPLY_CHANNEL, REQUEST_CHANNEL } from '../shared/ipc/channels.ts';

/** Keyed by request id. An id is a UUID, so a reply to the page before a reload matches no request. */
const replyResolvers = new Map<string, (reply: Reply<never>) => void>();

ipcRenderer.on(REPLY_CHANNEL, (_event, requestId: string, reply: Reply<never>) => {
  replyResolvers.get(requestId)?.(reply);
  replyResolvers.delete(requestId);
});

const bridge: Bridge = {
  platform: process.platform,
  request: (channel, input) =>
    new Promise((resolve) => {
      const requestId = crypto.randomUUID();
      ipcRenderer.send(REQUEST_CHANNEL, requestId, channel, input);
      replyResolvers.set(requestId, resolve);
    }),
  listen(name, listener) {
    const channel = `${NOTICE_CHANNEL}:${name}`;
    const forwardPayload = (_event: unknown, payload: Parameters<typeof listener>[0]) => listener(payload);
    ipcRenderer.on(channel, forwardPayload);
    return () => void ipcRenderer.off(channel, forwardPayload);
  },
  getFilePath: (file) => webUtils.getPathForFile(file as File),
};

/**
 * Runs in a preview's frame, and in each frame nested in it, before any of its scripts. It is serialized, so it
 * can use nothing from this module.
 */
function restrictFrame(): void {
  // WebRTC resolves names and opens sockets without regard to the Content Security Policy or `webRequest`.
  for (const name of Object.getOwnPropertyNames(globalThis))
    if (/^(webkit)?RTC/.test(name)) Reflect.deleteProperty(globalThis, name);

  // In a sandboxed frame, reading either storage throws, which would stop many pages' scripts.
  for (const name of ['localStorage', 'sessionStorage']) {
    const items = new Map<string, string>();
    const storage = {
      getItem: (key: string) => items.get(key) ?? null,
      setItem: (key: string, value: unknown) => void items.set(key, String(value)),
      removeItem: (key: string) => void items.delete(key),
      clear: () => items.clear(),
      key: (index: number) => [...items.keys()][index] ?? null,
      get length() {
        return items.size;
      },
    };
    Object.defineProperty(globalThis, name, { value: storage, configurable: true });
  }
}

const isMainFrame = Reflect.get(globalThis, 'top') === globalThis;
if (isMainFrame) contextBridge.exposeInMainWorld('skillwright', bridge);
else contextBridge.executeInMainWorld({ func: restrictFrame });
