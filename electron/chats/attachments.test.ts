import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { MAX_ATTACHMENT_MB } from '../../shared/domain/attachments.ts';
import { writeTree, type Tree } from '../../tests/support/files/tree.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempChat, filterEvents, getReplyText } from '../../tests/support/services/chat.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { getChatDirectory, getStagingDirectory } from '../platform/chat-directories.ts';
import { isSecretPath } from '../platform/secrets/paths.ts';
import { toValidFileName } from '../platform/unique-files.ts';

async function createFixture(sourceTree: Tree, options?: Parameters<typeof createTempChat>[0]) {
  const app = await createTempChat(options);
  const sourceDirectory = createTempDirectory(sourceTree);
  const chatDirectory = getChatDirectory(app.locations, app.chatId);
  const stageFile = (path: string) =>
    app.chats.staging.stage({ name: basename(path), source: { path: join(sourceDirectory, path) } });
  return {
    ...app,
    sourceDirectory,
    chatDirectory,
    stageFile,
    stageAllFiles: () => Promise.all(Object.keys(sourceTree).map(stageFile)),
    listChatFiles: () => readdirSync(chatDirectory).sort(),
    listStagedIds: () => readdirSync(getStagingDirectory(app.locations)),
    getSentText: (): string => app.server.requests.at(-1).body.messages[1].content,
  };
}

const getPaths = (message): string[] => message.attachments.map(({ file }) => file.path);

test('every file is copied as it was attached and listed for the model, and only short text is inline', async () => {
  const tree = {
    '销售.xlsx': Buffer.from([0x50, 0x4b, 3, 4, 0, 0xff]),
    'big.csv': 'ROW,1\n'.repeat(50_000),
    'gbk.csv': Buffer.from([0xd6, 0xd0, 0xce, 0xc4]),
    'code.ts': 'INLINE',
  };
  const app = await createFixture(tree);
  const attachments = await app.stageAllFiles();
  rmSync(app.sourceDirectory, { recursive: true });
  const events = await app.sendMessage('Look', undefined, attachments);

  for (const [name, content] of Object.entries(tree))
    expect(readFileSync(join(app.chatDirectory, name)).equals(Buffer.from(content))).toBe(true);
  expect(
    app
      .getSentText()
      .match(/^\{.*/gm)
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { path: '$CHAT_DIR/销售.xlsx', type: expect.stringContaining('spreadsheetml'), bytes: 6 },
    { path: '$CHAT_DIR/big.csv', type: 'text/csv', bytes: 300_000, contentIncluded: false },
    { path: '$CHAT_DIR/gbk.csv', type: 'text/csv; charset=unknown-8bit' },
    { path: '$CHAT_DIR/code.ts', type: 'text/plain' },
  ]);
  expect(app.getSentText()).toContain('INLINE');
  expect(app.getSentText() + JSON.stringify(events)).not.toContain('ROW');
});

test('a name that is taken, even by a link, gets a number, and a retry adds no file', async () => {
  const app = await createFixture({ 'a/data.bin': '\0A', 'b/data.bin': '\0B' });
  const linkTarget = join(app.sourceDirectory, 'missing');
  writeTree(app.chatDirectory, { 'data.bin': 'RESULT', 'data (2).bin': { link: linkTarget } });
  const oldAttachment = { kind: 'text', name: '../old.txt', text: 'OLD' } as const;
  const [message] = await app.sendMessage('Go', undefined, [...(await app.stageAllFiles()), oldAttachment]);
  const expectedPaths = ['$CHAT_DIR/data (3).bin', '$CHAT_DIR/data (4).bin', '$CHAT_DIR/.._old.txt'];
  expect(getPaths(message)).toEqual(expectedPaths);

  await app.chats.staging.discardOrphans();
  const [, retry] = await app.sendMessage('Go', message.seq, [
    ...message.attachments.slice(0, 2),
    oldAttachment,
  ]);
  expect(getPaths(retry)).toEqual(expectedPaths);
  expect(app.listChatFiles()).toHaveLength(5);
  expect(readFileSync(join(app.chatDirectory, 'data.bin'), 'utf8')).toBe('RESULT');
  expect(readdirSync(app.sourceDirectory).sort()).toEqual(['a', 'b']);
});

test.each([
  ['a:b?.txt', 1, 'win32', 'a_b_.txt'],
  ['con.txt. ', 1, 'win32', '_con.txt'],
  ['a:b\n.tar.gz', 2, 'linux', 'a:b_ (2).tar.gz'],
  ['..', 1, 'linux', 'file'],
  [`${'表'.repeat(100)}.xlsx`, 2, 'linux', `${'表'.repeat(82)} (2).xlsx`],
] as const)('the name %j, as copy %i on %s, is made valid', (name, copyNumber, platform, expectedName) => {
  expect(toValidFileName(name, copyNumber, platform)).toBe(expectedName);
});

