import {
  existsSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { removeDirectory, createSkillFile } from '../../tests/support/files/tree.ts';
import {
  prefixTree,
  failCalls,
  createTempHistory,
  readTreeWithLinks,
} from '../../tests/support/services/history.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import type { EvictionListener } from './eviction-report.ts';
import { createBackups } from './backups.ts';
import { getLatestBackup, listRemovedSkills, removeSkill, restoreSkill } from './remove.ts';

const SKILL_ID = 'workspace/skills/meals';
const SKILL_FILES = {
  'SKILL.md': createSkillFile('meals'),
  'AGENTS.md': { link: 'SKILL.md' },
  'desserts/SKILL.md': createSkillFile('desserts'),
  '.env': 'KEY=1',
  '.git/HEAD': 'main',
  'node_modules/dep/index.js': '1',
};
const INITIAL_TREE = prefixTree('skills/meals', SKILL_FILES);

async function removeAndRestore({ authoring, root, meals, history }: ReturnType<typeof createTempHistory>) {
  const { backupId } = await removeSkill(authoring, SKILL_ID);
  expect(readdirSync(root)).toEqual([]);
  expect(listRemovedSkills(authoring)).toMatchObject([
    { id: SKILL_ID, backupId, reason: 'removed', isPathOccupied: false },
  ]);
  await restoreSkill(authoring, backupId);
  expect(history.listVersions(meals)).toMatchObject([{ reason: 'remove' }]);
  expect(readTreeWithLinks(root)).toEqual(prefixTree('meals', SKILL_FILES));
  expect(listRemovedSkills(authoring)).toEqual([]);
  expect(readdirSync(join(authoring.locations.data, 'kept'))).toEqual([]);
}

test('a removed skill is restored intact', () => removeAndRestore(createTempHistory(INITIAL_TREE)));

const OTHER_FILE_SYSTEM = '/dev/shm';
test.runIf(existsSync(OTHER_FILE_SYSTEM) && statSync(OTHER_FILE_SYSTEM).dev !== statSync(tmpdir()).dev)(
  'a removed skill is restored intact from a data directory on another file system',
  () => {
    const data = mkdtempSync(join(OTHER_FILE_SYSTEM, 'skillwright-'));
    onTestFinished(() => removeDirectory(data));
    return removeAndRestore(createTempHistory(INITIAL_TREE, { data }));
  },
);

test('a backup that can’t be moved to the data directory stays hidden in staging, and can be restored', async () => {
  const { authoring, root, listSkillIds } = createTempHistory(INITIAL_TREE);
  failCalls('renameSync', 'ENOSPC', (from) => basename(from) === 'old');
  const { backupId } = await removeSkill(authoring, SKILL_ID);
  expect(await listSkillIds()).toEqual([]);
  await restoreSkill(authoring, backupId);
  expect(readTreeWithLinks(root)).toEqual(prefixTree('meals', SKILL_FILES));
});

test('removing a linked skill removes only the link', async () => {
  const link = '../../elsewhere/meals';
  const home = { ...prefixTree('elsewhere/meals', SKILL_FILES), '.agents/skills/meals': { link } };
  const { authoring, locations, listSkillIds } = createTempHistory({}, { home });
  expect(await removeSkill(authoring, 'user/agents/meals')).toMatchObject({ linked: true });
  expect(await listSkillIds()).toEqual([]);
  expect(readTreeWithLinks(join(locations.home, 'elsewhere/meals'))).toEqual(SKILL_FILES);
  await restoreSkill(authoring, getLatestBackup(authoring, 'user/agents/meals').id);
  expect(readlinkSync(join(locations.agentSkills, 'meals'))).toBe(link);
});

test.for([
  ['builtin/skill-authoring', 'skill-read-only'],
  ['repo/api', 'skill-whole-folder'],
  [`${SKILL_ID}/desserts`, 'skill-not-top-level'],
  ['workspace/skills', 'skill-unknown'],
])('%s is not removed', async ([id, code]) => {
  const { authoring } = createTempHistory({
    ...INITIAL_TREE,
    'api/.git/': '',
    'api/SKILL.md': createSkillFile('api'),
  });
  await expect(removeSkill(authoring, id)).rejects.toMatchObject(matchAppError(code));
});

test('restoring to an occupied path overwrites nothing', async () => {
  const { authoring, write, meals } = createTempHistory(INITIAL_TREE);
  const { backupId } = await removeSkill(authoring, SKILL_ID);
  const otherFiles = { 'SKILL.md': createSkillFile('meals', 'Another.') };
  write(prefixTree('meals', otherFiles));
  await expect(restoreSkill(authoring, backupId)).rejects.toMatchObject(matchAppError('install-name-taken'));
  expect(readTreeWithLinks(meals)).toEqual(otherFiles);

  const { replacedBackupId = '' } = await restoreSkill(authoring, backupId, { replace: true });
  expect(readTreeWithLinks(meals)).toEqual(SKILL_FILES);
  await restoreSkill(authoring, replacedBackupId, { replace: true });
  expect(readTreeWithLinks(meals)).toEqual(otherFiles);
  await expect(restoreSkill(authoring, backupId)).rejects.toMatchObject(matchAppError('copy-gone'));
});

test('a repo’s skill is restored after its root was deleted', async () => {
  const id = 'repo/api/.claude/skills/菜单';
  const { authoring, workspace, listSkillIds } = createTempHistory({
    'api/.git/': '',
    'api/.claude/skills/菜单/SKILL.md': createSkillFile('menu'),
  });
  await removeSkill(authoring, id);
  rmSync(join(workspace.path, 'api/.claude'), { recursive: true });
  await restoreSkill(authoring, getLatestBackup(authoring, id).id);
  expect(await listSkillIds()).toEqual([id]);
});

test('above the budget the oldest backups are trashed, and remain if the trash is missing or fails', async () => {
  const { authoring, store, locations } = createTempHistory({
    ...INITIAL_TREE,
    'skills/trips/SKILL.md': createSkillFile('trips'),
  });
  await removeSkill(authoring, SKILL_ID);
  await removeSkill(authoring, 'workspace/skills/trips');
  async function listBackupsAfterEviction(trash) {
    await createBackups(store, locations.data, trash, 1).enforceBudget();
    return listRemovedSkills(authoring).map(({ id }) => basename(id));
  }
  const trashDirectory = createTempDirectory();
  expect(await listBackupsAfterEviction(undefined)).toEqual(['trips', 'meals']);
  expect(await listBackupsAfterEviction(() => Promise.reject(new Error('No trash')))).toEqual([
    'trips',
    'meals',
  ]);
  expect(
    await listBackupsAfterEviction(async (path) => renameSync(path, join(trashDirectory, basename(path)))),
  ).toEqual(['trips']);
  expect(readTreeWithLinks(trashDirectory)).toEqual(prefixTree('meals', SKILL_FILES));
});

test('backups and versions remain available after the workspace moves', async () => {
  const { authoring, workbench, workspace, history } = createTempHistory(INITIAL_TREE);
  const { backupId } = await removeSkill(authoring, SKILL_ID);
  const movedPath = join(createTempDirectory(), 'moved');
  renameSync(workspace.path, movedPath);
  await workbench.workspaces.relocate(workspace.id, movedPath);
  await restoreSkill(workbench.getAuthoring(workspace.id), backupId);
  expect(readTreeWithLinks(movedPath)).toEqual(INITIAL_TREE);
  expect(history.listVersions(join(movedPath, 'skills', 'meals'))).toMatchObject([{ reason: 'remove' }]);
});

test('exactly one of several concurrent removals succeeds', async () => {
  const { authoring } = createTempHistory(INITIAL_TREE);
  const results = await Promise.allSettled([1, 2, 3].map(() => removeSkill(authoring, SKILL_ID)));
  expect(results.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
  expect(listRemovedSkills(authoring)).toHaveLength(1);
});

test.for([
  ['skills/huge', { 'skills/huge/SKILL.md': 'a'.repeat(2_200_000) }],
  [
    '.claude/skills/binary',
    { '.claude/skills/binary/SKILL.md': '\0', 'SKILL.md': createSkillFile('project') },
  ],
  ['binary', { 'binary/SKILL.md': '\0' }],
  ['skills/misnamed', { 'skills/misnamed/skill.md': 'Text.' }],
  ['skills/notes', { 'skills/notes/todo.md': 'Text.' }],
  ['skills/README.md', { 'skills/README.md': 'Text.' }],
  ['skills/dangling', { 'skills/dangling': { link: 'nowhere' } }],
] as const)('%s is not a loadable skill, and is removed and restored', async ([path, tree]) => {
  const { authoring, workspace } = createTempHistory(tree);
  const id = `workspace/${path}`;
  await removeSkill(authoring, id);
  expect(lstatSync(join(workspace.path, path), { throwIfNoEntry: false })).toBeUndefined();
  await restoreSkill(authoring, getLatestBackup(authoring, id).id);
  expect(readTreeWithLinks(workspace.path)).toEqual(tree);
});

test.for(['src', 'src/main.py', 'skills/curated', 'skills/absent', 'skills/.git'])(
  'workspace/%s is not removed',
  async (path) => {
    const tree = {
      'top/SKILL.md': createSkillFile('top'),
      'src/main.py': '',
      'skills/curated/trips/SKILL.md': createSkillFile('trips'),
      'skills/.git': '',
    };
    const { authoring, workspace } = createTempHistory(tree);
    await expect(removeSkill(authoring, `workspace/${path}`)).rejects.toMatchObject(
      matchAppError('skill-unknown'),
    );
    expect(readTreeWithLinks(workspace.path)).toEqual(tree);
  },
);

test('a backup that can’t be trashed is reported', async () => {
  const { authoring, store, locations } = createTempHistory({
    ...INITIAL_TREE,
    'skills/trips/SKILL.md': createSkillFile('trips'),
  });
  for (const id of [SKILL_ID, 'workspace/skills/trips']) await removeSkill(authoring, id);
  const onEviction = vi.fn<EvictionListener>();
  await createBackups(
    store,
    locations.data,
    () => Promise.reject(new Error('No trash')),
    1,
    onEviction,
  ).enforceBudget();
  expect(onEviction.mock.calls).toMatchObject([[{ code: 'backups-over-limit', params: { names: 'meals' } }]]);
});
