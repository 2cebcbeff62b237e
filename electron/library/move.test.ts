import * as fs from 'node:fs';
import * as fsPromises from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { getErrorCode, createTempWorkbench } from '../../tests/support/services/workbench.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { copySkill, moveSkill } from './move.ts';

vi.mock('node:fs', async (importOriginal) => ({ ...(await importOriginal()) }));
vi.mock('node:fs/promises', async (importOriginal) => ({ ...(await importOriginal()) }));
afterEach(() => vi.restoreAllMocks());

const SKILL_ID = 'workspace/skills/meals';
const INITIAL_TREE = {
  'skills/meals/SKILL.md': createSkillFile('meals'),
  'skills/meals/run.sh': '#!/bin/sh\n',
  'skills/meals/.env': 'KEY=1',
  'skills/meals/.git/HEAD': 'main',
  'skills/meals/empty/': '',
  'skills/meals/again.sh': { link: 'run.sh' },
  'skills/trips/SKILL.md': createSkillFile('Holidays'),
};
const listPaths = (directory) => fs.readdirSync(directory, { recursive: true, encoding: 'utf8' }).toSorted();

test('a rename updates the name, and moves enablement, versions and drafts', async () => {
  const { authoring, skills, findSkill, history, store, getPath } = createTempWorkbench(INITIAL_TREE);
  await skills.setEnablement('skill', [SKILL_ID], false);
  store.drafts.save({
    path: getPath('skills/meals/run.sh'),
    text: 'Unsaved',
    baseText: '',
    baseDigest: null,
  });
  const id = await moveSkill(authoring, SKILL_ID, { name: 'Weekly menu' });
  expect(await findSkill(id)).toMatchObject({
    id: 'workspace/skills/weekly-menu',
    name: 'weekly-menu',
    switchedOn: false,
  });
  expect(history.listVersions(getPath('skills/weekly-menu'))).toHaveLength(2);
  expect(store.drafts.get(getPath('skills/weekly-menu/run.sh'))?.text).toBe('Unsaved');

  const otherId = await moveSkill(authoring, 'workspace/skills/trips', { name: 'meals' });
  expect(await findSkill(otherId)).toMatchObject({ name: 'Holidays', switchedOn: true });
});

test('a rename moves the pin, and a later skill with the old name doesn’t inherit it', async () => {
  const { authoring, skills } = createTempWorkbench(INITIAL_TREE);
  await skills.setEnablement('pin', [SKILL_ID], true);
  const id = await moveSkill(authoring, SKILL_ID, { name: 'menu' });
  await moveSkill(authoring, 'workspace/skills/trips', { name: 'meals' });
  expect((await skills.getLibrary()).skills.filter(({ pinned }) => pinned)).toMatchObject([{ id }]);
});

test('a case-only rename changes only the name in SKILL.md', async () => {
  const encodeSkillFile = (name) =>
    Buffer.from(`\uFEFF---\r\n# mine\r\nname: ${name}\r\nx: 1\r\n---\r\nMeals\r\n`, 'utf16le');
  const { authoring, getPath } = createTempWorkbench({ 'skills/Meals/SKILL.md': encodeSkillFile('Meals') });
  await moveSkill(authoring, 'workspace/skills/Meals', { name: 'meals' });
  expect(fs.readdirSync(getPath('skills'))).toEqual(['meals']);
  expect(fs.readFileSync(getPath('skills/meals/SKILL.md'))).toEqual(encodeSkillFile('meals'));
});

test('a renamed user skill stays disabled in another workspace', async () => {
  const { authoring, workbench } = createTempWorkbench(
    {},
    { '.agents/skills/a/SKILL.md': createSkillFile('a') },
  );
  const otherCatalog = workbench.getSkillCatalog(workbench.workspaces.findOrCreate(createTempDirectory()).id);
  await otherCatalog.setEnablement('skill', ['user/agents/a'], false);
  await moveSkill(authoring, 'user/agents/a', { name: 'b' });
  expect((await otherCatalog.getLibrary()).skills.at(-1)).toMatchObject({
    id: 'user/agents/b',
    switchedOn: false,
  });
});

