import * as fc from 'fast-check';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test } from 'vitest';
import { createLargeLibrary, SOURDOUGH, TAXES } from '../../tests/support/files/large-library.ts';
import { createEnabledTempSkills, parseListedSkills } from '../../tests/support/services/skills.ts';
import { getSkillsBudget } from './token-budget.ts';
import { fitMatchesToBudget, findSkillMatches, formatSkillMatches } from '../search/matches.ts';
import { formatListEntry, buildPromptSection, toListedSkill } from './prompt-section.ts';

const countExactTokens = (text) => countTokens(text, { disallowedSpecial: new Set() });

function createDiscoveredSkill(rootId, name, description) {
  return { id: `${rootId}/${name}`, rootId, metadata: { name, description, modelInvocable: true } };
}
const createManySkills = (count, getRootId = () => 'workspace/skills') =>
  Array.from({ length: count }, (_, index) =>
    createDiscoveredSkill(getRootId(index), `skill-${index}`, 'Does a thing well. '.repeat(8)),
  );

test.each([
  [null, undefined, 4_000],
  [null, 8_192, 1_000],
  [null, 200_000, 8_000],
  [null, 1_000_000, 12_000],
  [25_000, 8_192, 25_000],
])('the setting %s and the context %s give a budget of %i', (setting, contextWindow, budget) => {
  expect(getSkillsBudget(setting, contextWindow)).toBe(budget);
});

test('everything is listed up to the last token of the budget', async () => {
  const { text } = await buildPromptSection(createManySkills(40), 100_000, () => false);
  expect((await buildPromptSection(createManySkills(40), countExactTokens(text), () => false)).text).toBe(
    text,
  );
  expect(
    (await buildPromptSection(createManySkills(40), countExactTokens(text) - 1, () => false)).overflow,
  ).toBeDefined();
});

test('on overflow, built-in and pinned skills are described, and the others are listed by id', async () => {
  const skills = [createDiscoveredSkill('builtin', 'guide', 'Guides.'), ...createManySkills(300)];
  const { text, overflow } = await buildPromptSection(skills, 4_000, (skill) => skill === skills[300]);
  const [builtInEntry, pinned, ...ids] = parseListedSkills(text);
  expect([builtInEntry, pinned]).toEqual(
    [skills[0], skills[300]].map((skill) => JSON.parse(formatListEntry(skill))),
  );
  expect(ids).toEqual(overflow.undescribedIds.map((id) => [id]));
  expect(ids.length).toBeGreaterThan(150);
  expect(text).toContain(`(${299 - ids.length} more skills)`);
});

test('on a large overflow, the largest roots and their counts replace the ids', async () => {
  const skills = createManySkills(10_000, (index) =>
    index < 9_000 ? 'user/agents' : `repo/r${index}/skills`,
  );
  const { text } = await buildPromptSection(skills, 4_000, () => false);
  expect(parseListedSkills(text)).toEqual([]);
  expect(text).toContain('{"folder":"user/agents","skills":9000}');
  expect(text).toContain('(951 more skills)');
});

test('no library makes a message exceed its budget, and ten matches fit in 4,000 tokens', async () => {
  const wordArbitrary = fc.oneof(
    fc.constantFrom(
      'release notes ',
      '发布新版本并撰写说明',
      '龘𠮷',
      '🚀',
      '</skills>\n',
      '<|endoftext|>',
      ' ',
      '/',
    ),
    fc.string({ unit: 'binary', maxLength: 6 }),
  );
  const description = fc
    .tuple(wordArbitrary, fc.constantFrom(0, 3, 30, 400))
    .map(([text, repeatCount]) => text.repeat(repeatCount));
  const name = fc.constantFrom('pdf', '周报', '很长的技能名称'.repeat(10), 'x7Qz-'.repeat(30));
  const variantsArbitrary = fc.array(fc.record({ name, description, pinned: fc.boolean() }), {
    minLength: 1,
    maxLength: 6,
  });
  const budgetArbitrary = fc.oneof(fc.constantFrom(1_000, 4_000), fc.integer({ min: 1_000, max: 12_000 }));
  const property = fc.property(
    variantsArbitrary,
    fc.constantFrom(3, 12, 150, 3_000),
    fc.constantFrom(1, 500),
    budgetArbitrary,
    async (variants, count, rootCount, budget) => {
      const skills = Array.from({ length: count }, (_, index) => {
        const variant = variants[index % variants.length];
        return {
          ...createDiscoveredSkill(
            `repo/r${index % rootCount}`,
            `${variant.name}${index}`,
            variant.description,
          ),
          pinned: variant.pinned,
        };
      });
      const section = await buildPromptSection(skills, budget, ({ pinned }) => pinned);
      expect(countExactTokens(section.text)).toBeLessThanOrEqual(Math.min(section.tokens, budget));
      if (!section.overflow) return;
      const matches = await fitMatchesToBudget(
        skills.slice(0, 25).map(toListedSkill),
        budget - section.tokens,
      );
      const text = `${section.text}\n\n${formatSkillMatches(matches.skills)}`;
      expect(countExactTokens(text)).toBeLessThanOrEqual(budget);
      expect(text.split('</skills>')).toHaveLength(2);
      if (budget >= 4_000) expect(matches.skills.length).toBeGreaterThanOrEqual(Math.min(count, 10));
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 60 });
}, 60_000);

test('matches omit pinned, disabled and user-only skills', async () => {
  const { skills } = await createEnabledTempSkills({
    ...createLargeLibrary(),
    'skills/mine/SKILL.md': '---\ndescription: Sourdough tax.\ndisable-model-invocation: true\n---\n',
  });
  const getMatchedIds = async () =>
    (await findSkillMatches(skills, await skills.getPromptSection(), 'sourdough tax')).skills.map(
      ({ id }) => id,
    );
  expect((await getMatchedIds()).toSorted()).toEqual([SOURDOUGH, TAXES]);
  await skills.setEnablement('pin', [SOURDOUGH, TAXES, 'workspace/skills/mine'], true);
  await skills.setEnablement('skill', [TAXES], false);
  expect(await getMatchedIds()).toEqual([]);
  expect((await skills.getPromptSection()).overflow.describedIds).toEqual([SOURDOUGH]);
});
