import type { Database } from 'better-sqlite3';
import {
  isComplete,
  type EvalKind,
  type ScoredResult,
  type StoredResult,
} from '../../shared/domain/evals.ts';
import { prepareSkillKeys, buildKeyLookup } from './skill-keys.ts';

type ResultRow = Omit<StoredResult, 'result'> & { result: string };

/**
 * Per skill and kind. Complete and incomplete runs are counted separately, so failed runs evict no complete
 * one.
 */
const MAX_RESULTS = 100;

export function createEvalResultQueries(db: Database) {
  const { ensureKey } = prepareSkillKeys(db);
  const insert = db.prepare(
    'INSERT INTO eval_results (skill_key, digest, kind, model, at, result) VALUES (?, ?, ?, ?, ?, ?)',
  );
  const deleteById = db.prepare<[number]>('DELETE FROM eval_results WHERE id = ?');
  const selectLatest = db.prepare<[string, EvalKind, number], ResultRow>(`
    SELECT id, digest, kind, model, at, result FROM eval_results
    WHERE skill_key = ${buildKeyLookup('?')} AND kind = ? AND id <= ? ORDER BY id DESC`);
  const selectScores = db.prepare<[string], ResultRow>(`
    SELECT id, digest, kind, model, at, json_patch('{}', json_object(
      'score', result -> 'score', 'baseline', result -> 'baseline', 'cancelled', result -> 'cancelled',
      'inputDigests', result -> 'inputDigests')) AS result
    FROM eval_results WHERE skill_key = ${buildKeyLookup('?')} ORDER BY id`);

  const parseRow = <Result extends ScoredResult>(row: ResultRow): StoredResult<Result> => ({
    ...row,
    result: JSON.parse(row.result) as Result,
  });

  return {
    add<Result extends ScoredResult>(directory: string, entry: Omit<StoredResult<Result>, 'id'>): void {
      const { digest, kind, model, at, result } = entry;
      insert.run(ensureKey(directory), digest, kind, model, at, JSON.stringify(result));
      const comparableResults = selectScores
        .all(directory)
        .map(parseRow)
        .filter(
          (storedResult) =>
            storedResult.kind === kind && isComplete(storedResult.result) === isComplete(result),
        );
      for (const { id } of comparableResults.slice(0, -MAX_RESULTS)) deleteById.run(id);
    },
    /** Returns the newest result whose id is at most `maxId`. */
    getLatest<Result extends ScoredResult>(
      directory: string,
      kind: EvalKind,
      maxId = Number.MAX_SAFE_INTEGER,
    ): StoredResult<Result> | undefined {
      const row = selectLatest.get(directory, kind, maxId);
      return row && parseRow(row);
    },
    /** Lists the results of both kinds, oldest first, with only their scores. */
    listScores: (directory: string): StoredResult[] => selectScores.all(directory).map(parseRow),
  };
}
