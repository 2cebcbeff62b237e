import type { StoredEvent } from '../../shared/domain/chat.ts';
import { estimateTokens } from '../platform/tokens.ts';
import { findSkillMatches, type MatchHistory } from '../search/matches.ts';
import type { PromptSection } from '../skills/prompt-section.ts';
import type { Agent } from './agent.ts';
import { getAttachments, buildModelContext, getMatchesByMessage, getSkillLoads } from './context.ts';

/** A message of at most this many tokens, such as "do it", may not name its topic. */
const FOLLOW_UP_TOKENS = 12;
/** How many loaded skills, and how many earlier messages' matches, carry over to a follow-up. */
const MAX_HISTORY_ITEMS = 3;
/**
 * Earlier matches stay in the context, which keeps the provider's prompt cache valid, until they exceed this
 * many budgets or this fraction of the context window. All are then dropped together, which invalidates the
 * cache once.
 */
const RETAINED_MATCHES_LIMIT = { budgets: 4, context: 0.2 };

/**
 * Emits a `matches` event for the latest user message, unless it has one that fits the budget beside
 * `section`.
 */
export async function recordSkillMatches(agent: Agent, section: PromptSection): Promise<void> {
  if (!section.overflow) return;
  const events = agent.getEvents();
  const request = events.findLast((event) => event.type === 'user');
  if (!request) return;
  const currentMatches = getMatchesByMessage(events).get(request.seq);
  if (currentMatches && currentMatches.tokens + section.tokens <= section.budget) return;

  const message = [request.text, ...getAttachments(request).map(({ name }) => name)].join('\n');
  const history = isShortMessage(request.text) ? getMatchHistory(request, events) : undefined;
  const matches = await findSkillMatches(agent.skills, section, message, {
    history,
    waitsForIndex: agent.waitsForIndex,
  });

  const earlierMatches = [...buildModelContext(events).matchesByMessage.values()].filter(
    (entry) => entry !== currentMatches,
  );
  const retainedTokens = earlierMatches.reduce((tokens, entry) => tokens + entry.tokens, 0);
  const maxTokens = Math.min(
    section.budget * RETAINED_MATCHES_LIMIT.budgets,
    agent.limits.contextWindow * RETAINED_MATCHES_LIMIT.context,
  );
  agent.emit({ type: 'matches', ...matches, ...(retainedTokens > maxTokens && { alone: true }) });
}

/** Returns the skill ids that the system prompt listed for the latest reply. */
export function getListedSkillIds(events: StoredEvent[]): string[] {
  return events.filter((event) => event.type === 'step-end').findLast(({ listed }) => listed)?.listed ?? [];
}

const isShortMessage = (text: string) => estimateTokens(text.trim()) <= FOLLOW_UP_TOKENS;

/**
 * Returns the latest loaded skills, and the matches of the topic message and of the latest messages after it.
 * The topic message is the last one before `request` that is not short, or else the first.
 */
function getMatchHistory(request: StoredEvent, events: StoredEvent[]): MatchHistory {
  const messages = events.filter((event) => event.type === 'user').filter(({ seq }) => seq < request.seq);
  const topicMessage = messages.findLast(({ text }) => !isShortMessage(text)) ?? messages[0];
  const recentMessages = messages
    .slice(-MAX_HISTORY_ITEMS)
    .filter(({ seq }) => topicMessage && seq > topicMessage.seq);
  const matchesByMessage = getMatchesByMessage(events);
  const loads = getSkillLoads(events).filter(({ result }) => result.type === 'skill');
  return {
    loadedIds: loads
      .slice(-MAX_HISTORY_ITEMS)
      .map(({ result }) => result.id)
      .toReversed(),
    matchedIds: [...recentMessages.toReversed(), ...(topicMessage ? [topicMessage] : [])].map(
      ({ seq }) => matchesByMessage.get(seq)?.skills.map(({ id }) => id) ?? [],
    ),
  };
}
