import { isDeepStrictEqual } from 'node:util';
import type { Json, StoredEvent, ToolCall, Attachment } from '../../shared/domain/chat.ts';
import type { SkillResult } from '../../shared/domain/skills.ts';
import { estimateTokens } from '../platform/tokens.ts';
import { formatAttachmentList } from './attachments.ts';
import { formatEventNotice } from './notices.ts';
import { getResultImage } from './tool-support/image-snapshots.ts';
import { skillTool } from './tools/skill.ts';

/** Providers downscale an image to about this many tokens. */
const IMAGE_TOKENS = 1_600;
/** The ids and the markup around one tool call and its result. */
const CALL_OVERHEAD_TOKENS = 40;

/** An event with a notice, or a user message or one model reply with the tool calls and results that follow it. */
export type Turn = [StoredEvent, ...StoredEvent[]];

type MatchesEvent = Extract<StoredEvent, { type: 'matches' }>;

/** The part of an agent's events that is sent to the model. */
export interface ModelContext {
  /** Replaces the turns before the last compaction. */
  compactedHistory?: { summary: string; skills: (SkillLoad & { seq: number })[]; unloaded: string[] };
  turns: Turn[];
  /** The `matches` events that are still sent, keyed by the `seq` of their user message. */
  matchesByMessage: Map<number, MatchesEvent>;
  hasImages: boolean;
}

/** One page of a skill or skill file, as it was sent to the model. */
export interface SkillLoad {
  result: SkillResult;
  offset: number;
  by: ToolCall['by'];
}

export function buildModelContext(events: StoredEvent[]): ModelContext {
  const compaction = events.findLast((event) => event.type === 'compaction');
  // Events after the compaction are excluded, so that later requests have a stable prefix.
  const eventsAtCompaction = events.filter(({ seq }) => compaction && seq <= compaction.seq);
  const request = eventsAtCompaction.findLast(({ type }) => type === 'user');
  const upTo = compaction?.upTo ?? 0;
  const sentEvents = events.filter((event) => event.seq >= upTo || event === request);
  const firstMatchesSeq = events.findLast((event) => event.type === 'matches' && event.alone)?.seq ?? 0;
  const matchesByMessage = [...getMatchesByMessage(events)].filter(
    ([seq, matches]) => matches.seq >= firstMatchesSeq && (seq >= upTo || seq === request?.seq),
  );
  return {
    matchesByMessage: new Map(matchesByMessage),
    compactedHistory: compaction && {
      summary: compaction.summary,
      skills: getSkillLoads(eventsAtCompaction).filter(({ seq }) => seq < upTo),
      unloaded: compaction.unloaded ?? [],
    },
    turns: groupIntoTurns(sentEvents),
    hasImages: sentEvents.some(
      (event) => getResultImage(event) || getAttachments(event).some(({ kind }) => kind === 'image'),
    ),
  };
}

/** Returns the last `matches` event of each user message, keyed by the message's `seq`. */
export function getMatchesByMessage(events: StoredEvent[]): Map<number, MatchesEvent> {
  const matchesByMessage = new Map<number, MatchesEvent>();
  let messageSeq = 0;
  for (const event of events) {
    if (event.type === 'user') messageSeq = event.seq;
    else if (event.type === 'matches') matchesByMessage.set(messageSeq, event);
  }
  return matchesByMessage;
}

export function groupIntoTurns(events: StoredEvent[]): Turn[] {
  const turns: Turn[] = [];
  // `openTurn` is never a notice: the events of a run that resumes after a revert belong to the preceding turn.
  let openTurn: Turn | undefined;
  let isInReply = false;
  for (const event of events) {
    const isFromModel = isModelOutput(event);
    const hasNotice = event.type === 'put-back' || (event.type === 'rewind' && event.sideEffects);
    if (hasNotice) turns.push([event]);
    else if (event.type === 'user' || (isFromModel && !isInReply)) turns.push((openTurn = [event]));
    else openTurn?.push(event);
    isInReply = isFromModel;
  }
  return turns;
}

export function isModelOutput(event: StoredEvent): boolean {
  return 'block' in event || (event.type === 'tool-call' && event.by === 'model');
}

