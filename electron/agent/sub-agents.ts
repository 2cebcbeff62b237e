import PQueue from 'p-queue';
import { AppError } from '../../shared/domain/errors.ts';
import { formatMessage } from '../../shared/i18n/messages.ts';
import type { Agent } from './agent.ts';
import { recordFinishedCalls, createUserCall, type FinishedCall } from './tool-calls.ts';
import { groupIntoTurns } from './context.ts';
import { getUserInvokedIds } from './tool-support/skill-access.ts';
import { runAgentLoop } from './loop.ts';
import { getUnfinishedTaskParams } from './notices.ts';
import { skillTool } from './tools/skill.ts';
import { MAX_CONCURRENT_TASKS, type SubAgentRunner } from './tools/task.ts';

/** Returns the function that runs the sub-agents of one run. Tasks above `MAX_CONCURRENT_TASKS` are queued. */
export function createSubAgentRunner(createAgent: (callId: string) => Agent): SubAgentRunner {
  const queue = new PQueue({ concurrency: MAX_CONCURRENT_TASKS });
  return ({ callId, prompt, skillIds }) => queue.add(() => runTask(createAgent(callId), prompt, skillIds));
}

async function runTask(agent: Agent, prompt: string, skillIds: string[]): Promise<string> {
  agent.signal.throwIfAborted();
  if (agent.budget.isExhausted) throw new AppError('task-not-started');
  // A model wrote `prompt`, so skills load with the model's permissions, and `/` and `@` are not interpreted.
  const userInvokedIds = getUserInvokedIds(agent.getLeadEvents());
  const skillCalls: FinishedCall[] = [];
  for (const id of new Set(skillIds)) {
    const result = await agent.skills.load(id, { caller: 'model', userInvokedIds });
    skillCalls.push({
      call: createUserCall(skillTool.name, { id }),
      output: { ...result },
      status: 'completed',
    });
  }

  agent.emit({ type: 'user', text: prompt });
  const { outcome, error } = await runAgentLoop(agent, () => recordFinishedCalls(agent, skillCalls));
  if (outcome !== 'done') {
    const params = getUnfinishedTaskParams(agent.getEvents());
    if (error) throw new AppError('task-failed', { ...params, reason: formatMessage(error) });
    if (outcome === 'stopped') throw new AppError('task-stopped', params);
    throw new AppError('task-unfinished', params);
  }
  const lastReply = groupIntoTurns(agent.getEvents()).at(-1) ?? [];
  return lastReply.map((event) => (event.type === 'text' ? event.text : '')).join('');
}