test.each([
  [SKILL_ID, { name: 'TRIPS' }, 'entry-exists'],
  [SKILL_ID, { rootId: 'builtin' }, 'skill-read-only'],
  [SKILL_ID, { rootId: 'workspace' }, 'move-makes-repo'],
  [`${SKILL_ID}/empty`, { name: 'x' }, 'skill-not-top-level'],
  ['builtin/skill-authoring', { rootId: 'user/agents' }, 'skill-read-only'],
  ['workspace', { rootId: 'user/agents' }, 'skill-whole-folder'],
])('%s is not moved to %o', async (id, destination, code) => {
  const { authoring, getPath } = createTempWorkbench({
    ...INITIAL_TREE,
    'SKILL.md': createSkillFile('whole'),
  });
  const initialPaths = listPaths(getPath(''));
  expect(await getErrorCode(moveSkill(authoring, id, destination))).toBe(code);
  expect(listPaths(getPath(''))).toEqual(initialPaths);
});

test('a copy reports its excluded paths', async () => {
  const { authoring, readText, findSkill } = createTempWorkbench({
    ...INITIAL_TREE,
    'SKILL.md': createSkillFile('whole'),
  });
  expect(await copySkill(authoring, SKILL_ID, { name: 'snacks' })).toEqual({
    id: 'workspace/skills/snacks',
    excludedPaths: ['.git'],
  });
  expect(readText('skills/snacks/SKILL.md')).toContain('name: snacks\n');
  expect(readText('skills/meals/SKILL.md')).toBe(createSkillFile('meals'));
  expect(await getErrorCode(copySkill(authoring, SKILL_ID, {}))).toBe('entry-exists');

  expect((await copySkill(authoring, SKILL_ID, { rootId: 'workspace' })).excludedPaths).toEqual([
    '.env',
    '.git',
  ]);
  fs.rmSync(authoring.locateId('workspace/meals').directory, { recursive: true });

  const rootId = 'workspace/skills';
  expect(await copySkill(authoring, 'workspace', { rootId, name: 'whole' })).toMatchObject({
    excludedPaths: ['skills'],
  });
  const { id } = await copySkill(authoring, 'builtin/skill-authoring', { rootId });
  expect(await findSkill(id)).toMatchObject({ name: 'skill-authoring' });
  expect(authoring.locateId(id).writable).toBe(true);
});

test('a partial copy from a crash is removed at the next start', async () => {
  const { authoring, workbench, locations, getPath } = createTempWorkbench(INITIAL_TREE);
  const [copyStarted, copyResult] = [Promise.withResolvers(), Promise.withResolvers()];
  vi.spyOn(fsPromises, 'copyFile').mockImplementation(() => (copyStarted.resolve(), copyResult.promise));
  const copyErrorCode = getErrorCode(copySkill(authoring, SKILL_ID, { name: 'menus' }));
  await copyStarted.promise;
  // Snapshot the state that a crash would leave at this point.
  const crashSnapshots = [getPath('skills'), join(locations.data, 'journals')].map((directory) => [
    directory,
    createTempDirectory(),
  ]);
  for (const [directory, snapshotPath] of crashSnapshots)
    fs.cpSync(directory, snapshotPath, {
      recursive: true,
      filter: (sourcePath) => !sourcePath.endsWith('again.sh'),
    });
  copyResult.reject(new Error('Killed'));
  await copyErrorCode;
  for (const [directory, snapshotPath] of crashSnapshots)
    fs.cpSync(snapshotPath, directory, { recursive: true });

  expect(fs.readdirSync(getPath('skills'))).toHaveLength(3);
  await workbench.recoverTransactions();
  expect(fs.readdirSync(getPath('skills'))).toEqual(['meals', 'trips']);
});

