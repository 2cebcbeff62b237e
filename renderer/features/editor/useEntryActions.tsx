import { BookPlus, Ellipsis, FilePlus, FolderInput, FolderPlus, Pencil, Plus, Trash2 } from 'lucide-react';
import { useState, type ComponentProps, type DragEvent } from 'react';
import { useTranslation } from 'react-i18next';
import { isWithin, getLastSegment, getParentId } from '../../../shared/domain/ids.ts';
import type { EntryKind, SkillDocument } from '../../../shared/domain/skills.ts';
import { IconButton } from '../../ui/Button.tsx';
import { PromptDialog, FormDialog } from '../../ui/Dialog.tsx';
import { handleKeys } from '../../ui/events.ts';
import { SelectField } from '../../ui/Field.tsx';
import { Menu, MenuItem, MenuSeparator } from '../../ui/Menu.tsx';
import { reportRejection } from '../../ui/toasts.ts';
import { RevealMenuItem } from '../../widgets/RevealMenuItem.tsx';
import { createEntry, moveEntry, deleteEntry } from './entry-actions.ts';

const NEW_ENTRY_ACTIONS = [
  ['file', FilePlus],
  ['directory', FolderPlus],
  ['skill', BookPlus],
] as const;

/** Renames or moves the entry `id`, or creates an entry in the directory `id`. */
export interface EntryOperation {
  action: EntryKind | 'rename' | 'move';
  id: string;
}

const canMoveInto = (id: string, directoryId: string): boolean =>
  !isWithin(directoryId, id) && directoryId !== getParentId(id);

const formatDirectoryPath = ({ topLevelId }: SkillDocument, id: string) =>
  `${id.slice(getParentId(topLevelId).length + 1)}/`;

/**
 * Returns the menus, key bindings and drag-and-drop handlers that modify a skill's files. Menus and keys act
 * on `activeId`.
 */
export function useEntryActions(workspaceId: number, document: SkillDocument, activeId: string | undefined) {
  const { t } = useTranslation();
  const { topLevelId, entries, writable } = document;
  const [operation, setOperation] = useState<EntryOperation>();
  const [drag, setDrag] = useState<{ id: string; targetId?: string }>();

  const findEntry = (id?: string) => entries.find((entry) => entry.id === id);
  const isMovable = (id: string) => writable && id !== `${topLevelId}/SKILL.md`;
  function getTargetDirectoryId(id?: string): string {
    const entry = findEntry(id);
    if (!entry) return topLevelId;
    return entry.kind === 'directory' || entry.kind === 'skill' ? entry.id : getParentId(entry.id);
  }

  const id = findEntry(activeId)?.id;
  const actions =
    id !== undefined && isMovable(id)
      ? {
          rename: () => setOperation({ action: 'rename', id }),
          move: () => setOperation({ action: 'move', id }),
          remove: () => reportRejection(deleteEntry(workspaceId, id)),
        }
      : undefined;

  const newItems = NEW_ENTRY_ACTIONS.map(([action, icon]) => (
    <MenuItem
      key={action}
      icon={icon}
      onClick={() => setOperation({ action, id: getTargetDirectoryId(activeId) })}
    >
      {t(`editor.new.${action}`)}…
    </MenuItem>
  ));
  const changeItems = actions && (
    <>
      <MenuItem icon={Pencil} onClick={actions.rename}>
        {t('editor.rename')}…
      </MenuItem>
      <MenuItem icon={FolderInput} onClick={actions.move}>
        {t('editor.move')}…
      </MenuItem>
      <MenuItem icon={Trash2} onClick={actions.remove}>
        {t('editor.delete')}
      </MenuItem>
    </>
  );
  const entryItems = (
    <>
      <RevealMenuItem workspaceId={workspaceId} target={{ kind: 'entry', id: id ?? topLevelId }} />
      {changeItems}
    </>
  );

  /** An undefined `rowId` denotes the tree's background, which targets the skill's directory. */
  function getDropProps(rowId?: string): ComponentProps<'div'> {
    function acceptDrag(event: DragEvent): string | undefined {
      if (!drag) return undefined;
      event.stopPropagation();
      const directoryId = getTargetDirectoryId(rowId);
      if (!canMoveInto(drag.id, directoryId)) return undefined;
      event.preventDefault();
      return directoryId;
    }
    return {
      onDragOver(event) {
        const targetId = acceptDrag(event);
        if (drag && targetId !== drag.targetId) setDrag({ ...drag, targetId });
      },
      onDrop(event) {
        const targetId = acceptDrag(event);
        if (drag && targetId)
          reportRejection(moveEntry(workspaceId, drag.id, `${targetId}/${getLastSegment(drag.id)}`));
        setDrag(undefined);
      },
    };
  }

  const actionsLabel = t('editor.entryActions', { name: getLastSegment(id ?? topLevelId) });
  return {
    dropDirectoryId: drag?.targetId,
    buttons: (
      <>
        <Menu trigger={<IconButton label={actionsLabel} icon={Ellipsis} />}>{entryItems}</Menu>
        {writable && <Menu trigger={<IconButton label={t('editor.add')} icon={Plus} />}>{newItems}</Menu>}
      </>
    ),
    contextItems: (
      <>
        {writable && newItems}
        {writable && <MenuSeparator />}
        {entryItems}
      </>
    ),
    dialog: operation && (
      <EntryDialog {...{ workspaceId, document, operation }} onClose={() => setOperation(undefined)} />
    ),
    areaProps: {
      ...getDropProps(),
      onKeyDown: (event) =>
        handleKeys(event, {
          F2: actions?.rename,
          Delete: actions?.remove,
          Backspace: event.metaKey ? actions?.remove : undefined,
        }),
    } satisfies ComponentProps<'div'>,
    getRowProps: (rowId: string): ComponentProps<'div'> => ({
      ...getDropProps(rowId),
      draggable: isMovable(rowId),
      onDragStart(event) {
        event.dataTransfer.setData('application/x-skillwright-entry', rowId);
        event.dataTransfer.effectAllowed = 'move';
        setDrag({ id: rowId });
      },
      onDragEnd: () => setDrag(undefined),
    }),
  };
}

