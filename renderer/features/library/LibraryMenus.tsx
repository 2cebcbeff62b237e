import { FilePlus, Plus, Trash2, Unlink, Ellipsis, ToggleLeft, ToggleRight } from 'lucide-react';
import { useCallback } from 'react';
import { useTranslation } from 'react-i18next';
import type { Skill, SkillDocument } from '../../../shared/domain/skills.ts';
import { sendRequest } from '../../ipc/client.ts';
import { removeSkill } from '../../state/history.ts';
import { getRowEnablement, type LibraryRow } from '../../state/library-rows.ts';
import { setEnablement } from '../../state/library.ts';
import { IconButton } from '../../ui/Button.tsx';
import { Menu, MenuItem, MenuSeparator } from '../../ui/Menu.tsx';
import { reportRejection } from '../../ui/toasts.ts';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import { ImproveMenuItem } from '../../widgets/AgentAuthoring.tsx';
import { CopyMenuItems } from '../../widgets/CopySkillDialogs.tsx';
import { RevealMenuItem } from '../../widgets/RevealMenuItem.tsx';
import type { SkillActionProps } from '../../widgets/skill-props.ts';
import { showNewSkillDialog } from './NewSkillDialog.tsx';
import { RecentlyRemovedMenuItem } from './RecentlyRemovedDialog.tsx';
import { useLibrarySlots } from './slots.ts';
import styles from './library.module.css';

export function LibraryMenu({ workspaceId }: { workspaceId: number }) {
  const { t } = useTranslation();
  return (
    <Menu trigger={<IconButton label={t('authoring.libraryActions')} icon={Plus} />}>
      <LibraryMenuItems workspaceId={workspaceId} />
    </Menu>
  );
}

function LibraryMenuItems({ workspaceId }: { workspaceId: number }) {
  const { t } = useTranslation();
  const { ImportMenuItem } = useLibrarySlots();
  return (
    <>
      <MenuItem icon={FilePlus} onClick={() => showNewSkillDialog(workspaceId)}>
        {t('authoring.newSkillItem')}
      </MenuItem>
      <ImportMenuItem />
      <RecentlyRemovedMenuItem workspaceId={workspaceId} />
    </>
  );
}

interface SkillMenuProps {
  workspaceId: number;
  /** The top-level skill. */
  skill: Skill;
  /** The id of `skill`, or of a nested skill or file in it. */
  selectedId: string;
  /** The document of `selectedId`, once it has loaded. */
  document?: SkillDocument;
}

/** Remove acts on the selected entry. The other items act on its top-level skill. */
export function SkillMenu({ workspaceId, skill, selectedId, document }: SkillMenuProps) {
  const { t } = useTranslation();
  const { deleteEntry } = useLibrarySlots();
  const isTopLevel = selectedId === skill.id || selectedId === `${skill.id}/SKILL.md`;
  return (
    <Menu trigger={<IconButton label={t('authoring.skillActions')} icon={Ellipsis} />}>
      {!isTopLevel && <p className={`caption truncate ${styles.menuCaption}`}>{skill.name}</p>}
      <SkillMenuItems
        key={skill.id}
        workspaceId={workspaceId}
        skill={skill}
        document={document}
        canRemove={isTopLevel}
      />
      {!isTopLevel && document?.writable && (
        <>
          <MenuSeparator />
          <MenuItem icon={Trash2} onClick={() => reportRejection(deleteEntry(workspaceId, document.id))}>
            {t('history.removeSkill', { name: document.name })}
          </MenuItem>
        </>
      )}
    </Menu>
  );
}

/** Requests the skill's mutability if `document` is omitted. */
function SkillMenuItems({
  workspaceId,
  skill,
  document,
  canRemove,
}: Omit<SkillMenuProps, 'selectedId'> & { canRemove: boolean }) {
  const { ExportMenuItem } = useLibrarySlots();
  const { id } = skill;
  const hasDocument = document !== undefined;
  const loadMutability = useCallback(
    async () => (hasDocument ? undefined : sendRequest('skills.mutability', { workspaceId, id })),
    [workspaceId, id, hasDocument],
  );
  const { value, error } = useAsyncValue(loadMutability);
  const mutability = document ?? value;
  const revealItem = <RevealMenuItem workspaceId={workspaceId} target={{ kind: 'entry', id }} />;
  if (!mutability) return error && revealItem;
  const props = { workspaceId, skill, document: mutability };
  return (
    <>
      <ImproveMenuItem {...props} />
      <MenuSeparator />
      <CopyMenuItems {...props} />
      <ExportMenuItem workspaceId={workspaceId} id={id} />
      {revealItem}
      {canRemove && <RemoveMenuItem {...props} />}
    </>
  );
}

function RemoveMenuItem({
  workspaceId,
  skill,
  document: { linked, writable, isWholeDirectory },
}: SkillActionProps) {
  const { t } = useTranslation();
  if (isWholeDirectory || !(writable || linked)) return null;
  return (
    <MenuItem
      icon={linked ? Unlink : Trash2}
      onClick={() => reportRejection(removeSkill(workspaceId, skill))}
    >
      {t(linked ? 'history.removeLink' : 'history.removeSkill', { name: skill.name })}
    </MenuItem>
  );
}

/** The context menu items of `row`, or of the empty area of the tree if `row` is undefined. */
export function RowMenuItems({ workspaceId, row }: { workspaceId: number; row: LibraryRow | undefined }) {
  const { t } = useTranslation();
  if (!row) return <LibraryMenuItems workspaceId={workspaceId} />;
  if (row.kind === 'skill')
    return <SkillMenuItems key={row.key} workspaceId={workspaceId} skill={row.skill} canRemove />;
  const { kind, ids, enabled } = getRowEnablement(row);
  return (
    <>
      <MenuItem
        icon={enabled === true ? ToggleLeft : ToggleRight}
        onClick={() => setEnablement(kind, ids, enabled !== true)}
      >
        {t(enabled === true ? 'desktop.disable' : 'desktop.enable')}
      </MenuItem>
      {row.kind === 'root' && (
        <RevealMenuItem workspaceId={workspaceId} target={{ kind: 'root', id: row.root.id }} />
      )}
    </>
  );
}
