import { randomUUID } from 'node:crypto';
import type { Alert } from '../../shared/domain/alerts.ts';
import type { ApprovalAnswer, ChatMode } from '../../shared/domain/approvals.ts';
import {
  findResumableTurn,
  type ChatEvent,
  type RunOutcome,
  type StoredEvent,
  type Chat,
} from '../../shared/domain/chat.ts';
import { AppError, serializeError } from '../../shared/domain/errors.ts';
import type { EventUpdate } from '../../shared/domain/event-updates.ts';
import type { ModelChoice } from '../../shared/domain/settings.ts';
import type { Input, Notify, Output } from '../../shared/ipc/contract.ts';
import type { ApprovalQueue } from '../agent/approvals/approval-queue.ts';
import { appendEvent, createInterruptionEvents, createRewindEvent } from '../agent/event-log.ts';
import { startRun, type RunOptions, type RunOwner } from '../agent/start-run.ts';
import { ensureChatDirectory } from '../platform/chat-directories.ts';
import type { Task } from '../platform/task-scope.ts';
import type { Model } from '../providers/model.ts';
import type { ChatRow } from '../store/chats.ts';
import type { Store } from '../store/store.ts';
import { LONG_LOCK_TIMEOUT_MS } from '../store/write-lock.ts';
import { createChatRequester } from './approvals.ts';
import { createAttachmentStaging } from './attachment-staging.ts';
import { createErasure, type ErasureOptions } from './erasure.ts';
import { createEventRecorder, type EventRecorder } from './event-recorder.ts';
import { backUpCommandChanges, backUpFile, undoTurn } from './revert.ts';

const EXPIRY_CHECK_INTERVAL_MS = 60 * 60 * 1000;
const MAX_TITLE_CHARACTERS = 60;

/** Truncates `message` to `MAX_TITLE_CHARACTERS` grapheme clusters, on one line. */
export function deriveTitle(message: string): string {
  const singleLine = message.trim().replace(/\s+/g, ' ');
  const graphemes = Iterator.from(new Intl.Segmenter().segment(singleLine));
  const firstExcludedGrapheme = graphemes.drop(MAX_TITLE_CHARACTERS).next().value;
  return firstExcludedGrapheme
    ? `${singleLine.slice(0, firstExcludedGrapheme.index).trimEnd()}…`
    : singleLine;
}

interface ModelResolver {
  /** Resolves `choice`, or the default model if it is omitted. Throws if that model is unavailable. */
  resolveModel(choice?: ModelChoice | null): Model;
}

interface ChatsOptions {
  store: Store;
  providers: ModelResolver;
  getSession: (workspaceId: number) => RunOwner;
  approvals: ApprovalQueue;
  notify: Notify;
  /** Called with the reason when `chat` needs user action, and without one to clear the alert. */
  onAlert?: (chat: ChatRow, reason?: Alert['reason']) => void;
  createBaseline?: RunOptions['createBaseline'];
  scrub?: ErasureOptions['scrub'];
}

export type Chats = ReturnType<typeof createChats>;

