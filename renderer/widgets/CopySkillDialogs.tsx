import { t as translate } from 'i18next';
import { CopyPlus, FolderInput, TextCursorInput } from 'lucide-react';
import { useState, type ComponentType } from 'react';
import { useTranslation } from 'react-i18next';
import { getLastSegment } from '../../shared/domain/ids.ts';
import type { Input } from '../../shared/ipc/contract.ts';
import { sendRequest } from '../ipc/client.ts';
import { flushDrafts } from '../state/drafts.ts';
import { openNewSkill } from '../state/library.ts';
import { showDialog, FormDialog } from '../ui/Dialog.tsx';
import { MenuItem } from '../ui/Menu.tsx';
import { toastManager } from '../ui/toasts.ts';
import { DirectoryNameField } from './DirectoryNameField.tsx';
import { RootSelect } from './RootSelect.tsx';
import type { SkillActionProps, SkillDialogProps } from './skill-props.ts';

/** Copies the skill, opens the copy and returns its id. */
export async function copySkill(input: Input<'skills.copy'>): Promise<string> {
  const { id, excludedPaths } = await sendRequest('skills.copy', input);
  if (excludedPaths.length > 0)
    toastManager.add({
      description: translate('authoring.copiedWithExclusions', { paths: excludedPaths.join(', ') }),
    });
  await openNewSkill(input.workspaceId, id);
  return id;
}

async function moveSkill(input: Input<'skills.move'>): Promise<void> {
  void flushDrafts();
  const id = await sendRequest('skills.move', input);
  await openNewSkill(input.workspaceId, id);
}

export function CopyMenuItems(props: SkillActionProps) {
  const { t } = useTranslation();
  const { writable, isWholeDirectory, linked } = props.document;
  const createDialogOpener = (DialogComponent: ComponentType<SkillDialogProps>) => () =>
    showDialog((onClose) => <DialogComponent {...props} onClose={onClose} />);
  return (
    <>
      <MenuItem icon={CopyPlus} onClick={createDialogOpener(DuplicateDialog)}>
        {t(writable ? 'authoring.duplicateItem' : 'authoring.makeCopyItem')}
      </MenuItem>
      {(writable || linked) && !isWholeDirectory && (
        <>
          <MenuItem icon={TextCursorInput} onClick={createDialogOpener(RenameDialog)}>
            {t('authoring.renameItem')}
          </MenuItem>
          <MenuItem icon={FolderInput} onClick={createDialogOpener(CopyOrMoveDialog)}>
            {t('authoring.copyOrMoveItem')}
          </MenuItem>
        </>
      )}
    </>
  );
}

export function DuplicateDialog({ workspaceId, skill, document, onClose }: SkillDialogProps) {
  const { t } = useTranslation();
  const [name, setName] = useState(
    `${document.isWholeDirectory ? skill.name : getLastSegment(skill.id)}-copy`,
  );
  const [rootId, setRootId] = useState(skill.rootId);
  const label = t(document.writable ? 'authoring.duplicate' : 'authoring.makeCopy');
  return (
    <FormDialog
      title={label}
      actions={[{ label, run: () => copySkill({ workspaceId, id: skill.id, rootId, name }) }]}
      canSubmit={name.trim() !== ''}
      onClose={onClose}
    >
      <DirectoryNameField
        label={t('authoring.name')}
        value={name}
        currentName={getLastSegment(skill.id)}
        onChange={setName}
      />
      <RootSelect workspaceId={workspaceId} value={rootId} onChange={setRootId} />
    </FormDialog>
  );
}

function RenameDialog({ workspaceId, skill, onClose }: SkillDialogProps) {
  const { t } = useTranslation();
  const currentName = getLastSegment(skill.id);
  const [name, setName] = useState(currentName);
  return (
    <FormDialog
      title={t('authoring.rename')}
      actions={[{ label: t('authoring.rename'), run: () => moveSkill({ workspaceId, id: skill.id, name }) }]}
      canSubmit={name.trim() !== ''}
      onClose={onClose}
    >
      <DirectoryNameField
        label={t('authoring.name')}
        value={name}
        currentName={currentName}
        onChange={setName}
      />
    </FormDialog>
  );
}

function CopyOrMoveDialog({ workspaceId, skill, document, onClose }: SkillDialogProps) {
  const { t } = useTranslation();
  const [rootId, setRootId] = useState('');
  const input = { workspaceId, id: skill.id, rootId };
  return (
    <FormDialog
      title={t('authoring.copyOrMove')}
      actions={[
        { label: t('authoring.move'), run: () => moveSkill(input) },
        { label: t('authoring.copy'), run: () => copySkill(input) },
      ]}
      canSubmit={rootId !== ''}
      onClose={onClose}
    >
      <RootSelect
        workspaceId={workspaceId}
        value={rootId}
        onChange={setRootId}
        filter={({ id }) => id !== skill.rootId}
      />
      {document.linked && <p className="muted">{t('authoring.moveLinkHint')}</p>}
    </FormDialog>
  );
}
