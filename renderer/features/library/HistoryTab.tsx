import { RotateCcw, ChevronRight, History } from 'lucide-react';
import { useCallback, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { DIFF_BASES, type DiffBase, type FileChange, type Version } from '../../../shared/domain/history.ts';
import { sendRequest } from '../../ipc/client.ts';
import { formatPaths, restoreVersion, formatDateTime, type SkillRef } from '../../state/history.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { ChangedFile, MAX_AUTO_EXPANDED_FILES } from '../../ui/ChangedFile.tsx';
import { ErrorNotice, EmptyState, Notice } from '../../ui/Feedback.tsx';
import { PaginatedItems } from '../../ui/Layout.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import type { SkillTabProps } from '../../widgets/skill-props.ts';
import styles from './history.module.css';

export function HistoryTab({ workspaceId, document }: SkillTabProps) {
  const { t } = useTranslation();
  const id = document.topLevelId;
  const loadVersions = useCallback(() => sendRequest('history.list', { workspaceId, id }), [workspaceId, id]);
  const { value, error } = useAsyncValue(loadVersions, document);
  const [expandedVersionId, setExpandedVersionId] = useState<number>();

  if (error) {
    return (
      <div className="skill-page">
        <ErrorNotice error={error} />
      </div>
    );
  }
  if (!value) return null;
  const { versions, currentDigest } = value;
  const [latestVersion] = versions;
  if (!latestVersion)
    return <EmptyState icon={History} title={t('history.empty')} hint={t('history.emptyHint')} />;

  return (
    <div className={`skill-page stack ${styles.history}`}>
      {latestVersion.digest !== currentDigest && <Notice>{t('history.changedSince')}</Notice>}
      <ol className={`card ${styles.versions}`} aria-label={t('history.versions')}>
        <PaginatedItems items={versions}>
          {(version) => (
            <li key={version.id}>
              <VersionRow
                version={version}
                isCurrent={version === latestVersion && version.digest === currentDigest}
                isExpanded={version.id === expandedVersionId}
                onToggle={() =>
                  setExpandedVersionId(version.id === expandedVersionId ? undefined : version.id)
                }
              />
              {version.id === expandedVersionId && (
                <VersionDetail
                  workspaceId={workspaceId}
                  document={document}
                  version={version}
                  currentDigest={currentDigest}
                />
              )}
            </li>
          )}
        </PaginatedItems>
      </ol>
    </div>
  );
}

interface VersionRowProps {
  version: Version;
  isCurrent: boolean;
  isExpanded: boolean;
  onToggle: () => void;
}

function VersionRow({
  version: { reason, changes, at: createdAt },
  isCurrent,
  isExpanded,
  onToggle,
}: VersionRowProps) {
  const { t } = useTranslation();
  const paths = changes.paths.join(', ');
  const remainingCount = changes.count - changes.paths.length;
  return (
    <button
      type="button"
      className={`row ${styles.versionRow}`}
      aria-expanded={isExpanded}
      onClick={onToggle}
    >
      <ChevronRight className="chevron" />
      <b>{t(`history.${reason}`)}</b>
      <span className="grow truncate muted">
        {remainingCount > 0 ? t('history.truncatedPathList', { paths, count: remainingCount }) : paths}
      </span>
      {isCurrent && <span className="badge">{t('history.current')}</span>}
      <span className="metric">{formatDateTime(createdAt)}</span>
    </button>
  );
}

interface VersionDetailProps extends SkillTabProps {
  version: Version;
  currentDigest: string;
}

function VersionDetail({ workspaceId, document, version, currentDigest }: VersionDetailProps) {
  const { t } = useTranslation();
  const [diffBase, setDiffBase] = useState<DiffBase>('previous');
  const skill = { workspaceId, id: document.topLevelId };
  const canRestore = document.writable && version.digest !== currentDigest;
  const restorePath = (path?: string) => restoreVersion(skill, version, path);
  return (
    <div className={`stack ${styles.versionDetail}`}>
      <div className="row">
        {DIFF_BASES.map((name) => (
          <Button
            key={name}
            variant="quiet"
            aria-pressed={name === diffBase}
            onClick={() => setDiffBase(name)}
          >
            {t(`history.${name}`)}
          </Button>
        ))}
        {canRestore && !document.isWholeDirectory && (
          <Button className={styles.restoreAll} icon={RotateCcw} onClick={() => restorePath()}>
            {t('history.restoreAll')}
          </Button>
        )}
      </div>
      <OmittedPaths {...skill} version={version.id} />
      <ChangeList
        key={diffBase === 'present' ? currentDigest : diffBase}
        {...skill}
        version={version.id}
        diffBase={diffBase}
        onRestore={canRestore ? restorePath : undefined}
      />
    </div>
  );
}

function OmittedPaths({ workspaceId, id, version }: SkillRef & { version: number }) {
  const { t } = useTranslation();
  const loadOmissions = useCallback(
    () => sendRequest('history.omissions', { workspaceId, id, version }),
    [workspaceId, id, version],
  );
  const { value: omissions } = useAsyncValue(loadOmissions);
  return (['evictedPaths', 'excludedPaths'] as const).map((kind) =>
    omissions?.[kind].length ? (
      <p key={kind} className="muted small">
        {t(`history.${kind}`, { paths: formatPaths(omissions[kind]) })}
      </p>
    ) : null,
  );
}

interface Comparison extends SkillRef {
  version: number;
  diffBase: DiffBase;
}

interface ChangeListProps extends Comparison {
  onRestore?: (path: string) => Promise<void>;
}

function ChangeList(props: ChangeListProps) {
  const { t } = useTranslation();
  const { workspaceId, id, version, diffBase } = props;
  const loadChanges = useCallback(
    () => sendRequest('history.compare', { workspaceId, id, version, diffBase }),
    [workspaceId, id, version, diffBase],
  );
  const { value: changes, error } = useAsyncValue(loadChanges);
  if (error) return <ErrorNotice error={error} />;
  if (!changes) return null;
  if (changes.length === 0)
    return (
      <p className="muted">
        {t(diffBase === 'present' ? 'history.sameAsPresent' : 'history.sameAsPrevious')}
      </p>
    );
  return (
    <ul className="card file-changes">
      <PaginatedItems items={changes}>
        {(change) => (
          <VersionedFileRow
            key={change.path}
            {...props}
            {...change}
            defaultExpanded={changes.length <= MAX_AUTO_EXPANDED_FILES}
          />
        )}
      </PaginatedItems>
    </ul>
  );
}

function VersionedFileRow(props: ChangeListProps & FileChange & { defaultExpanded: boolean }) {
  const { t } = useTranslation();
  const { workspaceId, id, version, diffBase, path, kind, defaultExpanded, onRestore } = props;
  const loadDiff = useCallback(
    () => sendRequest('history.diff', { workspaceId, id, version, diffBase, path }),
    [workspaceId, id, version, diffBase, path],
  );
  const existsInVersion = kind !== (diffBase === 'present' ? 'added' : 'removed');
  return (
    <ChangedFile {...{ path, kind, defaultExpanded, loadDiff }}>
      {onRestore && existsInVersion && (
        <IconButton
          label={t('history.restoreFile', { path })}
          icon={RotateCcw}
          onClick={() => onRestore(path)}
        />
      )}
    </ChangedFile>
  );
}
