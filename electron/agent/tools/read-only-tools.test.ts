import { execFileSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createTempFileTools } from '../../../tests/support/services/file-tools.ts';
import { createTempDirectory } from '../../../tests/support/services/temp-workspace.ts';
import { createFileFinder } from '../tool-support/file-finder.ts';

test('read paginates a long file, and states the next offset', async () => {
  const { read } = createTempFileTools({
    a: 'x\r\n'.repeat(2500),
    wide: `${'y'.repeat(50_000)}\nz`,
    empty: '',
  });
  expect(await read({ path: 'a' })).toMatch(/2000\tx\n\[Lines 1-2000 of 2500.*offset 2001/);
  expect(await read({ path: 'a', offset: 2500 })).toBe('2500\tx');
  expect(await read({ path: 'a', offset: 2501 })).toContain('last line is 2500');
  expect(await read({ path: 'wide' })).toMatch(/Line 1 is cut.*\n.*offset 2/);
  expect(await read({ path: 'empty' })).toContain('empty');
});

test('a path that is not a text file is refused with the cause', async () => {
  const tools = createTempFileTools({ png: 'a\0b', gbk: Uint8Array.of(0xc4, 0xe3), huge: '', 'src/': '' });
  truncateSync(tools.getPath('huge'), 501 * 1024 * 1024);
  for (const [path, cause] of Object.entries({ png: 'binary', gbk: 'GBK', huge: ' MB', src: 'directory' })) {
    expect(await tools.read({ path })).toContain(cause);
    expect(await tools.write({ path, content: 'x' })).toContain(cause);
  }
  expect(await tools.grep({ path: 'png', pattern: 'a' })).toContain('binary');
});

test('grep treats a PDF without a NUL as binary, whatever its name', async () => {
  const { grep } = createTempFileTools({ report: '%PDF-1.4\n/Catalog\n', 'notes.pdf': 'Catalog\n' });
  expect(await grep({ path: 'report', pattern: 'Catalog' })).toContain('binary');
  const output = await grep({ pattern: 'Catalog' });
  expect(output).toContain('notes.pdf:1:Catalog');
  expect(output).not.toContain('report');
});

// Windows has no named pipes among its files.
test.skipIf(process.platform === 'win32')('a named pipe does not block a call', async () => {
  const { read, grep, getPath } = createTempFileTools();
  execFileSync('mkfifo', [getPath('pipe')]);
  expect(await read({ path: 'pipe' })).toContain('pipe');
  expect(await grep({ path: 'pipe', pattern: 'a' })).toContain('pipe');
  expect(await grep({ pattern: 'a' })).toContain('No matches');
});

const projectTree = {
  '.git/config': 'hit',
  '.gitignore': 'dist\n*.log',
  '.github/ci.py': '',
  'dist/out.py': 'hit',
  'run.log': 'hit',
  'node_modules/x/index.py': 'hit',
  'src/中文 名.py': '--version\r\nHit 你好\r\n',
  'src/a.py': 'hit',
};

test('glob excludes an ignored directory, unless it is the search path', async () => {
  const { glob } = createTempFileTools(projectTree);
  expect(await glob({ pattern: '**/*' })).toBe('.github/ci.py\n.gitignore\nsrc/a.py\nsrc/中文 名.py');
  expect(await glob({ pattern: './src/a.{py,ts}' })).toBe('src/a.py');
  expect(await glob({ pattern: '*.py', path: 'dist' })).toBe('dist/out.py');
  expect(await glob({ pattern: '*.py', path: 'node_modules/x' })).toBe('node_modules/x/index.py');
  expect(await glob({ pattern: '[' })).toContain('can’t be used');
});

test('grep does not parse the pattern as an option, and ignores ripgrep’s configuration', async () => {
  const { grep, getPath } = createTempFileTools({ ...projectTree, config: '--invert-match' });
  vi.stubEnv('RIPGREP_CONFIG_PATH', getPath('config'));
  onTestFinished(() => void vi.unstubAllEnvs());
  const findMatches = async (input) =>
    (await grep(input)).split('\n').filter((line) => !line.startsWith('['));
  expect(await findMatches({ pattern: '--version' })).toEqual(['src/中文 名.py:1:--version']);
  expect(await findMatches({ pattern: '(?<=你)好$', path: 'src' })).toEqual(['src/中文 名.py:2:Hit 你好']);
  expect(await findMatches({ pattern: 'hit', glob: '*' })).toEqual(['src/a.py:1:hit']);
  expect(await findMatches({ pattern: 'hit', ignoreCase: true })).toHaveLength(2);
  expect(await findMatches({ pattern: 'hit', path: 'run.log' })).toEqual(['run.log:1:hit']);
  expect(await grep({ pattern: '(' })).toContain('can’t be used');
});

test('long lists are capped', async () => {
  const tree = Object.fromEntries(Array.from({ length: 210 }, (_, index) => [`f${index}`, 'a\n'.repeat(10)]));
  const { glob, grep } = createTempFileTools(tree);
  expect(await glob({ pattern: '*' })).toContain('[200 of 210 files. For the rest');
  expect(await grep({ pattern: 'a' })).toContain('[100 of over 2000 matches. For the rest');
});

test('files are ranked by name match, then path match, then subsequence match', async () => {
  const names = [
    'deep/er/Main.py',
    'domain.py',
    'main/x.py',
    'm-a-i-n.py',
    '文档/说明.md',
    ...'1 2 3 4'.split(' '),
  ];
  const directory = createTempDirectory(Object.fromEntries(names.map((name) => [name, ''])));
  const findFiles = createFileFinder();
  expect(await findFiles(directory, 'main')).toEqual(['main/', ...names.slice(0, 4)]);
  expect(await findFiles(directory, '说明')).toEqual(['文档/说明.md']);
  expect(await findFiles(directory, '')).toHaveLength(8);
});
