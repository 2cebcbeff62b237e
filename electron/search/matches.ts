import template from '../../resources/prompts/skills-matches.md?raw';
import type { ListedSkill } from '../../shared/domain/skill-usage.ts';
import { truncateToTokens } from '../platform/tokens.ts';
import { createTokenBudget } from '../skills/token-budget.ts';
import {
  splitTemplate,
  formatSkillLine,
  toListedSkill,
  type PromptSection,
} from '../skills/prompt-section.ts';
import type { SkillSearch } from './skill-search.ts';

/** The top matches are truncated until they all fit. The others share the remaining tokens. */
export const TOP_MATCH_COUNT = 10;
const MAX_MATCHES = 25;
/** The limits to try, in order, for the descriptions of the top matches. */
const DESCRIPTION_TOKEN_LIMITS = [300, 150, 80, 40, 20, 10, 0];
const MAX_OTHER_DESCRIPTION_TOKENS = 40;
const MAX_NAME_TOKENS = 30;

/** The chat's earlier skills, which remain relevant to a follow-up message. */
export interface MatchHistory {
  loadedIds: string[];
  /** The ids matched for each earlier message, latest first. */
  matchedIds: string[][];
}

export interface SkillMatches {
  skills: ListedSkill[];
  tokens: number;
}

/** Returns the skills to attach to `message`, within the tokens that the prompt section leaves of the budget. */
export async function findSkillMatches(
  skills: Pick<SkillSearch, 'rank'>,
  { overflow, usableSkills, matchableSkills, budget, tokens }: PromptSection,
  message: string,
  {
    history = { loadedIds: [], matchedIds: [] },
    waitsForIndex,
  }: { history?: MatchHistory; waitsForIndex?: boolean } = {},
): Promise<SkillMatches> {
  if (!overflow) return { skills: [], tokens: 0 };
  const limit = MAX_MATCHES + overflow.describedIds.length;
  const hits = message.trim() ? await skills.rank(usableSkills, message, { limit, waitsForIndex }) : [];
  const ids = new Set([
    ...history.loadedIds,
    ...interleaveLists([hits.map(({ id }) => id), ...history.matchedIds]),
  ]);
  for (const id of overflow.describedIds) ids.delete(id);
  const rankedSkills = [...ids].flatMap((id) => matchableSkills.get(id) ?? []).map(toListedSkill);
  return fitMatchesToBudget(rankedSkills.slice(0, MAX_MATCHES), budget - tokens);
}

function interleaveLists(lists: string[][]): string[] {
  const maxLength = Math.max(...lists.map(({ length }) => length));
  return Array.from({ length: maxLength }, (_, index) => lists.flatMap((list) => list[index] ?? [])).flat();
}

/** Truncates `rankedSkills`, which is sorted best first, to fit `tokens`. */
export async function fitMatchesToBudget(rankedSkills: ListedSkill[], tokens: number): Promise<SkillMatches> {
  const tokenBudget = createTokenBudget(tokens);
  await tokenBudget.addPrefix(splitTemplate(template));
  const topMatches = rankedSkills.slice(0, TOP_MATCH_COUNT);
  for (const tokenLimit of DESCRIPTION_TOKEN_LIMITS) {
    const truncatedMatches = topMatches.map((skill) => truncateSkill(skill, tokenLimit));
    if (
      (await tokenBudget.addPrefix(truncatedMatches.map(formatSkillLine), truncatedMatches.length)) <
      truncatedMatches.length
    )
      continue;
    const otherMatches = rankedSkills
      .slice(TOP_MATCH_COUNT)
      .map((skill) => truncateSkill(skill, Math.min(tokenLimit, MAX_OTHER_DESCRIPTION_TOKENS)));
    const otherCount = await tokenBudget.addPrefix(otherMatches.map(formatSkillLine));
    return {
      skills: [...truncatedMatches, ...otherMatches.slice(0, otherCount)],
      tokens: tokenBudget.getUsedTokens(),
    };
  }
  const idOnlyMatches = topMatches.map(({ id }) => ({ id, name: '', description: '' }));
  return {
    skills: await tokenBudget.addEachFitting(idOnlyMatches, formatSkillLine),
    tokens: tokenBudget.getUsedTokens(),
  };
}

function truncateSkill({ id, name, description }: ListedSkill, tokenLimit: number): ListedSkill {
  return {
    id,
    name: truncateText(name, MAX_NAME_TOKENS),
    description: truncateText(description, tokenLimit),
  };
}

function truncateText(text: string, tokens: number): string {
  const prefix = truncateToTokens(text, tokens);
  return prefix === text || !prefix ? prefix : `${prefix.trimEnd()}…`;
}

/** Returns '' if `skills` is empty. */
export function formatSkillMatches(skills: ListedSkill[]): string {
  const [header, footer] = splitTemplate(template);
  return skills.length === 0 ? '' : header + skills.map(formatSkillLine).join('') + footer;
}
