import type { SearchHit } from '../../shared/domain/search.ts';
import type { DiscoveredSkill } from '../skills/directory-scan.ts';
import type { SkillSearch } from './skill-search.ts';

const MAX_CANDIDATES = 3;
/** Thresholds on normalized scores. docs/local-models.md gives the method by which they were chosen. */
const MIN_CANDIDATE_SCORE = 0.35;
const MIN_CLEAR_MATCH_SCORE = 0.5;
/** Relative to the best score: the maximum for the hit after a clear match, and the minimum for a candidate. */
const MAX_SECOND_HIT_RATIO = 0.85;
const MIN_CANDIDATE_RATIO = 0.6;

export interface Shortlist {
  /** Best first. Empty when no skill matches the message well enough. */
  candidates: SearchHit[];
  /** The first candidate, if it is both a strong match and clearly ahead of the second. */
  clearMatch?: SearchHit;
}

/** Narrows `usableSkills` to the top candidates for `message`, for a model that can't choose from a list. */
export async function createShortlist(
  skills: Pick<SkillSearch, 'rank'>,
  usableSkills: DiscoveredSkill[],
  message: string,
): Promise<Shortlist> {
  // The thresholds assume that every body is indexed.
  const hits = await skills.rank(usableSkills, message, {
    limit: MAX_CANDIDATES,
    waitsForIndex: true,
    normalize: true,
  });
  const [topHit, secondHit] = hits;
  if (!topHit) return { candidates: [] };
  const minScore = Math.max(MIN_CANDIDATE_SCORE, topHit.score * MIN_CANDIDATE_RATIO);
  const isClearMatch =
    topHit.score >= MIN_CLEAR_MATCH_SCORE && (secondHit?.score ?? 0) < topHit.score * MAX_SECOND_HIT_RATIO;
  return {
    candidates: hits.filter(({ score }) => score >= minScore),
    ...(isClearMatch && { clearMatch: topHit }),
  };
}
