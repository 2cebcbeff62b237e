import { z } from 'zod';
import description from '../../../resources/prompts/tools/skill_search.md?raw';
import { TOP_MATCH_COUNT, fitMatchesToBudget } from '../../search/matches.ts';
import { formatSkillLine } from '../../skills/prompt-section.ts';
import { defineTool, type SkillToolContext } from '../tool-support/define-tool.ts';

const RESULT_TOKENS = 1_200;

export const skillSearchTool = defineTool({
  name: 'skill_search',
  description,
  input: z.object({ query: z.string().trim().min(1).describe('A few words for the task.') }),
  async run({ query }, { skills, waitsForIndex }: SkillToolContext) {
    const results = await skills.search(query, {
      limit: TOP_MATCH_COUNT,
      scope: 'model',
      waitsForIndex,
    });
    const page = await fitMatchesToBudget(results, RESULT_TOKENS);
    return (
      page.skills.map(formatSkillLine).join('') || 'No skill matches. Try other words, or another language.'
    );
  },
});
