import type { Database } from 'better-sqlite3';
import { MAX_INLINE_BYTES, prepareBlobs } from './blobs.ts';

/** Reads and writes the bytes of the files in skill versions, by digest. Call the writes inside a transaction. */
export function prepareContents(db: Database) {
  const blobs = prepareBlobs(db);
  const selectId = db.prepare<[string], number>('SELECT id FROM contents WHERE digest = ?').pluck();
  const selectStored = db.prepare<[string], { bytes: Buffer; blobId: number | null }>(`
    SELECT bytes, blobs.id AS blobId FROM contents LEFT JOIN blobs ON content_id = contents.id
    WHERE digest = ? AND (blobs.id NOT NULL OR length(bytes) = size)`);
  const insert = db.prepare('INSERT INTO contents (digest, size, bytes) VALUES (?, ?, ?)');
  const updateBytes = db.prepare<[Uint8Array, number]>('UPDATE contents SET bytes = ? WHERE id = ?');
  const deleteBlob = db.prepare<[number]>('DELETE FROM blobs WHERE content_id = ?');
  const noBytes = Buffer.alloc(0);

  return {
    findId: (digest: string): number | undefined => selectId.get(digest),
    /** Undefined if the content is unknown or evicted. */
    read(digest: string): Buffer | undefined {
      const row = selectStored.get(digest);
      return row?.blobId ? blobs.read(row.blobId) : row?.bytes;
    },
    /** `storedSize` is the number of bytes that the content adds to the history. */
    add(digest: string, bytes: Uint8Array): { id: number; storedSize: number } {
      const isInline = bytes.length <= MAX_INLINE_BYTES;
      const id = Number(insert.run(digest, bytes.length, isInline ? bytes : noBytes).lastInsertRowid);
      return { id, storedSize: isInline ? bytes.length : blobs.add(bytes, id).chargedSize };
    },
    /** Stores the bytes of an evicted content again. Returns the number of bytes added to the history. */
    restore(digest: string, bytes: Uint8Array): number {
      const id = selectId.get(digest);
      if (id === undefined) return 0;
      if (bytes.length > MAX_INLINE_BYTES) return blobs.add(bytes, id).chargedSize;
      updateBytes.run(bytes, id);
      return bytes.length;
    },
    /** Drops the bytes and keeps the row. The charge for a chunk that other contents share passes to one of them. */
    evict(id: number): void {
      deleteBlob.run(id);
      updateBytes.run(noBytes, id);
    },
  };
}
