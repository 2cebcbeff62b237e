import type { OpenedResult, StoredResult } from '../../shared/domain/evals.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { scoreRows, type Query, type TriggerResult, type TriggerRow } from '../../shared/domain/triggers.ts';
import type { Authoring } from '../library/authoring.ts';
import { getEnabledInstructions } from '../agent/workspace-instructions.ts';
import { computeDigest } from '../platform/file-system.ts';
import { createTestLibrary, type TestLibrary } from './test-library.ts';
import { runTriggerAttempt, type AttemptOptions } from './trigger-attempt.ts';
import { findFatalError } from './stop-conditions.ts';
import { findOutdatedReason, hashQueries, hashCompetingSkills } from './input-digests.ts';
import { storeResult, type JobControl } from './jobs.ts';
import { readQueries } from './queries.ts';

export interface TriggerOptions
  extends Pick<JobControl, 'signal' | 'update'>, Pick<AttemptOptions, 'model' | 'rankerLoads' | 'timeoutMs'> {
  /** The number of attempts per query. */
  runs: number;
}

/**
 * Runs a skill's trigger tests and stores the result. After a cancellation or a fatal error, the result contains
 * only the completed runs.
 */
export async function runTriggerTests(
  authoring: Authoring,
  id: string,
  options: TriggerOptions,
): Promise<TriggerResult> {
  const { model, runs, signal, update } = options;
  const { queries } = readQueries(authoring, id);
  const library = await createTestLibrary(authoring.skills, id);
  const skill = library.testedSkill;
  const digest = await authoring.history.getTestedDigest(skill.directory);
  const onRun = createProgressCounter(update, queries.length * runs);
  const inputDigests = { tests: hashQueries(queries), ...hashEnvironment(authoring, library) };

  const rows: TriggerRow[] = [];
  let fatalError: Message | undefined;
  for (const test of queries) {
    const row = await runQuery({ ...options, authoring, library, skill }, test, runs, onRun);
    if (row.attempts.length > 0) rows.push(row);
    fatalError = findFatalError(row.attempts);
    if (fatalError) break;
  }
  const result: TriggerResult = {
    description: skill.metadata.description,
    runs,
    competingSkillCount: library.competingSkills.length,
    rows,
    score: scoreRows(rows),
    ...(signal.aborted && { cancelled: true }),
    ...(fatalError && { fatalError }),
    inputDigests,
  };
  if (rows.length > 0)
    await storeResult(authoring.store, skill.directory, { digest, kind: 'trigger', model: model.id, result });
  return result;
}

export function getLatestTriggerResult(
  { store, locateId }: Authoring,
  id: string,
): StoredResult<TriggerResult> | undefined {
  return store.evalResults.getLatest<TriggerResult>(locateId(id).directory, 'trigger');
}

/**
 * Returns the stored run with the id `runId`, by default the latest, and why it is out of date if it is. A change
 * to the requests does not outdate it: `matchRows` applies it to the recorded attempts.
 */
export async function openTriggerResult(
  authoring: Authoring,
  id: string,
  runId?: number,
): Promise<OpenedResult<TriggerResult> | undefined> {
  const { store, history, skills, locateId } = authoring;
  const skillDirectory = locateId(id).directory;
  const storedResult = store.evalResults.getLatest<TriggerResult>(skillDirectory, 'trigger', runId);
  if (!storedResult) return undefined;
  const outdatedReason = await findOutdatedReason(
    storedResult,
    await history.getTestedDigest(skillDirectory),
    async () => hashEnvironment(authoring, await createTestLibrary(skills, id)),
  );
  return { ...storedResult, outdated: outdatedReason };
}

function hashEnvironment({ store, workspace }: Authoring, { competingSkills }: TestLibrary) {
  const instructions = getEnabledInstructions(store, workspace)?.text;
  return {
    competingSkills: hashCompetingSkills(competingSkills),
    instructions: instructions && computeDigest(instructions),
  };
}

/** Runs the attempts sequentially, so that each repetition hits the provider's prompt cache. */
export async function runQuery(
  options: AttemptOptions,
  test: Query,
  runs: number,
  onRun: () => void,
): Promise<TriggerRow> {
  const attempts: TriggerRow['attempts'] = [];
  while (attempts.length < runs && !options.signal.aborted && !findFatalError(attempts)) {
    const attempt = await runTriggerAttempt(options, test.query);
    if (!attempt) break;
    attempts.push(attempt);
    onRun();
  }
  return { ...test, attempts };
}

/** Reports `total` through `update`, and returns a function that increments the completed count. */
export function createProgressCounter(update: JobControl['update'], total: number): () => void {
  let completedCount = 0;
  update({ done: completedCount, total });
  return () => update({ done: ++completedCount, total });
}
