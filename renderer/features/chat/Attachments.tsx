import { LoaderCircle, Paperclip, X } from 'lucide-react';
import { useRef, memo, useState, type DragEvent, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { MAX_ATTACHMENT_MB, MAX_ATTACHMENTS } from '../../../shared/domain/attachments.ts';
import type { Attachment } from '../../../shared/domain/chat.ts';
import { formatFileSize, getFileExtension } from '../../../shared/domain/previews.ts';
import { getFilePath } from '../../ipc/client.ts';
import { openWorkspace } from '../../state/app.ts';
import { attachFiles } from '../../state/attachments.ts';
import { useChats } from '../../state/chats.ts';
import { IconButton } from '../../ui/Button.tsx';
import { acceptFileDrag } from '../../ui/events.ts';
import { EmptyState } from '../../ui/Feedback.tsx';
import { reportRejection } from '../../ui/toasts.ts';
import { previewChatFile } from '../../widgets/preview/chat-files.tsx';
import { getFileType } from './file-types.ts';
import { FileViewerDialog } from './FileViewerDialog.tsx';
import styles from './composer.module.css';

const ATTACHMENT_LIMITS = { files: MAX_ATTACHMENTS, sizeMb: MAX_ATTACHMENT_MB };

export function AttachButton({
  draftKey,
  onFilesSelected,
}: {
  draftKey: string;
  onFilesSelected: () => void;
}) {
  const { t } = useTranslation();
  const fileInputRef = useRef<HTMLInputElement>(null);
  return (
    <>
      <IconButton
        label={t('composer.attach')}
        title={t('composer.attachHint', ATTACHMENT_LIMITS)}
        icon={Paperclip}
        onClick={() => fileInputRef.current?.click()}
      />
      <input
        ref={fileInputRef}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          reportRejection(attachFiles(draftKey, [...(target.files ?? [])]));
          // Without this reset, selecting the same file again fires no `change` event.
          target.value = '';
          onFilesSelected();
        }}
      />
    </>
  );
}

interface AttachmentChipsProps {
  files: Attachment[];
  /** The files that are still being copied. */
  pendingNames?: string[];
  onRemove?: (file: Attachment) => void;
}

/** Clicking a chip previews its file in the chat's directory, or else shows its inline content. */
export function AttachmentChips({ files, pendingNames = [], onRemove }: AttachmentChipsProps) {
  const { t } = useTranslation();
  const chatId = useChats(({ activeId }) => activeId);
  const [viewedFile, setViewedFile] = useState<Attachment>();
  if (files.length + pendingNames.length === 0) return null;

  function getClickHandler(attachment: Attachment): (() => void) | undefined {
    const path = attachment.file?.path;
    if (chatId && path) return () => reportRejection(previewChatFile({ chatId, path }));
    return attachment.kind === 'file' ? undefined : () => setViewedFile(attachment);
  }

  return (
    <>
      <ul className={styles.chips} aria-label={t('composer.attachments')}>
        {files.map((file, index) => (
          <li key={index} className={styles.chip}>
            <ChipContent attachment={file} onClick={getClickHandler(file)} />
            {onRemove && (
              <IconButton
                label={t('composer.remove', { name: file.name })}
                icon={X}
                onClick={() => onRemove(file)}
              />
            )}
          </li>
        ))}
        {pendingNames.map((name, index) => (
          <li key={`pending ${index}`} className={styles.chip} aria-busy>
            <div className="row" title={name}>
              <LoaderCircle className="spin" />
              <span className="truncate">{name}</span>
              <span className={styles.chipDetail}>{t('composer.attaching')}</span>
            </div>
          </li>
        ))}
      </ul>
      {viewedFile && (
        <FileViewerDialog title={viewedFile.name} onClose={() => setViewedFile(undefined)}>
          {viewedFile.kind === 'image' && <AttachmentImage image={viewedFile} alt={viewedFile.name} />}
          {viewedFile.kind === 'text' && <pre>{viewedFile.text}</pre>}
        </FileViewerDialog>
      )}
    </>
  );
}

function ChipContent({ attachment, onClick }: { attachment: Attachment; onClick?: () => void }) {
  const { kind, name } = attachment;
  const { icon: Icon } = getFileType({ path: name });
  const content = (
    <>
      {kind === 'image' ? <AttachmentImage image={attachment} alt="" /> : <Icon />}
      <span className="truncate">{name}</span>
      <span className={styles.chipDetail}>{formatTypeAndSize(attachment)}</span>
    </>
  );
  return onClick ? (
    <button type="button" className="row" title={name} onClick={onClick}>
      {content}
    </button>
  ) : (
    <div className="row" title={name}>
      {content}
    </div>
  );
}

/** As in `XLSX · 12 KB`. */
function formatTypeAndSize(attachment: Attachment): string {
  const extension = getFileExtension(attachment.name);
  const type = /^[a-z\d]{1,7}$/.test(extension) ? extension.toUpperCase() : '';
  return [type, formatFileSize(getByteCount(attachment))].filter(Boolean).join(' · ');
}

function getByteCount(attachment: Attachment): number {
  if (attachment.file) return attachment.file.size;
  if (attachment.kind === 'text') return new Blob([attachment.text]).size;
  return attachment.kind === 'image' ? Math.floor((attachment.data.length * 3) / 4) : 0;
}

/** Memoized, because the data URL can be megabytes long and would be rebuilt on every keystroke. */
const AttachmentImage = memo(function AttachmentImage({
  image,
  alt,
}: {
  image: Attachment & { kind: 'image' };
  alt: string;
}) {
  return <img src={`data:${image.mediaType};base64,${image.data}`} alt={alt} draggable={false} />;
});

interface AttachmentDropZoneProps {
  draftKey: string;
  className: string | undefined;
  children: ReactNode;
}

/** Attaches dropped files to the draft `draftKey`. A directory that is dropped alone is opened as a workspace. */
export function AttachmentDropZone({ draftKey, className, children }: AttachmentDropZoneProps) {
  const { t } = useTranslation();
  const [isDragOver, setIsDragOver] = useState(false);

  function handleDrop(event: DragEvent<HTMLElement>): void {
    setIsDragOver(false);
    if (!acceptFileDrag(event)) return;
    const files: File[] = [];
    const isSingleFile = event.dataTransfer.files.length === 1;
    for (const item of event.dataTransfer.items) {
      const file = item.getAsFile();
      if (file && isSingleFile && item.webkitGetAsEntry()?.isDirectory) openWorkspace(getFilePath(file));
      else if (file) files.push(file);
    }
    if (files.length > 0) reportRejection(attachFiles(draftKey, files));
    [...event.currentTarget.querySelectorAll('textarea')].at(-1)?.focus();
  }

  return (
    <div
      className={`${styles.dropZone} ${className}`}
      onDragOver={(event) => setIsDragOver(acceptFileDrag(event))}
      onDragLeave={(event) =>
        event.currentTarget.contains(event.relatedTarget as Node | null) || setIsDragOver(false)
      }
      onDrop={handleDrop}
    >
      {children}
      {isDragOver && (
        <div className="drop-hint">
          <EmptyState icon={Paperclip} title={t('composer.drop')} hint={t('composer.dropHint')} />
        </div>
      )}
    </div>
  );
}
