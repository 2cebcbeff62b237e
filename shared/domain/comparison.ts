import type { Score, ScoredResult } from './evals.ts';
import type { Message } from '../i18n/messages.ts';

export const CASES_FILE = 'evals/evals.json';
export const SIDES = ['with', 'without'] as const;

export type ComparisonSide = (typeof SIDES)[number];

export interface ComparisonCase {
  id: string;
  prompt: string;
  expectedOutput: string;
  /** The input paths, verbatim from `CASES_FILE`, with `/` separators. */
  files: string[];
  expectations: string[];
}

/** A file that a run created or changed. A binary file has no `text`. */
export interface OutputFile {
  path: string;
  size: number;
  text?: string;
  truncated?: true;
}

export interface Grade {
  passed: boolean;
  reason: string;
  quote: string;
  /** The grader's quote is neither in the output nor in a file. */
  quoteMissing?: true;
}

/** One case on one side. */
export interface ComparisonAttempt {
  output: string;
  files: OutputFile[];
  /** The number of output files omitted from `files`: past the count limit, too large or unreadable. */
  filesOmitted?: number;
  /** The agent's input and output tokens, excluding the grader's. */
  tokens: number;
  /** The duration, excluding the wait for approvals. */
  ms: number;
  /** The number of approval requests that were denied. */
  refused: number;
  stepLimit?: true;
  /** One for each expectation, unless there is an error. */
  grades: Grade[];
  /** An error of the provider or the grader. */
  error?: Message;
}

/** A side is absent if the tests were cancelled before it had finished. */
export type ComparedCase = ComparisonCase & Partial<Record<ComparisonSide, ComparisonAttempt>>;

export interface Comparison extends ScoredResult {
  gradedBy: 'model';
  baseline: Score;
  /** The cases that started. */
  cases: ComparedCase[];
  /** Includes those that never started. Absent from results that version 0.1.0 stored. */
  caseCount?: number;
}

/** The minimum number of model calls: one for each run and one for each grading. Each tool step adds another. */
export function getMinCallCount(cases: ComparisonCase[]): number {
  return SIDES.length * (cases.length + cases.filter(({ expectations }) => expectations.length > 0).length);
}

export interface ComparisonTotals {
  score: Score;
  tokens: number;
  ms: number;
}

/** Whether both sides of the case finished with no error. */
function isComparable(comparedCase: ComparedCase): boolean {
  return SIDES.every((side) => comparedCase[side] && !comparedCase[side].error);
}

/** Returns the totals of one side of one case. An error counts once for each expectation. */
export function getAttemptTotals(
  { expectations, ...attempts }: ComparedCase,
  side: ComparisonSide,
): ComparisonTotals {
  const { grades = [], tokens = 0, ms = 0, error } = attempts[side] ?? {};
  const passedCount = grades.filter((grade) => grade.passed).length;
  const errorCount = error ? Math.max(expectations.length, 1) : 0;
  return {
    score: { passed: passedCount, failed: grades.length - passedCount, errors: errorCount },
    tokens,
    ms,
  };
}

/** Sums the comparable cases, so that both sides cover the same ones. `score.errors` covers every case. */
export function getSideTotals(cases: ComparedCase[], side: ComparisonSide): ComparisonTotals {
  const totals = { score: { passed: 0, failed: 0, errors: 0 }, tokens: 0, ms: 0 };
  for (const comparedCase of cases) {
    const { score, tokens, ms } = getAttemptTotals(comparedCase, side);
    totals.score.errors += score.errors;
    if (!isComparable(comparedCase)) continue;
    totals.score.passed += score.passed;
    totals.score.failed += score.failed;
    totals.tokens += tokens;
    totals.ms += ms;
  }
  return totals;
}

/** Counts the cases that the pass rates cover, and all the planned cases. */
export function getCoverage({ cases, caseCount = cases.length }: Comparison) {
  const gradedCases = cases.filter(
    (comparedCase) => isComparable(comparedCase) && comparedCase.expectations.length > 0,
  );
  return { gradedCount: gradedCases.length, caseCount };
}
