// The interface to the PDF and image decoders, which are large and parse untrusted input, and so run in a worker.
import { hasPdfSignature } from '../../platform/text.ts';
import type { prepareImage } from './image.ts';
import type { extractPdfText } from './pdf.ts';

/** The number of leading bytes that `detectMediaKind` needs. */
const SIGNATURE_LENGTH = 12;

/** PNG, JPEG, GIF and WebP, in bytes decoded as Latin-1. */
// oxlint-disable-next-line no-control-regex -- PNG's signature contains control characters.
const IMAGE_SIGNATURE = /^(?:\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a[^]{0,4}[\0-\x08]|RIFF[^]{4}WEBP)/;

export function detectMediaKind(leadingBytes: Buffer): 'pdf' | 'image' | undefined {
  if (hasPdfSignature(leadingBytes)) return 'pdf';
  return IMAGE_SIGNATURE.test(leadingBytes.toString('latin1', 0, SIGNATURE_LENGTH)) ? 'image' : undefined;
}

export interface MediaFunctions {
  extractPdfText: typeof extractPdfText;
  prepareImage: typeof prepareImage;
}

/** Runs `task`, and rejects on a timeout or when `signal` aborts. */
export type MediaRunner = <Result>(
  task: (functions: MediaFunctions) => Promise<Result>,
  signal: AbortSignal,
) => Promise<Result>;

let loadRunner: (() => Promise<MediaRunner>) | undefined;

/** Each entry point calls this. `load` is called only when a PDF or an image is read. */
export function setMediaRunnerLoader(load: () => Promise<MediaRunner>): void {
  loadRunner = load;
}

export const runMediaTask: MediaRunner = async (task, signal) => {
  if (!loadRunner) throw new Error('setMediaRunnerLoader must be called before runMediaTask.');
  return (await loadRunner())(task, signal);
};
