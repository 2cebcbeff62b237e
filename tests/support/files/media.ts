import photon from '@silvia-odwyer/photon-node';

/** Creates an image whose pixels are the RGBA values that `getPixel` returns. */
export function createImage(width: number, height: number, getPixel = (_x, _y) => [200, 30, 30, 255]) {
  const pixels = new Uint8Array(width * height * 4);
  for (let index = 0; index < width * height; index++)
    pixels.set(getPixel(index % width, Math.floor(index / width)), index * 4);
  return new photon.PhotonImage(pixels, width, height);
}

export const createPng = (width = 8, height = 6): Buffer =>
  Buffer.from(createImage(width, height).get_bytes());

/** Neither is embedded. The Chinese font has no `ToUnicode` table, so its text needs the predefined CMaps. */
const FONTS = `/Latin << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>
/Chinese << /Type /Font /Subtype /Type0 /BaseFont /STSong-Light /Encoding /UniGB-UCS2-H /DescendantFonts [<<
/Type /Font /Subtype /CIDFontType0 /BaseFont /STSong-Light
/CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >>
/FontDescriptor << /Type /FontDescriptor /FontName /STSong-Light /Flags 6 >> >>] >>`;

const ENCRYPTION = `/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <${'ab'.repeat(32)}> /U <${'cd'.repeat(32)}> >>`;

function formatLine(line: string): string {
  const isChinese = /\p{Script=Han}/u.test(line);
  const bytes = isChinese ? Buffer.from(line, 'utf16le').swap16() : Buffer.from(line);
  return `/${isChinese ? 'Chinese' : 'Latin'} 4 Tf <${bytes.toString('hex')}> Tj 0 -5 Td`;
}

/** Creates a PDF with one page for each of `pageTexts`. */
export function createPdf(pageTexts: string[], { isEncrypted = false } = {}): Buffer {
  const pageReferences = pageTexts.map((_text, index) => `${3 + 2 * index} 0 R`).join(' ');
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pageTexts.length} /Kids [${pageReferences}] /MediaBox [0 0 600 4000] >>`,
    ...pageTexts.flatMap((text, index) => {
      const content = `BT 20 3980 Td ${text.split('\n').map(formatLine).join('\n')} ET`;
      return [
        `<< /Type /Page /Parent 2 0 R /Resources << /Font << ${FONTS} >> >> /Contents ${4 + 2 * index} 0 R >>`,
        `<< /Length ${content.length} >>\nstream\n${content}\nendstream`,
      ];
    }),
  ];
  let body = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, '0')} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${isEncrypted ? ENCRYPTION : ''} >>`;
  return Buffer.from(`${body}${table}${trailer}\nstartxref\n${body.length}\n%%EOF\n`);
}
