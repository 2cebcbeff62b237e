import Sqlite from 'better-sqlite3';
import { onTestFinished } from 'vitest';

/** Takes the write lock of the database at `path` on a second connection. Returns the function that releases it. */
export function holdWriteLock(path: string): () => void {
  const db = new Sqlite(path);
  db.exec('BEGIN IMMEDIATE');
  const release = () => void db.close();
  onTestFinished(release);
  return release;
}
