import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { _electron, test as base, expect, type ElectronApplication, type Page } from '@playwright/test';
import type { Bridge, Channel, Input, Notices, Output, Reply } from '../../../shared/ipc/contract.ts';
import { createDirectory, removeDirectory, type Tree } from '../files/tree.ts';
import { setSkipHandler } from '../files/prerequisites.ts';
import { PROJECT_DIRECTORY } from '../process/build-output.ts';
import { startVirtualDisplay } from './virtual-display.ts';

export { expect };

const executablePath: string = process.env.ELECTRON_EXEC_PATH || createRequire(import.meta.url)('electron');

const electronArgs = [
  '--disable-gpu',
  '--disable-background-networking',
  // Prevents access to the system keychain.
  '--password-store=basic',
  '--use-mock-keychain',
  '--lang=en-US',
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
];

const TOAST_TIMEOUT_MS = 10_000;

type BridgedWindow = typeof globalThis & { skillwright: Bridge };
type InputArgs<C extends Channel> = Input<C> extends undefined ? [] : [Input<C>];

interface ScreenshotOptions {
  /** The content size, excluding the window frame. */
  width?: number;
  height?: number;
  theme?: 'light' | 'dark';
  language?: 'en' | 'zh';
}

export type App = ReturnType<typeof createApp>;

