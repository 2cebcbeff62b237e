import { useState } from 'react';
import { useTranslation } from 'react-i18next';
import { TEMPLATES, type Template } from '../../../shared/domain/skills.ts';
import { sendRequest } from '../../ipc/client.ts';
import { openInEditor } from '../../state/editor.ts';
import { openNewSkill } from '../../state/library.ts';
import { showDialog, FormDialog } from '../../ui/Dialog.tsx';
import { TextField } from '../../ui/Field.tsx';
import { DirectoryNameField, previewDirectoryName } from '../../widgets/DirectoryNameField.tsx';
import { RootSelect } from '../../widgets/RootSelect.tsx';
import styles from './new-skill-dialog.module.css';

export function showNewSkillDialog(workspaceId: number): void {
  showDialog((onClose) => <NewSkillDialog workspaceId={workspaceId} onClose={onClose} />);
}

function NewSkillDialog({ workspaceId, onClose }: { workspaceId: number; onClose: () => void }) {
  const { t } = useTranslation();
  const [name, setName] = useState('');
  // The directory name follows `name` until the user edits it.
  const [editedDirectoryName, setEditedDirectoryName] = useState<string>();
  const directoryName = editedDirectoryName ?? previewDirectoryName(name);
  const [description, setDescription] = useState('');
  const [template, setTemplate] = useState<Template>('minimal');
  const [rootId, setRootId] = useState('');

  async function createSkill(): Promise<void> {
    const id = await sendRequest('skills.create', {
      workspaceId,
      name: editedDirectoryName ?? name,
      title: name,
      description,
      template,
      rootId,
    });
    await openNewSkill(workspaceId, id);
    openInEditor(id, undefined, workspaceId);
  }

  return (
    <FormDialog
      title={t('authoring.newSkill')}
      actions={[{ label: t('authoring.create'), run: createSkill }]}
      canSubmit={(editedDirectoryName ?? name).trim() !== '' && rootId !== ''}
      onClose={onClose}
    >
      <TextField label={t('authoring.name')} value={name} placeholder="release-notes" onChange={setName} />
      <DirectoryNameField
        label={t('authoring.directory')}
        value={directoryName}
        onChange={setEditedDirectoryName}
      />
      <TextField
        label={t('authoring.description')}
        hint={t('authoring.descriptionHint')}
        placeholder={t('authoring.descriptionExample')}
        value={description}
        onChange={setDescription}
      />
      <fieldset className={styles.templates}>
        <legend>{t('authoring.template')}</legend>
        {TEMPLATES.map((option) => (
          <label key={option}>
            <input
              type="radio"
              name="template"
              checked={option === template}
              onChange={() => setTemplate(option)}
            />
            {t(`authoring.${option}`)}
            <span className="muted small">{t(`authoring.${option}Hint`)}</span>
          </label>
        ))}
      </fieldset>
      <RootSelect workspaceId={workspaceId} value={rootId} onChange={setRootId} />
    </FormDialog>
  );
}