test('a secret file stays secret when it is renamed or leaves its directory, and its values are masked', async () => {
  const app = await createFixture({
    'a/.env': 'PASSWORD=blue_Heron1',
    'b/.env': 'PASSWORD=blue_Heron2',
    '.aws/config': 'region=x',
  });
  const [message] = await app.sendMessage('Go', undefined, await app.stageAllFiles());
  expect(getPaths(message).map(isSecretPath)).toEqual([true, true, true]);
  expect(new Set(getPaths(message)).size).toBe(3);
  expect(app.getSentText()).not.toContain('blue_Heron');
});

test('an oversized file, a directory and a special file are refused, and nothing is staged', async () => {
  const { stageFile, sourceDirectory, listStagedIds } = await createFixture({ 'a/huge': '' });
  truncateSync(join(sourceDirectory, 'a/huge'), MAX_ATTACHMENT_MB * 1024 * 1024 + 1);
  await expect(stageFile('a/huge')).rejects.toEqual(matchAppError('attachment-too-large'));
  await expect(stageFile('a')).rejects.toEqual(matchAppError('attachment-directory'));
  await expect(stageFile('missing')).rejects.toEqual(matchAppError('attachment-unreadable'));
  if (process.platform !== 'win32') {
    execFileSync('mkfifo', [join(sourceDirectory, 'pipe')]);
    await expect(stageFile('pipe')).rejects.toEqual(matchAppError('attachment-special'));
  }
  expect(listStagedIds()).toEqual([]);
});

test('a failed send stores no message and no copy, and can be repeated', async () => {
  const app = await createFixture({ 'a.bin': '\0A', 'b.bin': '\0B' });
  const [first, second] = await app.stageAllFiles();
  await expect(app.sendMessage('Go', 7, [first])).rejects.toEqual(matchAppError('message-unknown'));
  await app.chats.staging.discard([second.file.stagedId]);
  await expect(app.sendMessage('Go', undefined, [first, second])).rejects.toEqual(
    matchAppError('attachment-missing', { name: 'b.bin' }),
  );
  expect([app.listChatFiles(), app.chats.listEvents(app.chatId)]).toEqual([[], []]);

  const run = app.sendMessage('Go', undefined, [first]);
  await expect(app.sendMessage('Too soon')).rejects.toEqual(matchAppError('chat-busy'));
  await run;
  expect(app.listChatFiles()).toEqual(['a.bin']);
});

test('erasing a chat during a send leaves no directory', async () => {
  const app = await createFixture({ 'a.bin': '\0A' });
  const attachments = await app.stageAllFiles();
  const [sendResult] = await Promise.allSettled([
    app.chats.sendWithAttachments({ chatId: app.chatId, text: 'Go', attachments }),
    app.chats.erasure.eraseChats([app.chatId]),
  ]);
  expect(sendResult.reason).toEqual(matchAppError('chat-unknown'));
  expect(app.listChatFiles).toThrow('ENOENT');
});

test('a restart discards only the staged files that no draft refers to', async () => {
  const app = await createFixture({ 'a.bin': '\0A', 'b.bin': '\0B' });
  const [attachment] = await app.stageAllFiles();
  app.store.chatDrafts.save({ key: app.chatId, attachments: [attachment] });
  writeFileSync(join(app.sourceDirectory, 'a.bin'), 'CHANGED');
  const { sendMessage, store } = app.start();
  await expect.poll(app.listStagedIds).toEqual([attachment.file.stagedId]);
  await sendMessage('Go', undefined, store.chatDrafts.list()[0].attachments);
  expect(readFileSync(join(app.chatDirectory, 'a.bin'), 'utf8')).toBe('\0A');
});

test.each([
  ['known', 8192],
  ['reported by the server', undefined],
])(
  'a text that exceeds a context size that is %s is given by path, in later turns too',
  async (_, contextWindow) => {
    const app = await createFixture(
      { 'note.txt': 'NOTE', 'big.log': 'BULK '.repeat(20_000) },
      { contextWindow },
    );
    app.server.reply(({ raw }) => (raw.includes('BULK') ? { fail: 'context-overflow' } : 'Done.'));
    const events = await app.sendMessage('Read', undefined, await app.stageAllFiles());
    expect(filterEvents(events, 'attachments-omitted')).toMatchObject([{ paths: ['$CHAT_DIR/big.log'] }]);
    expect(getReplyText(events)).toBe('Done.');
    expect(getReplyText(await app.sendMessage('Again'))).toBe('Done.');
    expect(app.getSentText()).toMatch(/big\.log.*"contentIncluded":false.*NOTE/s);
    expect(app.server.requests).toHaveLength(contextWindow ? 2 : 3);
  },
);
