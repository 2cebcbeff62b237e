// HTTP downloads with redirects and proxies. Node 20's `fetch` ignores the proxy variables.
import http from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import tls from 'node:tls';

const IDLE_TIMEOUT_MS = 20_000;
const MAX_REDIRECTS = 5;

/** Returns the proxy settings of `env`. The standard variables take precedence over npm's configuration. */
export function getProxySettings(env) {
  const httpProxy = env.http_proxy || env.HTTP_PROXY || env.npm_config_proxy;
  const httpsProxy = env.https_proxy || env.HTTPS_PROXY || env.npm_config_https_proxy || httpProxy;
  const addScheme = (proxy) => (proxy && !proxy.includes('://') ? `http://${proxy}` : proxy);
  return {
    httpProxy: addScheme(httpProxy),
    httpsProxy: addScheme(httpsProxy),
    noProxy: env.no_proxy || env.NO_PROXY || env.npm_config_noproxy,
  };
}

/** Returns the URL of the proxy for `url`, or undefined for a direct connection. */
export function selectProxy(url, env) {
  const { httpProxy, httpsProxy, noProxy = '' } = getProxySettings(env);
  const isExcluded = noProxy.split(/[\s,]+/).some((entry) => {
    const suffix = entry.toLowerCase().replace(/^\*?\.?/, '.');
    return entry === '*' || [url.hostname, getAuthority(url)].some((host) => `.${host}`.endsWith(suffix));
  });
  const proxy = url.protocol === 'https:' ? httpsProxy : httpProxy;
  return proxy && !isExcluded ? new URL(proxy) : undefined;
}

const getAuthority = (url) => `${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`;

function getProxyHeaders({ username, password }) {
  if (!username) return {};
  const credentials = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  return { 'proxy-authorization': `Basic ${credentials}` };
}

/** Resolves with the response once its headers have arrived. For CONNECT, `response.socket` is the tunnel. */
function sendRequest(url, options) {
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'https:' ? https : http).request(url, options);
    // The `timeout` option also covers the connection attempt, which `request.setTimeout` does not.
    request.on('timeout', () => request.destroy(new Error(`no data for ${options.timeout} ms`)));
    request.on('response', resolve).on('connect', resolve).on('error', reject).end();
  });
}

async function sendGetRequest(url, { env, timeout }) {
  const proxy = selectProxy(url, env);
  if (!proxy) return sendRequest(url, { timeout, agent: false });
  if (!/^https?:$/.test(proxy.protocol)) throw new Error(`proxy scheme ${proxy.protocol} is not supported`);

  const proxyOrigin = new URL(proxy.origin);
  const isTunnel = url.protocol === 'https:';
  const response = await sendRequest(proxyOrigin, {
    timeout,
    agent: false,
    method: isTunnel ? 'CONNECT' : 'GET',
    path: isTunnel ? getAuthority(url) : url.href,
    headers: { host: isTunnel ? getAuthority(url) : url.host, ...getProxyHeaders(proxy) },
    // Node would otherwise check an HTTPS proxy's certificate against the `host` header.
    servername: isIP(proxy.hostname) ? '' : proxy.hostname,
  });
  if (!isTunnel) return response;
  const { socket, statusCode } = response;
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`proxy ${proxy.host} returned HTTP ${statusCode}`);
  }
  const servername = isIP(url.hostname) ? '' : url.hostname;
  const createConnection = () => tls.connect({ socket, host: url.hostname, servername }).setTimeout(timeout);
  return sendRequest(url, { timeout, createConnection, headers: { host: url.host } });
}

/** Resolves with the body at `address`. Rejects on a status other than 200, a truncated body or an idle timeout. */
export async function downloadBytes(address, { env = process.env, timeout = IDLE_TIMEOUT_MS } = {}) {
  let url = new URL(address);
  for (let redirectCount = 0; redirectCount <= MAX_REDIRECTS; redirectCount++) {
    const response = await sendGetRequest(url, { env, timeout });
    const { statusCode, headers } = response;
    if (statusCode === 200) return Buffer.concat(await response.toArray());
    response.destroy();
    if (statusCode < 300 || statusCode >= 400 || !headers.location) {
      throw new Error(`${url.origin}${url.pathname} returned HTTP ${statusCode}`);
    }
    const target = new URL(headers.location, url);
    if (url.protocol === 'https:' && target.protocol !== 'https:') {
      throw new Error(`${url.origin} redirected to the unencrypted ${target.origin}`);
    }
    url = target;
  }
  throw new Error(`more than ${MAX_REDIRECTS} redirects`);
}
