import { CircleAlert, CirclePause, Hand } from 'lucide-react';
import { useEffect } from 'react';
import { useTranslation } from 'react-i18next';
import type { Alert, AlertTarget } from '../../shared/domain/alerts.ts';
import { reportVisibleAlertTarget, useAlert } from '../state/alerts.ts';
import styles from './alert-indicator.module.css';

const REASON_ICONS = { approval: Hand, failed: CircleAlert, 'step-limit': CirclePause };

/** Renders the icon of the most urgent alert that satisfies `predicate`, or nothing if there is none. */
export function AlertIndicator({ predicate }: { predicate: (alert: Alert, isVisible: boolean) => boolean }) {
  const { t } = useTranslation();
  const reason = useAlert(predicate)?.reason;
  if (!reason) return null;
  const Icon = REASON_ICONS[reason];
  const label = t(`alerts.${reason}`);
  return (
    <span className={styles.alertIndicator} data-reason={reason} role="img" aria-label={label} title={label}>
      <Icon />
    </span>
  );
}

/** Reports the target as visible while the calling component is mounted and `id` is defined. */
export function useVisibleAlertTarget(
  kind: AlertTarget['kind'],
  workspaceId: number | undefined,
  id: string | undefined,
): void {
  useEffect(
    () =>
      workspaceId === undefined || id === undefined
        ? undefined
        : reportVisibleAlertTarget({ kind, workspaceId, id }),
    [kind, workspaceId, id],
  );
}
