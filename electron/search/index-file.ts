import { crc32 } from 'node:zlib';
import { readCacheFile, writeCacheFile, type FileStamp } from '../platform/file-system.ts';
import type { TermVector } from './bm25.ts';

/** Seeds every checksum. Increment it when analysis or term vectors change, so that old files are ignored. */
const FORMAT_VERSION = 4;
const ENTRIES_PER_BLOCK = 250;
/** A block consists of a checksum, the lengths of its two sections, a JSON table, and the term vectors. */
const HEADER_BYTES = 12;

export interface IndexFile {
  documents: { directory: string; stamp: FileStamp; vector: TermVector }[];
  wordsByPrefix: [string, string][];
}

interface BlockTable {
  rows: [directory: string, stamp: FileStamp, size: number][];
  /** `wordsByPrefix`, under its serialized name. */
  shelves: IndexFile['wordsByPrefix'];
}

const alignToWord = (length: number) => Math.ceil(length / 4) * 4;

/** Stops at the first truncated or corrupt block. The omitted documents are indexed again. */
export function readIndexFile(path: string): IndexFile {
  const indexFile: IndexFile = { documents: [], wordsByPrefix: [] };
  const file = readCacheFile(path);
  for (let start = 0; start + HEADER_BYTES <= file.length;) {
    const tableEnd = start + HEADER_BYTES + file.readUInt32LE(start + 4);
    const end = alignToWord(tableEnd) + file.readUInt32LE(start + 8);
    if (
      end > file.length ||
      crc32(file.subarray(start + 4, end), FORMAT_VERSION) !== file.readUInt32LE(start)
    )
      break;
    const table: BlockTable = JSON.parse(file.toString('utf8', start + HEADER_BYTES, tableEnd));
    indexFile.wordsByPrefix.push(...table.shelves);
    let offset = file.byteOffset + alignToWord(tableEnd);
    for (const [directory, stamp, size] of table.rows) {
      indexFile.documents.push({ directory, stamp, vector: new Uint32Array(file.buffer, offset, size) });
      offset += size * 4;
    }
    start = end;
  }
  return indexFile;
}

export function writeIndexFile(path: string, indexFile: IndexFile): void {
  writeCacheFile(path, encodeBlocks(indexFile));
}

/** The vocabulary comes first, so that a truncated file never has a vector without its words. */
function* encodeBlocks({ documents, wordsByPrefix }: IndexFile): Generator<Buffer> {
  // Each block is written before the next is encoded, so they share one buffer and the index is never copied.
  let sharedBuffer = Buffer.alloc(0);
  function allocateBuffer(size: number): Buffer {
    if (sharedBuffer.length < size) sharedBuffer = Buffer.alloc(2 * size);
    return sharedBuffer.subarray(0, size).fill(0);
  }

  for (let start = 0; start < wordsByPrefix.length; start += ENTRIES_PER_BLOCK) {
    yield encodeBlock(
      { documents: [], wordsByPrefix: wordsByPrefix.slice(start, start + ENTRIES_PER_BLOCK) },
      allocateBuffer,
    );
  }
  for (let start = 0; start < documents.length; start += ENTRIES_PER_BLOCK) {
    yield encodeBlock(
      { documents: documents.slice(start, start + ENTRIES_PER_BLOCK), wordsByPrefix: [] },
      allocateBuffer,
    );
  }
}

function encodeBlock(
  { documents, wordsByPrefix }: IndexFile,
  allocateBuffer: (size: number) => Buffer,
): Buffer {
  const rows: BlockTable['rows'] = documents.map(({ directory, stamp, vector }) => [
    directory,
    stamp,
    vector.length,
  ]);
  const table = Buffer.from(JSON.stringify({ rows, shelves: wordsByPrefix } satisfies BlockTable));
  const vectorByteCount = rows.reduce((sum, [, , size]) => sum + size * 4, 0);
  let offset = alignToWord(HEADER_BYTES + table.length);
  const block = allocateBuffer(offset + vectorByteCount);
  block.writeUInt32LE(table.length, 4);
  block.writeUInt32LE(vectorByteCount, 8);
  block.set(table, HEADER_BYTES);
  for (const { vector } of documents) {
    block.set(new Uint8Array(vector.buffer, vector.byteOffset, vector.byteLength), offset);
    offset += vector.byteLength;
  }
  block.writeUInt32LE(crc32(block.subarray(4), FORMAT_VERSION));
  return block;
}
