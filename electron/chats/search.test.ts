import { expect, test } from 'vitest';
import { createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { readChats } from '../store/store.ts';
import { searchChats } from './search.ts';

const createUserEvent = (text: string, overrides = {}) => ({ type: 'user', text, ...overrides });

function createSearchFixture(chats) {
  const { store, workspace } = createTempWorkspace();
  for (const [title, events] of Object.entries(chats)) {
    store.chats.add({ id: title, workspaceId: workspace.id, title, updatedAt: 0, mode: 'ask' });
    store.chats.saveEvents(
      title,
      events.map((event, seq) => ({ ...event, seq, at: 1 })),
    );
  }
  return {
    store,
    search: async (query: string) =>
      readChats(store.path, (queries) => searchChats(queries, workspace.id, query)),
  };
}

test.each([
  ['菜单', ['zh']],
  ['%', ['marks']],
  ['_', ['marks']],
  ['"it\'s"', ['marks']],
  ['c:\\temp (a+', ['marks']],
  ['ÉCOLE привет', ['cased']],
  ['CASED', ['cased']],
  ['école 菜单', []],
  ['type', []],
  ['hidden', []],
  ['kept', ['edited']],
  [' ', []],
])('%j finds %j', async (query, expectedTitles) => {
  const { search } = createSearchFixture({
    zh: [createUserEvent('帮我写一份本周菜单吧')],
    marks: [createUserEvent('100% of a_b say "it\'s" in C:\\Temp (a+b)')],
    cased: [createUserEvent('Hi'), { type: 'text', block: 'a', text: 'Une école,\nПРИВЕТ' }],
    edited: [
      createUserEvent('hidden'),
      { type: 'rewind', to: 0 },
      createUserEvent('kept'),
      createUserEvent('hidden', { agent: 'call' }),
    ],
  });
  expect((await search(query)).map(({ title }) => title)).toEqual(expectedTitles);
});

test('a hit has the message’s seq and a snippet, and a deleted chat has no hits', async () => {
  const { store, search } = createSearchFixture({
    long: [createUserEvent('Hi'), createUserEvent(`${'😀'.repeat(50)}x needle ${'y'.repeat(500)}`)],
  });
  const [{ message }] = await search('needle');
  expect(message).toEqual({ seq: 1, snippet: expect.stringMatching(/^…😀+x needle y+…$/u) });
  store.chats.delete('long');
  expect(await search('needle')).toEqual([]);
});

test.each([
  ['## Fixed\n- **one** `a_b`, see [PEP](https://example.com)', 'fixed', 'Fixed one a_b, see PEP'],
  ['```py\nx = a ** b ** c\n```', 'x', 'x = a ** b ** c'],
  ['[a](https://example.com)', 'example', '[a](https://example.com)'],
])('the reply %j with the query %j has the snippet %j', async (text, query, snippet) => {
  const { search } = createSearchFixture({
    chat: [createUserEvent('Hi'), { type: 'text', block: 'a', text }],
  });
  expect(await search(query)).toMatchObject([{ message: { snippet } }]);
});
