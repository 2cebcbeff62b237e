import { createContext, use, useCallback, useEffect, useMemo, useState } from 'react';
import type { StoredEvent } from '../../../shared/domain/chat.ts';
import { serializeError } from '../../../shared/domain/errors.ts';
import type { Message } from '../../../shared/i18n/messages.ts';
import type { ChatFileInfo } from '../../../shared/ipc/chat-files.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useIsDialogOpen } from '../../ui/Dialog.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import { affectsFiles, buildFileIndex, type FileIndex } from './file-index.ts';

/** The state of a file on disk. With neither `info` nor `error`, it does not exist. */
export interface FileStatus {
  path: string;
  info?: ChatFileInfo;
  error?: Message;
}

interface ChatFiles {
  index: FileIndex;
  /** Sends one request for each path. It is replaced whenever a file may have changed. */
  getStatus: (path: string) => Promise<FileStatus>;
  /** The latest status of each path, so that a row has its final height as soon as it is mounted again. */
  statusCache: Map<string, FileStatus>;
}

export const ChatFilesContext = createContext<ChatFiles | null>(null);

export function useChatFiles(): ChatFiles {
  const chatFiles = use(ChatFilesContext);
  if (!chatFiles) throw new Error('useChatFiles requires a ChatFilesContext provider.');
  return chatFiles;
}

function createChatFiles(index: FileIndex, statusCache: Map<string, FileStatus>): ChatFiles {
  const requests = new Map<string, Promise<FileStatus>>();
  async function requestStatus(path: string): Promise<FileStatus> {
    const status = await sendRequest('chatFiles.stat', { chatId: index.chatId, path }).then(
      (info) => ({ path, info }),
      (error: unknown) => ({ path, error: serializeError(error) }),
    );
    statusCache.set(path, status);
    return status;
  }
  function getStatus(path: string): Promise<FileStatus> {
    const request = requests.get(path) ?? requestStatus(path);
    requests.set(path, request);
    return request;
  }
  return { index, getStatus, statusCache };
}

/**
 * Returns the context's value. It changes after a file event, when the window regains the focus, and when a dialog
 * opens or closes, because a preview may have shown that its file was changed or deleted.
 */
export function useChatFilesValue(chatId: string, workspacePath: string, events: StoredEvent[]): ChatFiles {
  const isDialogOpen = useIsDialogOpen();
  const [focusCount, setFocusCount] = useState(0);
  useEffect(() => {
    const countFocus = () => setFocusCount((count) => count + 1);
    addEventListener('focus', countFocus);
    return () => removeEventListener('focus', countFocus);
  }, []);

  // A command's changes may be unlisted, so the end of a run also counts.
  const latestSeq = events.findLast((event) => event.type === 'run-end' || affectsFiles(event))?.seq;
  const key = `${chatId}/${workspacePath}/${latestSeq}/${focusCount}/${isDialogOpen}`;
  const [state, setState] = useState<{ key: string; value: ChatFiles }>();
  if (state?.key === key) return state.value;
  const statusCache =
    state?.value.index.chatId === chatId ? state.value.statusCache : new Map<string, FileStatus>();
  const value = createChatFiles(buildFileIndex(chatId, workspacePath, events), statusCache);
  setState({ key, value });
  return value;
}

/**
 * Returns the status of the first of `paths` that exists, or else of the first. It is undefined while that is
 * unknown, and if `paths` is empty.
 */
export function useFileStatus(paths: string[]): FileStatus | undefined {
  const { getStatus, statusCache } = useChatFiles();
  const key = JSON.stringify(paths);
  const stablePaths = useMemo(() => JSON.parse(key) as string[], [key]);
  const { value } = useAsyncValue(
    useCallback(() => Promise.all(stablePaths.map(getStatus)), [stablePaths, getStatus]),
  );
  const statuses = paths.map(
    (path) => value?.find((status) => status.path === path) ?? statusCache.get(path),
  );
  return statuses.find((status) => status?.info) ?? statuses.find((status) => status?.error) ?? statuses[0];
}
