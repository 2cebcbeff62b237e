import { t } from 'i18next';
import type { ChatMode } from '../../shared/domain/approvals.ts';
import { getDraftKey, type Attachment, type Chat, type StoredEvent } from '../../shared/domain/chat.ts';
import { applyEventUpdates, type EventUpdate } from '../../shared/domain/event-updates.ts';
import { getModelRemovedError, isSameModel } from '../../shared/domain/models.ts';
import type { ModelChoice } from '../../shared/domain/settings.ts';
import type { AppState } from '../../shared/ipc/contract.ts';
import { onNotice, sendRequest } from '../ipc/client.ts';
import { reportRejection, showUndoToast, toastManager } from '../ui/toasts.ts';
import { getActiveWorkspaceId, onWorkspaceChange, showView, useApp } from './app.ts';
import { getMessageDraft, moveMessageDraft, updateMessageDraft } from './drafts.ts';
import { watchStore } from './stores.ts';
import { createWorkspaceStore } from './workspace-scope.ts';

interface ChatState {
  chats: Chat[];
  /** Undefined for a new chat, which is stored with its first message. */
  activeId?: string;
  /** The active chat's event log. Undefined while it loads. */
  events?: StoredEvent[];
  /** The mode selected for a new chat that is not stored yet. */
  newChatMode?: ChatMode;
  /** The model selected for that chat. Changing the default model in another workspace does not reset it. */
  newChatModel?: ModelChoice;
  /** The text in the search field of the chat list. */
  searchQuery: string;
  /** The message to scroll to and the terms to highlight, if the chat was opened from a search. */
  searchHit?: { seq: number; terms: string[] };
}

const { useActiveStore, getStore, getAllStores, watchActiveStore } = createWorkspaceStore<ChatState>(() => ({
  chats: [],
  events: [],
  searchQuery: '',
}));

type ChatStore = ReturnType<typeof getStore>;

export const useChats = useActiveStore;

export const useActiveChat = (): Chat | undefined =>
  useChats(({ chats, activeId }) => chats.find(({ id }) => id === activeId));

export function useChatMode(): ChatMode {
  const newMode = useChats((state) => state.newChatMode);
  return useActiveChat()?.mode ?? newMode ?? 'ask';
}

export function setChatMode(mode: ChatMode): void {
  const chatId = useChats.getState().activeId;
  if (chatId) reportRejection(sendRequest('chats.setMode', { chatId, mode }));
  else getStore().setState({ newChatMode: mode });
}

/** The model of the active chat, or that with which a new chat will be created. */
export function useChatModel(): ModelChoice | null {
  const defaultModel = useApp((state) => state.settings.model);
  const newChatModel = useChats((state) => state.newChatModel);
  const chat = useActiveChat();
  return chat ? chat.model : (newChatModel ?? defaultModel);
}

/** Sets the model of the chat `chatId`, or of the workspace's new chat, and makes it the default model. */
export async function setChatModel(
  workspaceId: number | undefined,
  chatId: string | undefined,
  model: ModelChoice,
): Promise<void> {
  if (chatId) return sendRequest('chats.setModel', { chatId, model });
  const store = getStore(workspaceId);
  await sendRequest('settings.update', { model });
  store.setState({ newChatModel: model });
}

/** Resets `newChatModel` if that model is removed, or if the default model is changed in its workspace. */
function discardOutdatedModels({ settings, providers }: AppState, previousState: AppState): void {
  if (!isSameModel(settings.model, previousState.settings.model))
    getStore().setState({ newChatModel: undefined });
  for (const store of getAllStores()) {
    const { newChatModel } = store.getState();
    if (newChatModel && getModelRemovedError(newChatModel, providers, settings.localModels))
      store.setState({ newChatModel: undefined });
  }
}

export function setChatSearchQuery(searchQuery: string): void {
  getStore().setState({ searchQuery, searchHit: undefined });
}

export const getChatTitle = (chat: Pick<Chat, 'title'> | undefined): string =>
  chat?.title || t('chat.newChat');

