import { getRewoundSequences, type StoredEvent, type ToolCall } from '../../shared/domain/chat.ts';
import { getLastSegment } from '../../shared/domain/ids.ts';
import type {
  ChatSkillUsage,
  LoadedSkill,
  AdvertisedSkill,
  ContextStatus,
  SkillUsage,
} from '../../shared/domain/skill-usage.ts';
import { buildModelContext, parseSkillLoad } from '../agent/context.ts';
import { getAgentEvents } from '../agent/event-log.ts';
import { getListedSkillIds } from '../agent/skill-matches.ts';
import { findSkillId } from '../library/skill-location.ts';
import { isSkillEnabled } from '../skills/library-builder.ts';
import { getLoadSource } from '../skills/lookup.ts';
import { findTopLevelSkill } from '../skills/resolve.ts';
import type { ScanContext } from '../skills/roots.ts';
import { SKILL_FILE } from '../skills/skill-files.ts';
import type { SkillUsageRow, SkillUseTarget } from '../store/skill-uses.ts';

/** Returns a function that gives the id of a load after any moves, or undefined if its skill is no longer visible. */
function createIdResolver(context: ScanContext): (target: SkillUseTarget) => string | undefined {
  const idsByDirectory = new Map<string, string | undefined>();
  return ({ id, directory, idSuffix, isRemoved }) => {
    if (directory === null) return id;
    if (isRemoved) return undefined;
    if (!idsByDirectory.has(directory)) idsByDirectory.set(directory, findSkillId(context, directory));
    return idsByDirectory.get(directory)?.concat(idSuffix ?? '');
  };
}

/** Lists the skills that were advertised and loaded in a chat. `targets` maps the `seq` of each load to its skill. */
export function buildChatSkillUsage(
  log: StoredEvent[],
  context: ScanContext,
  targets: Map<number, SkillUseTarget>,
): ChatSkillUsage {
  const getContextStatus = createContextStatusResolver(log);
  const resolveCurrentId = createIdResolver(context);
  const calls = new Map<string, ToolCall>();
  const loadedSkills = new Map<string, LoadedSkill>();
  for (const event of log) {
    if (event.type === 'tool-call') calls.set(event.callId, event);
    if (event.type !== 'tool-result') continue;
    const call = calls.get(event.callId);
    const load = call && parseSkillLoad(call, event.output);
    if (!load) continue;

    const { seq, tokens, source } = event;
    const { result } = load;
    const target = targets.get(seq);
    const currentId = target ? resolveCurrentId(target) : result.id;
    const id = currentId ?? result.id;
    const topLevelSkill = currentId === undefined ? undefined : findTopLevelSkill(context, id);
    const topLevelId = topLevelSkill?.id ?? id;
    const name = topLevelSkill?.metadata.name ?? (result.type === 'skill' ? result.name : getLastSegment(id));
    const skill = loadedSkills.get(topLevelId) ?? { id: topLevelId, name, loads: [] };
    loadedSkills.set(topLevelId, skill);
    const fileId = result.type === 'skill' ? `${id}/${SKILL_FILE}` : id;
    const currentSource = topLevelSkill && getLoadSource(context, id);
    skill.loads.push({
      seq,
      id,
      path: fileId.slice(topLevelId.length + 1) || name,
      by: event.agent === undefined ? load.by : 'sub-agent',
      tokens,
      contextStatus: getContextStatus(event),
      source,
      fileStatus: currentSource
        ? source && source.digest !== currentSource.digest
          ? 'changed'
          : undefined
        : 'missing',
    });
  }
  return { loadedSkills: [...loadedSkills.values()], advertisedSkills: listAdvertisedSkills(log, context) };
}

/** Uses `buildModelContext`, which also builds each request, so that the status matches what is sent. */
function createContextStatusResolver(log: StoredEvent[]): (event: StoredEvent) => ContextStatus {
  const rewoundSequences = getRewoundSequences(log);
  const sequencesByAgent = new Map<string | undefined, Set<number>>();

  function computeContextSequences(agent: string | undefined): Set<number> {
    const { turns, compactedHistory } = buildModelContext(getAgentEvents(log, agent));
    const sequences = new Set([...turns.flat(), ...(compactedHistory?.skills ?? [])].map(({ seq }) => seq));
    sequencesByAgent.set(agent, sequences);
    return sequences;
  }

  const runEndEvents = log.filter(({ type }) => type === 'run-end');
  return ({ seq, agent }) => {
    if (rewoundSequences.has(seq)) return 'rewound';
    if (agent !== undefined && runEndEvents.some((runEnd) => runEnd.agent === agent))
      return 'sub-agent-ended';
    return (sequencesByAgent.get(agent) ?? computeContextSequences(agent)).has(seq)
      ? 'in-context'
      : 'compacted';
  };
}

/** Matched skills precede listed ones: they are few, and specific to this chat. */
function listAdvertisedSkills(log: StoredEvent[], context: ScanContext): AdvertisedSkill[] {
  const events = getAgentEvents(log, undefined);
  const contextMatchIds = [...buildModelContext(events).matchesByMessage.values()].flatMap(({ skills }) =>
    skills.map(({ id }) => id),
  );
  const isAdvertisable = (id: string) => {
    const skill = findTopLevelSkill(context, id);
    return skill?.metadata.modelInvocable && isSkillEnabled(context, skill);
  };
  const inContextIds = new Set([...contextMatchIds, ...getListedSkillIds(events)].filter(isAdvertisable));
  const matchedIds = new Set(
    log.flatMap((event) => (event.type === 'matches' ? event.skills : [])).map(({ id }) => id),
  );
  const listedIds = log.flatMap((event) => (event.type === 'step-end' && event.listed) || []);
  return [...new Set([...matchedIds, ...listedIds])].map((id) => ({
    id,
    placement: matchedIds.has(id) ? 'matched' : 'listed',
    inContext: inContextIds.has(id),
  }));
}

/** Sums the loads by top-level skill, including those of its files and nested skills. */
export function aggregateSkillUsage(rows: SkillUsageRow[], context: ScanContext): SkillUsage[] {
  const rowsById = Map.groupBy(rows, createIdResolver(context));
  return [
    ...Map.groupBy(rowsById, ([id]) => (id === undefined ? undefined : findTopLevelSkill(context, id)?.id)),
  ].flatMap(([id, groups]) => {
    if (id === undefined) return [];
    const skillRows = groups.flatMap(([, idRows]) => idRows);
    const chatCount = new Set(skillRows.map(({ chatId }) => chatId)).size;
    return { id, chatCount, tokens: skillRows.reduce((sum, { tokens }) => sum + tokens, 0) };
  });
}
