import { Toast } from '@base-ui/react/toast';
import { X } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import { Button, IconButton } from './Button.tsx';
import { toastManager } from './toasts.ts';

export function Toaster() {
  const { t } = useTranslation();
  return (
    <Toast.Provider toastManager={toastManager}>
      <Toast.Viewport className="toasts" aria-label={t('common.notifications')}>
        <ToastList />
      </Toast.Viewport>
    </Toast.Provider>
  );
}

function ToastList() {
  const { t } = useTranslation();
  return Toast.useToastManager().toasts.map((toast) => (
    <Toast.Root
      key={toast.id}
      toast={toast}
      className="toast"
      swipeDirection={[]}
      aria-label={t('common.notifications')}
    >
      <Toast.Description className="selectable" />
      <Toast.Action render={<Button />} />
      <Toast.Close render={<IconButton label={t('common.close')} icon={X} />} />
    </Toast.Root>
  ));
}
