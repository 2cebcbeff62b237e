// A streaming block is stored as its first text in `chat_events`, followed by rows of `chat_event_deltas`. The deltas
// are merged into their blocks when the run ends, so each character is written twice at most.
import type { Database } from 'better-sqlite3';
import type { ChatEvent, StoredEvent } from '../../shared/domain/chat.ts';
import { applyEventUpdates, type BlockDelta, type EventUpdate } from '../../shared/domain/event-updates.ts';
import { upgradeLegacyEvents } from './legacy-events.ts';

interface EventRow {
  seq: number;
  at: number;
  event: string;
}

const parseEvent = ({ event, seq, at }: EventRow): StoredEvent =>
  Object.assign(JSON.parse(event) as ChatEvent, { seq, at });

export function prepareChatEvents(db: Database) {
  const selectEvents = db.prepare<[string], EventRow>(
    'SELECT seq, at, event FROM chat_events WHERE chat_id = ? ORDER BY seq',
  );
  const selectEvent = db.prepare<[string, number], EventRow>(
    'SELECT seq, at, event FROM chat_events WHERE chat_id = ? AND seq = ?',
  );
  const selectHasEnded = db
    .prepare<[string], number>(
      `SELECT event ->> 'type' = 'run-end' AND event ->> 'agent' IS NULL FROM chat_events
       WHERE chat_id = ? ORDER BY seq DESC LIMIT 1`,
    )
    .pluck();
  const upsertEvent = db.prepare<[string, number, number, string]>(
    'INSERT INTO chat_events VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET event = excluded.event',
  );
  const selectDeltas = db
    .prepare<[string], string>('SELECT delta FROM chat_event_deltas WHERE chat_id = ? ORDER BY id')
    .pluck();
  const insertDelta = db.prepare<[string, string]>(
    'INSERT INTO chat_event_deltas (chat_id, delta) VALUES (?, ?)',
  );
  const deleteDeltas = db.prepare<[string]>('DELETE FROM chat_event_deltas WHERE chat_id = ?');

  /** A chat whose last run has ended has no deltas, so it doesn't scan those of the running chats. */
  const listDeltas = (chatId: string) =>
    selectHasEnded.get(chatId)
      ? []
      : selectDeltas.all(chatId).map((delta) => JSON.parse(delta) as BlockDelta);

  function writeEvent(chatId: string, { seq, at, ...event }: StoredEvent): void {
    upsertEvent.run(chatId, seq, at, JSON.stringify(event));
  }

  /** Returns the blocks that have deltas, with their complete text. */
  function listStreamedBlocks(chatId: string): StoredEvent[] {
    const deltas = listDeltas(chatId);
    const sparseLog: StoredEvent[] = [];
    for (const seq of new Set(deltas.map((delta) => delta.seq))) {
      const row = selectEvent.get(chatId, seq);
      if (row) sparseLog[seq] = parseEvent(row);
    }
    return applyEventUpdates(sparseLog, deltas).filter(Boolean);
  }

  function mergeDeltas(chatId: string): void {
    for (const block of listStreamedBlocks(chatId)) writeEvent(chatId, block);
    deleteDeltas.run(chatId);
  }

  return {
    listStreamedBlocks,
    list: (chatId: string): StoredEvent[] =>
      upgradeLegacyEvents(applyEventUpdates(selectEvents.all(chatId).map(parseEvent), listDeltas(chatId))),
    /** Call it inside a transaction. */
    write(chatId: string, update: EventUpdate): void {
      if (update.type === 'delta') return void insertDelta.run(chatId, JSON.stringify(update));
      if (update.type === 'run-end' && !update.agent) mergeDeltas(chatId);
      writeEvent(chatId, update);
    },
  };
}
