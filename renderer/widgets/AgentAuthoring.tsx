import { Sparkles } from 'lucide-react';
import { useState } from 'react';
import { useTranslation } from 'react-i18next';
import { serializeError } from '../../shared/domain/errors.ts';
import type { Destination } from '../../shared/domain/skills.ts';
import { sendRequest } from '../ipc/client.ts';
import { openChatInWorkspace } from '../state/chats.ts';
import { IconButton } from '../ui/Button.tsx';
import { showDialog, FormDialog } from '../ui/Dialog.tsx';
import { MenuItem } from '../ui/Menu.tsx';
import { reportRejection } from '../ui/toasts.ts';
import { copySkill } from './CopySkillDialogs.tsx';
import { RootSelect } from './RootSelect.tsx';
import type { SkillActionProps, SkillDialogProps } from './skill-props.ts';

/** The agent's file tools cannot access roots outside the workspace. */
const isInWorkspace = ({ scope }: Destination) => scope !== 'user';

const startImprovementChat = (workspaceId: number, id: string) =>
  sendRequest('chats.improveSkill', { workspaceId, id }).then((chatId) =>
    openChatInWorkspace(workspaceId, chatId),
  );

export function ImproveMenuItem(props: SkillActionProps) {
  const { t } = useTranslation();

  function promptCopyIfOutsideWorkspace(error: unknown): void {
    if (serializeError(error).code !== 'skill-outside-workspace') throw error;
    showDialog((onClose) => <CopyToWorkspaceDialog {...props} onClose={onClose} />);
  }

  return (
    <MenuItem
      icon={Sparkles}
      onClick={() =>
        reportRejection(
          startImprovementChat(props.workspaceId, props.skill.id).catch(promptCopyIfOutsideWorkspace),
        )
      }
    >
      {t('authoring.improve')}
    </MenuItem>
  );
}

function CopyToWorkspaceDialog({ workspaceId, skill, onClose }: SkillDialogProps) {
  const { t } = useTranslation();
  const [rootId, setRootId] = useState('');
  const copyAndImproveSkill = async () =>
    reportRejection(
      startImprovementChat(workspaceId, await copySkill({ workspaceId, id: skill.id, rootId })),
    );
  return (
    <FormDialog
      title={t('authoring.copyToWorkspace')}
      actions={[{ label: t('authoring.copyAndImprove'), run: copyAndImproveSkill }]}
      canSubmit={rootId !== ''}
      onClose={onClose}
    >
      <p className="muted">{t('authoring.copyToWorkspaceHint')}</p>
      <RootSelect workspaceId={workspaceId} value={rootId} onChange={setRootId} filter={isInWorkspace} />
    </FormDialog>
  );
}

interface SkillFromChatProps {
  workspaceId: number;
  chatId: string;
}

export function SkillFromChatButton(props: SkillFromChatProps) {
  const { t } = useTranslation();
  return (
    <IconButton
      label={t('authoring.fromChat')}
      icon={Sparkles}
      onClick={() => showDialog((onClose) => <SkillFromChatDialog {...props} onClose={onClose} />)}
    />
  );
}

function SkillFromChatDialog({ workspaceId, chatId, onClose }: SkillFromChatProps & { onClose: () => void }) {
  const { t } = useTranslation();
  const [rootId, setRootId] = useState('');
  const startChat = () =>
    sendRequest('chats.makeSkill', { workspaceId, chatId, rootId }).then((newChatId) =>
      openChatInWorkspace(workspaceId, newChatId),
    );
  return (
    <FormDialog
      title={t('authoring.fromChat')}
      actions={[{ label: t('authoring.start'), run: startChat }]}
      canSubmit={rootId !== ''}
      onClose={onClose}
    >
      <p className="muted">{t('authoring.fromChatHint')}</p>
      <RootSelect workspaceId={workspaceId} value={rootId} onChange={setRootId} filter={isInWorkspace} />
    </FormDialog>
  );
}
