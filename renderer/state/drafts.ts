import { getEditDraftKey, type Attachment, type StoredEvent } from '../../shared/domain/chat.ts';
import { serializeError } from '../../shared/domain/errors.ts';
import type { Draft, DraftSummary, OpenedFile } from '../../shared/ipc/editor.ts';
import { onDisconnect, sendRequest } from '../ipc/client.ts';
import { reportRejection, showErrorToast } from '../ui/toasts.ts';
import { readLegacyDrafts } from './legacy-drafts.ts';
import { createGlobalStore } from './stores.ts';

// The draft service stores all unsaved input in the main process: messages, edits of sent messages, and the
// text of `DocumentModel`s.

/** Further input does not extend this delay, so a crash loses at most the input of this interval. */
const WRITE_DELAY_MS = 200;
const RETRY_DELAY_MS = 3000;

/** An unsent message, or an edit of a sent one. */
interface MessageDraft {
  text: string;
  attachments: Attachment[];
}

interface DraftState {
  /** By draft key. An empty draft has no entry. */
  messages: Record<string, MessageDraft>;
  /** The stored file drafts of every workspace, newest first. */
  files: DraftSummary[];
}

const useDrafts = createGlobalStore<DraftState>(() => ({ messages: {}, files: [] }));

interface DraftWrite {
  send: () => Promise<unknown>;
  /** Set for a write of a file draft. It returns undefined for a deletion. */
  getFileDraft?: () => Draft | undefined;
  skillKey?: number;
  isInFlight?: boolean;
}

/** The latest write of each stored value, until it succeeds. */
const unconfirmedWrites = new Map<string, DraftWrite>();
let writeTimer: ReturnType<typeof setTimeout> | undefined;
let retryTimer: ReturnType<typeof setTimeout> | undefined;
let isFailureReported = false;

function scheduleWrite(writeKey: string, write: DraftWrite): void {
  unconfirmedWrites.set(writeKey, write);
  writeTimer ??= setTimeout(() => void flushDrafts(), WRITE_DELAY_MS);
}

/**
 * Sends the scheduled writes synchronously, so any later request observes them. Resolves once each has
 * succeeded or is scheduled for a retry.
 */
export async function flushDrafts(): Promise<void> {
  clearTimeout(writeTimer);
  clearTimeout(retryTimer);
  writeTimer = retryTimer = undefined;
  const writes = [...unconfirmedWrites.values()].filter((write) => !write.isInFlight);
  await Promise.all(writes.map(sendWrite));
}

async function sendWrite(write: DraftWrite): Promise<void> {
  write.isInFlight = true;
  try {
    await write.send();
    for (const [writeKey, latestWrite] of unconfirmedWrites)
      if (latestWrite === write) unconfirmedWrites.delete(writeKey);
    if (unconfirmedWrites.size === 0) isFailureReported = false;
  } catch (error) {
    write.isInFlight = false;
    retryTimer ??= setTimeout(() => void flushDrafts(), RETRY_DELAY_MS);
    if (!isFailureReported) showErrorToast(serializeError(error));
    isFailureReported = true;
  }
}

const EMPTY_DRAFT: MessageDraft = { text: '', attachments: [] };

export const getMessageDraft = (key: string): MessageDraft =>
  useDrafts.getState().messages[key] ?? EMPTY_DRAFT;

const hasMessageDraft = (key: string): boolean => key in useDrafts.getState().messages;

export const useHasMessageDraft = (key: string): boolean => useDrafts(({ messages }) => key in messages);

export const useMessageDraft = (key: string): MessageDraft =>
  useDrafts(({ messages }) => messages[key] ?? EMPTY_DRAFT);

function setMessageDraft(key: string, draft: MessageDraft): void {
  const { [key]: _previousDraft, ...messages } = useDrafts.getState().messages;
  if (draft.text || draft.attachments.length > 0) messages[key] = draft;
  useDrafts.setState({ messages });
}

/** An omitted part is unchanged. Each part is stored separately, so typing does not resend the attachments. */
export function updateMessageDraft(key: string, changes: Partial<MessageDraft>): void {
  const previousDraft = getMessageDraft(key);
  setMessageDraft(key, { ...previousDraft, ...changes });
  for (const [part, value] of Object.entries(changes))
    scheduleWrite(`${part} ${key}`, { send: () => sendRequest('chatDrafts.save', { key, [part]: value }) });
  // Without the flush, a crash could restore the draft of a message that was sent.
  if (!hasMessageDraft(key)) void flushDrafts();
  if (changes.attachments) discardStagedFiles(previousDraft.attachments);
}

/** Deletes the staged files of those `attachments` that are in no draft. */
export function discardStagedFiles(attachments: Attachment[]): void {
  const getStagedIds = (files: Attachment[]) => files.flatMap(({ file }) => file?.stagedId ?? []);
  const draftIds = Object.values(useDrafts.getState().messages).flatMap((draft) =>
    getStagedIds(draft.attachments),
  );
  const stagedIds = getStagedIds(attachments).filter((stagedId) => !draftIds.includes(stagedId));
  // The drafts are stored first, so that a crash restores none that refers to a deleted file.
  if (stagedIds.length > 0)
    reportRejection(flushDrafts().then(() => sendRequest('attachments.discard', { stagedIds })));
}

