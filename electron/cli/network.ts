import { readFileSync } from 'node:fs';
import tls from 'node:tls';
import { EnvHttpProxyAgent, fetch as undiciFetch, type RequestInit as UndiciRequestInit } from 'undici';
import { AppError } from '../../shared/domain/errors.ts';
import { formatMessage } from '../../shared/i18n/messages.ts';
import { findProxyVariable } from '../platform/proxy-variables.ts';
import { logMessage } from './output.ts';

/** These bypass the proxy, which cannot reach a local server. Chromium does the same in the desktop app. */
const LOOPBACK_HOSTS = ['localhost', '127.0.0.1', '[::1]'];
/** Node reads `NODE_EXTRA_CA_CERTS` itself, but omits it from `rootCertificates`. */
const CERTIFICATE_VARIABLES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE'];

/** A `fetch` that uses the proxy and the root certificates of the environment and the system. Node's own uses neither. */
export function createTransport(env: NodeJS.ProcessEnv): typeof fetch {
  const noProxy = (env.no_proxy ?? env.NO_PROXY ?? '').trim();
  const ca = readRootCertificates(env);
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: readProxyUrl(env, 'http'),
    httpsProxy: readProxyUrl(env, 'https'),
    noProxy: noProxy === '*' ? noProxy : [noProxy, ...LOOPBACK_HOSTS].join(),
    // Proxies commonly refuse CONNECT to any port but 443.
    proxyTunnel: false,
    connect: { ca },
    requestTls: { ca },
    proxyTls: { ca },
    // The defaults of 300 s would abort a request before its idle timeout.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  return async (url, init) =>
    (await undiciFetch(url as string | URL, { ...(init as UndiciRequestInit), dispatcher })) as Response;
}

/** Returns an empty string if no proxy is set for `scheme`. */
function readProxyUrl(env: NodeJS.ProcessEnv, scheme: 'http' | 'https'): string {
  const proxy = findProxyVariable(env, scheme);
  if (!proxy) return '';
  const { variable, url } = proxy;
  // The value may contain a password, so the error doesn't quote it.
  if (!url || !/^(https?|socks5?):$/.test(url.protocol)) throw new AppError('proxy-invalid', { variable });
  return url.href;
}

function readRootCertificates(env: NodeJS.ProcessEnv): string[] {
  const extraCertificates = CERTIFICATE_VARIABLES.flatMap((variable) => {
    const path = env[variable];
    try {
      return path ? readFileSync(path, 'utf8') : [];
    } catch {
      // A stale variable must not break servers that need no extra certificate.
      logMessage(
        `warning: ${formatMessage({ code: 'certificate-file-unreadable', params: { variable, path: path ?? '' } })}`,
      );
      return [];
    }
  });
  // `getCACertificates` was added in Node 22.15.
  return [
    ...new Set([...tls.rootCertificates, ...(tls.getCACertificates?.('system') ?? []), ...extraCertificates]),
  ];
}
