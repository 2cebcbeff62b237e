import { app, BrowserWindow, Notification } from 'electron';
import { getAlertKey, type Alert, type AlertTarget } from '../../shared/domain/alerts.ts';
import type { Language } from '../../shared/i18n/messages.ts';
import { createAlerts } from '../services/alerts.ts';
import { labels, type Label } from './labels.ts';
import type { MainWindow } from './window.ts';

const CHAT_TITLE_LABELS: Record<Alert['reason'], Label> = {
  approval: 'chatNeedsApproval',
  failed: 'chatFailed',
  'step-limit': 'chatAtStepLimit',
};

export type NotifyingAlerts = ReturnType<typeof createNotifyingAlerts>;

/** Bounces the Dock icon, which works with no window open, or flashes the taskbar. Returns the cancel function. */
function requestAttention(): () => void {
  const { dock } = app;
  if (dock) {
    const requestId = dock.bounce('critical');
    return () => dock.cancelBounce(requestId);
  }
  const setFlashing = (isFlashing: boolean) => {
    for (const window of BrowserWindow.getAllWindows()) window.flashFrame(isFlashing);
  };
  setFlashing(true);
  return () => setFlashing(false);
}

/** Creates the list of alerts, sends it to the renderer, and shows a system notification for each that is not visible. */
export function createNotifyingAlerts(window: MainWindow, getLanguage: () => Language) {
  // The reference also prevents garbage collection of each notification, which would remove its click handler.
  const notificationsByKey = new Map<string, { alert: Alert; notification?: Notification }>();
  let visibleTarget: AlertTarget | undefined;
  let cancelAttention: (() => void) | undefined;

  const alerts = createAlerts((currentAlerts) => {
    window.notify('alerts.changed', currentAlerts);
    closeObsoleteNotifications(currentAlerts);
    currentAlerts.forEach(announceAlert);
  });

  function closeObsoleteNotifications(currentAlerts: Alert[]): void {
    for (const [key, { alert, notification }] of notificationsByKey) {
      if (currentAlerts.some((other) => getAlertKey(other) === key && other.reason === alert.reason))
        continue;
      notification?.close();
      notificationsByKey.delete(key);
    }
    if (notificationsByKey.size === 0) stopAttention();
  }

  function announceAlert(alert: Alert): void {
    const key = getAlertKey(alert);
    if (notificationsByKey.has(key)) return;
    const isFocused = BrowserWindow.getFocusedWindow() !== null;
    if (isFocused && visibleTarget && getAlertKey(visibleTarget) === key) return alerts.markSeen(alert);
    const notification = Notification.isSupported() ? showNotification(alert) : undefined;
    notificationsByKey.set(key, { alert, notification });
    // A notification can fail or be suppressed. In an unsigned macOS app it always fails.
    if (!isFocused) cancelAttention ??= requestAttention();
  }

  function showNotification(alert: Alert): Notification {
    const label = alert.kind === 'tests' ? 'testsNeedApproval' : CHAT_TITLE_LABELS[alert.reason];
    // The command, path or error is omitted, since a locked screen may show this.
    const notification = new Notification({ title: labels[label][getLanguage()], body: alert.title });
    notification.on('click', () => window.showAndNotify('alert.open', alert));
    notification.show();
    return notification;
  }

  function stopAttention(): void {
    cancelAttention?.();
    cancelAttention = undefined;
  }

  app.on('browser-window-focus', () => {
    stopAttention();
    if (visibleTarget) alerts.markSeen(visibleTarget);
  });

  return {
    ...alerts,
    setVisibleTarget(target: AlertTarget | undefined): void {
      const seenTargets = [visibleTarget, target];
      visibleTarget = target;
      for (const seenTarget of seenTargets) if (seenTarget) alerts.markSeen(seenTarget);
    },
  };
}
