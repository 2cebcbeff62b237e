import { AppError } from '../../shared/domain/errors.ts';
import { setFrontmatterField } from '../../shared/domain/frontmatter-edit.ts';
import { parseSkillMetadata, readField } from '../skills/frontmatter/parse.ts';

export const parseDescription = (text: string): string => parseSkillMetadata(text, '').description;

/** Returns the `SKILL.md` `text` with only its `description` value changed. */
export function replaceDescription(text: string, description: string): string {
  const updatedText = setFrontmatterField(text, 'description', description);
  if (parseDescription(updatedText) !== description) throw new AppError('description-not-set');
  return updatedText;
}

// Models wrap a requested description in greetings, labels, code fences and explanations.
const REASONING_PATTERN = /<think(?:ing)?>[^]*?<\/think(?:ing)?>/gi;
const TAG_PATTERN = /<description>([^]*?)<\/description>/gi;
/** A fence opens at the start of a line, after a colon or before a line end. Elsewhere it is part of the description. */
const FENCE_PATTERN =
  /(?:(?<=(?:^|[\n:：])[ \t]{0,8})|(?=[`~]{3,8}[\w-]*\n))(`{3,}|~{3,})(?:[\w-]*[ \t]*\n)?([^]*?)(?:\1|$)/g;
const QUOTED_TEXT_PATTERN =
  /^(?:"([^]*)"|“([^“”]*)”|「([^「」]*)」|'([^']*)'|`([^`]*)`|\*\*([^*]*)\*\*|\*([^*]*)\*)$/;

const GREETING_PATTERN =
  /^(?:(?:sure(?: thing)?|certainly|of course|okay|ok|al(?:l )?right|absolutely|got it|understood|no problem|great(?: question)?)(?:[!,.]| ?[—–]| -)|(?:好的|当然可以|当然|没问题)[！，。!,])\s*/i;
/** Matches an introductory phrase, up to a colon or the end of its sentence. */
const INTRODUCTION_PATTERN =
  /^(?:here(?:['’]s| is| you go)|below is|how about|I(?:['’]\w+)? |以下是|下面是|这是[^\n：:。]*描述)[^\n:：.。]*(?:[:：.。]|$)\**\s*/i;
const LABEL_PATTERN =
  /^[#*\s]*(?:(?:(?:the|a|an|new|improved|revised|updated|suggested|better|proposed|skill) )*description|(?:新的?|修改后的|改进后的|建议的?|技能)*描述)\**(?:[:：]|[ \t]*(?=\n|$))\**\s*/i;
const REFUSAL_PATTERN = /^(?:sorry|unfortunately|as an AI)[ ,.]|^(?:很|非常)?抱歉|^对不起/i;
/** Matches the start of a remark about the description. */
const REMARK_PATTERN =
  /^[#*(\s]*(?:(?:this|the) (?:new |revised |updated )?(?:description|version|wording|revision)|this (?:should|makes it)|let me know|(?:I )?hope |feel free|would you like|I(?:['’]ve| have)? (?:added|changed|kept|made|removed)|(?:note|changes|key changes|explanation|rationale|why[^\n:]*)\**:|这个?(?:新的?)?(?:描述|版本)|希望|如需|如果需要|说明[:：])/i;

/**
 * Returns the description in a model's `reply`, on one line. Returns `undefined` unless exactly one part of the
 * reply can be it. A part that repeats `currentDescription` is ignored.
 */
export function extractDescription(reply: string, currentDescription: string): string | undefined {
  const text = reply.replace(/\r\n?/g, '\n').replace(REASONING_PATTERN, '').trim();
  const taggedParts = Array.from(text.matchAll(TAG_PATTERN), (match) => match[1] ?? '');
  const fencedParts = Array.from(text.matchAll(FENCE_PATTERN), (match) => match[2] ?? '');
  const parts = [taggedParts, fencedParts].find(({ length }) => length > 0) ?? splitProse(text);
  const candidates = new Set(parts.map(unwrapValue).filter((part) => part && part !== currentDescription));
  return candidates.size === 1 ? [...candidates][0] : undefined;
}

/** Returns the paragraphs of `text` that are neither an introduction nor part of the closing remarks. */
function splitProse(text: string): string[] {
  if (/^(?:---\n|\{)/.test(text)) return [text];
  if (REFUSAL_PATTERN.test(text)) return [];
  const paragraphs: string[] = [];
  for (const paragraph of text.split(/\n\s*\n/)) {
    if (paragraphs.length > 0 && REMARK_PATTERN.test(paragraph)) break;
    const lines = paragraph
      .replace(GREETING_PATTERN, '')
      .replace(INTRODUCTION_PATTERN, '')
      .replace(LABEL_PATTERN, '')
      .split('\n');
    // In any language, a first line that ends in a colon introduces what follows, unless that is a list.
    if (/[:：]\**\s*$/.test(lines[0] ?? '') && !/^\s*[-*] /.test(lines[1] ?? '')) lines.shift();
    const content = removeClosingRemarks(lines.join('\n'));
    if (/[\p{L}\p{N}]/u.test(content)) paragraphs.push(content);
  }
  // A quoted paragraph takes precedence over the unquoted ones.
  const quotedParagraphs = paragraphs.filter(
    (paragraph) => QUOTED_TEXT_PATTERN.test(paragraph) || paragraph.startsWith('> '),
  );
  return quotedParagraphs.length > 0 ? quotedParagraphs : paragraphs;
}

function removeClosingRemarks(paragraph: string): string {
  const sentences = paragraph.split(/(?<=\n|[.!?]["”]? |[。！？]”?(?!”))/);
  const remarkIndex = sentences.findIndex((sentence, index) => index > 0 && REMARK_PATTERN.test(sentence));
  return (remarkIndex < 0 ? paragraph : sentences.slice(0, remarkIndex).join('')).trim();
}

/** Removes the syntax around a value: frontmatter or JSON, a block quote, a label and quotation marks. */
function unwrapValue(part: string): string {
  const text = part.trim();
  const isStructured = /^(?:---\n|\{|name:|description:)/.test(text);
  const value = isStructured
    ? readField(text.startsWith('---') ? `${text}\n` : `---\n${text}\n---\n`, 'description')
    : text
        .replace(/^>-? ?/gm, '')
        .replace(LABEL_PATTERN, '')
        .trim();
  const unquotedValue = QUOTED_TEXT_PATTERN.exec(value)?.slice(1).find(Boolean);
  // In `"a" or "b"`, the outer quotation marks are not a pair.
  const isWrapped = unquotedValue !== undefined && !/^[^"]*\S"/.test(unquotedValue);
  return (isWrapped ? unquotedValue : value).replace(/\s+/g, ' ').trim();
}
