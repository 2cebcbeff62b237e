import { LoaderCircle } from 'lucide-react';
import { useEffect, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Activity } from '../../../shared/domain/chat.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import type { RowOf } from './transcript-rows.ts';
import styles from './chat.module.css';

const COUNTDOWN_INTERVAL_MS = 250;

/** The spinner under a running reply, with the progress of a request that produces no text yet. */
export function ActivityIndicator({ activity }: { activity?: Activity }) {
  const { t } = useTranslation();
  return (
    <div className={`${styles.activityIndicator} small`}>
      <LoaderCircle className="spin" role="img" aria-label={t('chat.working')} />
      {activity?.kind === 'reading-prompt' && (
        <span>{t('chat.readingPrompt', { fraction: activity.evaluatedTokens / activity.totalTokens })}</span>
      )}
      {activity?.kind === 'writing-call' && (
        <span>{t('chat.writingCall', { tool: activity.tool, characterCount: activity.characterCount })}</span>
      )}
      {activity?.kind === 'waiting' && <TimeoutCountdown {...activity} />}
    </div>
  );
}

function useSecondsUntil(time: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), COUNTDOWN_INTERVAL_MS);
    return () => clearInterval(timer);
  }, []);
  return Math.max(0, Math.ceil((time - now) / 1000));
}

function TimeoutCountdown({ server, timeoutAt }: Extract<Activity, { kind: 'waiting' }>) {
  const { t } = useTranslation();
  const seconds = useSecondsUntil(timeoutAt);
  const time = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
  return <span>{t('chat.waitingForServer', { server, time })}</span>;
}

/** The automatic retries of one request. While `isPending`, it counts down to the latest. */
export function RetryRow({
  row: { retryAt, error, count },
  isPending,
}: {
  row: RowOf<'retry'>;
  isPending: boolean;
}) {
  const { t } = useTranslation();
  const message = useMessageFormatter()(error);
  return (
    <p
      className={`${styles.annotation} ${styles.retry} muted small ${isPending ? '' : 'truncate'}`}
      title={message}
    >
      <strong>
        {isPending ? <RetryCountdown key={retryAt} retryAt={retryAt} /> : t('chat.retried', { count })}
      </strong>{' '}
      {message}
    </p>
  );
}

function RetryCountdown({ retryAt }: { retryAt: number }) {
  const { t } = useTranslation();
  const seconds = useSecondsUntil(retryAt);
  return seconds > 0 ? t('chat.retryingIn', { seconds }) : t('chat.retrying');
}
