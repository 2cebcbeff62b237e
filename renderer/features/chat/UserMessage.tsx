import { Pencil } from 'lucide-react';
import { useState } from 'react';
import { useTranslation } from 'react-i18next';
import { clearRejections } from '../../state/attachments.ts';
import {
  deleteMessageDraft,
  findEditDraftKey,
  updateMessageDraft,
  useHasMessageDraft,
} from '../../state/drafts.ts';
import { focusComposer, useChats } from '../../state/chats.ts';
import { Button, CopyButton, IconButton } from '../../ui/Button.tsx';
import { AttachmentChips, AttachmentDropZone } from './Attachments.tsx';
import { MessageBox } from './MessageBox.tsx';
import type { EventOf } from './transcript-rows.ts';
import styles from './composer.module.css';

interface UserMessageProps {
  event: EventOf<'user'>;
  /** Whether the message can be edited and resent. */
  isEditable: boolean;
}

export function UserMessage({ event: { seq, text, attachments = [] }, isEditable }: UserMessageProps) {
  const { t } = useTranslation();
  const draftKey = useChats(({ activeId, events = [] }) => findEditDraftKey(activeId, seq, events));
  // The edit is stored as a draft, because this row is unmounted when it scrolls out of view.
  const hasDraft = useHasMessageDraft(draftKey);
  // An empty draft is not stored, but the editor stays open once the user has entered it.
  const [editState, setEditState] = useState<'started' | 'resumed'>();

  function startEditing(): void {
    updateMessageDraft(draftKey, { text, attachments });
    setEditState('started');
  }

  function stopEditing(): void {
    deleteMessageDraft(draftKey);
    clearRejections(draftKey);
    setEditState(undefined);
    focusComposer();
  }

  if (hasDraft || editState) {
    return (
      <AttachmentDropZone draftKey={draftKey} className={styles.messageEditor}>
        <MessageBox
          draftKey={draftKey}
          label={t('composer.editedText')}
          replacedSeq={seq}
          isBlocked={!isEditable}
          shouldFocusOnMount={editState === 'started'}
          onFocus={() => setEditState(editState ?? 'resumed')}
          onEscape={stopEditing}
          onSent={stopEditing}
        >
          {(sendDraft) => (
            <>
              <p className="grow muted small">{t('composer.editHint')}</p>
              <Button onClick={stopEditing}>{t('common.cancel')}</Button>
              <Button variant="primary" disabled={!sendDraft} onClick={sendDraft}>
                {t('composer.resend')}
              </Button>
            </>
          )}
        </MessageBox>
      </AttachmentDropZone>
    );
  }

  return (
    <div className={styles.userMessage}>
      <AttachmentChips files={attachments} />
      <div className={styles.messageRow}>
        <div className={styles.userActions}>
          {text && <CopyButton text={text} label={t('composer.copy')} />}
          {isEditable && <IconButton label={t('composer.edit')} icon={Pencil} onClick={startEditing} />}
        </div>
        {text.trim() && <p className={`${styles.messageBubble} selectable`}>{text}</p>}
      </div>
    </div>
  );
}
