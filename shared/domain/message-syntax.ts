import type { Message } from '../i18n/messages.ts';
import { getLastSegment } from './ids.ts';
import type { Skill } from './skills.ts';

// Parses `@` mentions and `/` skill calls in a chat message.

export const CJK_LETTERS = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー`;
const CJK_PUNCTUATION = String.raw`\u3000-\u303f\uff00-\uff65“”‘’…—`;
/** These scripts put no space between words, so any of their characters can border a call or a mention. */
const CJK = CJK_LETTERS + CJK_PUNCTUATION;

const CODE_SPAN = String.raw`(?<!\x60)(\x60+)(?!\x60)[^]*?(?<!\x60)\1(?!\x60)`;
const URL_TAIL = String.raw`://[^\s，。；！？、]*`;
/** Matched only to be skipped. It must come first in its pattern, because it refers to group 1. */
const CODE_OR_URL = `${CODE_SPAN}|${URL_TAIL}`;

/** Punctuation may precede a call or a mention, except as in `get(/path)` or `[text](/path)`. */
const TOKEN_START = String.raw`(?<=(?:^|[\s,;${CJK}])[(\[{"'«]{0,3})`;

/** 1-based and inclusive. */
export interface LineRange {
  first: number;
  last: number;
}

/** A path named with `@`, which need not exist. The range includes the `@`, any quotes and any `#L2-5`. */
export interface Mention {
  path: string;
  lines?: LineRange;
  from: number;
  to: number;
}

const MENTION_START = String.raw`(?:${TOKEN_START}|(?<=[(\[]))@`;
const QUOTED_PATH = String.raw`["“](?<quotedPath>[^"”\n]+)["”]`;
/** Any other `#` is part of a name, as in `issue#12.md`. */
const LINE_RANGE_PREFIX = String.raw`#[Ll]?\d+(?![\w.]*\.\w|[a-zA-BD-Z_/\d])`;
const UNQUOTED_PATH = String.raw`(?<unquotedPath>(?:[^\s@"\x60,;:!?<>|*#${CJK_PUNCTUATION}]|(?<=/)@|(?!${LINE_RANGE_PREFIX})#)+)`;
/** As in a GitHub link, whose columns are ignored. */
const LINE_RANGE = String.raw`#[Ll]?(?<first>\d{1,9})(?:C\d+)?(?:[-–~][Ll]?(?<last>\d{1,9})(?:C\d+)?)?`;
const MENTION = new RegExp(
  `${CODE_OR_URL}|${MENTION_START}(?:${QUOTED_PATH}|${UNQUOTED_PATH})(?:${LINE_RANGE})?`,
  'gu',
);
const PARTIAL_MENTION = new RegExp(
  String.raw`${CODE_OR_URL}|${MENTION_START}(?:["“](?<quotedPath>[^"”\n]*)|${UNQUOTED_PATH}?)(?<end>$)`,
  'gu',
);

// Without a following space, a path ends at its extension or, lacking one, where CJK letters follow Latin ones.
const UP_TO_EXTENSION = new RegExp(String.raw`^.*?\.[a-zA-Z][a-zA-Z\d]*(?=$|[)\]]*[${CJK_LETTERS}])`, 'u');
const SENTENCE_AFTER_NAME = new RegExp(String.raw`(?<=[a-zA-Z\d])[${CJK_LETTERS}][^/.]*$`, 'u');
const TRAILING_PUNCTUATION = /(?:'s|(?<![.)\]}'])[.)\]}']+)$/;
/** Needed only for an email address whose local part is CJK: `MENTION_START` excludes the others. */
const EMAIL_DOMAIN = /^[a-z\d.-]+\.(?:com|cn|org|net|edu|gov|io)$/i;

export function findMentions(text: string): Mention[] {
  return [...text.matchAll(MENTION)].flatMap(({ 0: matchedText, index: from, groups = {} }): Mention[] => {
    const { quotedPath, unquotedPath, first, last = first } = groups;
    const to = from + matchedText.length;
    const path = quotedPath ?? (unquotedPath && extractLeadingPath(unquotedPath));
    if (!path) return [];
    if (first && path === (quotedPath ?? unquotedPath))
      return [{ path, lines: createLineRange(Number(first), Number(last)), from, to }];
    if (quotedPath) return [{ path, from, to }];
    const isEmailAddress = EMAIL_DOMAIN.test(path) && /\p{L}/u.test(text.charAt(from - 1));
    return isEmailAddress ? [] : [{ path, from, to: from + 1 + path.length }];
  });
}

