import { openSkill } from './library.ts';
import { createWorkspaceStore } from './workspace-scope.ts';

interface EditorState {
  /** The active tab of the skill pane. */
  tab: string;
  /** The cursor position to apply once the skill or file `id` is open in the editor. */
  pendingCursor?: { id: string; line?: number };
  showsPreview: boolean;
  showsFindings: boolean;
  /** Applies only to narrow layouts. Wide layouts always show the file tree. */
  showsTree: boolean;
}

const { useActiveStore: useEditor, getStore } = createWorkspaceStore<EditorState>(() => ({
  tab: 'preview',
  showsPreview: false,
  showsFindings: true,
  showsTree: false,
}));

export { useEditor };

/**
 * Opens the skill, nested skill or file `id` in the Edit tab, with the cursor on the 1-based `line`. Pass
 * `workspaceId` after an `await`, since the active workspace may have changed.
 */
export function openInEditor(id: string, line?: number, workspaceId?: number): void {
  getStore(workspaceId).setState({ tab: 'edit', pendingCursor: { id, line } });
  openSkill(id, workspaceId);
}

/** Whether `id` is `fileId`, or the skill whose `SKILL.md` is `fileId`. */
export const resolvesToFile = (id: string | undefined, fileId: string): boolean =>
  id === fileId || `${id}/SKILL.md` === fileId;

export const clearPendingCursor = (): void => getStore().setState({ pendingCursor: undefined });

export const showSkillTab = (tab: string): void => getStore().setState({ tab });

export function togglePanel(flag: 'showsPreview' | 'showsFindings' | 'showsTree'): void {
  getStore().setState((state) => ({ [flag]: !state[flag] }));
}
