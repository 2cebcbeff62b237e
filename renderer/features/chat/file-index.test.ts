import { expect, test } from 'vitest';
import { isLocalUrl } from '../../ui/markdown/relative-links.ts';
import { buildFileIndex, listFilesByRecency, listLinkTargets } from './file-index.ts';
import { layOutTurnFiles } from './file-layout.ts';

const createFile = (path: string, change = 'created') => ({ path, change, size: 1 });
const createChanges = (...paths: string[]) => ({
  type: 'command-changes',
  callId: 'a',
  files: paths.map((path) => createFile(path)),
});
const events = [
  {
    type: 'user',
    text: 'Go',
    attachments: [{ kind: 'file', name: 'in.xlsx', file: { path: '$CHAT_DIR/in.xlsx' } }],
  },
  createChanges(
    '$CHAT_DIR/chart.png',
    '$CHAT_DIR/out/deep.pdf',
    '$CHAT_DIR/销售 图.png',
    '$CHAT_DIR/no #1.md',
    'docs/a.md',
  ),
  { type: 'text', block: 'a', text: 'First reply' },
  { type: 'user', text: 'Copy the chart to the workspace' },
  createChanges('chart.png'),
  { type: 'text', block: 'b', text: 'Second reply' },
].map((event, seq) => ({ ...event, seq, at: 0 }));
const index = buildFileIndex('c1', '/home/me/shop', events);

test('the latest turn’s files are listed first, and each turn’s files keep their order', () => {
  expect(listFilesByRecency(index).map(({ path }) => path)).toEqual([
    'chart.png',
    '$CHAT_DIR/chart.png',
    '$CHAT_DIR/out/deep.pdf',
    '$CHAT_DIR/销售 图.png',
    '$CHAT_DIR/no #1.md',
    'docs/a.md',
  ]);
});

test.each([
  ['$CHAT_DIR/chart.png', '$CHAT_DIR/chart.png'],
  ['$%7BCHAT_DIR%7D/chart.png', '$CHAT_DIR/chart.png'],
  ['%24CHAT_DIR/out/../chart.png', '$CHAT_DIR/chart.png'],
  ['chart.png', '$CHAT_DIR/chart.png'],
  ['./chart.png?v=2', '$CHAT_DIR/chart.png'],
  ['in.xlsx', '$CHAT_DIR/in.xlsx'],
  ['deep.pdf', '$CHAT_DIR/out/deep.pdf'],
  ['sandbox:/mnt/data/chart.png', '$CHAT_DIR/chart.png'],
  ['sandbox:/chart.png', '$CHAT_DIR/chart.png'],
  ['sandbox:$CHAT_DIR/chart.png', '$CHAT_DIR/chart.png'],
  ['file://$CHAT_DIR/chart.png', '$CHAT_DIR/chart.png'],
  ['file:///data/skillwright/chats/c1/chart.png', '$CHAT_DIR/chart.png'],
  [encodeURI('销售 图.png'), '$CHAT_DIR/销售 图.png'],
  ['no%20#1.md', '$CHAT_DIR/no #1.md'],
  ['docs/a.md#intro', 'docs/a.md'],
  ['docs/a.md:12', 'docs/a.md'],
  ['/home/me/shop/src/app.py', 'src/app.py'],
  ['file://localhost/home/me/shop/src/app.py', 'src/app.py'],
])('the link %s refers to %s', (href, expectedPath) => {
  expect(isLocalUrl(href)).toBe(true);
  expect(listLinkTargets(index, href, 2)[0]).toBe(expectedPath);
});

test.each([
  '../secret.txt',
  'docs/%2E%2E/%2E%2E/secret.txt',
  '..%5Csecret.txt',
  '$CHAT_DIR/../c2/chart.png',
  '/data/skillwright/chats/c2/chart.png',
  '/home/me/shop/../secret.txt',
  '/home/me/shop-old/a.md',
  'file:///home/me/secret.txt',
  '~/secret.txt',
  'C:%5Csecret.txt',
])('the link %s refers to no file', (href) => {
  expect(listLinkTargets(index, href, 2)).toEqual([]);
});

test.each([
  'https://example.com/a.png',
  '//example.com/a.png',
  'data:image/png;base64,AA',
  'mailto:a@b.co',
  '#top',
])('%s is not a local URL', (url) => expect(isLocalUrl(url)).toBe(false));

test('a relative link prefers the file that was changed last before its reply, and otherwise tries both roots', () => {
  expect(listLinkTargets(index, 'chart.png', 5)).toEqual(['chart.png', '$CHAT_DIR/chart.png']);
  expect(listLinkTargets(index, 'README.md', 5)).toEqual(['$CHAT_DIR/README.md', 'README.md']);
});

test('a Windows path in the workspace is resolved', () => {
  const windowsIndex = buildFileIndex('c1', 'C:\\shop', []);
  for (const href of ['C:%5Cshop%5Cdocs%5Ca.md', 'file:///C:/shop/docs/a.md'])
    expect(listLinkTargets(windowsIndex, href, 0)).toEqual(['docs/a.md']);
});

function layOutNames(names: string[], { embedded = [], linked = [] } = {}) {
  const toPaths = (list: string[]) => list.map((name) => `$CHAT_DIR/${name}`);
  const toNames = (files) => files.map(({ path }) => path.replace('$CHAT_DIR/', ''));
  const { images, results } = layOutTurnFiles(
    toPaths(names).map((path) => createFile(path)),
    { embeddedPaths: new Set(toPaths(embedded)), linkedPaths: new Set(toPaths(linked)) },
  );
  return {
    images: toNames(images),
    leading: toNames(results.leadingFiles),
    remaining: toNames(results.remainingFiles),
  };
}

test('documents lead, images are inline unless the reply shows them, and scripts are collapsed', () => {
  expect(
    layOutNames(['make.py', 'data.json', 'a.png', 'b.png', 'out.xlsx'], { embedded: ['a.png'] }),
  ).toEqual({
    images: ['b.png'],
    leading: ['out.xlsx', 'a.png', 'data.json'],
    remaining: ['make.py'],
  });
});

test('a script leads if it is the only result, or if the reply links to it', () => {
  expect(layOutNames(['make.py']).leading).toEqual(['make.py']);
  expect(layOutNames(['out.pdf', 'make.py'], { linked: ['make.py'] }).leading).toEqual([
    'make.py',
    'out.pdf',
  ]);
});

test('a long list is truncated, and omits no file', () => {
  const names = Array.from({ length: 30 }, (_, page) => `page-${page}.png`);
  const { images, leading, remaining } = layOutNames(names);
  expect([images.length, leading.length]).toEqual([4, 5]);
  expect([...images, ...leading, ...remaining]).toEqual(names);
});
