import { useEffect, useRef } from 'react';
import { useApp, useWorkspaceId } from '../state/app.ts';
import { useLibrary } from '../state/library.ts';
import { useIsDialogOpen } from '../ui/Dialog.tsx';
import { restoreLostFocus } from '../ui/focus.ts';

/** The main control of the current view or, if it has none, the view's link in the sidebar. */
export function findViewFocusTarget(): HTMLElement | null {
  return (
    document.querySelector<HTMLElement>('main :is([data-composer] textarea, [role=tree])') ??
    document.querySelector<HTMLElement>('nav [aria-current=page]')
  );
}

/** A change of view or workspace can unmount the focused element, for example after a menu command. */
export function useViewFocus(): void {
  const view = useApp((state) => state.view);
  const viewKey = `${view} ${useWorkspaceId()}`;
  const previousViewKey = useRef(viewKey);
  useEffect(() => {
    if (viewKey !== previousViewKey.current) restoreLostFocus(findViewFocusTarget());
    previousViewKey.current = viewKey;
  }, [viewKey]);

  // A removal unmounts the selected skill's menu, and a rename unmounts it while its dialog is open.
  const hasSelection = useLibrary(({ selectedId }) => selectedId !== undefined);
  // Removing the only search result also unmounts the tree.
  const skillCount = useLibrary(({ library }) => library?.skills.length);
  const isDialogOpen = useIsDialogOpen();
  useEffect(() => {
    if (view !== 'skills' || isDialogOpen) return undefined;
    // Deferred, so that a closing dialog first returns the focus to its trigger, if that still exists.
    const frameId = requestAnimationFrame(() => restoreLostFocus(findViewFocusTarget()));
    return () => cancelAnimationFrame(frameId);
  }, [view, hasSelection, skillCount, isDialogOpen]);
}
