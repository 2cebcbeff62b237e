import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { createRawZip, UTF8_FLAG, createZip } from '../../tests/support/files/import-sources.ts';
import { selectSkills, dedupeSkills } from './import.ts';
import { directLinter } from '../lint/linter.ts';
import { buildImportPreview } from './preview.ts';
import { validatePaths } from './listing.ts';
import { readSource } from './read-source.ts';

const SKILL_TEXT = createSkillFile('meals');
const skillFileEntry = { name: 'meals/SKILL.md', content: SKILL_TEXT };
const MB = 1024 * 1024;
const GBK_MENU = 'b2cbb5a5';

const readFile = (name, bytes, options?) =>
  readSource(join(createTempDirectory({ [name]: bytes }), name), options);
const readZip = (entries, options?) => readFile('meals.zip', createRawZip(entries), options);
const getFileContents = ({ files }) =>
  Object.fromEntries(files.map(({ path, bytes }) => [path, String(Buffer.from(bytes))]));
const encodeLegacyName = (hex, directory = 'meals/') =>
  Buffer.concat([Buffer.from(directory), Buffer.from(hex, 'hex'), Buffer.from('.md')]);

describe.each([
  ['a zip', (tree) => readFile('all.zip', createZip(tree))],
  ['a directory', (tree) => readSource(createTempDirectory(tree))],
])('%s', (_kind, readTreeSource) => {
  test('finds skills in hidden directories, and groups nested skills with their parent', async () => {
    const { skills, excludedPaths } = await readTreeSource({
      '.gemini/skills/trips/SKILL.md': createSkillFile('trips'),
      'skills/.curated/meals/SKILL.md': SKILL_TEXT,
      'skills/.curated/meals/desserts/SKILL.md': createSkillFile('desserts'),
      'skills/lower/skill.md': createSkillFile('lower'),
      'node_modules/dep/SKILL.md': createSkillFile('dep'),
      'docs/a.md': 'a',
      'docs/b.md': 'b',
    });
    expect(skills.map(({ path, directoryName }) => [path, directoryName])).toEqual([
      ['.gemini/skills/trips', 'trips'],
      ['skills/.curated/meals', 'meals'],
    ]);
    expect(Object.keys(getFileContents(skills[1]))).toEqual(['SKILL.md', 'desserts/SKILL.md']);
    expect(excludedPaths).toEqual([
      { path: 'docs', reason: 'outside' },
      { path: 'node_modules', reason: 'dependency' },
      { path: 'skills/lower/skill.md', reason: 'wrong-case' },
    ]);
  });

  test('excludes and reports dependencies and secrets', async () => {
    const extraPaths = ['.env', '.env.example', '.git/hooks/post-checkout', 'env/pyvenv.cfg', 'env/lib/a.py'];
    const { skills } = await readTreeSource({
      'meals/SKILL.md': SKILL_TEXT,
      ...Object.fromEntries(extraPaths.map((path) => [`meals/${path}`, 'x'])),
    });
    expect(Object.keys(getFileContents(skills[0]))).toEqual(['.env.example', 'SKILL.md']);
    expect(skills[0].excludedPaths).toEqual([
      { path: '.env', reason: 'secret' },
      { path: '.git', reason: 'dependency' },
      { path: 'env', reason: 'dependency' },
    ]);
  });

  test('reports why a source has no skill', async () => {
    await expect(readTreeSource({ 'a.md': 'a' })).rejects.toMatchObject(matchAppError('source-empty'));
    await expect(readTreeSource({ 'meals/skill.md': SKILL_TEXT })).rejects.toMatchObject(
      matchAppError('source-wrong-case', { path: 'meals/skill.md' }),
    );
  });
});

