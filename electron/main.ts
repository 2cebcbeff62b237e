import { enableCompileCache } from 'node:module';
import { join, resolve } from 'node:path';
import { app, Menu } from 'electron';
import { appId } from '../package.json';
import { removeLegacyStorage } from './desktop/legacy-storage.ts';
import { hostPage } from './desktop/page.ts';
import { findLocations, getResourcesDirectory } from './platform/locations.ts';

const buildDirectory = join(import.meta.dirname, '..');
const locations = findLocations(getResourcesDirectory(join(buildDirectory, '..')));

// The single-instance lock is in this directory, so there is one instance per data directory.
app.setPath('userData', join(locations.data, 'window'));

if (app.requestSingleInstanceLock()) startApp();
else app.exit();

function startApp(): void {
  removeLegacyStorage(app.getPath('userData'));
  hostPage(join(buildDirectory, 'renderer'));
  // Otherwise the renderer's V8 young generation would stay at the size to which loading a large library grows
  // it.
  app.commandLine.appendSwitch('js-flags', '--max-semi-space-size=2');
  // Windows shows notifications only for the app id that the installer set on the shortcut.
  if (process.platform === 'win32') app.setAppUserModelId(appId);
  // Prevents Electron from building its default menu.
  Menu.setApplicationMenu(null);

  // The cache applies only to modules that are imported after this call.
  enableCompileCache(join(app.getPath('userData'), 'Main Code Cache'));

  const options = {
    locations,
    preload: join(buildDirectory, 'preload/preload.cjs'),
    workspaceDirectory: getDirectoryArgument(process.argv),
  };
  const desktop = Promise.all([import('./desktop/launch.ts'), app.whenReady()]).then(([{ launch }]) =>
    launch(options),
  );
  const showWindow = (workspaceDirectory?: string) =>
    void desktop.then((instance) => instance?.show(workspaceDirectory));

  // The lock's `additionalData` is not used, because on Linux it drops text such as `第二 个`.
  app.on('second-instance', (_event, argv, workingDirectory) =>
    showWindow(getDirectoryArgument(argv, workingDirectory)),
  );
  app.on('open-file', (event, path) => {
    event.preventDefault();
    showWindow(path);
  });
  app.on('activate', () => showWindow());
  app.on('window-all-closed', () => {
    if (process.platform !== 'darwin') app.quit();
  });
}

function getDirectoryArgument(argv: string[], workingDirectory = '.'): string | undefined {
  const operands = argv.slice(1).filter((argument) => !argument.startsWith('-'));
  // When the app runs from source, Electron's first operand is the app itself.
  const workspaceDirectory = operands[process.defaultApp ? 1 : 0];
  return workspaceDirectory && resolve(workingDirectory, workspaceDirectory);
}
