/** Offsets into the decoded text; `to` is exclusive. */
export interface Range {
  from: number;
  to: number;
}

/** One top-level key. The range spans the key and its value, without the final line ending. */
export interface Field extends Range {
  key: string;
  /** 1-based. */
  line: number;
  /** `: `, or the mistyped separator. */
  separator: Range;
  /** The raw value, with any quotes, comment and continuation lines. */
  value: Range;
}

/** The frontmatter's range and fields, whether or not it is valid YAML. */
export interface Block {
  /** The opening `---` line, with its line end. */
  opening: Range & { line: number };
  /** The text after the opening dashes, such as `js`. */
  language: string;
  /** The text between the two `---` lines. */
  yaml: Range;
  isClosed: boolean;
  fields: Field[];
  bodyStart: number;
}

interface Line extends Range {
  text: string;
  number: number;
  nextStart: number;
}

const OPENING_DELIMITER = /^([ \t\r\n\uFEFF]*)---[ \t]*(?:([a-z]\w*)[ \t]*)?(?:\r\n?|\n|$)/i;
const COMMENT_START = /\s*<!--/y;
/** Counted after any leading HTML comments, which may have any length. */
const MAX_BANNER_LINES = 30;
const CLOSING_DELIMITER = /(?<=[\r\n])-{3,}[ \t]*(?:\r\n?|\n|$)/g;
const LINE = /([^\r\n]*)(?:\r\n?|\n|$)/y;

const KNOWN_KEYS =
  'name|description|license|compatibility|metadata|allowed-tools|when_to_use|argument-hint|user-invocable|disable-model-invocation';
const KNOWN_KEY = new RegExp(`^(?:${KNOWN_KEYS})[ \\t]*[:：]`);
/** Only a known key is accepted without a space after its colon: `https://…` and prose are not keys. */
const MISTYPED_KEY = new RegExp(`^(?:(${KNOWN_KEYS})([ \\t]*:(?![ \\t]|$))|([a-z][\\w-]*)([ \\t]*：\\s*))`);
const KEY = /^("[^"]*"|'[^']*'|[\p{L}\p{N}_$./][^:#]{0,200}?)([ \t]*:(?:[ \t]+|$))/u;

/**
 * Returns the offset after the frontmatter, or undefined if `prefix`, the start of a file, has no closed
 * frontmatter.
 */
export function findFrontmatterEnd(prefix: string): number | undefined {
  const openingDelimiter = findOpeningDelimiter(prefix);
  if (!openingDelimiter) return undefined;
  const closingDelimiter = findClosingDelimiter(prefix, openingDelimiter.to);
  return closingDelimiter && closingDelimiter.to < prefix.length ? closingDelimiter.to : undefined;
}