/** By chat id. Batches that arrive during a slow frame are coalesced into one store update. */
const pendingEvents = new Map<string, EventUpdate[]>();

/** Drops the events of a chat that is closed or loading, because its log will include them. */
function flushPendingEvents(): void {
  for (const store of getAllStores()) {
    const { activeId = '', events } = store.getState();
    const newEvents = pendingEvents.get(activeId);
    if (events && newEvents) store.setState({ events: applyEventUpdates(events, newEvents) });
  }
  pendingEvents.clear();
}

export async function fetchChatEvents(chatId: string): Promise<StoredEvent[]> {
  return JSON.parse(await sendRequest('chats.events', { chatId })) as StoredEvent[];
}

async function selectChat(store: ChatStore, chatId: string | undefined): Promise<void> {
  if (chatId === store.getState().activeId) return;
  store.setState({ activeId: chatId, events: chatId ? undefined : [], searchHit: undefined });
  if (!chatId) return;
  const events = await fetchChatEvents(chatId);
  if (store.getState().activeId !== chatId) return;
  pendingEvents.delete(chatId);
  store.setState({ events });
}

/** Called by actions that unmount their own button or are usually followed by typing. */
export function focusComposer(): void {
  document.querySelector<HTMLElement>('[data-composer] textarea')?.focus();
}

export function openChat(chatId: string | undefined, searchHit?: ChatState['searchHit']): void {
  reportRejection(selectChat(getStore(), chatId));
  getStore().setState({ searchHit });
  showView('chats');
  focusComposer();
}

/** Opens `chatId`, which a request created in `workspaceId`. The view changes only if that is still active. */
export function openChatInWorkspace(workspaceId: number, chatId: string): void {
  if (workspaceId === getActiveWorkspaceId()) openChat(chatId);
  else reportRejection(selectChat(getStore(workspaceId), chatId));
}

/** Opens a new chat and prepends `text` to its draft, unless the draft already contains it. */
export function startChatWithText(text: string): void {
  const key = getDraftKey(getActiveWorkspaceId(), undefined);
  const draftText = getMessageDraft(key).text;
  if (!draftText.includes(text.trim())) updateMessageDraft(key, { text: `${text.trim()} ${draftText}` });
  openChat(undefined);
}

function getMessageAttachments(seq: number | undefined): Attachment[] {
  const event = seq === undefined ? undefined : useChats.getState().events?.[seq];
  return (event?.type === 'user' && event.attachments) || [];
}

/** Rejects if the message was not stored. `files` defaults to the attachments of the message `replacedSeq`. */
export async function sendMessage(
  text: string,
  replacedSeq?: number,
  files = getMessageAttachments(replacedSeq),
  onStored?: () => void,
): Promise<void> {
  focusComposer();
  const store = getStore();
  store.setState({ searchHit: undefined });
  const message = { text, replaces: replacedSeq, attachments: files.length > 0 ? files : undefined };
  const { activeId, newChatMode, newChatModel } = store.getState();
  if (activeId) return sendRequest('chats.send', { chatId: activeId, ...message }).then(onStored);
  const workspaceId = getActiveWorkspaceId();
  if (workspaceId === undefined) return;
  const chat = await sendRequest('chats.create', { workspaceId, mode: newChatMode, model: newChatModel });
  const chatId = chat.id;
  await sendRequest('chats.send', { chatId, ...message }).catch(async (error: unknown) => {
    await sendRequest('chats.delete', { chatId });
    throw error;
  });
  onStored?.();
  if (!store.getState().activeId) await openCreatedChat(store, chat);
  store.setState({ newChatMode: undefined, newChatModel: undefined });
}

/**
 * Opens the newly created `chat`, and transfers the text, attachments, mode and model that the user changed
 * while its first message was being sent.
 */
