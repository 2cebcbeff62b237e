import type { StoredEvent } from '../../shared/domain/chat.ts';
import { AppError, serializeError } from '../../shared/domain/errors.ts';
import { maskSecrets } from '../platform/secrets/masking.ts';
import { estimateTokens, truncateToTokens } from '../platform/tokens.ts';
import template from '../../resources/prompts/summarise.md?raw';
import type { Agent } from './agent.ts';
import {
  getAttachments,
  buildModelContext,
  estimateEventTokens,
  getCurrentTurn,
  getSkillLoads,
  type Turn,
  type ModelContext,
  type SkillLoad,
} from './context.ts';
import { formatEventNotice } from './notices.ts';
import { wrapInTag } from './prompt.ts';
import { streamReply } from './reply.ts';
import { truncateOutput } from './tool-calls.ts';
import { stringifyOutput } from './tool-support/define-tool.ts';

/**
 * Fractions of the context window: the compaction threshold, the minimum saving, and the limit for retained
 * skills.
 */
const CONTEXT_SHARE = { threshold: 0.8, minSaving: 0.1, skills: 0.5 };
/** The estimated size of one tool's name and input schema. */
const SCHEMA_TOKENS = 70;

/** The token limit for each attachment, tool input and tool result in the transcript. */
const EXCERPT_TOKENS = 1_500;
const MIN_CHUNK_TOKENS = 1_000;
const MAX_SUMMARY_WORDS = 1_200;
const TOKENS_PER_WORD = 1.5;

/** Estimates the part of a request that is not the chat: the instructions and the tool definitions. */
export function estimatePromptTokens({ tools }: Agent, instructions: string): number {
  const descriptions = tools.map(({ description }) => description).join('');
  return estimateTokens(instructions + descriptions) + tools.length * SCHEMA_TOKENS;
}

/** Estimates the part of the next requests that no compaction can remove, apart from their last reply. */
export function estimateRetainedTokens(agent: Agent, instructions: string): number {
  const { contextWindow } = agent.limits;
  const events = agent.getEvents();
  const currentTurn = getCurrentTurn(events);
  const skills = getSkillLoads(events).filter(({ result }) => result.type === 'skill');
  return (
    estimatePromptTokens(agent, instructions) +
    getMaxSummaryWords(contextWindow) * TOKENS_PER_WORD +
    Math.min(estimateLoadTokens(skills), contextWindow * CONTEXT_SHARE.skills) +
    estimateEventTokens(currentTurn.slice(0, 1)) +
    (currentTurn.findLast((event) => event.type === 'matches')?.tokens ?? 0)
  );
}

const getMaxSummaryWords = (contextWindow: number): number =>
  Math.min(Math.round(contextWindow / 20), MAX_SUMMARY_WORDS);

/** `baseTokens` is the part of `tokenCount` that is not a turn or a skill. */
function measureRequest(agent: Agent, instructions: string) {
  const events = agent.getEvents();
  const context = buildModelContext(events);
  const { compactedHistory, turns, matchesByMessage } = context;
  const baseTokens =
    estimatePromptTokens(agent, instructions) + estimateTokens(compactedHistory?.summary ?? '');
  const matchTokens = matchesByMessage.values().reduce((tokens, matches) => tokens + matches.tokens, 0);
  const estimatedTokens =
    baseTokens +
    matchTokens +
    estimateLoadTokens(compactedHistory?.skills ?? []) +
    estimateEventTokens(turns.flat());
  // Some servers report no usage, or only the uncached tokens, so the larger count is used.
  return { events, context, baseTokens, tokenCount: Math.max(estimatedTokens, getReportedTokens(events)) };
}

/** Whether the next request is larger than a context whose size is known. */
export function exceedsContext(agent: Agent, instructions: string): boolean {
  const { contextWindow, windowSource } = agent.limits;
  return windowSource !== 'assumed' && measureRequest(agent, instructions).tokenCount > contextWindow;
}

export function needsCompaction(agent: Agent, instructions: string): boolean {
  const { contextWindow } = agent.limits;
  const { events, context, baseTokens, tokenCount } = measureRequest(agent, instructions);
  if (tokenCount <= contextWindow * CONTEXT_SHARE.threshold) return false;
  const plan = planCompaction(events, context, contextWindow);
  return !!plan && tokenCount - baseTokens - plan.retainedTokens > contextWindow * CONTEXT_SHARE.minSaving;
}

/**
 * Replaces everything except loaded skills, the current request and the last turn with a summary. Resolves to
 * false if there is nothing to summarize. The `compaction` event is emitted only once the summary is
 * complete.
 */
export async function compactContext(agent: Agent): Promise<boolean> {
  const events = agent.getEvents();
  const context = buildModelContext(events);
  const plan = planCompaction(events, context, agent.limits.contextWindow);
  if (!plan) return false;
  const { olderTurns, upTo, unloaded } = plan;
  const summary = await summarizeTurns(agent, olderTurns, context.compactedHistory?.summary);
  agent.emit({ type: 'compaction', summary, upTo, ...(unloaded.length > 0 && { unloaded }) });
  return true;
}

