import type { Score, ScoredResult } from './evals.ts';
import type { Message } from '../i18n/messages.ts';

export const QUERIES_FILE = 'evals/eval_queries.json';

/** A request that should, or should not, load a skill. */
export interface Query {
  query: string;
  shouldTrigger: boolean;
}

export interface QueryFile {
  /** The queries of `eval_queries.json`, then those of `evals.json`. */
  queries: Query[];
  /** The number of `queries` from `eval_queries.json`, the file that the table edits. */
  editableCount: number;
  /** The digest of `eval_queries.json`, or null if the file does not exist. */
  digest: string | null;
}

export const DEFAULT_RUNS = 3;
export const MAX_RUNS = 20;
/** A model may search or read files before it chooses. A run that reaches this limit has loaded no skill. */
export const MAX_CALLS_PER_RUN = 4;

export interface NamedSkill {
  id: string;
  name: string;
}

/** A skill's position in the ranker's results for one request. Ranks are 1-based. */
export interface Ranking {
  /** Absent if no term of the request matches the skill. */
  rank?: number;
  competingSkills: (NamedSkill & { rank: number })[];
}

export interface Rankings {
  /** The number of model-invocable skills, including this one. */
  skillCount: number;
  /** The skill is disabled, and was ranked as if enabled. */
  isDisabled: boolean;
  rows: (Query & Ranking)[];
}

/**
 * One run of one request: the top-level skills that were loaded (`took`), or the error. With `by: 'ranker'`,
 * the model is small and had no choice: the ranker loaded the skill, or matched none.
 */
export type TriggerAttempt =
  | { took: NamedSkill[]; hit: boolean; by?: 'ranker'; error?: undefined }
  | { error: Message };

export interface TriggerRow extends Query {
  attempts: TriggerAttempt[];
}

export interface TriggerResult extends ScoredResult {
  /** The description that was tested. */
  description: string;
  runs: number;
  /** The number of other skills that the model could load. Absent from results that version 0.1.0 stored. */
  competingSkillCount?: number;
  rows: TriggerRow[];
}

export type Verdict = 'pass' | 'fail' | 'error';

/** A request triggers if at least half of its runs load the skill. A run that failed is in neither count. */
export function summarizeAttempts({ shouldTrigger, attempts }: TriggerRow) {
  const completedAttempts = attempts.filter((attempt) => attempt.error === undefined);
  const errors = attempts.flatMap(({ error }) => error ?? []);
  const hitCount = completedAttempts.filter(({ hit }) => hit).length;
  const isTriggered = hitCount * 2 >= completedAttempts.length;
  const isInconclusive = errors.length > 0 || completedAttempts.length === 0;
  const verdict: Verdict = isInconclusive ? 'error' : isTriggered === shouldTrigger ? 'pass' : 'fail';
  const loadedSkills = completedAttempts.flatMap<NamedSkill | undefined>(({ took }) =>
    took.length > 0 ? took : [undefined],
  );
  /** The most frequent first. With no `skill`, the model loaded none. */
  const loadCounts = [...Map.groupBy(loadedSkills, (skill) => skill?.id).values()]
    .map((group) => ({ skill: group[0], count: group.length }))
    .toSorted((a, b) => b.count - a.count);
  const rankerCount = completedAttempts.filter(({ by }) => by === 'ranker').length;
  return { verdict, rankerCount, hitCount, completedCount: completedAttempts.length, errors, loadCounts };
}

export function scoreRows(rows: TriggerRow[]): Score {
  const countRows = (verdict: Verdict) =>
    rows.filter((row) => summarizeAttempts(row).verdict === verdict).length;
  return { passed: countRows('pass'), failed: countRows('fail'), errors: countRows('error') };
}

/** Returns, for each of `queries`, its recorded attempts with its current expectation, or `undefined` if it has none. */
export function matchRows(queries: Query[], recordedRows: TriggerRow[]): (TriggerRow | undefined)[] {
  const rowsByQuery = Map.groupBy(recordedRows, ({ query }) => query);
  return queries.map((test) => {
    const row = rowsByQuery.get(test.query)?.shift();
    return row && { ...row, ...test };
  });
}

/** The number of requests that pass with the current description, and with the proposed one. */
export interface ScoreChange {
  before: number;
  after: number;
  /** Excludes the requests that had an error under either description. */
  total: number;
  errors: number;
}

export interface Suggestion {
  description: string;
  /** The change to `SKILL.md`, as unified diff hunks. */
  diff: string;
  /** The number of requests that were shown to the proposing model. */
  exampleCount: number;
  heldOutChange: ScoreChange;
  competingSkills: (NamedSkill & ScoreChange)[];
  /** If true, the scores cover only the requests that had finished. */
  cancelled: boolean;
  /** The error that ended the scoring early. */
  fatalError?: Message;
  /** Competing skills whose own tests can't be read. */
  skippedSkills: (NamedSkill & { error: Message })[];
}
