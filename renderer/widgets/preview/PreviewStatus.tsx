import { File, FileWarning, LoaderCircle } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import type { Message } from '../../../shared/i18n/messages.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { EmptyState, Notice } from '../../ui/Feedback.tsx';

export function PreviewError({ error }: { error: Message }) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const icon = error.code === 'preview-unsupported' ? File : FileWarning;
  return (
    <div className="pane" role="status">
      <EmptyState icon={icon} title={t('preview.unavailable')} hint={formatMessage(error)} />
    </div>
  );
}

export function PreviewSpinner() {
  const { t } = useTranslation();
  return (
    <div className="empty" role="status" aria-label={t('preview.loading')}>
      <LoaderCircle className="spin" />
    </div>
  );
}

/** States, in one row above the content, how the preview differs from the file. */
export function PreviewNotices({ notices }: { notices: Message[] }) {
  const formatMessage = useMessageFormatter();
  return notices.length > 0 && <Notice>{notices.map(formatMessage).join(' ')}</Notice>;
}
