// Digests of a run's inputs other than the skill and the model, used to detect an outdated stored result.
import type { ComparisonCase } from '../../shared/domain/comparison.ts';
import type { InputDigests, OutdatedReason, StoredResult } from '../../shared/domain/evals.ts';
import type { Query } from '../../shared/domain/triggers.ts';
import type { SkillFiles } from '../library/skill-files.ts';
import { computeDigest } from '../platform/file-system.ts';
import type { DiscoveredSkill } from '../skills/directory-scan.ts';

/** The order of `items` doesn't affect the digest. */
function hashItems(items: unknown[]): string {
  return computeDigest(JSON.stringify(items.map((item) => JSON.stringify(item)).toSorted()));
}

export function hashQueries(queries: Query[]): string {
  return hashItems(queries.map(({ query, shouldTrigger }) => [query, shouldTrigger]));
}

export function hashCases(cases: { testCase: ComparisonCase; inputs: SkillFiles }[]): string {
  return hashItems(
    cases.map(({ testCase: { prompt, expectedOutput, expectations }, inputs }) => [
      prompt,
      expectedOutput,
      expectations,
      hashItems(inputs.map(({ path, bytes }) => [path, computeDigest(bytes)])),
    ]),
  );
}

/** Hashes the metadata by which a model selects a skill. */
export function hashCompetingSkills(competingSkills: DiscoveredSkill[]): string {
  return hashItems(
    competingSkills.map(({ id, metadata }) => [id, metadata.name, metadata.description, metadata.whenToUse]),
  );
}

/** Returns the first input that has changed since `storedResult`, among those that `getCurrentDigests` returns. */
export async function findOutdatedReason(
  storedResult: StoredResult,
  skillDigest: string,
  getCurrentDigests: () => Promise<Partial<InputDigests>>,
): Promise<OutdatedReason | undefined> {
  if (storedResult.digest !== skillDigest) return 'skill';
  const { inputDigests } = storedResult.result;
  if (!inputDigests) return 'unrecorded';
  const currentDigests = await getCurrentDigests();
  return (['tests', 'competingSkills', 'instructions'] as const).find(
    (name) => name in currentDigests && currentDigests[name] !== inputDigests[name],
  );
}
