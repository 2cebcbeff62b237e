import { Dialog as Base } from '@base-ui/react/dialog';
import { File, X } from 'lucide-react';
import { useCallback, useEffect, useRef, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { AppError } from '../../../shared/domain/errors.ts';
import {
  BYTES_PER_MB,
  formatFileSize,
  getPreviewKind,
  MAX_PREVIEW_MB,
  type PreviewKind,
} from '../../../shared/domain/previews.ts';
import { onNotice } from '../../ipc/client.ts';
import { IconButton } from '../../ui/Button.tsx';
import { EmptyState, ErrorBoundary } from '../../ui/Feedback.tsx';
import { PreviewError, PreviewSpinner } from './PreviewStatus.tsx';
import type { LoadView, PreviewSource } from './source.ts';
import { useResource } from './useResource.ts';
import styles from './preview.module.css';

const importImageViewer = () => import('./ImageViewer.tsx');
const importTableViewer = () => import('./TableViewer.tsx');
const importFrameViewer = () => import('./FrameViewer.tsx');

const VIEWERS: Record<PreviewKind, () => Promise<{ loadView: LoadView }>> = {
  image: importImageViewer,
  svg: importImageViewer,
  pdf: () => import('./PdfViewer.tsx'),
  markdown: () => import('./MarkdownViewer.tsx'),
  csv: importTableViewer,
  xlsx: importTableViewer,
  docx: importFrameViewer,
  html: importFrameViewer,
  text: () => import('./TextViewer.tsx'),
};

interface PreviewDialogProps {
  name: string;
  size?: number;
  actions?: ReactNode;
  footnote?: string;
  onClose: () => void;
  children: ReactNode;
}

export function PreviewDialog({ name, size, actions, footnote, onClose, children }: PreviewDialogProps) {
  const { t } = useTranslation();
  const popupRef = useRef<HTMLDivElement>(null);
  useEffect(() => onNotice('frames.escapePressed', onClose), [onClose]);
  return (
    <Base.Root open onOpenChange={onClose}>
      <Base.Portal>
        <Base.Backdrop className="backdrop" />
        <Base.Popup ref={popupRef} initialFocus={popupRef} className={`dialog ${styles.dialog}`}>
          <div className={styles.header}>
            <Base.Title className="truncate" title={name}>
              {name}
            </Base.Title>
            {size !== undefined && <span className="metric">{formatFileSize(size)}</span>}
            <span className="grow" />
            {actions}
            <IconButton label={t('common.close')} icon={X} onClick={onClose} />
          </div>
          <div className={styles.body}>{children}</div>
          {footnote && <p className={styles.footnote}>{footnote}</p>}
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}

async function loadPreview(source: PreviewSource, signal: AbortSignal): Promise<ReactNode> {
  const kind = getPreviewKind(source.name);
  if (!kind) throw new AppError('preview-unsupported');
  const limit = MAX_PREVIEW_MB[kind];
  if (source.size > limit * BYTES_PER_MB) throw new AppError('preview-too-large', { limit });
  return source.size === 0 ? null : (await VIEWERS[kind]()).loadView(source, signal);
}

/** Shows `source` in the viewer for its type. It loads again when the identity of `source` changes. */
export function FilePreview({ source }: { source: PreviewSource }) {
  const { t } = useTranslation();
  const { value: view, error } = useResource(useCallback((signal) => loadPreview(source, signal), [source]));
  useEffect(() => {
    // Lets the arrow keys scroll at once, unless the user has moved the focus within the dialog.
    const { activeElement } = document;
    if (view && activeElement?.role === 'dialog')
      activeElement
        .querySelector<HTMLElement>('[role=region], [role=textbox]')
        ?.focus({ focusVisible: false });
  }, [view]);
  if (error) return <PreviewError error={error} />;
  if (source.size === 0) return <EmptyState icon={File} title={t('preview.empty')} />;
  return view ? <ErrorBoundary>{view}</ErrorBoundary> : <PreviewSpinner />;
}
