import type { ToolAction } from './approvals.ts';
import type { Message } from '../i18n/messages.ts';

export const EVAL_KINDS = ['trigger', 'comparison'] as const;

export type EvalKind = (typeof EVAL_KINDS)[number];

/** An error is neither a pass nor a fail. */
export interface Score {
  passed: number;
  failed: number;
  errors: number;
}

/** The fields common to every kind of result, which the chart displays. */
export interface ScoredResult {
  score: Score;
  /** The score of the same tests without the skill. */
  baseline?: Score;
  /** The run was cancelled, so the result covers only the tests that had finished. */
  cancelled?: boolean;
  /** The error that ended the run early, because every later model call would have repeated it. */
  fatalError?: Message;
  /** Absent from results that version 0.1.0 stored. */
  inputDigests?: InputDigests;
}

/** Digests of a run's inputs other than the skill and the model. */
export interface InputDigests {
  /** The trigger requests, or the cases with their input files. */
  tests: string;
  /** The other skills that the model could load. */
  competingSkills: string;
  /** The workspace's `AGENTS.md`, if it was sent. */
  instructions?: string;
}

/** The input that changed after a run. `unrecorded`: the result has no `inputDigests` to compare. */
export type OutdatedReason = 'skill' | keyof InputDigests | 'unrecorded';

export interface StoredResult<Result extends ScoredResult = ScoredResult> {
  id: number;
  /** The digest of the skill without its `evals/`, so that adding a test does not change it. */
  digest: string;
  kind: EvalKind;
  model: string;
  at: number;
  result: Result;
}

export interface OpenedResult<Result extends ScoredResult> extends StoredResult<Result> {
  outdated?: OutdatedReason;
}

/** A running job that calls a model for one skill. */
export interface Job {
  workspaceId: number;
  id: string;
  kind: EvalKind | 'suggestion';
  done: number;
  total: number;
  /** The pending approval request. */
  approval?: { callId: string; action: ToolAction };
}

/** Returns `undefined` if no test has a verdict. */
export function getPassRate({ passed, failed }: Score): number | undefined {
  return passed + failed > 0 ? passed / (passed + failed) : undefined;
}

/** Whether the run finished with no error and at least one verdict. Only such a run can pass, or be charted. */
export function isComplete({ score, baseline, cancelled }: ScoredResult): boolean {
  return !cancelled && score.errors + (baseline?.errors ?? 0) === 0 && getPassRate(score) !== undefined;
}
