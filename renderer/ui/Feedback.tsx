import { t } from 'i18next';
import { CircleAlert, Info, TriangleAlert, Bug, CircleCheck, type LucideIcon } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { serializeError } from '../../shared/domain/errors.ts';
import type { Finding } from '../../shared/domain/skills.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { localizeMessage, useMessageFormatter } from '../i18n/i18n.ts';
import { Button } from './Button.tsx';

export const SEVERITY_ICONS = { error: CircleAlert, warning: TriangleAlert, info: Info };

export function getHighestSeverity(findings: Pick<Finding, 'severity'>[]): Finding['severity'] {
  const hasSeverity = (expectedSeverity: string) =>
    findings.some(({ severity }) => severity === expectedSeverity);
  return (['error', 'warning'] as const).find(hasSeverity) ?? 'info';
}

const NOTICE_ICONS = { ...SEVERITY_ICONS, success: CircleCheck };

interface NoticeProps {
  variant?: keyof typeof NOTICE_ICONS;
  children: ReactNode;
  action?: ReactNode;
}

export function Notice({ variant = 'info', children, action }: NoticeProps) {
  const Icon = NOTICE_ICONS[variant];
  return (
    <div className={`notice ${variant}`} role={variant === 'error' ? 'alert' : 'status'}>
      <Icon />
      <div className="grow selectable">{children}</div>
      {action}
    </div>
  );
}

export function ErrorNotice({ error, action }: { error: Message; action?: ReactNode }) {
  const formatMessage = useMessageFormatter();
  return (
    <Notice variant="error" action={action}>
      {formatMessage(error)}
    </Notice>
  );
}

interface EmptyStateProps {
  icon: LucideIcon;
  title: string;
  hint?: string;
  /** Actions that the user can take. */
  children?: ReactNode;
}

export function EmptyState({ icon: Icon, title, hint, children }: EmptyStateProps) {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {hint && <p>{hint}</p>}
      {children && <div className="row">{children}</div>}
    </div>
  );
}

/** Catches a render error, so that it does not unmount the whole React tree. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error: Message | null }> {
  override state: { error: Message | null } = { error: null };

  static getDerivedStateFromError(error: unknown) {
    return { error: serializeError(error) };
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <EmptyState icon={Bug} title={t('common.crashed')} hint={localizeMessage(this.state.error)}>
        <Button onClick={() => this.setState({ error: null })}>{t('common.tryAgain')}</Button>
      </EmptyState>
    );
  }
}
