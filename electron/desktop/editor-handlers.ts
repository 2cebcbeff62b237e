import type { editorRequests, lintRequests } from '../../shared/ipc/editor.ts';
import { findIdByPath, listDraftIds, openFileForEditing, saveFile } from '../library/file-editing.ts';
import { applyFix, createWorkspaceLinter } from '../services/lint.ts';
import type { Workbench } from '../services/workbench.ts';
import type { Handlers } from './ipc.ts';
import type { ChangeLibrary } from './library-handlers.ts';

export function createEditorHandlers(
  { getAuthoring, store: { drafts } }: Workbench,
  changeLibrary: ChangeLibrary,
): Pick<Handlers, keyof typeof editorRequests> {
  return {
    'files.open': ({ workspaceId, id }) => openFileForEditing(getAuthoring(workspaceId), id),
    'files.save': ({ workspaceId, ...edit }) =>
      changeLibrary(workspaceId, async (authoring) => {
        await authoring.history.prefetchVersion(authoring.locateId(edit.id).directory);
        return saveFile(authoring, edit);
      }),
    'drafts.save': ({ skillKey, ...draft }) => drafts.save(draft, skillKey),
    'drafts.delete': ({ path, skillKey }) => drafts.remove(path, skillKey),
    'drafts.list': () => drafts.list(),
    'drafts.listInSkill': ({ workspaceId, id }) => listDraftIds(getAuthoring(workspaceId), id),
    'drafts.find': async ({ workspaceId, path }) => {
      const draft = drafts.get(path);
      return draft && { draft, id: await findIdByPath(getAuthoring(workspaceId), path) };
    },
  };
}

export function createLintHandlers(
  workbench: Workbench,
  changeLibrary: ChangeLibrary,
): Pick<Handlers, keyof typeof lintRequests> {
  const lintWorkspace = createWorkspaceLinter(workbench);

  return {
    'lint.text': ({ workspaceId, id, text }) =>
      workbench.linter.lintDraft(workbench.getAuthoring(workspaceId).locateId(id), text),
    'lint.workspace': ({ workspaceId }) => lintWorkspace(workspaceId),
    'lint.fix': (input) => changeLibrary(input.workspaceId, (authoring) => applyFix(authoring, input)),
  };
}
