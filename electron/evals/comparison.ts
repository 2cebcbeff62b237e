import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { ToolAction } from '../../shared/domain/approvals.ts';
import {
  getSideTotals,
  SIDES,
  type ComparisonAttempt,
  type ComparisonCase,
  type ComparedCase,
  type Comparison,
} from '../../shared/domain/comparison.ts';
import { AppError, serializeError } from '../../shared/domain/errors.ts';
import type { OpenedResult } from '../../shared/domain/evals.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import type { ApprovalHandler } from '../agent/approvals/approval-handler.ts';
import { startRun } from '../agent/start-run.ts';
import type { Authoring } from '../library/authoring.ts';
import { writeSkillDirectory, type SkillFiles } from '../library/skill-files.ts';
import type { Model } from '../providers/model.ts';
import { readCaseInputs, readCases } from './cases.ts';
import { createComparisonSides, type SideSetup } from './comparison-sides.ts';
import { gradeOutput } from './grader.ts';
import { findOutdatedReason, hashCases, hashCompetingSkills } from './input-digests.ts';
import { storeResult } from './jobs.ts';
import { collectOutputFiles, withTempDirectory, type RunDirectories } from './output-files.ts';
import { findFatalError, startRunTimeout } from './stop-conditions.ts';

const RUN_TIMEOUT_MS = 30 * 60_000;

interface ComparisonOptions {
  model: Model;
  rankerLoads?: boolean;
  /** Applies to the agent's run on one side of one case, and separately to its grading. */
  timeoutMs?: number;
  /** Called for every action except writes. Those, like a confined command's, stay in the temporary directory. */
  approvalHandler: ApprovalHandler;
  signal: AbortSignal;
  /** Called after each run. There is one run for each case and side. */
  onProgress: (completedCount: number) => void;
}

/**
 * Runs each case with and without the skill, sequentially so that durations are comparable, and stores the result.
 * After an abort or a fatal error, the result contains only the completed runs.
 */
export async function runComparison(
  authoring: Authoring,
  id: string,
  cases: ComparisonCase[],
  options: ComparisonOptions,
): Promise<Comparison> {
  const { skills, store, history, locateId } = authoring;
  const { model, signal, onProgress } = options;
  const { directory, topLevelId } = locateId(id);
  const digest = await history.getTestedDigest(directory);
  const sides = await createComparisonSides(skills, topLevelId, directory);
  const plannedCases = planCases(directory, cases);
  const comparedCases: ComparedCase[] = [];
  let fatalError: Message | undefined;
  let completedCount = 0;

  for (const { testCase, inputs } of plannedCases) {
    const entry: ComparedCase = { ...testCase };
    for (const side of SIDES) {
      if (signal.aborted || fatalError) break;
      const attempt = await runAttempt(authoring, testCase, inputs, sides[side], options);
      if (!attempt) break;
      entry[side] = attempt;
      fatalError = findFatalError([attempt]);
      onProgress(++completedCount);
    }
    if (entry.with) comparedCases.push(entry);
  }

  const result: Comparison = {
    gradedBy: 'model',
    score: getSideTotals(comparedCases, 'with').score,
    baseline: getSideTotals(comparedCases, 'without').score,
    ...(fatalError ? { fatalError } : completedCount < cases.length * SIDES.length && { cancelled: true }),
    caseCount: cases.length,
    inputDigests: {
      tests: hashCases(plannedCases),
      competingSkills: hashCompetingSkills(sides.competingSkills),
    },
    cases: comparedCases,
  };
  if (completedCount > 0)
    await storeResult(store, directory, { digest, kind: 'comparison', model: model.id, result });
  return result;
}

/** Returns the stored run with the id `runId`, by default the latest, and why it is out of date if it is. */
export async function openComparison(
  { skills, store, history, locateId }: Authoring,
  id: string,
  runId?: number,
): Promise<OpenedResult<Comparison> | undefined> {
  const { directory: skillDirectory, topLevelId } = locateId(id);
  const storedResult = store.evalResults.getLatest<Comparison>(skillDirectory, 'comparison', runId);
  if (!storedResult) return undefined;
  const outdatedReason = await findOutdatedReason(
    storedResult,
    await history.getTestedDigest(skillDirectory),
    async () => ({
      tests: tryHashCases(skillDirectory),
      competingSkills: hashCompetingSkills(
        (await createComparisonSides(skills, topLevelId, skillDirectory)).competingSkills,
      ),
    }),
  );
  return { ...storedResult, outdated: outdatedReason };
}

