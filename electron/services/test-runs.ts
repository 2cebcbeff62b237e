import { CASES_FILE, SIDES, type Comparison } from '../../shared/domain/comparison.ts';
import { AppError } from '../../shared/domain/errors.ts';
import { getPassRate, type EvalKind, type Job, type ScoredResult } from '../../shared/domain/evals.ts';
import { DEFAULT_RUNS, QUERIES_FILE, type TriggerResult } from '../../shared/domain/triggers.ts';
import type { ApprovalHandler } from '../agent/approvals/approval-handler.ts';
import { readCases } from '../evals/cases.ts';
import type { Jobs } from '../evals/jobs.ts';
import { readQueries } from '../evals/queries.ts';
import type { Model } from '../providers/model.ts';
import type { WorkspaceSession } from './workspace-session.ts';

export type TestPlan = ReturnType<typeof planTests>;

/**
 * Reads the tests of the top-level skill that contains `inputId`, so that a validation error occurs before any model
 * call. An omitted `only` selects both kinds.
 */
export function planTests({ authoring }: WorkspaceSession, inputId: string, only?: EvalKind) {
  const { topLevelId: id, directory } = authoring.locateId(inputId);
  const queries = only === 'comparison' ? [] : readQueries(authoring, id).queries;
  const cases = only === 'trigger' ? [] : readCases(directory);
  if (queries.length + cases.length === 0) {
    const files = only === 'comparison' ? CASES_FILE : `${QUERIES_FILE}, ${CASES_FILE}`;
    throw new AppError('eval-no-tests', { id, files });
  }
  return { id, queries, cases };
}

interface TestOptions {
  model: Model;
  /** The number of attempts per trigger query. */
  runs?: number;
  rankerLoads?: boolean;
  /** Defaults to asking the user. */
  approvalHandler?: ApprovalHandler;
  onProgress?: (progress: Pick<Job, 'kind' | 'done' | 'total'>) => void;
}

/** Runs the trigger tests and then the cases of `plan` as one job, and stores the results. */
export function runTests(jobs: Jobs, session: WorkspaceSession, plan: TestPlan, options: TestOptions) {
  const { authoring } = session;
  const { id, queries, cases } = plan;
  const { model, runs = DEFAULT_RUNS, rankerLoads, onProgress } = options;
  const totals = { trigger: queries.length * runs, comparison: cases.length * SIDES.length };
  const firstKind = queries.length > 0 ? 'trigger' : 'comparison';

  return jobs.run(session, { id, kind: firstKind, total: totals[firstKind] }, async (control) => {
    const { signal } = control;
    function reportProgress(kind: EvalKind, done = 0): void {
      const progress = { kind, done, total: totals[kind] };
      control.update(progress);
      onProgress?.(progress);
    }

    // The agent is imported on demand, because `eval` without a model only plans.
    let trigger: TriggerResult | undefined;
    if (queries.length > 0) {
      const { runTriggerTests } = await import('../evals/triggers.ts');
      trigger = await runTriggerTests(authoring, id, {
        model,
        rankerLoads,
        runs,
        signal,
        update: ({ done }) => reportProgress('trigger', done),
      });
    }
    let comparison: Comparison | undefined;
    if (cases.length > 0 && !signal.aborted && !trigger?.fatalError) {
      const { runComparison } = await import('../evals/comparison.ts');
      comparison = await runComparison(authoring, id, cases, {
        model,
        rankerLoads,
        signal,
        approvalHandler: options.approvalHandler ?? control.approvalHandler,
        onProgress: (done) => reportProgress('comparison', done),
      });
    }

    const results = [trigger, comparison].filter((result) => result !== undefined);
    const hasVerdict = results.some(({ score }) => getPassRate(score) !== undefined);
    return {
      trigger,
      comparison,
      hasVerdict,
      wasStopped: signal.aborted,
      fatalError: trigger?.fatalError ?? comparison?.fatalError,
      passed: !signal.aborted && hasVerdict && !results.some(hasFailure),
    };
  });
}

/** An expectation that fails only without the skill doesn't count, but an error on that side does. */
function hasFailure({ score, baseline }: ScoredResult): boolean {
  return score.failed + score.errors + (baseline?.errors ?? 0) > 0;
}