async function openCreatedChat(store: ChatStore, chat: Chat): Promise<void> {
  const chatId = chat.id;
  const { newChatMode: mode, newChatModel: model } = store.getState();
  if (mode && mode !== chat.mode) reportRejection(sendRequest('chats.setMode', { chatId, mode }));
  if (model && !isSameModel(model, chat.model))
    reportRejection(sendRequest('chats.setModel', { chatId, model }));
  moveMessageDraft(getDraftKey(chat.workspaceId, undefined), chatId);
  await selectChat(store, chatId);
}

/** Continues the active chat's unfinished turn. */
export async function resumeTurn(): Promise<void> {
  const chatId = useChats.getState().activeId;
  focusComposer();
  if (chatId) await sendRequest('chats.resume', { chatId });
}

export function stopRun(): void {
  const chatId = useChats.getState().activeId;
  if (chatId) reportRejection(sendRequest('chats.stop', { chatId }));
  focusComposer();
}

export async function deleteChat(chat: Chat): Promise<void> {
  const chatId = chat.id;
  const store = getStore(chat.workspaceId);
  const wasOpen = store.getState().activeId === chatId;
  await sendRequest('chats.delete', { chatId });
  if (store.getState().activeId === chatId) await selectChat(store, undefined);
  showUndoToast(
    t('chat.chatDeleted', { title: getChatTitle(chat) }),
    async () => {
      await restoreChat(chatId);
      if (wasOpen) await selectChat(store, chatId);
    },
    { id: getDeletedChatToastId(chatId) },
  );
}

const getDeletedChatToastId = (chatId: string) => `deleted chat ${chatId}`;

export async function restoreChat(chatId: string): Promise<void> {
  await sendRequest('chats.restore', { chatId });
  toastManager.close(getDeletedChatToastId(chatId));
}

export async function eraseDeletedChats(chatIds: string[]): Promise<void> {
  for (const chatId of chatIds) toastManager.close(getDeletedChatToastId(chatId));
  await sendRequest('erasure.eraseChats', { chatIds });
}

export async function eraseChat(chatId: string): Promise<void> {
  if (useChats.getState().activeId === chatId) await selectChat(getStore(), undefined);
  await sendRequest('erasure.eraseChats', { chatIds: [chatId] });
}

export async function exportChat(chatId: string): Promise<void> {
  const path = await sendRequest('chats.export', { chatId });
  if (path !== undefined) toastManager.add({ description: t('composer.exported', { path }) });
}

/** Closes the open chat if another process has deleted it. */
async function refreshChatList(workspaceId: number): Promise<void> {
  const store = getStore(workspaceId);
  const chats = await sendRequest('chats.list', { workspaceId });
  store.setState({ chats });
  if (!chats.some(({ id }) => id === store.getState().activeId)) await selectChat(store, undefined);
}

/** `sessionStorage` survives a renderer crash, so the reloaded page restores the active chat. */
const ACTIVE_CHAT_STORAGE_KEY = 'chat';

export function subscribeToChats(): void {
  let restoredChatId = sessionStorage.getItem(ACTIVE_CHAT_STORAGE_KEY);
  async function loadChats(workspaceId: number): Promise<void> {
    const [store, chatId] = [getStore(workspaceId), restoredChatId];
    restoredChatId = null;
    await refreshChatList(workspaceId);
    if (chatId && store.getState().chats.some(({ id }) => id === chatId)) await selectChat(store, chatId);
  }
  onWorkspaceChange((workspace) => workspace && reportRejection(loadChats(workspace.id)));
  watchActiveStore(
    ({ activeId }) => activeId ?? '',
    (chatId) => sessionStorage.setItem(ACTIVE_CHAT_STORAGE_KEY, chatId),
  );
  watchStore(useApp, discardOutdatedModels);
  onNotice('chats.changed', ({ workspaceId }) => {
    // An inactive workspace is refreshed when it is activated.
    if (workspaceId === getActiveWorkspaceId()) reportRejection(refreshChatList(workspaceId));
  });
  onNotice('chat.events', ({ chatId, events }) => {
    if (pendingEvents.size === 0) setTimeout(flushPendingEvents);
    pendingEvents.set(chatId, [...(pendingEvents.get(chatId) ?? []), ...events]);
  });
}
