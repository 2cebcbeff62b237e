import type { Database } from 'better-sqlite3';
import type { ChatMode } from '../../shared/domain/approvals.ts';
import type { Chat } from '../../shared/domain/chat.ts';
import type { EventUpdate } from '../../shared/domain/event-updates.ts';
import type { ModelChoice } from '../../shared/domain/settings.ts';
import { prepareChatEvents } from './chat-events.ts';
import { queueErasure } from './erasure.ts';

export type ChatRow = Omit<Chat, 'running' | 'waiting'>;

type ChatColumns = Omit<ChatRow, 'model'> & { providerId: string | null; modelId: string | null };

function toChatRow({ providerId, modelId, ...chat }: ChatColumns): ChatRow {
  return { ...chat, model: providerId === null || modelId === null ? null : { providerId, modelId } };
}

const SELECT_CHATS = `
  SELECT id, workspace_id AS workspaceId, title, updated_at AS updatedAt, mode,
    provider_id AS providerId, model_id AS modelId
  FROM chats WHERE deleted_at IS NULL`;

/** `:updatedAt`, or a time after that of every other chat in the workspace if the clock was set back. */
const getActivityTime = (workspaceId: string) => `max(:updatedAt, ifnull((
  SELECT updated_at + 1 FROM chats AS other WHERE other.workspace_id = ${workspaceId} AND other.id <> :id
  ORDER BY updated_at DESC LIMIT 1), 0))`;

export function createChatQueries(db: Database) {
  const selectByWorkspace = db.prepare<[number], ChatColumns>(
    `${SELECT_CHATS} AND workspace_id = ? ORDER BY updated_at DESC, rowid DESC`,
  );
  const selectById = db.prepare<[string], ChatColumns>(`${SELECT_CHATS} AND id = ?`);
  const selectAnyById = db.prepare<[string]>('SELECT 1 FROM chats WHERE id = ?');
  const insert = db.prepare<ChatColumns>(`
    INSERT INTO chats (id, workspace_id, title, updated_at, mode, provider_id, model_id)
    VALUES (:id, :workspaceId, :title, ${getActivityTime(':workspaceId')}, :mode, :providerId, :modelId)`);
  const setMode = db.prepare<[ChatMode, string]>('UPDATE chats SET mode = ? WHERE id = ?');
  const setModel = db.prepare<[string, string, string]>(
    'UPDATE chats SET provider_id = ?, model_id = ? WHERE id = ?',
  );
  const setTitle = db.prepare<[string, string]>('UPDATE chats SET title = ? WHERE id = ?');
  const updateActivityTime = db.prepare<{ id: string; updatedAt: number }>(
    `UPDATE chats SET updated_at = max(updated_at, ${getActivityTime('chats.workspace_id')}) WHERE id = :id`,
  );
  const markDeleted = db.prepare<[number, string]>(`
    UPDATE chats SET deleted_at = ?, deletion_order = (SELECT ifnull(max(deletion_order), 0) + 1 FROM chats)
    WHERE id = ?`);
  const markRestored = db.prepare<[string]>('UPDATE chats SET deleted_at = NULL WHERE id = ?');
  const selectExpiredIds = db.prepare<[number], string>('SELECT id FROM chats WHERE deleted_at < ?').pluck();
  const selectAllIds = db.prepare<[number], string>('SELECT id FROM chats WHERE workspace_id = ?').pluck();
  // A chat with no events was deleted because its first message could not be sent.
  const selectDeleted = db.prepare<
    [],
    { id: string; title: string; workspacePath: string; deletedAt: number }
  >(`
    SELECT chats.id, title, path AS workspacePath, deleted_at AS deletedAt
    FROM chats JOIN workspaces ON workspaces.id = workspace_id
    WHERE deleted_at IS NOT NULL AND EXISTS (SELECT 1 FROM chat_events WHERE chat_id = chats.id)
    ORDER BY deletion_order DESC, deleted_at DESC`);
  const deleteById = db
    .prepare<[string], number>('DELETE FROM chats WHERE id = ? RETURNING workspace_id')
    .pluck();
  const erase = db.transaction((ids: string[]): number[] =>
    ids.flatMap((id) => {
      queueErasure(db.name, { kind: 'chat', id });
      return deleteById.all(id);
    }),
  );

  const events = prepareChatEvents(db);
  const insertUse = db.prepare(`
    INSERT OR IGNORE INTO skill_uses (chat_id, seq, workspace_id, skill_id, tokens, at)
    SELECT id, @seq, workspace_id, @skillId, @tokens, @at FROM chats WHERE id = @chatId`);
  // CROSS JOIN fixes the order, so that only the last event of each chat is read.
  const selectUnfinished = db.prepare<[], { chatId: string; seq: number; at: number }>(`
    SELECT chat_id AS chatId, seq, at FROM chats CROSS JOIN chat_events
      ON chat_id = chats.id AND seq = (SELECT max(seq) FROM chat_events WHERE chat_id = chats.id)
    WHERE event ->> 'type' NOT IN ('run-end', 'put-back') OR event ->> 'agent' IS NOT NULL`);

  return {
    /** Most recently active first. Like `get`, it omits deleted chats. */
    list: (workspaceId: number): ChatRow[] => selectByWorkspace.all(workspaceId).map(toChatRow),
    get: (id: string): ChatRow | undefined => selectById.all(id).map(toChatRow)[0],
    add: ({ model, ...chat }: ChatRow): void =>
      void insert.run({ providerId: null, modelId: null, ...chat, ...model }),
    rename: (id: string, title: string): void => void setTitle.run(title, id),
    setMode: (id: string, mode: ChatMode): void => void setMode.run(mode, id),
    setModel: (id: string, { providerId, modelId }: ModelChoice): void =>
      void setModel.run(providerId, modelId, id),
    delete: (id: string): void => void markDeleted.run(Date.now(), id),
    restore: (id: string): void => void markRestored.run(id),
    listDeletedBefore: (time: number): string[] => selectExpiredIds.all(time),
    /** Deletes the rows and queues their erasure. Returns the workspace id of each chat that existed. */
    erase,
    /** Most recently deleted first. */
    listDeleted: () => selectDeleted.all(),
    /** Includes deleted chats. */
    exists: (id: string): boolean => selectAnyById.get(id) !== undefined,
    /** Includes deleted chats. */
    listAllIds: (workspaceId: number): string[] => selectAllIds.all(workspaceId),

    listEvents: events.list,

    saveEvents: db.transaction((chatId: string, updates: EventUpdate[]) => {
      for (const update of updates) {
        events.write(chatId, update);
        if (update.type !== 'tool-result' || !update.source) continue;
        const { id: skillId } = update.output as { id: string };
        insertUse.run({ chatId, seq: update.seq, skillId, tokens: update.tokens, at: update.at });
      }
      // Closing an interrupted run at start-up is not activity.
      const lastEvent = updates.findLast((update) => update.type !== 'delta');
      if (lastEvent && !(lastEvent.type === 'run-end' && lastEvent.outcome === 'interrupted'))
        updateActivityTime.run({ id: chatId, updatedAt: lastEvent.at });
    }),

    /** Returns the last event of each chat whose last run has no `run-end`. */
    listUnfinishedRuns: () => selectUnfinished.all(),
  };
}

