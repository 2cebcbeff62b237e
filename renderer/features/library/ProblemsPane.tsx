import { useVirtualizer } from '@tanstack/react-virtual';
import { CircleCheck, LoaderCircle, Search, SearchX, X } from 'lucide-react';
import { useCallback, useEffect, useRef, useDeferredValue, useMemo } from 'react';
import { useTranslation } from 'react-i18next';
import { getLastSegment } from '../../../shared/domain/ids.ts';
import type { FileFinding, Problem } from '../../../shared/domain/skills.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { openInEditor } from '../../state/editor.ts';
import { removeSkill, type SkillRef } from '../../state/history.ts';
import { openSkill, setShowsProblems } from '../../state/library.ts';
import {
  applyFix,
  DIAGNOSTIC_FILTERS,
  discardReports,
  lintWorkspace,
  updateProblemFilter,
  useProblems,
} from '../../state/problems.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { SEVERITY_ICONS, EmptyState, ErrorNotice } from '../../ui/Feedback.tsx';
import { Select } from '../../ui/Field.tsx';
import {
  filterDiagnostics,
  collectDiagnostics,
  buildProblemRows,
  type Diagnostic,
  type ProblemRow,
} from './problem-rows.ts';
import { useLibrarySlots } from './slots.ts';
import styles from './problems.module.css';

/** A skill with one of these errors is not in the library, so it can be removed only from this list. */
const LOAD_ERROR_CODES = new Set([
  'file-too-large',
  'file-not-regular',
  'file-unreadable',
  'skill-file-is-link',
  'text-binary',
  'text-encoding',
]);
/** Matches a whole workspace, a whole repo or a built-in skill. */
const NOT_REMOVABLE_ID = /^(workspace|repo\/[^/]+|builtin\/.*)$/;

export function ProblemsPane({ workspaceId, problems }: { workspaceId: number; problems: Problem[] }) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const { query, filter, reports, error } = useProblems((state) => state);
  const deferredQuery = useDeferredValue(query);
  // Each scan produces a new `problems` array, which triggers another lint run.
  useEffect(() => void lintWorkspace(workspaceId), [workspaceId, problems]);
  useEffect(() => () => discardReports(workspaceId), [workspaceId]);
  const diagnostics = useMemo(() => collectDiagnostics(problems, reports ?? []), [problems, reports]);
  const rows = useMemo(
    () => buildProblemRows(filterDiagnostics(diagnostics, filter, deferredQuery, formatMessage)),
    [diagnostics, filter, deferredQuery, formatMessage],
  );
  const countBySeverity = (severity: string) =>
    diagnostics.filter((diagnostic) => diagnostic.severity === severity).length;

  return (
    <div className="pane">
      <header className="bar">
        <h1>{t('skills.problemsTitle')}</h1>
        <p className="grow row muted truncate" role="status">
          {reports &&
            t('problems.counts', { errors: countBySeverity('error'), warnings: countBySeverity('warning') })}
          {!reports && !error && (
            <>
              <LoaderCircle className="spin" />
              {t('problems.checking')}
            </>
          )}
        </p>
        <IconButton label={t('common.close')} icon={X} onClick={() => setShowsProblems(false)} />
      </header>
      <div className={`bar ${styles.problemsFilter}`}>
        <label className="search">
          <Search />
          <input
            value={query}
            placeholder={t('problems.filter')}
            aria-label={t('problems.filter')}
            spellCheck={false}
            onChange={(event) => updateProblemFilter({ query: event.target.value })}
          />
        </label>
        <Select
          aria-label={t('problems.show')}
          value={filter}
          options={DIAGNOSTIC_FILTERS.map((value) => ({ value, label: t(`problems.${value}`) }))}
          onChange={(value) => updateProblemFilter({ filter: value })}
        />
      </div>
      {error && <ErrorNotice error={error} />}
      {rows.length > 0 && (
        <ProblemList key={`${filter} ${deferredQuery}`} workspaceId={workspaceId} rows={rows} />
      )}
      {reports && diagnostics.length === 0 && (
        <EmptyState icon={CircleCheck} title={t('skills.noProblems')} />
      )}
      {reports && diagnostics.length > 0 && rows.length === 0 && (
        <EmptyState icon={SearchX} title={t('problems.noMatch')} />
      )}
    </div>
  );
}

