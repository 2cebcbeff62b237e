import type { Database } from 'better-sqlite3';

/**
 * Wraps `writeRows` so that its commit is synced to disk before it returns. With `synchronous = NORMAL`, a power
 * failure can roll back a WAL commit, so this is required for a row with the only copy of a replaced file.
 */
export function makeDurable<Args extends unknown[], Result>(
  db: Database,
  writeRows: (...args: Args) => Result,
) {
  return (...args: Args): Result => {
    // SQLite refuses to change the level inside a transaction.
    if (db.inTransaction) return writeRows(...args);
    const previousLevel = Number(db.pragma('synchronous', { simple: true }));
    db.pragma('synchronous = FULL');
    try {
      return writeRows(...args);
    } finally {
      db.pragma(`synchronous = ${previousLevel}`);
    }
  };
}
