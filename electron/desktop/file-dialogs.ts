import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { dialog, type BrowserWindow, type FileFilter } from 'electron';
import type { Language } from '../../shared/i18n/messages.ts';
import { isDirectory } from '../platform/file-system.ts';
import type { Store } from '../store/store.ts';
import { labels, type Label } from './labels.ts';

interface FileDialogOptions {
  store: Pick<Store, 'settings' | 'writeLock'>;
  showWindow: () => BrowserWindow;
  getLanguage: () => Language;
  platform?: NodeJS.Platform;
}

/**
 * Creates the native file dialogs. Since Electron 43, one without `defaultPath` always opens in Downloads, so the
 * last directory is stored for each `titleLabel`.
 */
export function createFileDialogs({
  store,
  showWindow,
  getLanguage,
  platform = process.platform,
}: FileDialogOptions) {
  // Skills are often in dot directories. Windows shows those anyway, and on Linux only the user can change it.
  const platformProperties = platform === 'darwin' ? (['showHiddenFiles'] as const) : [];
  const getTitle = (titleLabel: Label) => labels[titleLabel][getLanguage()];

  function getLastDirectory(titleLabel: Label): string | undefined {
    const directory = store.settings.get().dialogDirectories?.[titleLabel];
    return directory !== undefined && isDirectory(directory) ? directory : undefined;
  }

  /** Returns `path`. A failure to store its directory does not fail the user's action. */
  function recordSelection(titleLabel: Label, path: string | undefined): string | undefined {
    if (path === undefined) return undefined;
    store.writeLock
      .runWhenAvailable(() => {
        const { dialogDirectories } = store.settings.get();
        store.settings.update({ dialogDirectories: { ...dialogDirectories, [titleLabel]: dirname(path) } });
      })
      .catch((error: unknown) => console.warn(String(error)));
    return path;
  }

  return {
    async pickDirectory(titleLabel: Label): Promise<string | undefined> {
      const { filePaths } = await dialog.showOpenDialog(showWindow(), {
        title: getTitle(titleLabel),
        message: getTitle(titleLabel),
        defaultPath: getLastDirectory(titleLabel) ?? homedir(),
        properties: ['openDirectory', 'createDirectory', ...platformProperties],
      });
      return recordSelection(titleLabel, filePaths[0]);
    },

    async pickFile(titleLabel: Label, filter: FileFilter): Promise<string | undefined> {
      const defaultPath = getLastDirectory(titleLabel);
      const { filePaths } = await dialog.showOpenDialog(showWindow(), {
        title: getTitle(titleLabel),
        ...(defaultPath && { defaultPath }),
        filters: [filter],
        properties: ['openFile', ...platformProperties],
      });
      return recordSelection(titleLabel, filePaths[0]);
    },

    async pickNewFile(titleLabel: Label, name: string, filter: FileFilter): Promise<string | undefined> {
      const { canceled, filePath } = await dialog.showSaveDialog(showWindow(), {
        title: getTitle(titleLabel),
        defaultPath: join(getLastDirectory(titleLabel) ?? '', name),
        filters: [filter],
        properties: ['createDirectory', 'showOverwriteConfirmation', ...platformProperties],
      });
      return recordSelection(titleLabel, canceled ? undefined : filePath);
    },
  };
}