describe('archives of other tools', () => {
  test('Finder: excludes metadata files and composes decomposed names', async () => {
    const { skills } = await readZip([
      { name: 'meals/', mode: 0o40755 },
      skillFileEntry,
      { name: 'meals/.DS_Store', content: 'x' },
      { name: 'meals/Icon\r' },
      { name: 'meals/ガイド-café-한.md'.normalize('NFD'), content: 'guide' },
      { name: 'meals/\ufa19.md', content: 'an old form' },
      { name: '__MACOSX/meals/._SKILL.md', content: 'x' },
    ]);
    expect(skills.map(getFileContents)).toEqual([
      { 'SKILL.md': SKILL_TEXT, 'ガイド-café-한.md': 'guide', '\ufa19.md': 'an old form' },
    ]);
  });

  test('PowerShell: backslashes are path separators', async () => {
    const { skills } = await readZip([
      { name: 'meals\\SKILL.md', content: SKILL_TEXT },
      { name: 'meals\\empty\\' },
      { name: 'meals\\references\\菜单.md', content: 'menu', flags: UTF8_FLAG },
    ]);
    expect(skills.map(getFileContents)).toEqual([{ 'SKILL.md': SKILL_TEXT, 'references/菜单.md': 'menu' }]);
  });

  test('a skill at the archive’s root is named after its frontmatter name, or else the archive', async () => {
    const getDirectoryName = async (text) =>
      (await readFile('My Trips.skill', createZip({ './SKILL.md': text }))).skills[0].directoryName;
    expect(await getDirectoryName(createSkillFile('../Meals / Snacks'))).toBe('meals-snacks');
    expect(await getDirectoryName('No frontmatter.')).toBe('my-trips');
  });

  test.each([
    ['flagged UTF-8', { name: 'meals/菜单.md', flags: UTF8_FLAG }, undefined],
    ['unflagged UTF-8', { name: 'meals/菜单.md' }, undefined],
    ['GBK', { name: encodeLegacyName(GBK_MENU) }, 'meals/菜单.md'],
  ])('a name in %s is decoded correctly', async (_name, entry, legacyName) => {
    const content = Buffer.from('b2cbb5a50d0a00ff', 'hex');
    const source = await readZip([skillFileEntry, { ...entry, content }]);
    expect(source.skills[0].files[1].path).toBe('菜单.md');
    expect(Buffer.from(source.skills[0].files[1].bytes)).toEqual(content);
    expect(source.legacyName).toBe(legacyName);
  });

  test('Shift JIS: the trail byte 0x5C is not a separator', async () => {
    const entries = [
      skillFileEntry,
      { name: encodeLegacyName('955c', 'meals\\'), content: '1' },
      { name: encodeLegacyName('835c'), content: '2' },
    ];
    const { skills } = await readZip(entries, { zipNames: 'shift_jis' });
    expect(getFileContents(skills[0])).toEqual({ 'SKILL.md': SKILL_TEXT, '表.md': '1', 'ソ.md': '2' });
    // With the wrong code page the names are garbled, but there are still two files in the correct directory.
    expect(Object.keys(getFileContents((await readZip(entries)).skills[0])).join()).toMatch(
      /^SKILL\.md,.\.md,.\.md$/,
    );
  });

  test('a Unicode path field needs no code page', async () => {
    const [name, unicodeName] = [encodeLegacyName('955c'), Buffer.from('meals/表.md')];
    const extra = Buffer.concat([
      Buffer.from([0x75, 0x70, unicodeName.length + 5, 0, 1, 0, 0, 0, 0]),
      unicodeName,
    ]);
    extra.writeUInt32LE(crc32(name), 5);
    const { skills, legacyName } = await readZip([skillFileEntry, { name, extra }]);
    expect([skills[0].files[1].path, legacyName]).toEqual(['表.md', undefined]);
  });
});

describe('errors name the entry', () => {
  const createNamedEntries = (...names) => names.map((name) => ({ name, content: 'x', flags: UTF8_FLAG }));
  const createEntries = (count, entry = {}) =>
    Array.from({ length: count }, (_, index) => ({
      name: `meals/f${String(index).padStart(5, '0')}`,
      ...entry,
    }));

  test.each([
    ...['../x', 'meals/../../x', 'meals\\..\\..\\x', '/etc/x', 'C:\\x', '\\\\host\\x'].map((path) => [
      'archive-path-escapes',
      path,
      createNamedEntries(path),
    ]),
    ['archive-link', 'meals/key', [{ name: 'meals/key', content: '../key', mode: 0o120777 }]],
    ['archive-encrypted', 'meals/a', [{ name: 'meals/a', content: 'x', flags: 1 }]],
    ['archive-duplicate', 'meals/a', createNamedEntries('meals/a', 'meals\\a')],
    ['transfer-names-collide', 'meals/skill.md', createNamedEntries('meals/skill.md')],
    ['transfer-names-collide', 'meals/docs/', createNamedEntries('meals/Docs/a', 'meals/docs/b')],
    ['transfer-names-collide', 'meals/a/', createNamedEntries('meals/a', 'meals/a/b')],
    ['transfer-names-collide', 'meals/é', createNamedEntries('meals/é', 'meals/e\u0301')],
    ['transfer-name-unusable', 'meals/a\0b', createNamedEntries('meals/a\0b')],
    ['transfer-name-unusable', `meals/${'菜'.repeat(90)}`, createNamedEntries(`meals/${'菜'.repeat(90)}`)],
    ['archive-names-unreadable', 'meals/\ufffd.md', [{ name: encodeLegacyName('ff') }]],
    ['source-too-large', 'meals/f00000', createEntries(1, { size: 65 * MB })],
    ['source-too-large', 'meals/f00002', createEntries(3, { size: 60 * MB })],
    ['source-too-many', 'meals/f09999', createEntries(10_000)],
    [
      'archive-entry-damaged',
      'meals/bomb',
      [{ name: 'meals/bomb', content: Buffer.alloc(70 * MB), size: 10 }],
    ],
  ])('%s: %j', async (code, path, entries) => {
    await expect(readZip([skillFileEntry, entries].flat())).rejects.toMatchObject(
      matchAppError(code, { path }),
    );
  });

  test('rejects a truncated or corrupt zip, and a file that is not a zip', async () => {
    const zip = createRawZip([skillFileEntry]);
    await expect(readFile('a.zip', zip.subarray(0, -30))).rejects.toMatchObject(
      matchAppError('archive-unreadable', { path: 'a.zip' }),
    );
    zip[60] ^= 1;
    await expect(readFile('a.zip', zip)).rejects.toMatchObject(
      matchAppError('archive-entry-damaged', { path: skillFileEntry.name }),
    );
    await expect(readFile('a.rar', 'Rar!')).rejects.toMatchObject(matchAppError('source-unsupported'));
    await expect(readFile('notes.md', '# Notes')).rejects.toMatchObject(matchAppError('source-unsupported'));
    await expect(readSource(join(createTempDirectory(), 'gone'))).rejects.toMatchObject(
      matchAppError('source-missing'),
    );
  });

  test.each(['a:stream', 'nul.txt', 'nul .txt', 'COM¹', '.git.', 'GIT~1/config'])(
    '%s is rejected on Windows only',
    (path) => {
      expect(() => validatePaths([path], 'win32')).toThrow(path);
      expect(() => validatePaths([path], 'linux')).not.toThrow();
    },
  );
});

