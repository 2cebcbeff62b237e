import { useDeferredValue, useMemo } from 'react';
import { useTranslation } from 'react-i18next';
import type { SkillDocument } from '../../../shared/domain/skills.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import type { Conflict, DocumentState } from '../../state/document-model.ts';
import { useSkills } from '../../state/library.ts';
import { mergeDocs } from '../../state/text-merge.ts';
import { Button } from '../../ui/Button.tsx';
import { showDialog } from '../../ui/Dialog.tsx';
import { Notice } from '../../ui/Feedback.tsx';
import { DuplicateDialog } from '../../widgets/CopySkillDialogs.tsx';
import type { SkillTabProps } from '../../widgets/skill-props.ts';

export function FileNotices({ file, document }: { file: DocumentState; document: SkillDocument }) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const { writable, conflict, base, error, isDirty } = file;
  return (
    <>
      {!writable && (
        <Notice action={<DuplicateButton workspaceId={file.workspaceId} document={document} />}>
          {t('editor.readOnly')}
        </Notice>
      )}
      {error && (
        <Notice variant="error">
          {formatMessage(error)} {isDirty && t('editor.textRetained')}
        </Notice>
      )}
      {conflict && <MergeNotice file={file} conflict={conflict} />}
      {!conflict && base.digest === null && <Notice variant="warning">{t('editor.fileDeleted')}</Notice>}
    </>
  );
}

function DuplicateButton(props: SkillTabProps) {
  const { t } = useTranslation();
  const skill = useSkills().find(({ id }) => id === props.document.topLevelId);
  if (!skill) return null;
  const showDuplicateDialog = () =>
    showDialog((onClose) => <DuplicateDialog {...props} skill={skill} onClose={onClose} />);
  return <Button onClick={showDuplicateDialog}>{t('authoring.makeCopy')}</Button>;
}

function MergeNotice({
  file: { model, editorState, base },
  conflict,
}: {
  file: DocumentState;
  conflict: Conflict;
}) {
  const { t } = useTranslation();
  const editorDoc = useDeferredValue(editorState.doc);
  const canMerge = useMemo(
    () => mergeDocs(base.doc, editorDoc, conflict.incomingDoc) !== undefined,
    [base, editorDoc, conflict],
  );
  const mergeActions = (
    <div className="row">
      <Button onClick={() => model.resolveConflict('disk')}>{t('editor.keepDisk')}</Button>
      <Button onClick={() => model.resolveConflict('editor')}>{t('editor.keepEditor')}</Button>
      {canMerge && (
        <Button variant="primary" onClick={() => model.resolveConflict('both')}>
          {t('editor.keepBoth')}
        </Button>
      )}
    </div>
  );
  return (
    <Notice variant="warning" action={mergeActions}>
      {t('editor.changedOnDisk')}
    </Notice>
  );
}
