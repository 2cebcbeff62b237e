import { useMemo, useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { isChatDirectoryPath } from '../../../shared/domain/chat-files.ts';
import { PaginatedItems } from '../../ui/Layout.tsx';
import { AttachmentChips } from './Attachments.tsx';
import { useChatFiles } from './chat-files-context.ts';
import { ExpandedCardsContext } from './expanded-cards.ts';
import { listFilesByRecency } from './file-index.ts';
import { splitResults, splitWorkspaceFiles } from './file-layout.ts';
import { FileList } from './FileList.tsx';
import { FileRow } from './FileRow.tsx';
import styles from './files.module.css';

export function PanelSection({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className={styles.panelSection} aria-label={title}>
      <h3 className="caption">{title}</h3>
      {children}
    </section>
  );
}

/** The files of the whole chat. Among results of one type, those of the latest turn are first. */
export function PanelFiles() {
  const { t } = useTranslation();
  const { index } = useChatFiles();
  const { attachments } = index;
  const [expandedKeys] = useState(() => new Set<string>());
  const attachedPaths = useMemo(() => attachments.flatMap(({ file }) => file?.path ?? []), [attachments]);
  const lists = useMemo(() => {
    const files = listFilesByRecency(index).filter(({ path }) => !attachedPaths.includes(path));
    const results = files.filter(({ path, change }) => isChatDirectoryPath(path) && change !== 'deleted');
    const workspaceFiles = files.filter(({ path }) => !isChatDirectoryPath(path));
    return [
      { name: 'results', split: splitResults(results) } as const,
      { name: 'workspace', split: splitWorkspaceFiles(workspaceFiles) } as const,
    ].filter(({ split }) => split.leadingFiles.length > 0);
  }, [index, attachedPaths]);

  if (attachments.length + lists.length === 0) {
    return (
      <PanelSection title={t('composer.files')}>
        <p className="muted small">{t('files.empty')}</p>
      </PanelSection>
    );
  }
  return (
    <ExpandedCardsContext value={expandedKeys}>
      {attachments.length > 0 && (
        <PanelSection title={t('composer.attachments')}>
          {attachedPaths.length > 0 && (
            <ul className={styles.fileList}>
              <PaginatedItems items={attachedPaths}>
                {(path) => (
                  <li key={path}>
                    <FileRow file={{ path }} isCompact />
                  </li>
                )}
              </PaginatedItems>
            </ul>
          )}
          {/* An attachment that version 0.1.0 stored has no file. */}
          <AttachmentChips files={attachments.filter(({ file }) => !file?.path)} />
        </PanelSection>
      )}
      {lists.map(({ name, split }) => (
        <PanelSection key={name} title={t(`files.${name}`)}>
          <FileList {...split} expansionKey={name}>
            {(file) => <FileRow file={file} isCompact />}
          </FileList>
        </PanelSection>
      ))}
    </ExpandedCardsContext>
  );
}
