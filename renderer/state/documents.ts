import { useCallback, useEffect } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { isWithin } from '../../shared/domain/ids.ts';
import { mapMutatedId, mapMutatedPath, type SkillMutationEvent } from '../../shared/domain/skill-mutation.ts';
import type { SkillDocument } from '../../shared/domain/skills.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import type { Draft } from '../../shared/ipc/editor.ts';
import { onDisconnect, onNotice, sendRequest } from '../ipc/client.ts';
import { useAsyncValue } from '../ui/useAsyncValue.ts';
import { useApp, useWorkspaceId } from './app.ts';
import type { DocumentModel, DocumentState } from './document-model.ts';
import {
  cancelFileDraftWrite,
  deleteFileDraft,
  flushDrafts,
  getLatestFileDraft,
  saveFileDraft,
} from './drafts.ts';
import { openInEditor } from './editor.ts';
import { createGlobalStore, watchStore } from './stores.ts';
import { scopeMutation } from './workspace-scope.ts';

/** Above this count, the oldest documents that were never edited are closed. */
const MAX_UNEDITED_DOCUMENTS = 6;

/**
 * The open documents by real path, in tab order. One map serves all workspaces, because they share the files of
 * `user` roots.
 */
const useDocumentStore = createGlobalStore<{ byPath: ReadonlyMap<string, DocumentState> }>(() => ({
  byPath: new Map(),
}));

const getModels = (): DocumentModel[] =>
  Array.from(useDocumentStore.getState().byPath.values(), ({ model }) => model);

function publishModels(models = getModels()): void {
  useDocumentStore.setState({ byPath: new Map(models.map(({ state }) => [state.path, state])) });
}

/** The open documents of the workspace, in tab order. */
export const getDocuments = (workspaceId: number | undefined): DocumentState[] =>
  [...useDocumentStore.getState().byPath.values()].filter((document) => document.workspaceId === workspaceId);

const findDocument = (workspaceId: number, id: string) =>
  getDocuments(workspaceId).find((document) => document.id === id);

const getSkillDocuments = (workspaceId: number | undefined, skillId: string) =>
  getDocuments(workspaceId).filter(({ id }) => isWithin(id, skillId));

const getDirtyIds = (documents: DocumentState[]) =>
  documents.filter(({ isDirty }) => isDirty).map(({ id }) => id);

export function useSkillDocuments(skillId: string): DocumentState[] {
  const workspaceId = useWorkspaceId();
  return useDocumentStore(useShallow(() => getSkillDocuments(workspaceId, skillId)));
}

export function useDirtyDocumentIds(): string[] {
  const workspaceId = useWorkspaceId();
  return useDocumentStore(useShallow(() => getDirtyIds(getDocuments(workspaceId))));
}

/** Returns the model of the file `id`, creating it from the disk and the file's draft if it is not open. */
export async function openDocument(workspaceId: number, id: string): Promise<DocumentModel> {
  // Loaded first, so that no notice can arrive between the reply and the creation of the model.
  const { DocumentModel } = await import('./document-model.ts');
  const openModel = findDocument(workspaceId, id)?.model;
  if (openModel) return openModel;
  void flushDrafts();
  const file = await sendRequest('files.open', { workspaceId, id });

  const existingModel = useDocumentStore.getState().byPath.get(file.path)?.model;
  if (existingModel) {
    existingModel.moveTo({ workspaceId, id, path: file.path });
    await existingModel.reload();
    return existingModel;
  }

  const fileWithDraft = { ...file, draft: getLatestFileDraft(file) };
  const model: DocumentModel = new DocumentModel(workspaceId, id, fileWithDraft, {
    onChange: publishModels,
    onObsolete: () => closeDocuments((document) => document.model === model),
  });
  const evictedDocuments = getDocuments(workspaceId)
    .filter(({ wasEdited }) => !wasEdited)
    .slice(0, 1 - MAX_UNEDITED_DOCUMENTS);
  closeDocuments((document) => evictedDocuments.includes(document));
  publishModels([...getModels(), model]);
  return model;
}

