import { Toast } from '@base-ui/react/toast';
import { t } from 'i18next';
import { serializeError } from '../../shared/domain/errors.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { localizeMessage } from '../i18n/i18n.ts';

const TOAST_TIMEOUT_MS = 10_000;

export const toastManager = Toast.createToastManager();

/** Returns the toast's id. */
export function showErrorToast(message: Message): string {
  const description = localizeMessage(message);
  // This error is reported only once and contains a directory path that the user needs, so it has no
  // timeout.
  const timeout = message.code === 'database-set-aside' ? 0 : TOAST_TIMEOUT_MS;
  // Using `description` as the id deduplicates a recurring error.
  return toastManager.add({ id: description, type: 'error', description, timeout });
}

/** Closes the toast of an error whose cause no longer exists. */
export function closeErrorToast(message: Message): void {
  toastManager.close(localizeMessage(message));
}

/** Shows `message` with a Reveal button, which calls `revealFiles`. */
export function showRevealToast(message: Message, revealFiles: () => Promise<void>): void {
  const description = localizeMessage(message);
  const actionProps = { children: t('preview.reveal'), onClick: () => reportRejection(revealFiles()) };
  toastManager.add({ id: description, description, timeout: TOAST_TIMEOUT_MS, actionProps });
}

/** Shows `message` until it is dismissed. */
export function showPersistentToast(message: Message): void {
  const description = localizeMessage(message);
  toastManager.add({ id: description, description, timeout: 0 });
}

/** Shows an error toast if `promise` rejects. */
export function reportRejection(promise: Promise<unknown>): void {
  promise.catch((error: unknown) => showErrorToast(serializeError(error)));
}

/** Returns the toast's id. Pass `options.id` if the action can also be undone elsewhere, and close the toast there. */
export function showUndoToast(
  description: string,
  undoAction: () => Promise<unknown>,
  options: { id?: string; onClose?: () => void } = {},
): string {
  const id = toastManager.add({
    ...options,
    description,
    timeout: TOAST_TIMEOUT_MS,
    actionProps: {
      children: t('common.undo'),
      onClick() {
        toastManager.close(id);
        reportRejection(undoAction());
      },
    },
  });
  return id;
}
