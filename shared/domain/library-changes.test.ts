import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyLibraryChanges, applyEnablementChange, diffLibrary } from './library-changes.ts';
import type { Library } from './skills.ts';

interface SkillFixture {
  id: string;
  description?: string;
  switchedOn?: boolean;
  argumentHint?: string;
}

const createLibrary = (fixtures: SkillFixture[], isRootEnabled = true): Library => ({
  roots: [
    { id: 'root', scope: 'user', path: '/root', enabled: isRootEnabled, topLevelSkillCount: fixtures.length },
  ],
  problems: [],
  skills: fixtures.map(({ switchedOn = true, ...fixture }) => ({
    rootId: 'root',
    name: fixture.id,
    description: '',
    modelInvocable: true,
    userInvocable: true,
    ...fixture,
    switchedOn,
    enabled: isRootEnabled && switchedOn,
  })),
});

const manyFixtures = Array.from({ length: 100 }, (_, index) => ({ id: `skill-${index}` }));

test('applying the diff of any two libraries reproduces the second', async () => {
  const fixture = fc.record(
    {
      id: fc.constantFrom('a', 'b', 'c', 'd', 'e'),
      description: fc.constantFrom('', 'new'),
      switchedOn: fc.boolean(),
      argumentHint: fc.constant('[file]'),
    },
    { requiredKeys: ['id'] },
  );
  const library = fc
    .tuple(fc.uniqueArray(fixture, { selector: ({ id }) => id }), fc.boolean())
    .map(([fixtures, isRootEnabled]) => createLibrary(fixtures, isRootEnabled));
  await fc.assert(
    fc.property(library, library, ({ skills }, nextLibrary) => {
      expect(
        applyLibraryChanges(skills, JSON.parse(JSON.stringify(diffLibrary(skills, nextLibrary)))),
      ).toEqual(nextLibrary);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('only changed skills are sent, and unchanged skills keep their identity', () => {
  const { skills } = createLibrary(manyFixtures);
  const changes = diffLibrary(skills, createLibrary(manyFixtures.toSpliced(50, 2, { id: 'new' })));
  expect(changes.skills).toEqual([[0, 50], expect.objectContaining({ id: 'new' }), [52, 100]]);
  expect(applyLibraryChanges(skills, changes).skills[51]).toBe(skills[52]);
  expect(applyLibraryChanges(skills, diffLibrary(skills, createLibrary(manyFixtures))).skills).toBe(skills);
  expect(diffLibrary(skills, createLibrary(manyFixtures, false)).skills).toEqual([[0, 100]]);
});

test('an enablement change produces the same library as the next scan', () => {
  const library = createLibrary([{ id: 'a' }, { id: 'b' }]);
  expect(applyEnablementChange(library, { kind: 'skill', ids: ['b'], enabled: false })).toEqual(
    createLibrary([{ id: 'a' }, { id: 'b', switchedOn: false }]),
  );
  expect(applyEnablementChange(library, { kind: 'root', ids: ['root'], enabled: false })).toEqual(
    createLibrary([{ id: 'a' }, { id: 'b' }], false),
  );
});
