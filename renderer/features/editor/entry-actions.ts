import { t } from 'i18next';
import { getLastSegment } from '../../../shared/domain/ids.ts';
import type { EntryKind } from '../../../shared/domain/skills.ts';
import { sendRequest } from '../../ipc/client.ts';
import { openInEditor } from '../../state/editor.ts';
import { flushDrafts } from '../../state/drafts.ts';
import { undoRemoval } from '../../state/history.ts';
import { showUndoToast } from '../../ui/toasts.ts';

export async function createEntry(workspaceId: number, id: string, kind: EntryKind): Promise<void> {
  const createdId = await sendRequest('entries.create', { workspaceId, id, kind });
  if (kind !== 'directory') openInEditor(createdId, undefined, workspaceId);
}

export async function moveEntry(workspaceId: number, id: string, targetId: string): Promise<void> {
  if (id === targetId) return;
  void flushDrafts();
  await sendRequest('entries.move', { workspaceId, id, to: targetId });
}

/** Deletes the entry `id`. Unsaved text remains as a draft, which the editor restores after Undo. */
export async function deleteEntry(workspaceId: number, id: string): Promise<void> {
  void flushDrafts();
  const backupId = await sendRequest('entries.delete', { workspaceId, id });

  const name = getLastSegment(id);
  showUndoToast(t('editor.deletedEntry', { name }), () =>
    undoRemoval(name, (shouldReplace) =>
      sendRequest('removed.restore', { workspaceId, backupId, replace: shouldReplace }),
    ),
  );
}
