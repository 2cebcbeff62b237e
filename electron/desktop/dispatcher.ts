import { z } from 'zod';
import type { Channel, Input } from '../../shared/ipc/contract.ts';
import { requests } from '../../shared/ipc/requests.ts';
import { LONG_LOCK_TIMEOUT_MS, type WriteLock } from '../store/write-lock.ts';
import { createBadRequestError, type Dispatch, type Handlers } from './ipc.ts';

/** Validates each request against the IPC contract, and calls its handler when the request's `kind` allows. */
export function createDispatcher(handlers: Handlers, writeLock: WriteLock): Dispatch {
  function dispatchRequest<C extends Channel>(channel: C, input: unknown) {
    const { kind, input: inputSchema } = requests[channel];
    const parseResult = inputSchema.safeParse(input);
    if (!parseResult.success) throw createBadRequestError(channel, z.prettifyError(parseResult.error));
    const callHandler = () => handlers[channel](parseResult.data as Input<C>);
    if (kind === 'immediate') return callHandler();
    return writeLock.runWhenAvailable(
      callHandler,
      kind === 'backgroundWrite' ? { timeoutMs: LONG_LOCK_TIMEOUT_MS, isRepeatable: true } : {},
    );
  }

  return (channel, input) => {
    if (!isChannel(channel)) throw createBadRequestError(channel, 'unknown request');
    return dispatchRequest(channel, input);
  };
}

function isChannel(channel: unknown): channel is Channel {
  return typeof channel === 'string' && Object.hasOwn(requests, channel);
}
