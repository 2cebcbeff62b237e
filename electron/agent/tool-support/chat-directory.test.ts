import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, renameSync, statSync, chmodSync, unlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { collectSideEffects } from '../../../shared/domain/side-effects.ts';
import { writeTree } from '../../../tests/support/files/tree.ts';
import {
  createTempChat,
  createToolCall,
  filterEvents,
  getToolResults,
} from '../../../tests/support/services/chat.ts';
import { createTempFileTools } from '../../../tests/support/services/file-tools.ts';
import { createUnattendedApprovalHandler } from '../approvals/approval-handler.ts';
import { searchUnchangedTree } from './chat-directory-search.ts';
import { writeChatFile } from './chat-directory-write.ts';
import { openFile, resolveFilePath, toDisplayPath } from './workspace-files.ts';

function setUpChatDirectory() {
  const tools = createTempFileTools({ 'src/a.txt': 'PRIVATE\n', '.env': 'PRIVATE\n' });
  const { chatDirectory, workspace, getPath } = tools;
  writeTree(chatDirectory, {
    'out/a.txt': 'result\n',
    inner: { link: 'out' },
    source: { link: getPath('src') },
    secret: { link: getPath('.env') },
    parent: { link: '..' },
    '../other/a.txt': 'PRIVATE\n',
  });
  return { ...tools, roots: { workspace: workspace.path, chatDirectory } };
}

test('resolves each spelling of the chat directory to one path', () => {
  const { roots, chatDirectory } = setUpChatDirectory();
  const realPath = join(chatDirectory, 'out/a.txt');
  for (const path of ['$CHAT_DIR/out/a.txt', '${CHAT_DIR}/out/a.txt', '$CHAT_DIR//inner/a.txt', realPath])
    expect(resolveFilePath(roots, path)).toMatchObject({ realPath, path: '$CHAT_DIR/out/a.txt' });
  expect(toDisplayPath(roots, chatDirectory)).toBe('$CHAT_DIR');
  expect(resolveFilePath(roots, './$CHAT_DIR/a.txt').path).toBe('./$CHAT_DIR/a.txt');
});

test('does not open a file whose directory became a link after it was resolved', async () => {
  const { roots, chatDirectory, getPath } = setUpChatDirectory();
  const file = resolveFilePath(roots, '$CHAT_DIR/out/a.txt');
  await (await openFile(file)).close();
  renameSync(join(chatDirectory, 'out'), join(chatDirectory, 'moved'));
  writeTree(chatDirectory, { out: { link: getPath('src') } });
  await expect(openFile(file)).rejects.toMatchObject({ reason: { code: 'file-changed' } });
});

test.skipIf(process.platform === 'win32')('does not open a pipe', async () => {
  const { roots, chatDirectory } = setUpChatDirectory();
  execFileSync('mkfifo', [join(chatDirectory, 'pipe')]);
  await expect(openFile(resolveFilePath(roots, '$CHAT_DIR/pipe'))).rejects.toMatchObject({
    reason: { code: 'file-not-regular' },
  });
});

test.each(['source', 'source/a.txt', 'source/new.txt', 'secret', 'parent/other/a.txt', '../other/a.txt'])(
  'every tool refuses $CHAT_DIR/%s',
  async (name) => {
    const tools = setUpChatDirectory();
    const input = { path: `$CHAT_DIR/${name}`, content: 'x', old: 'PRIVATE', new: 'x', pattern: 'P*' };
    for (const tool of [tools.read, tools.write, tools.edit, tools.glob, tools.grep])
      expect(await tool(input)).toContain('outside');
    expect(tools.approvalRequests).toEqual([]);
    expect(tools.readText('src/a.txt')).toBe('PRIVATE\n');
  },
);

test.runIf(process.platform === 'linux')('a write follows no link that appears after the check', () => {
  const { chatDirectory, getPath, readText } = setUpChatDirectory();
  const writeFile = (name) => writeChatFile(chatDirectory, join(chatDirectory, name), Buffer.from('x'));
  expect(() => writeFile('source/new/a.txt')).toThrow('could not be written');
  writeFile('secret');
  expect(readdirSync(getPath('src'))).toEqual(['a.txt']);
  expect(readText('.env')).toBe('PRIVATE\n');
});

test.each(['$CHAT_DIR', '$CHAT_DIR/out', '$CHAT_DIR/out/a.txt'])(
  'a search of %s discards what it found through a temporary link',
  async (path) => {
    const { roots, chatDirectory, getPath } = setUpChatDirectory();
    const [directory, movedDirectory] = ['out', 'moved'].map((name) => join(chatDirectory, name));
    const readText = () => readFileSync(join(directory, 'a.txt'), 'utf8');
    function readThroughLink() {
      renameSync(directory, movedDirectory);
      writeTree(chatDirectory, { out: { link: getPath('src') } });
      const text = readText();
      unlinkSync(directory);
      renameSync(movedDirectory, directory);
      return text;
    }
    const runSearch = (search) => searchUnchangedTree(chatDirectory, resolveFilePath(roots, path), search);
    expect(await runSearch(vi.fn(readText).mockImplementationOnce(readThroughLink))).toBe('result\n');
    await expect(runSearch(readThroughLink)).rejects.toMatchObject({
      reason: { code: 'search-directory-changing' },
    });
  },
);

