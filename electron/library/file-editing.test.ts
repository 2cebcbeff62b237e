import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  lstatSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createSymlink } from '../../tests/support/files/prerequisites.ts';
import type { Tree } from '../../tests/support/files/tree.ts';
import { createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { openWorkbench } from '../services/workbench.ts';
import { findIdByPath, openFile, saveFile } from './file-editing.ts';

const SKILL_ID = 'workspace/skills/meals';
const NOTES_ID = `${SKILL_ID}/notes.md`;

function createFixture(notes: Tree[string] = 'one\n') {
  const { workspace, locations } = createTempWorkspace({
    'skills/meals/SKILL.md': '---\nname: meals\n---\n',
    'skills/meals/notes.md': notes,
  });
  const workbench = openWorkbench(locations);
  onTestFinished(workbench.close);
  const authoring = workbench.getAuthoring(workspace.id);
  const getPath = (name = 'notes.md') => join(workspace.path, 'skills/meals', name);
  function editFile(transformText: (text: string) => string, id = NOTES_ID) {
    const { disk } = openFile(authoring, id);
    return saveFile(authoring, {
      id,
      text: transformText(disk?.text ?? ''),
      baseDigest: disk?.digest ?? null,
    });
  }
  return { authoring, getPath, editFile };
}

test.each<[string, (text: string) => Buffer]>([
  ['LF', (text) => Buffer.from(text)],
  ['CRLF', (text) => Buffer.from(text.replaceAll('\n', '\r\n'))],
  ['mixed line ends', (text) => Buffer.from(text.replace('one\n', 'one\r\n'))],
  ['CR CR LF', (text) => Buffer.from(text.replaceAll('\n', '\r\r\n'))],
  ['one CR CR LF', (text) => Buffer.from(text.replace('one\n', 'one\r\r\n'))],
  ['a BOM', (text) => Buffer.from(`\uFEFF${text}`)],
  ['UTF-16 LE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['UTF-16 BE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
])('a file with %s opens as normalized text, and is saved in its original format', (_name, encodeText) => {
  const { authoring, getPath, editFile } = createFixture(encodeText('one\n菜单\nthree\n'));
  expect(openFile(authoring, NOTES_ID).disk?.text).toBe('one\n菜单\nthree\n');
  editFile((text) => text.replace('three', 'three\nfour'));
  expect(readFileSync(getPath())).toEqual(encodeText('one\n菜单\nthree\nfour\n'));
});

// Windows has no POSIX modes.
test.skipIf(process.platform === 'win32')(
  'a save preserves the mode and a symbolic link, and records versions',
  () => {
    const { authoring, getPath, editFile } = createFixture();
    chmodSync(getPath(), 0o751);
    createSymlink('notes.md', getPath('link.md'));
    editFile(() => 'two\n', `${SKILL_ID}/link.md`);
    expect(lstatSync(getPath('link.md')).isSymbolicLink()).toBe(true);
    expect(readFileSync(getPath(), 'utf8')).toBe('two\n');
    expect(statSync(getPath()).mode & 0o777).toBe(0o751);
    expect(authoring.history.listVersions(getPath('.')).map(({ reason }) => reason)).toEqual([
      'save',
      'outside',
    ]);
  },
);

test('a save is rejected if the file was modified, deleted or created since it was opened', () => {
  const { authoring, getPath, editFile } = createFixture();
  const staleSave = {
    id: NOTES_ID,
    text: 'mine',
    baseDigest: openFile(authoring, NOTES_ID).disk?.digest ?? null,
  };
  editFile(() => 'theirs');
  expect(() => saveFile(authoring, staleSave)).toThrow('changed on disk');
  expect(() => saveFile(authoring, { ...staleSave, baseDigest: null })).toThrow('changed on disk');
  expect(readFileSync(getPath(), 'utf8')).toBe('theirs');
  rmSync(getPath());
  expect(() => saveFile(authoring, staleSave)).toThrow('changed on disk');
});

test('rejects a save to a built-in skill, outside a skill, or above the size limit', () => {
  const { editFile } = createFixture();
  expect(() => editFile(() => 'x', 'builtin/skill-authoring/SKILL.md')).toThrow(/read-only/);
  expect(() => editFile(() => 'x', `${SKILL_ID}/../../x.md`)).toThrow(/skill/);
  expect(() => editFile(() => 'x'.repeat(3e6), `${SKILL_ID}/SKILL.md`)).toThrow(/2 MB/);
});

const createSaveScript = (filePath: string, setupCode = '') => `
  import fs from 'node:fs';
  ${setupCode};
  const { writeFileAtomically } = await import(${JSON.stringify(new URL('../platform/save-file.ts', import.meta.url).href)});
  writeFileAtomically(${JSON.stringify(filePath)}, Buffer.alloc(100_000, 'x'));`;

// Windows has no `ulimit`.
test.skipIf(process.platform === 'win32')('a full disk during a save leaves the original file intact', () => {
  const { getPath } = createFixture();
  const limitedCommand = 'ulimit -f 16 && exec "$0" --input-type=module -e "$1"';
  const { stderr } = spawnSync('sh', ['-c', limitedCommand, process.execPath, createSaveScript(getPath())], {
    encoding: 'utf8',
  });
  expect(readFileSync(getPath(), 'utf8')).toBe('one\n');
  expect(stderr).toContain('could not be written (EFBIG)');
});

test('a save installs no signal handler', () => {
  const { getPath } = createFixture();
  const script = createSaveScript(getPath(), `process.on('newListener', (name) => console.log(name))`);
  const { stdout, status } = spawnSync(process.execPath, ['--input-type=module', '-e', script]);
  expect(status).toBe(0);
  expect(String(stdout)).not.toMatch(/SIG(?:INT|TERM)/);
});

test('a failed rename leaves the original file and no temporary file', () => {
  const { getPath } = createFixture();
  const failRename = `fs.renameSync = () => { throw Object.assign(new Error(), { code: 'EIO' }) }`;
  const { stderr } = spawnSync(process.execPath, [
    '--input-type=module',
    '-e',
    createSaveScript(getPath(), failRename),
  ]);
  expect(String(stderr)).toContain('could not be written (EIO)');
  expect(readFileSync(getPath(), 'utf8')).toBe('one\n');
  expect(readdirSync(getPath('.')).toSorted()).toEqual(['SKILL.md', 'notes.md']);
});

test.each(['fsyncSync', 'renameSync'])(
  'a crash in %s leaves the original file intact',
  async (functionName) => {
    const { authoring, getPath } = createFixture();
    const script = createSaveScript(
      getPath(),
      `fs.${functionName} = () => process.kill(process.pid, 'SIGKILL')`,
    );
    spawnSync(process.execPath, ['--input-type=module', '-e', script]);
    expect(readdirSync(getPath('.'))).toHaveLength(3);
    expect(readFileSync(getPath(), 'utf8')).toBe('one\n');
    expect((await authoring.skills.openDocument(SKILL_ID)).entries).toHaveLength(2);
  },
);

test('a draft moves with its directory, and has an id while its skill exists', async () => {
  const { authoring, getPath } = createFixture();
  const { store } = authoring;
  for (const name of ['a/x.md', 'ab/x.md'])
    store.drafts.save({ path: getPath(name), text: name, baseText: '', baseDigest: null });
  store.skills.move(getPath('a'), getPath('c'));
  expect(openFile(authoring, `${SKILL_ID}/c/x.md`).draft?.text).toBe('a/x.md');
  expect(openFile(authoring, `${SKILL_ID}/ab/x.md`).draft?.text).toBe('ab/x.md');
  expect(await findIdByPath(authoring, getPath('c/x.md'))).toBe(`${SKILL_ID}/c/x.md`);
  rmSync(getPath('.'), { recursive: true });
  expect(await findIdByPath(authoring, getPath('c/x.md'))).toBeUndefined();
});

test.for([
  ['one file of 70 MB', [70], 'data-0.bin'],
  ['files of 150 MB in total', [50, 50, 50], 'data-2.bin'],
] as const)(
  'a save in a skill with %s succeeds, and reports that no version was recorded',
  ([, sizesMb, expectedPath]) => {
    const { authoring, getPath, editFile } = createFixture();
    for (const [index, sizeMb] of sizesMb.entries()) {
      writeFileSync(getPath(`data-${index}.bin`), '');
      truncateSync(getPath(`data-${index}.bin`), sizeMb * 1024 * 1024);
    }
    expect(editFile(() => 'two\n').versionWarning).toMatchObject({
      code: 'save-unversioned',
      params: { path: expectedPath },
    });
    expect(readFileSync(getPath(), 'utf8')).toBe('two\n');
    expect(authoring.history.listVersions(authoring.locateId(NOTES_ID).directory)).toEqual([]);
  },
);
