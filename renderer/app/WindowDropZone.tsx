import { Download, FolderOpen } from 'lucide-react';
import { useState, type DragEvent, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { isImportableFileName } from '../../shared/domain/sources.ts';
import { startImport } from '../features/sources/ImportDialog.tsx';
import { getFilePath } from '../ipc/client.ts';
import { getActiveWorkspaceId, useApp, openWorkspace } from '../state/app.ts';
import { acceptFileDrag } from '../ui/events.ts';
import { EmptyState } from '../ui/Feedback.tsx';
import styles from './app.module.css';

/**
 * The window's root element. A dropped archive or SKILL.md is imported regardless of the drop target. Other
 * paths, unless a descendant handles them, are imported if dropped on the Skills view and otherwise opened
 * as workspaces.
 */
export function WindowDropZone({ children }: { children: ReactNode }) {
  const { t } = useTranslation();
  const [dropAction, setDropAction] = useState<'import' | 'open'>();

  function importArchives(event: DragEvent): void {
    const files = [...event.dataTransfer.files];
    if (files.length > 0 && files.every(({ name }) => isImportableFileName(name)) && acceptFileDrag(event))
      startImport(files.map((file) => getFilePath(file)));
  }

  function handleDrop(event: DragEvent): void {
    setDropAction(undefined);
    if (!acceptFileDrag(event)) return;
    const paths = [...event.dataTransfer.files].map((file) => getFilePath(file));
    if (getDropAction(event) === 'import') startImport(paths);
    else for (const path of paths) openWorkspace(path);
  }

  return (
    <div
      className={styles.appLayout}
      onDragOver={(event) => setDropAction(acceptFileDrag(event) ? getDropAction(event) : undefined)}
      onDragLeave={(event) => event.relatedTarget ?? setDropAction(undefined)}
      onDropCapture={importArchives}
      onDrop={handleDrop}
    >
      {children}
      {dropAction && (
        <div className="drop-hint">
          {dropAction === 'import' ? (
            <EmptyState icon={Download} title={t('sources.dropImport')} hint={t('sources.dropImportHint')} />
          ) : (
            <EmptyState icon={FolderOpen} title={t('app.dropDirectory')} hint={t('sources.dropOpenHint')} />
          )}
        </div>
      )}
    </div>
  );
}

function getDropAction({ target }: DragEvent): 'import' | 'open' {
  const showsSkills = useApp.getState().view === 'skills' && getActiveWorkspaceId() !== undefined;
  return showsSkills && target instanceof Element && target.closest('main') ? 'import' : 'open';
}
