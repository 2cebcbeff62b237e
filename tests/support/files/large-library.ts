import { createSkillFile, type Tree } from './tree.ts';

export const SOURDOUGH = 'workspace/skills/sourdough';
export const TAXES = 'workspace/skills/taxes';

/** Returns more skills than the default budget can list: `choreCount` near-identical ones, and two distinct ones. */
export function createLargeLibrary(choreCount = 200): Tree {
  const chores = Array.from({ length: choreCount }, (_, index) => [
    `skills/chore-${index}/SKILL.md`,
    createSkillFile(
      `chore-${index}`,
      `Does household chore number ${index}: sweeps, mops, dusts and tidies the room, then airs it well.`,
    ),
  ]);
  return {
    ...Object.fromEntries(chores),
    'skills/sourdough/SKILL.md': createSkillFile('sourdough', 'Bakes sourdough bread.'),
    'skills/taxes/SKILL.md': createSkillFile('taxes', 'Files a tax return.'),
  };
}
