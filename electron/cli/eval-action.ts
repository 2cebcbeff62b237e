import { getMinCallCount } from '../../shared/domain/comparison.ts';
import { AppError } from '../../shared/domain/errors.ts';
import type { EvalKind } from '../../shared/domain/evals.ts';
import { formatMessage } from '../../shared/i18n/messages.ts';
import { DEFAULT_RUNS, MAX_CALLS_PER_RUN, summarizeAttempts } from '../../shared/domain/triggers.ts';
import {
  createUnattendedApprovalHandler,
  type AllowedActionKind,
} from '../agent/approvals/approval-handler.ts';
import { createJobs } from '../evals/jobs.ts';
import { rankQueries } from '../evals/test-library.ts';
import { planTests, runTests } from '../services/test-runs.ts';
import { formatComparison, formatRankings, formatTriggerResult } from './eval-report.ts';
import { logRetries, withModel, type ModelOptions } from './model-options.ts';
import { EXIT_CODES, logMessage, renameJsonKeys } from './output.ts';
import { warnIfSandboxUnavailable } from './run-command.ts';
import { disposeOnInterrupt, type CommandContext } from './context.ts';

export interface EvalOptions extends Partial<ModelOptions> {
  runs?: number;
  only?: EvalKind;
  allow?: AllowedActionKind[];
}

export async function runEval(context: CommandContext, inputId: string, options: EvalOptions) {
  const { workbench, authoring, skills, printResult } = context;
  const { model: modelName, only, runs = DEFAULT_RUNS, rankerLoads, allow = [] } = options;
  const { id: requestedId, topLevelId: id } = authoring.locateId(inputId);
  if (requestedId !== id) logMessage(`Tests belong to the top-level skill, so this tests ${id}.`);
  const plan = planTests(context, id, only);
  const { queries, cases } = plan;

  if (modelName === undefined) {
    if (queries.length === 0) throw new AppError('eval-needs-model', { id });
    const ranking = await rankQueries(skills, id, queries);
    logMessage('No test was run. Add --model to see what a model does.');
    const rows = ranking.rows.map((row) => renameJsonKeys(row, { competingSkills: 'rivals' }));
    const jsonRanking = renameJsonKeys({ ...ranking, rows }, { skillCount: 'among', isDisabled: 'off' });
    return printResult({ id, ranking: jsonRanking }, () => formatRankings(ranking));
  }

  // These are warnings, not usage errors: they depend on the skill's files, and must not fail a loop over
  // many skills.
  if (options.runs !== undefined && queries.length === 0)
    logMessage(`--runs has no effect: ${id} has no trigger tests, and a case runs once on each side.`);
  if (allow.length > 0 && cases.length === 0)
    logMessage(`--allow has no effect: ${id} has no with-and-without cases.`);
  if (cases.length > 0) await warnIfSandboxUnavailable(allow);

  const callCount = queries.length * runs;
  if (callCount > 0)
    logMessage(
      `Trigger tests: ${callCount} model ${callCount === 1 ? 'call' : 'calls'}, and up to ${callCount * MAX_CALLS_PER_RUN} if the model searches or reads first.`,
    );
  if (cases.length > 0)
    logMessage(
      `With and without: ${getMinCallCount(cases)} model calls, and one more each time the agent uses tools.`,
    );

  const jobs = createJobs({
    approvals: workbench.approvals,
    mutations: workbench,
    onInterrupt: (reason) => logMessage(formatMessage(reason)),
  });
  const outcome = await withModel({ ...options, model: modelName }, (model) => {
    disposeOnInterrupt(context);
    return runTests(jobs, context, plan, {
      model: logRetries(model),
      rankerLoads,
      runs,
      approvalHandler: createUnattendedApprovalHandler(allow),
      onProgress({ kind, done, total }) {
        const label = kind === 'trigger' ? 'Trigger tests' : 'With and without';
        if (done > 0) logMessage(`${label}: ${done} of ${total} runs done`);
      },
    });
  });

  const { trigger, comparison, passed, hasVerdict, wasStopped, fatalError } = outcome;
  const rows = trigger?.rows.map((row) => ({ ...row, verdict: summarizeAttempts(row).verdict }));
  printResult({ id, model: modelName, passed, trigger: trigger && { ...trigger, rows }, comparison }, () => [
    ...(trigger ? formatTriggerResult(trigger, queries.length) : []),
    ...(trigger && comparison ? [''] : []),
    ...(comparison ? formatComparison(comparison) : []),
  ]);
  if (wasStopped) logMessage('Stopped. Only the runs that had finished are counted.');
  else if (fatalError) logMessage(`error: ${formatMessage(fatalError)} No further test was run.`);
  else if (!hasVerdict) logMessage('error: No test got a verdict, so nothing was checked.');
  if (!passed) process.exitCode = EXIT_CODES.failure;
}
