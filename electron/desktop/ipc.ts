import { ipcMain, type IpcMainEvent } from 'electron';
import type { Channel, Input, Output, Reply } from '../../shared/ipc/contract.ts';
import { AppError, serializeError } from '../../shared/domain/errors.ts';
import { REPLY_CHANNEL, REQUEST_CHANNEL } from '../../shared/ipc/channels.ts';
import { pageUrl } from './page.ts';

export type Handlers = { [C in Channel]: (input: Input<C>) => Output<C> | Promise<Output<C>> };

export type Dispatch = (channel: unknown, input: unknown) => unknown;

/**
 * Registers the main process's only IPC handler, which checks the sender and serializes errors. Requests wait,
 * in order, until `services` resolves.
 *
 * A reply is sent as a message, as a notice is, so both arrive in the order in which they were produced.
 * `ipcMain.handle` would return it over a different Mojo interface, which is not ordered with messages.
 */
export function handleRequests(services: Promise<{ dispatch: Dispatch }>): void {
  async function handleRequest(event: IpcMainEvent, requestId: unknown, channel: unknown, input: unknown) {
    function sendReply(reply: Reply<unknown>): void {
      if (!event.sender.isDestroyed()) event.reply(REPLY_CHANNEL, requestId, reply);
    }
    try {
      if (!isFromPage(event)) throw createBadRequestError(channel, 'unknown sender');
      const result = (await services).dispatch(channel, input);
      // Awaiting a synchronous result would let a later notice overtake it.
      sendReply({ ok: true, value: result instanceof Promise ? await result : result });
    } catch (error) {
      if (!(error instanceof AppError)) console.error(error instanceof Error ? error.stack : error);
      sendReply({ ok: false, error: serializeError(error) });
    }
  }
  ipcMain.on(REQUEST_CHANNEL, (event, requestId, channel, input) => {
    void handleRequest(event, requestId, channel, input);
  });
}

function isFromPage({ senderFrame }: IpcMainEvent): boolean {
  return senderFrame?.parent === null && senderFrame.url.startsWith(pageUrl);
}

export function createBadRequestError(channel: unknown, detail: string): AppError {
  return new AppError('bad-request', { channel: String(channel), detail });
}
