import { readFileSync } from 'node:fs';
// Sets `globalThis.pdfjsWorker`, so that pdf.js parses on this thread and loads no script by path.
// oxlint-disable-next-line import/no-unassigned-import
import 'pdfjs-dist/legacy/build/pdf.worker.mjs';
import { getDocument, VerbosityLevel, type PDFDocumentProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { AppError, getErrorMessage } from '../../../shared/domain/errors.ts';

export interface PdfText {
  pageCount: number;
  /** The text of each page from `firstPage` on. */
  pages: string[];
  /** The text of the page before `firstPage`, on which a secret may begin. */
  precedingText: string;
}

/** Supplies the bundled CMaps, which map the character codes of CJK fonts. Text needs no other binary data. */
class BundledDataFactory {
  async fetch({ filename }: { filename: string }): Promise<Uint8Array> {
    return (await import('./pdf-cmaps.ts')).getCMap(filename);
  }
}

/** Extracts pages `firstPage` to `lastPage` of the open file `descriptor`, or fewer once they exceed `maxCharacters`. */
export async function extractPdfText(
  descriptor: number,
  { firstPage, lastPage, maxCharacters }: { firstPage: number; lastPage: number; maxCharacters: number },
): Promise<PdfText> {
  const loadingTask = getDocument({
    data: new Uint8Array(readFileSync(descriptor)),
    BinaryDataFactory: BundledDataFactory,
    useWorkerFetch: false,
    useSystemFonts: false,
    disableFontFace: true,
    verbosity: VerbosityLevel.ERRORS,
  });
  try {
    const document = await loadingTask.promise;
    const pageCount = document.numPages;
    const pages: string[] = [];
    let characterCount = 0;
    for (let pageNumber = firstPage; pageNumber <= Math.min(lastPage, pageCount); pageNumber++) {
      const text = await extractPageText(document, pageNumber);
      characterCount += text.length;
      if (characterCount > maxCharacters && pages.length > 0) break;
      pages.push(text);
    }
    const hasPrecedingPage = firstPage > 1 && pages.length > 0;
    const precedingText = hasPrecedingPage
      ? await extractPageText(document, firstPage - 1).catch(() => '')
      : '';
    return { pageCount, pages, precedingText };
  } catch (error) {
    if (error instanceof Error && error.name === 'PasswordException') throw new AppError('pdf-encrypted');
    throw new AppError('pdf-corrupt', { detail: getErrorMessage(error) });
  } finally {
    await loadingTask.destroy();
  }
}

async function extractPageText(document: PDFDocumentProxy, pageNumber: number): Promise<string> {
  const { items } = await (await document.getPage(pageNumber)).getTextContent();
  return items
    .map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : ''))
    .join('')
    .replaceAll('\0', '\uFFFD')
    .trim();
}
