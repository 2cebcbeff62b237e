import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { requireCommand } from '../../tests/support/files/prerequisites.ts';
import { createDocx, readSample, SAMPLE_SVG } from '../../tests/support/files/samples.ts';
import type { Tree } from '../../tests/support/files/tree.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import {
  copyFileTo,
  getFileInfo,
  readFileBytes,
  readPageAsset,
  resolveChatFile,
  withChatFile,
} from './file-access.ts';

function createRoots(tree: Tree) {
  const directory = createTempDirectory({ 'workspace/': '', 'chat/': '', 'outside.txt': 'outside', ...tree });
  const roots = { workspace: join(directory, 'workspace'), chatDirectory: join(directory, 'chat') };
  return {
    directory,
    roots,
    readText: async (path: string) =>
      Buffer.from(await withChatFile(roots, path, (file) => readFileBytes(file, 1))).toString(),
    getRefusal: async (path: string) => (await withChatFile(roots, path, getFileInfo)).openRefusal?.code,
  };
}

test('files in both directories are read, up to the limit', async () => {
  const { directory, readText } = createRoots({
    'chat/图 1.txt': 'chat',
    'workspace/a.txt': 'a',
    'chat/large': '',
  });
  expect(await Promise.all(['$CHAT_DIR/图 1.txt', 'a.txt', '$CHAT_DIR/large'].map(readText))).toEqual([
    'chat',
    'a',
    '',
  ]);
  truncateSync(join(directory, 'chat/large'), 1024 * 1024 + 1);
  await expect(readText('$CHAT_DIR/large')).rejects.toThrow(matchAppError('preview-too-large', { limit: 1 }));
});

test.each([
  ['../outside.txt', 'chat-file-outside'],
  ['$CHAT_DIR/../outside.txt', 'chat-file-outside'],
  ['$CHAT_DIR/link.txt', 'chat-file-outside'],
  ['$CHAT_DIR/parent/outside.txt', 'chat-file-outside'],
  ['$CHAT_DIR/dangling', 'chat-file-missing'],
  ['$CHAT_DIR/absent.txt', 'chat-file-missing'],
  ['$CHAT_DIR', 'chat-file-irregular'],
])('%s fails with %s', async (path, code) => {
  const { readText } = createRoots({
    'chat/link.txt': { link: '../outside.txt' },
    'chat/parent': { link: '..' },
    'chat/dangling': { link: 'absent.txt' },
  });
  await expect(readText(path)).rejects.toThrow(matchAppError(code));
});

test('a pipe is refused without waiting for a writer', async () => {
  const { directory, readText } = createRoots({});
  execFileSync(requireCommand('mkfifo'), [join(directory, 'chat/pipe.txt')]);
  await expect(readText('$CHAT_DIR/pipe.txt')).rejects.toThrow(matchAppError('chat-file-irregular'));
});

test.each<[string, string | Buffer, string | undefined]>([
  ['report.pdf', readSample('report.pdf'), undefined],
  ['example.com.v2.XLSX', readSample('sales.xlsx'), undefined],
  ['letter.docx', createDocx('a'), undefined],
  ['notes.md', '<!-- draft -->\n# Notes', undefined],
  ['data.csv', 'PK,name\n1,a', undefined],
  ...['a.sh', 'a.py', 'a.js', 'a.EXE', 'a.desktop', 'a.command', 'a.lnk', 'a.jar', 'a.pdf.bat'].map(
    (name): [string, string, string] => [name, 'a', 'open-refused-program'],
  ),
  ['a.xlsm', readSample('sales.xlsx'), 'open-refused-macros'],
  ['a.doc', 'a', 'open-refused-macros'],
  ['a.docx', createDocx('a', { 'word/vbaProject.bin': 'a' }), 'open-refused-macros'],
  ['a.html', '<p>', 'open-refused-web-page'],
  ['a.svg', SAMPLE_SVG, 'open-refused-web-page'],
  ['a.exe.txt', 'a', 'open-refused-name'],
  ['a\u202efdp.txt', 'a', 'open-refused-name'],
  ['a.pdf', '#!/bin/sh', 'open-refused-content'],
  ['a.txt', '#!/bin/sh', 'open-refused-content'],
  ['b.txt', '# a\n[Desktop Entry]\n', 'open-refused-content'],
  ['a.unknown', 'a', 'open-refused-type'],
  ['Makefile', 'a', 'open-refused-type'],
])('the refusal to open %s', async (name, content, expectedCode) => {
  expect(await createRoots({ [`chat/${name}`]: content }).getRefusal(`$CHAT_DIR/${name}`)).toBe(expectedCode);
});

test('Open refuses a link to a script, an application bundle and an executable document', async () => {
  const { directory, getRefusal } = createRoots({
    'workspace/run.sh': 'a',
    'workspace/link.txt': { link: 'run.sh' },
    'workspace/a.app/': '',
    'workspace/a.txt': 'a',
  });
  expect(await getRefusal('link.txt')).toBe('open-refused-program');
  await expect(getRefusal('a.app')).rejects.toThrow(matchAppError('chat-file-irregular'));
  chmodSync(join(directory, 'workspace/a.txt'), 0o755);
  expect(await getRefusal('a.txt')).toBe(
    process.platform === 'win32' ? undefined : 'open-refused-executable',
  );
});

test('Save as copies every byte, also onto the file itself, and a failure leaves no partial copy', async () => {
  const content = Buffer.alloc(2_500_000, 'fffe000d0a1a80', 'hex');
  const { directory, roots } = createRoots({
    'chat/a.bin': content,
    'copies/old.bin': 'old',
    'copies/occupied/a': '',
  });
  const saveAs = (path: string) =>
    withChatFile(roots, '$CHAT_DIR/a.bin', (file) => copyFileTo(file, join(directory, path)));
  for (const path of ['copies/new.bin', 'copies/old.bin', 'chat/a.bin']) {
    await saveAs(path);
    expect(readFileSync(join(directory, path)).equals(content)).toBe(true);
  }
  await expect(saveAs('copies/occupied')).rejects.toThrow(matchAppError('chat-file-save-failed'));
  expect(readdirSync(join(directory, 'copies')).toSorted()).toEqual(['new.bin', 'occupied', 'old.bin']);
});

test('a page reads the files below its directory, except hidden and secret ones', async () => {
  const { roots } = createRoots({
    'workspace/other.json': '1',
    'workspace/site/index.html': '<p>',
    'workspace/site/data/a.json': '1',
    'workspace/site/.config/a.json': '1',
    'workspace/site/credentials.json': '1',
    'workspace/site/alias.json': { link: 'credentials.json' },
    'workspace/site/link.json': { link: '../other.json' },
  });
  const page = resolveChatFile(roots, 'site/index.html');
  const paths = [
    'index.html',
    'data/a.json',
    '.config/a.json',
    'credentials.json',
    'alias.json',
    'link.json',
    '../other.json',
  ];
  const assets = await Promise.all(paths.map((path) => readPageAsset(page, path).catch(() => undefined)));
  expect(paths.filter((_path, index) => assets[index])).toEqual(['index.html', 'data/a.json']);
});