/** Returns the events from the latest user message on. */
export function getCurrentTurn(events: StoredEvent[]): StoredEvent[] {
  return events.slice(events.findLastIndex(({ type }) => type === 'user'));
}

export function estimateAttachmentTokens(file: Attachment): number {
  if (file.kind === 'file') return 0;
  return file.kind === 'image' ? IMAGE_TOKENS : estimateTokens(file.text);
}

export function getAttachments(event: StoredEvent): Attachment[] {
  return (event.type === 'user' && event.attachments) || [];
}

/** Estimates the tokens that `events` add to a request. */
export function estimateEventTokens(events: StoredEvent[]): number {
  let tokens = 0;
  for (const event of events) {
    if (event.type === 'user' || 'block' in event) tokens += estimateTokens(event.text);
    if (event.type === 'tool-call')
      tokens += CALL_OVERHEAD_TOKENS + estimateTokens(JSON.stringify([event.tool, event.input]));
    if (event.type === 'tool-result') tokens += event.tokens;
    tokens += estimateTokens(formatEventNotice(event) ?? '');
    if (event.type === 'user') tokens += estimateTokens(formatAttachmentList(getAttachments(event)));
    for (const file of getAttachments(event)) tokens += estimateAttachmentTokens(file);
  }
  return tokens;
}

export function parseSkillLoad({ tool, input, by }: ToolCall, output: Json): SkillLoad | undefined {
  if (tool !== skillTool.name || typeof output !== 'object' || !output || !('content' in output)) return;
  const { offset } = input as { offset?: number | null };
  return { result: output as unknown as SkillResult, offset: offset ?? 0, by };
}

/** Returns the latest version of each page that is in the agent's context, oldest first. */
export function getSkillLoads(events: StoredEvent[]): (SkillLoad & { seq: number })[] {
  const calls = new Map<string, ToolCall>();
  let loads: (SkillLoad & { seq: number })[] = [];
  for (const event of events) {
    if (event.type === 'tool-call') calls.set(event.callId, event);
    else if (event.type === 'tool-result') {
      const call = calls.get(event.callId);
      const load = call && parseSkillLoad(call, event.output);
      if (load)
        loads = [
          ...loads.filter((existingLoad) => !isSamePage(existingLoad, load)),
          { ...load, seq: event.seq },
        ];
    } else if (event.type === 'compaction') {
      const survivesCompaction = ({ id, type }: SkillResult) =>
        type === 'skill' && !event.unloaded?.includes(id);
      loads = loads.filter(({ seq, result }) => seq >= event.upTo || survivesCompaction(result));
    }
  }
  return loads;
}

/** Whether the context contains a page that is identical to one of `versions`. */
export function isInContext(events: StoredEvent[], versions: SkillLoad[]): boolean {
  return getSkillLoads(events).some((existingLoad) =>
    versions.some((load) => isSamePage(existingLoad, load) && hasSameContent(existingLoad, load)),
  );
}

function isSamePage(firstLoad: SkillLoad, secondLoad: SkillLoad): boolean {
  return firstLoad.result.id === secondLoad.result.id && firstLoad.offset === secondLoad.offset;
}

function hasSameContent(existingLoad: SkillLoad, load: SkillLoad): boolean {
  const template = load.result.content;
  const wasInvokedByUser = existingLoad.by === 'person' && load.by === 'model';
  const content = wasInvokedByUser
    ? substituteInferredArguments(template, existingLoad.result.content)
    : template;
  return isDeepStrictEqual(existingLoad.result, { ...load.result, content });
}

/**
 * Replaces `$ARGUMENTS` in `body` with the value inferred from `substitutedBody`. The result equals
 * `substitutedBody` if any argument value can produce it.
 */
function substituteInferredArguments(body: string, substitutedBody: string): string {
  const parts = body.split('$ARGUMENTS');
  const placeholderIndex = body.indexOf('$ARGUMENTS');
  if (placeholderIndex < 0) return body;
  const length = (substitutedBody.length - parts.join('').length) / (parts.length - 1);
  return parts.join(substitutedBody.slice(placeholderIndex, placeholderIndex + length));
}
