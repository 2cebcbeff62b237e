import { expect, test } from 'vitest';
import { createTempFileTools } from '../../../tests/support/services/file-tools.ts';
import { createTempDirectory } from '../../../tests/support/services/temp-workspace.ts';
import { listFiles } from './ripgrep.ts';

const DATA_TREE = { '.git/HEAD': '', 'data/a.csv': 'hit', 'data/raw/b.csv': 'hit', 'data/run.log': 'hit' };

test.each([
  ['.gitignore', 'data/*'],
  ['.gitignore', '/data/**'],
  ['.gitignore', 'data/*\r\n!data/.gitkeep'],
  ['.gitignore', 'data/**/*.csv'],
  ['.gitignore', '*\n!.gitignore'],
  ['data/.gitignore', '*\n!.gitignore'],
  ['.git/info/exclude', 'data/*'],
  ['.ignore', 'data/*'],
])('a named directory is searched when %s has %j, and other rules still apply', async (file, rules) => {
  const { glob, grep } = createTempFileTools({ ...DATA_TREE, [file]: `${rules}\n*.log\n` });
  expect(await glob({ pattern: '*.{csv,log}', path: 'data' })).toBe('data/a.csv\ndata/raw/b.csv');
  const matches = (await grep({ pattern: 'hit', path: 'data' })).match(/^data.*/gm);
  expect(matches).toEqual(['data/a.csv:1:hit', 'data/raw/b.csv:1:hit']);
  expect(await glob({ pattern: '*.csv' })).toContain('No files match');
});

test('a workspace under a repository that ignores * is searched with its own rules', async () => {
  const home = createTempDirectory({
    '.git/HEAD': '',
    '.gitignore': '*\n!.bashrc\n',
    'project/.gitignore': '*.log\n',
    'project/src/.gitignore': 'generated\n',
    'project/src/main.py': '',
    'project/src/run.log': '',
    'project/src/generated/out.py': '',
  });
  expect(await listFiles(`${home}/project`, undefined, '*.{py,log}')).toEqual(['src/main.py']);
  expect(await listFiles(`${home}/project/src`, undefined, '*.{py,log}')).toEqual(['main.py']);
});
