import { ContextMenu as BaseContext } from '@base-ui/react/context-menu';
import { Menu as Base } from '@base-ui/react/menu';
import type { LucideIcon } from 'lucide-react';
import type { KeyboardEvent, ReactElement, ReactNode } from 'react';
import { handleKeys } from './events.ts';

export function Menu({ trigger, children }: { trigger: ReactElement; children: ReactNode }) {
  return (
    <Base.Root>
      <Base.Trigger render={trigger} />
      <Base.Portal>
        <Base.Positioner className="popup-layer" align="start" sideOffset={4}>
          <Base.Popup className="popup">{children}</Base.Popup>
        </Base.Positioner>
      </Base.Portal>
    </Base.Root>
  );
}

/**
 * Opens the context menu at the active row. By default the browser targets the center of the tree element,
 * and on macOS dispatches no event.
 */
function dispatchContextMenuEvent({ target }: KeyboardEvent): void {
  if (!(target instanceof Element)) return;
  const row = target.ariaActiveDescendantElement ?? target;
  const { left, bottom } = row.getBoundingClientRect();
  row.dispatchEvent(
    new MouseEvent('contextmenu', { bubbles: true, cancelable: true, clientX: left + 24, clientY: bottom }),
  );
}

/** Opens on a right click in `trigger`, the menu key or Shift+F10. Disabled if `children` is empty. */
export function ContextMenu({ trigger, children }: { trigger: ReactElement; children: ReactNode }) {
  return (
    <BaseContext.Root disabled={!children}>
      <BaseContext.Trigger
        render={trigger}
        onKeyDown={(event) =>
          handleKeys(event, {
            ContextMenu: () => dispatchContextMenuEvent(event),
            'Shift+F10': () => dispatchContextMenuEvent(event),
          })
        }
      />
      <Base.Portal>
        <Base.Positioner className="popup-layer">
          <Base.Popup className="popup">{children}</Base.Popup>
        </Base.Positioner>
      </Base.Portal>
    </BaseContext.Root>
  );
}

interface MenuItemProps {
  icon: LucideIcon;
  onClick: () => void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, onClick, children }: MenuItemProps) {
  return (
    <Base.Item className="option" onClick={onClick}>
      <Icon />
      <span className="grow truncate">{children}</span>
    </Base.Item>
  );
}

export { Separator as MenuSeparator } from '@base-ui/react/separator';