/** The opening `---` line: at the start of `text`, or below a banner such as a licence or a generator's notice. */
function findOpeningDelimiter(text: string): (Range & { language: string }) | undefined {
  const firstDelimiter = matchOpeningDelimiter(text, 0);
  if (firstDelimiter) return firstDelimiter;
  let offset = skipComments(text);
  for (let lineCount = 0; lineCount <= MAX_BANNER_LINES && offset < text.length; lineCount++) {
    const openingDelimiter = matchOpeningDelimiter(text, offset);
    if (openingDelimiter)
      return lineCount === 0 || isFrontmatterAt(text, openingDelimiter.to) ? openingDelimiter : undefined;
    LINE.lastIndex = offset;
    // Frontmatter inside a code block is an example.
    if (/^\s*(?:```|~~~)/.test(LINE.exec(text)?.[1] ?? '')) return undefined;
    offset = LINE.lastIndex;
  }
  return undefined;
}

function matchOpeningDelimiter(text: string, offset: number): (Range & { language: string }) | undefined {
  const match = OPENING_DELIMITER.exec(text.slice(offset));
  if (!match) return undefined;
  const [{ length }, whitespace = '', language = ''] = match;
  return { from: offset + whitespace.length, to: offset + length, language };
}

/** The offset after the HTML comments at the start of `text`. */
export function skipComments(text: string): number {
  let offset = 0;
  for (;;) {
    COMMENT_START.lastIndex = offset;
    const end = COMMENT_START.test(text) ? text.indexOf('-->', COMMENT_START.lastIndex) : -1;
    if (end < 0) return offset;
    offset = end + '-->'.length;
  }
}

/** Distinguishes frontmatter from text between two thematic breaks: it starts with a key, and has a known one. */
function isFrontmatterAt(text: string, from: number): boolean {
  const closingDelimiter = findClosingDelimiter(text, from);
  const lines = closingDelimiter ? splitLines(text, { from, to: closingDelimiter.from }, 1) : [];
  const firstLine = lines.find((line) => !isBlankOrComment(line.text));
  return !!firstLine && !!matchKey(firstLine.text) && lines.some((line) => KNOWN_KEY.test(line.text));
}

export function findBlock(text: string): Block | undefined {
  const match = findOpeningDelimiter(text);
  if (!match) return undefined;
  const { to: from, language } = match;
  const openingDelimiter = {
    from: match.from,
    to: from,
    line: text.slice(0, match.from).split(/\r\n?|\n/).length,
  };
  const closingDelimiter = findClosingDelimiter(text, from);
  const lines = splitLines(
    text,
    { from, to: closingDelimiter?.from ?? text.length },
    openingDelimiter.line + 1,
  );

  if (closingDelimiter && !extendsIntoBody(lines)) {
    const yaml = { from, to: closingDelimiter.from };
    return {
      opening: openingDelimiter,
      language,
      yaml,
      isClosed: true,
      fields: findFields(lines),
      bodyStart: closingDelimiter.to,
    };
  }
  const keyLines = lines.slice(0, countKeyLines(lines));
  const to = keyLines.at(-1)?.nextStart ?? from;
  return {
    opening: openingDelimiter,
    language,
    yaml: { from, to },
    isClosed: false,
    fields: findFields(keyLines),
    bodyStart: to,
  };
}

function findClosingDelimiter(text: string, from: number): Range | undefined {
  CLOSING_DELIMITER.lastIndex = from;
  const match = CLOSING_DELIMITER.exec(text);
  return match ? { from: match.index, to: CLOSING_DELIMITER.lastIndex } : undefined;
}

function splitLines(text: string, range: Range, firstNumber: number): Line[] {
  const lines: Line[] = [];
  for (let from = range.from; from < range.to; from = LINE.lastIndex) {
    LINE.lastIndex = from;
    const line = LINE.exec(text)?.[1] ?? '';
    const number = firstNumber + lines.length;
    lines.push({ text: line, from, to: from + line.length, nextStart: LINE.lastIndex, number });
  }
  return lines;
}

const isBlank = (line: string) => line.trim() === '';
const isBlankOrComment = (line: string) => line.startsWith('#') || isBlank(line);
const isIndented = (line: string) => line.startsWith(' ') || line.startsWith('\t');
const isListItem = (line: string) => line === '-' || line.startsWith('- ');
const matchKey = (line: string) => MISTYPED_KEY.exec(line) ?? KEY.exec(line);

/**
 * Whether the closing `---` is a thematic break in the body: the last known key is followed by prose, and by a
 * blank line or a heading. Prose without a blank line is a wrapped value that lacks its indentation.
 */
function extendsIntoBody(lines: Line[]): boolean {
  const lastKnownIndex = lines.findLastIndex((line) => KNOWN_KEY.test(line.text));
  const tail = lines.slice(lastKnownIndex);
  if (lastKnownIndex < 0 || !tail.some((line) => isBlankOrComment(line.text))) return false;
  let continuation: Continuation = 'none';
  for (const { text } of tail) {
    if (isBlankOrComment(text) || isIndented(text)) continue;
    if (matchKey(text)) continuation = getContinuation(text);
    else if (!continuesValue(continuation, text)) return true;
  }
  return false;
}

/** The unindented lines that can continue a key's value. */
type Continuation = 'list-items' | 'any' | 'none';

/** Takes time linear in the length of `keyLine`, so it must be called once per key and not for each later line. */
function getContinuation(keyLine: string): Continuation {
  const value = keyLine.slice(matchKey(keyLine)?.[0].length).trimEnd();
  if (value === '' || value.startsWith('#')) return 'list-items';
  return /^(?:"[^"]*|'[^']*|\[[^\]]*|\{[^}]*)$/.test(value) ? 'any' : 'none';
}

function continuesValue(continuation: Continuation, line: string): boolean {
  return continuation === 'any' || (continuation === 'list-items' && isListItem(line));
}

/** Counts the leading `lines` of an unclosed block that are unambiguously frontmatter. */
function countKeyLines(lines: Line[]): number {
  let count = 0;
  let lastKey: { continuation: Continuation; isBlockScalar: boolean } | undefined;
  for (const [index, { text }] of lines.entries()) {
    if (isBlankOrComment(text)) continue;
    const isAdjacent = index === count;
    const isKey = KNOWN_KEY.test(text) || (isAdjacent && /^[a-z][\w-]*(?::\s|:$|：)/.test(text));
    if (isKey) lastKey = { continuation: getContinuation(text), isBlockScalar: /:\s*[|>]/.test(text) };
    else if (!lastKey) break;
    else {
      const isContinuation = isIndented(text)
        ? isAdjacent || lastKey.isBlockScalar
        : isAdjacent && !matchKey(text) && continuesValue(lastKey.continuation, text);
      if (!isContinuation) break;
    }
    count = index + 1;
  }
  return count;
}

function findFields(lines: Line[]): Field[] {
  const fields: Field[] = [];
  // YAML allows the entire mapping to be indented.
  const firstLine = lines.find((line) => !isBlankOrComment(line.text.trimStart()))?.text ?? '';
  if (firstLine.trimStart().startsWith('{')) return fields;
  const baseIndent = lines.some((line) => KNOWN_KEY.test(line.text)) ? 0 : firstLine.search(/\S/);
  for (const line of lines) {
    const indent = line.text.search(/[^ \t]/);
    if (indent < 0 || (indent <= baseIndent && line.text[indent] === '#')) continue;
    const match = indent <= baseIndent ? matchKey(line.text.slice(indent)) : null;
    const lastField = fields.at(-1);
    if (match) {
      const key = match[1] ?? match[3] ?? '';
      const from = line.from + indent;
      const valueFrom = from + match[0].length;
      fields.push({
        key: /^["']/.test(key) ? key.slice(1, -1) : key,
        line: line.number,
        from,
        to: line.to,
        separator: { from: from + key.length, to: valueFrom },
        value: { from: valueFrom, to: line.to },
      });
    } else if (lastField) {
      lastField.to = lastField.value.to = line.to;
    }
  }
  return fields;
}
