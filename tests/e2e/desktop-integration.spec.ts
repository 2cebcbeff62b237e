import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { userInfo } from 'node:os';
import { NOTICE_CHANNEL, REQUEST_CHANNEL } from '../../shared/ipc/channels.ts';
import type { App } from '../support/window/app.ts';
import { createToolCall } from '../support/window/tool-cards.ts';
import {
  getButton,
  getTranscript,
  expect,
  launchWithModel,
  sendMessage,
  test,
} from '../support/window/chat.ts';
import { writeTree } from '../support/files/tree.ts';
import { createGgufBytes, startHubServer } from '../support/models/hub-server.ts';
import { requireCommand } from '../support/files/prerequisites.ts';

/** Launches the app as the Dock does: `variables` are exported by the login profile only. */
async function launchWithProfile(app: App, variables: Record<string, string>): Promise<void> {
  test.skip(!/\/(ba|z)?sh$/.test(userInfo().shell ?? ''), 'The login shell is not sh, Bash or zsh.');
  for (const name of Object.keys(app.env)) {
    if (/_proxy$|^HF_ENDPOINT$|^ZDOTDIR$/i.test(name)) Reflect.deleteProperty(app.env, name);
  }
  const profile = Object.entries(variables)
    .map(([name, value]) => `export ${name}=${value}\n`)
    .join('');
  writeTree(app.home, { '.profile': profile, '.zshrc': profile });
  // A request that is sent before a slow login shell has finished fails without leaving the machine, and is retried.
  await app.launch({ args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'] });
}

test("a download uses the login profile's HF_ENDPOINT", async ({ app }) => {
  const hub = await startHubServer(createGgufBytes());
  try {
    await launchWithProfile(app, { HF_ENDPOINT: hub.url });
    await expect(() => app.request('localModels.download', { offerId: 'qwen3-4b' })).toPass();
    expect(hub.startOffsets).toEqual([0]);
  } finally {
    await hub.close();
  }
});

test("requests and git use the login profile's proxy", async ({ app }) => {
  requireCommand('git');
  const requestedUrls: string[] = [];
  const proxy = createServer(({ url = '' }, response) => {
    requestedUrls.push(url);
    response.writeHead(404).end();
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  try {
    // Chromium bypasses the proxy for loopback unless told otherwise. Only a proxied request has an absolute URL.
    await launchWithProfile(app, { http_proxy: url, no_proxy: "'<-loopback>'" });
    await expect(async () => {
      await app.send('providers.test', { kind: 'openai-compatible', name: 'Test', baseUrl: `${url}/v1` });
      expect(requestedUrls).toContain(`${url}/v1/models`);
    }).toPass();

    await app.send('import.open', { previewId: 'preview', source: `${url}/skills.git`, zipNames: 'gb18030' });
    expect(requestedUrls).toContain(`${url}/skills.git/info/refs?service=git-upload-pack`);
  } finally {
    proxy.close().closeAllConnections();
  }
});

test('without notifications, a background approval is signalled in the dock or the taskbar', async ({
  app,
  model,
}) => {
  await launchWithModel(app, model);
  for (const target of ['dock', 'taskbar']) {
    const calls = await app.electron.evaluateHandle(({ app: desktop, BrowserWindow }, hasDock) => {
      const log: string[] = [];
      const dock = { bounce: () => log.push('start'), cancelBounce: () => log.push('stop') };
      Object.defineProperty(desktop, 'dock', { value: hasDock ? dock : undefined, configurable: true });
      BrowserWindow.getFocusedWindow = () => null;
      for (const window of hasDock ? [] : BrowserWindow.getAllWindows()) {
        window.flashFrame = (isFlashing) => void log.push(isFlashing ? 'start' : 'stop');
      }
      return log;
    }, target === 'dock');
    model.reply(
      { calls: [createToolCall('write', { path: `${target}.txt`, content: 'x' })] },
      `Wrote ${target}.`,
    );
    await sendMessage(app, 'Write it');
    await expect.poll(() => calls.jsonValue()).toEqual(['start']);
    await getButton(app, 'Allow once').click();
    await expect.poll(() => calls.jsonValue()).toEqual(['start', 'stop']);
    await expect(getTranscript(app)).toContainText(`Wrote ${target}.`);
  }
});

test('a failure before the first render is shown, and replies and notices arrive in order', async ({
  app,
}) => {
  const page = await app.launch();
  const window = await app.electron.browserWindow(page);
  // This listener runs before the app's own, so the notice precedes the page's first reply.
  await window.evaluate(
    ({ webContents }, { requestChannel, noticeChannel }) => {
      webContents.once('did-navigate', () =>
        webContents.ipc.once(requestChannel, () => {
          webContents.send(noticeChannel, { code: 'database-set-aside', params: { path: 'damaged-copy' } });
        }),
      );
    },
    { requestChannel: REQUEST_CHANNEL, noticeChannel: `${NOTICE_CHANNEL}:app.failed` },
  );
  await page.reload();
  await expect(page.getByRole('region', { name: 'Notifications' })).toContainText('damaged-copy');

  // Each request causes one notice and then its reply. Both queue up while the page sends the rest.
  const requestCount = 100;
  const arrivals = await page.evaluate(async (length) => {
    const log: string[] = [];
    globalThis.skillwright.listen('app.changed', () => log.push('notice'));
    await Promise.all(
      Array.from({ length }, async () => {
        await globalThis.skillwright.request('settings.update', {});
        log.push('reply');
      }),
    );
    return log;
  }, requestCount);
  expect(arrivals).toEqual(Array.from({ length: requestCount }, () => ['notice', 'reply']).flat());
});