export const deleteMessageDraft = (key: string): void => updateMessageDraft(key, EMPTY_DRAFT);

/** Replaces the draft `toKey` with the draft `fromKey`. */
export function moveMessageDraft(fromKey: string, toKey: string): void {
  updateMessageDraft(toKey, getMessageDraft(fromKey));
  deleteMessageDraft(fromKey);
}

/**
 * Returns the draft key for an edit of the sent message `seq`. A retry resends a message under a new `seq`,
 * so the key is that of an earlier attempt if it has a draft.
 */
export function findEditDraftKey(chatId: string | undefined, seq: number, events: StoredEvent[]): string {
  let attemptSeq = seq;
  while (!hasMessageDraft(getEditDraftKey(chatId, attemptSeq))) {
    const previousEvent = events[attemptSeq - 1];
    if (previousEvent?.type !== 'rewind') return getEditDraftKey(chatId, seq);
    attemptSeq = previousEvent.to;
  }
  return getEditDraftKey(chatId, attemptSeq);
}

export const useFileDrafts = (): DraftSummary[] => useDrafts((state) => state.files);

export async function refreshFileDrafts(): Promise<void> {
  useDrafts.setState({ files: await sendRequest('drafts.list') });
}

const getFileWriteKey = (path: string) => `file ${path}`;

/** Whether both keys are known and differ, which means that another skill has taken a file's path. */
export const isDifferentSkill = (skillKey?: number, otherKey?: number): boolean =>
  skillKey !== undefined && otherKey !== undefined && skillKey !== otherKey;

/** `write` supersedes the unconfirmed write for `path`, unless that belongs to a different skill. */
function scheduleFileWrite(path: string, write: DraftWrite): void {
  const writeKey = getFileWriteKey(path);
  const previousWrite = unconfirmedWrites.get(writeKey);
  if (previousWrite && isDifferentSkill(previousWrite.skillKey, write.skillKey))
    unconfirmedWrites.set(`skill ${previousWrite.skillKey} ${path}`, previousWrite);
  scheduleWrite(writeKey, write);
}

/** `getFileDraft` is called when the write is sent, so a keystroke does not serialize the document. */
export function saveFileDraft(path: string, getFileDraft: () => Draft, skillKey?: number): void {
  async function sendSaveRequest(): Promise<void> {
    await sendRequest('drafts.save', { path, skillKey, ...getFileDraft() });
    if (!useDrafts.getState().files.some((draft) => draft.path === path)) await refreshFileDrafts();
  }
  scheduleFileWrite(path, { send: sendSaveRequest, getFileDraft, skillKey });
}

export function deleteFileDraft(path: string, skillKey?: number): void {
  const sendDeleteRequest = () => sendRequest('drafts.delete', { path, skillKey }).then(refreshFileDrafts);
  scheduleFileWrite(path, { send: sendDeleteRequest, getFileDraft: () => undefined, skillKey });
  void flushDrafts();
}

/** Prevents a scheduled or failed write from attaching the draft to a later file at `path`. */
export const cancelFileDraftWrite = (path: string): void =>
  void unconfirmedWrites.delete(getFileWriteKey(path));

export const isFileDraftStored = (path: string): boolean => !unconfirmedWrites.has(getFileWriteKey(path));

/** Returns the stored `draft`, unless a later write for this file is scheduled or has failed. */
export function getLatestFileDraft({ path, skillKey, draft }: OpenedFile): Draft | undefined {
  const write = unconfirmedWrites.get(getFileWriteKey(path));
  return write?.getFileDraft && !isDifferentSkill(write.skillKey, skillKey) ? write.getFileDraft() : draft;
}

/** Loads the stored message drafts. Input that was entered in the meantime takes precedence. */
async function restoreMessageDrafts(): Promise<void> {
  for (const { key, ...storedParts } of await sendRequest('chatDrafts.list')) {
    const { text, attachments } = getMessageDraft(key);
    setMessageDraft(key, {
      text: text || (storedParts.text ?? ''),
      attachments: attachments.length > 0 ? attachments : (storedParts.attachments ?? []),
    });
  }
}

async function importLegacyDrafts(): Promise<void> {
  const legacyDrafts = await readLegacyDrafts();
  if (!legacyDrafts) return;
  for (const draft of legacyDrafts) await sendRequest('chatDrafts.save', draft);
  await restoreMessageDrafts();
  await sendRequest('chatDrafts.removeLegacyStorage');
}

/** Closing the window and quitting both dispatch `beforeunload`. */
export function startDraftService(): void {
  for (const eventName of ['blur', 'beforeunload'])
    window.addEventListener(eventName, () => void flushDrafts());
  onDisconnect(() => {
    clearTimeout(writeTimer);
    clearTimeout(retryTimer);
    writeTimer = retryTimer = undefined;
    unconfirmedWrites.clear();
    isFailureReported = false;
  });
  reportRejection(restoreMessageDrafts().then(importLegacyDrafts));
}
