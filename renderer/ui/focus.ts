/** Focuses `target` if no element has the focus, as happens when the focused element is unmounted. */
export function restoreLostFocus(target: HTMLElement | null | undefined): void {
  if (document.activeElement === document.body) target?.focus();
}
