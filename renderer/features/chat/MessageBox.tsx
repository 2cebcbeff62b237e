import { BookOpen, X } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { getLastSegment } from '../../../shared/domain/ids.ts';
import { findSkillCalls } from '../../../shared/domain/message-syntax.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { clearRejections, removeAttachments, useAttachmentState } from '../../state/attachments.ts';
import { useMessageDraft } from '../../state/drafts.ts';
import { useSkills } from '../../state/library.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { ErrorNotice, Notice } from '../../ui/Feedback.tsx';
import { AttachButton, AttachmentChips } from './Attachments.tsx';
import { MessageInput } from './MessageInput.tsx';
import { useMessageSender } from './useMessageSender.ts';
import styles from './composer.module.css';

interface MessageBoxProps {
  draftKey: string;
  label: string;
  /** The `seq` of the message that this one replaces. */
  replacedSeq?: number;
  isBlocked: boolean;
  shouldFocusOnMount?: boolean;
  onFocus?: () => void;
  onEscape?: () => void;
  onSent?: () => void;
  /** Renders the controls below the textarea. `sendDraft` is undefined while the draft can't be sent. */
  children: (sendDraft?: () => void) => ReactNode;
}

/** The editor for a new message, or for an earlier one if `replacedSeq` is set. */
export function MessageBox(props: MessageBoxProps) {
  const {
    draftKey,
    label,
    replacedSeq,
    isBlocked,
    shouldFocusOnMount = true,
    onFocus,
    onEscape,
    onSent,
    children,
  } = props;
  const { t } = useTranslation();
  const inputRef = useRef<HTMLTextAreaElement>(null);
  const { text, attachments: files } = useMessageDraft(draftKey);
  const formatMessage = useMessageFormatter();
  const { pendingFiles, rejections } = useAttachmentState(draftKey);
  const { isSending, problems, error, ...sender } = useMessageSender(draftKey, replacedSeq, onSent);
  const canSend =
    !isBlocked && !isSending && pendingFiles.length === 0 && (text.trim() !== '' || files.length > 0);
  const focusInput = () => inputRef.current?.focus();

  const sendDraft = canSend ? sender.sendDraft : undefined;

  // The Send button loses the focus while it is disabled.
  useEffect(() => {
    if (problems || error) inputRef.current?.focus();
  }, [problems, error]);

  function dismissRejections(): void {
    clearRejections(draftKey);
    focusInput();
  }

  return (
    <div className={styles.composer} onFocus={onFocus}>
      {error && <ErrorNotice error={error} />}
      {problems && (
        <Notice
          variant="warning"
          action={
            <Button disabled={!sendDraft} onClick={sendDraft}>
              {t('composer.sendAnyway')}
            </Button>
          }
        >
          <p>
            <strong>{t('composer.notSent')}</strong>
          </p>
          {[...new Set(problems.map(formatMessage))].map((problem) => (
            <p key={problem}>{problem}</p>
          ))}
        </Notice>
      )}
      {rejections.length > 0 && (
        <Notice
          variant="error"
          action={<IconButton label={t('common.close')} icon={X} onClick={dismissRejections} />}
        >
          {rejections.map(({ names, reason }, index) => (
            <p key={index}>
              {t('composer.attachmentRejected', { names: names.join(', '), cause: formatMessage(reason) })}
            </p>
          ))}
        </Notice>
      )}
      <AttachmentChips
        files={files}
        pendingNames={pendingFiles.map(({ name }) => name)}
        onRemove={(file) => {
          removeAttachments(draftKey, [file]);
          focusInput();
        }}
      />
      <MessageInput
        inputRef={inputRef}
        draftKey={draftKey}
        label={label}
        shouldFocusOnMount={shouldFocusOnMount}
        onEnter={() => sendDraft?.()}
        onEscape={onEscape}
      />
      <InvokedSkills text={text} />
      <div className={`row ${styles.composerControls}`}>
        <AttachButton draftKey={draftKey} onFilesSelected={focusInput} />
        {children(sendDraft)}
      </div>
    </div>
  );
}

/** Lists the skills that `text` invokes with `/`. */
function InvokedSkills({ text }: { text: string }) {
  const ids = new Set(findSkillCalls(text, useSkills()).map(({ id }) => id));
  if (ids.size === 0) return null;
  return (
    <div className={`row ${styles.invokedSkills}`}>
      {[...ids].map((id) => (
        <span key={id} className="badge" title={id}>
          <BookOpen />
          <span className="truncate">{getLastSegment(id)}</span>
        </span>
      ))}
    </div>
  );
}
