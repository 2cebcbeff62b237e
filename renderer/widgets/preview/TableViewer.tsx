import { Tabs } from '@base-ui/react/tabs';
import { useVirtualizer } from '@tanstack/react-virtual';
import { Table2 } from 'lucide-react';
import { useMemo, useRef } from 'react';
import { useTranslation } from 'react-i18next';
import { AppError } from '../../../shared/domain/errors.ts';
import { getPreviewKind } from '../../../shared/domain/previews.ts';
import { EmptyState } from '../../ui/Feedback.tsx';
import { runParser } from './parsers/client.ts';
import type { Table, TableCell } from './parsers/tables.ts';
import { PreviewNotices } from './PreviewStatus.tsx';
import type { LoadView } from './source.ts';
import styles from './table.module.css';

/** In pixels. */
const ROW_HEIGHT = 26;
const ROW_HEADER_WIDTH = 56;
const COLUMN_WIDTH = { min: 72, max: 360, perCharacter: 8, padding: 20 };

export const loadView: LoadView = async ({ name, readBytes }, signal) => {
  const bytes = await readBytes();
  const isWorkbook = getPreviewKind(name) === 'xlsx';
  const tables = await (isWorkbook
    ? runParser(signal, 'parseWorkbook', bytes)
    : runParser(signal, 'parseCsv', name, bytes));
  if (!tables[0]) throw new AppError('preview-corrupt');
  return isWorkbook ? <WorkbookView tables={tables} /> : <TableView table={tables[0]} />;
};

function WorkbookView({ tables }: { tables: Table[] }) {
  const { t } = useTranslation();
  const firstVisibleIndex = tables.findIndex(({ isHidden }) => !isHidden);
  return (
    <Tabs.Root className="pane" defaultValue={Math.max(0, firstVisibleIndex)}>
      <Tabs.List className={`tab-list ${styles.sheetTabs}`} aria-label={t('preview.sheets')} activateOnFocus>
        {tables.map(({ name, isHidden }, index) => (
          <Tabs.Tab key={index} value={index} className="tab">
            {isHidden ? t('preview.hiddenSheet', { name }) : name}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {tables.map((table, index) => (
        <Tabs.Panel key={index} value={index} className="pane" tabIndex={-1}>
          <TableView table={table} />
        </Tabs.Panel>
      ))}
    </Tabs.Root>
  );
}

function TableView({ table }: { table: Table }) {
  const { t } = useTranslation();
  return (
    <>
      <PreviewNotices notices={table.notices} />
      {table.rows.length > 0 ? (
        <Grid table={table} />
      ) : (
        <EmptyState icon={Table2} title={t('preview.emptySheet')} />
      )}
    </>
  );
}

/** Returns `A` for 0, and `AA` for 26. */
const getColumnName = (index: number): string =>
  (index < 26 ? '' : getColumnName(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));

/** Renders only the visible rows and columns. */
function Grid({ table: { name, rows, columnLengths } }: { table: Table }) {
  const { t } = useTranslation();
  const scrollRef = useRef<HTMLDivElement>(null);
  const widths = useMemo(() => {
    const { min, max, perCharacter, padding } = COLUMN_WIDTH;
    return columnLengths.map((length) => Math.min(max, Math.max(min, length * perCharacter + padding)));
  }, [columnLengths]);
  const rowVirtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scrollRef.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: ROW_HEIGHT,
    overscan: 10,
  });
  const columnVirtualizer = useVirtualizer({
    horizontal: true,
    count: widths.length,
    getScrollElement: () => scrollRef.current,
    estimateSize: (index) => widths[index] ?? 0,
    paddingStart: ROW_HEADER_WIDTH,
    overscan: 3,
  });
  const columns = columnVirtualizer.getVirtualItems();

  function renderCells(cells: (TableCell | null)[]) {
    return columns.map(({ index, start, size }) => {
      const cell = cells[index];
      // As in a spreadsheet, a merged title extends over the empty cells after it.
      let textWidth = size;
      if (cell?.isMerged && !cell.kind)
        for (let next = index + 1; next < widths.length && !cells[next]; next++)
          textWidth += widths[next] ?? 0;
      return (
        <div
          key={index}
          role="cell"
          aria-colindex={index + 2}
          className={styles.cell}
          style={{ left: start, width: size }}
        >
          {cell && (
            <span
              title={cell.text}
              data-kind={cell.kind}
              data-bold={cell.isBold}
              style={{ width: textWidth - 1 }}
            >
              {cell.text}
            </span>
          )}
        </div>
      );
    });
  }

  return (
    <div
      ref={scrollRef}
      className={styles.scroller}
      role="region"
      aria-label={t('preview.content', { name })}
      tabIndex={0}
    >
      <div
        role="table"
        aria-label={name}
        aria-rowcount={rows.length + 1}
        aria-colcount={widths.length + 1}
        className={styles.grid}
        style={{ width: columnVirtualizer.getTotalSize(), height: rowVirtualizer.getTotalSize() }}
      >
        <div role="row" aria-rowindex={1} className={styles.headerRow} style={{ height: ROW_HEIGHT }}>
          <div
            role="columnheader"
            aria-label={t('preview.rowNumber')}
            className={styles.rowHeader}
            style={{ width: ROW_HEADER_WIDTH }}
          />
          {columns.map(({ index, start, size }) => (
            <div
              key={index}
              role="columnheader"
              aria-colindex={index + 2}
              className={styles.cell}
              style={{ left: start, width: size }}
            >
              {getColumnName(index)}
            </div>
          ))}
        </div>
        {rowVirtualizer.getVirtualItems().map(({ index, start }) => (
          <div
            key={index}
            role="row"
            aria-rowindex={index + 2}
            className={styles.row}
            style={{ top: start, height: ROW_HEIGHT }}
          >
            <div role="rowheader" className={styles.rowHeader} style={{ width: ROW_HEADER_WIDTH }}>
              {index + 1}
            </div>
            {renderCells(JSON.parse(rows[index] ?? '[]'))}
          </div>
        ))}
      </div>
    </div>
  );
}
