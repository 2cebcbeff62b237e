import type { TFunction } from 'i18next';
import { Pin } from 'lucide-react';
import { useMemo, useState, type Ref } from 'react';
import { useTranslation } from 'react-i18next';
import type { Root } from '../../../shared/domain/skills.ts';
import { ContextMenu } from '../../ui/Menu.tsx';
import { Switch } from '../../ui/Field.tsx';
import { useWorkspace, useWorkspaceId } from '../../state/app.ts';
import {
  getPathInGroup,
  findContainingSkill,
  getSkillKey,
  getRowEnablement,
  type LibraryRow,
} from '../../state/library-rows.ts';
import { AlertIndicator } from '../../widgets/AlertIndicator.tsx';
import { RowMenuItems } from './LibraryMenus.tsx';
import {
  activateRow,
  focusRow,
  setEnablement,
  setRowExpanded,
  useLibrary,
  useSkills,
} from '../../state/library.ts';
import { Tree } from '../../ui/Tree.tsx';
import styles from './library.module.css';

const ROW_HEIGHTS = { group: 32, root: 28, skill: 44 };
const getRowHeight = (row: LibraryRow) => ROW_HEIGHTS[row.kind];

function toggleRowEnablement(row: LibraryRow): void {
  const { kind, ids, enabled } = getRowEnablement(row);
  setEnablement(kind, ids, enabled !== true);
}

function getRowName(row: LibraryRow, t: TFunction): string {
  if (row.kind === 'skill') return row.skill.name;
  if (row.kind === 'root') return getRootName(row.root, t);
  return row.scope === 'repo' ? (row.repo ?? '') : t(`skills.${row.scope}`);
}

function getRootName(root: Root, t: TFunction): string {
  return getPathInGroup(root) || (root.scope === 'builtin' ? 'Skillwright' : t('skills.topDirectory'));
}

function getSkillDetail({ skill, usage }: Extract<LibraryRow, { kind: 'skill' }>, t: TFunction): string {
  if (!usage) return skill.description || t('skills.noDescription');
  return `${t('usage.chats', { count: usage.chatCount })} · ${t('common.tokens', { count: usage.tokens })}`;
}

/** Returns the row's visible details other than its name, for `aria-description`. */
function getAriaDescription(row: LibraryRow, t: TFunction): string {
  if (row.kind !== 'skill') return t('skills.count', { count: row.skillCount });
  const { pinned, rootId } = row.skill;
  return [pinned && t('routing.pinned'), row.level === 1 && rootId, getSkillDetail(row, t)]
    .filter(Boolean)
    .join(', ');
}

export function LibraryTree({ rows, ref }: { rows: LibraryRow[]; ref: Ref<HTMLDivElement> }) {
  const { t } = useTranslation();
  const skills = useSkills();
  const activeKey = useLibrary((state) => state.activeRowKey);
  const selectedId = useLibrary((state) => (state.showsProblems ? undefined : state.selectedId));
  const selectedSkill = useMemo(
    () => selectedId && findContainingSkill(selectedId, skills),
    [selectedId, skills],
  );
  const workspace = useWorkspace();
  const [menuRow, setMenuRow] = useState<LibraryRow>();

  const tree = (
    <Tree
      ref={ref}
      label={t('skills.list')}
      rows={rows}
      getRowHeight={getRowHeight}
      activeKey={activeKey}
      selectedKey={selectedSkill ? getSkillKey(selectedSkill) : undefined}
      onActivate={activateRow}
      onExpandedChange={setRowExpanded}
      onSpace={toggleRowEnablement}
      getRowProps={(row) => ({
        onContextMenu() {
          setMenuRow(row);
          focusRow(row);
        },
      })}
      getAriaProps={(row) => ({
        description: getAriaDescription(row, t),
        checked: getRowEnablement(row).enabled,
      })}
    >
      {(row) => <RowContent row={row} />}
    </Tree>
  );

  return (
    <ContextMenu
      trigger={
        <div className={styles.treeContainer} onContextMenuCapture={() => setMenuRow(undefined)}>
          {tree}
        </div>
      }
    >
      {workspace && <RowMenuItems workspaceId={workspace.id} row={menuRow} />}
    </ContextMenu>
  );
}

function RowContent({ row }: { row: LibraryRow }) {
  const { t } = useTranslation();
  const workspaceId = useWorkspaceId();
  const name = getRowName(row, t);
  const switchProps = {
    checked: getRowEnablement(row).enabled,
    onChange: () => toggleRowEnablement(row),
    isPointerOnly: true,
  };

  if (row.kind === 'skill') {
    const { description, enabled, switchedOn, pinned } = row.skill;
    return (
      <>
        <div className="grow" title={description}>
          <p className={styles.resultHeading}>
            <span className={enabled ? 'truncate' : 'truncate muted'}>{name}</span>
            {row.level === 1 && (
              <span className="truncate truncate-start muted small" title={row.skill.id} aria-hidden>
                <bdi>{row.skill.rootId}</bdi>
              </span>
            )}
          </p>
          <p className="truncate muted small" aria-hidden>
            {getSkillDetail(row, t)}
          </p>
        </div>
        <AlertIndicator
          predicate={(alert) => alert.workspaceId === workspaceId && alert.id === row.skill.id}
        />
        {pinned && <Pin className="muted" />}
        <Switch
          label={t('skills.enableSkillLabel', { name })}
          isInactive={switchedOn && !enabled}
          {...switchProps}
        />
      </>
    );
  }

  if (row.kind === 'root') {
    return (
      <>
        <span className={`grow truncate truncate-start ${styles.rootName}`} title={row.root.path}>
          <bdi>{name}</bdi>
        </span>
        <SkillCount skillCount={row.skillCount} />
        <Switch label={t('skills.enableSkillLabel', { name: row.root.id })} {...switchProps} />
      </>
    );
  }

  const duplicatesRootRow = row.isExpanded && row.roots.length === 1;
  return (
    <>
      <span className="grow truncate caption" title={name}>
        {name}
      </span>
      {!duplicatesRootRow && (
        <>
          <SkillCount skillCount={row.skillCount} />
          <Switch label={t('skills.enableGroupLabel', { name })} {...switchProps} />
        </>
      )}
    </>
  );
}

function SkillCount({ skillCount }: { skillCount: number }) {
  const { t } = useTranslation();
  return (
    <span className="metric" aria-hidden>
      {t('skills.total', { total: skillCount })}
    </span>
  );
}
