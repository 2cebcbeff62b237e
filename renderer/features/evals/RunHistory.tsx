import { useCallback, useMemo, useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import {
  isComplete,
  getPassRate,
  type EvalKind,
  type OpenedResult,
  type ScoredResult,
  type StoredResult,
  type Score,
} from '../../../shared/domain/evals.ts';
import type { Input } from '../../../shared/ipc/contract.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useJob } from '../../state/evals.ts';
import { formatDateTime } from '../../state/history.ts';
import { useSkills } from '../../state/library.ts';
import { Button } from '../../ui/Button.tsx';
import { Notice } from '../../ui/Feedback.tsx';
import { Select } from '../../ui/Field.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import type { SkillTabProps } from '../../widgets/skill-props.ts';
import styles from './tests-tab.module.css';

interface RunHistory<Result extends ScoredResult = ScoredResult> {
  /** Oldest first, with only their scores. */
  runs: StoredResult[];
  selectedRun?: OpenedResult<Result>;
  selectRun: (runId: number) => void;
}

/** Loads a skill's stored runs of one `kind`. The latest is selected until the user selects another or starts a job. */
export function useRunHistory<Result extends ScoredResult>(
  kind: EvalKind,
  workspaceId: number,
  document: SkillTabProps['document'],
  loadResult: (selection: Input<'triggers.result'>) => Promise<OpenedResult<Result> | undefined>,
): RunHistory<Result> {
  const id = document.topLevelId;
  const skills = useSkills();
  const isRunning = useJob(workspaceId, id)?.kind === kind;
  const [selection, setSelection] = useState<{ id: string; runId: number }>();
  if (selection && (isRunning || selection.id !== id)) setSelection(undefined);
  const runId = selection?.runId;

  const loadRuns = useCallback(async () => {
    const [scores, selectedRun] = await Promise.all([
      sendRequest('evals.scores', { workspaceId, id }),
      loadResult({ workspaceId, id, runId }),
    ]);
    return { runs: scores.filter((run) => run.kind === kind), selectedRun };
  }, [kind, workspaceId, id, runId, loadResult]);
  // A change to this skill or to another one may make the result out of date.
  const revision = useMemo(() => ({ document, skills, isRunning }), [document, skills, isRunning]);
  const { runs = [], selectedRun } = useAsyncValue(loadRuns, revision).value ?? {};
  return { runs, selectedRun, selectRun: (selectedId) => setSelection({ id, runId: selectedId }) };
}

/**
 * Shows the selected run's label, a selector for the other runs, and why the run is incomplete. `children`
 * precede the label.
 */
export function RunHeader({ history, children }: { history: RunHistory; children?: ReactNode }) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const { runs, selectedRun, selectRun } = history;
  if (!selectedRun) return null;

  function formatRun({ model, at, result }: StoredResult): string {
    const status = !isComplete(result) && t(result.cancelled ? 'evals.runCancelled' : 'evals.runIncomplete');
    return [formatDateTime(at), model, status].filter(Boolean).join(' · ');
  }

  const { cancelled: isCancelled, fatalError, score, baseline } = selectedRun.result;
  const completeRun = runs.findLast(({ result }) => isComplete(result));
  const hasErrors = score.errors + (baseline?.errors ?? 0) > 0;
  const problem = fatalError
    ? t('evals.fatalError', { reason: formatMessage(fatalError) })
    : isCancelled
      ? t('evals.cancelled')
      : hasErrors && t('evals.hasErrors');
  return (
    <>
      <div className="row">
        {children}
        {runs.length > 1 ? (
          <Select
            className={`input ${styles.runPicker}`}
            aria-label={t('evals.runPicker')}
            value={String(selectedRun.id)}
            options={runs
              .map((run, index) => ({ value: String(run.id), label: `#${index + 1} · ${formatRun(run)}` }))
              .toReversed()}
            onChange={(value) => selectRun(Number(value))}
          />
        ) : (
          <span className="truncate muted small">{formatRun(selectedRun)}</span>
        )}
      </div>
      {problem && (
        <Notice
          variant={isCancelled ? 'info' : 'warning'}
          action={
            completeRun && (
              <Button onClick={() => selectRun(completeRun.id)}>{t('evals.openComplete')}</Button>
            )
          }
        >
          {problem}
        </Notice>
      )}
    </>
  );
}

export function ScoreText({ score }: { score: Score }) {
  const { t } = useTranslation();
  const { passed, failed, errors } = score;
  const rate = getPassRate(score);
  const parts = [
    rate !== undefined &&
      t('evals.passRate', {
        percent: Math.round(rate * 100),
        passedCount: passed,
        gradedCount: passed + failed,
      }),
    errors > 0 && t('evals.errors', { count: errors }),
  ];
  return parts.filter(Boolean).join(' · ') || t('evals.ungraded');
}
