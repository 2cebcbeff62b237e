import { startTransition, useCallback, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Finding, SkillDocument } from '../../../shared/domain/skills.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { openSkill } from '../../state/library.ts';
import { Button } from '../../ui/Button.tsx';
import { Notice } from '../../ui/Feedback.tsx';
import { CodeBlock } from '../../ui/markdown/CodeBlock.tsx';
import { Markdown, MarkdownFile } from '../../ui/markdown/Markdown.tsx';
import { RelativeLinkContext, resolveLinkId } from '../../ui/markdown/relative-links.ts';
import type { SkillTabProps } from '../../widgets/skill-props.ts';
import styles from './library.module.css';

/** Limits the initial render, because a file of several megabytes would block the renderer. */
const INITIAL_CHARACTER_COUNT = 100_000;

export function PreviewTab({ document }: SkillTabProps) {
  const { t } = useTranslation();
  const [visibleLength, setVisibleLength] = useState(INITIAL_CHARACTER_COUNT);
  const { id, type, description, content, findings } = document;
  const openLink = useCallback((href: string) => openSkill(resolveLinkId({ id, type }, href)), [id, type]);
  return (
    <article className="skill-page stack">
      {findings.length > 0 && <FindingList findings={findings} />}
      {document.problems.length > 0 && <NestedSkillProblems document={document} />}
      {description && <p className={`${styles.skillDescription} selectable`}>{description}</p>}
      <RelativeLinkContext value={openLink}>
        <DocumentBody document={document} text={content.slice(0, visibleLength)} />
      </RelativeLinkContext>
      {content.length > visibleLength && (
        <Notice
          action={
            <Button onClick={() => startTransition(() => setVisibleLength(visibleLength * 2))}>
              {t('skills.showMore')}
            </Button>
          }
        >
          {t('skills.truncated', { fraction: visibleLength / content.length })}
        </Notice>
      )}
    </article>
  );
}

function DocumentBody({ document, text }: { document: SkillDocument; text: string }) {
  const { t } = useTranslation();
  if (text.trim() === '') return <p className="muted">{t('skills.emptyBody')}</p>;
  if (document.type === 'skill') return <Markdown text={text} />;

  const extension = document.name.split('.').at(-1)?.toLowerCase();
  if (extension !== 'md' && extension !== 'markdown') return <CodeBlock code={text} language={extension} />;
  return <MarkdownFile text={text} />;
}

function FindingList({ findings }: { findings: Finding[] }) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  return (
    <div className={styles.findings}>
      {findings.map(({ line, severity, message }, index) => (
        <Notice key={index} variant={severity}>
          {formatMessage(message)} <span className="metric">{t('skills.line', { line })}</span>
        </Notice>
      ))}
    </div>
  );
}

function NestedSkillProblems({ document: { problems, topLevelId } }: { document: SkillDocument }) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  return (
    <div className={styles.findings}>
      {problems.map(({ id, message }) => (
        <Notice key={id} variant="warning">
          {t('skills.nestedSkillError', {
            path: id.slice(topLevelId.length + 1),
            cause: formatMessage(message),
          })}
        </Notice>
      ))}
    </div>
  );
}
