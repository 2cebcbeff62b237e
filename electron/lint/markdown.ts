// markdown-it takes linear time on malformed input, which mdast and Lezer do not. Its tokens have no offsets.
import MarkdownIt, { type Env, type Token } from 'markdown-it';

/** Parses blocks only. No rule needs emphasis, and `parseInline` is called for the blocks that a rule needs. */
const parser = new MarkdownIt('commonmark', { maxNesting: 40 }).disable([
  'inline',
  'emphasis',
  'strip_references',
]);
// By default, destinations are percent-encoded for HTML output.
parser.normalizeLink = (destination) => destination;

/** Parses without link definitions, so that a destination is found only where it is written. */
function parseInline(content: string): Token[] {
  const tokens: Token[] = [];
  parser.inline.parse(content, parser, {}, tokens);
  return tokens;
}

export interface Reference {
  /** `link` includes images and link definitions. */
  kind: 'link' | 'code';
  /** A link's destination, or the content of a code span. */
  target: string;
  /** The 0-based indices of the enclosing block's first line, and of the line after its last. */
  blockLines: [start: number, end: number];
}

/** Returns the links and code spans outside code blocks and comments, from the blocks that match `blockFilter`. */
export function* findReferences(markdown: string, blockFilter: RegExp): Generator<Reference> {
  const environment: Env = {};
  for (const { type, content, map, meta } of parser.parse(markdown, environment)) {
    const blockLines = map ?? [0, 0];
    if (type === 'reference_definition') {
      const label = String(meta?.label);
      const isFootnote = label.startsWith('^');
      const target = environment.references?.[label]?.href;
      if (target && !isFootnote) yield { kind: 'link', target, blockLines };
    }
    // Skills often wrap Markdown in tags such as `<instructions>`, which makes it an HTML block.
    if ((type !== 'inline' && type !== 'html_block') || !blockFilter.test(content)) continue;
    for (const token of parseInline(content)) {
      const destination = token.attrGet('href') ?? token.attrGet('src');
      if (destination) yield { kind: 'link', target: String(destination), blockLines };
      else if (token.type === 'code_inline') yield { kind: 'code', target: token.content, blockLines };
    }
  }
}

const CODE_TAG = /^<(\/?)(?:code|pre|kbd|samp|tt|script|style)\b/i;

/** Returns the fragments of `markdown` that are neither code, HTML nor a link's destination. */
export function* findProse(markdown: string): Generator<string> {
  let isInCodeElement = false;
  for (const block of parser.parse(markdown, {})) {
    if (block.type !== 'inline') continue;
    for (const { type, content } of parseInline(block.content)) {
      const codeTag = type === 'html_inline' && CODE_TAG.exec(content);
      if (codeTag) isInCodeElement = codeTag[1] === '';
      else if (type === 'text' && !isInCodeElement) yield content;
    }
  }
}
