import type { Attachment } from './chat.ts';
import { AppError } from './errors.ts';

export const MAX_ATTACHMENTS = 10;
export const MAX_ATTACHMENT_MB = 500;
/** The chunk size for a pasted file, which has no path to copy it from. */
export const UPLOAD_CHUNK_BYTES = 1024 * 1024;
/** A longer text is given to the model by its path only. */
export const MAX_TEXT_BYTES = 256 * 1024;
/** A larger image is not decoded, and is attached by its path only. */
export const MAX_DECODED_IMAGE_BYTES = 20 * 1024 * 1024;
/** As base64, this stays under the 5 MB limit of the strictest provider. */
export const MAX_IMAGE_BYTES = 3.5 * 1024 * 1024;

const SIGNATURES = {
  'image/png': /^\x89PNG\r\n/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8[79]a/,
  'image/webp': /^RIFF[^]{4}WEBP/,
};

export const IMAGE_TYPES = Object.keys(SIGNATURES);
export const SIGNATURE_BYTES = 12;

/**
 * Detects the media type from a file's first bytes: its extension is often wrong, and providers reject a
 * mismatch.
 */
export function detectImageType(leadingBytes: Uint8Array): string | undefined {
  const prefix = String.fromCharCode(...leadingBytes);
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(prefix))?.[0];
}

export function assertAttachmentSize(byteCount: number): void {
  if (byteCount > MAX_ATTACHMENT_MB * 1024 * 1024)
    throw new AppError('attachment-too-large', { limit: MAX_ATTACHMENT_MB });
}

/** Whether both have the same name and content, wherever their files are. */
export function isSameAttachment(a: Attachment, b: Attachment): boolean {
  if (a.name !== b.name) return false;
  if (a.file && b.file) return a.file.digest === b.file.digest;
  if (a.kind === 'text') return b.kind === 'text' && a.text === b.text;
  return a.kind === 'image' && b.kind === 'image' && a.data === b.data;
}
