import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import tls from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { requireCommand } from '../../tests/support/files/prerequisites.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { downloadBytes, selectProxy } from './download.js';

async function startServer(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

function createCertificate() {
  const directory = createTempDirectory();
  const options = '-x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=mirror';
  const args = ['req', ...options.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync(requireCommand('openssl'), args, { cwd: directory, stdio: 'pipe' });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(directory, name), 'utf8'));
  return { key, cert };
}

function trustCertificate(cert) {
  const connectTls = tls.connect;
  const spy = vi.spyOn(tls, 'connect').mockImplementation((options) => connectTls({ ...options, ca: cert }));
  onTestFinished(() => spy.mockRestore());
}

/** A CONNECT proxy that requires the credentials `user:p@ss`. */
async function startProxy() {
  const tunnels = [];
  const server = http.createServer().on('connect', ({ url, headers }, client) => {
    client.on('error', () => {});
    if (headers['proxy-authorization'] !== `Basic ${btoa('user:p@ss')}`) {
      return client.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    }
    tunnels.push(url);
    const upstream = connect(Number(url.split(':')[1]), '127.0.0.1', () => {
      client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
      client.pipe(upstream).pipe(client);
    }).on('error', () => client.destroy());
  });
  return { host: await startServer(server), tunnels };
}

test.each([
  [{}, undefined],
  [{ HTTPS_PROXY: 'http://a:1', HTTP_PROXY: 'http://b:1', npm_config_https_proxy: 'http://c:1' }, 'a:1'],
  [{ https_proxy: 'a:1' }, 'a:1'],
  [{ HTTP_PROXY: 'http://b:1' }, 'b:1'],
  [{ npm_config_https_proxy: 'http://c:1' }, 'c:1'],
  [{ HTTPS_PROXY: 'a:1', NO_PROXY: 'localhost, .example.test' }, undefined],
  [{ HTTPS_PROXY: 'a:1', NO_PROXY: 'mirror.example.test:443' }, undefined],
  [{ HTTPS_PROXY: 'a:1', no_proxy: '*' }, undefined],
  [{ HTTPS_PROXY: 'a:1', NO_PROXY: 'ample.test,mirror.example.test:80,' }, 'a:1'],
])('with %j, the proxy is %s', (env, expectedHost) => {
  expect(selectProxy(new URL('https://mirror.example.test/'), env)?.host).toBe(expectedHost);
});

test('HTTPS is tunnelled through the proxy, with credentials, redirects and certificate checks', async () => {
  const certificate = createCertificate();
  const host = await startServer(
    https.createServer(certificate, ({ url }, response) => {
      const location = { '/moved': '/file', '/downgrade': `http://${host}/file` }[url];
      response.writeHead(location ? 302 : 200, location && { location }).end('content');
    }),
  );
  const proxy = await startProxy();
  const downloadPath = (path, credentials = 'user:p%40ss@') =>
    downloadBytes(`https://${host}${path}`, { env: { HTTPS_PROXY: `http://${credentials}${proxy.host}` } });

  await expect(downloadPath('/file')).rejects.toThrow(/self.signed/);
  trustCertificate(certificate.cert);
  expect(String(await downloadPath('/moved'))).toBe('content');
  expect(proxy.tunnels).toEqual([host, host, host]);
  await expect(downloadPath('/file', '')).rejects.toThrow('HTTP 407');
  await expect(downloadPath('/downgrade')).rejects.toThrow('unencrypted');
});

test.each([
  ['an error status', (response) => response.writeHead(404).end(), /HTTP 404/],
  ['a redirect loop', (response) => response.writeHead(302, { location: '/' }).end(), /redirects/],
  [
    'a truncated body',
    (response) => response.writeHead(200, { 'content-length': 9 }).write('x', () => response.destroy()),
    /aborted/,
  ],
])('%s is an error', async (_name, respond, expected) => {
  const host = await startServer(http.createServer((_request, response) => respond(response)));
  await expect(downloadBytes(`http://${host}/`, { env: {} })).rejects.toThrow(expected);
});

test('a server that never responds times out', async () => {
  const host = await startServer(http.createServer());
  await expect(downloadBytes(`http://${host}/`, { env: {}, timeout: 20 })).rejects.toThrow('no data for 20');
});