test('a linked skill moves as a link, and links are retargeted when their directory moves', async () => {
  const { authoring, getPath, locations, skills } = createTempWorkbench({
    ...INITIAL_TREE,
    '.claude/skills/meals': { link: '../../skills/meals' },
  });
  const { path: realPath } = authoring.locateId(await moveSkill(authoring, SKILL_ID, { name: 'menu' }));
  expect(fs.realpathSync(getPath('.claude/skills/meals'))).toBe(realPath);

  await moveSkill(authoring, 'workspace/.claude/skills/meals', { rootId: 'user/agents' });
  expect(fs.readdirSync(getPath('.claude/skills'))).toEqual([]);
  expect(fs.realpathSync(join(locations.agentSkills, 'meals'))).toBe(realPath);
  expect((await skills.getLibrary()).problems).toEqual([]);
});

test('a link in a disabled user root is retargeted, and a link that the workspace does not follow is unchanged', async () => {
  const { authoring, getPath, locations } = createTempWorkbench(
    { 'skills/other/SKILL.md': createSkillFile('other') },
    {
      '.agents/skills/a/SKILL.md': createSkillFile('a'),
      '.claude/skills/a': { link: '../../.agents/skills/a' },
    },
  );
  const oldPath = join(locations.agentSkills, 'a');
  fs.symlinkSync(oldPath, getPath('skills/a'), 'junction');
  const { path } = authoring.locateId(await moveSkill(authoring, 'user/agents/a', { name: 'b' }));
  expect(fs.realpathSync(join(locations.home, '.claude/skills/a'))).toBe(path);
  expect(fs.readlinkSync(getPath('skills/a'))).toContain(oldPath);
});

test('a link that a workspace would not follow is not moved there', async () => {
  const { authoring } = createTempWorkbench(
    {},
    { 'src/a/SKILL.md': createSkillFile('a'), '.agents/skills/a': { link: '../../src/a' } },
  );
  expect(await getErrorCode(moveSkill(authoring, 'user/agents/a', { rootId: 'workspace/skills' }))).toBe(
    'move-link-outside',
  );
});

describe('to another file system', () => {
  const createSystemError = (code) => Object.assign(new Error(code), { code });

  function simulateTwoFileSystems({ isLocked = false } = {}) {
    const fixture = createTempWorkbench(INITIAL_TREE);
    const source = fixture.getPath('skills/meals');
    fs.chmodSync(join(source, 'run.sh'), 0o755);
    const isInWorkspace = (path) => path.startsWith(dirname(source));
    const { renameSync } = fs;
    vi.spyOn(fs, 'renameSync').mockImplementation((from, to) => {
      if (isInWorkspace(from) !== isInWorkspace(to)) throw createSystemError('EXDEV');
      if (isLocked && from === source) throw createSystemError('EPERM');
      renameSync(from, to);
    });
    const moveToUserRoot = () => moveSkill(fixture.authoring, SKILL_ID, { rootId: 'user/agents' });
    return { source, root: fixture.locations.agentSkills, initialPaths: listPaths(source), moveToUserRoot };
  }

  test('every file is moved with its mode', async () => {
    const { source, root, initialPaths, moveToUserRoot } = simulateTwoFileSystems();
    const { mode } = fs.statSync(join(source, 'run.sh'));
    await moveToUserRoot();
    expect(listPaths(join(root, 'meals'))).toEqual(initialPaths);
    expect(fs.statSync(join(root, 'meals/run.sh')).mode).toBe(mode);
    expect(fs.readlinkSync(join(root, 'meals/again.sh'))).toBe('run.sh');
    expect(fs.readdirSync(dirname(source))).toEqual(['trips']);
  });

  test.each(['full', 'locked', 'edited'])('the original stays intact after the fault: %s', async (fault) => {
    const { source, root, initialPaths, moveToUserRoot } = simulateTwoFileSystems({
      isLocked: fault === 'locked',
    });
    const { copyFile } = fsPromises;
    vi.spyOn(fsPromises, 'copyFile').mockImplementation(async (from, to) => {
      if (fault === 'full' && from.endsWith('run.sh')) throw createSystemError('ENOSPC');
      await copyFile(from, to);
      if (fault === 'edited') fs.appendFileSync(from, '\n');
    });
    expect(await getErrorCode(moveToUserRoot())).toBe(fault === 'edited' ? 'move-changed' : 'change-failed');
    expect(listPaths(source)).toEqual(initialPaths);
    expect(fs.readdirSync(root)).toEqual([]);
  });
});
