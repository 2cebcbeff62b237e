import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo, Socket } from 'node:net';
import { join } from 'node:path';
import { matchesDomainPatternWithPort } from '@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js';
import { createHttpProxyServer } from '@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js';
import {
  canonicalizeHost,
  isValidHost,
  resolveParentProxy,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import { createResolvedAddressGuard } from '@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js';
import type { ProxyAddress } from './runtime.ts';

const MAX_REFUSED_HOST_COUNT = 10;

export interface Proxy {
  address: ProxyAddress;
  /** As the `hosts` input names them. */
  refusedHosts: Set<string>;
  close: () => void;
}

/** Starts one command's HTTP proxy, which connects only to `hosts`, through the user's own proxy if there is one. */
export async function startProxy(
  hosts: string[],
  socketDirectory: string,
  env: NodeJS.ProcessEnv,
): Promise<Proxy> {
  const refusedHosts = new Set<string>();
  const token = randomBytes(16).toString('hex');
  // Refuses a name that resolves to a loopback, link-local or cloud metadata address.
  const addressGuard = createResolvedAddressGuard({ allowedDomains: hosts });
  const server = createHttpProxyServer({
    proxyAuthToken: token,
    lookupFor: (port) => addressGuard.lookupFor(port),
    parentProxy: resolveParentProxy({
      http: env.HTTP_PROXY ?? env.http_proxy,
      https: env.HTTPS_PROXY ?? env.https_proxy,
      noProxy: env.NO_PROXY ?? env.no_proxy,
    }),
    filter(port, requestedHost) {
      const host = isValidHost(requestedHost) ? canonicalizeHost(requestedHost) : undefined;
      if (!host) return false;
      if (hosts.some((pattern) => matchesDomainPatternWithPort(host, port, pattern))) return true;
      const name = host.includes(':') ? `[${host}]` : host;
      if (refusedHosts.size < MAX_REFUSED_HOST_COUNT)
        refusedHosts.add(port === 80 || port === 443 ? name : `${name}:${port}`);
      return false;
    },
  });
  // `closeAllConnections` would miss the tunnels.
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));

  const socketPath =
    process.platform === 'linux'
      ? join(socketDirectory, `${randomBytes(6).toString('hex')}.sock`)
      : undefined;
  await once(server.listen(socketPath ? { path: socketPath } : { host: '127.0.0.1', port: 0 }), 'listening');
  return {
    address: socketPath ? { socketPath, token } : { port: (server.address() as AddressInfo).port, token },
    refusedHosts,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
