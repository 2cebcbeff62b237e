import { existsSync, lstatSync, readdirSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSkillFile, writeTree } from '../../tests/support/files/tree.ts';
import { readTreeWithLinks } from '../../tests/support/services/history.ts';
import { getErrorCode, createTempWorkbench } from '../../tests/support/services/workbench.ts';
import { createEntry, deleteEntry, moveEntry } from './entries.ts';
import { listDraftIds } from './file-editing.ts';
import { moveSkill } from './move.ts';
import { listRemovedSkills, removeSkill, restoreSkill } from './remove.ts';

const SKILL_ID = 'workspace/skills/meals';

function createFixture() {
  const fixture = createTempWorkbench({
    'skills/meals/SKILL.md': createSkillFile('meals'),
    'skills/meals/notes.md': 'Notes',
    'skills/meals/desserts/SKILL.md': createSkillFile('desserts'),
    'skills/meals/desserts/.DS_Store': '',
    'skills/meals/config/.env': 'KEY=1',
    'skills/meals/out': { link: '../trips' },
    'skills/meals/gone': { link: '../../nowhere' },
    'skills/trips/SKILL.md': createSkillFile('trips'),
  });
  const { authoring } = fixture;
  return {
    ...fixture,
    skillDirectory: fixture.getPath('skills/meals'),
    listPaths: () => readdirSync(fixture.getPath(''), { recursive: true, encoding: 'utf8' }).toSorted(),
    createInSkill: (name, kind = 'file') => createEntry(authoring, `${SKILL_ID}/${name}`, kind),
    moveInSkill: (from, to) => moveEntry(authoring, `${SKILL_ID}/${from}`, `${SKILL_ID}/${to}`),
    deleteFromSkill: (name) => deleteEntry(authoring, `${SKILL_ID}/${name}`),
  };
}

test('creates files, directories and nested skills, with missing parent directories', async () => {
  const { createInSkill, readText, getPath, skills, history, skillDirectory } = createFixture();
  await createInSkill('refs/菜单.md');
  await createInSkill('assets', 'directory');
  const id = await createInSkill('soups', 'skill');
  expect(readText('skills/meals/refs/菜单.md')).toBe('');
  expect(readdirSync(getPath('skills/meals/assets'))).toEqual([]);
  expect(await skills.openDocument(id)).toMatchObject({ type: 'skill', name: 'soups', topLevelId: SKILL_ID });
  expect(history.listVersions(skillDirectory)).toHaveLength(3);
});

test.each([
  ['notes.md', 'entry-exists'],
  ['NOTES.md', 'entry-exists'],
  ['gone', 'entry-exists'],
  ['notes.md/x', 'entry-below-file'],
  ['../trips/x.md', 'entry-outside'],
  ['out/x.md', 'skill-link-leaves'],
  ['gone/x.md', 'link-dangling'],
  ['aux.md', 'entry-name-reserved'],
  ['COM1/x.md', 'entry-name-reserved'],
  ['what?.md', 'entry-name-character'],
  ['x.', 'entry-name-ending'],
  ['.git/config', 'entry-name-ignored'],
  ['菜'.repeat(90), 'entry-name-long'],
])('nothing is created at, or moved to, %s', async (name, code) => {
  const { createInSkill, moveInSkill, listPaths } = createFixture();
  const initialPaths = listPaths();
  expect(await getErrorCode(createInSkill(name))).toBe(code);
  expect(await getErrorCode(moveInSkill('config', name))).toBe(code);
  expect(listPaths()).toEqual(initialPaths);
});

test('supports a case-only rename, and a move updates drafts and a nested skill’s name', async () => {
  const { moveInSkill, skillDirectory, getPath, readText, store } = createFixture();
  await moveInSkill('notes.md', 'Notes.md');
  expect(readdirSync(skillDirectory)).toContain('Notes.md');
  const draft = { text: 'Unsaved', baseText: '', baseDigest: null };
  store.drafts.save({ ...draft, path: getPath('skills/meals/desserts/SKILL.md') });
  await moveInSkill('desserts', 'courses/sweets');
  expect(readText('skills/meals/courses/sweets/SKILL.md')).toContain('name: sweets\n');
  expect(store.drafts.get(getPath('skills/meals/courses/sweets/SKILL.md'))).toMatchObject(draft);
  expect(await getErrorCode(moveInSkill('courses', 'courses/sweets/x'))).toBe('entry-into-itself');
});

test('renaming a symbolic link leaves its target unchanged', async () => {
  const { moveInSkill, getPath } = createFixture();
  await moveInSkill('out', 'away');
  expect(readlinkSync(getPath('skills/meals/away'))).toContain('trips');
  expect(existsSync(getPath('skills/trips/SKILL.md'))).toBe(true);
});

