import { readdirSync, readFileSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AppError } from '../../../shared/domain/errors.ts';
import { removeDirectory, createSkillFile, writeTree } from '../../../tests/support/files/tree.ts';
import { createToolCall, filterEvents, createTempChat } from '../../../tests/support/services/chat.ts';
import { createTempFileTools } from '../../../tests/support/services/file-tools.ts';

/** The external directory is a sibling whose name starts with the workspace's. */
function setUpExternalDirectory() {
  const tools = createTempFileTools({ 'src/a.txt': 'inside\n' });
  const externalDirectory = `${tools.workspace.path}-other`;
  writeTree(externalDirectory, { 'a.txt': 'PRIVATE\n' });
  onTestFinished(() => removeDirectory(externalDirectory));
  tools.add({
    file: { link: join(externalDirectory, 'a.txt') },
    directory: { link: externalDirectory },
    dangling: { link: join(externalDirectory, 'new.txt') },
    loop: { link: 'loop' },
    alias: { link: 'src' },
    'src/up': { link: '../..' },
  });
  const callEveryTool = async (path) => [
    await tools.read({ path }),
    await tools.edit({ path, old: 'PRIVATE', new: 'x' }),
    await tools.write({ path, content: 'x' }),
    await tools.grep({ path, pattern: 'PRIV' }),
    await tools.glob({ path, pattern: '*' }),
  ];
  const expectUnchanged = () => {
    expect(readdirSync(externalDirectory)).toEqual(['a.txt']);
    expect(readFileSync(join(externalDirectory, 'a.txt'), 'utf8')).toBe('PRIVATE\n');
  };
  return { ...tools, externalDirectory, callEveryTool, expectUnchanged };
}

test.each([
  ['../SIBLING/a.txt', 'outside'],
  ['src/../../SIBLING/new.txt', 'outside'],
  ['OUTSIDE/a.txt', 'outside'],
  ['~/a.txt', 'outside'],
  ['file', 'outside'],
  ['directory', 'outside'],
  ['directory/a.txt', 'outside'],
  ['directory/new/deep.txt', 'outside'],
  ['alias/up/SIBLING/a.txt', 'outside'],
  ['dangling', 'can’t be resolved'],
  ['dangling/new.txt', 'can’t be resolved'],
  ['loop', 'can’t be resolved'],
  ['a\0b', 'Path "a\\u0000b" contains the invalid character U+0000.'],
])('every tool refuses %j', async (path, reason) => {
  const { externalDirectory, callEveryTool, approvalRequests, workspace, expectUnchanged } =
    setUpExternalDirectory();
  for (const output of await callEveryTool(
    path.replace('SIBLING', basename(externalDirectory)).replace('OUTSIDE', externalDirectory),
  )) {
    expect(output).toContain(reason);
    expect(output).not.toContain(workspace.path);
  }
  expect(approvalRequests).toEqual([]);
  expectUnchanged();
});

test('no path reads or changes a file outside the workspace', async () => {
  const { externalDirectory, callEveryTool, workspace, expectUnchanged } = setUpExternalDirectory();
  const names = [
    '..',
    '.',
    'src',
    'up',
    'alias',
    'file',
    'directory',
    'dangling',
    'a.txt',
    'new',
    basename(externalDirectory),
  ];
  const segmentLists = fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 5 });
  const property = fc.property(segmentLists, async (segments) => {
    const output = (await callEveryTool(segments.join('/'))).join('\n');
    expect(output).not.toMatch(/PRIVATE|unexpectedly/);
    expect(output).not.toContain(workspace.path);
    expectUnchanged();
  });
  await fc.assert(property, { seed: 3, numRuns: 60 });
});

test('results use the real path, relative to the workspace', async () => {
  const { edit, write, getPath } = setUpExternalDirectory();
  expect(await edit({ path: getPath('alias/a.txt'), old: 'in', new: 'be' })).toBe(
    'Changed src/a.txt (+1 -1).',
  );
  expect(await write({ path: '..dots', content: '' })).toBe('Created ..dots (+0 -0).');
});

test.each(['src/a.txt', 'src/new.txt', 'src/.env'])(
  'a link created while the approval for %s is pending is refused',
  async (path) => {
    const tools = setUpExternalDirectory();
    tools.add({ 'src/.env': 'A=1' });
    await tools.read({ path: 'src/a.txt' });
    tools.user.answer = () => {
      renameSync(tools.getPath('src'), tools.getPath('moved'));
      tools.add({ src: { link: tools.externalDirectory } });
    };
    expect(await tools.write({ path, content: 'x' })).toContain('outside');
    tools.expectUnchanged();
  },
);

