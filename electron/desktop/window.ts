import { BrowserWindow, dialog, nativeTheme, screen } from 'electron';
import type { Notify } from '../../shared/ipc/contract.ts';
import { NOTICE_CHANNEL } from '../../shared/ipc/channels.ts';
import type { Language } from '../../shared/i18n/messages.ts';
import type { Store } from '../store/store.ts';
import { createFileDialogs } from './file-dialogs.ts';
import { fitBounds, MIN_WINDOW_SIZE } from './window-bounds.ts';
import { labels } from './labels.ts';
import { buildContextMenu } from './menu.ts';
import { pageUrl } from './page.ts';

export type MainWindow = ReturnType<typeof createMainWindow>;

interface WindowOptions {
  preload: string;
  icon: string;
  store: Pick<Store, 'settings' | 'writeLock'>;
  getLanguage: () => Language;
}

const MAX_RELOADS_PER_MINUTE = 3;

/** Matches the page's background color, to avoid a flash before the first paint. */
const getBackgroundColor = () => (nativeTheme.shouldUseDarkColors ? '#1b1c1f' : '#ffffff');

/**
 * Manages the app's only window. On macOS the app keeps running after it closes, so `show` can recreate it.
 */
export function createMainWindow({ preload, icon, store, getLanguage }: WindowOptions) {
  let window: BrowserWindow | undefined;
  let rendererReady = Promise.withResolvers<void>();

  nativeTheme.on('updated', () => window?.setBackgroundColor(getBackgroundColor()));

  function openWindow(): BrowserWindow {
    const savedBounds = store.settings.get().window;
    const { x, y, width, height } = savedBounds;
    const display =
      x === undefined || y === undefined
        ? screen.getPrimaryDisplay()
        : screen.getDisplayMatching({ x, y, width, height });
    const newWindow = new BrowserWindow({
      ...fitBounds(savedBounds, display.workArea),
      minWidth: MIN_WINDOW_SIZE.width,
      minHeight: MIN_WINDOW_SIZE.height,
      backgroundColor: getBackgroundColor(),
      icon,
      webPreferences: {
        preload,
        sandbox: true,
        contextIsolation: true,
        // With `sandbox`, this only runs the preload script in subframes, where it removes APIs and exposes none.
        nodeIntegrationInSubFrames: true,
        spellcheck: false,
        // Caches the page's compiled code on the first launch instead of the third.
        v8CacheOptions: 'bypassHeatCheck',
      },
    });
    if (savedBounds.maximized) newWindow.maximize();

    newWindow.on('close', () => {
      const bounds = { ...newWindow.getNormalBounds(), maximized: newWindow.isMaximized() };
      store.writeLock
        .runWhenAvailable(() => store.settings.update({ window: bounds }))
        .catch((error: unknown) => console.warn(String(error)));
    });
    newWindow.on('closed', () => {
      window = undefined;
      rendererReady = Promise.withResolvers();
    });
    let crashTimes: number[] = [];
    newWindow.webContents.on('render-process-gone', () => {
      rendererReady = Promise.withResolvers();
      crashTimes = [...crashTimes.filter((crashTime) => crashTime > Date.now() - 60_000), Date.now()];
      // Runs and drafts are stored in the main process, so they survive a reload. Electron cannot reload
      // synchronously in this event handler.
      setImmediate(() => {
        if (newWindow.isDestroyed()) return;
        if (crashTimes.length <= MAX_RELOADS_PER_MINUTE) return newWindow.reload();
        dialog.showErrorBox(labels.cannotStart[getLanguage()], labels.repeatedCrash[getLanguage()]);
        newWindow.close();
      });
    });
    // The page receives no key event while a preview's frame has the focus, and the frame may be unresponsive.
    newWindow.webContents.on('before-input-event', (_event, { type, key }) => {
      if (type === 'keyDown' && key === 'Escape' && newWindow.webContents.focusedFrame?.parent)
        notify('frames.escapePressed', undefined);
    });
    newWindow.webContents.on('context-menu', (_event, target) =>
      buildContextMenu(getLanguage(), target)?.popup({ window: newWindow }),
    );
    // `loadURL` also rejects if the window is closed or reloaded during the load, which is not a failure.
    newWindow.loadURL(pageUrl).catch((error: unknown) => console.warn(String(error)));
    return newWindow;
  }

  function showWindow(): BrowserWindow {
    window ??= openWindow();
    if (window.isMinimized()) window.restore();
    window.show();
    return window;
  }

  const notify: Notify = (name, payload) => window?.webContents.send(`${NOTICE_CHANNEL}:${name}`, payload);

  /** Shows the window, and sends the notice once the renderer has subscribed, so that it is not dropped. */
  const showAndNotify: Notify = (name, payload) => {
    showWindow();
    void rendererReady.promise.then(() => notify(name, payload));
  };

  return {
    show: showWindow,
    notify,
    showAndNotify,
    markRendererReady: (): void => rendererReady.resolve(),
    ...createFileDialogs({ store, showWindow, getLanguage }),
  };
}
