import './changed-file.css';
import { ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { FileChange, FileDiff } from '../../shared/domain/history.ts';
import { DiffView } from './DiffView.tsx';
import { ErrorNotice } from './Feedback.tsx';
import { useAsyncValue } from './useAsyncValue.ts';

/** Above this file count, diffs are collapsed by default. */
export const MAX_AUTO_EXPANDED_FILES = 3;

const NO_DIFF_LABEL_KEYS = {
  binary: 'noDiffBinary',
  mode: 'noDiffMode',
  format: 'noDiffFormat',
  empty: 'noDiffEmpty',
} as const;

interface ChangedFileProps extends FileChange {
  defaultExpanded: boolean;
  /** Called when the row is expanded. */
  loadDiff: () => Promise<FileDiff>;
  /** Rendered at the end of the row. */
  children?: ReactNode;
}

export function ChangedFile({ path, kind, defaultExpanded, loadDiff, children }: ChangedFileProps) {
  const { t } = useTranslation();
  const [isExpanded, setIsExpanded] = useState(defaultExpanded);
  return (
    <li>
      <div className="row file-change">
        <button
          type="button"
          className="row grow"
          aria-expanded={isExpanded}
          onClick={() => setIsExpanded(!isExpanded)}
        >
          <ChevronRight className="chevron" />
          <code className="truncate">{path}</code>
          <span className="metric">{t(`history.${kind}`)}</span>
        </button>
        {children}
      </div>
      {isExpanded && <FileDiffView loadDiff={loadDiff} />}
    </li>
  );
}

function FileDiffView({ loadDiff }: Pick<ChangedFileProps, 'loadDiff'>) {
  const { t } = useTranslation();
  const { value, error } = useAsyncValue(loadDiff);
  if (error) return <ErrorNotice error={error} />;
  if (!value) return null;
  return value.diff ? (
    <DiffView text={value.diff.text} />
  ) : (
    <p className="muted">{t(`history.${NO_DIFF_LABEL_KEYS[value.unseen]}`)}</p>
  );
}
