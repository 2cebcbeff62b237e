// The local links and images of a reply.
import { createContext, use, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { getFileName, isImagePath } from '../../../shared/domain/previews.ts';
import type { ChatFileReference } from '../../../shared/ipc/chat-files.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { ImagePlaceholder } from '../../ui/markdown/ImagePlaceholder.tsx';
import { Markdown } from '../../ui/markdown/Markdown.tsx';
import { LocalFileContext, type LocalFileComponents } from '../../ui/markdown/relative-links.ts';
import { reportRejection } from '../../ui/toasts.ts';
import { previewChatFile, revealChatFile, useChatFileImage } from '../../widgets/preview/chat-files.tsx';
import { useChatFiles, useFileStatus, type FileStatus } from './chat-files-context.ts';
import { getDisplayPath, listLinkTargets } from './file-index.ts';
import styles from './files.module.css';

const ReplySeqContext = createContext(0);
const COMPONENTS: LocalFileComponents = { Link: FileLink, Image: EmbeddedImage };

export function ReplyMarkdown({
  seq,
  text,
  isStreaming,
}: {
  seq: number;
  text: string;
  isStreaming: boolean;
}) {
  return (
    <ReplySeqContext value={seq}>
      <LocalFileContext value={COMPONENTS}>
        <Markdown text={text} isStreaming={isStreaming} />
      </LocalFileContext>
    </ReplySeqContext>
  );
}

/** Until the status arrives, a file that the chat's events name is assumed to exist. */
function useLinkTarget(href: string): { path?: string; status?: FileStatus; isAvailable: boolean } {
  const { index } = useChatFiles();
  const targets = listLinkTargets(index, href, use(ReplySeqContext));
  const status = useFileStatus(targets);
  const path = status?.path ?? targets[0];
  return {
    path,
    status,
    isAvailable: status ? !!status.info : path !== undefined && index.turnsByPath.has(path),
  };
}

function FileLink({ href, children }: { href: string; children: ReactNode }) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const { chatId } = useChatFiles().index;
  const { path, status, isAvailable } = useLinkTarget(href);
  if (path === undefined) return <span title={t('files.outsideChat')}>{children}</span>;
  const isDirectory = status?.error?.code === 'chat-file-irregular';
  if (!isAvailable && !isDirectory) {
    const reason = status?.error ? formatMessage(status.error) : t('preview.missing');
    return (
      <span className={status && styles.brokenLink} title={status && reason}>
        {children}
      </span>
    );
  }
  return (
    <a
      href={href}
      title={getDisplayPath(path)}
      onClick={(event) => {
        event.preventDefault();
        reportRejection((isDirectory ? revealChatFile : previewChatFile)({ chatId, path }));
      }}
    >
      {children}
    </a>
  );
}

function EmbeddedImage({ src, alt }: { src: string; alt: string }) {
  const { t } = useTranslation();
  const { path, status, isAvailable } = useLinkTarget(src);
  if (path === undefined) return <ImagePlaceholder src={src} alt={alt} />;
  const label = alt || getFileName(path);
  if (!isImagePath(path)) return <FileLink href={src}>{label}</FileLink>;
  if (!isAvailable)
    return <ImagePlaceholder src={src} alt={status ? t('files.missingImage', { name: label }) : label} />;
  return (
    <span className={styles.embeddedImage}>
      <ImageFrame path={path} alt={label} status={status} />
    </span>
  );
}

/** Has a fixed height, so that loading the image shifts nothing. A click opens the preview. */
export function ImageFrame({ path, alt, status }: { path: string; alt: string; status?: FileStatus }) {
  const { t } = useTranslation();
  const file = { chatId: useChatFiles().index.chatId, path };
  return (
    <button
      type="button"
      className={styles.imageFrame}
      aria-label={t('files.previewImage', { name: alt })}
      onClick={(event) => {
        // The image can be the content of a link.
        event.preventDefault();
        event.stopPropagation();
        reportRejection(previewChatFile(file));
      }}
    >
      {status?.info && <FileImage key={status.info.revision} file={file} alt={alt} />}
    </button>
  );
}

function FileImage({ file, alt }: { file: ChatFileReference; alt: string }) {
  const formatMessage = useMessageFormatter();
  const { value, error } = useChatFileImage(file);
  if (error) return <span className="muted small">{formatMessage(error)}</span>;
  return value && <img src={value.url} alt={alt} decoding="async" />;
}