function createLineRange(start: number, end: number): LineRange {
  return { first: Math.max(Math.min(start, end), 1), last: Math.max(start, end, 1) };
}

function extractLeadingPath(token: string): string {
  return (
    UP_TO_EXTENSION.exec(token)?.[0] ??
    token.replace(TRAILING_PUNCTUATION, '').replace(SENTENCE_AFTER_NAME, '')
  );
}

/** Returns the unfinished mention at the end of `text`. */
export function findPartialMention(text: string): { from: number; query: string } | undefined {
  const lastMatch = [...text.matchAll(PARTIAL_MENTION)].at(-1);
  if (lastMatch?.groups?.end === undefined) return undefined;
  return { from: lastMatch.index, query: lastMatch.groups.quotedPath ?? lastMatch.groups.unquotedPath ?? '' };
}

/** Formats a mention of `path` that parses in any context, quoted only if necessary. */
export function formatMention(path: string): string {
  const isPlain = findMentions(`@${path}`)[0]?.path === path && !EMAIL_DOMAIN.test(path);
  return isPlain ? `@${path}` : `@"${path}"`;
}

/** A skill called with `/`. The range includes the slash. */
export interface SkillCall {
  id: string;
  from: number;
  to: number;
}

const SLASH_OR_PLAIN_TEXT = new RegExp(String.raw`${CODE_OR_URL}|${TOKEN_START}/`, 'gu');
const CALL_END = new RegExp(String.raw`[.:!?)\]}"'»]*(?:$|[\s,;${CJK}])`, 'uy');
const CALL_NAME = new RegExp(String.raw`/(?<name>[^\s,;:!?()[\]{}"'«»${CJK_PUNCTUATION}]+)`, 'uy');

/** Whether `text` has a slash that could start a call. Slashes in paths, URLs and code can't. */
export function mayCallSkills(text: string): boolean {
  return text.matchAll(SLASH_OR_PLAIN_TEXT).some(([matchedText]) => matchedText === '/');
}

export function findSkillCalls(text: string, skills: Skill[]): SkillCall[] {
  return parseSlashes(text, skills).flatMap(({ from, to, skill }) =>
    skill ? [{ id: skill.id, from, to }] : [],
  );
}

/** Explains each slash in `text` that appears to call a skill but doesn't. Other slashes, as in `/usr/bin`, are text. */
export function findSkillCallProblems(text: string, skills: Skill[]): Message[] {
  const slashes = parseSlashes(text, skills).filter(({ skill }) => !skill);
  return slashes.slice(0, MAX_DIAGNOSED_SLASHES).flatMap(({ from, to, candidates }): Message[] => {
    if (candidates.length > 0) {
      const params = { call: text.slice(from, to), calls: formatSuggestions(candidates, skills) };
      return [{ code: 'call-ambiguous', params }];
    }
    const uncallableMatch = matchAlias(text, from, getAliasIndex(skills, 'uncallable'));
    if (uncallableMatch) {
      const code = uncallableMatch.candidates.some(({ userInvocable }) => userInvocable)
        ? 'call-disabled'
        : 'call-model-only';
      return [{ code, params: { call: text.slice(from, uncallableMatch.to) } }];
    }
    CALL_NAME.lastIndex = from;
    const name = CALL_NAME.exec(text)?.groups?.name?.replace(/\.$/, '') ?? '';
    const similarSkills = findSimilarSkills(name, skills, from === text.search(/\S/));
    if (similarSkills.length === 0) return [];
    return [
      { code: 'call-unknown', params: { call: `/${name}`, calls: formatSuggestions(similarSkills, skills) } },
    ];
  });
}

/** Each is compared with every alias, and a pasted log can have thousands. */
const MAX_DIAGNOSED_SLASHES = 50;
const MAX_SUGGESTIONS = 4;

function formatSuggestions(suggestedSkills: Skill[], skills: Skill[]): string {
  const calls = suggestedSkills.slice(0, MAX_SUGGESTIONS).map((skill) => formatSkillCall(skill, skills));
  return [...calls, ...(suggestedSkills.length > MAX_SUGGESTIONS ? ['…'] : [])].join(', ');
}

/** Within a sentence, a short name or the prefix of an alias is more likely a path, such as `/tmp`. */
function findSimilarSkills(name: string, skills: Skill[], isAtMessageStart: boolean): Skill[] {
  if (name.length < (isAtMessageStart ? 3 : 5)) return [];
  const query = name.toLowerCase();
  const isSimilar = (alias: string) =>
    isLikelyTypo(query, alias) || (isAtMessageStart && !alias.includes('/') && alias.startsWith(query));
  const aliases = [...getAliasIndex(skills, 'callable').skillsByAlias];
  return [...new Set(aliases.flatMap(([alias, candidates]) => (isSimilar(alias) ? candidates : [])))];
}

