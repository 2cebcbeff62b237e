import { chmodSync, chownSync, copyFileSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findFilesContaining } from '../../tests/support/files/byte-search.ts';
import { writeTree } from '../../tests/support/files/tree.ts';
import { createToolCall, createTempChat } from '../../tests/support/services/chat.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { getFixturePath } from '../../tests/support/store/sample.ts';
import { getChatDirectory } from '../platform/chat-directories.ts';
import { removeChatDirectories } from '../store/erasure.ts';
import { DATABASE_FILE, openStore } from '../store/store.ts';
import type { Chats } from './chats.ts';
import { createErasure } from './erasure.ts';

const MARKER = 'zebracorn';
const BACKUP_FILE = `${DATABASE_FILE}.v5.backup`;
const NOBODY_USER_ID = 65_534;
const DAY_MS = 24 * 60 * 60 * 1000;

function stageMarkerFile({ staging }: Chats) {
  const path = join(createTempDirectory({ 'c.bin': `\0${MARKER}` }), 'c.bin');
  return staging.stage({ name: 'c.bin', source: { path } });
}

/** A chat with `MARKER` in its title, messages, attachment, drafts and a changed file, and a backup of it. */
async function createPrivateChat() {
  const app = await createTempChat({ tree: { 'notes.txt': `old ${MARKER}` } });
  const { chats, chatId, store, server, locations } = app;
  chats.setMode(chatId, 'accept-edits');
  server.reply(
    { calls: [createToolCall('edit', { path: 'notes.txt', old: 'old', new: 'new' })] },
    `${MARKER} `.repeat(2000),
  );
  await app.sendMessage(`About ${MARKER}`, undefined, [{ kind: 'text', name: 'a.txt', text: MARKER }]);
  expect(store.fileChanges.list(chatId, 0)).toHaveLength(1);
  store.chatDrafts.save({ key: chatId, text: MARKER });
  store.chatDrafts.save({
    key: `0 in ${chatId}`,
    attachments: [{ kind: 'text', name: 'b.txt', text: MARKER }],
  });

  const stagedFile = await stageMarkerFile(chats);
  store.chatDrafts.save({ key: chatId, attachments: [stagedFile] });
  writeTree(getChatDirectory(locations, chatId), { 'out/result.txt': MARKER });

  const otherChatId = chats.create(app.workspace.id).id;
  chats.rename(otherChatId, 'unrelated-title');
  store.chatDrafts.save({ key: otherChatId, text: 'unrelated-draft' });
  // A second connection stays open, as that of an MCP server does.
  const connection = new Sqlite(store.path);
  onTestFinished(() => void connection.close());
  connection.prepare('VACUUM INTO ?').run(join(locations.data, BACKUP_FILE));
  const findFiles = (text: string | undefined = MARKER) => findFilesContaining(locations.data, text);
  expect(findFiles()).toContain(BACKUP_FILE);
  return { ...app, findFiles };
}

test('an expired chat leaves no bytes in the data directory, and other chats are retained', async () => {
  const { chats, chatId, start, findFiles, store } = await createPrivateChat();
  await chats.delete(chatId);
  expect(chats.erasure.listRetainedData().deletedChats).toMatchObject([{ id: chatId }]);
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.now() + 8 * DAY_MS);
  await start().chats.close();

  expect(findFiles()).toEqual([]);
  expect(findFiles('unrelated-title').sort()).toEqual([DATABASE_FILE, BACKUP_FILE]);
  expect(store.chatDrafts.list()).toMatchObject([{ text: 'unrelated-draft' }]);
});

