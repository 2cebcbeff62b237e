import { Search, SquareTerminal } from 'lucide-react';
import { useCallback, useState, type ReactNode, type KeyboardEvent } from 'react';
import { useTranslation } from 'react-i18next';
import type { FileChange } from '../../../shared/domain/history.ts';
import { foldName } from '../../../shared/domain/ids.ts';
import {
  dedupeByDirectoryName,
  type ImportCandidate,
  type ImportStatus,
} from '../../../shared/domain/sources.ts';
import type { Input } from '../../../shared/ipc/contract.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { sendRequest } from '../../ipc/client.ts';
import { ChangedFile, MAX_AUTO_EXPANDED_FILES } from '../../ui/ChangedFile.tsx';
import { EscapedText } from '../../ui/EscapedText.tsx';
import { ErrorNotice, Notice, SEVERITY_ICONS, getHighestSeverity } from '../../ui/Feedback.tsx';
import { Collapsible, PaginatedItems } from '../../ui/Layout.tsx';
import { ExcludedPathList } from './ExcludedPathList.tsx';
import styles from './sources.module.css';

export type ComparedCandidate = ImportCandidate & ImportStatus;

export function isImportable({ state, isLoadable }: ComparedCandidate): boolean {
  return state === 'new' || (state === 'update' && isLoadable);
}

interface CandidateListProps {
  candidates: ComparedCandidate[];
  selectedCandidates: ComparedCandidate[];
  activeCandidate: ComparedCandidate | undefined;
  onActivate: (path: string) => void;
  onSelectionChange: (selectedCandidates: ComparedCandidate[]) => void;
}

export function CandidateList({
  candidates,
  selectedCandidates,
  activeCandidate,
  onActivate,
  onSelectionChange,
}: CandidateListProps) {
  const { t } = useTranslation();
  const [query, setQuery] = useState('');
  const foldedQuery = foldName(query.trim());
  const matches = candidates.filter(({ path, name, description }) =>
    foldName(`${path} ${name} ${description}`).includes(foldedQuery),
  );
  const selectedSet = new Set(selectedCandidates);
  const importableCandidates = matches.filter(isImportable);
  const selectedCount = importableCandidates.filter((candidate) => selectedSet.has(candidate)).length;
  const isAllSelected =
    selectedCount > 0 && selectedCount === dedupeByDirectoryName(importableCandidates).length;
  const tabStop = activeCandidate && matches.includes(activeCandidate) ? activeCandidate : matches[0];

  /** Selecting a candidate deselects any other candidate with the same directory name. */
  const setCandidatesSelected = (targets: ComparedCandidate[], isSelected: boolean) =>
    onSelectionChange(
      isSelected
        ? dedupeByDirectoryName([...targets, ...selectedCandidates])
        : selectedCandidates.filter((candidate) => !targets.includes(candidate)),
    );

  return (
    <div className={styles.candidateList}>
      <div className={`row ${styles.candidateFilter}`}>
        <input
          type="checkbox"
          aria-label={t('sources.all')}
          title={t('sources.all')}
          checked={isAllSelected}
          onChange={() => setCandidatesSelected(importableCandidates, selectedCount === 0)}
          ref={(checkbox) => {
            if (checkbox) checkbox.indeterminate = selectedCount > 0 && !isAllSelected;
          }}
        />
        <label className="search">
          <Search />
          <input
            aria-label={t('sources.filter', { count: candidates.length })}
            placeholder={t('sources.filter', { count: candidates.length })}
            value={query}
            onChange={(event) => setQuery(event.target.value)}
          />
        </label>
      </div>
      <ul className={`${styles.plainList} scroll`} aria-label={t('sources.skills')} onKeyDown={moveFocus}>
        {matches.map((candidate) => (
          <li
            key={candidate.path}
            className={`row ${styles.candidate}`}
            aria-current={candidate === activeCandidate}
            onClick={() => onActivate(candidate.path)}
          >
            <input
              type="checkbox"
              aria-label={candidate.path}
              aria-disabled={!isImportable(candidate)}
              tabIndex={candidate === tabStop ? 0 : -1}
              checked={selectedSet.has(candidate)}
              onFocus={() => onActivate(candidate.path)}
              onChange={() =>
                isImportable(candidate) && setCandidatesSelected([candidate], !selectedSet.has(candidate))
              }
            />
            <div className="grow">
              <p className="truncate">{candidate.directoryName}</p>
              <p className="truncate muted small">{candidate.path}</p>
            </div>
            <CandidateBadges candidate={candidate} />
          </li>
        ))}
      </ul>
    </div>
  );
}

function CandidateBadges({ candidate: { scripts, findings, state } }: { candidate: ComparedCandidate }) {
  const { t } = useTranslation();
  const severity = getHighestSeverity(findings);
  const Icon = SEVERITY_ICONS[severity];
  return (
    <>
      {scripts.length > 0 && <SquareTerminal className="muted" aria-label={t('sources.scripts')} />}
      {findings.length > 0 && (
        <Icon className={styles.finding} data-severity={severity} aria-label={t('sources.findings')} />
      )}
      {state !== 'new' && <span className="badge">{t(`sources.${state}`)}</span>}
    </>
  );
}

