import { Download, Ellipsis, ExternalLink, Eye, FolderSearch } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { formatFileSize } from '../../../shared/domain/previews.ts';
import type { TurnFile } from '../../../shared/domain/turn-changes.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { IconButton } from '../../ui/Button.tsx';
import { EscapedText } from '../../ui/EscapedText.tsx';
import { Menu, MenuItem } from '../../ui/Menu.tsx';
import { reportRejection } from '../../ui/toasts.ts';
import {
  openChatFile,
  previewChatFile,
  revealChatFile,
  saveChatFileAs,
} from '../../widgets/preview/chat-files.tsx';
import { useChatFiles, useFileStatus } from './chat-files-context.ts';
import { getDisplayPath } from './file-index.ts';
import { getFileType } from './file-types.ts';
import styles from './files.module.css';

const FILE_ACTIONS = [
  { name: 'preview', icon: Eye, run: previewChatFile },
  { name: 'open', icon: ExternalLink, run: openChatFile },
  { name: 'reveal', icon: FolderSearch, run: revealChatFile },
  { name: 'saveAs', icon: Download, run: saveChatFileAs },
] as const;

interface FileRowProps {
  file: Pick<TurnFile, 'path'> & Partial<TurnFile>;
  /** Puts the actions in a menu, and omits the size. */
  isCompact?: boolean;
  /** Shown after the name. */
  children?: ReactNode;
}

/** A file's name, its current state on disk, and its actions. */
export function FileRow({ file, isCompact = false, children }: FileRowProps) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const { path, kind, change, undoStatus } = file;
  const reference = { chatId: useChatFiles().index.chatId, path };
  const isRemoved = change === (undoStatus === 'undone' ? 'created' : 'deleted');
  const status = useFileStatus(kind || isRemoved ? [] : [path]);
  const isMissing = status !== undefined && !status.info && !status.error;
  const isAbsent = isRemoved || isMissing;
  const canPreview = !isAbsent && !kind && !status?.error;
  const actions = FILE_ACTIONS.filter(
    ({ name }) => canPreview || (name === 'reveal' && kind === 'directory' && !isAbsent),
  );
  const name = getDisplayPath(path);
  const { icon: Icon } = getFileType(file);

  const label = (
    <>
      <Icon />
      <span className="truncate truncate-start">
        <bdi>
          <EscapedText text={name} />
        </bdi>
      </span>
      {!isCompact && status?.info && <span className="metric">{formatFileSize(status.info.size)}</span>}
    </>
  );
  return (
    <div className={styles.fileRow} data-file={path} data-absent={isAbsent || undefined}>
      {canPreview ? (
        <button
          type="button"
          className={styles.fileName}
          title={name}
          // The Preview button is the tab stop, unless it is in the menu.
          tabIndex={isCompact ? 0 : -1}
          onClick={() => reportRejection(previewChatFile(reference))}
        >
          {label}
        </button>
      ) : (
        <span className={styles.fileName} title={name}>
          {label}
        </span>
      )}
      {isRemoved && undoStatus !== 'undone' && <span className="badge">{t('files.deleted')}</span>}
      {isMissing && <span className="badge">{t('files.missing')}</span>}
      {status?.error && (
        <span className="badge" title={formatMessage(status.error)}>
          {t('files.unavailable')}
        </span>
      )}
      {children}
      {actions.length > 0 && (
        <div className={styles.fileActions} role="group" aria-label={name}>
          {isCompact ? (
            <Menu trigger={<IconButton label={t('files.actions', { name })} icon={Ellipsis} />}>
              {actions.map(({ name: action, icon, run }) => (
                <MenuItem key={action} icon={icon} onClick={() => reportRejection(run(reference))}>
                  {t(`preview.${action}`)}
                </MenuItem>
              ))}
            </Menu>
          ) : (
            actions.map(({ name: action, icon, run }) => (
              <IconButton
                key={action}
                label={t(`preview.${action}`)}
                icon={icon}
                onClick={() => run(reference)}
              />
            ))
          )}
        </div>
      )}
    </div>
  );
}
