import {
  getRewoundSequences,
  type ChatEvent,
  type StoredEvent,
  type ProviderData,
  type ToolCall,
} from '../../shared/domain/chat.ts';
import { AppError } from '../../shared/domain/errors.ts';
import { collectSideEffects, hasSideEffects } from '../../shared/domain/side-effects.ts';
import { formatMessage } from '../../shared/i18n/messages.ts';
import { estimateTokens } from '../platform/tokens.ts';
import { omitInlineContent } from './attachments.ts';
import { getUnfinishedTaskParams } from './notices.ts';

const INTERRUPTED_OUTPUT = 'This call was interrupted and gave no result. It may have done part of its work.';
const UNAPPROVED_OUTPUT = 'This call was interrupted while it waited for approval, so it did nothing.';

/** Appends `event` to `log`, or merges it into the entry that it continues. Returns the new or updated entry. */
export function appendEvent(log: StoredEvent[], event: ChatEvent): StoredEvent {
  const entry = mergeWithPreviousEntry(log, event) ?? { ...event, seq: log.length, at: Date.now() };
  log[entry.seq] = entry;
  return entry;
}

/** Returns the events of `agent`, except activities and rewound events. */
export function getAgentEvents(log: StoredEvent[], agent: string | undefined): StoredEvent[] {
  const rewoundSequences = getRewoundSequences(log);
  const events = log.filter((event) => {
    if (event.agent !== agent || event.type === 'activity') return false;
    if (event.type !== 'put-back') return !rewoundSequences.has(event.seq);
    if (event.paths.length === 0) return false;
    // A revert is included only if the context mentions the changes: in their turn, or in its rewind notice.
    const rewind = log
      .filter((candidate) => candidate.type === 'rewind')
      .findLast(({ to, seq }) => to <= event.turn && event.turn < seq);
    return !rewind || (rewind.seq < event.seq && rewind.sideEffects !== undefined);
  });
  return omitInlineContent(events);
}

/** Returns the event that rewinds `log` to the user message `seq`. Throws if that is not a current message. */
export function createRewindEvent(seq: number, log: StoredEvent[]): ChatEvent {
  const message = log[seq];
  if (message?.type !== 'user' || message.agent || getRewoundSequences(log).has(seq))
    throw new AppError('message-unknown');
  const sideEffects = collectSideEffects(log.slice(seq));
  return { type: 'rewind', to: seq, ...(hasSideEffects(sideEffects) && { sideEffects }) };
}

function mergeWithPreviousEntry(log: StoredEvent[], delta: ChatEvent): StoredEvent | undefined {
  if (delta.type === 'tool-progress') {
    const previousEntry = log.findLast((event) => event.type === delta.type && event.callId === delta.callId);
    return previousEntry && { ...delta, seq: previousEntry.seq, at: previousEntry.at };
  }
  if (delta.type === 'activity') {
    const previousEvent = log.findLast(({ agent }) => agent === delta.agent);
    const isReplaced = previousEvent?.type === delta.type && previousEvent.activity.kind !== 'retrying';
    return isReplaced ? { ...delta, seq: previousEvent.seq, at: previousEvent.at } : undefined;
  }
  if (!('block' in delta)) return undefined;
  const blockEntry = log.findLast((event) => 'block' in event && event.block === delta.block);
  if (!blockEntry || !('block' in blockEntry)) return undefined;
  const mergedEntry = { ...blockEntry, text: blockEntry.text + delta.text };
  if (delta.providerData)
    mergedEntry.providerData = mergeProviderData(blockEntry.providerData, delta.providerData);
  return mergedEntry;
}

function mergeProviderData(existingData: ProviderData | undefined, update: ProviderData): ProviderData {
  const data = { ...existingData };
  for (const [name, values] of Object.entries(update)) data[name] = { ...data[name], ...values };
  return data;
}

/** Returns the events that close the calls, the sub-agents and the run that a crash left open in `log`. */
export function createInterruptionEvents(log: StoredEvent[]): ChatEvent[] {
  const runEvents = log.slice(log.findLastIndex(({ type, agent }) => type === 'run-end' && !agent) + 1);
  const unfinishedAgents = new Set(runEvents.flatMap(({ agent }) => agent ?? []));
  for (const { type, agent } of runEvents) if (type === 'run-end' && agent) unfinishedAgents.delete(agent);
  const subAgentEvents = [...unfinishedAgents].flatMap((agent) => closeAgent(runEvents, agent));
  // The result of a `task` call lists the commands that were interrupted too.
  for (const event of subAgentEvents) appendEvent(runEvents, event);
  return [...subAgentEvents, ...closeAgent(runEvents, undefined)];
}

function closeAgent(runEvents: StoredEvent[], agent: string | undefined): ChatEvent[] {
  const openCalls = new Map<string, ToolCall>();
  const unapprovedIds = new Set<string>();
  for (const event of runEvents) {
    if (event.agent !== agent) continue;
    if (event.type === 'tool-call') openCalls.set(event.callId, event);
    if (event.type === 'approval') unapprovedIds.add(event.callId);
    if (event.type === 'answer' && event.answer.verdict !== 'no') unapprovedIds.delete(event.callId);
    if (event.type === 'tool-result') openCalls.delete(event.callId);
  }

  function describeCall({ tool, callId }: ToolCall): string {
    if (unapprovedIds.has(callId)) return UNAPPROVED_OUTPUT;
    if (tool !== 'task') return INTERRUPTED_OUTPUT;
    const params = getUnfinishedTaskParams(runEvents.filter((event) => event.agent === callId));
    return formatMessage({ code: 'task-stopped', params });
  }

  const results = [...openCalls.values()].map((call, index): ChatEvent => {
    const { tool, callId } = call;
    const output = describeCall(call);
    // A command starts only after all earlier calls have their results.
    const isStartedCommand = tool === 'shell' && index === 0 && !unapprovedIds.has(callId);
    const details = isStartedCommand ? { kind: 'command' as const } : undefined;
    return {
      type: 'tool-result',
      callId,
      output,
      status: 'interrupted',
      details,
      tokens: estimateTokens(output),
      agent,
    };
  });
  return [...results, { type: 'run-end', outcome: 'interrupted', agent }];
}
