// The catalog on a real worker thread, which Node runs from the TypeScript sources.
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { getWindowLibrary } from '../../tests/support/services/library-update.ts';
import { createEnabledTempSkills } from '../../tests/support/services/skills.ts';
import { createSkillCatalog } from '../library/skill-catalog.ts';
import { listEnabledSkills } from '../skills/lookup.ts';
import { isStampReliable } from '../skills/skill-files.ts';
import { createCatalogClient } from './catalog-client.ts';

const IDLE_TIMEOUT_MS = 60_000;
const SKILLS = Object.fromEntries(
  ['alpha', 'beta', 'gamma'].map((name) => [
    `skills/${name}/SKILL.md`,
    createSkillFile(name, `About ${name}.`, `${name}body`),
  ]),
);

async function createCatalogs(tree = {}) {
  const { skills: directSkills, ...fixture } = await createEnabledTempSkills({ ...tree, ...SKILLS });
  const waitForReliableStamp = (name) =>
    expect.poll(() => isStampReliable(statSync(fixture.getPath(`skills/${name}/SKILL.md`)))).toBe(true);
  await waitForReliableStamp('gamma');
  const client = createCatalogClient(fixture.workspace.path, fixture.locations, {
    name: 'catalog',
    entryPath: join(import.meta.dirname, 'catalog-worker.ts'),
    timeoutMs: 100_000,
    idleTimeoutMs: IDLE_TIMEOUT_MS,
  });
  onTestFinished(client.dispose);
  return {
    ...fixture,
    directSkills,
    waitForReliableStamp,
    skills: createSkillCatalog({ ...fixture, ...client }),
  };
}

test('the worker returns the same results as the calling thread', async () => {
  const { skills, directSkills } = await createCatalogs({
    ...Object.fromEntries(Array.from({ length: 1100 }, (_, index) => [`src/${index}/`, ''])),
    'src/z/skills/deep/SKILL.md': createSkillFile('deep'),
    'skills/misnamed/skill.md': 'Text',
    'skills/alpha/inner/SKILL.md': createSkillFile('inner'),
  });
  const getResults = async (catalog) => [
    await catalog.getLibrary(),
    await catalog.getEnabledLibrary(),
    await getWindowLibrary(catalog),
    await catalog.search('betabody', { scope: 'model', limit: 5, waitsForIndex: true }),
    await catalog.load('alpha', { caller: 'model' }),
    await catalog.load('inner', { caller: 'model' }),
    await catalog.load('alpah', { caller: 'model' }).catch((error) => error.reason),
  ];
  expect(await getResults(skills)).toEqual(await getResults(directSkills));
});

test('a rescan and a search transfer only the changed skill, and the others keep their identity', async () => {
  const { skills, write, waitForReliableStamp } = await createCatalogs();
  const listSkills = () => listEnabledSkills(skills.getContext());
  const initialSkills = await listSkills();
  expect(await listSkills()).toBe(initialSkills);

  write({ 'skills/beta/SKILL.md': createSkillFile('beta', 'Edited.') });
  await waitForReliableStamp('beta');
  const spies = [vi.spyOn(Worker.prototype, 'postMessage'), vi.spyOn(Worker.prototype, 'emit')];
  onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
  const editedSkills = await listSkills();
  await skills.rank(editedSkills, 'absent', { limit: 5 });
  expect(editedSkills.map((skill, index) => skill === initialSkills[index])).toEqual([true, false, true]);
  const messages = JSON.stringify(spies.map((spy) => spy.mock.calls));
  expect(messages.match(/Edited\.|About \w+/g)).toEqual(['Edited.']);
});

test('a list from an exited thread can be ranked, and the next scan is complete', async () => {
  const { skills, getPath } = await createCatalogs();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const initialSkills = await listEnabledSkills(skills.getContext());
  vi.advanceTimersByTime(IDLE_TIMEOUT_MS);
  rmSync(getPath('skills/alpha'), { recursive: true });
  const getNames = (items) => items.map(({ name }) => name);
  expect(getNames((await skills.getLibrary()).skills)).toEqual(['beta', 'gamma']);
  expect(getNames(await skills.rank(initialSkills, 'gammabody', { limit: 5 }))).toEqual(['gamma']);
});

test('a library update has only the changed skills, unless its base revision is unknown', async () => {
  const { skills } = await createCatalogs();
  const getUpdate = (since) => skills.getLibraryUpdate(since, () => {});
  const { revision } = await getUpdate(undefined);
  await skills.setEnablement('skill', ['workspace/skills/beta'], false);
  expect(JSON.parse((await getUpdate(revision)).batches[0])).toMatchObject([
    [0, 1],
    { name: 'beta', switchedOn: false },
    [2, 3],
  ]);
  expect(JSON.parse((await getUpdate(revision)).batches[0]).map(({ name }) => name)).toEqual([
    'alpha',
    'beta',
    'gamma',
  ]);
});
