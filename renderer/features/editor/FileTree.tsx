import { BookOpen, FileDigit, FileLock, FileText, Folder, TriangleAlert } from 'lucide-react';
import { useMemo, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { getLastSegment, isWithin, getParentId } from '../../../shared/domain/ids.ts';
import type { SkillEntry } from '../../../shared/domain/skills.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { useDirtyDocumentIds } from '../../state/documents.ts';
import { selectEntry, useLibrary } from '../../state/library.ts';
import { ContextMenu } from '../../ui/Menu.tsx';
import { getSiblingPosition, Tree, type TreeRow } from '../../ui/Tree.tsx';
import type { SkillTabProps } from '../../widgets/skill-props.ts';
import { useEntryActions } from './useEntryActions.tsx';
import styles from './file-tree.module.css';

/** Above this entry count, directories are collapsed by default. */
const MAX_AUTO_EXPANDED_ENTRIES = 30;
const ENTRY_ICONS = {
  directory: Folder,
  skill: BookOpen,
  text: FileText,
  binary: FileDigit,
  withheld: FileLock,
};
const getRowHeight = () => 26;

interface FileRow extends TreeRow {
  name: string;
  kind: SkillEntry['kind'];
}

const nameCollator = new Intl.Collator(undefined, { numeric: true });
const getDirectoryPrefix = ({ path }: SkillEntry) => path.slice(0, path.lastIndexOf('/') + 1);

/** Orders SKILL.md first, then directories, then files. */
function getSortRank({ path, kind }: SkillEntry): number {
  if (getLastSegment(path) === 'SKILL.md') return 0;
  return kind === 'directory' || kind === 'skill' ? 1 : 2;
}

/** Builds the visible rows of a skill's file tree, keyed by entry id. */
function buildFileRows(entries: SkillEntry[], isDirectoryExpanded: (id: string) => boolean): FileRow[] {
  const entriesByDirectory = Map.groupBy(entries, getDirectoryPrefix);
  const buildDirectoryRows = (directoryPrefix: string, level: number): FileRow[] =>
    (entriesByDirectory.get(directoryPrefix) ?? [])
      .toSorted((a, b) => getSortRank(a) - getSortRank(b) || nameCollator.compare(a.path, b.path))
      .flatMap(({ id, path, kind }, index, siblings) => {
        const isExpanded = entriesByDirectory.has(`${path}/`) ? isDirectoryExpanded(id) : undefined;
        const row = {
          key: id,
          name: getLastSegment(path),
          kind,
          level,
          isExpanded,
          ...getSiblingPosition(siblings, index),
        };
        return isExpanded ? [row, ...buildDirectoryRows(`${path}/`, level + 1)] : [row];
      });
  return buildDirectoryRows('', 1);
}

export function FileTree({ workspaceId, document }: SkillTabProps) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const { entries, problems, topLevelId } = document;
  // `document.id` is not used because it lags behind keyboard navigation.
  const selectedId = useLibrary((state) => state.selectedId ?? topLevelId);
  const selectedKey = selectedId === topLevelId ? `${topLevelId}/SKILL.md` : selectedId;
  const [expandedRows, setExpandedRows] = useState<Record<string, boolean>>({});
  const [activeKey, setActiveKey] = useState<string>();
  const actions = useEntryActions(workspaceId, document, activeKey);
  const dirtyIds = useDirtyDocumentIds();

  const [revealedKey, setRevealedKey] = useState<string>();
  if (revealedKey !== selectedKey) {
    setRevealedKey(selectedKey);
    setActiveKey(selectedKey);
    const ancestors = entries.filter(({ id }) => isWithin(getParentId(selectedKey), id));
    setExpandedRows({ ...expandedRows, ...Object.fromEntries(ancestors.map(({ id }) => [id, true])) });
  }

  const rows = useMemo(
    () => buildFileRows(entries, (id) => expandedRows[id] ?? entries.length <= MAX_AUTO_EXPANDED_ENTRIES),
    [entries, expandedRows],
  );
  const fileCount = entries.filter(({ kind }) => kind !== 'directory' && kind !== 'skill').length;
  const findRowProblem = ({ key }: FileRow) =>
    problems.find(({ id }) => key === id || key === `${id}/SKILL.md`);
  function getUnavailableReason(row: FileRow): string | undefined {
    const problem = findRowProblem(row);
    if (problem) return formatMessage(problem.message);
    return row.kind === 'binary' || row.kind === 'withheld' ? t(`skills.${row.kind}`) : undefined;
  }
  const getRowLabel = (row: FileRow) => [row.name, getUnavailableReason(row)].filter(Boolean).join(' — ');

  const tree = (
    <Tree
      label={t('skills.files')}
      rows={rows}
      getRowHeight={getRowHeight}
      activeKey={activeKey}
      selectedKey={selectedKey}
      onActivate={({ key, kind }) => {
        setActiveKey(key);
        if (kind === 'text' || kind === 'skill') selectEntry(key);
      }}
      onExpandedChange={({ key }, isExpanded) => setExpandedRows({ ...expandedRows, [key]: isExpanded })}
      getRowProps={({ key }) => ({
        ...actions.getRowProps(key),
        onContextMenu: () => setActiveKey(key),
      })}
      getAriaProps={(row) => ({ label: getRowLabel(row) })}
    >
      {(row) => {
        const Icon = findRowProblem(row) ? TriangleAlert : ENTRY_ICONS[row.kind];
        return (
          <>
            <Icon className="muted" />
            <span
              className={getUnavailableReason(row) ? 'grow truncate muted' : 'grow truncate'}
              title={getRowLabel(row)}
            >
              {row.name}
            </span>
            {dirtyIds.includes(row.key) && <span className="dirty-indicator" />}
            {row.key === actions.dropDirectoryId && <span className={styles.dropIndicator} />}
          </>
        );
      }}
    </Tree>
  );

  return (
    <aside className={styles.fileTree} data-file-tree aria-label={t('skills.files')}>
      <header className="row">
        <h2 className="caption">{t('skills.files')}</h2>
        <span className="grow">
          <span className="metric">{t('skills.total', { total: fileCount })}</span>
        </span>
        {actions.buttons}
      </header>
      <ContextMenu
        trigger={
          <div className={styles.treeContainer} {...actions.areaProps}>
            {tree}
          </div>
        }
      >
        {actions.contextItems}
      </ContextMenu>
      {actions.dialog}
    </aside>
  );
}
