// markdown-it takes linear time on malformed input. The limits here bound what is then rendered.
import { footnote } from '@mdit/plugin-footnote';
import MarkdownIt, { type Env, type Token } from 'markdown-it';
import cjkFriendly from 'markdown-it-cjk-friendly';

/** Rendering recurses once for each level. A nested list has two levels. */
const MAX_DEPTH = 40;
/** Stops the parser. A table's missing cells are filled in, so 2 KB of text can yield 200,000 tokens. */
const MAX_TOKEN_COUNT = 300_000;
/** Rendering costs, in tokens. A table cell has three. */
const RENDER_COSTS = { maxPerBlock: 20_000, baseBudget: 20_000, budgetPerCharacter: 0.15, codeBlock: 40 };
/** A reference can repeat one URL thousands of times. */
const MAX_URL_LENGTH = 8192;

const MAX_FOOTNOTE_LABEL_LENGTH = 100;

const MAX_SPACED_PATH_LENGTH = 400;
/** A path with an extension, up to the link's `)`. Excluding `=`, `+` and `*` keeps `f[0](a + b.size)` as text. */
const FILE_DESTINATION = /^(?!https?:)(?:[^()\n"<>=+*]|\([^()\n]*\))+\.[a-z][a-z\d]{1,4}(?=\))/i;

const UNPARSED_TOKEN_TYPE = 'unparsed';

// Footnotes stay where they are defined, because each block is rendered separately.
const parser = new MarkdownIt({ linkify: true, maxNesting: MAX_DEPTH + 10 })
  .use(cjkFriendly)
  .use(footnote)
  .disable(['footnoteInline', 'footnoteTail']);

// `Link` decides which schemes are opened.
parser.validateLink = (url) => url.length <= MAX_URL_LENGTH;

// CommonMark ends a destination at a space, but models write `[report](Q1 report.xlsx)`.
const { parseLinkDestination } = parser.helpers;
parser.helpers = {
  ...parser.helpers,
  parseLinkDestination(source, start, end) {
    const path = FILE_DESTINATION.exec(
      source.slice(start, Math.min(end, start + MAX_SPACED_PATH_LENGTH)),
    )?.[0];
    if (!path?.includes(' ')) return parseLinkDestination(source, start, end);
    return { ok: true, pos: start + path.length, str: parser.utils.unescapeAll(path) };
  },
};

// The `fuzzyLink` option would also link file names, such as `README.md`.
parser.linkify.add('www.', {
  validate(text, offset, linkify) {
    const urlLength = linkify.testSchemaAt(
      `//www.${text.slice(offset, offset + MAX_URL_LENGTH)}`,
      'http:',
      0,
    );
    return Math.max(urlLength - '//www.'.length, 0);
  },
  normalize: (match) => void (match.url = `http://${match.url}`),
});

// The plugin searches to the end of the line for each label's `]`, which takes quadratic time.
parser.inline.ruler.before('footnote_ref', 'unclosed_footnote', (state, isSilent) => {
  const { src, pos } = state;
  if (!src.startsWith('[^', pos) || src.slice(pos, pos + MAX_FOOTNOTE_LABEL_LENGTH).includes(']'))
    return false;
  if (!isSilent) state.pending += '[';
  state.pos++;
  return true;
});

// At its own `maxNesting`, the parser silently drops the rest of the document.
parser.block.ruler.before('table', UNPARSED_TOKEN_TYPE, (state, line, endLine) => {
  const isOverTokenLimit = state.tokens.length > MAX_TOKEN_COUNT;
  if (!isOverTokenLimit && state.level < MAX_DEPTH) return false;
  state.line = isOverTokenLimit ? endLine : line + 1;
  state.push(UNPARSED_TOKEN_TYPE, '', 0).map = [line, state.line];
  return true;
});

export interface SourceBlock {
  text: string;
  /** Too deep or too large to render as Markdown. */
  isPlainText: boolean;
}

interface MarkdownDocument {
  blocks: SourceBlock[];
  /** The link and footnote definitions, which apply to every block. Undefined if there are none. */
  definitions?: Env;
}

/** Splits `markdown` into its top-level blocks, so that a streamed reply renders only its last block again. */
export function splitBlocks(markdown: string): MarkdownDocument {
  const lines = markdown.split(/\r\n?|\n/);
  const environment: Env = {};
  const tokens: Token[] = [];
  parser.block.parse(lines.join('\n'), parser, environment, tokens);

  const ranges: { startLine?: number; cost: number }[] = [];
  let depth = 0;
  for (const token of tokens) {
    let range = ranges.at(-1);
    // A footnote definition has no `map`, so its range starts with its content. An empty one joins the next block.
    if (!range || (depth === 0 && range.startLine !== undefined)) ranges.push((range = { cost: 0 }));
    range.startLine ??= token.map?.[0];
    range.cost += getCost(token);
    depth += token.nesting;
  }

  const blocks: SourceBlock[] = [];
  let remainingBudget = RENDER_COSTS.baseBudget + markdown.length * RENDER_COSTS.budgetPerCharacter;
  for (const [index, { startLine, cost }] of ranges.entries()) {
    if (startLine === undefined) break;
    const isOverBudget = remainingBudget < 0;
    const text = lines
      .slice(index === 0 ? 0 : startLine, isOverBudget ? undefined : ranges[index + 1]?.startLine)
      .join('\n');
    const isPlainText = isOverBudget || cost > RENDER_COSTS.maxPerBlock;
    blocks.push({ text, isPlainText });
    if (isOverBudget) break;
    remainingBudget -= isPlainText ? 1 : cost;
  }
  return { blocks, definitions: Object.keys(environment).length > 0 ? environment : undefined };
}

function getCost({ type }: Token): number {
  if (type === UNPARSED_TOKEN_TYPE) return Infinity;
  return type === 'fence' || type === 'code_block' ? RENDER_COSTS.codeBlock : 1;
}

/** Returns the block and inline tokens of `text` as one list, or undefined if they exceed the limits. */
export function parseBlock(text: string, definitions?: Env): Token[] | undefined {
  const tokens = parser
    .parse(text, definitions ?? {})
    .flatMap((token) => (token.type === 'inline' ? (token.children ?? []) : token));
  let depth = 0;
  const isTooDeep = tokens.some(({ nesting }) => (depth += nesting) > MAX_DEPTH);
  return isTooDeep || tokens.length > 2 * RENDER_COSTS.maxPerBlock ? undefined : tokens;
}

export interface MarkdownReferences {
  links: string[];
  images: string[];
}

/** Returns the URLs of the links and images that rendering `markdown` produces. */
export function findReferences(markdown: string): MarkdownReferences {
  const { blocks, definitions } = splitBlocks(markdown);
  const tokens = blocks.flatMap(
    ({ text, isPlainText }) => (!isPlainText && text.includes('[') && parseBlock(text, definitions)) || [],
  );
  const listUrls = (type: string, attribute: string) =>
    tokens.filter((token) => token.type === type).map((token) => String(token.attrGet(attribute)));
  return { links: listUrls('link_open', 'href'), images: listUrls('image', 'src') };
}
