import type { EditorView } from '@codemirror/view';
import { ChevronRight, CircleCheck } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import type { Finding } from '../../../shared/domain/skills.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import type { DocumentState } from '../../state/document-model.ts';
import { togglePanel, useEditor } from '../../state/editor.ts';
import { Button } from '../../ui/Button.tsx';
import { SEVERITY_ICONS, getHighestSeverity } from '../../ui/Feedback.tsx';
import { applyFix, getLintResult, goToLine } from './diagnostics.ts';
import styles from './editor.module.css';

const MAX_LISTED_FINDINGS = 100;

/** Shows the lint findings and token counts of the editor's current text, including unsaved changes. */
export function StatusBar({ file, view }: { file: DocumentState; view: EditorView }) {
  const { t } = useTranslation();
  const isExpanded = useEditor((state) => state.showsFindings);
  const lintResult = getLintResult(file.editorState);
  const { findings = [], tokens } = lintResult ?? {};
  const highestSeverity = getHighestSeverity(findings);
  const Icon = SEVERITY_ICONS[highestSeverity];

  return (
    <>
      {isExpanded && !file.conflict && findings.length > 0 && (
        <ul className={styles.editorFindings} aria-label={t('editor.findingList')}>
          {findings.slice(0, MAX_LISTED_FINDINGS).map((finding, index) => (
            <FindingRow key={index} view={view} finding={finding} />
          ))}
          {findings.length > MAX_LISTED_FINDINGS && (
            <li className="muted">
              {t('editor.moreFindings', { total: findings.length - MAX_LISTED_FINDINGS })}
            </li>
          )}
        </ul>
      )}
      <footer className={styles.editorStatus}>
        {findings.length > 0 ? (
          <button
            type="button"
            className="row"
            aria-expanded={isExpanded}
            onClick={() => togglePanel('showsFindings')}
          >
            <Icon data-severity={highestSeverity} />
            {t('editor.findings', { count: findings.length })}
            <ChevronRight className="chevron" />
          </button>
        ) : (
          lintResult && (
            <span className="row">
              <CircleCheck />
              {t('editor.noFindings')}
            </span>
          )
        )}
        <span className="grow" />
        {tokens?.listEntry !== undefined && (
          <span title={t('skills.listEntryHint')}>{t('editor.listTokens', { count: tokens.listEntry })}</span>
        )}
        {tokens && <span title={t('editor.bodyHint')}>{t('editor.bodyTokens', { count: tokens.body })}</span>}
      </footer>
    </>
  );
}

function FindingRow({ view, finding }: { view: EditorView; finding: Finding }) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const Icon = SEVERITY_ICONS[finding.severity];
  return (
    <li>
      <button type="button" className="grow" onClick={() => goToLine(view, finding.line)}>
        <Icon data-severity={finding.severity} />
        <span className="grow">
          {formatMessage(finding.message)}{' '}
          <span className="metric">{t('skills.line', { line: finding.line })}</span>
        </span>
      </button>
      {finding.fix && !view.state.readOnly && (
        <Button onClick={() => applyFix(view, finding)}>{t('editor.fix')}</Button>
      )}
    </li>
  );
}
