import { readdirSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { applyLibraryChanges } from '../../shared/domain/library-changes.ts';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { createEnabledTempSkills } from '../../tests/support/services/skills.ts';
import { createSkillCatalog } from '../library/skill-catalog.ts';
import { MIN_SAVED_SKILLS } from '../skills/saved-library.ts';
import { createLibraryFeed } from './library-feed.ts';

const parseSkills = ({ batches }) => batches.flatMap((batch) => JSON.parse(batch));

/** Returns a workspace whose library an earlier launch has saved. */
async function createSavedWorkspace() {
  const fixture = await createEnabledTempSkills(
    Object.fromEntries(
      Array.from({ length: MIN_SAVED_SKILLS }, (_, index) => [
        `skills/s${index}/SKILL.md`,
        createSkillFile(`s${index}`, 'Old.'),
      ]),
    ),
  );

  async function launchFeed() {
    const catalog = createSkillCatalog(fixture);
    const notify = vi.fn();
    const feed = createLibraryFeed({ getSkillCatalog: () => catalog }, notify);
    const firstScan = feed.prepareFirstResponse(fixture.workspace.id);
    const getUpdate = (since) => feed.getUpdate(fixture.workspace.id, since);
    return { catalog, notify, firstScan, getUpdate, firstUpdate: await getUpdate(undefined) };
  }

  const cacheDirectory = join(fixture.locations.data, 'cache/libraries');
  await launchFeed();
  await expect.poll(() => readdirSync(cacheDirectory)).toHaveLength(1);
  return { ...fixture, launchFeed, cachePath: join(cacheDirectory, readdirSync(cacheDirectory)[0]) };
}

test('a launch shows the saved library, and then sends only what has changed since', async () => {
  const { launchFeed, write, workspace } = await createSavedWorkspace();
  write({ 'skills/s1/SKILL.md': createSkillFile('s1', 'Edited.') });
  const { catalog, notify, firstScan, firstUpdate, getUpdate } = await launchFeed();
  expect(firstUpdate.isSearching).toBe(true);
  expect(parseSkills(firstUpdate).find(({ name }) => name === 's1').description).toBe('Old.');
  await expect.poll(() => notify.mock.calls).toEqual([['library.changed', { workspaceId: workspace.id }]]);

  const update = await getUpdate(firstUpdate.revision);
  const skills = parseSkills(update);
  expect(update.isSearching).toBeUndefined();
  expect(skills.filter((part) => !Array.isArray(part))).toMatchObject([{ description: 'Edited.' }]);
  expect(applyLibraryChanges(parseSkills(firstUpdate), { ...update, skills }).skills).toEqual(
    (await catalog.getLibrary()).skills,
  );
  await firstScan;
});

test('a corrupt saved library is ignored, and that of a library that has become small is deleted', async () => {
  const { launchFeed, cachePath, getPath } = await createSavedWorkspace();
  truncateSync(cachePath, statSync(cachePath).size - 1);
  rmSync(getPath('skills/s0'), { recursive: true });
  const { firstUpdate } = await launchFeed();
  expect(firstUpdate.isSearching).toBeUndefined();
  expect(parseSkills(firstUpdate)).toHaveLength(MIN_SAVED_SKILLS - 1);
  await expect.poll(() => statSync(cachePath, { throwIfNoEntry: false })).toBeUndefined();
});
