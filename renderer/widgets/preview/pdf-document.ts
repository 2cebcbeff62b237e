// The legacy build of PDF.js includes the polyfills that Electron 41 needs.
import {
  getDocument,
  GlobalWorkerOptions,
  PDFWorker,
  VerbosityLevel,
  type PDFDocumentProxy,
} from 'pdfjs-dist/legacy/build/pdf.mjs';
import rendererUrl from 'pdfjs-dist/legacy/build/pdf.renderer.min.mjs?url';
// oxlint-disable-next-line import/default -- Vite's `?url` provides the default export.
import workerUrl from 'pdfjs-dist/legacy/build/pdf.worker.min.mjs?url';
import { AppError } from '../../../shared/domain/errors.ts';
import { withParseTimeout } from './parsers/client.ts';
import type { Bytes } from './source.ts';
import { disposeOnAbort } from './useResource.ts';

const MAX_IMAGE_PIXELS = 100e6;

GlobalWorkerOptions.workerSrc = workerUrl;
GlobalWorkerOptions.rendererSrc = rendererUrl;

/** The page's Content Security Policy allows no `fetch`, so each CMap and font is a module with a data URL. */
const DATA_MODULES = import.meta.glob<string>(
  '../../../node_modules/pdfjs-dist/{cmaps/*.bcmap,standard_fonts/*.pfb}',
  { query: '?url&inline', import: 'default', exhaustive: true },
);

/** Nor does it allow WebAssembly, so JPEG 2000, JBIG2 and fax images use the JavaScript decoders. */
const DECODER_URLS = import.meta.glob<string>('../../../node_modules/pdfjs-dist/wasm/*_nowasm_fallback.js', {
  query: '?url',
  import: 'default',
  eager: true,
  exhaustive: true,
});

class BundledDataFactory {
  async fetch({ filename }: { filename: string }): Promise<Uint8Array> {
    const importData = Object.entries(DATA_MODULES).find(([path]) => path.endsWith(`/${filename}`))?.[1];
    if (!importData) throw new Error(`The PDF.js data file ${filename} is not bundled.`);
    const dataUrl = await importData();
    return Uint8Array.fromBase64(dataUrl.slice(dataUrl.indexOf(',') + 1));
  }
}

/** Converts an error of PDF.js to the message that the preview shows. */
export function toPdfError(error: unknown): AppError {
  if (error instanceof AppError) return error;
  const isEncrypted = error instanceof Error && error.name === 'PasswordException';
  return new AppError(isEncrypted ? 'preview-encrypted' : 'preview-corrupt');
}

/** Opens `data`. `close`, or an abort of `signal`, terminates the worker even if it is busy. */
export function openPdf(
  data: Bytes,
  signal: AbortSignal,
): { pendingPdf: Promise<PDFDocumentProxy>; close: () => void } {
  const verbosity = VerbosityLevel.ERRORS;
  const worker = PDFWorker.create({ verbosity });
  const task = getDocument({
    data,
    worker,
    verbosity,
    BinaryDataFactory: BundledDataFactory,
    useWasm: false,
    wasmUrl: new URL('.', new URL(Object.values(DECODER_URLS)[0] ?? '', location.href)).href,
    maxImageSize: MAX_IMAGE_PIXELS,
  });
  function close(): void {
    // `destroy` waits for the worker's acknowledgement, which a busy worker never sends.
    const timeout = new Promise((resolve) => setTimeout(resolve, 1000));
    void Promise.race([task.destroy().catch(() => {}), timeout]).then(() => worker.destroy());
  }
  disposeOnAbort(signal, close);
  return { pendingPdf: withParseTimeout(task.promise), close };
}