function planCases(skillDirectory: string, cases: ComparisonCase[]) {
  return cases.map((testCase) => ({ testCase, inputs: readCaseInputs(skillDirectory, testCase) }));
}

/** Returns `undefined` if the cases no longer load, which also means that they have changed. */
function tryHashCases(skillDirectory: string): string | undefined {
  try {
    return hashCases(planCases(skillDirectory, readCases(skillDirectory)));
  } catch (error) {
    if (error instanceof AppError) return undefined;
    throw error;
  }
}

/** Runs and grades one side of `testCase`. Returns `undefined` if `options.signal` aborts. */
async function runAttempt(
  authoring: Authoring,
  testCase: ComparisonCase,
  inputs: SkillFiles,
  setUpSide: SideSetup,
  options: ComparisonOptions,
) {
  const { model, signal, timeoutMs = RUN_TIMEOUT_MS } = options;
  const attempt: ComparisonAttempt = { output: '', files: [], tokens: 0, ms: 0, refused: 0, grades: [] };
  try {
    await withTempDirectory(async (tempDirectory) => {
      const workspace = join(tempDirectory, 'work');
      const chatDirectory = join(tempDirectory, 'chat');
      writeSkillDirectory(workspace, inputs);
      await mkdir(chatDirectory);
      const setup = await setUpSide(tempDirectory, testCase.prompt);
      Object.assign(
        attempt,
        await runCasePrompt(
          authoring,
          formatCaseMessage(testCase),
          { ...setup, workspace, chatDirectory },
          options,
        ),
      );
      Object.assign(attempt, collectOutputFiles({ workspace, chatDirectory }, inputs));
    });
    signal.throwIfAborted();
    if (attempt.error) return attempt;
    const timeout = startRunTimeout(timeoutMs);
    attempt.grades = await gradeOutput(model, testCase, attempt, AbortSignal.any([signal, timeout.signal]))
      .catch((error: unknown) => {
        timeout.signal.throwIfAborted();
        throw error;
      })
      .finally(() => timeout.stop());
  } catch (error) {
    if (signal.aborted) return undefined;
    attempt.error = serializeError(error);
  }
  return attempt;
}

function formatCaseMessage({ prompt, files }: ComparisonCase): string {
  return files.length > 0 ? `${prompt}\n\nInput files, in the workspace: ${JSON.stringify(files)}` : prompt;
}

/** A case's workspace is temporary, so a confined command needs no permission to write it. */
function omitWorkspaceWrite(action: ToolAction): ToolAction {
  if (action.kind !== 'shell' || !action.confinement) return action;
  return { ...action, confinement: { ...action.confinement, writesWorkspace: false } };
}

async function runCasePrompt(
  authoring: Authoring,
  message: string,
  { skills, initialCalls, workspace, chatDirectory }: Awaited<ReturnType<SideSetup>> & RunDirectories,
  { model, approvalHandler, signal, rankerLoads, timeoutMs = RUN_TIMEOUT_MS }: ComparisonOptions,
) {
  const run: Omit<ComparisonAttempt, 'files' | 'grades'> = { output: '', tokens: 0, ms: 0, refused: 0 };
  // Load a local model before timing starts, or the load time would be added to the first run only.
  await model.load?.(signal);
  const timeout = startRunTimeout(timeoutMs);

  const events = startRun(authoring, {
    skills,
    workingDirectory: workspace,
    chatDirectory,
    model,
    request: { message, initialCalls },
    rankerLoads,
    signal: AbortSignal.any([signal, timeout.signal]),
    async approvalHandler(action, call) {
      if (action.kind === 'write') return undefined;
      try {
        const extraAccess = await timeout.pauseDuring(approvalHandler(omitWorkspaceWrite(action), call));
        return extraAccess ?? 'write-workspace';
      } catch (error) {
        run.refused++;
        throw error;
      }
    },
  });
  for await (const event of events) {
    if ('usage' in event) run.tokens += event.usage.inputTokens + event.usage.outputTokens;
    if (event.agent) continue;
    if (event.type === 'text') run.output += event.text;
    if (event.type === 'step-end') run.output = `${run.output.trimEnd()}\n\n`;
    if (event.type === 'run-end' && event.error) run.error = event.error;
    if (event.type === 'run-end' && event.outcome === 'step-limit') run.stepLimit = true;
    if (event.type === 'run-end' && event.outcome === 'stopped') run.error = timeout.error;
  }
  return { ...run, output: run.output.trim(), ms: timeout.stop() };
}
