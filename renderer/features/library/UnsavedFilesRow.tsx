import { ChevronRight, PencilLine } from 'lucide-react';
import { useCallback, useEffect, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Library } from '../../../shared/domain/skills.ts';
import type { DraftSummary } from '../../../shared/ipc/editor.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useWorkspace } from '../../state/app.ts';
import { openInEditor } from '../../state/editor.ts';
import { refreshFileDrafts, useFileDrafts } from '../../state/drafts.ts';
import { formatDateTime } from '../../state/history.ts';
import { discardDraft } from '../../state/history.ts';
import { Button, CopyButton } from '../../ui/Button.tsx';
import { Dialog } from '../../ui/Dialog.tsx';
import { ErrorNotice } from '../../ui/Feedback.tsx';
import { Collapsible } from '../../ui/Layout.tsx';
import { reportRejection } from '../../ui/toasts.ts';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import libraryStyles from './library.module.css';
import styles from './unsaved-files.module.css';

/** Opens the list of all file drafts, including those whose file or skill no longer exists. */
export function UnsavedFilesRow({ library }: { library: Library }) {
  const { t } = useTranslation();
  const workspaceId = useWorkspace()?.id;
  const drafts = useFileDrafts();
  const [isOpen, setIsOpen] = useState(false);
  useEffect(() => reportRejection(refreshFileDrafts()), [library]);
  if (isOpen && drafts.length === 0) setIsOpen(false);
  if (drafts.length === 0 || workspaceId === undefined) return null;

  const closeDialog = () => setIsOpen(false);
  return (
    <>
      <button
        type="button"
        className={`${libraryStyles.footerRow} ${styles.unsavedRow} row`}
        onClick={() => setIsOpen(true)}
      >
        <PencilLine />
        <span className="grow">{t('editor.unsavedFiles', { count: drafts.length })}</span>
        <ChevronRight className="chevron" />
      </button>
      {isOpen && (
        <Dialog title={t('editor.unsavedTitle')} onClose={closeDialog}>
          <p className="muted">{t('editor.unsavedHint')}</p>
          <ul className={`card ${styles.drafts}`}>
            {drafts.map((draft) => (
              <DraftRow key={draft.path} workspaceId={workspaceId} draft={draft} onOpen={closeDialog} />
            ))}
          </ul>
          <div className="dialog-actions">
            <Button onClick={closeDialog}>{t('common.close')}</Button>
          </div>
        </Dialog>
      )}
    </>
  );
}

interface DraftRowProps {
  workspaceId: number;
  draft: DraftSummary;
  onOpen: () => void;
}

function DraftRow({ workspaceId, draft: { path, updatedAt }, onOpen }: DraftRowProps) {
  const { t } = useTranslation();
  const loadDraft = useCallback(() => sendRequest('drafts.find', { workspaceId, path }), [workspaceId, path]);
  const { value: storedDraft, error } = useAsyncValue(loadDraft);
  if (error) return <ErrorNotice error={error} />;
  if (!storedDraft) return null;
  const { id, draft } = storedDraft;
  const formattedTime = formatDateTime(updatedAt);

  function openFile(fileId: string): void {
    onOpen();
    openInEditor(fileId);
  }

  return (
    <li>
      <div className="row">
        <div className="grow">
          <div className="truncate truncate-start" title={path}>
            <bdi>{id ?? path}</bdi>
          </div>
          <div className="muted small">
            {id === undefined ? t('editor.orphanedDraft', { time: formattedTime }) : formattedTime}
          </div>
        </div>
        <CopyButton text={draft.text} label={t('editor.copyText')} />
        <Button onClick={() => discardDraft(path, draft, id === undefined)}>{t('editor.discard')}</Button>
        {id !== undefined && <Button onClick={() => openFile(id)}>{t('skills.open')}</Button>}
      </div>
      {id === undefined && (
        <Collapsible label={t('editor.showText')}>
          <pre className="selectable">{draft.text}</pre>
        </Collapsible>
      )}
    </li>
  );
}
