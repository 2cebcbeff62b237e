import {
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createSkillFile, removeDirectory, writeTree } from '../../tests/support/files/tree.ts';
import {
  createSkillFiles,
  failCalls,
  prefixTree,
  readTreeWithLinks,
} from '../../tests/support/services/history.ts';
import {
  EMPTY_STATE,
  readSkillState,
  writeSkillState,
  WRITTEN_STATE,
} from '../../tests/support/services/skill-state.ts';
import { createTempDirectory, createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { createTempWorkbench, getErrorCode } from '../../tests/support/services/workbench.ts';
import { openWorkbench } from '../services/workbench.ts';
import { openDatabase } from '../store/database.ts';
import { migrations } from '../store/migrations/registry.ts';
import { DATABASE_FILE } from '../store/store.ts';
import { createSkill } from './create.ts';
import { findIdByPath, openFile, saveFile } from './file-editing.ts';
import { copySkill, moveSkill } from './move.ts';
import { getLatestBackup, removeSkill, restoreSkill } from './remove.ts';

const ROOT_ID = 'workspace/skills';
const [MEALS_ID, TRIPS_ID, MENUS_ID] = ['meals', 'trips', 'menus'].map((name) => `${ROOT_ID}/${name}`);
const MEALS_FILES = { 'SKILL.md': createSkillFile('meals'), 'notes.md': 'Notes' };
const TREE = {
  ...prefixTree('skills/meals', MEALS_FILES),
  'skills/trips/SKILL.md': createSkillFile('trips'),
};

async function createFixture(tree = TREE) {
  const fixture = createTempWorkbench(tree);
  await writeSkillState(fixture.authoring, MEALS_ID);
  return { ...fixture, readState: (id: string) => readSkillState(fixture.authoring, id) };
}

const createMealsSkill = (authoring) =>
  createSkill(authoring, { name: 'meals', rootId: ROOT_ID, template: 'minimal', description: '' });
const importMealsSkill = (authoring, options?) =>
  authoring.installSkills(
    join(authoring.workspace.path, 'skills'),
    [
      {
        directoryName: 'meals',
        files: createSkillFiles({ 'SKILL.md': createSkillFile('meals', 'Imported.') }),
      },
    ],
    options,
  );

describe('a skill at the path of an earlier one', () => {
  test.for([
    ['created', createMealsSkill],
    ['imported', importMealsSkill],
    ['copied', (authoring) => copySkill(authoring, TRIPS_ID, { name: 'meals' })],
    ['renamed', (authoring) => moveSkill(authoring, TRIPS_ID, { name: 'meals' })],
    ['written externally', (authoring) => writeTree(authoring.workspace.path, TREE)],
  ] as const)(
    'inherits nothing if it is %s, and the removed skill is restored with its own state',
    async ([, addSkill]) => {
      const { authoring, readState } = await createFixture();
      const { backupId } = await removeSkill(authoring, MEALS_ID);
      await addSkill(authoring);
      expect(await readState(MEALS_ID)).toEqual(EMPTY_STATE);
      const { replacedBackupId } = await restoreSkill(authoring, backupId, { replace: true });
      expect(await readState(MEALS_ID)).toEqual(WRITTEN_STATE);
      await restoreSkill(authoring, replacedBackupId, { replace: true });
      expect(await readState(MEALS_ID)).toEqual(EMPTY_STATE);
    },
  );

  test('inherits nothing from an externally deleted skill, whose draft stays listed', async () => {
    const { authoring, store, getPath, readState } = await createFixture();
    removeDirectory(getPath('skills/meals'));
    await createMealsSkill(authoring);
    expect(await readState(MEALS_ID)).toEqual(EMPTY_STATE);
    const [{ path: draftPath }] = store.drafts.list();
    expect(store.drafts.get(draftPath).text).toBe('Unsaved');
    expect(await findIdByPath(authoring, draftPath)).toBeUndefined();
  });

  test('is the same skill after a git checkout, an import that replaces it, and the undo of that import', async () => {
    const { authoring, getPath, readState, skills } = await createFixture();
    removeDirectory(getPath('skills/meals'));
    await skills.getLibrary();
    writeTree(getPath(''), TREE);
    expect(await readState(MEALS_ID)).toEqual(WRITTEN_STATE);
    await importMealsSkill(authoring, { replace: true });
    expect(await readState(MEALS_ID)).toEqual(WRITTEN_STATE);
    await restoreSkill(authoring, getLatestBackup(authoring, MEALS_ID).id, { replace: true });
    expect(await readState(MEALS_ID)).toEqual(WRITTEN_STATE);
  });
});

test('a scan assigns no skill key', async () => {
  const { skills, store, getPath } = createTempWorkbench(TREE);
  await skills.getLibrary();
  expect(store.skills.findKey(getPath('skills/meals'))).toBeUndefined();
});

test('a rename keeps the key, and the state follows it in every workspace', async () => {
  const { authoring, workbench, store, getPath, readState } = await createFixture();
  const innerAuthoring = workbench.getAuthoring(workbench.workspaces.findOrCreate(getPath('skills')).id);
  const key = store.skills.findKey(getPath('skills/meals'));
  await moveSkill(innerAuthoring, 'workspace/meals', { name: 'menus' });
  await createMealsSkill(authoring);
  expect(store.skills.findKey(getPath('skills/menus'))).toBe(key);
  expect([await readState(MENUS_ID), await readState(MEALS_ID)]).toEqual([WRITTEN_STATE, EMPTY_STATE]);
});

test('a linked skill keeps its state when the link is renamed, and stays disabled when it is retargeted', async () => {
  const { authoring, locations, findSkill } = createTempWorkbench(
    {},
    {
      ...prefixTree('v1', MEALS_FILES),
      ...prefixTree('v2', MEALS_FILES),
      '.agents/skills/a': { link: '../../v1' },
    },
  );
  await writeSkillState(authoring, 'user/agents/a');
  const id = await moveSkill(authoring, 'user/agents/a', { name: 'b' });
  expect(await readSkillState(authoring, id)).toEqual(WRITTEN_STATE);
  await authoring.skills.setEnablement('skill', [id], false);
  unlinkSync(join(locations.agentSkills, 'b'));
  symlinkSync(join(locations.home, 'v2'), join(locations.agentSkills, 'b'), 'junction');
  expect(await findSkill(id)).toMatchObject({ switchedOn: false });
});

test('the state follows a moved workspace, and merges with the records at its new path', async () => {
  const { workbench, workspace, store } = await createFixture();
  const movedPath = join(createTempDirectory(), 'moved');
  renameSync(workspace.path, movedPath);
  const result = {
    digest: 'abc',
    kind: 'trigger',
    model: 'small',
    at: 2,
    result: { score: { passed: 1, failed: 0, errors: 0 } },
  } as const;
  store.evalResults.add(join(movedPath, 'skills', 'meals'), result);
  await workbench.workspaces.relocate(workspace.id, movedPath);
  expect(await readSkillState(workbench.getAuthoring(workspace.id), MEALS_ID)).toEqual({
    ...WRITTEN_STATE,
    resultCount: 2,
  });
});

test.for(['SKILL.md', 'the database'])('a rename that fails at %s changes nothing', async (step) => {
  const { authoring, workbench, store, getPath, readState } = await createFixture();
  const onMutation = vi.fn<() => void>();
  workbench.onSkillMutation(onMutation);
  if (step === 'SKILL.md') failCalls('renameSync', 'EIO', (from) => basename(from) === 'new');
  else
    vi.spyOn(store.skills, 'move').mockImplementation(() => {
      throw new Error('SQLITE_IOERR');
    });
  expect(await getErrorCode(moveSkill(authoring, MEALS_ID, { name: 'menus' }))).toBe('change-failed');
  expect(readTreeWithLinks(getPath(''))).toEqual(TREE);
  expect(await readState(MEALS_ID)).toEqual(WRITTEN_STATE);
  expect(onMutation).not.toHaveBeenCalled();
});

test('a rename applies the new name to the draft of SKILL.md, which can then be saved', async () => {
  const { authoring, store, readText } = createTempWorkbench(TREE);
  const { path, disk } = openFile(authoring, `${MEALS_ID}/SKILL.md`);
  store.drafts.save({ path, text: `${disk.text}More`, baseText: disk.text, baseDigest: disk.digest });
  const id = `${await moveSkill(authoring, MEALS_ID, { name: 'menus' })}/SKILL.md`;
  saveFile(authoring, { id, ...openFile(authoring, id).draft });
  expect(readText('skills/menus/SKILL.md')).toBe(`${disk.text.replace('name: meals', 'name: menus')}More`);
});

test('restoring a version from before a rename keeps the new name, but restores a name that was only edited', async () => {
  const { authoring, history, getPath, readText } = createTempWorkbench(TREE);
  const saveVersion = (directory: string, name: string, body: string) => {
    writeFileSync(getPath(`skills/${directory}/SKILL.md`), createSkillFile(name, 'Plans.', body));
    return history.recordVersion(getPath(`skills/${directory}`), 'save');
  };
  const customVersion = saveVersion('meals', 'Custom', 'First');
  const mealsVersion = saveVersion('meals', 'meals', 'Second');
  await moveSkill(authoring, await moveSkill(authoring, MEALS_ID, { name: 'dishes' }), { name: 'menus' });
  saveVersion('menus', 'menus', 'Third');
  history.restoreVersion(getPath('skills/menus'), mealsVersion);
  expect(readText('skills/menus/SKILL.md')).toBe(createSkillFile('menus', 'Plans.', 'Second'));
  history.restoreVersion(getPath('skills/menus'), customVersion, 'SKILL.md');
  expect(readText('skills/menus/SKILL.md')).toBe(createSkillFile('Custom', 'Plans.', 'First'));
});

test.for(['My_Skill', 'v1.2 (old)'])('renaming %s to its own name changes nothing', async (name) => {
  const tree = { [`skills/${name}/SKILL.md`]: createSkillFile(name) };
  const { authoring, getPath } = createTempWorkbench(tree);
  expect(await moveSkill(authoring, `${ROOT_ID}/${name}`, { name })).toBe(`${ROOT_ID}/${name}`);
  expect(readTreeWithLinks(getPath(''))).toEqual(tree);
});

// Other systems reject names that are not valid Unicode.
test.runIf(process.platform === 'linux')('a skill with GBK file names is removed and restored', async () => {
  const { authoring, getPath } = createTempWorkbench(TREE);
  const gbkName = Buffer.from([0xb2, 0xcb, 0xb5, 0xa5]);
  const directory = Buffer.concat([Buffer.from(`${getPath('skills/meals')}/`), gbkName]);
  const file = Buffer.concat([directory, Buffer.from('/'), gbkName]);
  mkdirSync(directory);
  writeFileSync(file, 'Menu');
  await restoreSkill(authoring, (await removeSkill(authoring, MEALS_ID)).backupId);
  expect(readFileSync(file, 'utf8')).toBe('Menu');
  expect(readdirSync(join(authoring.locations.data, 'kept'))).toEqual([]);
});

test('rows of schema 5 attach to keys, including those of a skill that was removed under that schema', async () => {
  const { locations: defaultLocations, workspace } = createTempWorkspace(TREE);
  const data = createTempDirectory(prefixTree('kept/1/meals', MEALS_FILES));
  const mealsDirectory = join(workspace.path, 'skills', 'meals');
  removeDirectory(mealsDirectory);
  const db = openDatabase(join(data, DATABASE_FILE), migrations.slice(0, 5));
  const values = {
    workspace: workspace.path,
    meals: mealsDirectory,
    notes: join(mealsDirectory, 'notes.md'),
  };
  for (const sql of [
    'INSERT INTO workspaces (id, path) VALUES (1, @workspace)',
    `INSERT INTO switches VALUES (1, 'skill', '${MEALS_ID}', 0), (1, 'skill', 'folder:skills/meals', 0),
       (1, 'pin', '${MEALS_ID}', 1), (1, 'skill', 'folder:skills/trips', 0)`,
    "INSERT INTO versions VALUES (1, @meals, 'abc', 'save', 1, 0, '[]', '{}')",
    "INSERT INTO eval_results VALUES (1, @meals, 'abc', 'trigger', 'small', 1, '{}')",
    "INSERT INTO drafts VALUES (@notes, 'Unsaved', '', NULL, 1)",
    "INSERT INTO kept_copies VALUES ('1', @meals, 'removed', NULL, 1, 1)",
    "INSERT INTO chats (id, workspace_id, title, updated_at) VALUES ('chat', 1, '', 1)",
    `INSERT INTO skill_uses VALUES ('chat', 0, 1, '${MEALS_ID}', 7, 1)`,
  ])
    db.prepare(sql).run(values);
  db.close();

  const workbench = openWorkbench({ ...defaultLocations, data });
  onTestFinished(workbench.close);
  const authoring = workbench.getAuthoring(1);
  expect(await readSkillState(authoring, TRIPS_ID)).toEqual({ ...EMPTY_STATE, switchedOn: false });
  await createMealsSkill(authoring);
  expect(await readSkillState(authoring, MEALS_ID)).toEqual(EMPTY_STATE);
  await restoreSkill(authoring, '1', { replace: true });
  expect(await readSkillState(authoring, MEALS_ID)).toEqual(WRITTEN_STATE);
});