interface EntryDialogProps {
  workspaceId: number;
  document: SkillDocument;
  operation: EntryOperation;
  onClose: () => void;
}

function EntryDialog(props: EntryDialogProps) {
  const { t } = useTranslation();
  const { workspaceId, document, operation, onClose } = props;
  const { action, id } = operation;
  if (action === 'move') return <MoveDialog {...props} />;
  if (action === 'rename') {
    return (
      <PromptDialog
        title={t('editor.renameTitle', { name: getLastSegment(id) })}
        label={t('editor.name')}
        initialValue={getLastSegment(id)}
        submitLabel={t('editor.rename')}
        onSubmit={(name) => moveEntry(workspaceId, id, `${getParentId(id)}/${name}`)}
        onClose={onClose}
      />
    );
  }
  return (
    <PromptDialog
      title={t(`editor.new.${action}`)}
      label={t('editor.nameInDirectory', { directory: formatDirectoryPath(document, id) })}
      submitLabel={t('editor.create')}
      onSubmit={(name) => createEntry(workspaceId, `${id}/${name}`, action)}
      onClose={onClose}
    />
  );
}

function MoveDialog({ workspaceId, document, operation: { id }, onClose }: EntryDialogProps) {
  const { t } = useTranslation();
  const [directoryId, setDirectoryId] = useState(getParentId(id));
  const directories = document.entries.filter(({ kind }) => kind === 'directory' || kind === 'skill');
  const options = [document.topLevelId, ...directories.map((directory) => directory.id)]
    .filter((value) => !isWithin(value, id))
    .map((value) => ({ value, label: formatDirectoryPath(document, value) }));

  const submitMove = () => moveEntry(workspaceId, id, `${directoryId}/${getLastSegment(id)}`);
  return (
    <FormDialog
      title={t('editor.moveTitle', { name: getLastSegment(id) })}
      actions={[{ label: t('editor.move'), run: submitMove }]}
      canSubmit={canMoveInto(id, directoryId)}
      onClose={onClose}
    >
      <SelectField
        label={t('editor.moveTo')}
        value={directoryId}
        options={options}
        onChange={setDirectoryId}
      />
    </FormDialog>
  );
}
