import { app, session, type Session } from 'electron';
import { getUserEnvironment } from '../platform/login-environment.ts';
import { getProxyConfig } from './proxy.ts';

/** These take precedence over the proxy variables. */
const PROXY_SWITCHES = ['proxy-server', 'proxy-pac-url', 'no-proxy-server'];

let networkSession: Session | undefined;
let proxyUpdate: Promise<void> | undefined;

/** A `fetch` on Chromium's network stack, which, unlike Node's, uses the system's proxy and certificates. */
export const systemFetch: typeof fetch = async (url, init) => {
  networkSession ??= createNetworkSession();
  await applyProxyVariables(networkSession);
  return networkSession.fetch(url instanceof URL ? url.href : url, { ...init, credentials: 'omit' });
};

/** Chromium reads the proxy variables only on Linux, and never those of the login shell, which are loaded asynchronously. */
async function applyProxyVariables(targetSession: Session): Promise<void> {
  if (PROXY_SWITCHES.some((name) => app.commandLine.hasSwitch(name))) return;
  const proxyConfig = getProxyConfig(await getUserEnvironment());
  if (proxyConfig) await (proxyUpdate ??= targetSession.setProxy(proxyConfig));
}

/**
 * `hostPage` blocks network access in every new session. This one is exempt: it has no page and is not
 * persisted.
 */
function createNetworkSession(): Session {
  const newSession = session.fromPartition('models', { cache: false });
  newSession.webRequest.onBeforeRequest(null);
  // Electron's `fetch` throws an uncatchable exception for a response header that is not ASCII.
  newSession.webRequest.onHeadersReceived(({ responseHeaders = {} }, respond) => {
    const asciiHeaders = Object.entries(responseHeaders).filter(
      ([, values]) => !/[^\t -~]/.test(values.join()),
    );
    respond({ responseHeaders: Object.fromEntries(asciiHeaders) });
  });
  return newSession;
}
