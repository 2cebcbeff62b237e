import type { Finding } from '../../shared/domain/skills.ts';
import { findBlock } from '../../shared/domain/frontmatter-block.ts';
import { isInstructionFile, type LintSource } from './context.ts';
import { findProse } from './markdown.ts';

const INVISIBLE_SEQUENCE =
  // oxlint-disable-next-line no-misleading-character-class -- Each code point is matched individually.
  /[\u00ad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\u3164\ufe00-\ufe0f\ufeff\u{e0000}-\u{e007f}\u{e0100}-\u{e01ef}]+/gu;

/** Joiners and variation selectors shape emoji, kanji and many scripts. Long runs of them carry data. */
const SHAPING_CONTROL = /^\p{Variation_Selector}?[\u200c\u200d]?$/u;
const BIDI_CONTROL = /^[\u200e\u200f\u202a-\u202c\u2066-\u2069]+$/;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}]/u;
/** The flags of England, Scotland and Wales. */
const FLAG_SEQUENCE = /^\u{1f3f4}\u{e0067}\u{e0062}[\u{e0061}-\u{e007a}]{3}\u{e007f}$/u;
const UNSPACED_SCRIPT = /[\p{sc=Thai}\p{sc=Khmer}\p{sc=Lao}\p{sc=Myanmar}]$/u;

/** A word with no markup, path or variable syntax, apart from emphasis and punctuation at its ends. */
const PLAIN_WORD = /^[*_("“‘]*\p{L}[\p{L}\p{M}\p{N}'’，。、；：！？-]*[.,;:!?)*_"”]*$/u;
const CONTEXT_LENGTH = 40;

export function* checkInvisibleCharacters({ text, path, createWarning }: LintSource): Generator<Finding> {
  let isProse: ((offset: number) => boolean) | undefined;
  for (const { 0: sequence, index: from } of text.matchAll(INVISIBLE_SEQUENCE)) {
    const to = from + sequence.length;
    const precedingText = text.slice(Math.max(from - CONTEXT_LENGTH, 0), from);
    const followingText = text.slice(to, to + CONTEXT_LENGTH);
    if (isValidSequence(sequence, precedingText, followingText)) continue;
    const hex = (sequence.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
    const params = { character: `U+${hex}`, count: Array.from(sequence).length };
    // In code or data, the character may be intentional. A second byte order mark never is.
    const isFixable =
      isInstructionFile(path) &&
      ((from === 0 && sequence === '\uFEFF') ||
        (isSyntaxNeutral(precedingText, followingText) && (isProse ??= createProseMatcher(text))(from)));
    yield createWarning(
      from,
      'invisible-character',
      params,
      isFixable ? { from, to, insert: '' } : undefined,
    );
  }
}

/** Whether joining `precedingText` and `followingText` can't create or alter syntax, such as `$` before a name. */
function isSyntaxNeutral(precedingText: string, followingText: string): boolean {
  const [start = '', end = ''] = [
    /\S*$/.exec(precedingText.replace(INVISIBLE_SEQUENCE, ''))?.[0],
    /^\S*/.exec(followingText.replace(INVISIBLE_SEQUENCE, ''))?.[0],
  ];
  // At the start of a line, the sequence may prevent parsing as a list item, a heading or indented code.
  if (start + end === '')
    return /\p{L}[^\r\n]*$/u.test(precedingText) || /^[ \t]*(?:[\r\n]|$)/.test(followingText);
  return PLAIN_WORD.test(start + end) && !/[*_"“‘]$/.test(start) && !/^[*_"”]/.test(end);
}

function isValidSequence(sequence: string, precedingText: string, followingText: string): boolean {
  // A keycap emoji starts with a plain digit.
  if (SHAPING_CONTROL.test(sequence))
    return /\P{ASCII}$/u.test(precedingText) || followingText.startsWith('\u20e3');
  if (BIDI_CONTROL.test(sequence)) return RIGHT_TO_LEFT.test(precedingText + followingText);
  // Before a nested fence, a zero-width space prevents it from closing the outer code block.
  if (sequence === '\u200b') return followingText.startsWith('``') || UNSPACED_SCRIPT.test(precedingText);
  return FLAG_SEQUENCE.test(precedingText.slice(-2) + sequence);
}

const PROSE_KEYS = new Set(['name', 'description', 'when_to_use']);

/** Encloses an offset in the parser's input. It is a noncharacter, which Unicode reserves for internal use. */
const MARKER = '\uFDD0';
const MARKED_OFFSET = new RegExp(`${MARKER}(\\d+)${MARKER}`, 'g');

/**
 * Returns a predicate for whether the invisible sequence at an offset in `markdown` is in prose, the only text that an
 * automatic fix may change.
 */
function createProseMatcher(markdown: string): (offset: number) => boolean {
  const { bodyStart = 0, fields = [] } = findBlock(markdown) ?? {};
  const proseValues = fields
    .filter(({ key, value }) => PROSE_KEYS.has(key) && !/`|~~~/.test(markdown.slice(value.from, value.to)))
    .map(({ value }) => value);
  const markedBody = markdown
    .slice(bodyStart)
    .replaceAll(MARKER, '\uFFFD')
    .replace(INVISIBLE_SEQUENCE, (_sequence, offset: number) => `${MARKER}${bodyStart + offset}${MARKER}`);
  const proseOffsets = new Set(
    findProse(markedBody)
      .flatMap((prose) => prose.matchAll(MARKED_OFFSET))
      .map(([, offset]) => Number(offset)),
  );
  return (offset) =>
    proseOffsets.has(offset) || proseValues.some(({ from, to }) => from <= offset && offset < to);
}
