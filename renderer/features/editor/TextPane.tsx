import type { StateEffect } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { useEffect, useLayoutEffect, useRef } from 'react';
import { useTranslation } from 'react-i18next';
import type { SkillDocument } from '../../../shared/domain/skills.ts';
import type { DocumentModel, DocumentState } from '../../state/document-model.ts';
import { clearPendingCursor, resolvesToFile, useEditor } from '../../state/editor.ts';
import { goToLine, scheduleLint } from './diagnostics.ts';
import { installEditorExtensions, reconfigureFileExtensions } from './extensions.ts';
import { syncMergeView } from './merge-view.ts';
import styles from './editor.module.css';

interface TextPaneProps {
  file: DocumentState;
  document: SkillDocument;
  /** The view that was last passed to `onViewChange`. */
  view?: EditorView;
  onViewChange: (view?: EditorView) => void;
}

/** Owns the `EditorView` of `file.model` while it is mounted. */
export function TextPane({ file: { model, id, conflict }, document, view, onViewChange }: TextPaneProps) {
  const { language } = useTranslation().i18n;
  const hostRef = useRef<HTMLDivElement>(null);
  const pendingCursor = useEditor((state) => state.pendingCursor);

  useLayoutEffect(() => {
    if (!hostRef.current) return undefined;
    const { view: newView, destroyView } = createView(model, hostRef.current);
    onViewChange(newView);
    return () => {
      onViewChange(undefined);
      destroyView();
    };
  }, [model, onViewChange]);

  useEffect(() => {
    reconfigureFileExtensions(model, document.entries);
    if (view) scheduleLint(view);
  }, [model, view, id, document, language]);

  const conflictingRevision = conflict?.disk;
  useLayoutEffect(() => syncMergeView(model), [model, conflictingRevision, language]);

  // Resolving the last chunk ends the conflict and unmounts the focused button.
  const hadConflict = useRef(false);
  useEffect(() => {
    const { activeElement, body } = window.document;
    if (hadConflict.current && !conflictingRevision && activeElement === body) view?.focus();
    hadConflict.current = conflictingRevision !== undefined;
  }, [view, conflictingRevision]);

  useEffect(() => {
    if (!view?.dom.isConnected || !pendingCursor || !resolvesToFile(pendingCursor.id, id)) return;
    clearPendingCursor();
    if (pendingCursor.line !== undefined) goToLine(view, pendingCursor.line);
    // Deferred, because a closing dialog restores the focus to its trigger.
    requestAnimationFrame(() => view.focus());
  }, [view, id, pendingCursor]);

  return <div ref={hostRef} className={styles.editorText} />;
}

/** The scroll position of each model's last view. */
const scrollSnapshots = new WeakMap<DocumentModel, StateEffect<unknown>>();

function createView(
  model: DocumentModel,
  parent: HTMLElement,
): { view: EditorView; destroyView: () => void } {
  installEditorExtensions(model);
  const view = new EditorView({
    parent,
    state: model.state.editorState,
    scrollTo: scrollSnapshots.get(model),
    dispatchTransactions: (transactions) => model.applyTransactions(transactions),
  });
  const detachView = model.attachView(view);
  view.scrollDOM.addEventListener('scroll', () => {
    // Hiding the view resets its scroll position.
    if (view.scrollDOM.clientHeight > 0) scrollSnapshots.set(model, view.scrollSnapshot());
  });
  return {
    view,
    destroyView() {
      detachView();
      view.destroy();
    },
  };
}
