import type { Diff } from '../../../shared/domain/approvals.ts';
import type { StoredEvent } from '../../../shared/domain/chat.ts';
import { getChangesByTurn, type TurnChanges } from '../../../shared/domain/turn-changes.ts';
import type { Message } from '../../../shared/i18n/messages.ts';
import { groupSteps, type StepSummary } from './step-groups.ts';
import { advanceTimer, type TurnTimer } from './turn-timer.ts';

export type EventOf<Type extends StoredEvent['type']> = StoredEvent & { type: Type };

/** A tool call and the events received for it so far. */
interface CallState {
  call: EventOf<'tool-call'>;
  progress?: string;
  approval?: EventOf<'approval'>;
  answer?: EventOf<'answer'>;
  /** The file change that the call made. */
  diff?: Diff;
  result?: EventOf<'tool-result'>;
  /** The run ended with no result for the call, because the reply that made it was incomplete. */
  isAbandoned?: true;
  /** The transcript of the sub-agent that the call started. */
  rows: Row[];
}

/** A row of the transcript. `seq` is that of the event that created it. An `isStep` row belongs to the `steps` row before it. */
export type Row = { seq: number; isStep?: true } & (
  | { kind: 'user'; event: EventOf<'user'> }
  | { kind: 'matches'; event: EventOf<'matches'> }
  | { kind: 'text' | 'reasoning'; text: string }
  | ({ kind: 'tool' } & CallState)
  /** Precedes its `rowCount` steps. `durationMs` is set once the turn has ended. */
  | { kind: 'steps'; rowCount: number; summary: StepSummary; durationMs?: number }
  | { kind: 'compaction'; summary: string; unloadedIds?: string[] }
  /** `count` consecutive automatic retries. `error` and `retryAt` are those of the latest. */
  | { kind: 'retry'; count: number; error: Message; retryAt: number }
  /** If the turn was resumed after this run, `changes` is absent: the turn's last run has them all. */
  | {
      kind: 'end';
      endEvent: EventOf<'run-end'>;
      userEvent?: EventOf<'user'>;
      reply: string;
      /** The text outside the turn's steps, if it has any steps. */
      answer?: string;
      /** The turn's running time up to this row, excluding the time that it waited for the user. */
      durationMs: number;
      changes?: TurnChanges;
      hasRunCommands: boolean;
      isResumed?: true;
    }
  | { kind: 'earlier'; rows: Row[] }
  /** The oldest pending approval of any agent. For a sub-agent, `task` is the call that started it. */
  | { kind: 'approval'; approval: EventOf<'approval'>; task?: EventOf<'tool-call'>; queuedCount: number }
);

export type RowOf<Kind extends Row['kind']> = Row & { kind: Kind };

interface Turn {
  userEvent?: EventOf<'user'>;
  reply: string[];
  timer: TurnTimer;
  calls: Map<string, RowOf<'tool'>>;
}

const createTurn = (userEvent?: EventOf<'user'>): Turn => ({
  userEvent,
  reply: [],
  timer: { elapsedMs: 0, lastEventAt: userEvent?.at ?? 0, isStopped: !userEvent },
  calls: new Map(),
});

export const isAwaitingApproval = ({ approval, answer, result, isAbandoned }: CallState): boolean =>
  approval !== undefined && !answer && !result && !isAbandoned;

