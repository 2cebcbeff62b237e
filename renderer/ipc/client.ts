import { AppError } from '../../shared/domain/errors.ts';
import type { Bridge, Channel, Input, Notices, Output } from '../../shared/ipc/contract.ts';

let connection: { bridge: Bridge; disposers: (() => void)[] } | undefined;

function getConnection(): NonNullable<typeof connection> {
  if (!connection) throw new Error('The IPC client was used before connectClient or after disconnecting.');
  return connection;
}

/**
 * Injects `bridge`: the preload script's in the window, or one to in-process services in a unit test. Returns
 * the function that disconnects it.
 */
export function connectClient(bridge: Bridge): () => void {
  const disposers: (() => void)[] = [];
  connection = { bridge, disposers };
  return () => {
    for (const dispose of disposers.splice(0).reverse()) dispose();
    connection = undefined;
  };
}

/** Registers `dispose` to run when the client disconnects, in reverse order of registration. */
export function onDisconnect(dispose: () => void): void {
  getConnection().disposers.push(dispose);
}

type RequestArguments<C extends Channel> = Input<C> extends undefined ? [] : [Input<C>];

/** Sends `input` to the main process on `channel`. An error reply is rethrown as an `AppError`. */
export async function sendRequest<C extends Channel>(
  channel: C,
  ...[input]: RequestArguments<C>
): Promise<Output<C>> {
  const reply = await getConnection().bridge.request(channel, input as Input<C>);
  if (!reply.ok) throw new AppError(reply.error.code, reply.error.params);
  return reply.value;
}

/** Returns a function that removes `listener`. */
export function onNotice<N extends keyof Notices>(
  name: N,
  listener: (payload: Notices[N]) => void,
): () => void {
  return getConnection().bridge.listen(name, listener);
}

/** The main process's `process.platform`. */
export const getPlatform = (): string => getConnection().bridge.platform;

/** The path of a dropped or pasted `file`, or an empty string if it is not on disk. */
export const getFilePath = (file: File): string => getConnection().bridge.getFilePath(file);