/** The list is a single tab stop. The arrow keys move the focus within it. */
function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const offset = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!offset) return;
  event.preventDefault();
  const checkboxes = [...event.currentTarget.querySelectorAll('input')];
  checkboxes[checkboxes.findIndex((checkbox) => checkbox === event.target) + offset]?.focus();
}

interface CandidateDetailProps {
  candidate: ComparedCandidate;
  destination: Input<'import.compare'>;
}

export function CandidateDetail({ candidate, destination }: CandidateDetailProps) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const { id, state, changes, localOnly: localOnlyPaths, findings, excludedPaths, files } = candidate;
  const capabilityKeys = (['scripts', 'hosts', 'allowedTools'] as const).filter(
    (key) => candidate[key].length > 0,
  );
  const sortedChanges = changes.toSorted(
    (a, b) => Number(b.kind === 'removed') - Number(a.kind === 'removed'),
  );
  const renderFileList = (items: FileChange[], defaultExpanded: boolean) => (
    <ul className="card file-changes">
      <PaginatedItems items={items}>
        {(change) => (
          <CandidateFile key={change.path} {...{ candidate, destination, change, defaultExpanded }} />
        )}
      </PaginatedItems>
    </ul>
  );

  return (
    <section className={`stack ${styles.candidateDetail}`} aria-label={candidate.name} tabIndex={0}>
      <div className="selectable">
        <div className="row">
          <h3 className="truncate">{candidate.name}</h3>
          <span className="badge">{t(`sources.${state}`)}</span>
        </div>
        <code className="muted">{id}</code>
      </div>
      {candidate.description && <p className="selectable">{candidate.description}</p>}
      {state === 'blocked' && <ErrorNotice error={{ code: 'import-blocked', params: { id } }} />}
      {state === 'update' && !candidate.isLoadable && (
        <ErrorNotice error={{ code: 'import-unloadable', params: { id } }} />
      )}
      {capabilityKeys.length === 0 && <p className="muted">{t('sources.noScriptsOrUrls')}</p>}
      {capabilityKeys.map((key) => (
        <DetailSection key={key} title={t(`sources.${key}`)}>
          <NameList names={candidate[key]} />
        </DetailSection>
      ))}
      {state === 'update' && candidate.linked && <Notice>{t('sources.linked')}</Notice>}
      {state === 'update' && !candidate.linked && localOnlyPaths.length > 0 && (
        <DetailSection title={t('sources.localOnly')}>
          <NameList names={localOnlyPaths} />
        </DetailSection>
      )}
      {state === 'update' && (
        <DetailSection title={t('sources.changes')}>
          {renderFileList(sortedChanges, changes.length <= MAX_AUTO_EXPANDED_FILES)}
        </DetailSection>
      )}
      {findings.length > 0 && (
        <DetailSection title={t('sources.findings')}>
          <ul className={`${styles.plainList} selectable`}>
            <PaginatedItems items={findings.map((finding, key) => ({ ...finding, key }))}>
              {({ key, file, line, severity, message }) => (
                <li key={key}>
                  <code className={styles.finding} data-severity={severity}>{`${file}:${line}`}</code>{' '}
                  {formatMessage(message)}
                </li>
              )}
            </PaginatedItems>
          </ul>
        </DetailSection>
      )}
      {excludedPaths.length > 0 && (
        <DetailSection title={t('sources.excludedPaths')}>
          <ExcludedPathList paths={excludedPaths} />
        </DetailSection>
      )}
      {state === 'new' && (
        <Collapsible label={t('sources.files', { count: files.length })}>
          {renderFileList(
            files.map((path) => ({ path, kind: 'added' })),
            files.length === 1,
          )}
        </Collapsible>
      )}
    </section>
  );
}

function CandidateFile({
  candidate: { path },
  destination,
  change,
  defaultExpanded,
}: CandidateDetailProps & { change: FileChange; defaultExpanded: boolean }) {
  const file = change.path;
  const loadDiff = useCallback(
    () => sendRequest('import.diff', { ...destination, path, file }),
    [destination, path, file],
  );
  return <ChangedFile {...change} defaultExpanded={defaultExpanded} loadDiff={loadDiff} />;
}

function DetailSection({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className={styles.detailSection}>
      <h4 className="caption">{title}</h4>
      {children}
    </div>
  );
}

function NameList({ names }: { names: string[] }) {
  return (
    <ul className={`${styles.plainList} ${styles.nameList} selectable`}>
      <PaginatedItems items={names}>
        {(name) => (
          <li key={name}>
            <code>
              <EscapedText text={name} />
            </code>
          </li>
        )}
      </PaginatedItems>
    </ul>
  );
}