export function buildRows(events: StoredEvent[]): Row[] {
  const mainRows: Row[] = [];
  const changesByTurn = getChangesByTurn(events);
  let turn = createTurn();

  for (const event of events) {
    const { seq, agent } = event;
    const rows = agent === undefined ? mainRows : (turn.calls.get(agent)?.rows ?? []);
    advanceTimer(turn.timer, event);
    switch (event.type) {
      case 'user':
        // A sub-agent's prompt is shown as the input of its `task` call.
        if (agent !== undefined) break;
        turn = createTurn(event);
        rows.push({ seq, kind: 'user', event });
        break;
      case 'matches':
        if (event.skills.length > 0) rows.push({ seq, kind: 'matches', event });
        break;
      case 'text':
      case 'reasoning':
        if (!event.text.trim()) break;
        if (event.type === 'text' && agent === undefined) turn.reply.push(event.text);
        rows.push({ seq, kind: event.type, text: event.text });
        break;
      case 'tool-call': {
        const row: RowOf<'tool'> = { seq, kind: 'tool', call: event, rows: [] };
        turn.calls.set(event.callId, row);
        rows.push(row);
        break;
      }
      case 'compaction':
        rows.push({ seq, kind: 'compaction', summary: event.summary, unloadedIds: event.unloaded });
        break;
      case 'run-end':
        for (const row of turn.calls.values()) {
          if (!row.result && (agent === undefined || row.call.agent === agent)) row.isAbandoned = true;
        }
        discardCancelledRetry(rows, event);
        if (agent !== undefined) break;
        rows.push({
          seq,
          kind: 'end',
          endEvent: event,
          userEvent: turn.userEvent,
          reply: turn.reply.join('\n\n'),
          durationMs: turn.timer.elapsedMs,
          changes: turn.userEvent && changesByTurn.get(turn.userEvent.seq),
          hasRunCommands: turn.calls.values().some(({ result }) => result?.details?.kind === 'command'),
        });
        break;
      case 'rewind': {
        const earlierRows = rows.splice(rows.findLastIndex((row) => row.seq < event.to) + 1);
        // An attempt without a reply is not shown, unless the rewind also covers later messages.
        if (earlierRows.slice(1).some(({ kind }) => !['matches', 'retry', 'end'].includes(kind))) {
          rows.push({ seq, kind: 'earlier', rows: earlierRows });
        }
        break;
      }
      case 'resume': {
        const lastRow = rows.at(-1);
        if (lastRow?.kind === 'end') Object.assign(lastRow, { isResumed: true, changes: undefined });
        break;
      }
      case 'activity':
        if (event.activity.kind === 'retrying') addRetry(rows, seq, event.activity);
        break;
      case 'command-changes':
      case 'put-back':
      case 'step-end':
      case 'summary-usage':
      case 'attachments-omitted':
        break;
      case 'tool-progress':
      case 'tool-result':
      case 'approval':
      case 'answer':
      case 'file':
        applyCallEvent(turn, event);
    }
  }
  return [...mainRows, ...buildPendingApprovalRows(turn)];
}

/** Returns a function that builds and groups rows. While a reply streams, it rebuilds only the last turn. */
export function createRowBuilder(): (events: StoredEvent[]) => Row[] {
  let cache: { turnStartEvent?: StoredEvent; rows: Row[] } = { rows: [] };
  return (events) => {
    const turnStartIndex = events.findLastIndex(({ type, agent }) => type === 'user' && agent === undefined);
    const turn = events.slice(turnStartIndex);
    const affectsEarlierTurns = turn.some(({ type }) => type === 'rewind' || type === 'put-back');
    if (turnStartIndex < 0 || affectsEarlierTurns) return groupSteps(buildRows(events));
    if (cache.turnStartEvent !== turn[0]) {
      const rows = buildRows(events.slice(0, turnStartIndex)).filter(({ kind }) => kind !== 'approval');
      cache = { turnStartEvent: turn[0], rows: groupSteps(rows) };
    }
    return cache.rows.concat(groupSteps(buildRows(turn)));
  };
}

function addRetry(rows: Row[], seq: number, { error, retryAt }: { error: Message; retryAt: number }): void {
  const lastRow = rows.at(-1);
  if (lastRow?.kind === 'retry') Object.assign(lastRow, { error, retryAt, count: lastRow.count + 1 });
  else rows.push({ seq, kind: 'retry', error, retryAt, count: 1 });
}

/** A retry was never sent if the run was stopped during its delay. */
function discardCancelledRetry(rows: Row[], { at, outcome }: EventOf<'run-end'>): void {
  const lastRow = rows.at(-1);
  if (lastRow?.kind !== 'retry' || outcome === 'failed' || lastRow.retryAt <= at) return;
  if (--lastRow.count === 0) rows.pop();
}

function applyCallEvent(
  { calls }: Turn,
  event: EventOf<'tool-progress' | 'tool-result' | 'approval' | 'answer' | 'file'>,
): void {
  const row = calls.get(event.callId);
  if (!row) return;
  if (event.type === 'tool-progress') row.progress = event.text;
  else if (event.type === 'tool-result') row.result = event;
  else if (event.type === 'approval') [row.approval, row.answer] = [event, undefined];
  else if (event.type === 'answer') row.answer = event;
  else if (event.diff) row.diff = event.diff;
}

/** Returns at most one row, so that a new approval never shifts the one that the user is about to answer. */
function buildPendingApprovalRows({ calls }: Turn): Row[] {
  const [approval, ...queuedApprovals] = [...calls.values()]
    .filter(isAwaitingApproval)
    .flatMap((row) => row.approval ?? [])
    .toSorted((a, b) => a.seq - b.seq);
  if (!approval) return [];
  const task = approval.agent === undefined ? undefined : calls.get(approval.agent)?.call;
  return [{ seq: approval.seq, kind: 'approval', approval, task, queuedCount: queuedApprovals.length }];
}

/** Compares structurally. Rebuilt rows share their event objects, so the recursion ends at the identity check. */
export function isDeepEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!a || !b || typeof a !== 'object' || typeof b !== 'object') return false;
  const entries = Object.entries(a);
  return (
    entries.length === Object.keys(b).length &&
    entries.every(([key, value]) => isDeepEqual(value, Reflect.get(b, key)))
  );
}
