import type { DragEvent, KeyboardEvent } from 'react';

/** Accepts a file drag. Returns false if `event` has no files or a descendant already accepted it. */
export function acceptFileDrag(event: DragEvent): boolean {
  if (event.defaultPrevented || !event.dataTransfer.types.includes('Files')) return false;
  event.preventDefault();
  return true;
}

const CONTROL_SELECTOR = 'button, a, summary, [role^=menuitem], [role=option], [role=treeitem]';

/** The default double-click interval of Windows and macOS. */
const DOUBLE_PRESS_INTERVAL_MS = 500;

let firstEscapeTime = -Infinity;
let isRepeatedEscape = false;

/**
 * Wraps an Escape action that can't be undone. The result ignores the second press of a double press, whose first
 * press dismissed something else.
 */
export const ignoreRepeatedEscape = (action: () => void) => (): void => {
  if (!isRepeatedEscape) action();
};

/**
 * Makes a double click, or a held Enter or Escape key, one action throughout the page. The repeated events are
 * dropped whichever control receives them, because the first often replaces its own target: Send with Stop, or a
 * deleted row with the next. `dblclick` is still dispatched.
 */
export function suppressRepeatedActivation(): void {
  const isControl = (target: EventTarget | null) =>
    target instanceof Element && target.closest(CONTROL_SELECTOR) !== null;

  function dropEvent(event: Event): void {
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  let hasStartedOnControl = false;
  function filterClick(event: MouseEvent): void {
    if (event.detail <= 1) hasStartedOnControl = isControl(event.target);
    else if (hasStartedOnControl || isControl(event.target)) dropEvent(event);
  }

  // A second `mousedown` would move the focus, or toggle a menu.
  window.addEventListener('mousedown', filterClick, true);
  window.addEventListener('click', filterClick, true);
  window.addEventListener(
    'keydown',
    (event) => {
      const isActivation = event.key === 'Escape' || (event.key === 'Enter' && isControl(event.target));
      if (event.repeat && isActivation) return dropEvent(event);
      isRepeatedEscape =
        event.key === 'Escape' && event.timeStamp - firstEscapeTime < DOUBLE_PRESS_INTERVAL_MS;
      if (!isRepeatedEscape) firstEscapeTime = event.key === 'Escape' ? event.timeStamp : -Infinity;
    },
    true,
  );
}

/**
 * Runs the entry of `actions` for the pressed key, if any. A key press has at most one action: it is ignored
 * during IME composition, if a descendant has handled it, or if it bubbles from a popup's portal.
 */
export function handleKeys(event: KeyboardEvent, actions: Record<string, (() => void) | undefined>): void {
  const isFromPortal = !event.currentTarget.contains(event.target as Node);
  if (event.nativeEvent.isComposing || event.defaultPrevented || isFromPortal) return;
  const keyName = event.shiftKey ? `Shift+${event.key}` : event.key;
  const action = actions[keyName];
  if (!action) return;
  event.preventDefault();
  // An enclosing dialog closes on Escape even if the default is prevented.
  if (keyName === 'Escape') event.stopPropagation();
  // A held Enter would accept a completion, send the message and confirm its warnings.
  if (!(event.repeat && keyName === 'Enter')) action();
}
