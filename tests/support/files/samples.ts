// Sample documents for the previews. openpyxl wrote the workbooks, and ReportLab the PDF: eight pages, with Chinese
// text in a font that is not embedded.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createZip } from './import-sources.ts';

export const readSample = (
  name: 'sales.xlsx' | 'dates-1904.xlsx' | 'report.pdf' | 'summarise-sales.js',
): Buffer => readFileSync(join(import.meta.dirname, 'samples', name));

export const SAMPLE_SVG =
  '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"><rect width="40" height="30" fill="teal"/></svg>';

export function createDocx(text: string, otherParts: Record<string, string> = {}): Buffer {
  const schemas = 'http://schemas.openxmlformats.org';
  return createZip({
    '_rels/.rels': `<Relationships xmlns="${schemas}/package/2006/relationships"><Relationship Id="r1" Type="${schemas}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>`,
    'word/document.xml': `<w:document xmlns:w="${schemas}/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>${text}</w:t></w:r></w:p></w:body></w:document>`,
    ...otherParts,
  });
}
