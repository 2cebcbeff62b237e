import { dirname, sep } from 'node:path';
import type { Database } from 'better-sqlite3';

/** Returns an SQL expression for the key of the skill at the real path `directory`, which is NULL if it has none. */
export const buildKeyLookup = (directory: string): string =>
  `(SELECT key FROM skills WHERE skills.directory = ${directory} AND removal_id IS NULL)`;

/** Returns an SQL condition: whether the real path `path` is `ancestor` or below it. */
export const buildWithinCondition = (path: string, ancestor: string): string =>
  `instr(${path} || '${sep}', ${ancestor} || '${sep}') = 1`;

/**
 * Maps real paths to skill keys. A skill gets its key when the first row is attached to it, so a scan writes nothing.
 * A directory that is deleted externally keeps its key, because a git checkout may restore it.
 */
export function prepareSkillKeys(db: Database) {
  const selectKey = db.prepare<[string], number | null>(`SELECT ${buildKeyLookup('?')}`).pluck();
  // The no-op update returns the key that another process has just inserted.
  const insert = db
    .prepare<[string], number>(
      'INSERT INTO skills (directory) VALUES (?) ON CONFLICT DO UPDATE SET directory = directory RETURNING key',
    )
    .pluck();

  const findKey = (directory: string): number | undefined => selectKey.get(directory) ?? undefined;

  return {
    findKey,
    ensureKey: (directory: string): number => findKey(directory) ?? Number(insert.get(directory)),

    /** Splits `path` into the innermost skill that has a key and contains it, and the rest of the path. */
    splitPath: (path: string): { skillKey: number | null; pathSuffix: string } => {
      for (let directory = path; directory !== dirname(directory); directory = dirname(directory)) {
        const skillKey = findKey(directory);
        if (skillKey !== undefined) return { skillKey, pathSuffix: path.slice(directory.length) };
      }
      return { skillKey: null, pathSuffix: path };
    },
  };
}