/** Creates a driver for the built app in Electron, with temporary home and data directories. Call `launch` first. */
export function createApp(extraArgs: string[] = []) {
  const tempDirectories: string[] = [];
  const createTempDirectory = (tree: Tree = {}): string => {
    const path = createDirectory(tree);
    tempDirectories.push(path);
    return path;
  };
  const [home, data] = [createTempDirectory(), createTempDirectory()];
  const {
    AGENTS_DIR: _agents,
    ELECTRON_RENDERER_URL: _dev,
    FORCE_COLOR: _color,
    ...inheritedEnv
  } = process.env;
  const env = {
    ...inheritedEnv,
    HOME: home,
    USERPROFILE: home,
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_CACHE_HOME: join(home, '.cache'),
    SKILLWRIGHT_HOME: data,
    LANGUAGE: 'en_US',
    LC_ALL: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
  };

  let runningApp: { electron: ElectronApplication; page: Page } | undefined;
  function getRunningApp() {
    if (!runningApp) throw new Error('The app is not running. Call launch() first.');
    return runningApp;
  }

  const app = {
    home,
    data,
    /** The environment with which the CLI uses the same directories as the app. */
    env,
    /** Creates a directory that is removed when the test ends. */
    createDirectory: createTempDirectory,
    /** The page's uncaught errors and `console.error` messages. The test fails unless this is empty at its end. */
    errors: [] as string[],
    /** The stdout and stderr of the main process. */
    output: '',

    get page(): Page {
      return getRunningApp().page;
    },
    get electron(): ElectronApplication {
      return getRunningApp().electron;
    },

    async launch(
      options: { entry?: string; args?: string[]; env?: Record<string, string> } = {},
    ): Promise<Page> {
      const electron = await _electron.launch({
        executablePath,
        args: [options.entry ?? PROJECT_DIRECTORY, ...electronArgs, ...extraArgs, ...(options.args ?? [])],
        env: { ...env, ...options.env },
        // Disables Playwright's overrides, so the app sets the theme and `electronArgs` controls the sandbox.
        colorScheme: null,
        chromiumSandbox: true,
      });
      for (const stream of [electron.process().stdout, electron.process().stderr]) {
        stream?.on('data', (chunk) => (app.output += chunk));
      }
      electron.context().on('weberror', (error) => app.errors.push(String(error.error().stack)));
      electron.context().on('console', (message) => {
        if (message.type() === 'error') app.errors.push(message.text());
      });
      try {
        const page = await electron.firstWindow();
        await page.waitForLoadState();
        // Prevents real desktop notifications.
        await electron.evaluate(({ Notification }) => void (Notification.isSupported = () => false));
        runningApp = { electron, page };
        return page;
      } catch (error) {
        electron.process().kill('SIGKILL');
        throw new Error(`The app opened no window. Main process output:\n${app.output}`, { cause: error });
      }
    },

    async quit(): Promise<void> {
      // The debugger can interrupt the app during a database query, which a real quit cannot, so this defers it.
      await runningApp?.electron
        .evaluate(({ app: desktop }) => {
          const quit = desktop.quit.bind(desktop);
          desktop.quit = () => void setImmediate(quit);
        })
        .catch(() => {});
      await runningApp?.electron.close();
      runningApp = undefined;
    },

    /** Simulates a crash with SIGKILL, so no cleanup runs. */
    async kill(): Promise<void> {
      const child = app.electron.process();
      const exitPromise = once(child, 'exit');
      runningApp = undefined;
      child.kill('SIGKILL');
      await exitPromise;
    },

    async restart(): Promise<Page> {
      await app.quit();
      return app.launch();
    },

    /** Launches a second instance, and resolves to its exit status. */
    async launchSecondInstance(args: string[], cwd: string): Promise<number> {
      const child = spawn(executablePath, [PROJECT_DIRECTORY, ...electronArgs, ...args], {
        cwd,
        env,
        stdio: 'ignore',
        timeout: 120_000,
      });
      const [status] = await once(child, 'exit');
      return status;
    },

    /** Makes every later native open dialog return `path`, or be cancelled if `path` is omitted. */
    stubOpenDialog: (path?: string): Promise<void> =>
      app.electron.evaluate(({ dialog }, selectedPath) => {
        dialog.showOpenDialog = async () => ({
          canceled: !selectedPath,
          filePaths: selectedPath ? [selectedPath] : [],
        });
      }, path),

    /** Clicks the native menu item whose `id` is a `Command`. */
    clickMenu: (id: string): Promise<void> =>
      app.electron.evaluate(({ Menu }, itemId) => {
        const menuItem = Menu.getApplicationMenu()?.getMenuItemById(itemId);
        if (!menuItem) throw new Error(`The application menu has no item with id ${itemId}.`);
        // The debugger can interrupt the app during a database query, which a real click cannot, so this defers it.
        setImmediate(() => menuItem.click());
      }, id),

    /** Sends an IPC request whose `channel` and `input` need not be valid, and resolves to the raw reply. */
    send: (channel: string, input?: unknown): Promise<Reply<unknown>> =>
      app.page.evaluate(
        ([name, value]) => (globalThis as BridgedWindow).skillwright.request(name as Channel, value as never),
        [channel, input],
      ),

    async request<C extends Channel>(channel: C, ...[input]: InputArgs<C>): Promise<Output<C>> {
      const reply = await app.send(channel, input);
      if (!reply.ok) throw new Error(`${channel} failed: ${JSON.stringify(reply.error)}`);
      return reply.value as Output<C>;
    },

    /** Starts recording the payloads of the notice `name`. Returns a getter for them, for `expect.poll`. */
    async recordNotices<N extends keyof Notices>(name: N): Promise<() => Promise<Notices[N][]>> {
      const log = await app.page.evaluateHandle((notice: keyof Notices) => {
        const payloads: unknown[] = [];
        (globalThis as BridgedWindow).skillwright.listen(notice, (payload) => payloads.push(payload));
        return payloads;
      }, name);
      return () => log.jsonValue() as Promise<Notices[N][]>;
    },

    /** Saves a PNG of the page at `path`, relative to the project directory. `options` remain applied afterwards. */
    async screenshot(path: string, options: ScreenshotOptions = {}): Promise<void> {
      const { width = 1280, height = 800, theme = 'light', language = 'en' } = options;
      await app.request('settings.update', { theme, language });
      const window = await app.electron.browserWindow(app.page);
      await window.evaluate((browserWindow, size) => browserWindow.setContentSize(size.width, size.height), {
        width,
        height,
      });
      const getAppearance = () =>
        app.page.evaluate(() => ({
          width: innerWidth,
          height: innerHeight,
          theme: matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light',
          language: document.documentElement.lang.slice(0, 2),
        }));
      await expect.poll(getAppearance).toEqual({ width, height, theme, language });
      await app.page.screenshot({ path: resolve(PROJECT_DIRECTORY, path), animations: 'disabled' });
    },

    /** Keeps the toasts shown from now on until they are closed, so that a test does not race their timeout. */
    disableToastTimeout: (): Promise<void> =>
      app.page.evaluate((toastTimeoutMs) => {
        const originalSetTimeout = window.setTimeout.bind(window);
        Object.assign(window, {
          setTimeout: (handler: TimerHandler, delayMs = 0, ...args: unknown[]) =>
            originalSetTimeout(handler, delayMs > toastTimeoutMs / 2 ? 2 ** 31 - 1 : delayMs, ...args),
        });
      }, TOAST_TIMEOUT_MS),

    async dispose(): Promise<void> {
      await app.quit().finally(() => tempDirectories.forEach(removeDirectory));
    },
  };
  return app;
}

export const test = base.extend<{ app: App }, { display: void }>({
  // Windows on one display share the focus and the clipboard, so each additional worker gets its own.
  display: [
    // oxlint-disable-next-line no-empty-pattern -- Playwright parses fixture dependencies from this pattern.
    async ({}, provide, { parallelIndex }) => {
      const stopDisplay = parallelIndex > 0 ? await startVirtualDisplay() : undefined;
      await provide();
      stopDisplay?.();
    },
    { scope: 'worker', auto: true },
  ],
  // oxlint-disable-next-line no-empty-pattern -- Playwright parses fixture dependencies from this pattern.
  app: async ({}, provide, testInfo) => {
    setSkipHandler((reason) => testInfo.skip(true, reason));
    // Without a GPU, each frame of an animation takes CPU time from the tests.
    const app = createApp(['--force-prefers-reduced-motion']);
    await provide(app);
    if (testInfo.status !== testInfo.expectedStatus) {
      await testInfo.attach('main process', { body: app.output });
    }
    await app.dispose();
    expect(app.errors, 'errors in the renderer').toEqual([]);
  },
});
