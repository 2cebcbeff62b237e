import { createCipheriv } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findFilesContaining } from '../../tests/support/files/byte-search.ts';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { createTempChat, createToolCall } from '../../tests/support/services/chat.ts';
import { createTempHistory } from '../../tests/support/services/history.ts';
import { createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { createHistory } from '../library/history.ts';
import { CHUNK_REFERENCE_BYTES } from './blobs.ts';
import { splitIntoChunks } from './chunking.ts';

const FILE_BYTES = 2_000_000;

/** Returns the same pseudo-random bytes for each `seed`. */
const createBytes = (length: number, seed = 0) =>
  createCipheriv('aes-128-ctr', Buffer.alloc(16, seed), Buffer.alloc(16)).update(Buffer.alloc(length));
const createText = (seed = 0) => createBytes(FILE_BYTES / 2, seed).toString('hex');
const insertText = (text: string, index: number, word: string) =>
  text.slice(0, index) + word + text.slice(index);

function openReader(path: string) {
  const db = new Sqlite(path, { readonly: true });
  onTestFinished(() => void db.close());
  const selectNumber = (sql: string) => Number(db.prepare(sql).pluck().get());
  return {
    selectNumber,
    getDatabaseSize: () => selectNumber('PRAGMA page_count') * selectNumber('PRAGMA page_size'),
  };
}

test.each([
  ['random text', createText()],
  ['numbered lines', Array.from({ length: 100_000 }, (_, index) => `This is line ${index}.\n`).join('')],
  ['one repeated line', `${createText().slice(0, 210)}\n`.repeat(10_000)],
  ['one repeated character', 'a'.repeat(FILE_BYTES)],
])('an insertion into %s changes only the chunks around it', (_, text) => {
  const listChunks = (value: string) =>
    Array.from(splitIntoChunks(Buffer.from(value)), (chunk) => Buffer.from(chunk).toString());
  const originalChunks = new Set(listChunks(text));
  for (const index of [0, 700_001, text.length]) {
    const editedText = insertText(text, index, 'inserted');
    const chunks = listChunks(editedText);
    expect(chunks.join('') === editedText).toBe(true);
    expect([...new Set(chunks).difference(originalChunks)].join('').length).toBeLessThan(400_000);
  }
});

test.each([
  ['many lines', '\n'],
  ['one line', ' '],
])(
  'ten edits of a skill’s large file with %s store it once, and each can be reverted',
  async (_, separator) => {
    const path = 'skills/atlas/data.txt';
    const words = createText().match(/.{100}/g);
    const originalText = words
      .map((word, index) => (index % 2000 ? word : `word${index / 2000}`))
      .join(separator);
    const { chats, chatId, server, sendMessage, store, workspace } = await createTempChat({
      tree: { 'skills/atlas/SKILL.md': createSkillFile('atlas'), [path]: originalText },
      enabledRootIds: ['workspace/skills'],
    });
    const { getDatabaseSize, selectNumber } = openReader(store.path);
    const initialSize = getDatabaseSize();
    const turns: number[] = [];
    for (let index = 0; index < 10; index++) {
      server.reply(
        { calls: [createToolCall('edit', { path, old: `word${index}`, new: 'replacement' })] },
        'Done.',
      );
      const run = sendMessage('Edit it.');
      const { callId } = await vi.waitUntil(() => {
        const lastEvent = chats.listEvents(chatId).at(-1);
        return lastEvent.type === 'approval' && lastEvent;
      });
      chats.answerApproval(chatId, callId, { verdict: 'once' });
      turns.push((await run)[0].seq);
    }

    expect(selectNumber('SELECT count(*) FROM versions')).toBe(11);
    expect(getDatabaseSize() - initialSize).toBeLessThan(1.5 * FILE_BYTES);
    for (const turn of turns.toReversed())
      expect((await chats.revertFileChanges(chatId, turn)).restoredPaths).toEqual([path]);
    expect(readFileSync(join(workspace.path, path), 'utf8') === originalText).toBe(true);
  },
);

test('erasing a chat erases its chunks, except those that another chat shares', async () => {
  const { chats, chatId, store, workspace, locations } = await createTempChat();
  const otherChatId = chats.create(workspace.id).id;
  const sharedText = createText();
  const saveOriginal = (id: string, text: string) =>
    store.fileChanges.save(id, 0, { path: 'a', before: Buffer.from(text), digestAfter: '' });
  saveOriginal(chatId, insertText(sharedText, 900_000, 'zebracorn'.repeat(3)));
  saveOriginal(otherChatId, sharedText);
  expect(findFilesContaining(locations.data, 'zebracorn')).not.toEqual([]);

  await chats.erasure.eraseChats([chatId]);
  expect(findFilesContaining(locations.data, 'zebracorn')).toEqual([]);
  expect(String(store.fileChanges.find(otherChatId, 0, 'a').before) === sharedText).toBe(true);
  await chats.erasure.eraseChats([otherChatId]);
  expect(openReader(store.path).selectNumber('SELECT count(*) FROM chunks')).toBe(0);
});

test('the running total counts each shared chunk once, through evictions and refills', async () => {
  const { store, root, write } = createTempHistory({});
  const { selectNumber } = openReader(store.path);
  const history = createHistory(store, 1_200_000);
  function expectAccurateTotal(): void {
    expect(store.versions.getSize()).toBe(
      selectNumber(`SELECT (SELECT total(length(bytes)) FROM contents) + (SELECT total(length(bytes)) FROM chunks)
        + (SELECT count(*) * ${CHUNK_REFERENCE_BYTES} FROM blob_chunks) + (SELECT count(*) * 120 FROM version_files)`),
    );
  }
  const importedText = createText().slice(0, 500_000);
  for (const [name, text] of Object.entries({ a: importedText, b: `${importedText}b`, c: createText(1) })) {
    write({ [`${name}/SKILL.md`]: createSkillFile(name), [`${name}/data.txt`]: text });
    await history.recordVersions([{ directory: join(root, name), reason: 'import' }]);
    expectAccurateTotal();
  }

  const directory = join(root, 'a');
  const texts = [importedText];
  for (let index = 0; index < 12; index++) {
    texts.push(
      insertText(texts.at(-1).slice(0, 400_000), index * 30_000, createText(index + 2).slice(0, 100_000)),
    );
    history.recordVersion(directory, 'outside');
    write({ 'a/data.txt': texts.at(-1) });
    history.recordVersion(directory, 'save');
    expectAccurateTotal();
  }
  history.recordVersion(join(root, 'c'), 'outside');
  expectAccurateTotal();

  const versions = history.listVersions(directory).filter(({ reason }) => reason === 'save');
  expect(versions.length).toBeLessThan(12);
  for (const [index, { id }] of versions.entries())
    expect(
      String(history.readFileVersions(directory, id, 'present', 'data.txt')[0]) === texts.at(-1 - index),
    ).toBe(true);
});

test('the draft of a large file shares chunks with its base text, and its removal deletes them', () => {
  const { store } = createTempWorkspace();
  const { getDatabaseSize, selectNumber } = openReader(store.path);
  const initialSize = getDatabaseSize();
  const draft = {
    path: '/skills/atlas/data.txt',
    text: '',
    baseText: `菜${createText()}`,
    baseDigest: 'digest',
  };
  for (let index = 0; index < 5; index++) {
    draft.text = insertText(draft.baseText, index * 300_000, 'word');
    store.drafts.save(draft);
  }

  expect(getDatabaseSize() - initialSize).toBeLessThan(1.2 * FILE_BYTES);
  expect(JSON.stringify(store.drafts.get(draft.path)) === JSON.stringify(draft)).toBe(true);
  store.drafts.remove(draft.path);
  expect(selectNumber('SELECT count(*) FROM chunks')).toBe(0);
});

test('a move onto the path of a different large draft keeps both drafts', () => {
  const { store } = createTempWorkspace();
  for (const name of ['a', 'b'])
    store.drafts.save({
      path: `/${name}/data.txt`,
      text: name.repeat(100_000),
      baseText: '',
      baseDigest: null,
    });
  store.skills.move('/a', '/b');
  expect(store.drafts.list()).toHaveLength(2);
});
