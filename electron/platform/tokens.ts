import { createRequire } from 'node:module';
import type * as Tokenizer from 'gpt-tokenizer/encoding/o200k_base';

let tokenizer: typeof Tokenizer | undefined;

/** Chunks that end at a token boundary, or else are short: tokenizing an unbroken run takes quadratic time. */
const CHUNK_PATTERN = /[^]{1,1000}$|[^]{1,1000}(?:\n(?=[^\s/])|\S(?= \S))|[^]{1,200}/gu;

/** Counts with o200k, and stops once `limit` is reached. The tokenizer is loaded lazily, since it uses 68 MB. */
function countTokensUpTo(text: string, limit = Infinity): number {
  tokenizer ??= createRequire(import.meta.url)('gpt-tokenizer/encoding/o200k_base') as typeof Tokenizer;
  let tokens = 0;
  for (const [chunk] of text.matchAll(CHUNK_PATTERN)) {
    // The text of a special token counts as ordinary text.
    tokens += tokenizer.countTokens(chunk, { disallowedSpecial: new Set() });
    if (tokens >= limit) break;
  }
  return tokens;
}

/** Counts each of `texts` until their sum exceeds `maxTokens`. The count of that last text may be too low. */
export function countTokensSync(texts: string[], maxTokens: number): number[] {
  const counts: number[] = [];
  let remainingTokens = maxTokens;
  for (const text of texts) {
    const tokens = countTokensUpTo(text, remainingTokens + 1);
    counts.push(tokens);
    remainingTokens -= tokens;
    if (remainingTokens < 0) break;
  }
  return counts;
}

export type TokenCounter = (texts: string[], maxTokens: number) => Promise<number[]>;

let activeCounter: TokenCounter = async (texts, maxTokens) => countTokensSync(texts, maxTokens);

/** Replaces the counter, for a process that must not block while the tokenizer loads. */
export function setTokenCounter(tokenCounter: TokenCounter): void {
  activeCounter = tokenCounter;
}

/** Like `countTokensSync`, but uses the counter from `setTokenCounter`. */
export const countTokensBatch: TokenCounter = (texts, maxTokens) => activeCounter(texts, maxTokens);

/** Approximate for models that do not use o200k. */
export async function countTokens(text: string): Promise<number> {
  const [tokens = 0] = await countTokensBatch([text], Infinity);
  return tokens;
}

/** Each match is about one token. */
const APPROXIMATE_TOKEN = / ?[A-Z]?[a-z]{1,8}| ?[A-Z]{1,3}|\d{1,3}| ?[!-/:-@[-`{-~]{1,3}\n*|\s{1,16}|[^]/g;
/** Safety margins: real skills have up to 1.15 tokens per match, and at least 2.7 bytes per token. */
const MAX_TOKENS_PER_MATCH = 1.2;
const MIN_BYTES_PER_TOKEN = 2.5;

export function mayReachTokenLimit(byteCount: number, limit: number): boolean {
  return byteCount >= limit * MIN_BYTES_PER_TOKEN;
}

function countApproximateTokens(text: string, limit = Infinity): number {
  let matchCount = 0;
  for (APPROXIMATE_TOKEN.lastIndex = 0; matchCount < limit && APPROXIMATE_TOKEN.test(text);) matchCount++;
  return matchCount;
}

/** Whether `text` has at least `limit` tokens. Stops tokenizing as soon as the estimate decides the result. */
export function reachesTokenLimit(text: string, limit: number): boolean {
  if (!mayReachTokenLimit(Buffer.byteLength(text), limit)) return false;
  const maxMatchCount = 2 * limit;
  let matchCount = countApproximateTokens(text, maxMatchCount);
  if (matchCount === maxMatchCount) matchCount = Infinity;
  let tokens = 0;
  for (const [chunk] of text.matchAll(CHUNK_PATTERN)) {
    if (tokens + matchCount * MAX_TOKENS_PER_MATCH < limit) return false;
    tokens += countTokensUpTo(chunk);
    if (tokens >= limit) return true;
    matchCount -= countApproximateTokens(chunk);
  }
  return false;
}

/** Between English, at about 4, and code or Chinese, at about 3. */
const BYTES_PER_TOKEN = 3.5;

/** For budgets, where speed matters more than an error of about 10%. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/**
 * Returns the prefix of `text` that fits `tokens`, ending at a line ending if one is near and never inside a
 * character.
 */
export function truncateToTokens(text: string, tokens: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(Math.floor(tokens * BYTES_PER_TOKEN)));
  if (read === text.length) return text;
  const lineEnd = text.lastIndexOf('\n', read - 1) + 1;
  return text.slice(0, lineEnd > read / 2 ? lineEnd : read);
}
