import { once } from 'node:events';
import { readFileSync, renameSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { openStore } from '../../electron/store/store.ts';
import { expect, test, type App } from '../support/window/app.ts';
import { createSkillFile, writeTree } from '../support/files/tree.ts';

async function getActiveWorkspace(app: App) {
  const { workspaces, settings } = await app.request('app.state');
  return workspaces.find(({ id }) => id === settings.activeWorkspaceId);
}

async function launchInWorkspace(app: App, directory: string) {
  await app.launch({ args: [directory] });
  return (await app.request('app.state')).workspaces[0].id;
}

/** Starts a loopback server that records each request URL, for tests that expect no request. */
async function startRecordingServer() {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(String(request.url));
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as { port: number };
  return { url: `http://127.0.0.1:${port}`, requests, [Symbol.dispose]: () => void server.close() };
}

const getWindowBounds = (app: App) =>
  app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].getBounds());

test('the renderer is isolated', async ({ app }) => {
  await app.launch();

  await test.step('inline scripts never run, and styles need the nonce of this launch', async () => {
    const readNonce = () =>
      app.page.evaluate(() => document.querySelector<HTMLElement>('meta[property=csp-nonce]')?.nonce ?? '');
    const { page } = app;
    const nonce = await readNonce();
    const appliedProperties = await page.evaluate((launchNonce) => {
      const appendElement = (tag: string, textContent: string, elementNonce: string) =>
        document.head.append(
          Object.assign(document.createElement(tag), { textContent, nonce: elementNonce }),
        );
      appendElement('script', 'document.body.style.setProperty("--script", "yes")', launchNonce);
      appendElement('style', 'body { --without: yes }', '');
      appendElement('style', 'body { --with: yes }', launchNonce);
      return ['--script', '--without', '--with'].filter((name) =>
        getComputedStyle(document.body).getPropertyValue(name),
      );
    }, nonce);
    expect(appliedProperties).toEqual(['--with']);
    await expect
      .poll(() => app.errors)
      .toEqual(Array(2).fill(expect.stringContaining('Content Security Policy')));
    app.errors.length = 0;

    await app.restart();
    expect(await readNonce()).not.toBe(nonce);
  });

  await test.step('the renderer has the bridge and no Node globals', async () => {
    const { page } = app;
    expect(await page.evaluate('[typeof require, typeof process, typeof Buffer]')).toEqual(
      Array(3).fill('undefined'),
    );
    expect(await page.evaluate('Object.keys(skillwright).sort()')).toEqual([
      'getFilePath',
      'listen',
      'platform',
      'request',
    ]);
    expect(await page.evaluate('Notification.requestPermission()')).toBe('denied');
    const preferences = await app.electron.evaluate(({ webContents }) =>
      (
        webContents.getAllWebContents()[0] as unknown as { getLastWebPreferences(): object }
      ).getLastWebPreferences(),
    );
    expect(preferences).toMatchObject({ sandbox: true, contextIsolation: true, nodeIntegration: false });
  });

  await test.step('only web and email links go to the browser', async () => {
    const openedUrls = await app.electron.evaluateHandle(({ shell }) => {
      const urls: string[] = [];
      shell.openExternal = async (url) => void urls.push(url);
      return urls;
    });
    const allowedUrls = ['https://example.test/a', 'http://example.test/', 'mailto:a@example.test'];
    for (const url of allowedUrls) await app.request('app.openLink', { url });
    for (const url of [`file://${app.home}`, 'javascript:1', 'other-app://open', 'notes.md']) {
      expect(await app.send('app.openLink', { url })).toMatchObject({ error: { code: 'link-refused' } });
    }
    expect(await openedUrls.jsonValue()).toEqual(allowedUrls);
  });

  await test.step('an invalid IPC request is rejected and changes no state', async () => {
    const initialState = await app.request('app.state');
    for (const [channel, input] of [
      ['no.such', {}],
      ['constructor', {}],
      ['settings.update', { theme: 'plaid' }],
      ['library.get', { workspaceId: '1' }],
      ['workspaces.open', null],
    ] as const) {
      expect(await app.send(channel, input)).toMatchObject({ error: { code: 'bad-request' } });
    }
    expect(await app.send('library.get', { workspaceId: 7 })).toMatchObject({
      error: { code: 'workspace-unknown' },
    });
    expect(await app.request('app.state')).toEqual(initialState);
  });

  await test.step('the renderer cannot make requests, navigate or open a window', async () => {
    using recordingServer = await startRecordingServer();
    const { page } = app;
    const initialUrl = page.url();

    const outcomes = await page.evaluate(async (url) => {
      const image = Object.assign(new Image(), { src: `${url}/image.png` });
      const loads = await Promise.allSettled([image.decode(), fetch(`${url}/fetch`, { mode: 'no-cors' })]);
      return [...loads.map(({ status }) => status), window.open(`${url}/window`)];
    }, recordingServer.url);
    expect(outcomes).toEqual(['rejected', 'rejected', null]);

    const sessionFetch = app.electron.evaluate(
      ({ session }, url) => session.defaultSession.fetch(url),
      recordingServer.url,
    );
    await expect(sessionFetch).rejects.toThrow('ERR_BLOCKED_BY_CLIENT');

    const isPrevented = await app.electron.evaluate(({ webContents }, url) => {
      const [contents] = webContents.getAllWebContents();
      return new Promise((resolve) => {
        contents.once('will-frame-navigate', (event) => resolve(event.defaultPrevented));
        void contents.executeJavaScript(`location.href = ${JSON.stringify(url)}`);
      });
    }, recordingServer.url);
    expect(isPrevented).toBe(true);
    expect(page.url()).toBe(initialUrl);
    expect(app.electron.windows()).toHaveLength(1);
    expect(recordingServer.requests).toEqual([]);

    await app.quit();
    expect(app.errors.splice(0).filter((error) => !error.includes('Content Security Policy'))).toEqual([]);
  });
});

