// Converts CSV and xlsx files to formatted tables. It runs in the parser worker.
import { readXlsx, type Cell, type Sheet } from 'hucre/xlsx';
import { format as formatNumber, isDateFormat } from 'numfmt';
import Papa from 'papaparse';
import { BYTES_PER_MB, getFileExtension } from '../../../../shared/domain/previews.ts';
import type { Message } from '../../../../shared/i18n/messages.ts';
import { checkArchive, MAX_EXPANDED_MB } from './archive.ts';
import { decodePreviewText } from './text.ts';

const MAX_ROW_COUNT = 100_000;
const MAX_COLUMN_COUNT = 500;
const MAX_SHEET_COUNT = 100;
const MAX_CELL_LENGTH = 2000;
/** The number of rows from which the column widths are computed. */
const SAMPLE_ROW_COUNT = 500;
const DAYS_FROM_1900_TO_1904 = 1462;

export interface TableCell {
  text: string;
  kind?: 'number' | 'formula';
  isBold?: boolean;
  /** The first cell of a merged range. It does not widen its column. */
  isMerged?: boolean;
}

export interface Table {
  name: string;
  isHidden?: boolean;
  /** Each row is the JSON of `(TableCell | null)[]`. Cloning a million objects would block the window's thread. */
  rows: string[];
  /** The longest text of each column, in Latin characters. */
  columnLengths: number[];
  notices: Message[];
}

type Row = (TableCell | undefined)[];

const createLimitNotice = (code: Message['code'], limit: number): Message => ({
  code,
  params: { limit: limit.toLocaleString('en') },
});

const truncateText = (text: string) =>
  text.length > MAX_CELL_LENGTH ? `${text.slice(0, MAX_CELL_LENGTH)}…` : text;

/** A CJK character or an emoji is about as wide as two Latin ones. */
const measureText = (text: string) => text.replace(/[\u2e80-\ud7ff\uff00-\uff60]/g, '..').length;

/** `rows` and each row may be sparse. */
function buildTable(name: string, rows: Row[], notices: Message[]): Table {
  const columnCount = rows.reduce((count, row) => Math.max(count, row.length), 0);
  const columnLengths = Array.from({ length: Math.min(columnCount, MAX_COLUMN_COUNT) }, () => 0);
  const visibleRows = Array.from(
    rows.slice(0, MAX_ROW_COUNT),
    (row?: Row) => row?.slice(0, MAX_COLUMN_COUNT) ?? [],
  );
  for (const row of [...visibleRows.slice(0, SAMPLE_ROW_COUNT), ...visibleRows.slice(-SAMPLE_ROW_COUNT)]) {
    for (const [index, cell] of row.entries())
      if (cell && !cell.isMerged)
        columnLengths[index] = Math.max(columnLengths[index] ?? 0, measureText(cell.text));
  }
  return {
    name,
    rows: visibleRows.map((row) => JSON.stringify(row)),
    columnLengths,
    notices: [
      ...notices,
      ...(rows.length > MAX_ROW_COUNT ? [createLimitNotice('preview-rows-omitted', MAX_ROW_COUNT)] : []),
      ...(columnCount > MAX_COLUMN_COUNT
        ? [createLimitNotice('preview-columns-omitted', MAX_COLUMN_COUNT)]
        : []),
    ],
  };
}

/**
 * Returns the first delimiter that splits the first rows evenly. Papa Parse's own guess, the fallback, prefers more
 * fields, so it splits `1,5;2,5` at the decimal commas.
 */
function guessDelimiter(content: string): string {
  const parseSample = (delimiter?: string) =>
    Papa.parse<string[]>(content.slice(0, BYTES_PER_MB), { delimiter, preview: 10, skipEmptyLines: true });
  const evenDelimiter = ['\t', ';', ','].find((delimiter) =>
    parseSample(delimiter).data.every(({ length }, _index, rows) => length > 1 && length === rows[0]?.length),
  );
  return evenDelimiter ?? parseSample().meta.delimiter;
}