/**
 * Returns the state of the file `id` of `skill`, opening it if `shouldOpen`. The skill's open documents are
 * reloaded whenever `skill` is.
 */
export function useDocument(
  workspaceId: number,
  skill: SkillDocument,
  id: string,
  shouldOpen: boolean,
): { file?: DocumentState; error?: Message } {
  const file = useDocumentStore(() => findDocument(workspaceId, id));
  const isMissing = shouldOpen && !file;
  const openDocumentIfMissing = useCallback(
    async () => (isMissing ? openDocument(workspaceId, id) : undefined),
    [workspaceId, id, isMissing],
  );
  const { error } = useAsyncValue(openDocumentIfMissing, skill);
  useEffect(() => {
    for (const { model } of getSkillDocuments(workspaceId, skill.topLevelId)) void model.reload();
  }, [workspaceId, skill]);
  return { file, error };
}

/** Closes the documents that match `predicate`. Their unsaved text remains as drafts. */
export function closeDocuments(predicate: (document: DocumentState) => boolean): void {
  const closedModels = getModels().filter(({ state }) => predicate(state));
  if (closedModels.length === 0) return;
  for (const model of closedModels) model.dispose();
  publishModels(getModels().filter((model) => !closedModels.includes(model)));
}

/** Closes the file at `path`, and deletes its draft. */
export function discardUnsavedText(path: string): void {
  closeDocuments((document) => document.path === path);
  deleteFileDraft(path);
}

/** Reverts `discardUnsavedText`. */
export function restoreUnsavedText(path: string, draft: Draft): Promise<void> {
  closeDocuments((document) => document.path === path && !document.isDirty);
  if (!useDocumentStore.getState().byPath.has(path)) saveFileDraft(path, () => draft);
  return flushDrafts();
}

/** Returns the ids of the files of the top-level skill `skillId` that have unsaved text, open or not. */
export async function listUnsavedFileIds(workspaceId: number, skillId: string): Promise<string[]> {
  const storedIds = await sendRequest('drafts.listInSkill', { workspaceId, id: skillId });
  return [...new Set([...getDirtyIds(getSkillDocuments(workspaceId, skillId)), ...storedIds])];
}

/** Saves the files `ids`. At the first failure or conflict, shows that file in the editor and returns false. */
export async function saveFiles(workspaceId: number, ids: string[]): Promise<boolean> {
  for (const id of ids) {
    const model = await openDocument(workspaceId, id);
    if (await model.save()) continue;
    openInEditor(id, undefined, workspaceId);
    return false;
  }
  return true;
}

/** The main process moves the stored drafts, or detaches them from the path until the removal is undone. */
function applyMutation(event: SkillMutationEvent): void {
  for (const model of getModels()) {
    const { workspaceId, id, path } = model.state;
    const scopedEvent = scopeMutation(event, workspaceId);
    const newId = scopedEvent ? mapMutatedId(scopedEvent, id) : id;
    const newPath = mapMutatedPath(event, path);
    if (newId === id && newPath === path) continue;

    // A document at the destination belongs to a file that was deleted outside the app.
    const displacedDocument =
      newPath && newPath !== path ? useDocumentStore.getState().byPath.get(newPath) : undefined;
    closeDocuments((document) => document.model === displacedDocument?.model);
    // If the displaced document has a draft, the main process decides which draft is retained at `newPath`.
    if (event.kind === 'moved' && newId && newPath && !displacedDocument?.isDirty) {
      model.moveTo({ workspaceId, id: newId, path: newPath }, event.nameRewrite);
    } else {
      closeDocuments((document) => document.model === model);
      if (newPath !== path) cancelFileDraftWrite(path);
    }
  }
}

export function subscribeToDocuments(): void {
  watchStore(useApp, ({ workspaces }) =>
    closeDocuments(({ workspaceId }) => !workspaces.some(({ id }) => id === workspaceId)),
  );
  onDisconnect(() => closeDocuments(() => true));
  onNotice('library.mutated', applyMutation);
}
