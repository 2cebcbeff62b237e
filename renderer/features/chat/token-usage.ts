import type { StoredEvent } from '../../../shared/domain/chat.ts';

/** Returns the main agent's context usage at its latest step, or `{}` after a compaction or if another model ran that step. */
export function getContextUsage(
  events: StoredEvent[],
  modelId: string,
): { usedTokens?: number; contextWindow?: number; isAssumed?: boolean } {
  // This runs for every streamed delta, so it searches backwards and stops at the first match.
  let firstRewoundSeq = Infinity;
  const latestEvent = events.findLast((event) => {
    if (event.type === 'rewind') firstRewoundSeq = Math.min(firstRewoundSeq, event.to);
    return (
      (event.type === 'step-end' || event.type === 'compaction') &&
      !event.agent &&
      event.seq < firstRewoundSeq
    );
  });
  if (latestEvent?.type !== 'step-end' || latestEvent.model !== modelId) return {};
  const { usage, contextWindow, windowSource } = latestEvent;
  return {
    usedTokens: usage.inputTokens + usage.outputTokens,
    contextWindow,
    isAssumed: windowSource === 'assumed',
  };
}

/** Sums the usage of every request, including summaries, sub-agents and rewound attempts. */
export function sumTokenUsage(events: StoredEvent[]): { totalTokens: number; cachedTokens: number } {
  const totals = { totalTokens: 0, cachedTokens: 0 };
  for (const event of events) {
    if (!('usage' in event)) continue;
    totals.totalTokens += event.usage.inputTokens + event.usage.outputTokens;
    totals.cachedTokens += event.usage.cachedTokens;
  }
  return totals;
}
