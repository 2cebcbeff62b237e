import { expect, test } from 'vitest';
import { createRawZip, createZip } from '../../../../tests/support/files/import-sources.ts';
import { readSample, SAMPLE_SVG } from '../../../../tests/support/files/samples.ts';
import { matchAppError } from '../../../../tests/support/services/app-error.ts';
import { assertSvgWithinLimit } from '../svg-limit.ts';
import { checkArchive } from './archive.ts';
import { parseCsv, parseWorkbook, type Table, type TableCell } from './tables.ts';
import { decodePreviewText } from './text.ts';

const listTexts = ({ rows }: Table) =>
  rows.map((row) => (JSON.parse(row) as (TableCell | null)[]).map((cell) => cell?.text ?? ''));
const listNoticeCodes = ({ notices }: Pick<Table, 'notices'>) => notices.map(({ code }) => code);
const parseTable = (content: string | Buffer, name = 'a.csv') => parseCsv(name, Buffer.from(content))[0];

test.each([
  ['a UTF-8 byte order mark', '\ufeffa,b\n1,2\n', 'a|b/1|2'],
  ['UTF-16 LE with tabs', Buffer.from('\ufeff名\tb\r\n1\t2', 'utf16le'), '名|b/1|2'],
  ['UTF-16 BE', Buffer.from('\ufeff名,b', 'utf16le').swap16(), '名|b'],
  ['semicolons and decimal commas', 'a;b\n1,5;2,5\n', 'a|b/1,5|2,5'],
  ['decimal commas and no header', '1,5;2,5\n3,5;4,5\n', '1,5|2,5/3,5|4,5'],
  ['a semicolon in a field', 'a,b\nx;y,2\n', 'a|b/x;y|2'],
  ['a delimiter directive', 'sep=;\na,b;c', 'a,b|c'],
  ['quoted newlines and quotes', 'a,b\n"x\ny","say ""hi"""', 'a|b/x\ny|say "hi"'],
  ['mixed line endings', 'a,b\r\n1,2\n3,4\r5,6', 'a|b/1|2/3|4/5|6'],
  ['one column with leading zeros', 'id\n007\n', 'id/007'],
])('a CSV file with %s', (_name, content, expected) => {
  const rows = listTexts(parseTable(content));
  expect(rows.map((row) => row.join('|')).join('/')).toBe(expected);
});

test('a TSV file is split only at tabs', () => {
  expect(listTexts(parseTable('a,b,c\td', 'a.TSV'))).toEqual([['a,b,c', 'd']]);
});

test('omitted rows and columns, and an unmatched quote, are reported', () => {
  const longTable = parseTable('1\n'.repeat(100_001));
  expect([longTable.rows.length, listNoticeCodes(longTable)]).toEqual([100_000, ['preview-rows-omitted']]);
  expect(listNoticeCodes(parseTable('1\n'.repeat(100_000)))).toEqual([]);
  expect(listNoticeCodes(parseTable('1,'.repeat(600)))).toEqual(['preview-columns-omitted']);
  expect(parseTable('a,b\n"x,2\n3,4').notices).toEqual([
    { code: 'preview-quotes-malformed', params: { row: 2 } },
  ]);
});

test('a legacy encoding is named, and binary content is refused', () => {
  expect(decodePreviewText(Buffer.from('d6d0cec4', 'hex'))).toMatchObject({
    text: '中文',
    notices: [{ params: { encoding: 'GB 18030' } }],
  });
  expect(decodePreviewText(Buffer.from('Müller', 'latin1')).text).toBe('Müller');
  expect(() => decodePreviewText(Buffer.from([1, 0, 2]))).toThrow(matchAppError('preview-unsupported'));
});

test('a workbook shows formatted values, and the formulas that have no cached value', async () => {
  const [sales, notes, inputs] = await parseWorkbook(readSample('sales.xlsx'));
  expect(listTexts(sales).slice(2)).toEqual([
    ['North', '2026-03-01', '$1,234.50', '25.6%', 'TRUE'],
    ['华东地区', '2026-03-02 14:30:00', '($98,765.43)', '0.3', 'FALSE'],
    ['Total', '', '=SUM(C3:C4)'],
  ]);
  expect(listNoticeCodes(sales)).toEqual(['preview-drawings-omitted', 'preview-formulas-uncalculated']);
  expect(listTexts(notes)).toEqual([
    [],
    ['', '第一行\n第二行', '2026年3月1日', expect.stringMatching(/^0?3.0?1.(20)?26$/)],
  ]);
  expect(inputs).toMatchObject({ name: 'Inputs', isHidden: true, rows: [] });
});

test('a workbook with the 1904 date system shows the same dates', async () => {
  expect((await parseWorkbook(readSample('dates-1904.xlsx'))).map(listTexts)).toEqual([[['2026-03-01']]]);
});

test('an archive that expands beyond the limit is refused, whatever size it declares', async () => {
  const content = Buffer.alloc(2 * 1024 * 1024);
  await expect(checkArchive(createZip({ a: content }), 1)).rejects.toThrow(
    matchAppError('preview-archive-too-large'),
  );
  await expect(checkArchive(createRawZip([{ name: 'a', content, size: 10 }]), 1)).rejects.toThrow(/size/i);
  expect(await checkArchive(createZip({ a: content }), 3)).toEqual(['a']);
});

test('an SVG whose references multiply is refused', () => {
  const groups = Array.from(
    { length: 9 },
    (_, level) => `<g id="g${level + 1}">${`<use href="#g${level}"/>`.repeat(10)}</g>`,
  );
  expect(() => assertSvgWithinLimit(`<svg><path id="g0"/>${groups.join('')}</svg>`)).toThrow(
    matchAppError('preview-too-many-elements'),
  );
  expect(() => assertSvgWithinLimit(SAMPLE_SVG)).not.toThrow();
  expect(() => assertSvgWithinLimit('<svg><g id="a"><use href="#a"/></g></svg>')).not.toThrow();
});
