// The actions and hooks for a chat's file. The dialog and its viewers load on first use.
import { t } from 'i18next';
import { useCallback } from 'react';
import { AppError } from '../../../shared/domain/errors.ts';
import { getPreviewKind } from '../../../shared/domain/previews.ts';
import type { ChatFileReference } from '../../../shared/ipc/chat-files.ts';
import { localizeMessage } from '../../i18n/i18n.ts';
import { sendRequest } from '../../ipc/client.ts';
import { showDialog } from '../../ui/Dialog.tsx';
import { toastManager } from '../../ui/toasts.ts';
import { loadImage } from './source.ts';
import { useResource } from './useResource.ts';

export async function previewChatFile(file: ChatFileReference): Promise<void> {
  const { ChatFileDialog } = await import('./ChatFileDialog.tsx');
  showDialog((onClose) => (
    <ChatFileDialog
      key={file.path}
      {...file}
      onReveal={revealChatFile}
      onSaveAs={saveChatFileAs}
      onClose={onClose}
    />
  ));
}

export const revealChatFile = (file: ChatFileReference): Promise<void> =>
  sendRequest('chatFiles.reveal', file);

/** A file that is not safe to open is previewed instead, or revealed if it has no viewer. Both say why. */
export async function openChatFile(file: ChatFileReference): Promise<void> {
  try {
    await sendRequest('chatFiles.open', file);
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    const { code } = error.reason;
    const isRefused = code.startsWith('open-refused-');
    if (!isRefused && code !== 'chat-file-irregular') throw error;
    if (isRefused && getPreviewKind(file.path)) return previewChatFile(file);
    await revealChatFile(file);
    toastManager.add({ id: code, description: localizeMessage(error.reason) });
  }
}

export async function saveChatFileAs(file: ChatFileReference): Promise<void> {
  const path = await sendRequest('chatFiles.saveAs', file);
  if (path !== undefined) toastManager.add({ description: t('preview.saved', { path }) });
}

/** Loads an image to show inline, as `<img src={value.url}>`. To reload it, change the component's `key`. */
export function useChatFileImage({ chatId, path }: ChatFileReference) {
  return useResource(
    useCallback(
      async (signal) => loadImage(path, await sendRequest('chatFiles.read', { chatId, path }), signal),
      [chatId, path],
    ),
  );
}
