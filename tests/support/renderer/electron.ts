// The part of the `electron` module that the desktop services use, for unit tests.
import { EventEmitter } from 'node:events';
import { vi } from 'vitest';
import { removeDirectory } from '../files/tree.ts';

export function createElectronMock() {
  const app = new EventEmitter();
  return {
    app: Object.assign(app, {
      commandLine: { hasSwitch: () => true },
      exit: () => app.emit('exit'),
    }),
    BrowserWindow: { getAllWindows: () => [], getFocusedWindow: () => null },
    Menu: { buildFromTemplate: vi.fn(), setApplicationMenu: vi.fn() },
    Notification: { isSupported: () => false },
    nativeTheme: {},
    safeStorage: { getSelectedStorageBackend: () => 'basic_text', isEncryptionAvailable: () => false },
    session: {
      defaultSession: { clearStorageData: vi.fn() },
      fromPartition: () => ({
        webRequest: { onBeforeRequest: vi.fn(), onHeadersReceived: vi.fn() },
        async fetch(url: string, init: RequestInit) {
          if (new URL(url).hostname !== '127.0.0.1') throw new Error(`Unexpected request to ${url}`);
          return fetch(url, init);
        },
      }),
    },
    shell: { trashItem: async (path: string) => removeDirectory(path) },
  };
}
