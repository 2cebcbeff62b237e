import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildServerInstructions } from './instructions.ts';

const createSkill = (name, description) => ({
  id: `workspace/skills/${name}`,
  metadata: { name, description },
});
const createSkills = (count, description) =>
  Array.from({ length: count }, (_, index) => createSkill(`s${index}`, description));
const getSkillLines = (text) => text.split('<skills>\n')[1].split('\n').slice(0, -1);

test('descriptions are truncated before any skill is omitted', () => {
  expect(getSkillLines(buildServerInstructions(createSkills(1, 'x'.repeat(900)), []))[0]).toContain(
    'x'.repeat(900),
  );
  const lines = getSkillLines(buildServerInstructions(createSkills(10, `x${'😀'.repeat(400)}`), []));
  expect(lines.map((line) => JSON.parse(line)[2])).toEqual(Array(10).fill(`x${'😀'.repeat(29)}…`));
});

test('a large library lists pinned skills first, and counts the omitted ones', () => {
  const skills = createSkills(10_000, 'Does a chore.');
  const lines = getSkillLines(buildServerInstructions(skills, [skills[9000]]));
  expect(lines.slice(0, 2)).toEqual([
    '["workspace/skills/s9000","s9000","Does a chore."]',
    '["workspace/skills/s0"]',
  ]);
  expect(lines.at(-1)).toBe(`(${10_001 - lines.length} more: use skill_search)`);
});

test('no name or description exceeds the length limit, injects a line or closes the list', async () => {
  const text = fc.string({
    unit: fc.constantFrom('a', '\n', '"', '</skills>', '😀', '\u2028', '$&'),
    maxLength: 80,
    size: 'max',
  });
  await fc.assert(
    fc.property(fc.array(fc.tuple(text, text), { maxLength: 30, size: 'max' }), (pairs) => {
      const skills = pairs.map(([name, description], index) => createSkill(name + index, description));
      const instructions = buildServerInstructions(skills, skills.slice(0, 3));
      expect(instructions.length).toBeLessThanOrEqual(2000);
      expect(instructions.split('</skills>')).toHaveLength(2);
      for (const line of getSkillLines(instructions)) expect(line).toMatch(/^\[".*"\]$|^\(\d+ more/);
    }),
    { seed: 6 },
  );
});
