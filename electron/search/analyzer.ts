import { stem } from 'porter2';
import { normalizeUnicode } from '../../shared/domain/ids.ts';

/** Scripts without spaces between words, or that attach particles to words. */
const UNSEGMENTED_SCRIPTS = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}`;
const SCRIPT_RUN = new RegExp(`([${UNSEGMENTED_SCRIPTS}]+)|[^${UNSEGMENTED_SCRIPTS}]+`, 'gu');
const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:(?<=\b[cf])(?:\+\+|#))?/iuy;
const HAN = /\p{sc=Han}/u;

const STOP_WORDS = new Set(
  `a an the and or but if then else of to in on at by for with from as is are was were be been being it its
  this that these those i me my we our us you your he she they them their do does did have has had can could
  should would will shall may might must not no so just also than too very about into over what which who how
  when where why there here some any all each please want need help let get like am s t ve re ll d m
  don`.split(/\s+/),
);

const MAX_WORD_LENGTH = 40;
const FNV_OFFSET_BASIS = 0x811c9dc5 | 0;
const STOP_WORD_ID = -1;

/** A hash of a term's stem, so that the index stores no text. */
export type TermId = number;

export interface Terms {
  /** In text order. For Chinese and Japanese, the character bigrams. */
  words: TermId[];
  /** Secondary terms: the subwords of a `camelCase` word, and single Chinese characters. */
  subterms: TermId[];
}

/** Folds letter case, accents and character width. */
export function foldText(text: string): string {
  if (/^[ -~]*$/.test(text)) return text.toLowerCase();
  const unaccentedText = normalizeUnicode(text, 'NFKD').replace(/[\u0300-\u036f]/g, '');
  return normalizeUnicode(unaccentedText).toLowerCase();
}

/** One step of FNV-1a. */
const updateHash = (hash: number, code: number) => Math.imul(hash ^ code, 0x01000193);

/** Truncated to 30 bits, which V8 stores as a small integer without allocating. */
function hashText(text: string): TermId {
  let hash = FNV_OFFSET_BASIS;
  for (let index = 0; index < text.length; index++) hash = updateHash(hash, text.charCodeAt(index));
  return (hash ^ (hash >>> 30)) & 0x3fffffff;
}

/** The top 6 bits hash the first three letters, so that a word's completions share a bucket of a term vector. */
export function getTermId(foldedWord: string): TermId {
  const wordStem = stem(foldedWord);
  const stemHash = hashText(wordStem);
  return ((hashText(wordStem.slice(0, 3)) & 63) << 24) | ((stemHash ^ (stemHash >>> 24)) & 0xffffff);
}

export function getBigramId(firstTermId: TermId, secondTermId: TermId): TermId {
  return Math.imul(Math.imul(firstTermId, 0x9e3779b1) ^ secondTermId, 0x85ebca6b) >>> 2;
}

const isAsciiAlphanumeric = (code: number) =>
  (code >= 48 && code <= 57) || ((code | 32) >= 97 && (code | 32) <= 122);

/** Whether the character `code` may continue a word: a non-ASCII character, `+` or `#`. */
const mayContinueWord = (code: number) => code > 127 || code === 43 || code === 35;

/**
 * Returns a function that tokenizes and stems a text. ASCII words are cached by hash, which avoids most
 * substring allocations and stemming. `cacheSize` must be a power of 2.
 */
export function createAnalyzer(
  cacheSize = 1,
  onWord?: (foldedWord: string) => void,
): (text: string) => Terms {
  const cachedHashes = new Int32Array(cacheSize);
  const cachedTermIds = new Int32Array(cacheSize);

  function addStemmedWord(word: string, termIds: TermId[]): void {
    if (word.length > MAX_WORD_LENGTH || STOP_WORDS.has(word)) return;
    termIds.push(getTermId(word));
    onWord?.(word);
  }

  function addWord(token: string, terms: Terms): void {
    for (const [run, unsegmentedRun] of foldText(token).matchAll(SCRIPT_RUN)) {
      if (unsegmentedRun) addCharacterBigrams(run, terms);
      else addStemmedWord(run, terms.words);
    }
    const subwords = token.split(/(?<=[a-z])(?=[A-Z])/);
    if (subwords.length > 1)
      for (const subword of subwords) addStemmedWord(foldText(subword), terms.subterms);
  }

  return (text) => {
    const terms: Terms = { words: [], subterms: [] };
    const { words, subterms } = terms;
    for (let index = 0; index < text.length;) {
      const start = index;
      let hash = FNV_OFFSET_BASIS;
      let code = text.charCodeAt(index);
      while (isAsciiAlphanumeric(code)) {
        hash = updateHash(hash, code);
        code = ++index < text.length ? text.charCodeAt(index) : 0;
      }
      const slot = (hash ^ (hash >>> 15)) & (cacheSize - 1);
      if (mayContinueWord(code)) {
        WORD.lastIndex = start;
        const token = WORD.exec(text)?.[0];
        if (token) addWord(token, terms);
        // Skips both code units of a surrogate pair, such as an emoji.
        index = start + (token?.length ?? ((text.codePointAt(start) ?? 0) > 0xffff ? 2 : 1));
      } else if (index === start) index++;
      else if (cachedHashes[slot] === hash) {
        const termId = cachedTermIds[slot] ?? STOP_WORD_ID;
        if (termId !== STOP_WORD_ID) words.push(termId);
      } else {
        const previousCounts = { words: words.length, subterms: subterms.length };
        addWord(text.slice(start, index), terms);
        if (subterms.length > previousCounts.subterms) continue;
        cachedHashes[slot] = hash;
        cachedTermIds[slot] = words[previousCounts.words] ?? STOP_WORD_ID;
      }
    }
    return terms;
  };
}

function addCharacterBigrams(run: string, { words, subterms }: Terms): void {
  let previousCharacter = '';
  for (const character of run) {
    if (character === run) words.push(hashText(character));
    else if (HAN.test(character)) subterms.push(hashText(character));
    if (previousCharacter) words.push(hashText(previousCharacter + character));
    previousCharacter = character;
  }
}