export function createChats({
  store,
  providers,
  getSession,
  approvals,
  notify,
  onAlert,
  createBaseline,
  scrub,
}: ChatsOptions) {
  /** By chat id. Each is a task of its workspace's session. */
  const runs = new Map<string, Task>();
  /** By chat id: the messages whose attachments are being copied. */
  const pendingSends = new Map<string, Task>();
  const staging = createAttachmentStaging(store);
  /** The undo in progress, by chat id. */
  const undoTasks = new Map<string, Task>();
  /** Recorders, by chat id, whose final flush failed, for example on a full disk. */
  const unflushedRecorders = new Map<string, EventRecorder>();
  const reportError = (error: unknown): void => notify('app.failed', serializeError(error));

  const isWaiting = (chatId: string): boolean => approvals.listPending(chatId).length > 0;
  const toChat = (row: ChatRow): Chat => ({
    ...row,
    running: runs.has(row.id),
    waiting: isWaiting(row.id),
  });
  const notifyChanged = ({ workspaceId }: Pick<ChatRow, 'workspaceId'>): void =>
    notify('chats.changed', { workspaceId });
  const erasure = createErasure({
    store,
    scrub,
    async releaseChat(chatId) {
      await stopRun(chatId);
      unflushedRecorders.get(chatId)?.dispose();
      unflushedRecorders.delete(chatId);
    },
    onChange: (workspaceId) => notifyChanged({ workspaceId }),
  });
  const eraseExpiredChats = (): void => void erasure.eraseExpiredChats().catch(reportError);
  let expiryTimer: NodeJS.Timeout | undefined;

  /** `chat` was read when the run started, which can be before it had a title. A deleted chat has no alert. */
  function updateAlert(chat: ChatRow, reason?: Alert['reason']): void {
    const currentChat = store.chats.get(chat.id);
    onAlert?.(currentChat ?? chat, currentChat && reason);
  }

  function getChatRow(chatId: string): ChatRow {
    const row = store.chats.get(chatId);
    if (!row) throw new AppError('chat-unknown');
    return row;
  }

  function assertIdle(chatId: string): void {
    if (runs.has(chatId) || undoTasks.has(chatId)) throw new AppError('chat-busy');
  }

  function getWorkspace({ workspaceId }: Pick<ChatRow, 'workspaceId'>) {
    const workspace = store.workspaces.get(workspaceId);
    if (!workspace) throw new AppError('workspace-unknown');
    return workspace;
  }

  /** Stores `events` before it notifies the renderer, so that only stored events are displayed. */
  function publishEvents(chatId: string, events: EventUpdate[]): void {
    store.chats.saveEvents(chatId, events);
    notify('chat.events', { chatId, events });
  }

  /** Stores the remaining events of the previous run. Call it before appending any event to the chat. */
  function flushPreviousRun(chatId: string): void {
    unflushedRecorders.get(chatId)?.flush();
    unflushedRecorders.delete(chatId);
  }

  /** Copies the attachments into the chat's directory, and sends the message. If it rejects, no copy remains. */
  async function sendWithAttachments(input: Input<'chats.send'>): Promise<void> {
    const { chatId, attachments = [] } = input;
    if (pendingSends.has(chatId)) throw new AppError('chat-busy');
    if (attachments.length === 0) return send(input);
    const chat = getChatRow(chatId);
    if (runs.has(chatId)) throw new AppError('chat-busy');
    // An unavailable model is reported before the copy, which can take seconds.
    providers.resolveModel(chat.model);
    const { authoring, tasks } = getSession(chat.workspaceId);
    const task = tasks.start(async () => {
      const { copyAttachments } = await import('./attachments.ts');
      const chatDirectory = ensureChatDirectory(authoring.locations, chatId);
      await copyAttachments(chatDirectory, attachments, staging.getSourcePath, (copies) =>
        store.writeLock.runWhenAvailable(() => send({ ...input, attachments: copies })),
      );
    });
    pendingSends.set(chatId, task);
    await task.completion.finally(() => pendingSends.delete(chatId));
  }

  /** Stores the message and starts its run. `attachments` are already in the chat's directory. */
  function send({ chatId, text, attachments = [], replaces }: Input<'chats.send'>): void {
    const chat = getChatRow(chatId);
    assertIdle(chatId);
    if (!text.trim() && attachments.length === 0) throw new AppError('message-blank');
    const launchRun = prepareRun(chat);

    flushPreviousRun(chatId);
    const storedEvents = store.chats.listEvents(chatId);
    const log = [...storedEvents];
    if (replaces !== undefined) appendEvent(log, createRewindEvent(replaces, log));
    const history = [...log];
    const turn = appendEvent(log, { type: 'user', text, ...(attachments.length > 0 && { attachments }) }).seq;
    if (!chat.title) store.chats.rename(chatId, deriveTitle(text.trim() || (attachments[0]?.name ?? '')));
    publishEvents(chatId, log.slice(storedEvents.length));

    launchRun(turn, log, { history, request: { message: text, attachments } });
  }

  function resume(chatId: string): void {
    const chat = getChatRow(chatId);
    assertIdle(chatId);
    const launchRun = prepareRun(chat);

    flushPreviousRun(chatId);
    const history = store.chats.listEvents(chatId);
    const turn = findResumableTurn(history);
    if (turn === undefined) throw new AppError('turn-not-resumable');
    launchRun(turn, history, { history, request: 'resume' });
  }

  /** Throws if the chat's model or workspace is unavailable. Otherwise returns the function that starts a run. */
  function prepareRun(chat: ChatRow) {
    const chatId = chat.id;
    const model = providers.resolveModel(chat.model);
    const { authoring, tasks } = getSession(chat.workspaceId);
    tasks.throwIfDisposed();
    const requester = createChatRequester(store, chat, () => {
      notifyChanged(chat);
      updateAlert(chat, isWaiting(chatId) ? 'approval' : undefined);
    });

    return (turn: number, log: StoredEvent[], turnOptions: Pick<RunOptions, 'history' | 'request'>): void => {
      const recorder = createEventRecorder(
        log,
        store.writeLock,
        (batch) => publishEvents(chatId, batch),
        reportError,
      );
      const task = tasks.start((signal) =>
        recordRun(chat, recorder, () =>
          startRun(authoring, {
            ...turnOptions,
            model,
            createBaseline,
            chatDirectory: ensureChatDirectory(authoring.locations, chatId),
            approvalHandler: approvals.createHandler(requester),
            backUpFile: (change) => backUpFile({ store, chatId, turn }, change),
            backUpCommandChanges: (changes) => backUpCommandChanges({ store, chatId, turn }, changes),
            signal,
          }),
        ),
      );
      runs.set(chatId, task);
      onAlert?.(chat);
      notifyChanged(chat);
    };
  }

  async function recordRun(
    chat: ChatRow,
    recorder: EventRecorder,
    startEvents: () => AsyncIterable<ChatEvent>,
  ): Promise<void> {
    try {
      let outcome: RunOutcome | undefined;
      for await (const event of startEvents()) {
        // `send` stored the user's message before the run started.
        if (event.type !== 'user' || event.agent) recorder.record(event);
        if (event.type === 'run-end' && !event.agent) outcome = event.outcome;
      }
      if (!(await recorder.tryFlush())) unflushedRecorders.set(chat.id, recorder);
      if (outcome === 'failed' || outcome === 'step-limit') updateAlert(chat, outcome);
    } catch (error) {
      unflushedRecorders.set(chat.id, recorder);
      reportError(error);
    } finally {
      runs.delete(chat.id);
      notifyChanged(chat);
    }
  }

  function closeUnfinishedRuns(): void {
    for (const { chatId, seq, at } of store.chats.listUnfinishedRuns()) {
      if (runs.has(chatId)) continue;
      const interruptionEvents = createInterruptionEvents(store.chats.listEvents(chatId));
      publishEvents(
        chatId,
        interruptionEvents.map((event, index) => ({ ...event, seq: seq + 1 + index, at })),
      );
    }
  }

  /** Aborts the chat's run, and resolves after its last event is stored. */
  async function stopRun(chatId: string): Promise<void> {
    if (pendingSends.has(chatId)) await pendingSends.get(chatId)?.stop();
    await (runs.get(chatId) ?? undoTasks.get(chatId))?.stop();
  }

  return {
    erasure,
    staging,
    send,
    sendWithAttachments,
    resume,
    stop: stopRun,
    answerApproval: (chatId: string, callId: string, answer: ApprovalAnswer): void =>
      approvals.answer(chatId, callId, answer),
    list: (workspaceId: number): Chat[] => store.chats.list(workspaceId).map(toChat),
    listEvents: (chatId: string): StoredEvent[] => store.chats.listEvents(getChatRow(chatId).id),

    /** An omitted `model` defaults to the default model, and does not follow later changes to it. */
    create(workspaceId: number, mode: ChatMode = 'ask', model = store.settings.get().model): Chat {
      getWorkspace({ workspaceId });
      const chat = { id: randomUUID(), workspaceId, title: '', updatedAt: Date.now(), mode, model };
      store.chats.add(chat);
      notifyChanged(chat);
      return toChat(chat);
    },

    setMode(chatId: string, mode: ChatMode): void {
      const chat = getChatRow(chatId);
      store.chats.setMode(chatId, mode);
      approvals.reevaluate();
      notifyChanged(chat);
    },

    /** Applies from the next message: a run in progress keeps its model. `model` also becomes the default. */
    setModel(chatId: string, model: ModelChoice): void {
      const chat = getChatRow(chatId);
      store.chats.setModel(chatId, model);
      store.settings.update({ model });
      notifyChanged(chat);
    },

    async revertFileChanges(chatId: string, turn: number): Promise<Output<'chats.revertFileChanges'>> {
      const chat = getChatRow(chatId);
      const workspace = getWorkspace(chat);
      assertIdle(chatId);
      flushPreviousRun(chatId);
      const { authoring, tasks } = getSession(chat.workspaceId);
      const publishEvent = (event: StoredEvent) => publishEvents(chatId, [event]);
      // As a task, it is awaited at quit and before the chat is erased.
      const task = tasks.start(() =>
        undoTurn({ store, chatId, turn }, workspace.path, authoring.locations, publishEvent),
      );
      undoTasks.set(chatId, task);
      return task.completion.finally(() => undoTasks.delete(chatId));
    },

    rename(chatId: string, title: string): void {
      const chat = getChatRow(chatId);
      store.chats.rename(chatId, title);
      notifyChanged(chat);
    },

    async delete(chatId: string): Promise<void> {
      const chat = getChatRow(chatId);
      store.chats.delete(chatId);
      eraseExpiredChats();
      onAlert?.(chat);
      notifyChanged(chat);
      await stopRun(chatId);
    },

    restore(chatId: string): void {
      store.chats.restore(chatId);
      notifyChanged(getChatRow(chatId));
    },

    /**
     * Call it at start-up. Ends the runs that a crash left unfinished, and schedules erasure of expired
     * chats.
     */
    recoverInterruptedRuns(): void {
      staging.discardOrphans().catch(reportError);
      eraseExpiredChats();
      expiryTimer ??= setInterval(eraseExpiredChats, EXPIRY_CHECK_INTERVAL_MS).unref();
      if (store.chats.listUnfinishedRuns().length > 0)
        store.writeLock
          .runWhenAvailable(closeUnfinishedRuns, { timeoutMs: LONG_LOCK_TIMEOUT_MS })
          .catch(reportError);
    },

    /** Stores the events that are still in memory. Await it after the sessions are closed, and before the store is. */
    async close(): Promise<void> {
      clearInterval(expiryTimer);
      await erasure.waitUntilIdle();
      await Promise.allSettled([...unflushedRecorders.values()].map((recorder) => recorder.close()));
    },
  };
}
