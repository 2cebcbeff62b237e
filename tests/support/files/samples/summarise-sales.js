// The script of a fixture skill. It reads the revenue of each region from the workbook in `process.argv[2]`, and writes
// summary.xlsx and chart.png to $CHAT_DIR. It runs in the sandbox, so it imports only Node's built-in modules.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateSync, inflateRawSync } from 'node:zlib';

const SCHEMAS = 'http://schemas.openxmlformats.org';
const BAR_PITCH = 240;
const CHART_HEIGHT = 300;

function readZipEntry(archive, name) {
  const centralHeaderOffset = archive.lastIndexOf(name) - 46;
  const headerOffset = archive.readUInt32LE(centralHeaderOffset + 42);
  const dataOffset =
    headerOffset + 30 + archive.readUInt16LE(headerOffset + 26) + archive.readUInt16LE(headerOffset + 28);
  return inflateRawSync(archive.subarray(dataOffset)).toString();
}

/** Encodes each `[byteCount, value]` as a little-endian unsigned integer. */
const encodeFields = (...fields) =>
  Buffer.concat(
    fields.map(([byteCount, value]) => {
      const buffer = Buffer.alloc(byteCount);
      buffer.writeUIntLE(value, 0, byteCount);
      return buffer;
    }),
  );

/** Returns an uncompressed ZIP archive of `entries`. */
function createZip(entries) {
  let body = Buffer.alloc(0);
  let directory = Buffer.alloc(0);
  for (const [path, text] of Object.entries(entries)) {
    const [name, data] = [Buffer.from(path), Buffer.from(text)];
    const sizes = encodeFields([4, data.length], [4, data.length], [2, name.length], [2, 0]);
    const header = Buffer.concat([encodeFields([6, 20], [4, 0], [4, crc32(data)]), sizes]);
    const location = encodeFields([6, 0], [4, 0], [4, body.length]);
    directory = Buffer.concat([directory, encodeFields([4, 0x02014b50], [2, 20]), header, location, name]);
    body = Buffer.concat([body, encodeFields([4, 0x04034b50]), header, name, data]);
  }
  const entryCount = Object.keys(entries).length;
  const counts = encodeFields([4, 0x06054b50], [4, 0], [2, entryCount], [2, entryCount]);
  return Buffer.concat([body, directory, counts, encodeFields([4, directory.length], [6, body.length])]);
}

function createWorkbook(rows) {
  const createRelationship = (type, target) =>
    `<Relationships xmlns="${SCHEMAS}/package/2006/relationships"><Relationship Id="r1" Type="${SCHEMAS}/officeDocument/2006/relationships/${type}" Target="${target}"/></Relationships>`;
  const createOverride = (part, type) =>
    `<Override PartName="${part}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;
  const sheetRows = rows.map(
    ([label, value], index) =>
      `<row r="${index + 1}"><c r="A${index + 1}" t="inlineStr"><is><t>${label}</t></is></c><c r="B${index + 1}"><v>${value}</v></c></row>`,
  );
  return createZip({
    '[Content_Types].xml': `<Types xmlns="${SCHEMAS}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>${createOverride('/xl/workbook.xml', 'sheet.main')}${createOverride('/xl/worksheets/sheet1.xml', 'worksheet')}</Types>`,
    '_rels/.rels': createRelationship('officeDocument', 'xl/workbook.xml'),
    'xl/_rels/workbook.xml.rels': createRelationship('worksheet', 'worksheets/sheet1.xml'),
    'xl/workbook.xml': `<workbook xmlns="${SCHEMAS}/spreadsheetml/2006/main" xmlns:r="${SCHEMAS}/officeDocument/2006/relationships"><sheets><sheet name="Summary" sheetId="1" r:id="r1"/></sheets></workbook>`,
    'xl/worksheets/sheet1.xml': `<worksheet xmlns="${SCHEMAS}/spreadsheetml/2006/main"><sheetData>${sheetRows.join('')}</sheetData></worksheet>`,
  });
}

/** Returns a grayscale PNG with one bar for the magnitude of each of `values`. */
function createBarChart(values) {
  const width = values.length * BAR_PITCH;
  const magnitudes = values.map(Math.abs);
  const scanlines = Array.from({ length: CHART_HEIGHT }, (_, y) => {
    // The first byte of a scanline is its filter type.
    const scanline = Buffer.alloc(1 + width, 255).fill(0, 0, 1);
    for (const [index, magnitude] of magnitudes.entries()) {
      if (CHART_HEIGHT - y <= (0.9 * CHART_HEIGHT * magnitude) / Math.max(...magnitudes))
        scanline.fill(90, (index + 0.25) * BAR_PITCH, (index + 0.75) * BAR_PITCH);
    }
    return scanline;
  });
  const encodeUint32 = (value) => encodeFields([4, value]).swap32();
  function createChunk(type, data) {
    const content = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([encodeUint32(data.length), content, encodeUint32(crc32(content))]);
  }
  const header = [encodeUint32(width), encodeUint32(CHART_HEIGHT), Buffer.from([8, 0, 0, 0, 0])];
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    createChunk('IHDR', Buffer.concat(header)),
    createChunk('IDAT', deflateSync(Buffer.concat(scanlines))),
    createChunk('IEND', Buffer.alloc(0)),
  ]);
}

const sheet = readZipEntry(readFileSync(process.argv[2]), 'xl/worksheets/sheet1.xml');
const regionRows = sheet.split('<row ').flatMap((row) => {
  const [, region, revenue] = row.match(/<t>(.*?)<\/t>.*<c r="C\d+"[^>]*><v>(.+?)<\/v>/) ?? [];
  return revenue ? [[region, Number(revenue)]] : [];
});
const revenues = regionRows.map(([, revenue]) => revenue);
const total = revenues.reduce((sum, revenue) => sum + revenue, 0);
writeFileSync(join(process.env.CHAT_DIR, 'summary.xlsx'), createWorkbook([...regionRows, ['Total', total]]));
writeFileSync(join(process.env.CHAT_DIR, 'chart.png'), createBarChart(revenues));
console.log(`Summarised ${regionRows.length} regions.`);
