import { X } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { getLastSegment } from '../../../shared/domain/ids.ts';
import type { DocumentState } from '../../state/document-model.ts';
import { closeDocuments, discardUnsavedText, useSkillDocuments } from '../../state/documents.ts';
import { openInEditor } from '../../state/editor.ts';
import { Button } from '../../ui/Button.tsx';
import { Dialog } from '../../ui/Dialog.tsx';
import styles from './editor.module.css';

export function FileTabs({ skillId, fileId }: { skillId: string; fileId: string }) {
  const { t } = useTranslation();
  const files = useSkillDocuments(skillId);
  const [closeTarget, setCloseTarget] = useState<DocumentState>();
  const listRef = useRef<HTMLUListElement>(null);
  useEffect(() => {
    listRef.current
      ?.querySelector('[aria-current=true]')
      ?.parentElement?.scrollIntoView({ block: 'nearest' });
  }, [fileId, files.length]);

  const getRelativePath = ({ id }: DocumentState) => id.slice(skillId.length + 1);
  function getTabLabel(file: DocumentState): string {
    const name = getLastSegment(file.id);
    const isAmbiguous =
      name === 'SKILL.md' || files.some(({ id }) => id !== file.id && getLastSegment(id) === name);
    return isAmbiguous ? getRelativePath(file).split('/').slice(-2).join('/') : name;
  }

  function activateAdjacentTab(file: DocumentState): void {
    const index = files.findIndex(({ model }) => model === file.model);
    if (file.id === fileId) openInEditor((files[index + 1] ?? files[index - 1])?.id ?? skillId);
  }

  function closeTab(file: DocumentState): void {
    activateAdjacentTab(file);
    closeDocuments(({ model }) => model === file.model);
  }

  async function saveAndCloseTab(file: DocumentState): Promise<void> {
    setCloseTarget(undefined);
    await file.model.save();
    // If the save failed, activate the file's tab, which shows the error.
    if (file.model.state.isDirty) openInEditor(file.id);
    else closeTab(file);
  }

  function discardChanges(file: DocumentState): void {
    setCloseTarget(undefined);
    activateAdjacentTab(file);
    discardUnsavedText(file.path);
  }

  return (
    <>
      <ul ref={listRef} className={styles.fileTabs} aria-label={t('editor.openFiles')}>
        {files.map((file) => {
          const name = getTabLabel(file);
          const isClosable = file.isDirty || files.length > 1 || file.id !== `${skillId}/SKILL.md`;
          const requestClose = () => (file.isDirty ? setCloseTarget(file) : isClosable && closeTab(file));
          return (
            <li key={file.id} onAuxClick={({ button }) => button === 1 && requestClose()}>
              <button
                type="button"
                className="truncate"
                title={getRelativePath(file)}
                aria-current={file.id === fileId}
                aria-label={file.isDirty ? t('editor.unsavedFile', { name }) : name}
                onClick={() => openInEditor(file.id)}
              >
                {name}
              </button>
              {isClosable && (
                <button
                  type="button"
                  className={styles.closeTab}
                  aria-label={t('editor.closeFile', { name })}
                  onClick={requestClose}
                >
                  {file.isDirty && <span className="dirty-indicator" />}
                  <X />
                </button>
              )}
            </li>
          );
        })}
      </ul>
      {closeTarget && (
        <Dialog
          title={t('editor.confirmSave', { name: getTabLabel(closeTarget) })}
          onClose={() => setCloseTarget(undefined)}
        >
          <p className="muted">{t('editor.confirmSaveHint')}</p>
          <div className="dialog-actions">
            <Button onClick={() => setCloseTarget(undefined)}>{t('common.cancel')}</Button>
            <Button onClick={() => discardChanges(closeTarget)}>{t('editor.discard')}</Button>
            <Button variant="primary" onClick={() => saveAndCloseTab(closeTarget)}>
              {t('common.save')}
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}
