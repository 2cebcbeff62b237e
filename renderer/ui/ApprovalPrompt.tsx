import './approval-prompt.css';
import { ArrowUp, FolderPen, Globe, ShieldOff, ShieldQuestionMark } from 'lucide-react';
import { useEffect, useId, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type {
  CommandAction,
  PermissionRule,
  ToolAction,
  ApprovalAnswer,
} from '../../shared/domain/approvals.ts';
import { useMessageFormatter } from '../i18n/i18n.ts';
import { Button } from './Button.tsx';
import { DiffCounts, DiffView } from './DiffView.tsx';
import { EscapedText } from './EscapedText.tsx';
import { handleKeys } from './events.ts';

interface ApprovalPromptProps {
  action: ToolAction;
  rules?: PermissionRule[];
  /** The prompt of the sub-agent that requests the approval, if the main agent doesn't. */
  taskPrompt?: string;
  /** The number of approvals queued behind this one. */
  queuedCount?: number;
  onAnswer: (answer: ApprovalAnswer) => void;
}

/**
 * Shows `action` untruncated, above the answer buttons. It never takes the focus, so a keystroke intended for
 * another control can't answer it. Shift+Tab reaches it from the message box.
 */
export function ApprovalPrompt({
  action,
  rules = [],
  taskPrompt,
  queuedCount = 0,
  onAnswer,
}: ApprovalPromptProps) {
  const { t } = useTranslation();
  const rulesId = useId();
  const sectionRef = useRef<HTMLElement>(null);
  const [reason, setReason] = useState('');
  const [headerRef, isHeaderInView] = useInView();
  const denial: ApprovalAnswer = { verdict: 'no', reason: reason.trim() || undefined };

  function dismissReason(): void {
    setReason('');
    sectionRef.current?.focus({ preventScroll: true });
  }

  return (
    <section ref={sectionRef} tabIndex={-1} className="approval" aria-label={t('cards.approval')}>
      <header ref={headerRef} className="row">
        <ShieldQuestionMark />
        <h3>
          <ApprovalTitle action={action} />
        </h3>
        <span className="grow truncate muted small">
          {taskPrompt !== undefined && t('cards.requestedBy', { prompt: taskPrompt })}
        </span>
        {queuedCount > 0 && <span className="badge">{t('cards.queuedCount', { count: queuedCount })}</span>}
      </header>
      <ActionDetails action={action} />
      <footer>
        {rules.length > 0 && (
          <div id={rulesId} className="approval-rules small">
            <p className="muted">{t('cards.storedRulesHint')}</p>
            {rules.map((rule, index) => (
              <RuleText key={index} rule={rule} />
            ))}
          </div>
        )}
        <div className="row">
          <input
            className="input grow"
            value={reason}
            aria-label={t('cards.reason')}
            placeholder={t('cards.reason')}
            onChange={({ target }) => setReason(target.value)}
            onKeyDown={(event) =>
              handleKeys(event, {
                Enter: denial.reason ? () => onAnswer(denial) : undefined,
                Escape: dismissReason,
              })
            }
          />
          <Button onClick={() => onAnswer(denial)}>{t('cards.deny')}</Button>
          {rules.length > 0 && (
            <>
              <Button aria-describedby={rulesId} onClick={() => onAnswer({ verdict: 'always' })}>
                {t('cards.allowAlways')}
              </Button>
              <Button aria-describedby={rulesId} onClick={() => onAnswer({ verdict: 'chat' })}>
                {t('cards.allowForChat')}
              </Button>
            </>
          )}
          <Button variant="primary" onClick={() => onAnswer({ verdict: 'once' })}>
            {t('cards.allowOnce')}
          </Button>
        </div>
        {!isHeaderInView && (
          <p className="row small approval-overflow-hint">
            <ArrowUp /> {t('cards.scrollUpHint')}
          </p>
        )}
      </footer>
    </section>
  );
}

function useInView() {
  const elementRef = useRef<HTMLElement>(null);
  const [isInView, setIsInView] = useState(true);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) =>
      setIsInView(entries.at(-1)?.isIntersecting ?? true),
    );
    if (elementRef.current) observer.observe(elementRef.current);
    return () => observer.disconnect();
  }, []);
  return [elementRef, isInView] as const;
}

