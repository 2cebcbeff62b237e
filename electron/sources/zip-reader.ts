import { isUtf8 } from 'node:buffer';
import { TextDecoder } from '@exodus/bytes/encoding.js';
import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader, type Entry, type FileEntry } from '@zip.js/zip.js';
import { AppError, getErrorMessage } from '../../shared/domain/errors.ts';
import type { ZipNameEncoding } from '../../shared/domain/sources.ts';
import { isDependencyName } from '../skills/dependency-directories.ts';
import {
  mapInBatches,
  checkEntryCount,
  getPortableMode,
  normalizeEntryPath,
  type SourceEntry,
  type SourceListing,
} from './listing.ts';

interface ZipEntry extends SourceEntry {
  entry: FileEntry;
}

/** Matches a letter with combining marks, or Hangul jamo. Normalizing more would also change rare Han characters. */
const DECOMPOSED_CHARACTER = /\P{M}\p{M}+|[\u1100-\u11ff]+/gu;

/** Lists a zip archive. `legacyName` is the first entry name that had to be decoded with `codePage`, if any. */
export async function listZip(bytes: Uint8Array, archiveName: string, codePage: ZipNameEncoding) {
  const reader = new ZipReader(new Uint8ArrayReader(bytes), {
    useWebWorkers: false,
    checkCrc32: true,
    // `normalizeEntryPath` validates each name after decoding: in Shift JIS, `\` is also a trail byte of many
    // characters.
    filenameValidation: 'tolerant',
  });
  const entries: ZipEntry[] = [];
  const directories: string[] = [];
  let legacyName: string | undefined;

  function decodeEntryName({ filename, rawFilename, extraFieldUnicodePath, bitFlag }: Entry): string {
    if (extraFieldUnicodePath?.valid) return filename;
    if (isUtf8(rawFilename)) {
      const name = Buffer.from(rawFilename).toString();
      // Finder sets no UTF-8 flag and writes decomposed (NFD) names, whereas links use composed ones.
      return bitFlag?.languageEncodingFlag
        ? name
        : name.replace(DECOMPOSED_CHARACTER, (letter) => letter.normalize());
    }
    const name = new TextDecoder(codePage).decode(rawFilename);
    if (name.includes('\ufffd')) throw new AppError('archive-names-unreadable', { path: name, codePage });
    legacyName ??= name;
    return name;
  }

  try {
    let entryCount = 0;
    for await (const entry of reader.getEntriesGenerator()) {
      checkEntryCount(++entryCount);
      const name = decodeEntryName(entry);
      const path = normalizeEntryPath(name);
      if (entry.directory || name.endsWith('\\')) {
        directories.push(path);
        continue;
      }
      if (entry.encrypted) throw new AppError('archive-encrypted', { path });
      // Installed dependencies contain many symbolic links, and are never extracted.
      if (entry.symlink && !path.split('/').slice(0, -1).some(isDependencyName))
        throw new AppError('archive-link', { path });
      entries.push({ path, size: entry.uncompressedSize, mode: getPortableMode(entry.executable), entry });
    }
  } catch (error) {
    throw error instanceof AppError ? error : new AppError('archive-unreadable', { path: archiveName });
  }

  const listing: SourceListing<ZipEntry> = {
    entries,
    directories,
    readEntries: (selectedEntries) => mapInBatches(selectedEntries, inflateEntry),
  };
  return { listing, legacyName };
}

/** zip.js aborts when the output exceeds the declared size, so the limits hold even if that size is false. */
async function inflateEntry({ path, entry }: ZipEntry): Promise<Uint8Array> {
  try {
    return await entry.getData(new Uint8ArrayWriter());
  } catch (error) {
    const detail = getErrorMessage(error);
    throw new AppError('archive-entry-damaged', { path, detail });
  }
}
