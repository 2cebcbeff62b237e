import { Check, Copy, type LucideIcon } from 'lucide-react';
import { useEffect, useRef, useState, type ComponentProps, type MouseEvent } from 'react';
import { useTranslation } from 'react-i18next';
import { serializeError } from '../../shared/domain/errors.ts';
import { sendRequest } from '../ipc/client.ts';
import { showErrorToast, toastManager } from './toasts.ts';

interface ButtonProps extends Omit<ComponentProps<'button'>, 'onClick'> {
  variant?: 'plain' | 'primary' | 'danger' | 'quiet';
  icon?: LucideIcon;
  /**
   * If it returns a promise, the button ignores activation until that settles, keeps the focus, and shows a
   * rejection as a toast until the next attempt. A button that replaces a pending one needs a different `key`.
   */
  onClick?: (event: MouseEvent<HTMLButtonElement>) => unknown;
}

export function Button({
  variant = 'plain',
  icon: Icon,
  className = '',
  onClick,
  children,
  ...rest
}: ButtonProps) {
  const [isPending, setIsPending] = useState(false);
  const errorToastIdRef = useRef<string>(undefined);

  function handleClick(event: MouseEvent<HTMLButtonElement>): void {
    if (isPending) return event.preventDefault();
    if (errorToastIdRef.current) toastManager.close(errorToastIdRef.current);
    errorToastIdRef.current = undefined;
    const result = onClick?.(event);
    if (!(result instanceof Promise)) return;
    setIsPending(true);
    void result
      .catch((error: unknown) => (errorToastIdRef.current = showErrorToast(serializeError(error))))
      .finally(() => setIsPending(false));
  }

  return (
    <button
      type="button"
      className={`button ${variant} ${className}`}
      // The `disabled` attribute would move the focus to the page body.
      aria-disabled={isPending || undefined}
      onClick={handleClick}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, className = '', ...rest }: ButtonProps & { label: string }) {
  return (
    <Button variant="quiet" className={`icon ${className}`} aria-label={label} title={label} {...rest} />
  );
}

export function CopyButton({ text, label }: { text: string; label?: string }) {
  const { t } = useTranslation();
  const [isCopied, setIsCopied] = useState(false);

  useEffect(() => {
    if (!isCopied) return;
    const timer = setTimeout(() => setIsCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [isCopied]);

  return (
    <IconButton
      label={isCopied ? t('common.copied') : (label ?? t('common.copy'))}
      icon={isCopied ? Check : Copy}
      onClick={() => sendRequest('app.copyText', { text }).then(() => setIsCopied(true))}
    />
  );
}
