import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { createTransport } from './network.ts';

const CERTIFICATE_PATH = join(import.meta.dirname, '../../tests/support/models/loopback-certificate.pem');
/** Simulates a remote host: it is a loopback address, but not one that bypasses the proxy. */
const REMOTE_HOST = '127.0.0.2';

async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

/** An HTTPS server, and a proxy that answers plain requests itself and tunnels every CONNECT to that server. */
async function startServers() {
  const pem = readFileSync(CERTIFICATE_PATH);
  const tlsPort = await listenOnLoopback(
    createTlsServer({ cert: pem, key: pem }, (_, response) => response.end('origin')),
  );
  const requests: { url?: string; credentials?: string }[] = [];
  const recordRequest = ({ url, headers }) =>
    requests.push({ url, credentials: headers['proxy-authorization'] });
  const proxy = createServer((request, response) => {
    recordRequest(request);
    response.end('proxy');
  }).on('connect', (request, socket) => {
    recordRequest(request);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(tlsPort, '127.0.0.1'), socket, () => {});
  });
  return { tlsPort, proxyHost: `127.0.0.1:${await listenOnLoopback(proxy)}`, requests };
}

const fetchText = async (env: NodeJS.ProcessEnv, url: string) => (await createTransport(env)(url)).text();

test.each([
  ['HTTP_PROXY', 'http://'],
  ['http_proxy', ''],
  ['ALL_PROXY', 'http://'],
])('%s=%sHOST proxies an HTTP request', async (variable, scheme) => {
  const { proxyHost, requests } = await startServers();
  const url = `http://${REMOTE_HOST}/v1/models`;
  expect(await fetchText({ [variable]: scheme + proxyHost }, url)).toBe('proxy');
  expect(requests).toEqual([{ url }]);
});

test('HTTPS_PROXY tunnels with its credentials, and the extra root certificate applies', async () => {
  const { proxyHost, requests } = await startServers();
  const env = { HTTPS_PROXY: `http://user:pass@${proxyHost}`, SSL_CERT_FILE: CERTIFICATE_PATH };
  expect(await fetchText(env, `https://${REMOTE_HOST}/`)).toBe('origin');
  expect(requests).toEqual([{ url: `${REMOTE_HOST}:443`, credentials: `Basic ${btoa('user:pass')}` }]);
});

test.each(['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS'])(
  '%s is trusted, and loopback bypasses the proxy',
  async (variable) => {
    const { tlsPort, proxyHost, requests } = await startServers();
    const url = `https://127.0.0.1:${tlsPort}/`;
    expect(await fetchText({ [variable]: CERTIFICATE_PATH, HTTPS_PROXY: proxyHost }, url)).toBe('origin');
    expect(requests).toEqual([]);
    await expect(fetchText({}, url)).rejects.toMatchObject({
      cause: { code: 'DEPTH_ZERO_SELF_SIGNED_CERT' },
    });
  },
);

test.each(['*', 'other.example, [::ffff:7f00:1]'])('NO_PROXY=%s bypasses the proxy', async (noProxy) => {
  const { tlsPort, proxyHost, requests } = await startServers();
  // Plain HTTP to the TLS port fails, where the proxy would have answered.
  const url = `http://[::ffff:7f00:1]:${tlsPort}/`;
  await expect(fetchText({ HTTP_PROXY: proxyHost, NO_PROXY: noProxy }, url)).rejects.toThrow('fetch failed');
  expect(requests).toEqual([]);
  expect(await fetchText({ HTTP_PROXY: proxyHost }, url)).toBe('proxy');
});

test('the error for an invalid proxy URL names the variable and omits its value', () => {
  expect(() => createTransport({ HTTPS_PROXY: 'ftp://user:secret@127.0.0.1' })).toThrow(
    /^HTTPS_PROXY is not a valid proxy URL(?!.*secret)/,
  );
});
