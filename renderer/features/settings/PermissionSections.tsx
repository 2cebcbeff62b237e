import { ShieldCheck, ShieldOff, X } from 'lucide-react';
import { useCallback, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { PermissionRule } from '../../../shared/domain/approvals.ts';
import type { Workspace } from '../../../shared/domain/workspaces.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { sendRequest } from '../../ipc/client.ts';
import { RuleText, getRuleSubject } from '../../ui/ApprovalPrompt.tsx';
import { IconButton } from '../../ui/Button.tsx';
import { ErrorNotice } from '../../ui/Feedback.tsx';
import { Section } from '../../ui/Layout.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';

const loadSandboxStatus = () => sendRequest('sandbox.status');

export function SandboxSection() {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const { value: status, error } = useAsyncValue(loadSandboxStatus);

  return (
    <Section title={t('cards.sandbox')}>
      {error && <ErrorNotice error={error} />}
      {status && (
        <div className="card">
          <div className="card-row">
            {status.problem ? (
              <div className="approval-access selectable" data-unconfined>
                <ShieldOff />
                <div>
                  <p>{t('cards.sandboxUnavailable')}</p>
                  <p className="muted small">{formatMessage(status.problem)}</p>
                </div>
              </div>
            ) : (
              <p className="approval-access">
                <ShieldCheck /> {t('cards.sandboxAvailable')}
              </p>
            )}
          </div>
        </div>
      )}
    </Section>
  );
}

/** Lists the workspace's rules, and those of its chats if there are any. */
export function PermissionRulesSections({ workspace: { id: workspaceId, name } }: { workspace: Workspace }) {
  const { t } = useTranslation();
  const [removalCount, setRemovalCount] = useState(0);
  const loadRules = useCallback(
    () =>
      Promise.all([
        sendRequest('rules.list', { workspaceId }),
        sendRequest('chatRules.list', { workspaceId }),
      ]),
    [workspaceId],
  );
  const { value: [rules, chatRules = []] = [], error } = useAsyncValue(loadRules, removalCount);
  const reloadRules = () => setRemovalCount((count) => count + 1);

  return (
    <>
      <Section title={t('cards.rules')} hint={t('cards.rulesHint', { name })}>
        {error && <ErrorNotice error={error} />}
        {rules && (
          <div className="card">
            {rules.length === 0 && <p className="card-row muted">{t('cards.noRules')}</p>}
            {rules.map((rule) => (
              <RuleRow
                key={rule.id}
                rule={rule}
                onRemove={() => sendRequest('rules.remove', { workspaceId, id: rule.id }).then(reloadRules)}
              />
            ))}
          </div>
        )}
      </Section>
      {chatRules.length > 0 && (
        <Section title={t('cards.chatRules')}>
          <div className="card">
            {chatRules.map((rule) => (
              <RuleRow
                key={rule.id}
                rule={rule}
                caption={t('cards.chatRuleScope', { title: rule.chatTitle })}
                onRemove={() => sendRequest('chatRules.remove', { id: rule.id }).then(reloadRules)}
              />
            ))}
          </div>
        </Section>
      )}
    </>
  );
}

interface RuleRowProps {
  rule: PermissionRule;
  caption?: string;
  onRemove: () => Promise<void>;
}

function RuleRow({ rule, caption, onRemove }: RuleRowProps) {
  const { t } = useTranslation();
  const subject = getRuleSubject(rule);
  return (
    <div className="card-row">
      <div className="grow">
        <RuleText rule={rule} />
        {caption && <p className="muted small truncate">{caption}</p>}
      </div>
      <IconButton
        label={subject === undefined ? t('cards.removeWorkspaceRule') : t('cards.removeRule', { subject })}
        icon={X}
        onClick={onRemove}
      />
    </div>
  );
}
