import { ChevronRight, ListChecks, LoaderCircle, Search, SearchX, TriangleAlert, X } from 'lucide-react';
import { useEffect, useLayoutEffect, useMemo, useRef } from 'react';
import { useTranslation } from 'react-i18next';
import { getModelTier, parseParameterCount } from '../../../shared/domain/models.ts';
import type { Library } from '../../../shared/domain/skills.ts';
import { useApp, useWorkspace } from '../../state/app.ts';
import { buildTreeRows, buildFlatRows } from '../../state/library-rows.ts';
import {
  useBudgetUsage,
  activateRow,
  MAX_SEARCH_RESULTS,
  getSkillsByIds,
  setQuery,
  setShowsProblems,
  useLibrary,
} from '../../state/library.ts';
import { sortSkills } from '../../state/sort-order.ts';
import { IconButton } from '../../ui/Button.tsx';
import { handleKeys } from '../../ui/events.ts';
import { EmptyState } from '../../ui/Feedback.tsx';
import { LibraryMenu } from './LibraryMenus.tsx';
import { LibraryTree } from './LibraryTree.tsx';
import { SortSummaryRow, SortMenu, useSortOrder } from './SortControls.tsx';
import { UnsavedFilesRow } from './UnsavedFilesRow.tsx';
import styles from './library.module.css';

export function LibraryPane({ library }: { library: Library }) {
  const { t } = useTranslation();
  const workspace = useWorkspace();
  const inputRef = useRef<HTMLInputElement>(null);
  const treeRef = useRef<HTMLDivElement>(null);
  const query = useLibrary((state) => state.query);
  const expandedRows = useLibrary((state) => state.expandedRows);
  const searchResult = useLibrary((state) => state.searchResult);
  const { sortOrder, usageById, error } = useSortOrder();
  const flatRows = useMemo(() => {
    const results = searchResult && getSkillsByIds(searchResult.ids, library.skills);
    return usageById
      ? buildFlatRows(sortSkills(results ?? library.skills, usageById, sortOrder), usageById)
      : results && buildFlatRows(results);
  }, [library, searchResult, usageById, sortOrder]);
  const rows = useMemo(
    () => flatRows ?? buildTreeRows(library, expandedRows),
    [flatRows, library, expandedRows],
  );
  /** The query for which Enter was pressed while its results were still loading. */
  const pendingEnterQuery = useRef<string>(undefined);

  function focusTree(): void {
    const isResultCurrent = query.trim() === '' || searchResult?.query === query;
    pendingEnterQuery.current = isResultCurrent ? undefined : query;
    if (!isResultCurrent) return;
    if (rows[0]) activateRow(rows[0]);
    treeRef.current?.focus({ preventScroll: true });
  }

  useEffect(() => {
    if (pendingEnterQuery.current === query) focusTree();
    else pendingEnterQuery.current = undefined;
  });

  const resultQuery = searchResult?.query;
  useLayoutEffect(() => {
    if (resultQuery !== undefined) treeRef.current?.parentElement?.scrollTo({ top: 0 });
  }, [resultQuery]);

  function clearQuery(): void {
    setQuery('');
    inputRef.current?.focus();
  }

  return (
    <div className={`pane ${styles.libraryPane}`}>
      <div className="bar">
        <label className="search">
          <Search />
          <input
            ref={inputRef}
            data-find
            role="searchbox"
            value={query}
            placeholder={t('skills.search')}
            aria-label={t('skills.search')}
            spellCheck={false}
            onChange={(event) => setQuery(event.target.value)}
            onKeyDown={(event) =>
              handleKeys(event, { ArrowDown: focusTree, Enter: focusTree, Escape: clearQuery })
            }
          />
        </label>
        {query && <IconButton label={t('skills.clearSearch')} icon={X} tabIndex={-1} onClick={clearQuery} />}
        <SortMenu sortOrder={sortOrder} />
        {workspace && <LibraryMenu workspaceId={workspace.id} />}
      </div>
      {(usageById ?? error) && (
        <SortSummaryRow sortOrder={sortOrder} skillCount={flatRows?.length ?? 0} error={error} />
      )}
      {searchResult && rows.length === 0 ? (
        <EmptyState icon={SearchX} title={t('skills.noMatch')} hint={t('skills.noMatchHint')} />
      ) : usageById && rows.length === 0 ? (
        <EmptyState icon={ListChecks} title={t('usage.allUsed')} />
      ) : (
        // The key resets the scroll position when a search starts or the sort order changes.
        <LibraryTree key={`${usageById && sortOrder} ${!searchResult}`} ref={treeRef} rows={rows} />
      )}
      {library.isSearching && (
        <div className={`${styles.searchingRow} row`} role="status">
          <LoaderCircle className="spin" />
          {t('skills.scanning')}
        </div>
      )}
      {searchResult?.ids.length === MAX_SEARCH_RESULTS && (
        <p className={`${styles.libraryStatus} muted small`}>
          {t('skills.resultLimitHint', { limit: MAX_SEARCH_RESULTS })}
        </p>
      )}
      <IndexingRow />
      <BudgetMeter />
      <UnsavedFilesRow library={library} />
      <ProblemsRow count={library.problems.length} />
    </div>
  );
}

function IndexingRow() {
  const { t } = useTranslation();
  const progress = useLibrary((state) => state.indexProgress);
  if (!progress) return null;
  return (
    <label className={`${styles.libraryStatus} row muted small`} title={t('skills.indexingHint')}>
      <span className="grow truncate">{t('skills.indexing')}</span>
      <progress value={progress.done} max={progress.total} />
    </label>
  );
}

function BudgetMeter() {
  const { t } = useTranslation();
  const usage = useBudgetUsage();
  const modelId = useApp(({ settings }) => settings.model?.modelId ?? '');
  // The placeholder reserves the height, so that the list does not shrink and hide a row just scrolled to.
  if (!usage) return <div className={`${styles.budget} small`} />;
  const { budget, tokens, skillCount, overflow } = usage;
  const label = t('routing.budget');
  if (getModelTier(parseParameterCount(modelId)) !== 'capable') {
    return (
      <section className={`${styles.budget} small`} aria-label={label}>
        <div>{label}</div>
        <p className="muted">{t('routing.smallModel')}</p>
      </section>
    );
  }
  return (
    <section className={`${styles.budget} small`} aria-label={label}>
      <div className="row">
        <span className="grow">{label}</span>
        <span className="metric">
          {t(overflow ? 'routing.budgetFull' : 'routing.budgetUsage', { tokens, budget })}
        </span>
      </div>
      <meter aria-label={label} max={budget} value={overflow ? budget : tokens} />
      <p className="muted">
        {overflow ? t('routing.overflowHint', { total: skillCount }) : t('routing.allListed')}
      </p>
      {!!overflow?.omittedPinCount && (
        <p className={styles.warningText}>{t('routing.omittedPins', { count: overflow.omittedPinCount })}</p>
      )}
    </section>
  );
}

function ProblemsRow({ count }: { count: number }) {
  const { t } = useTranslation();
  const showsProblems = useLibrary((state) => state.showsProblems);
  return (
    <button
      type="button"
      className={`${styles.footerRow} row`}
      data-problems-toggle
      aria-pressed={showsProblems}
      onClick={() => setShowsProblems(!showsProblems)}
    >
      {count > 0 ? <TriangleAlert className={styles.warningText} /> : <ListChecks />}
      <span className="grow">{count > 0 ? t('skills.problems', { count }) : t('problems.check')}</span>
      <ChevronRight className="chevron" />
    </button>
  );
}
