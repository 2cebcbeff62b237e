import { isDeepStrictEqual } from 'node:util';
import { getAlertKey, type Alert, type AlertTarget } from '../../shared/domain/alerts.ts';
import type { Chat } from '../../shared/domain/chat.ts';
import type { Job } from '../../shared/domain/evals.ts';
import { getLastSegment } from '../../shared/domain/ids.ts';

/** Tracks the chats and test jobs that need user attention. Every indicator, toast and notification derives from this list. */
export function createAlerts(onChange: (alerts: Alert[]) => void) {
  let alerts: Alert[] = [];

  function replaceAlerts(shouldRemove: (alert: Alert) => boolean, newAlerts: Alert[] = []): void {
    const nextAlerts = [...alerts.filter((alert) => !shouldRemove(alert)), ...newAlerts];
    if (isDeepStrictEqual(new Set(nextAlerts), new Set(alerts))) return;
    alerts = nextAlerts;
    onChange(alerts);
  }

  return {
    list: (): Alert[] => alerts,

    /** An omitted `reason` clears the alert of the chat. */
    updateChat: (
      { id, workspaceId, title }: Pick<Chat, 'id' | 'workspaceId' | 'title'>,
      reason?: Alert['reason'],
    ): void => {
      replaceAlerts(
        (alert) => alert.kind === 'chat' && alert.id === id,
        reason && [{ kind: 'chat', workspaceId, id, title, reason }],
      );
    },

    updateJobs: (jobs: Job[]): void =>
      replaceAlerts(
        ({ kind }) => kind === 'tests',
        jobs
          .filter(({ approval }) => approval)
          .map(({ workspaceId, id }) => ({
            kind: 'tests',
            workspaceId,
            id,
            title: getLastSegment(id),
            reason: 'approval',
          })),
      ),

    /** Clears the alert of `target`, unless its `reason` is `approval`. */
    markSeen: (target: AlertTarget): void =>
      replaceAlerts((alert) => alert.reason !== 'approval' && getAlertKey(alert) === getAlertKey(target)),

    /** Clears the alerts for which `isObsolete` is true, such as those of a forgotten workspace. */
    clear: (isObsolete: (alert: Alert) => boolean): void => replaceAlerts(isObsolete),
  };
}