test('the tools report paths as $CHAT_DIR, and apply no ignore file', async () => {
  const { chatDirectory, read, write, edit, glob, grep } = setUpChatDirectory();
  writeTree(chatDirectory, { '../.ignore': '*.sh\n', '.skillwright-images/0': 'echo' });
  const realPath = join(chatDirectory, 'bin/run.sh');
  expect(await write({ path: realPath, content: 'echo a\n' })).toBe('Created $CHAT_DIR/bin/run.sh (+1 -0).');
  chmodSync(realPath, 0o700);
  const { mode } = statSync(realPath);
  expect(await edit({ path: '${CHAT_DIR}/bin/run.sh', old: ' a', new: ' b' })).toContain(
    '$CHAT_DIR/bin/run.sh',
  );
  expect(statSync(realPath).mode).toBe(mode);
  expect(await read({ path: '$CHAT_DIR/bin/run.sh' })).toBe('1\techo b');
  expect(await glob({ path: '$CHAT_DIR', pattern: '*' })).toBe('$CHAT_DIR/bin/run.sh\n$CHAT_DIR/out/a.txt');
  for (const pattern of ['$CHAT_DIR/**/*.sh', `${chatDirectory}/bin/*`])
    expect(await glob({ pattern })).toBe('$CHAT_DIR/bin/run.sh');
  expect(await grep({ path: '$CHAT_DIR', pattern: 'echo|PRIVATE' })).toMatch(
    /^\$CHAT_DIR\/bin\/run.sh:1:echo b\n\[Left out/,
  );
  expect(readFileSync(realPath, 'utf8')).toBe('echo b\n');
});

test('a secret file in the chat directory needs approval, also through a link', async () => {
  const { chatDirectory, read, approvalRequests } = setUpChatDirectory();
  writeTree(chatDirectory, { '.env': 'A=1', notes: { link: '.env' } });
  await read({ path: '$CHAT_DIR/notes' });
  expect(approvalRequests).toEqual([{ kind: 'read', paths: ['$CHAT_DIR/.env'] }]);
});

test('a workspace that contains the data directory does not expose other chats', async () => {
  const tools = createTempFileTools();
  const workspace = dirname(dirname(tools.chatDirectory));
  writeTree(workspace, { 'chats/other/a.txt': 'PRIVATE', 'chats/chat/a.txt': 'OWN' });
  const { read, write, glob, grep } = tools.createAgent(workspace);
  expect(await read({ path: 'chats/other/a.txt' })).toContain('outside');
  expect(await write({ path: 'chats/other/b.txt', content: '' })).toContain('outside');
  expect(await glob({ pattern: '*.txt' })).toBe('$CHAT_DIR/a.txt');
  expect(await grep({ pattern: 'PRIVATE|OWN', glob: '*.txt' })).toMatch(
    /^\$CHAT_DIR\/a.txt:1:OWN\n\[Left out/,
  );
});

test('a write needs no approval, even to a guarded name, unless the chat is read only', async () => {
  const { chats, chatId, server, sendMessage } = await createTempChat();
  const script = [
    { calls: [createToolCall('write', { path: '$CHAT_DIR/AGENTS.md', content: 'a' })] },
    'Done.',
  ];
  chats.setMode(chatId, 'read-only');
  server.reply(...script);
  expect(getToolResults(await sendMessage('Write'))).toMatchObject([{ status: 'denied' }]);
  chats.setMode(chatId, 'ask');
  server.reply(...script);
  const events = await sendMessage('Write');
  expect(filterEvents(events, 'approval')).toEqual([]);
  expect(filterEvents(events, 'file')).toMatchObject([{ path: '$CHAT_DIR/AGENTS.md', diff: { added: 1 } }]);
  expect(collectSideEffects(events).paths).toEqual([]);
  expect(getToolResults(await sendMessage('See @$CHAT_DIR/AGENTS.md'))).toMatchObject([{ output: '1\ta' }]);
});

test('an unattended run writes to the chat directory, but not to a workspace directory of that name', async () => {
  const { write, user } = createTempFileTools();
  user.answer = (action) => createUnattendedApprovalHandler([])(action, undefined);
  expect(await write({ path: '$CHAT_DIR/a.txt', content: 'a' })).toContain('Created');
  expect(await write({ path: './$CHAT_DIR/a.txt', content: 'a' })).toContain('--allow write');
});
