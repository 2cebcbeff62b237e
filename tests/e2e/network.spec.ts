import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import {
  getButton,
  expect,
  test as base,
  launchWithModel,
  sendMessage,
  getTranscript,
} from '../support/window/chat.ts';
import { expandSteps } from '../support/window/tool-cards.ts';
import { readConnections, watchSockets } from '../support/window/connections.ts';
import { createSkillFile } from '../support/files/tree.ts';

const test = base.extend<{ serve: (listener: RequestListener) => Promise<string> }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright parses fixture dependencies from this pattern.
  serve: async ({}, provide) => {
    const server = createServer();
    await provide(async (listener) => {
      await once(server.on('request', listener).listen(0, '127.0.0.1'), 'listening');
      return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    });
    server.close().closeAllConnections();
  },
});

const createProviderDraft = (baseUrl: string) =>
  ({ kind: 'openai-compatible', name: 'Test', baseUrl, apiKey: 'key' }) as const;

test('models are reached through the proxy', async ({ app, model, serve }) => {
  const proxy = await serve(({ url }, response) => response.end(JSON.stringify({ data: [{ id: url }] })));
  await app.launch({ args: [`--proxy-server=${proxy}`, '--proxy-bypass-list=<-loopback>'] });
  expect(await app.request('providers.test', createProviderDraft(model.url))).toMatchObject([
    { id: `${model.url}/models` },
  ]);
  expect(model.modelListRequests).toEqual([]);
});

test('requests reach only their own server', async ({ app, model, serve }) => {
  const netLog = join(app.createDirectory(), 'net.json');
  await app.launch({ args: [`--log-net-log=${netLog}`] });

  await test.step('a redirect does not forward the API key', async () => {
    const redirectingUrl = await serve((_, response) =>
      response.writeHead(307, { location: `${model.url}/models` }).end(),
    );
    await expect(app.request('providers.test', createProviderDraft(redirectingUrl))).rejects.toThrow(
      /not-an-api|not as a model API/,
    );
    expect(model.modelListRequests).toEqual([]);
  });

  await test.step('watchSockets and readConnections each detect a connection', async () => {
    const getSockets = await watchSockets(app);
    await app.request('providers.test', createProviderDraft(model.url));
    await app.electron.evaluate(async (_, url) => (await fetch(`${url}/models`)).status, model.url);
    expect(await getSockets()).toEqual(['net.client.socket']);
    await app.quit();
    expect(readConnections(netLog).join()).toContain(new URL(model.url).host);
  });
});

test('Stop closes the connection, and a non-ASCII response header causes no error', async ({
  app,
  model,
  serve,
}) => {
  let isClosed = false;
  const baseUrl = await serve((_, response) => {
    response.on('close', () => (isClosed = true));
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'x-note': Buffer.from('菜单').toString('latin1'),
    });
    response.write(
      Buffer.from(`data: ${JSON.stringify({ choices: [{ delta: { content: 'So far' } }] })}\n\n`),
    );
  });
  await launchWithModel(app, model);
  const { id } = await app.request('providers.save', { ...createProviderDraft(baseUrl), models: [] });
  await app.request('settings.update', { model: { providerId: id, modelId: 'any' } });
  await sendMessage(app, 'Go');
  await expect(getTranscript(app)).toContainText('So far');
  await getButton(app, 'Stop').click();
  await expect(getTranscript(app)).toContainText('Stopped');
  await expect.poll(() => isClosed).toBe(true);
});

test('markup in a skill, a file name and a reply is rendered as text, and fetches nothing', async ({
  app,
  model,
  serve,
}) => {
  const fetchedUrls: unknown[] = [];
  const url = await serve((request, response) => response.end(String(fetchedUrls.push(request.url))));
  const html = [
    `<img src="${url}/img" onerror="document.title='ran'">`,
    `<script src="${url}/script"></script>`,
    `<iframe src="${url}/frame"></iframe>`,
    `<link rel="stylesheet" href="${url}/style">`,
  ];
  const markup = [...html, `[run](javascript:document.title='ran') ![chart](${url}/chart.png)`].join('\n\n');
  const fileName = process.platform === 'win32' ? '&lt;img&gt;.md' : '<img src=x onerror=alert(1)>.md';
  await launchWithModel(app, model, {
    'skills/odd/SKILL.md': createSkillFile('odd', html[0], markup),
    [`skills/odd/${fileName}`]: `In the file.\n\n${markup}`,
  });
  const { page } = app;
  async function expectInert(container) {
    for (const text of [...html, 'run', 'chart']) await expect(container).toContainText(text);
    const activeContentSelector = 'img, script, iframe, link, [href^="javascript" i]';
    await expect(page.locator('body').locator(activeContentSelector)).toHaveCount(0);
  }

  model.reply({ load: [`workspace/skills/odd/${fileName}`] }, `${markup}\n\nThe end.`);
  await sendMessage(app, 'Show it');
  await expect(getTranscript(app)).toContainText('The end.');
  await expandSteps(app);
  await expect(getTranscript(app)).toContainText(fileName);
  await expectInert(getTranscript(app));

  await app.clickMenu('show-skills');
  await page.getByRole('treeitem', { name: 'odd', exact: true }).click();
  await expectInert(page.getByRole('article'));
  await page.getByRole('tree', { name: 'Files' }).getByRole('treeitem', { name: fileName }).click();
  await expect(page.getByRole('main')).toContainText('In the file.');
  await expectInert(page.getByRole('main'));
  expect(await page.title()).not.toBe('ran');
  expect(fetchedUrls).toEqual([]);
});
