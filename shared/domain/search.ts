/** Whether `text` contains every term of `query`, in any order and case: "sonnet 4" matches `claude-4-sonnet`. */
export function matchesWords(text: string, query: string): boolean {
  const lowerCaseText = text.toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((term) => lowerCaseText.includes(term));
}

export const MAX_CHAT_HITS = 50;

export interface ChatHit {
  chatId: string;
  title: string;
  /** The chat's first message that contains every term. Absent if only the title matches. */
  message?: { seq: number; snippet: string };
}

export const splitSearchTerms = (query: string): string[] => query.split(/\s+/).filter(Boolean);

/** Escapes the regular expression syntax in `text`. `RegExp.escape` is unavailable in Node 22. */
export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Matches any of `terms` literally, ignoring case. The capture group makes `split` include the matches. */
export function createTermPattern(terms: string[]): RegExp {
  return new RegExp(`(${terms.map(escapeRegExp).join('|')})`, 'giu');
}

/** `model` and `user` select the enabled skills that this caller may load. */
export type SearchScope = 'all' | 'model' | 'user';

export interface SearchHit {
  id: string;
  name: string;
  description: string;
  /** Above 0, and comparable only within one search. */
  score: number;
}

/** The number of a library's skills that have been indexed. */
export interface IndexProgress {
  done: number;
  total: number;
}
