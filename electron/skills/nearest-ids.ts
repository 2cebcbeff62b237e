import { foldName, getLastSegment } from '../../shared/domain/ids.ts';

const MAX_SUGGESTIONS = 5;
const MIN_SIMILARITY = 0.3;

/**
 * Returns the `ids` most similar to `input`. The last segment has double weight, because a model often specifies
 * the wrong root.
 */
export function findNearestIds(input: string, ids: string[]): string[] {
  const idBigrams = getCharacterBigrams(input);
  const nameBigrams = getCharacterBigrams(getLastSegment(input));
  const scoredIds: { id: string; score: number }[] = [];
  for (const id of ids) {
    const nameSimilarity = getSimilarity(nameBigrams, getCharacterBigrams(getLastSegment(id)));
    // A short list is suggested in full.
    if (nameSimilarity < MIN_SIMILARITY && ids.length > MAX_SUGGESTIONS) continue;
    scoredIds.push({ id, score: 2 * nameSimilarity + getSimilarity(idBigrams, getCharacterBigrams(id)) });
  }
  return scoredIds
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ id }) => id);
}

function getCharacterBigrams(text: string): Set<string> {
  const paddedText = ` ${foldName(text.slice(-200))} `;
  const bigrams = new Set<string>();
  for (let index = 1; index < paddedText.length; index++) bigrams.add(paddedText.slice(index - 1, index + 1));
  return bigrams;
}

/** Dice's coefficient, from 0 to 1. */
function getSimilarity(a: Set<string>, b: Set<string>): number {
  return (2 * a.intersection(b).size) / (a.size + b.size);
}
