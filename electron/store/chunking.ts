// Content-defined chunking with a gear hash, as in FastCDC. A boundary depends only on the 32 bytes before it, so an
// edit changes the chunks around it and no others. Changing a constant here only stops new chunks matching old ones.
import { hash } from 'node:crypto';

const MIN_CHUNK_BYTES = 16 * 1024;
const MAX_CHUNK_BYTES = 128 * 1024;
const WINDOW_BYTES = 32;
/** One signed 32-bit hash in 2^14 is below this, so a chunk averages 16 KB more than `MIN_CHUNK_BYTES`. */
const BOUNDARY_THRESHOLD = -(2 ** 31) + 2 ** 18;

let gearTable: Int32Array | undefined;

/** Splits `bytes` into consecutive views. */
export function* splitIntoChunks(bytes: Uint8Array): Generator<Uint8Array> {
  gearTable ??= Int32Array.from({ length: 256 }, (_, byte) =>
    hash('sha256', Uint8Array.of(byte), 'buffer').readInt32LE(),
  );
  for (let start = 0; start < bytes.length;) {
    const end = findBoundary(bytes, start, gearTable);
    yield bytes.subarray(start, end);
    start = end;
  }
}

/**
 * Returns the end of the chunk at `start`. Repetitive data may have no hash below the threshold. It is split at its
 * lowest hash, because a boundary at a fixed length would shift with every insertion.
 */
function findBoundary(bytes: Uint8Array, start: number, gear: Int32Array): number {
  const minEnd = start + MIN_CHUNK_BYTES;
  if (minEnd >= bytes.length) return bytes.length;
  const maxEnd = Math.min(start + MAX_CHUNK_BYTES, bytes.length);
  let rollingHash = 0;
  let lowestHash = 2 ** 31 - 1;
  let lowestHashEnd = maxEnd;
  for (let index = minEnd - WINDOW_BYTES; index < maxEnd; index++) {
    rollingHash = ((rollingHash << 1) + (gear[bytes[index] ?? 0] ?? 0)) | 0;
    if (rollingHash > lowestHash || index < minEnd) continue;
    if (rollingHash < BOUNDARY_THRESHOLD) return index + 1;
    lowestHash = rollingHash;
    lowestHashEnd = index + 1;
  }
  return maxEnd === bytes.length ? maxEnd : lowestHashEnd;
}