test('symbolic links in a directory are reported and not followed', async () => {
  const outsideDirectory = createTempDirectory({ 'SKILL.md': createSkillFile('other') });
  const { skills, excludedPaths } = await readSource(
    createTempDirectory({
      'meals/SKILL.md': SKILL_TEXT,
      'meals/more': { link: outsideDirectory },
      other: { link: outsideDirectory },
    }),
  );
  expect(skills.map(getFileContents)).toEqual([{ 'SKILL.md': SKILL_TEXT }]);
  expect([...skills[0].excludedPaths, ...excludedPaths]).toEqual([
    { path: 'more', reason: 'link' },
    { path: 'other', reason: 'link' },
  ]);
});

test('a single SKILL.md with a BOM is named after its frontmatter name, and its bytes are unchanged', async () => {
  const bytes = Buffer.from(`\ufeff${createSkillFile('每周 菜单').replaceAll('\n', '\r\n')}`, 'utf16le');
  for (const name of ['SKILL.md', 'SKILL (1).md'])
    expect((await readFile(name, bytes)).skills).toMatchObject([
      { directoryName: '每周-菜单', files: [{ path: 'SKILL.md', bytes }] },
    ]);
  await expect(readFile('SKILL.md', Buffer.from(GBK_MENU, 'hex'))).rejects.toMatchObject(
    matchAppError('text-encoding'),
  );
});

test('the preview lists each skill’s scripts, hosts, allowed tools and findings', async () => {
  const source = await readZip([
    {
      ...skillFileEntry,
      content:
        '---\nname: meals\ndescription: Use for this: meals.\nallowed-tools:\n  - Read\n  - Bash(git:*)\n---\nSee https://Example.com.\n',
    },
    { name: 'meals/get.py', content: 'get("https://example.com:x@api.example.org:8080/v1")' },
    { name: 'meals/run', content: '#!/bin/sh' },
    { name: 'old/SKILL.md', content: Buffer.from(GBK_MENU, 'hex') },
  ]);
  const [mealsSkill, gbkSkill] = (await buildImportPreview(source, directLinter)).skills;
  expect(mealsSkill).toMatchObject({
    scripts: ['get.py', 'run'],
    hosts: ['api.example.org', 'example.com'],
    allowedTools: ['Read, Bash(git:*)'],
  });
  expect(mealsSkill.findings).toContainEqual(expect.objectContaining({ file: 'SKILL.md', line: 3 }));
  expect(gbkSkill.findings).toMatchObject([{ severity: 'error', message: { code: 'text-encoding' } }]);
});

test('identical copies are deduplicated, and differing copies require a selection', async () => {
  const { skills } = await readFile(
    'a.zip',
    createZip({
      'a/meals/SKILL.md': SKILL_TEXT,
      'b/meals/SKILL.md': SKILL_TEXT,
      'c/Meals/SKILL.md': 'Other',
    }),
  );
  expect(dedupeSkills(selectSkills(skills, ['a/meals', 'b/meals/']))).toEqual([skills[0]]);
  expect(() => dedupeSkills(selectSkills(skills, ['meals']))).toThrow('a/meals and c/Meals differ');
  expect(() => selectSkills(skills, ['trips'])).toThrow('no skill called trips');
});
