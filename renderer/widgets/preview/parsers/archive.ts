import { Uint8ArrayReader, ZipReader } from '@zip.js/zip.js';
import { AppError } from '../../../../shared/domain/errors.ts';
import { BYTES_PER_MB } from '../../../../shared/domain/previews.ts';

export const MAX_EXPANDED_MB = 64;
const MAX_PART_COUNT = 5000;

/** An encrypted Office document is an OLE container with a stream of this name, in UTF-16. */
const isEncrypted = (bytes: Uint8Array) =>
  bytes[0] === 0xd0 && new TextDecoder('utf-16le').decode(bytes).includes('EncryptedPackage');

/**
 * Returns the part names of an Office document, and throws if it expands beyond the limits. Each part is inflated
 * and discarded, because a declared size can be false: zip.js stops at the first byte beyond it.
 */
export async function checkArchive(bytes: Uint8Array, maxExpandedMb = MAX_EXPANDED_MB): Promise<string[]> {
  if (isEncrypted(bytes)) throw new AppError('preview-encrypted');
  const reader = new ZipReader(new Uint8ArrayReader(bytes), { useWebWorkers: false });
  const names: string[] = [];
  let expandedBytes = 0;
  for await (const entry of reader.getEntriesGenerator()) {
    expandedBytes += entry.uncompressedSize;
    if (names.push(entry.filename) > MAX_PART_COUNT || expandedBytes > maxExpandedMb * BYTES_PER_MB)
      throw new AppError('preview-archive-too-large', { limit: maxExpandedMb, count: MAX_PART_COUNT });
    if (!entry.directory) await entry.getData(new WritableStream());
  }
  return names;
}
