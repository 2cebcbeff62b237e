import { z } from 'zod';
import description from '../../../resources/prompts/tools/task.md?raw';
import { defineTool, type Tool } from '../tool-support/define-tool.ts';

export const MAX_CONCURRENT_TASKS = 4;

/** Runs a sub-agent, and resolves to its report. */
export type SubAgentRunner = (task: {
  callId: string;
  prompt: string;
  skillIds: string[];
}) => Promise<string>;

export function createTaskTool(runSubAgent: SubAgentRunner): Tool {
  return defineTool({
    name: 'task',
    description: description.replace('{cap}', String(MAX_CONCURRENT_TASKS)),
    input: z.object({ prompt: z.string().trim().min(1), skills: z.array(z.string()).nullish() }),
    run: ({ prompt, skills }, { callId }) => runSubAgent({ callId, prompt, skillIds: skills ?? [] }),
  });
}
