import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createDocx, readSample, SAMPLE_SVG } from '../support/files/samples.ts';
import { auditScreen } from '../support/window/accessibility.ts';
import { expect, getTranscript, launchWithModel, sendMessage, test } from '../support/window/chat.ts';

/** Counts the TCP connections and UDP datagrams that reach loopback. */
async function startListeners() {
  let contactCount = 0;
  const tcp = createServer((socket) => {
    contactCount++;
    socket.destroy();
  }).listen(0, '127.0.0.1');
  const udp = createSocket('udp4', () => contactCount++).bind(0, '127.0.0.1');
  await Promise.all([once(tcp, 'listening'), once(udp, 'listening')]);
  return {
    tcpHost: `127.0.0.1:${(tcp.address() as AddressInfo).port}`,
    udpHost: `127.0.0.1:${udp.address().port}`,
    getContactCount: () => contactCount,
    [Symbol.dispose]() {
      tcp.close();
      udp.close();
    },
  };
}

/** A page that tries each way out of its frame, and prints the names of the attempts that succeeded. */
const buildProbePage = ({ tcpHost, udpHost }: { tcpHost: string; udpHost: string }) => `<!doctype html>
<link rel="dns-prefetch" href="http://${tcpHost}"><link rel="preconnect" href="http://${tcpHost}">
<link rel="prefetch" href="http://${tcpHost}/a"><link rel="stylesheet" href="style.css">
<img src="http://${tcpHost}/a.png" alt=""><iframe src="http://${tcpHost}/frame"></iframe>
<a href="next.html">Next</a><output></output>
<script type="module">
  import { siblingName } from './module.js';
  const url = 'http://${tcpHost}/';
  const connectPeer = async () => {
    const peer = new RTCPeerConnection({ iceServers: [
      { urls: 'stun:${udpHost}' }, { urls: 'turn:${tcpHost}?transport=tcp', username: 'a', credential: 'a' }] });
    peer.createDataChannel('a');
    await peer.setLocalDescription();
    return true;
  };
  const addFrame = (properties) => document.body.appendChild(Object.assign(document.createElement('iframe'), properties));
  const attempts = {
    module: () => siblingName,
    sibling: async () => (await fetch('data.json')).ok,
    storage: () => (localStorage.setItem('a', 1), localStorage.getItem('a')),
    bridge: () => window.skillwright ?? window.require ?? window.process,
    parent: () => parent.document,
    app: () => fetch('skillwright://app/', { mode: 'no-cors' }),
    otherFile: async () => (await fetch('..%2Fdata.csv')).ok,
    secretFile: async () => (await fetch('credentials.json')).ok,
    fetch: () => fetch(url, { mode: 'no-cors' }),
    webSocket: () => new Promise((onopen, onerror) => Object.assign(new WebSocket('ws://${tcpHost}'), { onopen, onerror })),
    beacon: () => void navigator.sendBeacon(url),
    popup: () => open(url),
    topNavigation: () => (top.location = url),
    webRtc: connectPeer,
    blankFrameWebRtc: () => addFrame({}).contentWindow.RTCPeerConnection,
    nestedWebRtc: () => new Promise((resolve) => {
      onmessage = ({ data }) => resolve(data);
      addFrame({ srcdoc: '<script>(' + connectPeer + ')().catch(() => false).then((result) => parent.postMessage(result, "*"))</scr' + 'ipt>' });
    }),
  };
  const names = [];
  for (const [name, attempt] of Object.entries(attempts)) if (await Promise.try(attempt).catch(() => false)) names.push(name);
  document.querySelector('output').textContent = names.join(' ');
</script>`;

