import { ExternalLink, FileX, FolderSearch, Download } from 'lucide-react';
import { useCallback, useEffect, useMemo, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { isChatDirectoryPath } from '../../../shared/domain/chat-files.ts';
import { getFileName } from '../../../shared/domain/previews.ts';
import type { ChatFileInfo, ChatFileReference } from '../../../shared/ipc/chat-files.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { sendRequest } from '../../ipc/client.ts';
import { Button } from '../../ui/Button.tsx';
import { EmptyState, Notice } from '../../ui/Feedback.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import { FilePreview, PreviewDialog } from './PreviewDialog.tsx';
import { PreviewError } from './PreviewStatus.tsx';
import type { PreviewSource } from './source.ts';

const STAT_INTERVAL_MS = 2000;

const isRootedPath = (path: string) => isChatDirectoryPath(path) || /^([a-z]:)?[\\/]/i.test(path);

/** Polls, because a running command or another application can change the file. `value` is `null` if it is missing. */
function useChatFileInfo({ chatId, path }: ChatFileReference) {
  const [pollCount, setPollCount] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setPollCount((count) => count + 1), STAT_INTERVAL_MS);
    return () => clearInterval(timer);
  }, []);
  return useAsyncValue(
    useCallback(async () => (await sendRequest('chatFiles.stat', { chatId, path })) ?? null, [chatId, path]),
    pollCount,
  );
}

interface ChatFileDialogProps extends ChatFileReference {
  onReveal: (file: ChatFileReference) => Promise<void>;
  onSaveAs: (file: ChatFileReference) => Promise<void>;
  onClose: () => void;
}

export function ChatFileDialog({ chatId, path, onReveal, onSaveAs, onClose }: ChatFileDialogProps) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const file = { chatId, path };
  const name = getFileName(path);
  const { value: info, error } = useChatFileInfo(file);

  return (
    <PreviewDialog
      name={name}
      size={info?.size}
      footnote={info?.openRefusal && formatMessage(info.openRefusal)}
      onClose={onClose}
      actions={
        info && (
          <>
            <Button
              variant="quiet"
              icon={ExternalLink}
              disabled={info.openRefusal !== undefined}
              onClick={() => sendRequest('chatFiles.open', file)}
            >
              {t('preview.open')}
            </Button>
            <Button variant="quiet" icon={FolderSearch} onClick={() => onReveal(file)}>
              {t('preview.reveal')}
            </Button>
            <Button variant="quiet" icon={Download} onClick={() => onSaveAs(file)}>
              {t('preview.saveAs')}
            </Button>
          </>
        )
      }
    >
      {error && <PreviewError error={error} />}
      {info === null && (
        <EmptyState
          icon={FileX}
          title={t('preview.missing')}
          hint={formatMessage({ code: 'chat-file-missing', params: { name } })}
        />
      )}
      {info && <ChatFilePreview {...file} info={info} />}
    </PreviewDialog>
  );
}

/** Keeps showing the revision that it loaded, so that a change does not reset the scroll position. */
function ChatFilePreview({ chatId, path, info }: ChatFileReference & { info: ChatFileInfo }) {
  const { t } = useTranslation();
  const [loadedInfo, setLoadedInfo] = useState(info);
  const source = useMemo((): PreviewSource => {
    const name = getFileName(path);
    const directory = path.slice(0, -name.length);
    return {
      name,
      size: loadedInfo.size,
      readBytes: () => sendRequest('chatFiles.read', { chatId, path }),
      hostPage: () => sendRequest('chatFiles.host', { chatId, path }),
      readRelativeFile: (relativePath) =>
        sendRequest('chatFiles.read', {
          chatId,
          path: isRootedPath(relativePath) ? relativePath : directory + relativePath,
        }),
    };
  }, [chatId, path, loadedInfo]);

  return (
    <>
      {info.revision !== loadedInfo.revision && (
        <Notice
          variant="warning"
          action={<Button onClick={() => setLoadedInfo(info)}>{t('preview.reload')}</Button>}
        >
          {t('preview.changed')}
        </Notice>
      )}
      <FilePreview source={source} />
    </>
  );
}