test('a chat expires while the app keeps running', async () => {
  const { chats, chatId, start, findFiles } = await createPrivateChat();
  await chats.delete(chatId);
  vi.useFakeTimers({ toFake: ['Date', 'setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const restartedApp = start();
  await vi.advanceTimersByTimeAsync(8 * DAY_MS);
  await restartedApp.chats.close();
  expect(findFiles()).toEqual([]);
});

test('a restored chat keeps its directory, and erasing it follows no link and no id that is a path', async () => {
  const { chats, chatId, locations, findFiles } = await createPrivateChat();
  const [directory, outsideDirectory] = [
    getChatDirectory(locations, chatId),
    createTempDirectory({ 'a.txt': 'A' }),
  ];
  writeTree(directory, { link: { link: outsideDirectory } });
  await chats.delete(chatId);
  await chats.erasure.eraseChats(['', '..']);
  chats.restore(chatId);
  expect(readdirSync(directory).sort()).toEqual(['a.txt', 'link', 'out']);

  await chats.erasure.eraseChats([chatId]);
  expect([existsSync(directory), findFiles(), readdirSync(outsideDirectory)]).toEqual([false, [], ['a.txt']]);
});

test.skipIf(process.platform === 'win32')(
  'a chat’s read-only and unreadable subdirectories are removed',
  async () => {
    const dataDirectory = createTempDirectory();
    // Permissions do not apply to root.
    const isRoot = process.geteuid() === 0;
    if (isRoot) chownSync(dataDirectory, NOBODY_USER_ID, NOBODY_USER_ID);
    if (isRoot) process.seteuid(NOBODY_USER_ID);
    try {
      writeTree(dataDirectory, { 'chats/id/a/b/c.txt': MARKER });
      chmodSync(join(dataDirectory, 'chats/id/a/b'), 0o500);
      chmodSync(join(dataDirectory, 'chats/id/a'), 0o000);
      expect(await removeChatDirectories(join(dataDirectory, DATABASE_FILE), () => true)).toBeUndefined();
    } finally {
      if (isRoot) process.seteuid(0);
    }
    expect(readdirSync(join(dataDirectory, 'chats'))).toEqual([]);
  },
);

test('the next start removes the files of a chat whose erasure a crash interrupted', async () => {
  const { store, chatId, start, findFiles } = await createPrivateChat();
  store.chats.erase([chatId]);
  await start().chats.close();
  expect(findFiles()).toEqual([]);
});

test('erasing stops a running chat, and a late draft is not stored', async () => {
  const { chats, chatId, findFiles, store } = await createPrivateChat();
  chats.send({ chatId, text: MARKER });
  await Promise.all([chats.erasure.eraseChats([chatId]), chats.erasure.eraseChats([chatId])]);
  store.chatDrafts.save({ key: chatId, text: MARKER });
  expect(findFiles()).toEqual([]);
});

test('the chats of a forgotten workspace are listed, and can be erased', async () => {
  const { chats, workspace, findFiles, store } = await createPrivateChat();
  store.chatDrafts.save({
    key: `new in ${workspace.id}`,
    text: MARKER,
    attachments: [await stageMarkerFile(chats)],
  });
  store.workspaces.unlist(workspace.id);
  expect(chats.erasure.listRetainedData().forgottenWorkspaces).toMatchObject([
    { path: workspace.path, chatCount: 2 },
  ]);
  await chats.erasure.eraseWorkspaceChats(workspace.id);
  expect(findFiles()).toEqual([]);
});

test.each(['removed', 'replaced'])('a %s key is erased from the database and its backups', async (action) => {
  const { chats, provider, providers, store, locations, findFiles } = await createPrivateChat();
  const row = { ...store.providers.get(provider.id), encryptedKey: Buffer.from('old-ciphertext') };
  store.providers.save(row);
  await chats.erasure.flush();
  copyFileSync(store.path, join(locations.data, BACKUP_FILE));
  expect(findFiles('old-ciphertext')).toHaveLength(2);

  if (action === 'removed') providers.remove(provider.id);
  else store.providers.save({ ...row, encryptedKey: Buffer.from('new-ciphertext') });
  await chats.erasure.flush();
  expect(findFiles('old-ciphertext')).toEqual([]);
  expect(findFiles('new-ciphertext')).toEqual(action === 'removed' ? [] : [DATABASE_FILE]);
});

test('a backup that cannot be opened is reported, and a later start completes the erasure', async () => {
  const { chats, chatId, locations, findFiles, start } = await createPrivateChat();
  const path = join(locations.data, BACKUP_FILE);
  copyFileSync(path, `${path}.intact`);
  writeFileSync(path, `Not a database: ${MARKER}`.repeat(100));
  await expect(chats.erasure.eraseChats([chatId])).rejects.toEqual(
    matchAppError('erasure-incomplete', { path }),
  );

  copyFileSync(`${path}.intact`, path);
  await start().chats.close();
  expect(findFiles()).toEqual([`${BACKUP_FILE}.intact`]);
});

test('a corrupt database is retained until it is erased by name, and no other file can be', async () => {
  const { chats, chatId, locations, findFiles } = await createPrivateChat();
  const name = 'damaged-2027-01-10-abcdef';
  writeTree(locations.data, { [`${name}/${DATABASE_FILE}`]: MARKER, 'chats/lost/a.txt': MARKER });
  await chats.erasure.eraseChats([chatId]);
  expect(chats.erasure.listRetainedData().databaseCopies).toContainEqual({ name, kind: 'damaged' });
  expect(findFiles().sort()).toEqual([join('chats', 'lost', 'a.txt'), join(name, DATABASE_FILE)]);

  for (const requestedName of [DATABASE_FILE, name]) await chats.erasure.eraseDatabaseCopy(requestedName);
  expect(findFiles()).toEqual([]);
  expect(findFiles('unrelated-title')).toContain(DATABASE_FILE);
});

test('an upgrade erases the text that schema 5 left in free pages', async () => {
  const directory = createTempDirectory();
  copyFileSync(getFixturePath(5, 'db'), join(directory, DATABASE_FILE));
  const legacyDatabase = new Sqlite(join(directory, DATABASE_FILE));
  legacyDatabase
    .prepare("INSERT INTO chats (id, workspace_id, title, updated_at) VALUES ('old', 1, ?, 0)")
    .run(MARKER.repeat(5000));
  legacyDatabase.exec("DELETE FROM chats WHERE id = 'old'");
  legacyDatabase.close();
  expect(findFilesContaining(directory, MARKER)).toEqual([DATABASE_FILE]);

  const store = openStore(directory);
  onTestFinished(store.close);
  await createErasure({ store, releaseChat: async () => {}, onChange: () => {} }).flush();
  expect(findFilesContaining(directory, MARKER)).toEqual([]);
});