function planCompaction(events: StoredEvent[], { turns }: ModelContext, contextWindow: number) {
  const olderTurns = turns.slice(0, -1);
  const lastTurn = turns.at(-1);
  const request = events.findLast(({ type }) => type === 'user');
  if (!lastTurn || !request || olderTurns.every(([firstEvent]) => firstEvent === request)) return undefined;

  const upTo = lastTurn[0].seq;
  const skills = getSkillLoads(events).filter(({ seq, result }) => seq < upTo && result.type === 'skill');
  const unloaded: string[] = [];
  let remainingTokens = contextWindow * CONTEXT_SHARE.skills;
  for (const [id, pages] of Map.groupBy(skills.toReversed(), ({ result }) => result.id)) {
    const tokenCount = estimateLoadTokens(pages);
    if (tokenCount <= remainingTokens) remainingTokens -= tokenCount;
    else unloaded.push(id);
  }
  const retainedTokens =
    contextWindow * CONTEXT_SHARE.skills -
    remainingTokens +
    estimateEventTokens([...new Set([request, ...lastTurn])]);
  return { olderTurns, upTo, unloaded, retainedTokens };
}

/** Returns the server's token count for the last request and reply, plus an estimate for later events. */
function getReportedTokens(events: StoredEvent[]): number {
  const stepEndIndex = events.findLastIndex(({ type }) => type === 'step-end' || type === 'compaction');
  const lastEvent = events[stepEndIndex];
  if (lastEvent?.type !== 'step-end') return 0;
  return (
    lastEvent.usage.inputTokens +
    lastEvent.usage.outputTokens +
    estimateEventTokens(events.slice(stepEndIndex + 1))
  );
}

function estimateLoadTokens(loads: SkillLoad[]): number {
  return estimateTokens(loads.map(({ result }) => JSON.stringify(result)).join(''));
}

/** Summarizes `turns`, in chunks if they exceed one request, as after a switch to a smaller model. */
async function summarizeTurns(agent: Agent, turns: Turn[], previousSummary = ''): Promise<string> {
  let remainingText = turns.flat().flatMap(formatTranscriptLines).join('\n\n');
  let chunkTokens = agent.limits.contextWindow / 2;
  let summary = previousSummary;
  while (remainingText) {
    const chunk = truncateToTokens(remainingText, chunkTokens);
    try {
      summary = await extendSummary(agent, summary, chunk);
      remainingText = remainingText.slice(chunk.length);
    } catch (error) {
      chunkTokens = estimateTokens(chunk) / 2;
      if (serializeError(error).code !== 'context-overflow' || chunkTokens < MIN_CHUNK_TOKENS) throw error;
    }
  }
  return summary;
}

async function extendSummary(
  { model, limits, signal, emit }: Agent,
  summary: string,
  chunk: string,
): Promise<string> {
  const maxWords = getMaxSummaryWords(limits.contextWindow);
  const instructions = template.trim().replace('{words}', String(maxWords));
  const blocks = [summary && wrapInTag('chat_summary', summary), wrapInTag('chat_transcript', chunk)];
  const messages = [
    { role: 'user' as const, content: [...blocks, 'Write the summary.'].join('\n\n').trim() },
  ];
  signal.throwIfAborted();
  let text = '';
  for await (const event of streamReply({ model, instructions, messages, tools: [], signal })) {
    if (event.type === 'text') text += event.text;
    if (event.type === 'activity') emit(event);
    if (event.type === 'step-end') emit({ type: 'summary-usage', usage: event.usage });
    if (event.type === 'tool-call') throw new AppError('reply-empty');
  }
  return text.trim();
}

/** Content is quoted as JSON, so that no file or tool output can forge a line of the user. */
function formatTranscriptLines(event: StoredEvent): string[] {
  const formatExcerpt = (text: string, path?: string) =>
    JSON.stringify(truncateOutput(maskSecrets(text, { path }), EXCERPT_TOKENS));
  switch (event.type) {
    case 'user':
      return [
        `Person: ${JSON.stringify(event.text)}`,
        ...getAttachments(event).map((attachment) => {
          const { kind, name, file } = attachment;
          const content =
            kind === 'text' ? formatExcerpt(attachment.text, name) : kind === 'image' ? 'an image' : 'a file';
          return `Attached ${formatExcerpt(file?.path ?? name)}: ${content}`;
        }),
      ];
    case 'text':
      return [`Agent: ${JSON.stringify(event.text)}`];
    case 'tool-call':
      return [
        `Call ${formatExcerpt(event.callId)}: ${formatExcerpt(`${event.tool} ${stringifyOutput(event.input)}`)}`,
      ];
    case 'tool-result': {
      // Only the `skill` tool returns non-text output, and loaded skills are retained outside the summary.
      const text = typeof event.output === 'string' ? formatExcerpt(event.output) : 'loaded';
      return [
        `${event.status === 'completed' ? 'Result' : 'Error'} of ${formatExcerpt(event.callId)}: ${text}`,
      ];
    }
    default: {
      const notice = formatEventNotice(event);
      return notice ? [notice] : [];
    }
  }
}
