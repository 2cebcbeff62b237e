import { t } from 'i18next';
import { getAlertKey, type Alert, type AlertTarget } from '../../shared/domain/alerts.ts';
import { onNotice, sendRequest } from '../ipc/client.ts';
import { reportRejection, toastManager } from '../ui/toasts.ts';
import { getActiveWorkspaceId } from './app.ts';
import { getChatTitle, openChatInWorkspace } from './chats.ts';
import { openTestsTab } from './evals.ts';
import { createGlobalStore } from './stores.ts';

interface AlertState {
  /** A copy of the main process's list, for all workspaces. */
  alerts: Alert[];
  /** The key of the chat or Tests tab that is visible. */
  visibleKey?: string;
}

const useAlerts = createGlobalStore<AlertState>(() => ({ alerts: [] }));

/** Returns the most urgent alert that satisfies `predicate`: an approval blocks a run, so it has priority. */
export function useAlert(predicate: (alert: Alert, isVisible: boolean) => boolean): Alert | undefined {
  return useAlerts(({ alerts, visibleKey }) => {
    const matches = alerts.filter((alert) => predicate(alert, getAlertKey(alert) === visibleKey));
    return matches.find(({ reason }) => reason === 'approval') ?? matches[0];
  });
}

/** Reports `target` as visible. Returns the function to call when it is hidden. */
export function reportVisibleAlertTarget(target: AlertTarget): () => void {
  const visibleKey = getAlertKey(target);
  useAlerts.setState({ visibleKey });
  toastManager.close(visibleKey);
  reportRejection(sendRequest('alerts.setVisible', { target }));
  return () => {
    if (useAlerts.getState().visibleKey !== visibleKey) return;
    useAlerts.setState({ visibleKey: undefined });
    reportRejection(sendRequest('alerts.setVisible', {}));
  };
}

async function openAlertTarget({ kind, workspaceId, id }: AlertTarget): Promise<void> {
  if (workspaceId !== getActiveWorkspaceId()) await sendRequest('workspaces.activate', { workspaceId });
  if (kind === 'chat') openChatInWorkspace(workspaceId, id);
  else if (workspaceId === getActiveWorkspaceId()) openTestsTab(id);
}

function showAlertToast(alert: Alert): void {
  const isChat = alert.kind === 'chat';
  toastManager.add({
    id: getAlertKey(alert),
    description: isChat
      ? t(`alerts.chat-${alert.reason}`, { title: getChatTitle(alert) })
      : t('alerts.testsApproval', { title: alert.title }),
    // An approval has no timeout, so its toast has none. Other alerts stay visible as indicators.
    ...(alert.reason === 'approval' && { timeout: 0 }),
    actionProps: {
      children: t(isChat ? 'alerts.openChat' : 'alerts.openTests'),
      onClick: () => reportRejection(openAlertTarget(alert)),
    },
  });
}

const isSameAlert = (a: Alert, b: Alert) => getAlertKey(a) === getAlertKey(b) && a.reason === b.reason;

function applyAlerts(alerts: Alert[]): void {
  const { alerts: previousAlerts, visibleKey } = useAlerts.getState();
  useAlerts.setState({ alerts });
  for (const alert of previousAlerts)
    if (!alerts.some((other) => isSameAlert(other, alert))) toastManager.close(getAlertKey(alert));
  for (const alert of alerts)
    if (getAlertKey(alert) !== visibleKey && !previousAlerts.some((other) => isSameAlert(other, alert)))
      showAlertToast(alert);
}

/** Shows a toast for each new alert whose target is not visible. `firstRender` resolves once toasts can be shown. */
export function subscribeToAlerts(firstRender: Promise<void>): void {
  const applyAfterRender = (alerts: Alert[]) => firstRender.then(() => applyAlerts(alerts));
  onNotice('alerts.changed', (alerts) => reportRejection(applyAfterRender(alerts)));
  onNotice('alert.open', (target) => reportRejection(firstRender.then(() => openAlertTarget(target))));
  // A reloaded page has missed the notices, and the main process still has the previous page's visible target.
  reportRejection(sendRequest('alerts.setVisible', {}));
  reportRejection(sendRequest('alerts.list').then(applyAfterRender));
}
