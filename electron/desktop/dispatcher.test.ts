import { expect, onTestFinished, test, vi } from 'vitest';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { holdWriteLock } from '../../tests/support/store/write-lock.ts';
import { openStore } from '../store/store.ts';
import { createDispatcher } from './dispatcher.ts';

vi.mock('electron', () => ({ app: { isPackaged: true } }));

function createFixture() {
  const store = openStore(createTempDirectory());
  onTestFinished(store.close);
  const handledChannels = [];
  const handlers = new Proxy({}, { get: (_, channel) => () => handledChannels.push(channel) });
  const releaseLock = holdWriteLock(store.path);
  return { handledChannels, releaseLock, dispatch: createDispatcher(handlers, store.writeLock) };
}

test('while another process holds the write lock, only the requests that write wait', async () => {
  const { dispatch, handledChannels, releaseLock } = createFixture();
  const replies = [
    dispatch('chats.resume', { chatId: 'a' }),
    dispatch('drafts.delete', { path: 'a' }),
    dispatch('chats.stop', { chatId: 'a' }),
  ];
  expect(handledChannels).toEqual(['chats.stop']);
  releaseLock();
  await Promise.all(replies);
  expect(handledChannels).toEqual(['chats.stop', 'chats.resume', 'drafts.delete']);
});

test('an invalid request is refused without waiting for the write lock', () => {
  const { dispatch } = createFixture();
  expect(() => dispatch('chats.resume', { chatId: 1 })).toThrow(matchAppError('bad-request'));
  expect(() => dispatch('toString', undefined)).toThrow(matchAppError('bad-request'));
});
