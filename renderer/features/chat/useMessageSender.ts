import { useEffect, useRef, useState } from 'react';
import type { Attachment } from '../../../shared/domain/chat.ts';
import { serializeError } from '../../../shared/domain/errors.ts';
import { findMentions, findSkillCallProblems } from '../../../shared/domain/message-syntax.ts';
import type { Message } from '../../../shared/i18n/messages.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useWorkspace } from '../../state/app.ts';
import { clearRejections, removeAttachments } from '../../state/attachments.ts';
import { sendMessage } from '../../state/chats.ts';
import { getMessageDraft, updateMessageDraft, useMessageDraft } from '../../state/drafts.ts';
import { useSkills } from '../../state/library.ts';
import { useModelSelection } from '../../state/model-selection.ts';
import { showErrorToast } from '../../ui/toasts.ts';
import { restartFromMessage } from '../../widgets/RestartDialog.tsx';

/** The reason that an attempt to send the draft failed. */
interface SendFailure {
  /** The failure is displayed until one of these values changes. */
  inputs: unknown[];
  /** The invalid skill calls and mentions. A second attempt skips this validation. */
  problems?: Message[];
  error?: Message;
}

/** Checks and sends the draft `draftKey`. `replacedSeq` is the `seq` of the message that it replaces. */
export function useMessageSender(draftKey: string, replacedSeq?: number, onSent?: () => void) {
  const { text, attachments } = useMessageDraft(draftKey);
  const skills = useSkills();
  const workspaceId = useWorkspace()?.id;
  const { model } = useModelSelection();
  const [isSending, setIsSending] = useState(false);
  const [lastFailure, setLastFailure] = useState<SendFailure>();
  const inputs = [draftKey, text, attachments.length, model?.modelId, model?.providerId];
  const failure = lastFailure?.inputs.every((value, index) => value === inputs[index])
    ? lastFailure
    : undefined;

  const visibleDraftKeyRef = useRef<string>(undefined);
  useEffect(() => {
    visibleDraftKeyRef.current = draftKey;
    return () => void (visibleDraftKeyRef.current = undefined);
  }, [draftKey]);

  async function validateAndSendDraft(): Promise<void> {
    if (!failure?.problems) {
      const problems = findSkillCallProblems(text, skills);
      if (workspaceId !== undefined && findMentions(text).length > 0)
        problems.push(...(await sendRequest('mentions.check', { workspaceId, text, attachments })));
      if (problems.length > 0) return setLastFailure({ inputs, problems });
      // `sendMessage` targets the active chat, which may have changed during the check.
      if (visibleDraftKeyRef.current !== draftKey) return;
    }
    setLastFailure(undefined);
    const submitMessage = () =>
      sendMessage(text, replacedSeq, attachments, () => {
        clearSentContent(draftKey, text, attachments);
        onSent?.();
      });
    await (replacedSeq === undefined ? submitMessage() : restartFromMessage(replacedSeq, submitMessage));
  }

  function reportError(caughtError: unknown): void {
    const error = serializeError(caughtError);
    const isStillVisible = visibleDraftKeyRef.current === draftKey && getMessageDraft(draftKey).text === text;
    if (isStillVisible) setLastFailure({ inputs, error });
    else showErrorToast(error);
  }

  function sendDraft(): void {
    setIsSending(true);
    void validateAndSendDraft()
      .catch(reportError)
      .finally(() => setIsSending(false));
  }

  return { sendDraft, isSending, problems: failure?.problems, error: failure?.error };
}

/** Text and attachments that were added during the request stay in the draft. */
function clearSentContent(draftKey: string, sentText: string, sentAttachments: Attachment[]): void {
  const { text } = getMessageDraft(draftKey);
  if (text.startsWith(sentText)) updateMessageDraft(draftKey, { text: text.slice(sentText.length) });
  removeAttachments(draftKey, sentAttachments);
  clearRejections(draftKey);
}
