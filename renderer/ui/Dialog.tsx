import { Dialog as Base } from '@base-ui/react/dialog';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { create } from 'zustand';
import { serializeError } from '../../shared/domain/errors.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { Button } from './Button.tsx';
import { ErrorNotice } from './Feedback.tsx';
import { TextField } from './Field.tsx';

interface DialogProps {
  title: string;
  onClose: () => void;
  children: ReactNode;
}

/** Open while mounted. A click outside does not close it, because it may contain unsaved input. */
export function Dialog({ title, onClose, children }: DialogProps) {
  return (
    <Base.Root open onOpenChange={onClose} disablePointerDismissal>
      <Base.Portal>
        <Base.Backdrop className="backdrop" />
        <Base.Popup className="dialog stack">
          <Base.Title>{title}</Base.Title>
          {children}
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}

interface ConfirmDialogProps extends DialogProps {
  confirmLabel: string;
  onConfirm: () => void;
}

/** Use only for an action that is irreversible, or that overwrites something. */
export function ConfirmDialog({ confirmLabel, onConfirm, children, ...dialog }: ConfirmDialogProps) {
  const { t } = useTranslation();
  return (
    <Dialog {...dialog}>
      <p className="muted">{children}</p>
      <div className="dialog-actions">
        <Button onClick={dialog.onClose}>{t('common.cancel')}</Button>
        <Button
          variant="danger"
          onClick={() => {
            dialog.onClose();
            onConfirm();
          }}
        >
          {confirmLabel}
        </Button>
      </div>
    </Dialog>
  );
}

interface FormDialogProps {
  title: string;
  /** Enter runs the last action. If `run` rejects, the dialog stays open and shows the error. */
  actions: { label: string; run: () => Promise<unknown> }[];
  canSubmit: boolean;
  onClose: () => void;
  children: ReactNode;
}

export function FormDialog({ title, actions, canSubmit, onClose, children }: FormDialogProps) {
  const { t } = useTranslation();
  const [error, setError] = useState<Message>();
  const [isBusy, setIsBusy] = useState(false);
  const primaryAction = actions.at(-1);

  function runAction(action: typeof primaryAction): void {
    if (isBusy) return;
    setIsBusy(true);
    action?.run().then(onClose, (caughtError: unknown) => {
      setError(serializeError(caughtError));
      setIsBusy(false);
    });
  }

  return (
    <Dialog title={title} onClose={onClose}>
      <form
        className="stack"
        aria-busy={isBusy}
        onSubmit={(event) => {
          event.preventDefault();
          runAction(primaryAction);
        }}
      >
        {children}
        {error && <ErrorNotice error={error} />}
        <div className="dialog-actions">
          <Button onClick={onClose}>{t('common.cancel')}</Button>
          {actions.slice(0, -1).map((action) => (
            <Button key={action.label} disabled={!canSubmit} onClick={() => runAction(action)}>
              {action.label}
            </Button>
          ))}
          <Button type="submit" variant="primary" disabled={!canSubmit}>
            {primaryAction?.label}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

interface PromptDialogProps {
  title: string;
  label: string;
  initialValue?: string;
  submitLabel: string;
  /** If the promise rejects, the dialog stays open, keeps its input and shows the error. */
  onSubmit: (value: string) => Promise<unknown>;
  onClose: () => void;
}

/** Prompts for one line of text. */
export function PromptDialog({
  title,
  label,
  initialValue = '',
  submitLabel,
  onSubmit,
  onClose,
}: PromptDialogProps) {
  const [value, setValue] = useState(initialValue);
  return (
    <FormDialog
      title={title}
      actions={[{ label: submitLabel, run: () => onSubmit(value.trim()) }]}
      canSubmit={value.trim() !== ''}
      onClose={onClose}
    >
      <TextField label={label} value={value} onChange={setValue} onFocus={({ target }) => target.select()} />
    </FormDialog>
  );
}

const useActiveDialog = create<{ dialog?: ReactNode }>(() => ({}));

const closeDialog = (): void => useActiveDialog.setState({ dialog: undefined });

/** Renders a dialog in `DialogHost`. A menu item cannot own a dialog, because it unmounts when selected. */
export function showDialog(renderDialog: (onClose: () => void) => ReactNode): void {
  useActiveDialog.setState({ dialog: renderDialog(closeDialog) });
}

export function showConfirmDialog(props: Omit<ConfirmDialogProps, 'onClose'>): void {
  showDialog((onClose) => <ConfirmDialog {...props} onClose={onClose} />);
}

export const useIsDialogOpen = (): boolean => useActiveDialog(({ dialog }) => dialog !== undefined);

export function DialogHost() {
  return useActiveDialog((state) => state.dialog);
}
