import { getTermId, createAnalyzer, foldText, type TermId } from './analyzer.ts';
import { getBigrams } from './bm25.ts';

/**
 * Words that occur in skills on any subject. Inverse document frequency discounts them in a large library,
 * but in a library of a few skills each of them looks distinctive.
 */
const COMMON_WORDS = `
  add answer ask begin call change check choose come create describe do end explain find fix follow give go
  keep know leave list look make mean open put read run say see send set show start take tell think try
  turn use work write
  case content detail example file folder kind line message name note number one part place point question
  reason sentence step task text thing time two three type way word md txt
  day hour minute today week month year
  bad best big different first full good great large last little long main many more most much new next old
  other own right same short simple small whole wrong
  after again always before between down even every never now only out still through up while without`;

const COMMON_TERM_IDS = new Set(
  [...COMMON_WORDS.trim().split(/\s+/), ...Array.from({ length: 101 }, (_, value) => String(value))].map(
    getTermId,
  ),
);

/** Whether `termId` is the id of a common word, or of an integer up to 100. */
function isCommonWord(termId: TermId): boolean {
  return COMMON_TERM_IDS.has(termId);
}

/** A disjunction: a document scores with the highest weight that it has for any of `termIds`. */
export interface QueryClause {
  termIds: TermId[];
  weight: number;
}

export interface QueryOptions {
  /** The query is incomplete, so a substring of a name or id also matches. */
  isPartialQuery?: boolean;
  /**
   * Makes scores comparable with a fixed threshold, whatever the query and the library: common words are
   * discounted, no word is completed, and a good match scores about 1.
   */
  normalize?: boolean;
}

const COMMON_WORD_FACTOR = 0.25;
const WEIGHTS = { word: 1, subterm: 0.15, bigram: 0.2, completion: 1 };
const POSITION_BOOST_WORD_COUNT = 8;
/** In a submitted query with more words, the last word is not prefix-completed. */
const MAX_COMPLETED_WORD_COUNT = 3;
const MAX_CLAUSES = 400;

/** Only this many characters at each end of a query are used: the request precedes or follows a long paste. */
const QUERY_EDGE_LENGTH = 1000;

/** A query has no operators: every non-word character is a separator. */
export function parseQuery(
  query: string,
  vocabulary: Vocabulary,
  { isPartialQuery, normalize }: QueryOptions = {},
): QueryClause[] {
  const text =
    query.length > 2 * QUERY_EDGE_LENGTH
      ? `${query.slice(0, QUERY_EDGE_LENGTH)} ${query.slice(-QUERY_EDGE_LENGTH)}`
      : query;
  const { words, subterms } = createAnalyzer()(text);
  const lastWord = /[\p{L}\p{N}]*$/u.exec(foldText(text.slice(-50)))?.[0] ?? '';
  const shouldComplete = !normalize && (isPartialQuery || words.length <= MAX_COMPLETED_WORD_COUNT);
  const completions = shouldComplete ? vocabulary.getCompletions(lastWord).map(getTermId) : [];
  const bigrams = getBigrams(words);
  const discountedTermIds = new Set(
    normalize
      ? [
          ...words.filter(isCommonWord),
          ...bigrams.filter((_, index) => words.slice(index, index + 2).every(isCommonWord)),
        ]
      : [],
  );
  return [
    {
      termIds: [...new Set(completions)].filter((termId) => !words.includes(termId)),
      weight: WEIGHTS.completion,
    },
    ...createClauses(words, WEIGHTS.word),
    ...createClauses(subterms, WEIGHTS.subterm),
    ...createClauses(bigrams, WEIGHTS.bigram),
  ]
    .slice(0, MAX_CLAUSES)
    .map(({ termIds, weight }) => ({
      termIds,
      weight: termIds.some((termId) => discountedTermIds.has(termId)) ? weight * COMMON_WORD_FACTOR : weight,
    }));
}

/** One clause per distinct term. A request usually starts with its task, so early terms are boosted by up to 2. */
function createClauses(termIds: TermId[], weight: number): QueryClause[] {
  return [...Map.groupBy(termIds, (termId) => termId)].map(([termId, { length }]) => ({
    termIds: [termId],
    weight:
      weight *
      Math.sqrt(length) *
      (1 + POSITION_BOOST_WORD_COUNT / (POSITION_BOOST_WORD_COUNT + termIds.indexOf(termId))),
  }));
}

const PREFIX_LENGTH = 3;
const MAX_COMPLETIONS = 30;

export type Vocabulary = ReturnType<typeof createVocabulary>;

/**
 * The unstemmed words, for prefix completion. Words with the same prefix share one string, which takes a tenth
 * of the memory of a set. Words are never removed; a stale one matches no document.
 */
export function createVocabulary() {
  const wordsByPrefix = new Map<string, string>();
  const getPrefix = (word: string) => word.slice(0, PREFIX_LENGTH);

  return {
    wordsByPrefix,

    add: (word: string): void => {
      if (word.length <= PREFIX_LENGTH || /\d\d/.test(word)) return;
      const wordList = wordsByPrefix.get(getPrefix(word)) ?? ' ';
      // `join` copies, whereas `+` would retain the entire file of which `word` is a substring.
      if (!wordList.includes(` ${word} `)) wordsByPrefix.set(getPrefix(word), [wordList, word, ' '].join(''));
    },

    /** Returns the shortest words that start with `prefix`. */
    getCompletions(prefix: string): string[] {
      const words = wordsByPrefix.get(getPrefix(prefix))?.split(' ') ?? [];
      return words
        .filter((word) => word.startsWith(prefix))
        .sort((a, b) => a.length - b.length || (a < b ? -1 : 1))
        .slice(0, MAX_COMPLETIONS);
    },
  };
}
