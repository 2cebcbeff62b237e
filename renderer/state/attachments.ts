import { isSameAttachment, MAX_ATTACHMENTS } from '../../shared/domain/attachments.ts';
import type { Attachment } from '../../shared/domain/chat.ts';
import { AppError, serializeError } from '../../shared/domain/errors.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { localizeMessage } from '../i18n/i18n.ts';
import { discardStagedFiles, getMessageDraft, updateMessageDraft } from './drafts.ts';
import { readAttachment } from './read-attachment.ts';
import { createGlobalStore } from './stores.ts';

interface AttachmentRejection {
  names: string[];
  reason: Message;
}

/** The progress of attaching files to a draft. */
interface AttachmentState {
  /** The files that are being copied, or are queued for it. */
  pendingFiles: File[];
  /** The files of the last batch that were rejected, grouped by reason. */
  rejections: AttachmentRejection[];
}

const EMPTY_ATTACHMENT_STATE: AttachmentState = { pendingFiles: [], rejections: [] };

/** Keyed by draft key. */
const useAttachmentStates = createGlobalStore<Record<string, AttachmentState>>(() => ({}));

export const useAttachmentState = (key: string): AttachmentState =>
  useAttachmentStates((states) => states[key] ?? EMPTY_ATTACHMENT_STATE);

const getAttachmentState = (key: string): AttachmentState =>
  useAttachmentStates.getState()[key] ?? EMPTY_ATTACHMENT_STATE;

function updateAttachmentState(key: string, changes: Partial<AttachmentState>): void {
  useAttachmentStates.setState({ [key]: { ...getAttachmentState(key), ...changes } });
}

export function removeAttachments(key: string, removedFiles: Attachment[]): void {
  const attachments = getMessageDraft(key).attachments.filter((file) => !removedFiles.includes(file));
  updateMessageDraft(key, { attachments });
}

export const clearRejections = (key: string): void => updateAttachmentState(key, { rejections: [] });

/** Attaches each valid file to the draft `key`, and records the others in `rejections`. */
export async function attachFiles(key: string, files: File[]): Promise<void> {
  updateAttachmentState(key, {
    pendingFiles: [...getAttachmentState(key).pendingFiles, ...files],
    rejections: [],
  });
  const rejectionsByMessage = new Map<string, AttachmentRejection>();
  for (const file of files) {
    try {
      assertBelowAttachmentLimit(key);
      addAttachment(key, await readAttachment(file));
    } catch (error) {
      const reason = serializeError(error);
      const message = localizeMessage(reason);
      rejectionsByMessage.set(message, {
        reason,
        names: [...(rejectionsByMessage.get(message)?.names ?? []), file.name],
      });
    }
    const { pendingFiles } = getAttachmentState(key);
    updateAttachmentState(key, { pendingFiles: pendingFiles.toSpliced(pendingFiles.indexOf(file), 1) });
  }
  updateAttachmentState(key, {
    rejections: [...getAttachmentState(key).rejections, ...rejectionsByMessage.values()],
  });
}

/** Adds `attachment` to the draft `key`, or discards its staged file if it is a duplicate or exceeds the limit. */
function addAttachment(key: string, attachment: Attachment): void {
  const { attachments } = getMessageDraft(key);
  try {
    if (attachments.some((other) => isSameAttachment(other, attachment))) return;
    // A concurrent batch may have reached the limit during the copy.
    assertBelowAttachmentLimit(key);
    updateMessageDraft(key, { attachments: [...attachments, attachment] });
  } finally {
    discardStagedFiles([attachment]);
  }
}

function assertBelowAttachmentLimit(key: string): void {
  if (getMessageDraft(key).attachments.length >= MAX_ATTACHMENTS) {
    throw new AppError('attachments-too-many', { limit: MAX_ATTACHMENTS });
  }
}
