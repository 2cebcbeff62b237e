import { t } from 'i18next';
import { ConfirmDialog, showDialog } from './Dialog.tsx';
import { reportRejection, toastManager } from './toasts.ts';

/** Shows a confirmation dialog, calls `eraseData`, and shows a toast when it resolves. */
export function confirmErasure(title: string, hint: string, eraseData: () => Promise<void>): void {
  const eraseDataAndReport = () =>
    reportRejection(eraseData().then(() => toastManager.add({ description: t('erasure.done') })));
  showDialog((onClose) => (
    <ConfirmDialog
      title={title}
      confirmLabel={t('erasure.confirm')}
      onConfirm={eraseDataAndReport}
      onClose={onClose}
    >
      {hint}
    </ConfirmDialog>
  ));
}
