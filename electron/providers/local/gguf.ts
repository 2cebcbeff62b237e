import { open, realpath, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { AppError } from '../../../shared/domain/errors.ts';
import type { LocalModel } from '../../../shared/domain/local-models.ts';
import { getErrorCode } from '../../platform/file-system.ts';

/** "GGUF", the version, and the counts of tensors and of metadata entries. */
const HEADER_BYTES = 24;
const SUPPORTED_VERSIONS = [2, 3];

/**
 * Returns the real path, size and name of the model at `selectedPath`. Throws if it has no supported GGUF
 * header.
 */
export async function inspectGgufFile(selectedPath: string): Promise<LocalModel> {
  const { path, bytes, header } = await readHeader(selectedPath).catch((error: unknown) => {
    throw new AppError('gguf-unreadable', { path: selectedPath, cause: getErrorCode(error) });
  });
  if (header.toString('latin1', 0, 4) !== 'GGUF' || header.readBigUInt64LE(8) === 0n)
    throw new AppError('gguf-other-format', { path: selectedPath });
  const version = header.readUInt32LE(4);
  if (!SUPPORTED_VERSIONS.includes(version))
    throw new AppError('gguf-version', { path: selectedPath, version });
  // In Hugging Face's cache, `selectedPath` is a link to a file that is named after its checksum.
  return { path, bytes, name: basename(selectedPath).replace(/(?<=.)\.gguf$/i, '') };
}

async function readHeader(selectedPath: string) {
  const path = await realpath(selectedPath);
  const stats = await stat(path);
  const header = Buffer.alloc(HEADER_BYTES);
  if (stats.isFile() && stats.size > HEADER_BYTES) {
    const file = await open(path);
    await file.read(header, 0, HEADER_BYTES, 0).finally(() => file.close());
  }
  return { path, bytes: stats.size, header };
}
