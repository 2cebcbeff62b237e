import {
  MAX_CHAT_HITS,
  createTermPattern,
  splitSearchTerms,
  type ChatHit,
} from '../../shared/domain/search.ts';
import { getRewoundSequences } from '../../shared/domain/chat.ts';
import type { Store } from '../store/store.ts';

/** Characters before the match. The value is small so that the match is visible in a narrow list. */
const SNIPPET_PREFIX_LENGTH = 14;
const SNIPPET_BODY_LENGTH = 120;

/**
 * Finds the chats whose title, or one of whose messages, contains every term of `query`, most recent first. Terms
 * match as substrings, because Chinese has no word separators. It may read every message of the workspace.
 */
export function searchChats(
  store: Pick<Store, 'chats' | 'messages'>,
  workspaceId: number,
  query: string,
): ChatHit[] {
  const terms = splitSearchTerms(query);
  const termsByLength = terms.toSorted((a, b) => b.length - a.length);
  if (terms.length === 0) return [];
  const patterns = terms.map((term) => createTermPattern([term]));
  const matchesAllTerms = (text: string) => patterns.every((pattern) => text.search(pattern) >= 0);

  const hits: ChatHit[] = [];
  for (const { id: chatId, title } of store.chats.list(workspaceId)) {
    if (hits.length === MAX_CHAT_HITS) break;
    const matchingMessages = store.messages
      .findCandidates(chatId, termsByLength)
      .filter(({ text }) => matchesAllTerms(text));
    const rewoundSequences = getRewoundSequences(
      matchingMessages.length > 0 ? store.messages.listRewinds(chatId) : [],
    );
    const firstMatch = matchingMessages.find(({ seq }) => !rewoundSequences.has(seq));
    const message = firstMatch && { seq: firstMatch.seq, snippet: createSnippet(firstMatch.text, terms) };
    if (message || matchesAllTerms(title)) hits.push({ chatId, title, message });
  }
  return hits;
}

/**
 * Removes common Markdown syntax, except characters that are also common in code, such as `_` and a single
 * `*`.
 */
const stripMarkdown = (text: string) =>
  text
    .replace(/^ {0,3}(?:```.*|#{1,6} |> |[-*] (?:\[[ x]\] )?)/gm, '')
    .replace(/`([^`\n]+)`|\*\*([^\s*](?:[^*\n]*[^\s*])?)\*\*|\[([^[\]\n]+)\]\(https?:[^\s()]+\)/g, '$1$2$3');

function createSnippet(text: string, terms: string[]): string {
  const plainText = stripMarkdown(text);
  // The match may be in the removed syntax, such as a link's URL.
  const containsMatch = terms.every((term) => plainText.search(createTermPattern([term])) >= 0);
  const line = (containsMatch ? plainText : text).replace(/\s+/g, ' ').trim();
  const matchIndex = line.search(createTermPattern(terms));
  const startIndex = Math.max(0, matchIndex - SNIPPET_PREFIX_LENGTH);
  // Either boundary may split a surrogate pair, and `startIndex` may split a word.
  const sliceLine = (start: number, end: number) => line.slice(start, end).replace(/\p{Surrogate}/gu, '');
  const prefix =
    startIndex > 0 ? `…${sliceLine(startIndex, matchIndex).replace(/^\w* /, '')}` : sliceLine(0, matchIndex);
  return `${prefix}${sliceLine(matchIndex, matchIndex + SNIPPET_BODY_LENGTH)}${matchIndex + SNIPPET_BODY_LENGTH < line.length ? '…' : ''}`;
}