/** Virtualized, because a large library has thousands of findings. */
function ProblemList({ workspaceId, rows }: { workspaceId: number; rows: ProblemRow[] }) {
  const { t } = useTranslation();
  const scrollerRef = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scrollerRef.current,
    estimateSize: (index) => (rows[index]?.diagnostic ? 56 : 40),
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    overscan: 8,
    paddingEnd: 16,
  });

  return (
    <div ref={scrollerRef} className="scroll">
      <ul
        className={styles.problems}
        aria-label={t('skills.problemsTitle')}
        style={{ height: virtualizer.getTotalSize() }}
      >
        {virtualizer.getVirtualItems().map(({ key, index, start }) => {
          const row = rows[index];
          if (!row) return null;
          return (
            <li
              key={key}
              ref={virtualizer.measureElement}
              data-index={index}
              aria-posinset={index + 1}
              aria-setsize={rows.length}
              style={{ transform: `translateY(${start}px)` }}
            >
              {row.diagnostic ? (
                <DiagnosticRow workspaceId={workspaceId} diagnostic={row.diagnostic} />
              ) : (
                <div className={`${styles.problemSkill} row`}>
                  <h2 className="truncate truncate-start selectable" title={row.id}>
                    <bdi>{row.id}</bdi>
                  </h2>
                  <span className="muted metric">{row.count}</span>
                </div>
              )}
            </li>
          );
        })}
      </ul>
    </div>
  );
}

function DiagnosticRow({ workspaceId, diagnostic }: { workspaceId: number; diagnostic: Diagnostic }) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const { id, severity, message, problem, finding } = diagnostic;
  const Icon = SEVERITY_ICONS[severity];
  return (
    <div className={styles.problem} data-severity={severity}>
      <Icon role="img" aria-label={t(`problems.${severity}`)} />
      <p className="grow selectable">
        {formatMessage(message)} <code className="muted small">{message.code}</code>
      </p>
      {problem ? (
        <ProblemActions workspaceId={workspaceId} id={id} problem={problem} />
      ) : (
        <FindingActions workspaceId={workspaceId} id={id} finding={finding} />
      )}
    </div>
  );
}

function ProblemActions({
  workspaceId,
  id,
  problem: { fix, conflictingIds, importSource, message },
}: SkillRef & { problem: Problem }) {
  const { t } = useTranslation();
  const { startImport } = useLibrarySlots();
  if (importSource)
    return <Button onClick={() => startImport([importSource])}>{t('skills.importFile')}</Button>;
  if (conflictingIds) {
    return (
      <Button variant="quiet" onClick={() => openSkill(id)}>
        {t('skills.open')}
      </Button>
    );
  }
  if (!fix && LOAD_ERROR_CODES.has(message.code) && !NOT_REMOVABLE_ID.test(id)) {
    return (
      <Button variant="quiet" onClick={() => removeSkill(workspaceId, { id, name: getLastSegment(id) })}>
        {t('common.remove')}
      </Button>
    );
  }
  return (
    fix && (
      <FixButton workspaceId={workspaceId} id={id}>
        {t(`skills.fix.${fix}`)}
      </FixButton>
    )
  );
}

function FixButton({
  workspaceId,
  id,
  fix,
  children,
}: SkillRef & { fix?: FileFinding['fix']; children: string }) {
  const isBlocked = useProblems(({ fixes }) => id in fixes);
  return (
    <Button aria-disabled={isBlocked || undefined} onClick={() => applyFix(workspaceId, id, fix)}>
      {children}
    </Button>
  );
}

function FindingActions({
  workspaceId,
  id,
  finding: { file, line, fix },
}: SkillRef & { finding: FileFinding }) {
  const { t } = useTranslation();
  // The id of a `SKILL.md` is its skill's id.
  const fileId = `${id}/${file}`.replace(/\/SKILL\.md$/, '');
  const location = `${file}:${line}`;
  return (
    <>
      {fix && (
        <FixButton workspaceId={workspaceId} id={fileId} fix={fix}>
          {t('problems.fix')}
        </FixButton>
      )}
      <Button
        variant="quiet"
        title={location}
        aria-label={t('problems.edit', { location })}
        onClick={() => openInEditor(fileId, line)}
      >
        <span className={`${styles.problemLocation} truncate truncate-start`}>
          <bdi>{location}</bdi>
        </span>
      </Button>
    </>
  );
}
