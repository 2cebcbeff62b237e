import i18next, { t } from 'i18next';
import { serializeError } from '../../shared/domain/errors.ts';
import type { Version } from '../../shared/domain/history.ts';
import { getLastSegment } from '../../shared/domain/ids.ts';
import {
  applyNameRewrite,
  mapMutatedId,
  mapMutatedPath,
  type SkillMutationEvent,
} from '../../shared/domain/skill-mutation.ts';
import type { Skill } from '../../shared/domain/skills.ts';
import type { Draft } from '../../shared/ipc/editor.ts';
import { onNotice, sendRequest } from '../ipc/client.ts';
import { showConfirmDialog } from '../ui/Dialog.tsx';
import { reportRejection, showUndoToast, toastManager } from '../ui/toasts.ts';
import { discardUnsavedText, restoreUnsavedText } from './documents.ts';
import { flushDrafts } from './drafts.ts';
import { openSkill } from './library.ts';
import { scopeMutation } from './workspace-scope.ts';

/** Identifies a top-level skill. */
export interface SkillRef {
  workspaceId: number;
  id: string;
}

export function formatDateTime(timestamp: number): string {
  return new Date(timestamp).toLocaleString(i18next.language, { dateStyle: 'medium', timeStyle: 'short' });
}

const MAX_PATH_COUNT = 5;

/** Formats the first `MAX_PATH_COUNT` of `allPaths`, followed by the count of the remaining paths. */
export function formatPaths(allPaths: string[]): string {
  const paths = allPaths
    .slice(0, MAX_PATH_COUNT)
    .map((path) => path || '…')
    .join(', ');
  const remainingCount = allPaths.length - MAX_PATH_COUNT;
  return remainingCount > 0 ? t('history.truncatedPathList', { paths, count: remainingCount }) : paths;
}

/**
 * Shows an Undo toast whose `target` follows mutations through `mapTarget`. If that returns undefined the toast
 * closes, because Undo would apply to whatever takes the removed target's name.
 */
function showTrackedUndoToast<Target>(
  description: string,
  target: Target,
  mapTarget: (event: SkillMutationEvent, target: Target) => Target | undefined,
  undo: (target: Target) => Promise<unknown>,
): void {
  let currentTarget = target;
  const unsubscribe = onNotice('library.mutated', (event) => {
    const mappedTarget = mapTarget(event, currentTarget);
    if (mappedTarget === undefined) toastManager.close(toastId);
    else currentTarget = mappedTarget;
  });
  const toastId = showUndoToast(description, () => undo(currentTarget), { onClose: unsubscribe });
}

/** `undo` receives `skill` with the id that it has when Undo is clicked. */
export function showSkillUndoToast(
  skill: SkillRef,
  description: string,
  undo: (skill: SkillRef) => Promise<unknown>,
): void {
  function mapSkill(event: SkillMutationEvent, { workspaceId, id }: SkillRef): SkillRef | undefined {
    const scopedEvent = scopeMutation(event, workspaceId);
    const newId = scopedEvent ? mapMutatedId(scopedEvent, id) : id;
    return newId === undefined ? undefined : { workspaceId, id: newId };
  }
  showTrackedUndoToast(description, skill, mapSkill, undo);
}

/** Discards the draft at `path`, and offers Undo. The path of an orphaned draft names no file, so it never moves. */
export function discardDraft(path: string, draft: Draft, isOrphaned: boolean): void {
  discardUnsavedText(path);
  showTrackedUndoToast(
    t('editor.draftDiscarded'),
    { path, draft },
    (event, file) => {
      const newPath = isOrphaned ? file.path : mapMutatedPath(event, file.path);
      if (newPath === undefined) return undefined;
      const rewrite = event.kind === 'moved' ? event.nameRewrite : undefined;
      return {
        path: newPath,
        draft: rewrite?.path === newPath ? applyNameRewrite(file.draft, rewrite) : file.draft,
      };
    },
    (file) => restoreUnsavedText(file.path, file.draft),
  );
}

export async function restoreVersion(skill: SkillRef, version: Version, path?: string): Promise<void> {
  const { undoVersionId, skippedPaths, evictedPaths } = await sendRequest('history.restore', {
    ...skill,
    version: version.id,
    path,
  });
  if (skippedPaths.length > 0)
    toastManager.add({
      type: 'error',
      description: t('history.skippedPaths', { paths: formatPaths(skippedPaths) }),
    });
  if (evictedPaths.length > 0)
    toastManager.add({
      type: 'error',
      description: t('history.notRestored', { paths: formatPaths(evictedPaths) }),
    });
  showSkillUndoToast(
    skill,
    path
      ? t('history.restoredFile', { path })
      : t('history.restoredAll', { time: formatDateTime(version.at) }),
    (currentSkill) => sendRequest('history.restore', { ...currentSkill, version: undoVersionId, path }),
  );
}

/** Calls `restoreEntry`. If `name` is already in use, requests confirmation to replace the existing entry. */
export async function undoRemoval(
  name: string,
  restoreEntry: (shouldReplace: boolean) => Promise<unknown>,
): Promise<void> {
  try {
    await restoreEntry(false);
  } catch (error) {
    if (serializeError(error).code !== 'install-name-taken') throw error;
    showConfirmDialog({
      title: t('editor.replaceEntryTitle', { name }),
      children: t('editor.replaceEntryHint', { name }),
      confirmLabel: t('editor.replaceEntry'),
      onConfirm: () => reportRejection(flushDrafts().then(() => restoreEntry(true))),
    });
  }
}

const getRemovedSkillToastId = (backupId: string) => `removed skill ${backupId}`;

export async function removeSkill(
  workspaceId: number,
  { id, name }: Pick<Skill, 'id' | 'name'>,
): Promise<void> {
  void flushDrafts();
  const { backupId, linked } = await sendRequest('skills.remove', { workspaceId, id });
  showUndoToast(
    t(linked ? 'history.removedLink' : 'history.removedSkill', { name }),
    () =>
      undoRemoval(getLastSegment(id), (shouldReplace) =>
        restoreRemovedSkill(workspaceId, backupId, shouldReplace),
      ),
    { id: getRemovedSkillToastId(backupId) },
  );
}

export async function restoreRemovedSkill(
  workspaceId: number,
  backupId: string,
  shouldReplace = false,
): Promise<void> {
  const { id, replacedBackupId } = await sendRequest('removed.restore', {
    workspaceId,
    backupId,
    replace: shouldReplace,
  });
  toastManager.close(getRemovedSkillToastId(backupId));
  openSkill(id, workspaceId);
  if (replacedBackupId)
    showUndoToast(t('history.restoredSkill', { name: getLastSegment(id) }), () =>
      restoreRemovedSkill(workspaceId, replacedBackupId, true),
    );
}
