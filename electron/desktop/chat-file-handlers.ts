import { shell } from 'electron';
import { AppError } from '../../shared/domain/errors.ts';
import {
  getFileExtension,
  getFileName,
  getPreviewKind,
  MAX_PREVIEW_MB,
} from '../../shared/domain/previews.ts';
import type { ChatFileReference, chatFileRequests } from '../../shared/ipc/chat-files.ts';
import type { FileRoots } from '../agent/tool-support/workspace-files.ts';
import {
  copyFileTo,
  getFileInfo,
  readFileBytes,
  readPageAsset,
  resolveChatFile,
  withChatFile,
  type OpenedFile,
} from '../chats/file-access.ts';
import { getChatDirectory, getUndoCopyDirectory } from '../platform/chat-directories.ts';
import { tryRealPath } from '../platform/file-system.ts';
import type { Workbench } from '../services/workbench.ts';
import { createFrameHost } from './frame-host.ts';
import type { Handlers } from './ipc.ts';
import type { MainWindow } from './window.ts';

export function createChatFileHandlers(
  { store, workspaces, locations }: Pick<Workbench, 'store' | 'workspaces' | 'locations'>,
  window: Pick<MainWindow, 'pickNewFile'>,
): Pick<Handlers, keyof typeof chatFileRequests> {
  const frameHost = createFrameHost();

  function getRoots(chatId: string): FileRoots {
    const chat = store.chats.get(chatId);
    if (!chat) throw new AppError('chat-unknown');
    // Only the data directory is resolved, so a link that replaces the chat's directory is not followed.
    const data = tryRealPath(locations.data) ?? locations.data;
    return {
      workspace: workspaces.get(chat.workspaceId).path,
      chatDirectory: getChatDirectory({ data }, chatId),
    };
  }

  const withFile = async <Value>(
    { chatId, path }: ChatFileReference,
    action: (file: OpenedFile) => Promise<Value>,
  ) => withChatFile(getRoots(chatId), path, action);

  return {
    'chatFiles.stat': (reference) =>
      withFile(reference, getFileInfo).catch((error: unknown) => {
        if (error instanceof AppError && error.reason.code === 'chat-file-missing') return undefined;
        throw error;
      }),

    'chatFiles.read': (reference) =>
      withFile(reference, (file) => readFileBytes(file, MAX_PREVIEW_MB[getPreviewKind(file.name) ?? 'text'])),

    async 'chatFiles.open'(reference) {
      const { name, realPath } = await withFile(reference, async (file) => {
        const { openRefusal } = await getFileInfo(file);
        if (openRefusal) throw new AppError(openRefusal.code);
        return file;
      });
      const detail = await shell.openPath(realPath);
      if (detail) throw new AppError('chat-file-open-failed', { name, detail });
    },

    'chatFiles.reveal': ({ chatId, path }) =>
      shell.showItemInFolder(resolveChatFile(getRoots(chatId), path).realPath),

    'chatFiles.revealUndoCopies'({ chatId }) {
      if (!store.chats.get(chatId)) throw new AppError('chat-unknown');
      shell.showItemInFolder(getUndoCopyDirectory(locations, chatId));
    },

    async 'chatFiles.saveAs'(reference) {
      const name = await withFile(reference, async (file) => file.name);
      const extension = getFileExtension(name) || '*';
      const filter = { name: extension.toUpperCase(), extensions: [extension] };
      const destination = await window.pickNewFile('saveFileAs', name, filter);
      if (destination !== undefined) await withFile(reference, (file) => copyFileTo(file, destination));
      return destination;
    },

    'chatFiles.host'({ chatId, path }) {
      const page = resolveChatFile(getRoots(chatId), path);
      return frameHost.hostSite(getFileName(page.path), (assetPath) => readPageAsset(page, assetPath));
    },
    'frames.host': ({ files }) => {
      const filesByPath = new Map(Object.entries(files));
      return frameHost.hostSite('index.html', async (path) => filesByPath.get(path));
    },
    'frames.release': ({ url }) => frameHost.releaseSite(url),
  };
}
