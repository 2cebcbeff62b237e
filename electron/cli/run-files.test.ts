import { existsSync, readdirSync, readFileSync, unlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listRegularFiles } from '../../tests/support/files/byte-search.ts';
import { createPng } from '../../tests/support/files/media.ts';
import { writeTree } from '../../tests/support/files/tree.ts';
import { createTempChat } from '../../tests/support/services/chat.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { removeRecursively } from '../platform/file-operations.ts';
import { joinRawPath } from '../platform/file-system.ts';
import { withRunFiles } from './run-files.ts';

async function createFixture() {
  const app = await createTempChat();
  const writeSpy = vi.spyOn(process.stderr, 'write').mockClear().mockReturnValue(true);
  const getLog = () => writeSpy.mock.calls.map(([text]) => String(text)).join('');
  return { ...app, authoring: app.workbench.getAuthoring(app.workspace.id), getLog };
}

const readFiles = (directory: string) =>
  Object.fromEntries(
    listRegularFiles(directory).map((path) => [
      relative(directory, path).replaceAll('\\', '/'),
      readFileSync(path, 'utf8'),
    ]),
  );

test('--out receives the created and changed files of a failed run, overwrites nothing and follows no link', async () => {
  const { authoring, getLog } = await createFixture();
  const sourceDirectory = createTempDirectory({ 'same.csv': 'SAME', 'edited.csv': 'OLD' });
  const outputDirectory = createTempDirectory({ 'chart.png': 'EARLIER', sub: { link: sourceDirectory } });
  const attachmentPaths = ['same.csv', 'edited.csv'].map((name) => join(sourceDirectory, name));
  let usedDirectory = '';
  const run = withRunFiles(authoring, { attachmentPaths, outputDirectory }, async (chatDirectory) => {
    usedDirectory = chatDirectory;
    writeTree(chatDirectory, {
      'edited.csv': 'NEW',
      'chart.png': 'CHART',
      'sub/a.txt': 'A',
      '.skillwright-images/digest': 'SNAPSHOT',
      outside: { link: sourceDirectory },
    });
    throw new Error('The run failed.');
  });
  await expect(run).rejects.toThrow('The run failed.');

  unlinkSync(join(outputDirectory, 'sub'));
  expect(readFiles(outputDirectory)).toEqual({
    'chart.png': 'EARLIER',
    'chart (2).png': 'CHART',
    'edited.csv': 'NEW',
    'sub-2/a.txt': 'A',
  });
  expect(readFiles(sourceDirectory)).toEqual({ 'same.csv': 'SAME', 'edited.csv': 'OLD' });
  expect(getLog().match(/^Saved /gm)).toHaveLength(3);
  expect(getLog()).toMatch(/outside is a link.*chart \(2\)\.png \(renamed/s);
  expect(existsSync(usedDirectory)).toBe(false);
});

test('--out omits dependencies, and stores secret attachments and a project’s guarded files as a backup', async () => {
  const { authoring, getLog, locations } = await createFixture();
  const tree = { 'a.txt': 'A', 'AGENTS.md': 'B', '.git/hooks/pre-commit': 'C', 'skills/a/SKILL.md': 'D' };
  const saveTo = (outputDirectory: string) =>
    withRunFiles(authoring, { attachmentPaths: [], outputDirectory }, async (directory) =>
      writeTree(directory, {
        ...tree,
        '.secrets/config': 'E',
        'env/pyvenv.cfg': '',
        'node_modules/a.js': '',
      }),
    );
  const plainDirectory = createTempDirectory();
  await saveTo(plainDirectory);
  expect(readFiles(plainDirectory)).toEqual(tree);
  expect(getLog()).toMatch(/env is a dependency.*node_modules is a dependency.*guarded or secret/s);

  for (const directory of [authoring.workspace.path, createTempDirectory({ '.git/HEAD': '' })]) {
    const originalFiles = readFiles(directory);
    await saveTo(directory);
    expect(readFiles(directory)).toEqual({ ...originalFiles, 'a.txt': 'A' });
  }
  const backupContents = Object.values(readFiles(join(locations.data, 'kept')));
  expect(backupContents.sort().join('')).toBe('BBCCDDEEE');
});

test.runIf(process.platform === 'linux')(
  'a name that is not UTF-8 does not prevent saving other files',
  async () => {
    const { authoring, getLog } = await createFixture();
    const outputDirectory = createTempDirectory();
    let usedDirectory = '';
    onTestFinished(() => {
      process.exitCode = undefined;
      return removeRecursively(usedDirectory);
    });
    await withRunFiles(authoring, { attachmentPaths: [], outputDirectory }, async (directory) => {
      usedDirectory = directory;
      writeTree(directory, { 'sub/a.txt': 'A' });
      writeFileSync(joinRawPath(directory, Buffer.from([0xd6, 0xd0])), 'B');
    });
    expect(readFiles(outputDirectory)).toEqual({ 'sub/a.txt': 'A' });
    expect([process.exitCode, getLog()]).toEqual([1, expect.stringContaining(`remain in ${usedDirectory}`)]);
  },
);

test('without --out, results become a backup whose path is logged', async () => {
  const { authoring, getLog, store, locations } = await createFixture();
  await withRunFiles(authoring, { attachmentPaths: [] }, async () => {});
  expect([getLog(), store.backups.list()]).toEqual(['', []]);

  await withRunFiles(authoring, { attachmentPaths: [] }, async (directory) =>
    writeTree(directory, { 'a.txt': 'RESULT' }),
  );
  expect(readFileSync(/ as (.*)/.exec(getLog())[1], 'utf8')).toBe('RESULT');
  expect(getLog()).toContain('--out');
  expect(store.backups.list()).toMatchObject([{ id: readdirSync(join(locations.data, 'kept'))[0], size: 6 }]);
});

test('an image is inline unless it is damaged', async () => {
  const { authoring } = await createFixture();
  const directory = createTempDirectory({ 'a.png': createPng(), 'b.png': createPng().subarray(0, 30) });
  const runAgent = vi.fn();
  await withRunFiles(
    authoring,
    { attachmentPaths: ['a.png', 'b.png'].map((name) => join(directory, name)) },
    runAgent,
  );
  expect(runAgent.mock.calls[0][1]).toMatchObject([{ kind: 'image' }, { kind: 'file' }]);
});

test('an invalid --attach or --out is refused before the run', async () => {
  const { authoring } = await createFixture();
  const directory = createTempDirectory({ 'a.txt': 'A' });
  const runAgent = vi.fn();
  await expect(withRunFiles(authoring, { attachmentPaths: [directory] }, runAgent)).rejects.toThrow(
    directory,
  );
  const options = { attachmentPaths: [], outputDirectory: join(directory, 'a.txt') };
  await expect(withRunFiles(authoring, options, runAgent)).rejects.toThrow('output directory');
  expect(runAgent).not.toHaveBeenCalled();
});
