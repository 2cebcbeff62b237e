import { readFileSync } from 'node:fs';
import type { App } from './app.ts';

/** Starts recording the sockets that Node opens in the main process. Returns a getter for them. */
export async function watchSockets(app: App): Promise<() => Promise<string[]>> {
  const socketKinds = await app.electron.evaluateHandle(() => {
    const kinds: string[] = [];
    const { subscribe } = process.getBuiltinModule('node:diagnostics_channel');
    for (const kind of ['net.client.socket', 'udp.socket']) subscribe(kind, () => kinds.push(kind));
    return kinds;
  });
  return () => socketKinds.jsonValue();
}

/** Returns the DNS lookups and connections in the `--log-net-log` file `netLog`, which is complete once the app has quit. */
export function readConnections(netLog: string): string[] {
  const text = readFileSync(netLog, 'utf8');
  const { constants, events } = JSON.parse(text) as {
    constants: { logEventTypes: Record<string, number> };
    events: { type: number; params?: object }[];
  };
  const names = new Map(Object.entries(constants.logEventTypes).map(([name, type]) => [type, name]));
  return events
    .map(({ type, params = {} }) => `${names.get(type)} ${JSON.stringify(params)}`)
    .filter((line) => /^(TCP_CONNECT|UDP_CONNECT|HOST_RESOLVER_MANAGER_REQUEST) /.test(line));
}
