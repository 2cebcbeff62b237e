import fs, { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { getWindowLibrary } from '../../tests/support/services/library-update.ts';
import { createEnabledTempSkills, createTempSkills } from '../../tests/support/services/skills.ts';
import { commitAll, runGit } from '../../tests/support/files/import-sources.ts';
import { isStampReliable } from './skill-files.ts';
import { createSkillCatalog } from '../library/skill-catalog.ts';
import { listEnabledSkills } from './lookup.ts';

const createTree = (count, createEntry) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => createEntry(index)));
const createSkillTree = (count, text = 'Old.') =>
  createTree(count, (index) => [`skills/s${index}/SKILL.md`, createSkillFile(`s${index}`, text)]);
const listDescriptions = ({ skills }) =>
  [...new Set<string>(skills.map(({ description }) => description))].sort();
/** A file that was written within the last clock tick is never cached. */
const waitForReliableStamp = (path) => expect.poll(() => isStampReliable(statSync(path))).toBe(true);

/** Returns an array that receives the library of each refresh, as the window would. */
async function recordRefreshes(skills) {
  const libraries = [];
  const refreshLibrary = async () =>
    void libraries.push(await getWindowLibrary(skills, () => void refreshLibrary()));
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  await refreshLibrary();
  skills.watch(refreshLibrary, controller.signal);
  return libraries;
}

test('the list keeps its identity until a file or the enablement changes', async () => {
  const { skills, write, getPath } = await createEnabledTempSkills(createSkillTree(3));
  await waitForReliableStamp(getPath('skills/s2/SKILL.md'));
  const listSkills = () => listEnabledSkills(skills.getContext());
  const initialSkills = await listSkills();
  expect(await listSkills()).toBe(initialSkills);
  expect(await skills.getLibrary()).toBe(await skills.getLibrary());

  write({ 'skills/s1/SKILL.md': createSkillFile('s1', 'Old.', 'Another body') });
  expect((await listSkills()).map((skill, index) => skill === initialSkills[index])).toEqual([
    true,
    false,
    true,
  ]);
  await skills.setEnablement('skill', ['workspace/skills/s0'], false);
  expect(await listSkills()).toHaveLength(2);
});

describe('the metadata cache', () => {
  async function createCachedFixture() {
    const fixture = createTempSkills(createSkillTree(60));
    await waitForReliableStamp(fixture.getPath('skills/s59/SKILL.md'));
    const library = await fixture.skills.getLibrary();
    const directory = join(fixture.locations.data, 'cache/summaries');
    async function scanWithNewCatalog() {
      const skills = createSkillCatalog(fixture);
      return { library: await skills.getLibrary(), readCount: skills.getContext().files.getReadCount() };
    }
    return {
      ...fixture,
      library,
      directory,
      file: join(directory, readdirSync(directory)[0]),
      scanWithNewCatalog,
    };
  }

  test('lets a new process read only the changed files', async () => {
    const { library, scanWithNewCatalog, write, getPath } = await createCachedFixture();
    expect(await scanWithNewCatalog()).toEqual({ library, readCount: 0 });
    write({ 'skills/s1/SKILL.md': createSkillFile('s1', 'New.') });
    rmSync(getPath('skills/s2'), { recursive: true });
    const rescanResult = await scanWithNewCatalog();
    expect([
      rescanResult.readCount,
      rescanResult.library.skills.length,
      listDescriptions(rescanResult.library),
    ]).toEqual([1, 59, ['New.', 'Old.']]);
  });

  test.each([
    ['altered', (text) => text.replace('Old.', 'Odd.')],
    ['truncated', (text) => text.slice(0, 500)],
    ['overwritten', () => '\n\0\0\n[1]\n'],
  ])('is ignored and rewritten when %s', async (_label, corruptText) => {
    const { library, scanWithNewCatalog, file } = await createCachedFixture();
    writeFileSync(file, corruptText(readFileSync(file, 'utf8')));
    expect(await scanWithNewCatalog()).toEqual({ library, readCount: 60 });
    expect(await scanWithNewCatalog()).toEqual({ library, readCount: 0 });
  });

  test('does not fail a scan when it is unwritable', async () => {
    const { library, scanWithNewCatalog, directory } = await createCachedFixture();
    rmSync(directory, { recursive: true });
    writeFileSync(directory, '');
    expect(await scanWithNewCatalog()).toEqual({ library, readCount: 60 });
  });
});

test('a large workspace returns its shallow roots first, and never drops a known deep root', async () => {
  const { skills } = createTempSkills({
    ...createTree(1200, (index) => [`src/${index % 30}/${index}/`, '']),
    'skills/near/SKILL.md': createSkillFile('near'),
    '.claude/skills/usual/SKILL.md': createSkillFile('usual'),
    'src/z/z/skills/deep/SKILL.md': createSkillFile('deep'),
  });
  const summarizeLibrary = (library) => [library.isSearching, ...library.skills.map(({ name }) => name)];
  const fullSummary = [undefined, 'usual', 'near', 'deep'];
  const libraries = await recordRefreshes(skills);
  await expect
    .poll(() => libraries.map(summarizeLibrary).slice(0, 2))
    .toEqual([[true, 'usual', 'near'], fullSummary]);
  expect(summarizeLibrary(await getWindowLibrary(skills))).toEqual(fullSummary);
});

test('a git checkout that changes thousands of skills is one refresh', { timeout: 300_000 }, async () => {
  const { skills, write, workspace } = createTempSkills(createSkillTree(3000, 'New.'));
  commitAll(workspace.path);
  write(createSkillTree(3000));
  runGit(workspace.path, 'commit', '--all', '--quiet', '--message=Change skills');
  // The clock is stopped and git runs synchronously, so the checkout is one burst however long it takes.
  // watcher-debounce.test.ts covers changes that overlap a scan.
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  const libraries = await recordRefreshes(skills);
  runGit(workspace.path, 'checkout', '--quiet', 'HEAD~');
  await expect.poll(() => listDescriptions(libraries.at(-1))).toEqual(['New.']);
  // Any second refresh for the checkout would come before this one.
  write({ 'skills/last/SKILL.md': createSkillFile('last', 'Last.') });
  await expect.poll(() => libraries.at(-1).skills.length).toBe(3001);
  expect(libraries.map(listDescriptions)).toEqual([['Old.'], ['New.'], ['Last.', 'New.']]);
});

test.each([3, 300])('at the watch limit, polling detects changes among %i skills', async (count) => {
  const watch = vi.spyOn(fs, 'watch').mockImplementation(() => {
    throw Object.assign(new Error('System limit for number of file watchers reached'), { code: 'ENOSPC' });
  });
  syncBuiltinESMExports();
  onTestFinished(() => [watch.mockRestore(), syncBuiltinESMExports()]);
  const { skills, write, getPath } = createTempSkills(createSkillTree(count));
  const libraries = await recordRefreshes(skills);
  await expect.poll(() => watch.mock.calls.map(([directory]) => directory)).toContain(getPath('skills'));

  write({ 'skills/s1/SKILL.md': createSkillFile('s1', 'New.') });
  await expect.poll(() => listDescriptions(libraries.at(-1))).toEqual(['New.', 'Old.']);
  rmSync(getPath('skills/s1'), { recursive: true });
  await expect.poll(() => libraries.at(-1).skills.length).toBe(count - 1);
});
