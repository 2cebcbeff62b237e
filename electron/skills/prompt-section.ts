import template from '../../resources/prompts/skills.md?raw';
import noSkillsNote from '../../resources/prompts/skills-none.md?raw';
import overflowNote from '../../resources/prompts/skills-overflow.md?raw';
import type { ListedSkill, BudgetOverflow } from '../../shared/domain/skill-usage.ts';
import { escapeCodeUnit } from '../../shared/domain/json.ts';
import { createTokenBudget } from './token-budget.ts';
import type { DiscoveredSkill } from './directory-scan.ts';

/** The skills section of the model's instructions. It does not depend on the message. */
export interface PromptSection {
  text: string;
  /** An upper bound on the token count of `text`. */
  tokens: number;
  budget: number;
  /** The skills that the model may use, listed or not. */
  usableSkills: DiscoveredSkill[];
  /** The skills that may be attached to a message, by id. Empty unless the list overflows. */
  matchableSkills: ReadonlyMap<string, DiscoveredSkill>;
  overflow?: BudgetOverflow;
}

/** The section's fraction of the budget on overflow. The remainder is reserved for the matches. */
const SECTION_BUDGET_RATIO = 0.6;
/** The brackets and id segments alone take this many tokens. */
const MIN_TOKENS_PER_LINE = 4;
/** Ids are listed only if at least this fraction of them fits: a small sample would mislead the model. */
const MIN_LISTED_ID_RATIO = 0.25;
const MAX_LISTED_ROOTS = 50;
/** Reserved for the count of unlisted skills, and the blank line before the matches. */
const CLOSING_TOKENS = 20;

/**
 * Encoded as JSON, skill text cannot start a line or close the list's tag, and an id copied into a tool call
 * decodes to the same string, whatever characters it contains.
 */
function toEscapedJson(value: unknown): string {
  return JSON.stringify(value).replace(/[<\u0085\u2028\u2029]/g, escapeCodeUnit);
}

export function toListedSkill({ id, metadata }: Pick<DiscoveredSkill, 'id' | 'metadata'>): ListedSkill {
  return {
    id,
    name: metadata.name,
    description: [metadata.description, metadata.whenToUse].filter(Boolean).join(' ').trim(),
  };
}

/** Includes the line ending. */
export function formatSkillLine({ id, name, description }: ListedSkill): string {
  return `${toEscapedJson(description ? [id, name, description] : name ? [id, name] : [id])}\n`;
}

export const formatListEntry = (skill: Pick<DiscoveredSkill, 'id' | 'metadata'>): string =>
  formatSkillLine(toListedSkill(skill)).trimEnd();

/** Returns the parts of `text` before and after its `{skills}` line. */
export function splitTemplate(text: string): [string, string] {
  const [header = '', footer = ''] = text.trim().split(/\{skills\}\r?\n/);
  return [header, footer];
}

const formatFullLine = (skill: DiscoveredSkill) => formatSkillLine(toListedSkill(skill));
const formatIdLine = ({ id }: DiscoveredSkill) => formatSkillLine({ id, name: '', description: '' });

export async function buildPromptSection(
  enabledSkills: DiscoveredSkill[],
  budget: number,
  isPinned: (skill: DiscoveredSkill) => boolean,
): Promise<PromptSection> {
  const usableSkills = enabledSkills.filter(({ metadata }) => metadata.modelInvocable);
  const list =
    (await buildFullList(usableSkills, budget)) ?? (await buildOverflowList(usableSkills, budget, isPinned));
  const matchableSkills = new Map<string, DiscoveredSkill>();
  if ('overflow' in list) for (const skill of usableSkills) matchableSkills.set(skill.id, skill);
  return { ...list, budget, usableSkills, matchableSkills };
}

async function buildFullList(skills: DiscoveredSkill[], budget: number) {
  if (skills.length * MIN_TOKENS_PER_LINE > budget) return undefined;
  const [header, footer] = splitTemplate(template);
  const segments =
    skills.length === 0 ? [noSkillsNote.trim()] : [header, ...skills.map(formatFullLine), footer];
  const text = segments.join('');
  // A token is at least a byte, so a small library needs no tokenizer.
  const byteCount = Buffer.byteLength(text);
  if (byteCount <= budget) return { text, tokens: byteCount };
  const tokenBudget = createTokenBudget(budget);
  return (await tokenBudget.addPrefix(segments, segments.length))
    ? { text, tokens: tokenBudget.getUsedTokens() }
    : undefined;
}

async function buildOverflowList(
  skills: DiscoveredSkill[],
  budget: number,
  isPinned: (skill: DiscoveredSkill) => boolean,
) {
  const [header, templateFooter] = splitTemplate(template);
  const footer = `${templateFooter}\n\n${overflowNote.trim()}`;
  const templateBudget = createTokenBudget(budget);
  await templateBudget.addPrefix([header, footer]);
  const fixedTokens = templateBudget.getUsedTokens() + CLOSING_TOKENS;
  const listTokens = Math.floor(budget * SECTION_BUDGET_RATIO) - fixedTokens;
  const tokenBudget = createTokenBudget(listTokens);
  const maxLines = Math.floor(listTokens / MIN_TOKENS_PER_LINE);

  const pinnedSkills = skills.filter(isPinned);
  const prioritySkills = [
    ...new Set([...skills.filter(({ rootId }) => rootId === 'builtin'), ...pinnedSkills]),
  ];
  const describedSkills = new Set(
    await tokenBudget.addEachFitting(prioritySkills.slice(0, maxLines), formatFullLine),
  );
  const omittedPins = pinnedSkills.filter((skill) => !describedSkills.has(skill));

  const otherSkills = skills.filter((skill) => !describedSkills.has(skill));
  const minIdCount = Math.ceil(otherSkills.length * MIN_LISTED_ID_RATIO);
  const idCandidates =
    minIdCount > maxLines ? [] : [...new Set([...omittedPins, ...otherSkills])].slice(0, maxLines);
  const undescribedSkills = idCandidates.slice(
    0,
    await tokenBudget.addPrefix(idCandidates.map(formatIdLine), minIdCount),
  );
  const roots =
    undescribedSkills.length > 0
      ? []
      : await tokenBudget.addEachFitting(listLargestRoots(otherSkills), (root) => `${toEscapedJson(root)}\n`);

  const unlistedCount = roots.reduce(
    (count, root) => count - root.skills,
    otherSkills.length - undescribedSkills.length,
  );
  const closingLine = unlistedCount > 0 ? `(${unlistedCount} more skills)\n` : '';
  const overflow: BudgetOverflow = {
    describedIds: [...describedSkills].map(({ id }) => id),
    undescribedIds: undescribedSkills.map(({ id }) => id),
    omittedPinCount: omittedPins.length,
  };
  return {
    text: header + tokenBudget.getText() + closingLine + footer,
    tokens: fixedTokens + tokenBudget.getUsedTokens(),
    overflow,
  };
}

/** The keys of each entry appear in the prompt. */
function listLargestRoots(skills: DiscoveredSkill[]): { folder: string; skills: number }[] {
  return [...Map.groupBy(skills, ({ rootId }) => rootId)]
    .map(([rootId, rootSkills]) => ({ folder: rootId, skills: rootSkills.length }))
    .toSorted((a, b) => b.skills - a.skills)
    .slice(0, MAX_LISTED_ROOTS);
}