test('a secret file needs approval by its real or its link name, and a denial reveals nothing', async () => {
  const tools = createTempFileTools({
    '.env': 'KEY=hunter2',
    plain: 'KEY=hunter2',
    '.ssh/config': 'hunter2',
    notes: { link: '.env' },
    'a.pem': { link: 'plain' },
  });
  tools.user.answer = () => Promise.reject(new AppError('file-work-stopped'));
  const denialMessage = new AppError('file-work-stopped').message;
  for (const path of ['.env', 'notes', 'a.pem', '.ssh/config']) {
    expect(await tools.read({ path })).toBe(denialMessage);
    expect(await tools.grep({ path, pattern: 'hunter' })).toBe(denialMessage);
    expect(await tools.edit({ path, old: 'a guess', new: '' })).toBe(denialMessage);
    expect(await tools.write({ path, content: 'KEY=hunter2' })).toBe(denialMessage);
  }
  expect(await tools.grep({ path: '.ssh', pattern: 'hunter' })).toBe(denialMessage);
  expect(tools.approvalRequests.every(({ kind }) => kind === 'read')).toBe(true);
  tools.user.answer = () => {};
  expect(await tools.grep({ path: '.ssh', pattern: 'hunter' })).toBe('.ssh/config:1:hunter2');
  expect(await tools.read({ path: 'notes' })).toBe('1\tKEY=hunter2');
});

test('a directory grep has the same output whether or not a secret file matches', async () => {
  const { grep, approvalRequests } = createTempFileTools({
    '.env': 'hunter2\n'.repeat(3000),
    '.aws/config': 'hunter2',
  });
  const noMatchOutput = await grep({ pattern: 'other' });
  expect(noMatchOutput).toContain('secrets');
  expect(await grep({ pattern: 'hunter' })).toBe(noMatchOutput);
  expect(await grep({ pattern: 'hunter', glob: '.env' })).toBe(noMatchOutput);
  expect(approvalRequests).toEqual([]);
});

test.each([
  ['src/new.ts', false],
  ['src/skills/new.ts', false],
  ['skills.md', false],
  ['.github/ci.yml', false],
  ['api/src/new.ts', false],
  ['.git/hooks/pre-commit', true],
  ['vendor/x/.GIT/config', true],
  ['sub/.git', true],
  ['hooks/pre-push', true],
  ['solo/scripts/run.sh', true],
  ['shortcut/run.sh', true],
  ['solo/out/new.ts', true],
  ['anywhere/new/SKILL.md', true],
  ['anywhere/skill.md', true],
  ['tools/lint/notes.md', true],
  ['tools/next/run.sh', true],
  ['My-Skills/new/run.sh', true],
  ['api/skills/new/run.sh', true],
  ['.claude/skills/new/run.sh', true],
])('%s is guarded: %s', async (path, isGuarded) => {
  const { write, approvalRequests } = createTempFileTools({
    'src/': '',
    '.git/hooks/': '',
    'api/.git/': '',
    'solo/SKILL.md': createSkillFile('solo'),
    'tools/lint/SKILL.md': createSkillFile('lint'),
    'solo/out': { link: '../src' },
    hooks: { link: '.git/hooks' },
    shortcut: { link: 'solo' },
  });
  await write({ path, content: 'x' });
  expect(approvalRequests).toMatchObject([{ kind: 'write', created: true, guarded: isGuarded }]);
});

test('a token in a Git remote URL is neither read nor searched without approval', async () => {
  const { chats, chatId, server, sendMessage } = await createTempChat({
    tree: { 'api/.git/config': 'url = https://hush@example.com/api' },
  });
  server.reply(
    { calls: [createToolCall('grep', { pattern: 'url', path: 'api/.git' })] },
    { calls: [createToolCall('read', { path: 'api/.git/config' })] },
    'Done.',
  );
  const run = sendMessage('Look');
  const { callId } = await vi.waitUntil(() => filterEvents(chats.listEvents(chatId), 'approval')[0]);
  chats.answerApproval(chatId, callId, { verdict: 'no' });
  await run;
  expect(server.requests.at(-1).raw).not.toContain('hush');
});
