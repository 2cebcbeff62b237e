import './tree.css';
import { defaultRangeExtractor, useVirtualizer, type Range } from '@tanstack/react-virtual';
import { ChevronRight } from 'lucide-react';
import {
  useCallback,
  useEffect,
  useEffectEvent,
  useId,
  useRef,
  type ComponentProps,
  type CSSProperties,
  type ReactNode,
  type Ref,
} from 'react';
import { handleKeys } from './events.ts';

/** A visible row. The tree is rendered as a flat list in pre-order. */
export interface TreeRow {
  key: string;
  /** The 1-based depth. */
  level: number;
  /** Undefined if the row has no children. */
  isExpanded?: boolean;
  /**
   * `aria-posinset` (1-based) and `aria-setsize`: a screen reader cannot count rows that are not rendered.
   */
  position: number;
  siblingCount: number;
}

export const getSiblingPosition = (siblings: unknown[], index: number) => ({
  position: index + 1,
  siblingCount: siblings.length,
});

const PAGE_ROW_COUNT = 10;

interface TreeProps<Row> {
  ref?: Ref<HTMLDivElement>;
  label: string;
  rows: Row[];
  /** Returns pixels. The function identity must be stable across renders. */
  getRowHeight: (row: Row) => number;
  /** The key of the row that has keyboard focus. It is scrolled into view. */
  activeKey?: string;
  selectedKey?: string;
  onActivate: (row: Row) => void;
  onExpandedChange: (row: Row, isExpanded: boolean) => void;
  /** If omitted, Space acts as Enter. */
  onSpace?: (row: Row) => void;
  /** The row's ARIA attributes. If `label` is omitted, a screen reader reads the row's text. */
  getAriaProps: (row: Row) => { label?: string; description?: string; checked?: boolean | 'mixed' };
  /** Additional props of the row element, such as drag handlers. */
  getRowProps?: (row: Row) => ComponentProps<'div'>;
  children: (row: Row) => ReactNode;
}

/** A virtualized tree. DOM focus stays on the tree element, so it survives when rows unmount. */
export function Tree<Row extends TreeRow>(props: TreeProps<Row>) {
  const {
    ref,
    label,
    rows,
    getRowHeight,
    activeKey,
    selectedKey,
    onActivate,
    onExpandedChange,
    onSpace,
    getAriaProps,
    children,
  } = props;
  const id = useId();
  const scrollerRef = useRef<HTMLDivElement>(null);
  const activeIndex = rows.findIndex(({ key }) => key === activeKey);
  const activeRow = rows[activeIndex];

  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scrollerRef.current,
    estimateSize: (index) => (rows[index] ? getRowHeight(rows[index]) : 0),
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    // aria-activedescendant must reference a rendered row.
    rangeExtractor: useCallback(
      (range: Range) =>
        [...new Set([...defaultRangeExtractor(range), Math.max(activeIndex, 0)])].toSorted((a, b) => a - b),
      [activeIndex],
    ),
    overscan: 4,
    paddingStart: 4,
    paddingEnd: 8,
    scrollPaddingStart: 4,
    scrollPaddingEnd: 8,
  });

  const scrollToActiveRow = useEffectEvent(() => {
    // Scrolls minimally to a row in or next to the viewport, and centers a distant row.
    const { startIndex = 0, endIndex = 0 } = virtualizer.range ?? {};
    const isNearViewport = activeIndex >= startIndex - 1 && activeIndex <= endIndex + 1;
    if (activeRow) virtualizer.scrollToIndex(activeIndex, { align: isNearViewport ? 'auto' : 'center' });
  });
  useEffect(() => scrollToActiveRow(), [activeKey]);

  function activateIndex(index: number): void {
    const row = rows[Math.min(Math.max(index, 0), rows.length - 1)];
    if (row) onActivate(row);
  }

  function pressRow(row: Row): void {
    onActivate(row);
    if (row.isExpanded !== undefined) onExpandedChange(row, !row.isExpanded);
  }

  const getRowKeyHandlers = (row: Row) => ({
    Enter: () => pressRow(row),
    ' ': () => (onSpace ?? pressRow)(row),
    ArrowRight() {
      if (row.isExpanded) activateIndex(activeIndex + 1);
      else if (row.isExpanded === false) onExpandedChange(row, true);
    },
    ArrowLeft() {
      if (row.isExpanded) onExpandedChange(row, false);
      else if (row.level > 1)
        activateIndex(rows.findLastIndex(({ level }, index) => index < activeIndex && level < row.level));
    },
  });
  const keyHandlers = {
    ArrowDown: () => activateIndex(activeIndex + 1),
    ArrowUp: () => activateIndex(activeIndex - 1),
    PageDown: () => activateIndex(activeIndex + PAGE_ROW_COUNT),
    PageUp: () => activateIndex(activeIndex - PAGE_ROW_COUNT),
    Home: () => activateIndex(0),
    End: () => activateIndex(rows.length - 1),
    ...(activeRow && getRowKeyHandlers(activeRow)),
  };

  return (
    <div ref={scrollerRef} className="tree-scroller">
      <div
        ref={ref}
        role="tree"
        className="tree virtual-list"
        style={{ height: virtualizer.getTotalSize() }}
        tabIndex={0}
        aria-label={label}
        aria-activedescendant={activeRow && `${id}-${activeIndex}`}
        onKeyDown={(event) => handleKeys(event, keyHandlers)}
        // Otherwise a clicked switch keeps the focus, and loses it when its row unmounts.
        onFocus={(event) => event.currentTarget.focus({ preventScroll: true })}
      >
        {virtualizer.getVirtualItems().map(({ index, start, size }) => {
          const row = rows[index];
          if (!row) return null;
          const aria = getAriaProps(row);
          return (
            <div
              key={row.key}
              {...props.getRowProps?.(row)}
              id={`${id}-${index}`}
              role="treeitem"
              className="tree-row"
              style={{ top: start, height: size, '--level': row.level } as CSSProperties}
              data-cursor={index === Math.max(activeIndex, 0) || undefined}
              aria-label={aria.label}
              aria-description={aria.description}
              aria-checked={aria.checked}
              aria-level={row.level}
              aria-posinset={row.position}
              aria-setsize={row.siblingCount}
              aria-expanded={row.isExpanded}
              aria-selected={row.key === selectedKey}
              onClick={() => pressRow(row)}
            >
              <ChevronRight className="chevron" />
              {children(row)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