/** Whether `input` differs from `name` by at most one character or one transposition. */
export function isLikelyTypo(input: string, name: string): boolean {
  let index = 0;
  while (index < input.length && input[index] === name[index]) index++;
  const [inputSuffix, nameSuffix] = [input.slice(index), name.slice(index)];
  return (
    inputSuffix.slice(1) === nameSuffix.slice(1) ||
    inputSuffix.slice(1) === nameSuffix ||
    inputSuffix === nameSuffix.slice(1) ||
    inputSuffix.charAt(1) + inputSuffix.charAt(0) + inputSuffix.slice(2) === nameSuffix
  );
}

/** Returns the start index of the unfinished call at the end of `text`. */
export function findPartialSkillCall(text: string): number | undefined {
  const lastMatch = [...text.matchAll(SLASH_OR_PLAIN_TEXT)].at(-1);
  return lastMatch?.[0] === '/' && !/\s/.test(text.slice(lastMatch.index)) ? lastMatch.index : undefined;
}

/** Formats a call of `skill` with the first unambiguous alias: its name, its directory name or its id. */
export function formatSkillCall(skill: Skill, skills: Skill[]): string {
  const isUnambiguous = (text: string) => {
    const [call] = findSkillCalls(text, skills);
    return call?.id === skill.id && call.to === text.length;
  };
  const texts = getShortAliases(skill).map((name) => `/${name}`);
  return texts.find(isUnambiguous) ?? `/${skill.id}`;
}

interface AliasMatch {
  to: number;
  /** The skills that have the matched alias. */
  candidates: Skill[];
}

/** Returns each slash that could start a call. `skill` is set if its alias identifies exactly one. */
function parseSlashes(text: string, skills: Skill[]): (AliasMatch & { from: number; skill?: Skill })[] {
  const slashes: ReturnType<typeof parseSlashes> = [];
  for (const { 0: matchedText, index: from } of text.matchAll(SLASH_OR_PLAIN_TEXT)) {
    if (matchedText !== '/' || from < (slashes.at(-1)?.to ?? 0)) continue;
    const { to = from + 1, candidates = [] } =
      matchAlias(text, from, getAliasIndex(skills, 'callable')) ?? {};
    const skill = candidates.find(({ id }) => candidates.length === 1 || id === text.slice(from + 1, to));
    slashes.push({ from, to, candidates, skill });
  }
  return slashes;
}

interface AliasIndex {
  /** Keyed by the alias in lower case. */
  skillsByAlias: Map<string, Skill[]>;
  /** The alias lengths, longest first, because one alias can be a prefix of another. */
  lengths: number[];
}

function matchAlias(
  text: string,
  from: number,
  { skillsByAlias, lengths }: AliasIndex,
): AliasMatch | undefined {
  for (const length of lengths) {
    const to = from + 1 + length;
    const candidates = skillsByAlias.get(text.slice(from + 1, to).toLowerCase());
    CALL_END.lastIndex = to;
    if (candidates && CALL_END.test(text)) return { to, candidates };
  }
  return undefined;
}

/** Cached because the composer parses at every keystroke, with the same list. */
const aliasIndexCaches = {
  callable: new WeakMap<Skill[], AliasIndex>(),
  uncallable: new WeakMap<Skill[], AliasIndex>(),
};

function getAliasIndex(skills: Skill[], subset: keyof typeof aliasIndexCaches): AliasIndex {
  const cachedIndex = aliasIndexCaches[subset].get(skills);
  if (cachedIndex) return cachedIndex;
  const skillsByAlias = new Map<string, Skill[]>();
  const lengths = new Set<number>();
  for (const skill of skills) {
    if ((skill.enabled && skill.userInvocable) !== (subset === 'callable')) continue;
    for (const alias of [skill.id, ...getShortAliases(skill)]) {
      const candidates = skillsByAlias.get(alias.toLowerCase()) ?? [];
      if (candidates.at(-1) !== skill) candidates.push(skill);
      skillsByAlias.set(alias.toLowerCase(), candidates);
      lengths.add(alias.length);
    }
  }
  const aliasIndex = { skillsByAlias, lengths: [...lengths].toSorted((a, b) => b - a) };
  aliasIndexCaches[subset].set(skills, aliasIndex);
  return aliasIndex;
}

function getShortAliases({ id, name }: Skill): string[] {
  return [name, getLastSegment(id)].filter(Boolean);
}
