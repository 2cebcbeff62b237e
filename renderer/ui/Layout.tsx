import { ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { Group, Panel, Separator, useDefaultLayout } from 'react-resizable-panels';
import { Button } from './Button.tsx';

const INITIAL_ITEM_COUNT = 50;

/** Renders the first `INITIAL_ITEM_COUNT` of `items`, and a button that doubles the visible count. */
export function PaginatedItems<Item>({
  items,
  children,
}: {
  items: Item[];
  children: (item: Item) => ReactNode;
}) {
  const { t } = useTranslation();
  const [visibleCount, setVisibleCount] = useState(INITIAL_ITEM_COUNT);
  return (
    <>
      {items.slice(0, visibleCount).map((item) => children(item))}
      {items.length > visibleCount && (
        <li className="show-more-row">
          <Button variant="quiet" onClick={() => setVisibleCount(visibleCount * 2)}>
            {t('history.showMore', { count: items.length - visibleCount })}
          </Button>
        </li>
      )}
    </>
  );
}

/** Renders `children` only while expanded. */
export function Collapsible({ label, children }: { label: ReactNode; children: ReactNode }) {
  const [isExpanded, setIsExpanded] = useState(false);
  return (
    <div>
      <button
        type="button"
        className="disclosure"
        aria-expanded={isExpanded}
        onClick={() => setIsExpanded(!isExpanded)}
      >
        <ChevronRight className="chevron" />
        {label}
      </button>
      {isExpanded && <div className="disclosure-body">{children}</div>}
    </div>
  );
}

interface SectionProps {
  title: string;
  hint?: string;
  /** Rendered at the end of the title row. */
  trailingContent?: ReactNode;
  children: ReactNode;
}

export function Section({ title, hint, trailingContent, children }: SectionProps) {
  return (
    <section className="stack" aria-label={title}>
      <header className="row">
        <div className="grow">
          <h2>{title}</h2>
          {hint && <p className="muted small">{hint}</p>}
        </div>
        {trailingContent}
      </header>
      {children}
    </section>
  );
}

interface SplitPaneProps {
  /** The key under which the layout is persisted. */
  id: string;
  sidePane: ReactNode;
  children: ReactNode;
}

/** The resizable `sidePane`, followed by `children` as the main pane. */
export function SplitPane({ id, sidePane, children }: SplitPaneProps) {
  const { t } = useTranslation();
  const { defaultLayout, onLayoutChanged } = useDefaultLayout({ id, onlySaveAfterUserInteractions: true });
  return (
    <Group className="grow" defaultLayout={defaultLayout} onLayoutChanged={onLayoutChanged} disableCursor>
      <Panel
        id="side"
        defaultSize="31%"
        minSize={250}
        maxSize="44%"
        groupResizeBehavior="preserve-pixel-size"
      >
        {sidePane}
      </Panel>
      <Separator className="split-handle" aria-label={t('common.resize')} />
      <Panel id="main" minSize={320}>
        {children}
      </Panel>
    </Group>
  );
}