test.each(['desserts', 'config', 'config/.env', 'out'])(
  '“%s” is deleted, and restored intact',
  async (name) => {
    const { authoring, deleteFromSkill, skillDirectory } = createFixture();
    const initialTree = readTreeWithLinks(skillDirectory);
    const backupId = await deleteFromSkill(name);
    expect(lstatSync(join(skillDirectory, name), { throwIfNoEntry: false })).toBeUndefined();
    expect(listRemovedSkills(authoring)).toMatchObject([{ id: `${SKILL_ID}/${name}`, backupId }]);
    await restoreSkill(authoring, backupId);
    expect(readTreeWithLinks(skillDirectory)).toEqual(initialTree);
  },
);

test('a new file doesn’t inherit a deleted file’s draft, and undoing the deletion doesn’t overwrite it', async () => {
  const { authoring, createInSkill, deleteFromSkill, getPath, store, readText } = createFixture();
  const notesPath = getPath('skills/meals/notes.md');
  const saveDraft = (draftText: string) =>
    store.drafts.save({ path: notesPath, text: draftText, baseText: '', baseDigest: null });
  saveDraft('Old draft');
  const backupId = await deleteFromSkill('notes.md');
  await createInSkill('notes.md');
  expect(store.drafts.get(notesPath)).toBeUndefined();
  expect(listDraftIds(authoring, SKILL_ID)).toEqual([]);
  writeFileSync(notesPath, 'New notes');
  saveDraft('New draft');
  const readState = () => [readText('skills/meals/notes.md'), store.drafts.get(notesPath)?.text];

  expect(await getErrorCode(restoreSkill(authoring, backupId))).toBe('install-name-taken');
  expect(readState()).toEqual(['New notes', 'New draft']);
  const { replacedBackupId } = await restoreSkill(authoring, backupId, { replace: true });
  expect(readState()).toEqual(['Notes', 'Old draft']);
  await restoreSkill(authoring, replacedBackupId, { replace: true });
  expect(readState()).toEqual(['New notes', 'New draft']);
});

test('a deleted entry follows its skill’s rename, and is not offered to a new skill of the same name', async () => {
  const { authoring, deleteFromSkill, getPath, readText } = createFixture();
  const backupId = await deleteFromSkill('notes.md');
  const removal = await removeSkill(authoring, await moveSkill(authoring, SKILL_ID, { name: 'menus' }));
  writeTree(getPath('skills'), { 'menus/SKILL.md': createSkillFile('menus') });
  expect(await getErrorCode(restoreSkill(authoring, backupId))).toBe('copy-gone');
  await restoreSkill(authoring, removal.backupId, { replace: true });
  await restoreSkill(authoring, backupId);
  expect(readText('skills/menus/notes.md')).toBe('Notes');
});

test('the error for a dangling link names the link and its target', async () => {
  await expect(createFixture().createInSkill('gone/x.md')).rejects.toThrow(
    `Symbolic link gone points to ${join('../../nowhere')}, which does not exist.`,
  );
});

test.each([
  ['SKILL.md', 'entry-skill-file'],
  ['', 'entry-is-skill'],
  ['absent.md', 'entry-missing'],
])('“%s” is not deleted', async (name, code) => {
  const { deleteFromSkill, listPaths } = createFixture();
  const initialPaths = listPaths();
  expect(await getErrorCode(deleteFromSkill(name))).toBe(code);
  expect(listPaths()).toEqual(initialPaths);
});

test('rejects a move into another skill, and a change to a built-in skill', async () => {
  const { authoring } = createFixture();
  expect(
    await getErrorCode(moveEntry(authoring, `${SKILL_ID}/notes.md`, 'workspace/skills/trips/notes.md')),
  ).toBe('entry-outside');
  expect(await getErrorCode(createEntry(authoring, 'builtin/skill-authoring/x.md', 'file'))).toBe(
    'skill-read-only',
  );
});

test('a whole-directory skill cannot modify the skills and repos below it', async () => {
  const { authoring, getPath } = createTempWorkbench({
    'SKILL.md': createSkillFile('whole'),
    'plugins/p/skills/a/SKILL.md': createSkillFile('a'),
    'vendor/readme.md': '',
    'api/.git/': '',
  });
  for (const name of ['plugins', 'plugins/p/skills', 'api']) {
    expect(await getErrorCode(deleteEntry(authoring, `workspace/${name}`))).toBe('entry-outside');
    expect(await getErrorCode(moveEntry(authoring, `workspace/${name}`, 'workspace/x'))).toBe(
      'entry-outside',
    );
  }
  await deleteEntry(authoring, 'workspace/vendor');
  expect(existsSync(getPath('vendor'))).toBe(false);
});
