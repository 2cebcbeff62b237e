import { z } from 'zod';
import description from '../../../resources/prompts/tools/skill.md?raw';
import shortlistDescription from '../../../resources/prompts/tools/skill-shortlist.md?raw';
import type { ListedSkill } from '../../../shared/domain/skill-usage.ts';
import { formatSkillLine } from '../../skills/prompt-section.ts';
import { getUserInvokedIds } from '../tool-support/skill-access.ts';
import { defineTool, type SkillToolContext, type Tool } from '../tool-support/define-tool.ts';

export const skillTool = defineTool({
  name: 'skill',
  description,
  input: z.object({
    id: z.string().describe('The id of a skill or file, exactly as it was shown.'),
    offset: z.int().min(0).nullish().describe('Only to continue a truncated result: its nextOffset.'),
  }),
  run: ({ id, offset }, { skills, getLeadEvents }: SkillToolContext) =>
    skills.load(id, {
      caller: 'model',
      offset: offset ?? undefined,
      userInvokedIds: getUserInvokedIds(getLeadEvents?.()),
    }),
});

/** The `skill` tool with `id` restricted to an enum. Given a free string, a small model loops inside it. */
export function createRestrictedSkillTool(ids: string[]): Tool<SkillToolContext> {
  return { ...skillTool, input: z.object({ id: z.enum(ids) }) };
}

/** The restricted `skill` tool, with `candidates` listed in its description. */
export function createShortlistTool(candidates: ListedSkill[]): Tool<SkillToolContext> {
  return {
    ...createRestrictedSkillTool(candidates.map(({ id }) => id)),
    description: `${shortlistDescription.trim()}\n${candidates.map(formatSkillLine).join('')}`.trim(),
  };
}
