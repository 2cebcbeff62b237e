import { useTranslation } from 'react-i18next';
import { useApp, openSampleWorkspace } from '../state/app.ts';
import { startChatWithText } from '../state/chats.ts';
import { Button } from '../ui/Button.tsx';
import styles from './sample-workspace.module.css';

/** One prompt for each skill in the sample workspace. */
const PROMPT_KEYS = ['sampleReply', 'sampleSales', 'sampleScale'] as const;

export function SampleWorkspaceLink() {
  const { t } = useTranslation();
  return (
    <div className={`row ${styles.sampleLink}`}>
      <p className="grow muted">{t('desktop.sampleHint')}</p>
      <Button onClick={openSampleWorkspace}>{t('desktop.trySample')}</Button>
    </div>
  );
}

/** Renders nothing unless the sample workspace is active. */
export function SamplePrompts() {
  const { t } = useTranslation();
  const isSampleActive = useApp(({ sampleId, settings }) => sampleId === settings.activeWorkspaceId);
  if (!isSampleActive) return null;
  return (
    <div className={styles.samplePrompts} role="group" aria-label={t('desktop.examples')}>
      {PROMPT_KEYS.map((key) => (
        <Button key={key} onClick={() => startChatWithText(t(`desktop.${key}`))}>
          {t(`desktop.${key}`)}
        </Button>
      ))}
    </div>
  );
}
