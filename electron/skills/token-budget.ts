import { countTokensBatch } from '../platform/tokens.ts';

const CONTEXT_WINDOW_RATIO = 0.04;
const DEFAULT_BUDGET = { min: 1_000, max: 12_000, unknownContext: 4_000 };

/** Returns the maximum token count of skills text per message. A null `setting` derives it from `contextWindow`. */
export function getSkillsBudget(setting: number | null, contextWindow?: number): number {
  if (setting !== null) return setting;
  if (contextWindow === undefined) return DEFAULT_BUDGET.unknownContext;
  return Math.min(
    Math.max(Math.floor(contextWindow * CONTEXT_WINDOW_RATIO), DEFAULT_BUDGET.min),
    DEFAULT_BUDGET.max,
  );
}

/** The counter may split a longer text inside a word, with an error of one token per split. */
const MAX_EXACT_LENGTH = 1_000;
const CHARACTERS_PER_SPLIT = 100;
const MAX_CACHED_COUNTS = 5_000;

const tokenCountCache = new Map<string, number>();

/**
 * Returns the token count of each segment in the longest prefix of `segments` that fits `maxTokens`. No token
 * spans a line ending that follows punctuation, so the counts of such segments sum to that of their
 * concatenation.
 */
async function countFittingPrefix(segments: string[], maxTokens: number): Promise<number[]> {
  const costs: number[] = [];
  let remainingTokens = maxTokens;
  let batchCounts = new Map<string, number>();
  for (const [index, segment] of segments.entries()) {
    if (!tokenCountCache.has(segment) && !batchCounts.has(segment))
      batchCounts = await countUncached(segments.slice(index), remainingTokens);
    const cost = batchCounts.get(segment) ?? tokenCountCache.get(segment) ?? Infinity;
    if (cost > remainingTokens) break;
    remainingTokens -= cost;
    costs.push(cost);
  }
  return costs;
}

async function countUncached(segments: string[], maxTokens: number): Promise<Map<string, number>> {
  const uncachedSegments = segments.filter((segment) => !tokenCountCache.has(segment));
  const counts = await countTokensBatch(uncachedSegments, maxTokens);
  if (tokenCountCache.size > MAX_CACHED_COUNTS) tokenCountCache.clear();
  const costs = new Map<string, number>();
  let remainingTokens = maxTokens;
  for (const [index, tokens] of counts.entries()) {
    const segment = uncachedSegments[index] ?? '';
    const isExact = segment.length <= MAX_EXACT_LENGTH;
    costs.set(segment, isExact ? tokens : tokens + Math.ceil(segment.length / CHARACTERS_PER_SPLIT));
    remainingTokens -= tokens;
    if (isExact && remainingTokens >= 0) tokenCountCache.set(segment, tokens);
  }
  return costs;
}

const sumCosts = (costs: number[]): number => costs.reduce((total, cost) => total + cost, 0);

/** The budget is considered exhausted after this many items did not fit. */
const MAX_SKIPPED_ITEMS = 20;

/** Accumulates text segments up to a total of `tokens`. */
export function createTokenBudget(tokens: number) {
  let remainingTokens = tokens;
  const segments: string[] = [];

  /**
   * Adds the longest prefix of `candidates` that fits, unless it is shorter than `minCount`. Returns the count
   * added.
   */
  async function addPrefix(candidates: string[], minCount = 0): Promise<number> {
    const costs = await countFittingPrefix(candidates, remainingTokens);
    if (costs.length < minCount) return 0;
    remainingTokens -= sumCosts(costs);
    segments.push(...candidates.slice(0, costs.length));
    return costs.length;
  }

  return {
    addPrefix,
    /** Adds and returns the `items` that fit, skipping the others. */
    async addEachFitting<Item>(items: Item[], formatItem: (item: Item) => string): Promise<Item[]> {
      const candidates = items.map(formatItem);
      const addedItems: Item[] = [];
      for (
        let index = 0, skippedCount = 0;
        index < items.length && skippedCount < MAX_SKIPPED_ITEMS;
        index++, skippedCount++
      ) {
        const count = await addPrefix(candidates.slice(index));
        addedItems.push(...items.slice(index, index + count));
        index += count;
      }
      return addedItems;
    },
    getText: (): string => segments.join(''),
    getUsedTokens: (): number => tokens - remainingTokens,
  };
}
