import { unifiedMergeView } from '@codemirror/merge';
import { Compartment } from '@codemirror/state';
import { t } from 'i18next';
import type { DocumentModel } from '../../state/document-model.ts';
import { DIFF_LIMITS } from '../../state/text-merge.ts';

export const mergeCompartment = new Compartment();

function createChunkButton(type: 'accept' | 'reject', action: (event: MouseEvent) => void): HTMLElement {
  const button = document.createElement('button');
  button.type = 'button';
  button.className = 'button';
  button.textContent = t(type === 'accept' ? 'editor.keepEditorChunk' : 'editor.keepDiskChunk');
  button.addEventListener('click', action);
  return button;
}

/** Shows the conflict of `model` as an inline diff, or removes the diff if there is no conflict. */
export function syncMergeView(model: DocumentModel): void {
  // Removed first, because reconfiguring it would keep the previous original document and button labels.
  model.dispatch({ effects: mergeCompartment.reconfigure([]) });
  const { conflict } = model.state;
  if (!conflict) return;
  const mergeView = unifiedMergeView({
    original: conflict.incomingDoc,
    gutter: false,
    diffConfig: DIFF_LIMITS,
    mergeControls: createChunkButton,
    collapseUnchanged: { margin: 3, minSize: 8 },
  });
  model.dispatch({ effects: mergeCompartment.reconfigure(mergeView) });
}
