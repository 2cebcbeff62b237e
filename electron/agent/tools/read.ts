import type { FileHandle } from 'node:fs/promises';
import { extname } from 'node:path';
import { z } from 'zod';
import { MAX_ATTACHMENT_MB } from '../../../shared/domain/attachments.ts';
import { AppError, serializeError } from '../../../shared/domain/errors.ts';
import type { ToolDetails } from '../../../shared/domain/tool-results.ts';
import { computeDigest } from '../../platform/file-system.ts';
import { findSecrets } from '../../platform/secrets/detection.ts';
import { maskRange } from '../../platform/secrets/masking.ts';
import { MAX_FILE_MB, MEGABYTE } from '../../skills/skill-files.ts';
import { detectMediaKind, runMediaTask } from '../media/decoder.ts';
import { defineTool, type ToolContext } from '../tool-support/define-tool.ts';
import { saveImageSnapshot } from '../tool-support/image-snapshots.ts';
import { assertVisible } from '../tool-support/skill-access.ts';
import { readPage, streamPage, type ReadRange } from '../tool-support/text-pages.ts';
import {
  MAX_PAGE_CHARACTERS,
  openFile,
  requestReadApproval,
  resolveFilePath,
} from '../tool-support/workspace-files.ts';
import description from '../../../resources/prompts/tools/read.md?raw';

export const MAX_READ_MB = MAX_ATTACHMENT_MB;
const MAX_PDF_PAGES = 100;
/** The number of leading bytes from which a file's type is detected. */
export const SAMPLE_BYTES = 64 * 1024;
/** Formats that contain others, such as xlsx and xls. The file's extension is more specific. */
const CONTAINER_EXTENSIONS = ['zip', 'cfb'];

interface ReadRequest {
  path: string;
  handle: FileHandle;
  size: number;
  range: ReadRange;
  context: ToolContext;
  setDetails: (details: ToolDetails) => void;
}

export const readTool = defineTool({
  name: 'read',
  description,
  input: z.object({ path: z.string(), offset: z.int().min(0).nullish(), limit: z.int().min(1).nullish() }),
  async run({ path, offset, limit }, context, setDetails) {
    const file = resolveFilePath(context, path);
    assertVisible(file, context);
    await requestReadApproval(file, context);
    const handle = await openFile(file);
    try {
      const { size } = await handle.stat();
      if (size > MAX_READ_MB * MEGABYTE) throw new AppError('file-too-large', { limit: MAX_READ_MB });
      const range = { first: offset || 1, count: limit ?? Infinity };
      return await readContent({ path: file.path, handle, size, range, context, setDetails });
    } finally {
      await handle.close();
    }
  },
});

/** Reads with an explicit position, which leaves the descriptor at the start for a decoder. */
async function readLeadingBytes(handle: FileHandle, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(length), 0, length, 0);
  return buffer.subarray(0, bytesRead);
}

async function readContent(request: ReadRequest): Promise<string> {
  const sample = await readLeadingBytes(request.handle, SAMPLE_BYTES);
  const mediaKind = detectMediaKind(sample);
  if (mediaKind === 'pdf') return readPdf(request);
  if (mediaKind === 'image') return readImage(request);
  try {
    return await readText(request);
  } catch (error) {
    if (serializeError(error).code !== 'text-binary') throw error;
    const type = await detectFileType(request.path, sample);
    throw new AppError('read-binary', { path: request.path, ...(type && { type }) });
  }
}

/** Returns the usual extension for the content `sample`, or else that of `path`. */
async function detectFileType(path: string, sample: Buffer): Promise<string | undefined> {
  const { fileTypeFromBuffer } = await import('file-type');
  const detectedType = (await fileTypeFromBuffer(sample).catch(() => undefined))?.ext;
  if (detectedType && !CONTAINER_EXTENSIONS.includes(detectedType)) return detectedType;
  return extname(path).slice(1) || detectedType;
}

async function readText({ path, handle, size, range, context, setDetails }: ReadRequest): Promise<string> {
  // A larger file cannot be edited, so it needs no digest.
  const bytes = size <= MAX_FILE_MB * MEGABYTE ? await handle.readFile() : undefined;
  const page = bytes ? readPage(path, bytes, range) : await streamPage(path, handle, range, context.signal);
  if (bytes) context.emit({ type: 'file', callId: context.callId, path, digest: computeDigest(bytes) });
  if (page.truncation) setDetails({ kind: 'partial' });
  return page.text;
}

async function readImage({ path, handle, context, setDetails }: ReadRequest): Promise<string> {
  const { bytes, original, ...image } = await runMediaTask(
    (functions) => functions.prepareImage(handle.fd),
    context.signal,
  );
  setDetails({ kind: 'image', digest: saveImageSnapshot(context, bytes), byteCount: bytes.length, ...image });
  const isResized = image.width !== original.width || image.height !== original.height;
  const resizeNote = isResized ? `, shown at ${image.width}×${image.height}` : '';
  return `Image ${path} (${original.format}, ${original.width}×${original.height}${resizeNote}).`;
}

async function readPdf({ path, handle, range, context, setDetails }: ReadRequest): Promise<string> {
  const { first: firstPage, count } = range;
  const limits = {
    firstPage,
    lastPage: firstPage + Math.min(count, MAX_PDF_PAGES) - 1,
    maxCharacters: MAX_PAGE_CHARACTERS,
  };
  const { pageCount, pages, precedingText } = await runMediaTask(
    (functions) => functions.extractPdfText(handle.fd, limits),
    context.signal,
  );
  if (pages.length === 0) throw new AppError('pdf-past-end', { count: pageCount });
  const lastPage = firstPage + pages.length - 1;
  if (pages.every((text) => text === ''))
    throw new AppError('pdf-no-text', { first: firstPage, last: lastPage, count: pageCount });

  // The pages are scanned as one text, since a secret may continue on the next page.
  const scannedText = [precedingText, ...pages].join('\n');
  const secrets = findSecrets(scannedText);
  let end = precedingText.length;
  const sections = pages.map((pageText, index) => {
    const start = end + 1;
    end = start + pageText.length;
    const text = maskRange(scannedText, secrets, { start, end });
    const heading = `[Page ${firstPage + index} of ${pageCount}]`;
    if (text === '') return `${heading}\n[No text: the page is blank or scanned.]`;
    if (text.length <= MAX_PAGE_CHARACTERS) return `${heading}\n${text}`;
    setDetails({ kind: 'partial' });
    const cutNote = `[The page is cut at ${MAX_PAGE_CHARACTERS} characters. Use shell for the rest of it.]`;
    return `${heading}\n${text.slice(0, MAX_PAGE_CHARACTERS).toWellFormed()}\n${cutNote}`;
  });
  if (lastPage < Math.min(firstPage + count - 1, pageCount)) setDetails({ kind: 'partial' });
  if (lastPage < pageCount) sections.push(`[For more of ${path}, read with offset ${lastPage + 1}.]`);
  return sections.join('\n\n');
}
