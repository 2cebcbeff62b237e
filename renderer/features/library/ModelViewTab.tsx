import { useCallback, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { BudgetOverflow } from '../../../shared/domain/skill-usage.ts';
import type { CountedText, SkillResult } from '../../../shared/domain/skills.ts';
import { sendRequest } from '../../ipc/client.ts';
import { Button } from '../../ui/Button.tsx';
import { CodeBlock } from '../../ui/markdown/CodeBlock.tsx';
import { ErrorNotice } from '../../ui/Feedback.tsx';
import { Section } from '../../ui/Layout.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import { useBudgetUsage } from '../../state/library.ts';
import type { SkillTabProps } from '../../widgets/skill-props.ts';
import styles from './library.module.css';

export function ModelViewTab({ workspaceId, document }: SkillTabProps) {
  const { t } = useTranslation();
  const { id } = document;
  const loadModelView = useCallback(
    () => sendRequest('skills.modelView', { workspaceId, id }),
    [workspaceId, id],
  );
  const { value: modelView, error } = useAsyncValue(loadModelView, document);
  const overflow = useBudgetUsage()?.overflow;
  return (
    <div className={`skill-page stack ${styles.modelView}`}>
      {error && <ErrorNotice error={error} />}
      {modelView && (
        <>
          <Section
            title={t('skills.listEntry')}
            hint={t(modelView.listEntry ? getEntryHintKey(id, overflow) : 'skills.notListed')}
            trailingContent={<TokenBadge count={modelView.listEntry?.tokens ?? 0} />}
          >
            {modelView.listEntry && <CodeBlock code={modelView.listEntry.text} wrap />}
          </Section>
          <ToolResult result={modelView.toolResult} />
        </>
      )}
    </div>
  );
}

function getEntryHintKey(id: string, overflow: BudgetOverflow | undefined) {
  if (!overflow || overflow.describedIds.includes(id)) return 'skills.listEntryHint';
  return overflow.undescribedIds.includes(id) ? 'routing.idOnlyEntryHint' : 'routing.matchOnlyEntryHint';
}

function TokenBadge({ count }: { count: number }) {
  const { t } = useTranslation();
  return <span className="badge">{t('common.tokens', { count })}</span>;
}

/** `result.text` is one long line of JSON, so it is shown formatted by default. */
function ToolResult({ result }: { result: CountedText }) {
  const { t } = useTranslation();
  const [showsRawText, setShowsRawText] = useState(false);
  const { content, ...rest } = JSON.parse(result.text) as SkillResult;
  return (
    <Section
      title={t('skills.toolResult')}
      hint={t('skills.toolResultHint')}
      trailingContent={<TokenBadge count={result.tokens} />}
    >
      <div className="row">
        <Button variant="quiet" aria-pressed={!showsRawText} onClick={() => setShowsRawText(false)}>
          {t('skills.formatted')}
        </Button>
        <Button variant="quiet" aria-pressed={showsRawText} onClick={() => setShowsRawText(true)}>
          {t('skills.exactText')}
        </Button>
      </div>
      {showsRawText ? (
        <CodeBlock code={result.text} wrap />
      ) : (
        <>
          <CodeBlock code={content} wrap />
          <h3 className="caption">{t('skills.otherFields')}</h3>
          <CodeBlock code={JSON.stringify(rest, null, 2)} language="json" wrap />
        </>
      )}
    </Section>
  );
}
