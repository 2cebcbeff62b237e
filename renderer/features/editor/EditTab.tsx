import type { EditorView } from '@codemirror/view';
import { Columns2, FileX, FolderTree } from 'lucide-react';
import { useEffect, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { SkillDocument } from '../../../shared/domain/skills.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { getPlatform } from '../../ipc/client.ts';
import type { DocumentState } from '../../state/document-model.ts';
import { useDocument } from '../../state/documents.ts';
import { resolvesToFile, togglePanel, useEditor } from '../../state/editor.ts';
import { useLibrary } from '../../state/library.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { EmptyState } from '../../ui/Feedback.tsx';
import { isMarkdown } from '../../widgets/code/languages.ts';
import { FileNotices } from './FileNotices.tsx';
import { FileTabs } from './FileTabs.tsx';
import { LivePreview } from './LivePreview.tsx';
import { StatusBar } from './StatusBar.tsx';
import { TextPane } from './TextPane.tsx';
import styles from './editor.module.css';

interface EditTabProps {
  workspaceId: number;
  document: SkillDocument;
  fileId: string;
}

export function EditTab({ workspaceId, document, fileId }: EditTabProps) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const showsTree = useEditor((state) => state.showsTree);
  const isPreviewVisible = useEditor((state) => state.showsPreview) && isMarkdown(fileId);
  // `fileId` updates after the selection does, and a tab that was just closed must not reopen.
  const isSelected = useLibrary(({ selectedId }) => resolvesToFile(selectedId, fileId));
  const { file, error } = useDocument(workspaceId, document, fileId, isSelected);
  const [view, setView] = useState<EditorView>();

  return (
    <div className={`pane ${styles.editor}`}>
      <div className={styles.editorBar}>
        <FileTabs skillId={document.topLevelId} fileId={fileId} />
        {isMarkdown(fileId) && (
          <IconButton
            label={t('editor.livePreview')}
            icon={Columns2}
            aria-pressed={isPreviewVisible}
            onClick={() => togglePanel('showsPreview')}
          />
        )}
        <IconButton
          label={t('editor.showTree')}
          icon={FolderTree}
          className={styles.treeToggle}
          aria-pressed={showsTree}
          onClick={() => togglePanel('showsTree')}
        />
        {file?.writable && <SaveButton file={file} view={view} />}
      </div>
      {file ? (
        <>
          <FileNotices file={file} document={document} />
          <div className={styles.editorPanes}>
            <TextPane file={file} document={document} view={view} onViewChange={setView} />
            {isPreviewVisible && view && !file.conflict && (
              <LivePreview key={file.id} file={file} view={view} />
            )}
          </div>
          {view && <StatusBar file={file} view={view} />}
        </>
      ) : (
        error && <EmptyState icon={FileX} title={t('skills.cannotOpen')} hint={formatMessage(error)} />
      )}
    </div>
  );
}

function SaveButton({ file: { model, canSave }, view }: { file: DocumentState; view?: EditorView }) {
  const { t } = useTranslation();
  const isMac = getPlatform() === 'darwin';

  useEffect(() => {
    function handleKeyDown(event: KeyboardEvent): void {
      // On a non-Latin keyboard layout, match the physical key.
      const isSaveKey = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() === 's' : event.code === 'KeyS';
      if (!isSaveKey || !(isMac ? event.metaKey : event.ctrlKey) || event.altKey) return;
      event.preventDefault();
      void model.save();
    }
    window.addEventListener('keydown', handleKeyDown);
    return () => window.removeEventListener('keydown', handleKeyDown);
  }, [model, isMac]);

  return (
    <Button
      variant={canSave ? 'primary' : 'quiet'}
      disabled={!canSave}
      title={isMac ? '⌘S' : 'Ctrl+S'}
      onClick={() => {
        view?.focus();
        void model.save();
      }}
    >
      {t('common.save')}
    </Button>
  );
}
