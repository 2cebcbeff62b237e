import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { AppError } from '../../shared/domain/errors.ts';
import { isBusyError } from './write-lock.ts';

const getSqliteCode = (error: unknown): string => (error instanceof Sqlite.SqliteError ? error.code : '');

/** False for a database that is locked, inaccessible or on a failing disk, which may be intact. */
const isCorruptionError = (error: unknown): boolean => /^SQLITE_(CORRUPT|NOTADB)/.test(getSqliteCode(error));

/** An integrity check would slow every start, so it runs only after a failed query has created this marker. */
const getSuspectMarkerPath = (path: string) => `${path}.suspect`;
/** Stores the quarantine directory's path until the window reports it, since the user may miss a command's output. */
const getNoticePath = (path: string) => `${path}.set-aside`;

/** Wraps `queries` to throw an `AppError` for a lock timeout, a full disk, or a corrupt page in `path`. */
export function translateQueryErrors<Queries extends object>(path: string, queries: Queries): Queries {
  const wrapQuery =
    (runQuery: (...args: unknown[]) => unknown) =>
    (...args: unknown[]) => {
      try {
        return runQuery(...args);
      } catch (error) {
        throw translateError(path, error);
      }
    };
  return Object.fromEntries(
    Object.entries(queries).map(([name, runQuery]) => [name, wrapQuery(runQuery)]),
  ) as Queries;
}

function translateError(path: string, error: unknown): unknown {
  if (isBusyError(error)) return new AppError('database-busy');
  if (/^SQLITE_(FULL|IOERR_(WRITE|SHMSIZE|FSYNC))/.test(getSqliteCode(error)))
    return new AppError('data-unwritable', { path: dirname(path) });
  if (!isCorruptionError(error)) return error;
  writeFileSync(getSuspectMarkerPath(path), '');
  return new AppError('database-damaged', { path });
}

/** Calls `openConnection`. If the database at `path` is corrupt, first moves it to `quarantineDirectory`. */
export function openWithRecovery<Result>(path: string, openConnection: () => Result) {
  const initialStats = statSync(path, { throwIfNoEntry: false, bigint: true });
  try {
    // SQLite would treat a zero-length file as a new database, and delete its WAL.
    const isTruncated = getFileSize(`${path}-wal`) > 0 && getFileSize(path) === 0;
    if (!initialStats || !(isTruncated || failsIntegrityCheck(path))) return { connection: openConnection() };
  } catch (error) {
    if (!isCorruptionError(error)) throw error;
  }
  // Another starting process may have quarantined the file already.
  const isSameFile = statSync(path, { throwIfNoEntry: false, bigint: true })?.ino === initialStats?.ino;
  const quarantineDirectory = isSameFile ? quarantineDatabase(path) : undefined;
  return { connection: openConnection(), quarantineDirectory };
}

/** Returns the latest quarantine directory once, and undefined afterwards. */
export function takeQuarantineNotice(path: string): string | undefined {
  if (!existsSync(getNoticePath(path))) return undefined;
  const directory = readFileSync(getNoticePath(path), 'utf8');
  rmSync(getNoticePath(path));
  return directory;
}

function getFileSize(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

/** Deferred while another process has the database open, since it would keep writing to the moved file. */
function failsIntegrityCheck(path: string): boolean {
  if (!existsSync(getSuspectMarkerPath(path))) return false;
  const db = new Sqlite(path, { timeout: 0 });
  try {
    db.pragma('locking_mode = EXCLUSIVE');
    if (db.pragma('integrity_check(1)', { simple: true }) !== 'ok') return true;
    rmSync(getSuspectMarkerPath(path), { force: true });
    return false;
  } catch (error) {
    if (isBusyError(error)) return false;
    throw error;
  } finally {
    db.close();
  }
}

function quarantineDatabase(path: string): string {
  const day = new Date().toISOString().slice(0, 10);
  const directory = mkdtempSync(join(dirname(path), `damaged-${day}-`));
  // The WAL is moved first, so that a crash cannot leave it beside a new database.
  for (const file of [`${path}-wal`, `${path}-shm`, path])
    if (existsSync(file)) renameSync(file, join(directory, basename(file)));
  rmSync(getSuspectMarkerPath(path), { force: true });
  writeFileSync(getNoticePath(path), directory);
  return directory;
}
