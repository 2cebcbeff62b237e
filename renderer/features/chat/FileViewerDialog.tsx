import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Button } from '../../ui/Button.tsx';
import { Dialog } from '../../ui/Dialog.tsx';
import styles from './composer.module.css';

interface FileViewerDialogProps {
  title: string;
  hint?: string;
  onClose: () => void;
  children: ReactNode;
}

/** Shows the content of a file that is sent to the model. */
export function FileViewerDialog({ title, hint, onClose, children }: FileViewerDialogProps) {
  const { t } = useTranslation();
  return (
    <Dialog title={title} onClose={onClose}>
      {hint && <p className="muted">{hint}</p>}
      <div className={`${styles.fileViewer} selectable`} role="region" aria-label={title} tabIndex={0}>
        {children}
      </div>
      <div className="dialog-actions">
        <Button onClick={onClose}>{t('common.close')}</Button>
      </div>
    </Dialog>
  );
}
