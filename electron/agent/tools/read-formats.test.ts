import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, truncateSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import photon from '@silvia-odwyer/photon-node';
import { expect, onTestFinished, test } from 'vitest';
import { IMAGE_SNAPSHOT_DIRECTORY } from '../../../shared/domain/chat-files.ts';
import { createImage, createPdf, createPng } from '../../../tests/support/files/media.ts';
import { createTempFileTools } from '../../../tests/support/services/file-tools.ts';
import { readPage, streamPage } from '../tool-support/text-pages.ts';
import { findMentionProblems } from '../user-calls.ts';

const privateKey = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey;
const keyLines = String(privateKey.export({ type: 'pkcs8', format: 'pem' })).split('\n');

test('reads a PDF by page, in Chinese too, whatever its name', async () => {
  const { read } = createTempFileTools({ report: createPdf(['Revenue\nrose', '季度收入增长', '', 'End']) });
  expect(await read({ path: 'report', limit: 2 })).toBe(
    '[Page 1 of 4]\nRevenue\nrose\n\n[Page 2 of 4]\n季度收入增长\n\n[For more of report, read with offset 3.]',
  );
  expect(await read({ path: 'report', offset: 3 })).toBe(
    '[Page 3 of 4]\n[No text: the page is blank or scanned.]\n\n[Page 4 of 4]\nEnd',
  );
  expect(await read({ path: 'report', offset: 5 })).toContain('last page is 4');
});

test('a long PDF stops before the page that exceeds the limit, and an oversized page is cut', async () => {
  const createText = (lineCount) => `${'word '.repeat(20)}\n`.repeat(lineCount);
  const { read } = createTempFileTools({ 'a.pdf': createPdf([100, 100, 300].map(createText)) });
  expect(await read({ path: 'a.pdf' })).toMatch(/Page 2 of 3[^[]*\[For more of a.pdf, read with offset 3/);
  expect(await read({ path: 'a.pdf', offset: 3 })).toContain('The page is cut at 24000');
});

test('masks a key that spans two pages of a PDF', async () => {
  const pages = [keyLines.slice(0, 5).join('\n'), keyLines.slice(5).join('\n')];
  const { read } = createTempFileTools({ 'a.pdf': createPdf(pages) });
  for (const offset of [1, 2]) {
    const output = await read({ path: 'a.pdf', offset, limit: 1 });
    expect(output).toContain('MASKED_SECRET');
    for (const line of keyLines.slice(1, -3)) expect(output).not.toContain(line);
  }
});

const oversizedPng = createPng();
oversizedPng.writeUInt32BE(20_000_000, 16);

test.each([
  ['scan.pdf', createPdf(['', '']), 'scanned'],
  ['locked.pdf', createPdf(['a'], { isEncrypted: true }), 'encrypted'],
  ['cut.pdf', createPdf(['a']).subarray(0, 60), 'corrupt'],
  ['cut.png', createPng().subarray(0, 45), 'corrupt'],
  ['wide.png', oversizedPng, 'smaller copy'],
  ['book.xlsx', Buffer.from('PK\x03\x04'.padEnd(64, '\0')), 'of type xlsx'],
  ['data.txt', Buffer.from('SQLite format 3'.padEnd(64, '\0')), 'of type sqlite'],
])('names the reason why %s is not read', async (path, bytes, expectedText) => {
  expect(await createTempFileTools({ [path]: bytes }).read({ path })).toContain(expectedText);
});

/** Reads `bytes` as an image, and returns the output and the snapshot that a model receives. */
async function readImage(bytes: Uint8Array) {
  const { read, chatDirectory } = createTempFileTools({ image: Buffer.from(bytes) });
  const output = await read({ path: 'image' });
  const directory = join(chatDirectory, IMAGE_SNAPSHOT_DIRECTORY);
  return { output, snapshot: readFileSync(join(directory, readdirSync(directory)[0])) };
}

test.each([
  ['GIF', Buffer.from('R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7', 'base64')],
  ['WEBP', createImage(1, 1).get_bytes_webp()],
])('converts a %s image to PNG', async (format, bytes) => {
  const { output, snapshot } = await readImage(bytes);
  expect(output).toBe(`Image image (${format}, 1×1).`);
  expect(snapshot.toString('latin1', 1, 4)).toBe('PNG');
});

test('scales an image down to the limits on its edge and its size', async () => {
  const noise = randomBytes(1700 * 400 * 4);
  const { output, snapshot } = await readImage(new photon.PhotonImage(noise, 1700, 400).get_bytes());
  expect(output).toBe('Image image (PNG, 1700×400, shown at 1568×369).');
  expect(snapshot.length).toBeLessThanOrEqual(1024 * 1024);
});

test('rotates a photo by its EXIF orientation', async () => {
  const jpeg = createImage(32, 16, (x) => (x < 16 ? [0, 0, 0, 255] : [255, 255, 255, 255])).get_bytes_jpeg(
    90,
  );
  // Orientation 6: the left edge is displayed at the top.
  const exif = Buffer.from('ffe100224578696600004d4d002a00000008000101120003000000010006000000000000', 'hex');
  const { output, snapshot } = await readImage(Buffer.concat([jpeg.subarray(0, 2), exif, jpeg.subarray(2)]));
  expect(output).toContain('shown at 16×32');
  const pixels = photon.PhotonImage.new_from_byteslice(snapshot).get_raw_pixels();
  expect([pixels[0] < 20, pixels.at(-2) > 235]).toEqual([true, true]);
});

test('pages through a text file above 8 MB, masks a key that starts before the page, and refuses 501 MB', async () => {
  const text = `${`${'x'.repeat(999)}\n`.repeat(9000)}${keyLines.join('\n')}end`;
  const { read, getPath, workspace } = createTempFileTools({ 'big.log': text });
  const lineCount = 9000 + keyLines.length;
  expect(await read({ path: 'big.log' })).toContain(`[Lines 1-23 of ${lineCount}.`);
  expect(await read({ path: 'big.log', offset: 9005, limit: 1 })).toMatch(/^9005\t\[MASKED_SECRET]\n/);
  expect(await read({ path: 'big.log', offset: lineCount })).toBe(`${lineCount}\tend`);
  expect(await read({ path: 'big.log', offset: lineCount + 1 })).toContain('past the end');
  expect(findMentionProblems(workspace.path, '@big.log')).toMatchObject([{ code: 'mention-partial-start' }]);
  truncateSync(getPath('big.log'), 501 * 1024 * 1024);
  expect(await read({ path: 'big.log' })).toContain('500 MB');
});

test.each(['utf8', 'utf16le'] as const)(
  'a streamed page of %s equals that of the whole file',
  async (encoding) => {
    const lines = Array.from({ length: 12_000 }, (_value, index) => `${index} ${'表格'.repeat(index % 50)}`);
    const bytes = Buffer.from(`\uFEFF${lines.with(5, '长'.repeat(90_000)).join('\r\n')}\r\n`, encoding);
    const handle = await open(createTempFileTools({ a: bytes }).getPath('a'));
    onTestFinished(() => handle.close());
    const chunkEndLine = bytes.toString(encoding, 0, 1024 * 1024).split('\n').length;
    for (const first of [1, 6, 7, chunkEndLine - 1, chunkEndLine, chunkEndLine + 1, 12_000]) {
      const range = { first, count: Infinity };
      expect(await streamPage('a', handle, range, new AbortController().signal)).toEqual(
        readPage('a', bytes, range),
      );
    }
  },
);
