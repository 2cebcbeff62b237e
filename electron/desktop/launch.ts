import { join } from 'node:path';
import { app, dialog, nativeTheme } from 'electron';
import { AppError, serializeError } from '../../shared/domain/errors.ts';
import { getLocaleLanguage, formatMessage, type Language } from '../../shared/i18n/messages.ts';
import type { Locations } from '../platform/locations.ts';
import { maskConsoleOutput } from '../platform/secrets/masking.ts';
import { openStore } from '../store/store.ts';
import { LOCK_TIMEOUTS } from '../store/write-lock.ts';
import { handleRequests } from './ipc.ts';
import { labels } from './labels.ts';
import { createMainWindow } from './window.ts';

interface LaunchOptions {
  locations: Locations;
  preload: string;
  /** A directory to open as a workspace. */
  workspaceDirectory: string | undefined;
}

/** Chromium's `--lang` switch takes precedence. The system's preferred languages do not reflect it. */
const getSystemLanguage = (): Language =>
  getLocaleLanguage(
    app.commandLine.getSwitchValue('lang') || (app.getPreferredSystemLanguages()[0] ?? app.getLocale()),
  );

/** Opens the window first, so that the renderer process starts while `desktop.ts` is imported. */
export async function launch({ locations, preload, workspaceDirectory }: LaunchOptions) {
  maskConsoleOutput();
  try {
    const store = openStore(locations.data, LOCK_TIMEOUTS.window);
    const getLanguage = (): Language => {
      const languageSetting = store.settings.get().language;
      return languageSetting === 'system' ? getSystemLanguage() : languageSetting;
    };
    nativeTheme.themeSource = store.settings.get().theme;
    const icon = join(locations.resources, 'icon.png');
    const window = createMainWindow({ preload, icon, store, getLanguage });
    window.show();

    const desktop = import('./desktop.ts').then(({ startDesktop }) =>
      startDesktop({ locations, store, window, getLanguage, workspaceDirectory }),
    );
    handleRequests(desktop);
    return await desktop;
  } catch (error) {
    return reportFailedStart(error, locations);
  }
}

function reportFailedStart(error: unknown, locations: Locations): undefined {
  const reason = serializeError(
    error instanceof AppError
      ? error
      : new AppError('data-unreadable', { path: locations.data, detail: String(error) }),
  );
  const language = getSystemLanguage();
  console.error(formatMessage(reason, language));
  dialog.showErrorBox(labels.cannotStart[language], formatMessage(reason, language));
  app.exit(1);
}
