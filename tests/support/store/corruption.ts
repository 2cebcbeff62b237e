import { readFileSync, writeFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';

/** Overwrites the root page of `table`. The database at `path` must not be open. */
export function corruptTable(path: string, table: string): void {
  const db = new Sqlite(path);
  const rootPage = Number(db.prepare('SELECT rootpage FROM sqlite_schema WHERE name = ?').pluck().get(table));
  const pageSize = Number(db.pragma('page_size', { simple: true }));
  db.close();
  writeFileSync(path, readFileSync(path).fill(0xff, (rootPage - 1) * pageSize, rootPage * pageSize));
}
