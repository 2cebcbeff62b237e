import { ChevronRight } from 'lucide-react';
import { createContext, use, useMemo, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { isFinishedGroup } from './step-groups.ts';
import type { RowOf } from './transcript-rows.ts';
import styles from './chat.module.css';

const MAX_NAMED_SKILLS = 3;

export interface GroupExpansion {
  /** The `seq` of each expanded `steps` row. */
  expandedSeqs: ReadonlySet<number>;
  setExpanded: (seq: number, isExpanded: boolean) => void;
}

export const GroupExpansionContext = createContext<GroupExpansion>({
  expandedSeqs: new Set(),
  setExpanded: () => {},
});

export function useGroupExpansion(): GroupExpansion {
  const [expandedSeqs, setExpandedSeqs] = useState<ReadonlySet<number>>(new Set());
  return useMemo(
    () => ({
      expandedSeqs,
      setExpanded: (seq, isExpanded) =>
        setExpandedSeqs(
          (seqs) => new Set(isExpanded ? [...seqs, seq] : [...seqs].filter((other) => other !== seq)),
        ),
    }),
    [expandedSeqs],
  );
}

/** The summary line of a turn's steps. It has the same height while the turn runs, so its end shifts no row. */
export function StepGroupHeader({ row }: { row: RowOf<'steps'> }) {
  const { t } = useTranslation();
  const { expandedSeqs, setExpanded } = use(GroupExpansionContext);
  const { skillNames, stepCount, failedCount, deniedCount, abortedCount, partialCount } = row.summary;
  const isFinished = isFinishedGroup(row);
  const isExpanded = expandedSeqs.has(row.seq);

  function formatDuration(): string | undefined {
    const seconds = Math.round((row.durationMs ?? 0) / 1000);
    const minutes = Math.floor(seconds / 60);
    if (seconds === 0) return undefined;
    if (minutes === 0) return t('steps.seconds', { seconds });
    if (minutes < 60) return t('steps.minutes', { minutes, seconds: seconds % 60 });
    return t('steps.hours', { hours: Math.floor(minutes / 60), minutes: minutes % 60 });
  }

  const unnamedCount = skillNames.length - MAX_NAMED_SKILLS;
  const names = skillNames.slice(0, MAX_NAMED_SKILLS).join(t('steps.nameSeparator'));
  const skillLabel = t(isFinished ? 'steps.used' : 'steps.using', {
    names: unnamedCount > 0 ? `${names} +${unnamedCount}` : names,
  });
  const metrics = [t('cards.steps', { count: stepCount }), formatDuration()].filter(Boolean).join(' · ');
  const label = (
    <>
      {names && <span className="truncate">{skillLabel}</span>}
      <span>{names ? ` · ${metrics}` : metrics}</span>
    </>
  );
  if (!isFinished) return <p className={`${styles.stepGroup} muted`}>{label}</p>;

  const problemCounts = {
    failed: failedCount,
    denied: deniedCount,
    aborted: abortedCount,
    partial: partialCount,
  };
  return (
    <button
      type="button"
      className={`disclosure ${styles.stepGroup}`}
      data-step-group
      aria-expanded={isExpanded}
      onClick={() => setExpanded(row.seq, !isExpanded)}
    >
      {label}
      {(['failed', 'denied', 'aborted', 'partial'] as const).map(
        (problem) =>
          problemCounts[problem] > 0 && (
            <span key={problem} className="badge" data-problem={problem}>
              {t(`steps.${problem}`, { total: problemCounts[problem] })}
            </span>
          ),
      )}
      <ChevronRight className="chevron" />
    </button>
  );
}
