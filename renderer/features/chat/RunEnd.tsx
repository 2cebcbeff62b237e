import { RotateCcw } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import { TURN_LIMITS } from '../../../shared/domain/chat.ts';
import type { MessageCode } from '../../../shared/i18n/messages.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { showView } from '../../state/app.ts';
import { resumeTurn, sendMessage } from '../../state/chats.ts';
import { Button, CopyButton, IconButton } from '../../ui/Button.tsx';
import { Notice } from '../../ui/Feedback.tsx';
import { restartFromMessage } from '../../widgets/RestartDialog.tsx';
import { FlagTurnMenu, ReplayVerdict } from './FlagTurn.tsx';
import type { RowOf } from './transcript-rows.ts';
import styles from './chat.module.css';

/** The errors that are corrected in the provider's settings. */
const SETTINGS_ERROR_CODES = new Set<MessageCode>([
  'key-missing',
  'key-wrong',
  'key-wrong-region',
  'key-malformed',
  'key-unreadable',
  'address-not-an-api',
]);

interface RunEndProps {
  row: RowOf<'end'>;
  isLast: boolean;
  isRewound: boolean;
}

/** Shows the outcome of a run and, in the chat's last row, the Continue and Retry actions. */
export function RunEnd({
  row: { endEvent, userEvent, reply, answer, isResumed },
  isLast,
  isRewound,
}: RunEndProps) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const { outcome, error } = endEvent;
  const retryTurn = () =>
    userEvent && restartFromMessage(userEvent.seq, () => sendMessage(userEvent.text, userEvent.seq));
  const flagMenu = userEvent && !isRewound && <FlagTurnMenu userEvent={userEvent} />;

  function describeOutcome(): string | undefined {
    if (outcome === 'done' || outcome === 'failed') return error && formatMessage(error);
    return t(`chat.${outcome}`, TURN_LIMITS);
  }

  if (isResumed) {
    return (
      <p className={`${styles.annotation} truncate muted small`} title={describeOutcome()}>
        <strong>{t('chat.resumed')}</strong> {describeOutcome()}
      </p>
    );
  }

  if (outcome === 'done' || outcome === 'stopped') {
    return (
      <>
        {userEvent && !isRewound && outcome === 'done' && <ReplayVerdict seq={userEvent.seq} />}
        <div className={styles.runFooter}>
          {reply && <CopyButton text={answer || reply} />}
          {isLast && <IconButton label={t('chat.retry')} icon={RotateCcw} onClick={retryTurn} />}
          {flagMenu}
          {outcome === 'stopped' && <span className="muted small">{describeOutcome()}</span>}
          {outcome === 'stopped' && isLast && <Button onClick={resumeTurn}>{t('chat.continue')}</Button>}
        </div>
      </>
    );
  }

  const hasFailed = outcome === 'failed';
  return (
    <div className={styles.annotation}>
      <Notice variant={hasFailed ? 'error' : 'warning'} action={(reply || !hasFailed) && flagMenu}>
        {describeOutcome()}
        {isLast && (
          <div className={`row ${styles.runActions}`}>
            <Button variant="primary" title={t('chat.continueHint')} onClick={resumeTurn}>
              {t('chat.continue')}
            </Button>
            {error && SETTINGS_ERROR_CODES.has(error.code) && (
              <Button onClick={() => showView('settings')}>{t('chat.openSettings')}</Button>
            )}
            <Button title={t('chat.retryHint')} onClick={retryTurn}>
              {t('chat.retry')}
            </Button>
          </div>
        )}
      </Notice>
    </div>
  );
}
