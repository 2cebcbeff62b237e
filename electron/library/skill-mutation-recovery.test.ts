import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import {
  createDirectory,
  createSkillFile,
  removeDirectory,
  writeTree,
} from '../../tests/support/files/tree.ts';
import { buildWorker } from '../../tests/support/process/build-worker.ts';
import { createTempHistory, prefixTree, readTreeWithLinks } from '../../tests/support/services/history.ts';
import { readSkillState, writeSkillState, WRITTEN_STATE } from '../../tests/support/services/skill-state.ts';
import { getLatestBackup, listRemovedSkills, removeSkill, restoreSkill } from './remove.ts';

const MEALS_ID = 'workspace/skills/meals';
const LINK_PATH = '.claude/skills/meals';
const getFiles = (name: string) => ({
  'SKILL.md': createSkillFile(name, 'Plans meals.', 'Body'),
  'notes.md': 'Notes',
});

const buildDirectory = createDirectory();
beforeAll(() => buildWorker('mutation-worker.ts', buildDirectory), 120_000);
afterAll(() => removeDirectory(buildDirectory));

/** Runs `operation` in a process that is killed at checkpoint `killAt`, unless it has fewer checkpoints. */
async function runUntilKilled(operation: string, killAt: number) {
  const fixture = createTempHistory(
    { ...prefixTree('skills/meals', getFiles('meals')), [LINK_PATH]: { link: '../../skills/meals' } },
    { home: { '.agents/skills/': '' } },
  );
  const { authoring, locations, workspace } = fixture;
  await writeSkillState(authoring, MEALS_ID);
  if (operation === 'restore') await removeSkill(authoring, MEALS_ID);
  const job = { locations, workspaceId: workspace.id, id: MEALS_ID, operation, killAt };
  const child = spawn(process.execPath, [join(buildDirectory, 'worker.mjs'), JSON.stringify(job)], {
    env: { ...process.env, NODE_COMPILE_CACHE: join(buildDirectory, 'cache') },
    stdio: 'inherit',
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const [exitCode] = await once(child, 'close');
  return { ...fixture, isFinished: exitCode === 0 };
}

test.for([
  ['rename', MEALS_ID, 'workspace/skills/menus'],
  ['move between file systems', MEALS_ID, 'user/agents/menus'],
  ['remove', MEALS_ID, undefined],
  ['restore', undefined, MEALS_ID],
] as const)(
  'a kill at any step of a %s commits it or rolls it back',
  { timeout: 600_000 },
  async ([operation, oldId, newId]) => {
    const outcomes: string[] = [];
    // The earlier checkpoints of a move between file systems belong to its attempt to rename.
    for (
      let killAt = operation.includes('between') ? 4 : 1;
      outcomes.at(-1) !== 'finished' && killAt < 40;
      killAt++
    ) {
      const { authoring, workbench, workspace, locations, root, isFinished } = await runUntilKilled(
        operation,
        killAt,
      );
      await workbench.recoverTransactions();

      const ids = [
        ...readdirSync(root).map((name) => `workspace/skills/${name}`),
        ...readdirSync(locations.agentSkills).map((name) => `user/agents/${name}`),
      ];
      const [id] = ids;
      expect(ids.length, `checkpoint ${killAt}`).toBeLessThan(2);
      expect(id).toBeOneOf([oldId, newId]);
      outcomes.push(isFinished ? 'finished' : id === oldId ? 'old' : 'new');
      expect(listRemovedSkills(authoring)).toHaveLength(id ? 0 : 1);
      const currentId = id ?? (await restoreSkill(authoring, getLatestBackup(authoring, MEALS_ID).id)).id;
      const { directory } = authoring.locateId(currentId);
      expect(readTreeWithLinks(directory)).toEqual(getFiles(currentId.split('/').at(-1)));
      expect(await readSkillState(authoring, currentId), `checkpoint ${killAt}`).toEqual(WRITTEN_STATE);
      expect(realpathSync(join(workspace.path, LINK_PATH))).toBe(directory);
      expect(readdirSync(join(locations.data, 'journals'))).toEqual([]);
    }
    expect(outcomes.join(' ')).toMatch(/^(old ){2,}(new ){2,}finished$/);
  },
);

/** The checkpoint that follows the rename of the skill's directory. */
const AFTER_DIRECTORY_RENAME = 3;

test('an edit made between a kill and the recovery is preserved', async () => {
  const { workbench, root } = await runUntilKilled('rename', AFTER_DIRECTORY_RENAME);
  writeFileSync(join(root, 'menus', 'SKILL.md'), 'Edited');
  await workbench.recoverTransactions();
  expect(readTreeWithLinks(root)).toEqual({ 'meals/SKILL.md': 'Edited', 'meals/notes.md': 'Notes' });
});

test('if the old path is occupied after a kill, both skills remain and the records follow the renamed one', async () => {
  const { authoring, workbench, root } = await runUntilKilled('rename', AFTER_DIRECTORY_RENAME);
  writeTree(root, { 'meals/SKILL.md': 'Another' });
  await workbench.recoverTransactions();
  expect(readFileSync(join(root, 'meals', 'SKILL.md'), 'utf8')).toBe('Another');
  expect(await readSkillState(authoring, 'workspace/skills/menus')).toEqual(WRITTEN_STATE);
});

test('a removal’s journal without records, as schema 5 wrote it, is completed and can be undone', async () => {
  const { authoring, workbench, locations, root, meals } = createTempHistory(
    prefixTree('skills/meals', getFiles('meals')),
  );
  await writeSkillState(authoring, MEALS_ID);
  removeDirectory(meals);
  writeTree(root, prefixTree('.skillwright-1/old', getFiles('meals')));
  const journal = { items: [{ id: '1', entry: meals, incoming: false }], swapping: true };
  writeTree(locations.data, { 'journals/2.json': JSON.stringify(journal) });
  await workbench.recoverTransactions();
  expect(existsSync(join(locations.data, 'kept', '1', 'meals'))).toBe(true);
  await restoreSkill(authoring, '1');
  expect(await readSkillState(authoring, MEALS_ID)).toEqual(WRITTEN_STATE);
});
