// Skill routing and tool selection for small models. See docs/local-models.md.
import { isDeepStrictEqual } from 'node:util';
import type { StoredEvent } from '../../shared/domain/chat.ts';
import { fitMatchesToBudget } from '../search/matches.ts';
import { createShortlist } from '../search/shortlist.ts';
import { getLoadSource } from '../skills/lookup.ts';
import type { PromptSection } from '../skills/prompt-section.ts';
import type { Agent } from './agent.ts';
import { getAttachments, getCurrentTurn, getSkillLoads, type SkillLoad } from './context.ts';
import { recordFinishedCalls, createUserCall } from './tool-calls.ts';
import { runMasked, type Tool } from './tool-support/define-tool.ts';
import { basicWorkspaceTools, workspaceTools } from './tools/registry.ts';
import { createRestrictedSkillTool, createShortlistTool, skillTool } from './tools/skill.ts';

const SHORTLIST_TOKENS = 350;
/** Limits the prompt tokens that the `id` enum uses. */
const MAX_ENUM_IDS = 24;

/** A file name, a path, a code span, or an English or Chinese word for a file or a command. */
const WORKSPACE_REFERENCE =
  /\w\.[a-z][a-z\d]{0,4}\b|\w[/\\]\w|`|\b(files?|folders?|director(y|ies)|workspace|repo(sitory)?|scripts?|commands?|run|execute|save)\b|文件|目录|工作区|命令|脚本|运行|执行|保存/i;

/** Loads the clear best match for the latest message, or else records the shortlist that the model chooses from. */
export async function routeMessage(agent: Agent, { usableSkills }: PromptSection): Promise<void> {
  const [request, ...turnEvents] = getCurrentTurn(agent.getEvents());
  if (request?.type !== 'user' || turnEvents.some(({ type }) => type === 'matches')) return;
  // The user invoked a skill with `/`, so no routing is needed.
  if (turnEvents.some((event) => event.type === 'tool-call' && event.tool === skillTool.name)) return;

  const message = [request.text, ...getAttachments(request).map(({ name }) => name)].join('\n');
  const { candidates, clearMatch } = await createShortlist(agent.skills, usableSkills, message);
  const isAlreadyLoaded = candidates[0] !== undefined && isLoadedAndUnchanged(agent, candidates[0].id);
  if (clearMatch && !isAlreadyLoaded && (agent.rankerLoads ?? agent.skills.isRankerLoadEnabled())) {
    const { id } = clearMatch;
    const call = { ...createUserCall(skillTool.name, { id }), by: 'ranker' as const };
    const outcome = await runMasked(() => agent.skills.load(id, { caller: 'model' }));
    return recordFinishedCalls(agent, [{ call, ...outcome }]);
  }
  const isEmpty = isAlreadyLoaded || candidates.length === 0;
  const shortlist = isEmpty
    ? { skills: [], tokens: 0 }
    : await fitMatchesToBudget(candidates, SHORTLIST_TOKENS);
  agent.emit({ type: 'matches', ...shortlist, shortlist: true });
}

/** Returns the tools for a small model's next request. */
export function selectTools({ getEvents, tier }: Agent): Tool[] {
  const events = getEvents();
  const turnEvents = getCurrentTurn(events);
  // An empty tool list forces a text reply.
  if (isRepeatingCall(turnEvents)) return [];

  const loads = getSkillLoads(events);
  const texts = [
    ...events.flatMap((event) => (event.type === 'user' ? event.text : [])),
    ...loads.map(({ result }) => result.content),
  ];
  const needsWorkspace =
    texts.some((text) => WORKSPACE_REFERENCE.test(text)) ||
    events.flatMap(getAttachments).some(({ kind }) => kind === 'file');
  const tools = tier === 'basic' ? (needsWorkspace ? basicWorkspaceTools : []) : workspaceTools;

  const lastEvent = turnEvents.findLast(({ type }) => type === 'matches' || type === 'step-end');
  if (lastEvent?.type === 'matches' && lastEvent.skills.length > 0) {
    return [createShortlistTool(lastEvent.skills), ...(tier === 'basic' ? [] : tools)];
  }
  return loads.length > 0 ? [createFollowUpTool(loads), ...tools] : tools;
}

/** Returns the `skill` tool through which the files, nested skills and further pages of `loads` are reached. */
function createFollowUpTool(loads: SkillLoad[]): Tool {
  const results = loads.map(({ result }) => result);
  const children = results.flatMap((result) => (result.type === 'skill' ? result.children : []));
  const ids = new Set([...results, ...children].map(({ id }) => id));
  const isRestricted = ids.size <= MAX_ENUM_IDS && !results.some(({ truncated }) => truncated);
  return isRestricted ? createRestrictedSkillTool([...ids]) : skillTool;
}

function isLoadedAndUnchanged({ getEvents, skills }: Agent, id: string): boolean {
  const events = getEvents();
  const load = getSkillLoads(events).findLast(({ result }) => result.id === id);
  const event = load && events.find(({ seq }) => seq === load.seq);
  return (
    event?.type === 'tool-result' && event.source?.digest === getLoadSource(skills.getContext(), id)?.digest
  );
}

/** Whether the model has made its latest call before in this turn, with the same input and the same output. */
function isRepeatingCall(turnEvents: StoredEvent[]): boolean {
  const results = turnEvents.filter((event) => event.type === 'tool-result');
  const calls = turnEvents
    .filter((event) => event.type === 'tool-call')
    .map(({ callId, tool, input }) => [
      tool,
      input,
      results.find((result) => result.callId === callId)?.output,
    ]);
  const latestCall = calls.pop();
  return calls.some((call) => isDeepStrictEqual(call, latestCall));
}