function ApprovalTitle({ action }: { action: ToolAction }) {
  const { t } = useTranslation();
  if (action.kind === 'read') return t('cards.confirmRead', { count: action.paths.length });
  if (action.kind === 'write') return t(action.created ? 'cards.confirmCreate' : 'cards.confirmChange');
  if (!action.confinement) return t(action.sandboxProblem ? 'cards.confirmShell' : 'cards.confirmUnconfined');
  const { writesWorkspace, hosts } = action.confinement;
  if (hosts.length === 0) return t('cards.confirmWriteWorkspace');
  return t(writesWorkspace ? 'cards.confirmWriteAndNetwork' : 'cards.confirmNetwork');
}

/** Lists everything that the command could do beyond the sandbox's defaults. */
function CommandAccess({ action: { confinement, guarded, sandboxProblem } }: { action: CommandAction }) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  if (!confinement)
    return (
      <>
        <p className="approval-access" data-unconfined>
          <ShieldOff /> {t('cards.accessUnconfined')}
        </p>
        {sandboxProblem && (
          <p className="approval-hint selectable">
            {t('cards.sandboxUnavailable')} {formatMessage(sandboxProblem)}
          </p>
        )}
        {guarded && <p className="approval-hint">{t('cards.guardedCommandHint')}</p>}
      </>
    );
  return (
    <>
      {confinement.writesWorkspace && (
        <p className="approval-access">
          <FolderPen /> {t('cards.accessWriteWorkspace')}
        </p>
      )}
      {confinement.hosts.length > 0 && (
        <p className="approval-access selectable">
          <Globe /> {t('cards.accessHosts', { hosts: confinement.hosts.join(', ') })}
        </p>
      )}
    </>
  );
}

function ActionDetails({ action }: { action: ToolAction }) {
  const { t } = useTranslation();
  switch (action.kind) {
    case 'read':
      return (
        <>
          <LiteralLines lines={action.paths} />
          <p className="approval-hint">{t('cards.secretsHint')}</p>
        </>
      );
    case 'shell':
      return (
        <>
          <LiteralLines lines={action.command.split('\n')} />
          <CommandAccess action={action} />
          {action.skill && <p className="approval-hint">{t('cards.skillHint', { id: action.skill.id })}</p>}
        </>
      );
    case 'write':
      return (
        <>
          <div className="approval-subject">
            <p className="row approval-file">
              <code className="grow selectable">
                <EscapedText text={action.path} />
              </code>
              <DiffCounts {...action.diff} />
            </p>
            <DiffView text={action.diff.text} />
          </div>
          {action.guarded && <p className="approval-hint">{t('cards.guardedHint')}</p>}
        </>
      );
  }
}

/** Numbers `lines` if there are several, to distinguish a line break from soft wrapping. */
function LiteralLines({ lines }: { lines: string[] }) {
  return (
    <ol className="approval-subject literal-lines selectable">
      {lines.map((line, index) => (
        <li key={index}>
          <EscapedText text={line} />
        </li>
      ))}
    </ol>
  );
}

const RULE_LABEL_KEYS = {
  read: 'cards.ruleRead',
  write: 'cards.ruleWrite',
  shell: 'cards.ruleShell',
  host: 'cards.ruleHost',
  'write-workspace': 'cards.ruleWriteWorkspace',
} as const;

/** Returns the command, path or host of `rule`, if it has one. */
export function getRuleSubject(rule: PermissionRule): string | undefined {
  if (rule.kind === 'shell') return rule.words.join(' ');
  if (rule.kind === 'host') return rule.host;
  return 'path' in rule ? rule.path : undefined;
}

/** Describes `rule`, identically in the approval prompt and in Settings. */
export function RuleText({ rule }: { rule: PermissionRule }) {
  const { t } = useTranslation();
  const subject = getRuleSubject(rule);
  return (
    <p className="rule selectable">
      {t(RULE_LABEL_KEYS[rule.kind])}{' '}
      {subject !== undefined && (
        <code>
          <EscapedText text={subject} />
        </code>
      )}{' '}
      {rule.kind === 'shell' && <ShellRuleScope rule={rule} />}
    </p>
  );
}

function ShellRuleScope({ rule: { anyArguments, skill } }: { rule: PermissionRule & { kind: 'shell' } }) {
  const { t } = useTranslation();
  const scope = t(anyArguments ? 'cards.ruleAnyArguments' : 'cards.ruleExactly');
  return <span className="muted">{skill ? t('cards.ruleSkill', { scope, id: skill.id }) : scope}</span>;
}
