import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { mapMutatedId, mapMutatedPath, type SkillMutationEvent } from '../../shared/domain/skill-mutation.ts';
import { createTempHistory } from '../../tests/support/services/history.ts';
import { computeDigest } from '../platform/file-system.ts';
import { deleteEntry, moveEntry } from './entries.ts';
import { moveSkill } from './move.ts';
import { removeSkill } from './remove.ts';

const MEALS_ID = 'workspace/skills/meals';

function createFixture() {
  const fixture = createTempHistory({
    'skills/meals/SKILL.md': '---\nname: meals\ndescription: Plans meals.\n---\n',
    'skills/meals/notes.md': 'Notes',
  });
  const events: SkillMutationEvent[] = [];
  fixture.workbench.onSkillMutation((event) => void events.push(event));
  return { ...fixture, events };
}

test('a rename emits the old and new id and path, and the rewritten name', async () => {
  const { authoring, root, meals, events } = createFixture();
  await moveSkill(authoring, MEALS_ID, { name: 'menus' });
  const skillFile = join(root, 'menus', 'SKILL.md');
  expect(events).toMatchObject([
    {
      kind: 'moved',
      isTopLevel: true,
      nameRewrite: { path: skillFile, newName: 'menus', newDigest: computeDigest(readFileSync(skillFile)) },
    },
  ]);
  expect(mapMutatedId(events[0], `${MEALS_ID}/notes.md`)).toBe('workspace/skills/menus/notes.md');
  expect(mapMutatedId(events[0], `${MEALS_ID}-2`)).toBe(`${MEALS_ID}-2`);
  expect(mapMutatedPath(events[0], join(meals, 'SKILL.md'))).toBe(skillFile);
  expect(mapMutatedPath(events[0], `${meals}-2`)).toBe(`${meals}-2`);
});

test('every mutation awaits onWillMutate while its source still exists', async () => {
  const { authoring, workbench, events } = createFixture();
  const existenceChecks: boolean[] = [];
  workbench.onWillMutate(async ({ from }) => {
    await setImmediate();
    existenceChecks.push(existsSync(from.path));
  });
  await moveEntry(authoring, `${MEALS_ID}/notes.md`, `${MEALS_ID}/ideas.md`);
  await deleteEntry(authoring, `${MEALS_ID}/ideas.md`);
  await removeSkill(authoring, await moveSkill(authoring, MEALS_ID, { name: 'menus' }));
  expect(existenceChecks).toEqual([true, true, true, true]);
  expect(events.map(({ kind, from }) => [kind, from.id])).toEqual([
    ['moved', `${MEALS_ID}/notes.md`],
    ['removed', `${MEALS_ID}/ideas.md`],
    ['moved', MEALS_ID],
    ['removed', 'workspace/skills/menus'],
  ]);
});
