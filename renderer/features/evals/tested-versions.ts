import { isComplete, type Score, type StoredResult } from '../../../shared/domain/evals.ts';

export const SERIES = ['trigger', 'with', 'without'] as const;

export type Series = (typeof SERIES)[number];

export interface TestedVersion {
  digest: string;
  model: string;
  /** The timestamp of the latest result. */
  at: number;
  scores: Partial<Record<Series, Score>>;
  /** For each score, a key that is equal for runs with the same model, tests, competing skills and instructions. */
  conditions: Partial<Record<Series, string>>;
}

/**
 * Returns the latest complete result of each kind for each version, in the order in which they were tested. A run
 * under other conditions, or a return to an earlier version, starts another entry.
 */
export function getTestedVersions(results: StoredResult[]): TestedVersion[] {
  const versions: TestedVersion[] = [];
  for (const { digest, model, at, kind, result } of results) {
    if (!isComplete(result)) continue;
    const key = JSON.stringify([model, result.inputDigests]);
    const [scores, conditions] =
      kind === 'trigger'
        ? [{ trigger: result.score }, { trigger: key }]
        : [
            { with: result.score, without: result.baseline },
            { with: key, without: key },
          ];
    const lastVersion = versions.at(-1);
    const lastKey = lastVersion?.conditions[kind === 'trigger' ? 'trigger' : 'with'] ?? key;
    const isSameEntry = lastVersion?.digest === digest && lastVersion.model === model && lastKey === key;
    const replacedVersion = isSameEntry ? versions.pop() : undefined;
    versions.push({
      digest,
      model,
      at,
      scores: { ...replacedVersion?.scores, ...scores },
      conditions: { ...replacedVersion?.conditions, ...conditions },
    });
  }
  return versions;
}

/** Returns the indexes of the `versions` that have a score in `series`, split wherever the conditions change. */
export function getComparableSegments(versions: TestedVersion[], series: Series): number[][] {
  const segments: number[][] = [];
  let previousKey: string | undefined;
  for (const [
    index,
    {
      conditions: { [series]: key },
    },
  ] of versions.entries()) {
    if (key === undefined) continue;
    if (key !== previousKey) segments.push([]);
    segments.at(-1)?.push(index);
    previousKey = key;
  }
  return segments;
}
