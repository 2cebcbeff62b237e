import fs, { chmodSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { basename, join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createSkillFile, writeTree } from '../../tests/support/files/tree.ts';
import { createTempDirectory, createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { createRawZip, readTree } from '../../tests/support/files/import-sources.ts';
import { openWorkbench } from '../services/workbench.ts';
import { listSkillDirectory } from '../library/skill-files.ts';
import { exportSkill, findExportSecrets } from './export.ts';
import { openImportTarget } from './import.ts';
import { readSource } from './read-source.ts';

const ROOT_ID = 'workspace/skills';
const [OLD_TEXT, NEW_TEXT] = ['Old.\n', 'New.\n'].map((body) =>
  createSkillFile('meals', 'Use for meals.', body),
);
const hasModes = process.platform !== 'win32';
const isExecutable = (path) => (statSync(path).mode & 0o100) !== 0;

function createFixture(tree = {}) {
  const { locations, workspace } = createTempWorkspace(tree);
  const workbench = openWorkbench(locations);
  onTestFinished(() => workbench.close());
  const authoring = workbench.getAuthoring(workspace.id);

  async function previewImport(source, rootId = ROOT_ID) {
    const { skills } = await readSource(source);
    const target = await openImportTarget(authoring, rootId);
    const statuses = await target.getStatuses(skills);
    const selections = skills.map((skill, index) => ({ skill, fingerprint: statuses[index].fingerprint }));
    return {
      statuses,
      getFileDiff: target.createDiffer(skills[0]),
      installPreview: async () => (await openImportTarget(authoring, rootId)).installSkills(selections),
    };
  }
  const importSource = async (source, rootId?) => (await previewImport(source, rootId)).installPreview();
  return {
    authoring,
    locations,
    previewImport,
    importSource,
    directory: workspace.path,
    root: join(workspace.path, 'skills'),
  };
}

test('an update is previewed with its changes, and the replaced skill is backed up in full', async () => {
  const localFiles = { 'SKILL.md': OLD_TEXT, 'mine.md': 'Mine', 'same.md': 'Same', '.env': 'KEY=1' };
  const { previewImport, root, locations } = createFixture();
  writeTree(join(root, 'meals'), localFiles);
  const incomingFiles = { 'meals/SKILL.md': NEW_TEXT, 'meals/same.md': 'Same', 'meals/new.md': 'New' };
  const { statuses, getFileDiff, installPreview } = await previewImport(createTempDirectory(incomingFiles));

  expect(statuses).toMatchObject([{ id: `${ROOT_ID}/meals`, state: 'update', localOnly: ['.env'] }]);
  expect(statuses[0].changes).toEqual([
    { path: 'SKILL.md', kind: 'changed' },
    { path: 'mine.md', kind: 'removed' },
    { path: 'new.md', kind: 'added' },
  ]);
  expect(getFileDiff('SKILL.md').diff?.text).toContain('-Old.\n+New.');
  expect(readTree(join(root, 'meals'))).toEqual(localFiles);

  await installPreview();
  expect(readTree(root)).toEqual(incomingFiles);
  expect(Object.values(readTree(locations.data))).toEqual(expect.arrayContaining(Object.values(localFiles)));
});

test('when the last rename fails, every skill is unchanged and no staging directory remains', async () => {
  const { importSource, root, authoring } = createFixture({ 'skills/meals/SKILL.md': OLD_TEXT });
  const source = createTempDirectory({
    'drinks/SKILL.md': createSkillFile('drinks'),
    'meals/SKILL.md': NEW_TEXT,
  });
  const rename = fs.renameSync;
  const renameSpy = vi.spyOn(fs, 'renameSync').mockImplementation((from, to) => {
    if (to === join(root, 'meals') && readFileSync(join(String(from), 'SKILL.md'), 'utf8') === NEW_TEXT)
      throw Object.assign(new Error('refused'), { code: 'EPERM' });
    rename(from, to);
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    renameSpy.mockRestore();
    syncBuiltinESMExports();
  });

  await expect(importSource(source)).rejects.toThrow('EPERM');
  expect(readdirSync(root)).toEqual(['meals']);
  expect((await authoring.skills.openDocument(`${ROOT_ID}/meals`)).content).toBe('Old.\n');
});

test('installs the previewed content, and only if the target is unchanged since the preview', async () => {
  const { previewImport, root } = createFixture();
  const source = createTempDirectory({ 'meals/SKILL.md': OLD_TEXT });
  const [firstImport, secondImport] = [await previewImport(source), await previewImport(source)];
  expect(existsSync(root)).toBe(false);
  writeTree(source, { 'meals/SKILL.md': NEW_TEXT });
  await firstImport.installPreview();
  expect(readTree(root)).toEqual({ 'meals/SKILL.md': OLD_TEXT });
  await expect(secondImport.installPreview()).rejects.toThrow('changed since the preview');

  const update = await previewImport(source);
  writeTree(root, { 'meals/notes.md': 'Written meanwhile' });
  await expect(update.installPreview()).rejects.toThrow('changed since the preview');
});

test('replaces only a skill, matches names case-insensitively, and skips an identical skill', async () => {
  const { previewImport, importSource, root } = createFixture({
    'skills/Meals/SKILL.md': OLD_TEXT,
    'skills/Meals/.env': 'KEY=1',
    'skills/notes/a.md': 'a',
    'api/.git/': '',
    'api/SKILL.md': createSkillFile('api'),
    'trips/SKILL.md': createSkillFile('trips'),
  });
  const unchangedPreview = await previewImport(createTempDirectory({ 'meals/SKILL.md': OLD_TEXT }));
  expect(unchangedPreview.statuses).toMatchObject([{ id: `${ROOT_ID}/Meals`, state: 'same' }]);
  await unchangedPreview.installPreview();
  await expect(importSource(createTempDirectory({ 'notes/SKILL.md': NEW_TEXT }))).rejects.toThrow(
    'already exists',
  );
  await expect(importSource(createTempDirectory({ 'api/SKILL.md': NEW_TEXT }), 'workspace')).rejects.toThrow(
    'already exists',
  );
  await expect(
    importSource(createTempDirectory({ 'a/SKILL.md': NEW_TEXT }), 'builtin'),
  ).rejects.toMatchObject({
    reason: { code: 'skill-read-only' },
  });
  expect(Object.keys(readTree(root)).sort()).toEqual(['Meals/.env', 'Meals/SKILL.md', 'notes/a.md']);
});

test.runIf(hasModes)(
  'a script stays executable from a directory, a zip and an export, and is never run',
  async () => {
    const markerDirectory = createTempDirectory();
    const script = `#!/bin/sh\ntouch ${markerDirectory}/ran\n`;
    const directory = createTempDirectory({ 'meals/SKILL.md': OLD_TEXT, 'meals/scripts/list.sh': script });
    chmodSync(join(directory, 'meals/scripts/list.sh'), 0o755);
    const zip = createRawZip([
      { name: 'meals/SKILL.md', content: OLD_TEXT, mode: 0o100444 },
      { name: 'meals/scripts/list.sh', content: script, mode: 0o104777 },
    ]);
    for (const source of [directory, join(createTempDirectory({ 'a.zip': zip }), 'a.zip')]) {
      const [firstImport, secondImport] = [createFixture(), createFixture()];
      await firstImport.importSource(source);
      await secondImport.importSource(
        (await exportSkill(firstImport.authoring, `${ROOT_ID}/meals`, createTempDirectory())).file,
      );
      for (const { root } of [firstImport, secondImport]) {
        expect(statSync(join(root, 'meals/scripts/list.sh')).mode & 0o7122).toBe(0o100);
        expect(isExecutable(join(root, 'meals/SKILL.md'))).toBe(false);
      }
    }
    expect(readdirSync(markerDirectory)).toEqual([]);
  },
);

test('an export round-trips byte for byte', async () => {
  const letters = fc.constantFrom('a', 'z', '7', ' ', '-', '#', '%', '菜', '单', '表', 'カ\u3099', 'ü', '😀');
  const name = fc.string({ unit: letters, minLength: 1, maxLength: 5 });
  const file = fc.record({
    directories: fc.array(name, { maxLength: 2 }),
    name,
    bytes: fc.uint8Array({ maxLength: 5000, size: 'max' }),
    empty: fc.boolean(),
    executable: fc.boolean(),
  });
  const { authoring, importSource, root, locations } = createFixture();
  let runIndex = 0;
  await fc.assert(
    fc.property(name, fc.array(file, { maxLength: 8 }), async (stem, files) => {
      const directoryName = `S${stem}${runIndex++}`;
      const [from, to] = [join(root, directoryName), join(locations.agentSkills, directoryName)];
      writeTree(from, { 'SKILL.md': `\ufeff${OLD_TEXT.replaceAll('\n', '\r\n')}` });
      for (const { directories, name: baseName, bytes, empty, executable } of files) {
        const path = [...directories.map((directory) => `${directory}_`), `${baseName}.bin`].join('/');
        writeTree(from, { [path]: empty ? '' : bytes });
        chmodSync(join(from, path), executable ? 0o755 : 0o644);
      }
      await importSource(
        (await exportSkill(authoring, `${ROOT_ID}/${directoryName}`, createTempDirectory())).file,
        'user/agents',
      );
      expect(readTree(to, 'hex')).toEqual(readTree(from, 'hex'));
      for (const path of Object.keys(readTree(from)))
        expect(isExecutable(join(to, path))).toBe(isExecutable(join(from, path)));
    }),
    { seed: 4, numRuns: 20 },
  );
}, 30_000);

test('an export reports excluded paths, and replaces a file only with overwrite', async () => {
  const { authoring } = createFixture({
    'skills/meals/SKILL.md': OLD_TEXT,
    'skills/meals/.env': 'KEY=1',
    'skills/meals/.git/config': '',
    'skills/meals/desserts/SKILL.md': createSkillFile('desserts'),
    'skills/meals/node_modules/a.js': '',
    'skills/meals/up': { link: '..' },
  });
  const file = join(createTempDirectory({ 'meals.skill': 'Mine' }), 'meals.skill');
  await expect(exportSkill(authoring, `${ROOT_ID}/meals`, file)).rejects.toThrow('already exists');
  expect(readFileSync(file, 'utf8')).toBe('Mine');

  const { excludedPaths } = await exportSkill(authoring, `${ROOT_ID}/meals`, file, {
    overwrite: true,
  });
  expect(excludedPaths.map(({ path }) => path)).toEqual(['.env', '.git', 'node_modules', 'up']);
  expect((await readSource(file)).skills).toMatchObject([
    { path: 'meals', files: [{ path: 'SKILL.md' }, { path: 'desserts/SKILL.md' }], excludedPaths: [] },
  ]);
  expect(
    basename((await exportSkill(authoring, `${ROOT_ID}/meals/desserts`, createTempDirectory())).file),
  ).toBe('desserts.skill');
  await expect(exportSkill(authoring, `${ROOT_ID}/meals/SKILL.md`, file)).rejects.toThrow('not a skill');
});

test('the export of a whole-directory skill excludes its repos, its roots and the archive itself', async () => {
  const { authoring, directory } = createFixture({
    'SKILL.md': OLD_TEXT,
    'docs/a.md': 'a',
    'api/.git/': '',
    'api/src/a.ts': '',
    'skills/trips/SKILL.md': createSkillFile('trips'),
  });
  await exportSkill(authoring, 'workspace', directory);
  const { fileCount, excludedPaths } = await exportSkill(authoring, 'workspace', directory, {
    overwrite: true,
  });
  expect(fileCount).toBe(2);
  expect(excludedPaths.map(({ path }) => path)).toEqual(['api', expect.stringMatching(/^skills/)]);
});

test('empty directories are preserved by an import, an export and an import of the archive', async () => {
  const { importSource, previewImport, authoring, root } = createFixture({
    'skills/meals/SKILL.md': OLD_TEXT,
  });
  const source = createTempDirectory({
    'meals/SKILL.md': OLD_TEXT,
    'meals/output/2027/': '',
    'meals/cache/.DS_Store': '',
    'meals/node_modules/empty/': '',
    'unrelated/': '',
  });
  const listEntries = (directory) => readdirSync(directory, { recursive: true, encoding: 'utf8' }).sort();
  const expectedEntries = ['SKILL.md', 'cache', 'output', join('output', '2027')];

  expect((await previewImport(source)).statuses[0].changes.map(({ path }) => path)).toEqual([
    'cache/',
    'output/2027/',
  ]);
  await importSource(source);
  expect(listEntries(join(root, 'meals'))).toEqual(expectedEntries);

  const { file } = await exportSkill(authoring, `${ROOT_ID}/meals`, createTempDirectory());
  const otherFixture = createFixture();
  await otherFixture.importSource(file);
  expect(listEntries(join(otherFixture.root, 'meals'))).toEqual(expectedEntries);
});

test('an export excludes and lists what .gitignore files ignore', async () => {
  const { authoring } = createFixture({
    '.gitignore': '*.log\n',
    'skills/.gitignore': '*\n',
    'skills/meals/SKILL.md': OLD_TEXT,
    'skills/meals/.gitignore': 'token.json\ncookies.json\nconfig.local.json\ncache/\n!keep.log\n',
    'skills/meals/data/.gitignore': '/mine.csv\n',
    ...Object.fromEntries(
      'token.json cookies.json config.local.json cache/a cache/b run.log keep.log data/mine.csv mine.csv'
        .split(' ')
        .map((path) => [`skills/meals/${path}`, 'text']),
    ),
  });
  const { file, excludedPaths } = await exportSkill(authoring, `${ROOT_ID}/meals`, createTempDirectory());
  expect(excludedPaths.map(({ path }) => path).sort()).toEqual(
    'cache config.local.json cookies.json data/mine.csv run.log token.json'.split(' '),
  );
  expect((await readSource(file)).skills[0].files.map(({ path }) => path)).toEqual(
    '.gitignore SKILL.md data/.gitignore keep.log mine.csv'.split(' '),
  );
});

test('a file with an ambiguous secret name is imported and versioned, but not exported', async () => {
  const ambiguousPaths = ['assets/token.json', 'examples/dev.tfvars', 'references/secrets/rotation.md'];
  const source = createTempDirectory();
  writeTree(source, {
    'meals/SKILL.md': OLD_TEXT,
    'meals/.env': 'PIN=1',
    ...Object.fromEntries(ambiguousPaths.map((path) => [`meals/${path}`, 'text'])),
  });
  const { authoring, importSource, directory } = createFixture({ 'skills/': '' });
  await importSource(source);
  const { files, excludedEntries: unversionedEntries } = listSkillDirectory(join(directory, 'skills/meals'));
  expect(files.map(({ path }) => path).sort()).toEqual(['SKILL.md', ...ambiguousPaths]);
  expect(unversionedEntries).toEqual([]);
  const { fileCount, excludedPaths } = await exportSkill(
    authoring,
    `${ROOT_ID}/meals`,
    createTempDirectory(),
  );
  expect(fileCount).toBe(1);
  expect(excludedPaths).toEqual(ambiguousPaths.map((path) => ({ path, reason: 'secret' })));
});

test('a secret stops an export until that secret is confirmed', async () => {
  const { authoring, directory } = createFixture({
    'skills/meals/SKILL.md': OLD_TEXT,
    'skills/meals/app.ini': Buffer.from('; caf\xe9\npassword = hunter2\n', 'latin1'),
  });
  const outputDirectory = createTempDirectory();
  const exportMealsSkill = (options) => exportSkill(authoring, `${ROOT_ID}/meals`, outputDirectory, options);
  await expect(exportMealsSkill()).rejects.toThrow('secrets: app.ini:2.');
  const confirmedSecrets = await findExportSecrets(authoring, `${ROOT_ID}/meals`);
  writeTree(directory, { 'skills/meals/run.py': Buffer.from('\ufeffpassword = "hunter3"', 'utf16le') });
  await expect(exportMealsSkill({ confirmedSecrets })).rejects.toThrow('secrets in run.py:1.');
  expect(readTree(outputDirectory)).toEqual({});
  expect((await exportMealsSkill({ allowSecrets: true })).fileCount).toBe(3);
});