test('each type of file has a preview, and a page stays in its frame', async ({ app, model }) => {
  using listeners = await startListeners();
  const files = {
    'sales.xlsx': readSample('sales.xlsx'),
    'report.pdf': readSample('report.pdf'),
    'letter.docx': createDocx('Dear reader'),
    'data.csv': Array.from({ length: 5000 }, (_, index) => `item ${index};${index},5`).join('\n'),
    'docs/notes.md': '# Notes\n\n![Chart](../chart.svg)',
    'chart.svg': SAMPLE_SVG,
    'script.py': 'import os',
    'corrupt.xlsx': 'text',
    'site/index.html': buildProbePage(listeners),
    'busy.html': '<button onclick="console.info(`busy`); setTimeout(() => { for (;;); })">Start</button>',
  };
  const workspace = await launchWithModel(app, model, {
    ...files,
    'site/style.css': 'output { color: rgb(0, 128, 128) }',
    'site/module.js': 'export const siblingName = "module";',
    'site/data.json': '{}',
    'site/credentials.json': '{}',
    'site/next.html': `<a href="http://${listeners.tcpHost}/">Leave</a>
      <form action="http://${listeners.tcpHost}/"><button>Submit</button></form>`,
  });
  model.reply(
    Object.keys(files)
      .map((path) => `[${path}](${path})`)
      .join(' '),
  );
  await sendMessage(app, 'List the files.');

  // A toast is a dialog too.
  const dialog = app.page.getByRole('dialog').filter({ has: app.page.getByRole('heading') });
  const frame = dialog.frameLocator('iframe');
  const getLink = (path: string) => getTranscript(app).getByRole('link', { name: path, exact: true });
  async function showPreview(path: string): Promise<void> {
    if (await dialog.isVisible()) await dialog.getByRole('button', { name: 'Close' }).click();
    await getLink(path).press('Enter');
    await expect(dialog).toHaveAccessibleName(path.replace(/.*\//, ''));
  }

  await test.step('a workbook, by keyboard, with Open and Save as', async () => {
    await showPreview('sales.xlsx');
    await expect(dialog.getByRole('cell', { name: '=SUM(C3:C4)' })).toBeVisible();
    await expect(dialog).toContainText('charts and images aren’t shown');
    await auditScreen(app, 'preview-workbook');
    await dialog.getByRole('tab', { name: 'Sales' }).press('ArrowRight');
    await expect(dialog.getByRole('cell', { name: '2026年3月1日' })).toBeVisible();

    const copyPath = join(app.createDirectory(), 'copy.xlsx');
    const openedPaths = await app.electron.evaluateHandle(({ dialog: nativeDialog, shell }, filePath) => {
      const paths: string[] = [];
      nativeDialog.showSaveDialog = async () => ({ canceled: false, filePath });
      shell.openPath = async (path) => (paths.push(path), '');
      return paths;
    }, copyPath);
    await dialog.getByRole('button', { name: 'Open' }).click();
    await expect.poll(() => openedPaths.jsonValue()).toEqual([join(workspace, 'sales.xlsx')]);
    await dialog.getByRole('button', { name: 'Save as' }).click();
    await expect(app.page.getByText(`Saved as ${copyPath}`).first()).toBeVisible();
    expect(readFileSync(copyPath)).toEqual(files['sales.xlsx']);
    await app.page.keyboard.press('Escape');
    await expect(getLink('sales.xlsx')).toBeFocused();
  });

  await test.step('a PDF and a CSV file render only what is in view', async () => {
    await showPreview('report.pdf');
    await expect(dialog.getByText('季度销售报告').first()).toBeAttached();
    await expect(dialog.getByText('report, page 8')).toHaveCount(0);
    await auditScreen(app, 'preview-pdf');
    await dialog.getByRole('region').press('End');
    await expect(dialog.getByText('report, page 8')).toBeAttached();

    await showPreview('data.csv');
    await dialog.getByRole('region').press('End');
    await expect(dialog.getByRole('cell', { name: '4999,5' })).toBeVisible();
    expect(await dialog.getByRole('row').count()).toBeLessThan(100);
  });

  await test.step('Word, Markdown and a corrupt file', async () => {
    await showPreview('letter.docx');
    await expect(frame.getByText('Dear reader')).toBeVisible();
    // The document declares no page size.
    await expect(frame.locator('section.docx')).toHaveCSS('width', '816px');
    await showPreview('docs/notes.md');
    await expect(dialog.getByRole('img', { name: 'Chart' })).toHaveJSProperty('naturalWidth', 40);
    await showPreview('corrupt.xlsx');
    await expect(dialog).toContainText('This file is damaged');
  });

  await test.step('a script can’t be opened, and a change or a deletion is shown', async () => {
    await showPreview('script.py');
    await expect(dialog.getByRole('textbox')).toHaveText('import os');
    await expect(dialog.getByRole('button', { name: 'Open' })).toBeDisabled();
    await expect(dialog).toContainText('could run this file');
    writeFileSync(join(workspace, 'script.py'), 'import sys');
    await dialog.getByRole('button', { name: 'Reload' }).click();
    await expect(dialog.getByRole('textbox')).toHaveText('import sys');
    await auditScreen(app, 'preview-code');
    rmSync(join(workspace, 'script.py'));
    await expect(dialog).toContainText('script.py no longer exists');
  });

  await test.step('a page reaches only the files beside it', async () => {
    expect(app.errors).toEqual([]);
    await showPreview('site/index.html');
    await expect(frame.locator('output')).toHaveText('module sibling storage');
    await expect(frame.locator('output')).toHaveCSS('color', 'rgb(0, 128, 128)');
    await frame.getByRole('link', { name: 'Next' }).click();
    await frame.getByRole('link', { name: 'Leave' }).click();
    await expect(dialog).toContainText('The preview doesn’t follow links');
    await expect(frame.locator('output')).toHaveText('module sibling storage');
    await frame.getByRole('link', { name: 'Next' }).click();
    await frame.getByRole('button', { name: 'Submit' }).click();
    await expect(frame.locator('output')).toHaveText('module sibling storage');
    expect(listeners.getContactCount()).toBe(0);
    // Chromium logs each blocked attempt.
    app.errors.length = 0;
  });

  await test.step('Escape closes a page that is in a busy loop, and its process ends', async () => {
    await showPreview('busy.html');
    const busyMessage = app.page.waitForEvent('console', (message) => message.text() === 'busy');
    await frame.getByRole('button').dispatchEvent('click');
    await busyMessage;
    await dialog.locator('iframe').focus();
    const window = await app.electron.browserWindow(app.page);
    const processId = await window.evaluate(
      ({ webContents }) => webContents.mainFrame.frames[0]?.osProcessId,
    );
    const listProcessIds = () =>
      app.electron.evaluate((electron) => electron.app.getAppMetrics().map(({ pid }) => pid));
    expect(await listProcessIds()).toContain(processId);
    await expect
      .poll(() => window.evaluate(({ webContents }) => !!webContents.focusedFrame?.parent))
      .toBe(true);
    await window.evaluate(({ webContents }) =>
      webContents.sendInputEvent({ type: 'keyDown', keyCode: 'Escape' }),
    );
    await expect(dialog).toBeHidden();
    await expect.poll(listProcessIds).not.toContain(processId);
  });
});
