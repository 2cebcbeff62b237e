import { Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Job } from '../../../shared/domain/evals.ts';
import { sendRequest } from '../../ipc/client.ts';
import { startJob, useJob } from '../../state/evals.ts';
import { Button } from '../../ui/Button.tsx';
import styles from './tests-tab.module.css';

interface JobBarProps extends Pick<Job, 'workspaceId' | 'id' | 'kind'> {
  /** The label of the start button. */
  label: string;
  /** The job's model call count, or a formatted estimate. 0 disables the start button. */
  callEstimate: number | string;
  /** Settles when the job ends. A rejection is shown as a toast. */
  onStart: () => Promise<unknown>;
  /** Options, shown beside the button. */
  children?: ReactNode;
}

/** Shows a job's start button and estimated cost or, while it runs, its progress and Cancel. */
export function JobBar({ workspaceId, id, kind, label, callEstimate, onStart, children }: JobBarProps) {
  const { t } = useTranslation();
  const job = useJob(workspaceId, id);

  const runningJob = job?.kind === kind ? job : undefined;
  const toggleJob = () =>
    runningJob ? sendRequest('evals.cancel', { workspaceId, id }) : startJob({ workspaceId, id }, onStart);

  // One element is both the start button and Cancel, so it keeps the focus when the job starts and ends.
  return (
    <div className={`row ${styles.jobBar}`}>
      {runningJob && <JobProgress job={runningJob} />}
      <Button
        icon={runningJob ? undefined : Play}
        disabled={!runningJob && (job !== undefined || callEstimate === 0)}
        onClick={toggleJob}
      >
        {runningJob ? t('common.cancel') : label}
      </Button>
      {!runningJob && (
        <>
          {children}
          <span className="grow muted small">
            {typeof callEstimate === 'string' ? callEstimate : t('evals.calls', { count: callEstimate })}
          </span>
        </>
      )}
    </div>
  );
}

function JobProgress({ job: { done, total } }: { job: Job }) {
  const { t } = useTranslation();
  return (
    <>
      <progress className="grow" aria-label={t('evals.progressLabel')} value={done} max={total} />
      <span className="metric">{t('evals.progress', { done, total })}</span>
    </>
  );
}
