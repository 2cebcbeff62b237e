// A large file is stored as a blob: a list of chunks, each of which is stored once, however many blobs contain it.
// Triggers delete a blob with the row that owns it, and a chunk with its last reference.
import { hash } from 'node:crypto';
import type { Database } from 'better-sqlite3';
import { splitIntoChunks } from './chunking.ts';

/** Up to this size, a value is stored in its owner's row. */
export const MAX_INLINE_BYTES = 64 * 1024;

/** The approximate size of a row of `blob_chunks` and its index entry. */
export const CHUNK_REFERENCE_BYTES = 32;

/** Call `add` inside the transaction that stores the blob's owner. */
export function prepareBlobs(db: Database) {
  const insertBlob = db.prepare<[number | null]>('INSERT INTO blobs (content_id) VALUES (?)');
  const selectChunkId = db.prepare<[Buffer], number>('SELECT id FROM chunks WHERE digest = ?').pluck();
  const insertChunk = db.prepare<[Buffer, Uint8Array]>('INSERT INTO chunks (digest, bytes) VALUES (?, ?)');
  const selectCharge = db.prepare<[number]>(
    'SELECT 1 FROM blob_chunks WHERE chunk_id = ? AND charged_size > 0',
  );
  const insertReference = db.prepare<[number, number, number, number]>(
    'INSERT INTO blob_chunks VALUES (?, ?, ?, ?)',
  );
  const selectChunks = db
    .prepare<[number], Buffer>(
      'SELECT bytes FROM blob_chunks JOIN chunks ON id = chunk_id WHERE blob_id = ? ORDER BY position',
    )
    .pluck();

  return {
    /**
     * `contentId` names the owner if it is a version's file. `chargedSize` is then what the blob adds to the history:
     * its references, and the chunks that no other version's file is charged for.
     */
    add(bytes: Uint8Array, contentId: number | null = null): { id: number; chargedSize: number } {
      const id = Number(insertBlob.run(contentId).lastInsertRowid);
      let [position, chargedSize] = [0, 0];
      for (const chunk of splitIntoChunks(bytes)) {
        const digest = hash('sha256', chunk, 'buffer');
        const chunkId = selectChunkId.get(digest) ?? Number(insertChunk.run(digest, chunk).lastInsertRowid);
        const chunkCharge = contentId === null || selectCharge.get(chunkId) ? 0 : chunk.length;
        insertReference.run(id, position++, chunkId, chunkCharge);
        chargedSize += chunkCharge + CHUNK_REFERENCE_BYTES;
      }
      return { id, chargedSize };
    },
    read: (id: number): Buffer => Buffer.concat(selectChunks.all(id)),
  };
}
