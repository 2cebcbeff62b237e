import { join } from 'node:path';
import { createSkillCatalog } from '../../../electron/library/skill-catalog.ts';
import { writeTree, type Tree } from '../files/tree.ts';
import { createTempDirectory, createTempWorkspace } from './temp-workspace.ts';

/** Creates the skill catalog of a temporary workspace and home directory, without the built-in skills. */
export function createTempSkills(tree: Tree = {}, homeTree: Tree = {}) {
  const { workspace, store, ...tempWorkspace } = createTempWorkspace(tree, homeTree);
  const locations = { ...tempWorkspace.locations, resources: createTempDirectory() };
  const skills = createSkillCatalog({ workspace, store, locations });
  const listDetectedRoots = async () =>
    (await skills.getLibrary()).roots.filter(({ scope }) => /workspace|repo/.test(scope));
  return {
    skills,
    workspace,
    store,
    locations,
    getPath: (name: string) => join(workspace.path, name),
    write: (files: Tree) => writeTree(workspace.path, files),
    load: (id: string, offset?: number) => skills.load(id, { caller: 'model', offset }),
    listSkillIds: async () => (await skills.getLibrary()).skills.map(({ id }) => id),
    getRootCounts: async () =>
      (await listDetectedRoots()).map(({ id, topLevelSkillCount }) => `${id} ${topLevelSkillCount}`),
    listProblems: async () =>
      (await skills.getLibrary()).problems.map(({ id, message }) => `${id} ${message.code}`),
    enableAllRoots: async () =>
      skills.setEnablement(
        'root',
        (await listDetectedRoots()).map(({ id }) => id),
        true,
      ),
  };
}

/** Like `createTempSkills`, with every detected root enabled. */
export async function createEnabledTempSkills(tree: Tree = {}, homeTree: Tree = {}) {
  const tempSkills = createTempSkills(tree, homeTree);
  await tempSkills.enableAllRoots();
  return tempSkills;
}

/** Parses the `[id, name, description]` lines of `prompt`. */
export function parseListedSkills(prompt: string): string[][] {
  return prompt
    .split('\n')
    .filter((line) => line.startsWith('['))
    .map((line) => JSON.parse(line));
}
