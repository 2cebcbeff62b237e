import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { createSkillFile, writeTree } from '../../tests/support/files/tree.ts';
import { createTempSkills } from '../../tests/support/services/skills.ts';
import { createDirectoryWatches } from './directory-watches.ts';

const mealsSkill = createSkillFile('meals');
const countWatches = () => process.getActiveResourcesInfo().filter((kind) => kind === 'FSEventWrap').length;

function createTestController() {
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  return controller;
}

/** Calls `readValue` again only on a change notification, as the window does. */
async function subscribeToChanges(skills, readValue) {
  const subscription = { value: await readValue(), controller: createTestController() };
  skills.watch(async () => (subscription.value = await readValue()), subscription.controller.signal);
  return subscription;
}

test.each(['skills', 'plugins/p/skills'])(
  'the list updates as %s is created, deleted and created again',
  async (root) => {
    const { skills, listSkillIds, write, getPath } = createTempSkills();
    const subscription = await subscribeToChanges(skills, listSkillIds);
    write({ [`${root}/meals/SKILL.md`]: mealsSkill });
    await expect.poll(() => subscription.value).toEqual([`workspace/${root}/meals`]);
    rmSync(getPath(root), { recursive: true });
    await expect.poll(() => subscription.value).toEqual([]);
    write({ [`${root}/trips/SKILL.md`]: mealsSkill });
    await expect.poll(() => subscription.value).toEqual([`workspace/${root}/trips`]);
  },
);

test('a user root that is created after launch is detected', async () => {
  const { skills, listSkillIds, locations } = createTempSkills();
  const subscription = await subscribeToChanges(skills, listSkillIds);
  writeTree(locations.agentSkills, { 'meals/SKILL.md': mealsSkill });
  await expect.poll(() => subscription.value).toEqual(['user/agents/meals']);
});

test('the open skill updates after edits to its body and its files', async () => {
  const { skills, write } = createTempSkills({ 'skills/meals/SKILL.md': mealsSkill });
  const subscription = await subscribeToChanges(skills, () => skills.openDocument('workspace/skills/meals'));
  write({ 'skills/meals/SKILL.md': `${mealsSkill}More` });
  await expect.poll(() => subscription.value.content).toContain('More');
  write({ 'skills/meals/data/prices.txt': '1' });
  await expect.poll(() => subscription.value.entries.map(({ path }) => path)).toContain('data/prices.txt');
});

const createVenvTree = (text) =>
  Object.fromEntries(
    Array.from({ length: 2000 }, (_, index) => [`skills/meals/.venv/${index % 20}/${index}.py`, text]),
  );

test('2,000 files under .venv add no watch, and aborting closes every watch', async ({ skip }) => {
  skip(process.platform === 'win32', 'On Windows, one watch covers all the directories below it.');
  await expect.poll(countWatches).toBe(0);
  const { skills, listSkillIds, write, locations } = createTempSkills(
    { 'skills/meals/SKILL.md': mealsSkill, ...createVenvTree('1') },
    { '.agents/skills/': '' },
  );
  writeTree(locations.resources, { 'skills/': '' });
  const { controller } = await subscribeToChanges(skills, listSkillIds);
  // The workspace, three roots and the skill.
  await expect.poll(countWatches).toBe(5);
  write(createVenvTree('2'));
  expect(await listSkillIds()).toEqual(['workspace/skills/meals']);
  expect(countWatches()).toBe(5);
  controller.abort();
  await expect.poll(countWatches).toBe(0);
});

test('changes under .venv schedule no rescan, and a change to SKILL.md does', async () => {
  const { write, getPath } = createTempSkills({ 'skills/meals/SKILL.md': mealsSkill, 'skills/last/': '' });
  const { signal } = createTestController();
  const events = { meals: 0, last: 0 };
  for (const name of ['meals', 'last']) {
    await createDirectoryWatches(
      () => true,
      () => events[name]++,
      signal,
    )([getPath(`skills/${name}`)]);
  }
  write(createVenvTree('1'));
  write(createVenvTree('2'));
  // Events are ordered, so any event for .venv would precede this one.
  write({ 'skills/last/SKILL.md': mealsSkill });
  await expect.poll(() => events.last).toBeGreaterThan(0);
  expect(events.meals).toBe(0);
  write({ 'skills/meals/SKILL.md': `${mealsSkill}More` });
  await expect.poll(() => events.meals).toBeGreaterThan(0);
});
