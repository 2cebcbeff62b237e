import type { SkillUsage } from '../../shared/domain/skill-usage.ts';
import type { Skill } from '../../shared/domain/skills.ts';

/** `directory` shows the directory tree. The other orders show a flat list. */
export const SORT_ORDERS = ['directory', 'use', 'cost', 'unused'] as const;
export type SortOrder = (typeof SORT_ORDERS)[number];

/** Sorts only the used skills, which are few in any library. Unused skills follow in their original order. */
export function sortSkills(
  skills: Skill[],
  usageById: Map<string, SkillUsage>,
  sortOrder: SortOrder,
): Skill[] {
  const unusedSkills = skills.filter(({ id }) => !usageById.has(id));
  if (sortOrder === 'unused') return unusedSkills;
  const [primaryKey, secondaryKey] =
    sortOrder === 'cost' ? (['tokens', 'chatCount'] as const) : (['chatCount', 'tokens'] as const);
  const usedSkills = skills.flatMap((skill) => {
    const usage = usageById.get(skill.id);
    return usage ? { skill, usage } : [];
  });
  usedSkills.sort(
    (a, b) => b.usage[primaryKey] - a.usage[primaryKey] || b.usage[secondaryKey] - a.usage[secondaryKey],
  );
  return [...usedSkills.map(({ skill }) => skill), ...unusedSkills];
}
