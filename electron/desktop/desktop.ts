import { flushCompileCache } from 'node:module';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { app, Menu, nativeTheme, shell } from 'electron';
import { serializeError } from '../../shared/domain/errors.ts';
import type { Language } from '../../shared/i18n/messages.ts';
import type { AppState } from '../../shared/ipc/contract.ts';
import { createChats } from '../chats/chats.ts';
import { createJobs } from '../evals/jobs.ts';
import type { Locations } from '../platform/locations.ts';
import { getUserEnvironment } from '../platform/login-environment.ts';
import { setMediaRunnerLoader } from '../agent/media/decoder.ts';
import { setTokenCounter } from '../platform/tokens.ts';
import { createLocalEngine } from '../providers/local/engine.ts';
import { createLocalModelRegistry } from '../services/local-model-registry.ts';
import { createProviderSettings } from '../services/provider-settings.ts';
import { createSampleWorkspace } from '../services/sample-workspace.ts';
import { openWorkbench } from '../services/workbench.ts';
import type { Store } from '../store/store.ts';
import { createWorkers } from '../workers/workers.ts';
import { createDispatcher } from './dispatcher.ts';
import { createHandlers } from './handlers.ts';
import { createKeychain } from './keychain.ts';
import { createLibraryFeed } from './library-feed.ts';
import { buildApplicationMenu } from './menu.ts';
import { forkModelProcess } from './model-process.ts';
import { createMonitor } from './monitor.ts';
import { systemFetch } from './network.ts';
import { createNotifyingAlerts } from './notifications.ts';
import type { MainWindow } from './window.ts';

interface DesktopOptions {
  locations: Locations;
  store: Store;
  window: MainWindow;
  getLanguage: () => Language;
  /** A directory to open as a workspace. */
  workspaceDirectory: string | undefined;
}

/** Creates the services and IPC handlers for the open `window`, and stops the services when the app quits. */
export function startDesktop({ locations, store, window, getLanguage, workspaceDirectory }: DesktopOptions) {
  // Receiving a large library would grow V8's young generation by 20 MB, which then stays unused. Setting the flag
  // earlier would invalidate the code cache with which Electron starts.
  setFlagsFromString('--semi-space-growth-factor=1');
  const workers = createWorkers();
  const workbench = openWorkbench(locations, (path) => shell.trashItem(path), store, workers);
  const { workspaces, getSession, approvals } = workbench;
  setTokenCounter(workers.countTokens);
  setMediaRunnerLoader(async () => (await import('../workers/media-runner.ts')).runInMediaWorker);
  const { notify } = window;
  workbench.onEviction((message) => notify('history.evicted', message));
  workbench.onSkillMutation((event) => notify('library.mutated', event));
  const keychain = createKeychain();
  const engine = createLocalEngine({ fork: forkModelProcess });
  const providers = createProviderSettings({ store, cipher: keychain, transport: systemFetch, engine });
  const localModels = createLocalModelRegistry({
    store,
    directory: join(locations.data, 'models'),
    transport: systemFetch,
    getEndpoint: async () => (await getUserEnvironment()).HF_ENDPOINT,
    checkRuntime: (signal) => engine.checkRuntime(signal),
    releaseFile: (path) => engine.releaseFile(path),
    onProgress: (): void => notify('localModels.progress', localModels.getState()),
  });
  const sample = createSampleWorkspace(workbench, locations);
  const alerts = createNotifyingAlerts(window, getLanguage);
  const chats = createChats({
    store,
    providers,
    getSession,
    approvals,
    notify,
    onAlert: alerts.updateChat,
    createBaseline: workers.createBaselineWorker,
    scrub: workers.scrubDatabases,
  });
  const jobs = createJobs({
    approvals,
    mutations: workbench,
    onChange(runningJobs) {
      notify('evals.jobs', runningJobs);
      alerts.updateJobs(runningJobs);
    },
    onInterrupt: (reason) => notify('app.failed', reason),
  });
  const feed = createLibraryFeed(workbench, notify);
  const monitor = createMonitor({ workbench, notify, onStateChange: publishState });

  const getState = (): AppState => ({
    settings: store.settings.get(),
    language: getLanguage(),
    workspaces: workspaces.list(),
    sampleId: sample.getWorkspaceId(),
    providers: providers.list(),
    localModels: localModels.getState(),
    hasKeychain: keychain.isExpectedAvailable(),
  });

  let menuLanguage: Language | undefined;
  function applySettings(): void {
    nativeTheme.themeSource = store.settings.get().theme;
    if (menuLanguage === getLanguage()) return;
    menuLanguage = getLanguage();
    Menu.setApplicationMenu(
      buildApplicationMenu(menuLanguage, (command) => window.showAndNotify('menu.command', command)),
    );
  }

  function publishState(): void {
    applySettings();
    const state = getState();
    notify('app.changed', state);
    alerts.clear(({ workspaceId }) => !state.workspaces.some(({ id }) => id === workspaceId));
    monitor.watchActiveWorkspace();
  }

  const handlers = createHandlers({
    workbench,
    providers,
    localModels,
    chats,
    jobs,
    window,
    workers,
    feed,
    sample,
    alerts,
    getState,
    publishState,
  });

  /** No IPC request awaits the result, so a failure is sent as an `app.failed` notice. */
  async function openWorkspace(path: string): Promise<void> {
    try {
      await store.writeLock.runWhenAvailable(() => handlers['workspaces.open']({ path }));
    } catch (error) {
      window.showAndNotify('app.failed', serializeError(error));
    }
  }

  function showWindow(path?: string): void {
    window.show();
    if (path) void openWorkspace(path);
  }

  applySettings();
  if (workspaceDirectory) void openWorkspace(workspaceDirectory);
  chats.recoverInterruptedRuns();
  const quarantinePath = store.takeQuarantineNotice();
  if (quarantinePath)
    window.showAndNotify('app.failed', { code: 'database-set-aside', params: { path: quarantinePath } });
  workbench
    .recoverTransactions()
    .catch((error: unknown) => window.showAndNotify('app.failed', serializeError(error)));
  const { activeWorkspaceId } = store.settings.get();
  // The watcher starts after the initial scan, because both read the same files.
  if (activeWorkspaceId === null) monitor.watchActiveWorkspace();
  else void feed.prepareFirstResponse(activeWorkspaceId).then(monitor.watchActiveWorkspace);

  app.on('browser-window-focus', () => monitor.refresh());
  app.once('will-quit', (event) => {
    event.preventDefault();
    monitor.stop();
    // Runs store their partial replies as they stop, so the database closes last.
    void Promise.allSettled([
      workbench.closeSessions().then(() => chats.close()),
      localModels.cancel(),
      store.writeLock.waitUntilIdle(),
    ]).finally(() => {
      engine.stop();
      workers.dispose();
      workbench.close();
      // Node writes the compile cache on process exit, which `app.exit` skips.
      flushCompileCache();
      app.exit();
    });
  });

  return { show: showWindow, dispatch: createDispatcher(handlers, store.writeLock) };
}