test('directories open from the command line, a second instance, the open-file event and the menu', async ({
  app,
}) => {
  const parent = app.createDirectory({ 'first/': '', '第二 个/': '', 'third/': '', 'fourth/': '' });
  const getActiveName = async () => (await getActiveWorkspace(app))?.name;
  await launchInWorkspace(app, join(parent, 'first'));
  expect(await getActiveName()).toBe('first');

  expect(await app.launchSecondInstance(['第二 个'], parent)).toBe(0);
  await expect.poll(getActiveName).toBe('第二 个');
  expect(app.electron.windows()).toHaveLength(1);

  await app.electron.evaluate(
    (electron, path) => electron.app.emit('open-file', { preventDefault() {} }, path),
    join(parent, 'third'),
  );
  await expect.poll(getActiveName).toBe('third');

  await app.stubOpenDialog(join(parent, 'fourth'));
  await app.clickMenu('open-workspace');
  await expect.poll(getActiveName).toBe('fourth');

  const getFailures = await app.recordNotices('app.failed');
  await app.launchSecondInstance(['absent'], parent);
  await expect
    .poll(getFailures)
    .toEqual([{ code: 'not-a-folder', params: { path: join(parent, 'absent') } }]);

  await app.kill();
  await app.launch();
  expect(await getActiveName()).toBe('fourth');
});

test('the window and its menus follow the settings', async ({ app }) => {
  await app.launch();

  await test.step('app.screenshot applies the requested size, theme and language', async () => {
    const path = join(app.createDirectory(), 'page.png');
    await app.screenshot(path, { width: 900, height: 600, theme: 'dark', language: 'zh' });
    const darkScreenshot = readFileSync(path);
    await app.screenshot(path, { width: 900, height: 600 });
    expect(readFileSync(path).equals(darkScreenshot)).toBe(false);
    // A PNG's width and height are at bytes 16 and 20.
    expect(darkScreenshot.readUInt32BE(16) / darkScreenshot.readUInt32BE(20)).toBe(900 / 600);
  });

  await test.step('menus follow the language and send their commands', async () => {
    const getMenuLabels = () =>
      app.electron.evaluate(({ Menu }) =>
        Menu.getApplicationMenu()
          ?.items.slice(-4)
          .map(({ label }) => label),
      );
    await app.request('settings.update', { language: 'en' });
    expect(await getMenuLabels()).toEqual(['File', 'Edit', 'View', 'Window']);
    await app.request('settings.update', { language: 'zh' });
    expect(await getMenuLabels()).toEqual(['文件', '编辑', '视图', '窗口']);

    const getCommands = await app.recordNotices('menu.command');
    await app.clickMenu('show-skills');
    await expect.poll(getCommands).toEqual(['show-skills']);
  });

  await test.step('the window keeps its size and theme', async () => {
    await app.request('settings.update', { theme: 'dark' });
    await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].setSize(901, 603));
    await expect.poll(() => getWindowBounds(app)).toMatchObject({ width: 901, height: 603 });

    const page = await app.restart();
    expect(await getWindowBounds(app)).toMatchObject({ width: 901, height: 603 });
    expect(await page.evaluate(() => matchMedia('(prefers-color-scheme: dark)').matches)).toBe(true);
    expect(
      await app.electron.evaluate(({ BrowserWindow }) =>
        BrowserWindow.getAllWindows()[0].getBackgroundColor(),
      ),
    ).toBe('#1B1C1F');
  });
});

test('the renderer is notified of edits, external database writes, and a directory that is moved and restored', async ({
  app,
}) => {
  const directory = join(app.createDirectory({ 'work/skills/one/SKILL.md': createSkillFile('one') }), 'work');
  const workspaceId = await launchInWorkspace(app, directory);
  const getStates = await app.recordNotices('app.changed');
  const getLatestState = async () => (await getStates()).at(-1);

  const getLibraryChanges = await app.recordNotices('library.changed');
  await expect(async () => {
    writeTree(directory, { 'skills/one/SKILL.md': createSkillFile('one', `Edited at ${Date.now()}.`) });
    expect(await getLibraryChanges()).toContainEqual({ workspaceId });
  }).toPass();

  const store = openStore(app.data);
  store.settings.update({ theme: 'light' });
  store.close();
  await expect.poll(getLatestState).toMatchObject({ settings: { theme: 'light' } });

  renameSync(directory, `${directory}-away`);
  await expect.poll(getLatestState).toMatchObject({ workspaces: [{ missing: true }] });
  renameSync(`${directory}-away`, directory);
  await expect.poll(getLatestState).toMatchObject({ workspaces: [{ missing: false }] });
});

test('`--lang` takes precedence over a Chinese system language', async ({ app }) => {
  await app.launch({ env: { LANGUAGE: 'zh_CN' } });
  // The system's own list differs by platform, and ignores `--lang` on macOS and Windows.
  await app.electron.evaluate(({ app: desktop }) => {
    desktop.getPreferredSystemLanguages = () => ['zh-CN'];
  });
  expect((await app.request('app.state')).language).toBe('en');
  await app.electron.evaluate(({ app: desktop }) => desktop.commandLine.removeSwitch('lang'));
  expect((await app.request('app.state')).language).toBe('zh');
});
