import { basename } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { AppError } from '../../shared/domain/errors.ts';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { createEnabledTempSkills, parseListedSkills } from '../../tests/support/services/skills.ts';

const WITHHELD_TEXT = 'not-for-the-model';
const posixNames = process.platform === 'win32' ? [] : ['a\\b', '..\\x', '"q"', '<b>', 'two\nlines', 'end '];
const nameArbitrary = fc.constantFrom(
  'a',
  'b',
  'skills',
  '菜单',
  'e\u0301',
  '%2e%2e',
  '..a',
  'a b',
  ...posixNames,
);
const linkArbitrary = fc
  .constantFrom(
    '.',
    '..',
    '../a',
    '../..',
    'SKILL.md',
    '../SKILL.md',
    '.env',
    'nowhere',
    '../../private',
    '../off',
  )
  .map((target) => ({ link: target }));
const leafArbitrary = fc.oneof(
  fc.constant(['SKILL.md', createSkillFile('nested')]),
  fc.constant(['.env', WITHHELD_TEXT]),
  fc.tuple(
    nameArbitrary.map((baseName) => `${baseName}.md`),
    fc.constantFrom('Text', Buffer.from([0, 1])),
  ),
  fc.tuple(fc.constantFrom('link', 'other-link'), linkArbitrary),
);
const entryArbitrary = fc.tuple(fc.array(nameArbitrary, { maxLength: 3 }), leafArbitrary);

const baseTree = {
  'private/notes.md': WITHHELD_TEXT,
  'skills/a/SKILL.md': createSkillFile('a'),
  'skills/off/SKILL.md': createSkillFile('off', WITHHELD_TEXT, WITHHELD_TEXT),
  'skills/off/notes.md': WITHHELD_TEXT,
};

async function createFixture(tree) {
  const fixture = await createEnabledTempSkills({ ...baseTree, ...tree });
  await fixture.skills.setEnablement('skill', ['workspace/skills/off'], false);
  return fixture;
}

function expectNoLeak(text, { workspace }) {
  expect(text).not.toContain(WITHHELD_TEXT);
  expect(text).not.toContain(basename(workspace.path));
}

test('every id that the model receives loads unchanged', async () => {
  const property = fc.property(fc.array(entryArbitrary, { minLength: 8, maxLength: 30 }), async (entries) => {
    const paths = entries.map(([directories, [file, content]]) => [
      ['skills', ...directories, file].join('/'),
      content,
    ]);
    // With its own SKILL.md, `skills` would be a skill and not a root.
    const fixture = await createFixture(
      Object.fromEntries(paths.filter(([path]) => path !== 'skills/SKILL.md')),
    );
    const prompt = (await fixture.skills.getPromptSection()).text;
    expectNoLeak(prompt, fixture);
    const typesById = new Map(parseListedSkills(prompt).map(([id]) => [id, 'skill']));
    for (const [id, type] of typesById) {
      const result = await fixture.load(id);
      expect(result).toMatchObject({ id, type });
      expectNoLeak(JSON.stringify(result), fixture);
      // Symbolic link cycles can make the set of ids infinite.
      if (typesById.size < 100)
        for (const child of result.children ?? []) typesById.set(child.id, child.type);
    }
  });
  await fc.assert(property, { seed: 11, numRuns: 60 });
});

test('no id resolves outside the enabled skills, and no result contains a real path', async () => {
  const fixture = await createFixture({
    'skills/a/notes.md': 'Text',
    'skills/a/.env': WITHHELD_TEXT,
    'skills/a/node_modules/notes.md': WITHHELD_TEXT,
    'skills/a/up': { link: '..' },
    'skills/a/out': { link: '../../private' },
    'skills/a/vars.md': { link: '.env' },
    'skills/a/loop': { link: 'loop' },
    'skills/alias': { link: 'off' },
  });
  const prefixArbitrary = fc.constantFrom(
    'workspace/skills/a',
    'workspace/skills',
    'repo',
    'user/agents',
    fixture.getPath('.'),
  );
  const segmentArbitrary = fc.tuple(
    fc.constantFrom('/', '/', '/', '\\', '//'),
    fc.oneof(
      fc.constantFrom('..', '.', 'a', 'off', 'OFF', 'alias', 'private', 'up', 'out', 'loop', 'node_modules'),
      fc.constantFrom('notes.md', 'vars.md', '.env', 'SKILL.md', '\0', 'x'.repeat(300)),
    ),
  );
  const outcomes = new Set();
  const property = fc.property(
    prefixArbitrary,
    fc.array(segmentArbitrary, { maxLength: 4 }),
    async (idPrefix, segments) => {
      const outcome = await fixture.load(idPrefix + segments.flat().join('')).catch((error) => {
        expect(error).toBeInstanceOf(AppError);
        return { type: error.reason.code, message: error.message };
      });
      outcomes.add(outcome.type);
      expectNoLeak(JSON.stringify(outcome), fixture);
    },
  );
  await fc.assert(property, { seed: 13, numRuns: 2000 });
  expect([...outcomes]).toEqual(
    expect.arrayContaining(['skill', 'file', 'skill-link-leaves', 'skill-file-withheld']),
  );
});