export function parseCsv(name: string, bytes: Uint8Array): Table[] {
  const { text, notices } = decodePreviewText(bytes);
  // Excel reads a first line such as `sep=;` as the delimiter.
  const [directive = '', declaredDelimiter] = /^sep=(.)\r?\n/.exec(text) ?? [];
  // Papa Parse assumes one line ending for the whole file.
  const content = text.slice(directive.length).replace(/\r\n?/g, '\n').replace(/\n$/, '');
  const { data, errors } = Papa.parse<string[]>(content, {
    delimiter: declaredDelimiter ?? (getFileExtension(name) === 'tsv' ? '\t' : guessDelimiter(content)),
    newline: '\n',
    preview: MAX_ROW_COUNT + 1,
  });
  const quoteError = errors.find(({ type }) => type === 'Quotes');
  if (quoteError)
    notices.push({ code: 'preview-quotes-malformed', params: { row: (quoteError.row ?? 0) + 1 } });

  const toCell = (field: string): TableCell | undefined => {
    if (field === '') return undefined;
    return { text: truncateText(field), ...(/^[-+]?[$€£¥]?\d[\d.,]*%?$/.test(field) && { kind: 'number' }) };
  };
  return [
    buildTable(
      name,
      data.map((fields) => fields.slice(0, MAX_COLUMN_COUNT + 1).map(toCell)),
      notices,
    ),
  ];
}

function formatCell(cell: Cell, dateOffset: number): TableCell | undefined {
  const value = cell.formulaResult ?? cell.value;
  if (value === null)
    return cell.formula === undefined ? undefined : { text: `=${cell.formula}`, kind: 'formula' };
  if (typeof value === 'boolean') return { text: value ? 'TRUE' : 'FALSE' };
  if (value instanceof Date)
    return { text: value.toISOString().replace(/(T00:00:00)?\.\d+Z$/, ''), kind: 'number' };
  if (typeof value !== 'number') return { text: value };
  const pattern = cell.style?.numFmt ?? 'General';
  try {
    // A value below 1 is a time of day, and `[h]` is a duration.
    const isDate = dateOffset > 0 && isDateFormat(pattern) && value >= 1 && !/\[[hms]+\]/i.test(pattern);
    return { text: formatNumber(pattern, isDate ? value + dateOffset : value).trim(), kind: 'number' };
  } catch {
    return { text: String(value), kind: 'number' };
  }
}

function convertSheet(sheet: Sheet, dateOffset: number): Table {
  const rows: Row[] = [];
  const mergedKeys = new Set(sheet.merges?.map(({ startRow, startCol }) => `${startRow},${startCol}`));
  let hasUncalculatedFormula = false;
  for (const [key, cell] of sheet.cells ?? []) {
    const tableCell = formatCell(cell, dateOffset);
    if (!tableCell?.text) continue;
    hasUncalculatedFormula ||= tableCell.kind === 'formula';
    const [rowIndex = 0, columnIndex = 0] = key.split(',').map(Number);
    (rows[Math.min(rowIndex, MAX_ROW_COUNT)] ??= [])[Math.min(columnIndex, MAX_COLUMN_COUNT)] = {
      ...tableCell,
      text: truncateText(tableCell.text),
      ...(cell.style?.font?.bold && { isBold: true }),
      ...(mergedKeys.has(key) && { isMerged: true }),
    };
  }
  const notices: Message[] = [];
  if (sheet.kind === 'chartsheet' || sheet.charts?.length || sheet.images?.length)
    notices.push({ code: 'preview-drawings-omitted' });
  if (hasUncalculatedFormula) notices.push({ code: 'preview-formulas-uncalculated' });
  return { ...buildTable(sheet.name, rows, notices), isHidden: sheet.hidden || sheet.veryHidden };
}

export async function parseWorkbook(bytes: Uint8Array): Promise<Table[]> {
  await checkArchive(bytes);
  const { sheets, dateSystem } = await readXlsx(bytes, {
    readStyles: true,
    sparse: true,
    dates: 'serial',
    maxRows: MAX_ROW_COUNT + 1,
    maxDecompressedBytes: MAX_EXPANDED_MB * BYTES_PER_MB,
  });
  const dateOffset = dateSystem === '1904' ? DAYS_FROM_1900_TO_1904 : 0;
  const tables = sheets.slice(0, MAX_SHEET_COUNT).map((sheet) => convertSheet(sheet, dateOffset));
  if (sheets.length > MAX_SHEET_COUNT)
    for (const { notices } of tables)
      notices.push(createLimitNotice('preview-sheets-omitted', MAX_SHEET_COUNT));
  return tables;
}