interface MessageRow {
  seq: number;
  text: string;
}

export function createMessageQueries(db: Database) {
  const { listStreamedBlocks } = prepareChatEvents(db);
  // LIKE on the stored JSON rules out most events before any is parsed.
  const selectLike = db.prepare<[string, string, string], MessageRow>(String.raw`
    SELECT seq, event ->> 'text' AS text FROM chat_events AS message
    WHERE chat_id = ? AND event LIKE ? ESCAPE '\' AND event LIKE ? ESCAPE '\'
      AND event ->> 'type' IN ('user', 'text') AND event ->> 'agent' IS NULL
    ORDER BY seq`);
  const selectRewinds = db.prepare<[string], { seq: number; to: number }>(`
    SELECT seq, event ->> 'to' AS "to" FROM chat_events WHERE chat_id = ? AND event ->> 'type' = 'rewind'`);

  return {
    /** Returns the user and agent messages that may contain the first two words. False positives are possible. */
    findCandidates(chatId: string, [firstWord = '', secondWord = '']: string[]): MessageRow[] {
      const streamingReplies = listStreamedBlocks(chatId).flatMap((block) =>
        block.type === 'text' && !block.agent ? [{ seq: block.seq, text: block.text }] : [],
      );
      return selectLike
        .all(chatId, toLikePattern(firstWord), toLikePattern(secondWord))
        .filter(({ seq }) => !streamingReplies.some((reply) => reply.seq === seq))
        .concat(streamingReplies)
        .sort((a, b) => a.seq - b.seq);
    },
    listRewinds: (chatId: string) =>
      selectRewinds.all(chatId).map((rewind) => ({ ...rewind, type: 'rewind' as const, at: 0 })),
  };
}

function toLikePattern(word: string): string {
  const storedForm = JSON.stringify(word).slice(1, -1);
  // LIKE is case-insensitive only for ASCII, so any other cased letter becomes a wildcard.
  return `%${storedForm.replace(/[\\%_]/g, '\\$&').replace(/(?![a-zA-Z])\p{Cased}/gu, '_')}%`;
}
