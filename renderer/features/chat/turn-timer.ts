import type { StoredEvent } from '../../../shared/domain/chat.ts';

export interface TurnTimer {
  elapsedMs: number;
  lastEventAt: number;
  /** Set between the end of a run and Continue. */
  isStopped: boolean;
  pendingApprovalIds?: Set<string>;
}

/** Whether crash recovery appended `event`, whose time is then that of the next launch. */
const isRecoveryEvent = (event: StoredEvent) =>
  (event.type === 'run-end' && event.outcome === 'interrupted') ||
  (event.type === 'tool-result' && event.status === 'interrupted');

/** Adds the time until `event` to `timer`, unless the turn was stopped or waited for an approval. */
export function advanceTimer(timer: TurnTimer, event: StoredEvent): void {
  if (!timer.isStopped && !timer.pendingApprovalIds?.size && !isRecoveryEvent(event))
    timer.elapsedMs += Math.max(0, event.at - timer.lastEventAt);
  timer.lastEventAt = Math.max(timer.lastEventAt, event.at);

  if (event.type === 'approval') (timer.pendingApprovalIds ??= new Set()).add(event.callId);
  else if (event.type === 'answer' || event.type === 'tool-result')
    timer.pendingApprovalIds?.delete(event.callId);
  else if (event.type === 'run-end' && event.agent === undefined) timer.isStopped = true;
  else if (event.type === 'resume') Object.assign(timer, { isStopped: false, pendingApprovalIds: undefined });
}
