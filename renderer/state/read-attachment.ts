import {
  assertAttachmentSize,
  detectImageType,
  IMAGE_TYPES,
  MAX_DECODED_IMAGE_BYTES,
  MAX_IMAGE_BYTES,
  SIGNATURE_BYTES,
  UPLOAD_CHUNK_BYTES,
} from '../../shared/domain/attachments.ts';
import type { Attachment } from '../../shared/domain/chat.ts';
import { AppError } from '../../shared/domain/errors.ts';
import { getFilePath, sendRequest } from '../ipc/client.ts';

/** Providers reject an image with a longer side. */
const MAX_SIDE_PX = 8000;
/** Exceeds the resolution that models use, and keeps any JPEG below `MAX_IMAGE_BYTES`. */
const DOWNSCALED_SIDE_PX = 2000;

/** Stages a copy of `file`, and returns its attachment. A large file is never held in memory. */
export async function readAttachment(file: File): Promise<Attachment> {
  const path = getFilePath(file);
  const source = path ? { path } : { stagedId: await uploadFile(file) };
  const attachment = await sendRequest('attachments.stage', { name: file.name, source });
  if (!IMAGE_TYPES.includes(attachment.file?.mediaType ?? '') || file.size > MAX_DECODED_IMAGE_BYTES)
    return attachment;
  // A damaged image is still a file that a command can process.
  const image = await readInlineImage(file).catch(() => undefined);
  return image ? { name: attachment.name, file: attachment.file, ...image } : attachment;
}

/** Returns the id of the staged file. */
async function uploadFile(file: File): Promise<string> {
  assertAttachmentSize(file.size);
  const stagedId = crypto.randomUUID();
  try {
    // An empty file has one empty chunk.
    for (let offset = 0; offset === 0 || offset < file.size; offset += UPLOAD_CHUNK_BYTES) {
      const bytes = await readBytes(file.slice(offset, offset + UPLOAD_CHUNK_BYTES));
      await sendRequest('attachments.upload', { stagedId, bytes });
    }
    return stagedId;
  } catch (error) {
    await sendRequest('attachments.discard', { stagedIds: [stagedId] });
    throw error;
  }
}

async function readInlineImage(file: File) {
  const mediaType = detectImageType(await readBytes(file.slice(0, SIGNATURE_BYTES)));
  if (!mediaType) return undefined;
  const image = await fitImageToLimits(file.slice(0, file.size, mediaType));
  return { kind: 'image' as const, mediaType: image.type, data: (await readBytes(image)).toBase64() };
}

async function readBytes(blob: Blob): Promise<Uint8Array<ArrayBuffer>> {
  try {
    return new Uint8Array(await blob.arrayBuffer());
  } catch {
    throw new AppError('attachment-unreadable');
  }
}

/**
 * Downscales `image` if it exceeds provider limits. A rejected image would also fail every later request of
 * the chat.
 */
async function fitImageToLimits(image: Blob): Promise<Blob> {
  const bitmap = await createImageBitmap(image);
  try {
    const longestSide = Math.max(bitmap.width, bitmap.height);
    if (image.size <= MAX_IMAGE_BYTES && longestSide <= MAX_SIDE_PX) return image;
    return await encodeScaledJpeg(bitmap, Math.min(1, DOWNSCALED_SIDE_PX / longestSide));
  } finally {
    bitmap.close();
  }
}

function encodeScaledJpeg(bitmap: ImageBitmap, scale: number): Promise<Blob> {
  const canvas = new OffscreenCanvas(Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale));
  const context = canvas.getContext('2d');
  if (!context) throw new Error('OffscreenCanvas has no 2d context.');
  // JPEG has no alpha channel, so transparent pixels would become black.
  context.fillStyle = 'white';
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = 'high';
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: 'image/jpeg', quality: 0.85 });
}
