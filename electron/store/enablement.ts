import type { Database } from 'better-sqlite3';
import { prepareSkillKeys } from './skill-keys.ts';

export type EnablementKind = 'root' | 'skill' | 'pin';

/** The explicitly stored values, by id and by a skill's real directory. An absent entry has its default. */
export type EnablementOverrides = Record<EnablementKind, Map<string, boolean>>;

/**
 * A skill's value is stored under its key, in `skill_switches`. It is also stored under its ids, in `switches`, as a
 * fallback for when an id resolves to another directory: an installer retargets a link, or the app is installed at
 * another path.
 */
export function createEnablementQueries(db: Database) {
  const { ensureKey } = prepareSkillKeys(db);
  const select = db.prepare<{ workspaceId: number }, { kind: EnablementKind; id: string; is_on: number }>(`
    SELECT kind, id, is_on FROM switches LEFT JOIN skills ON key = skill_key
    WHERE workspace_id = @workspaceId AND removal_id IS NULL
    UNION ALL
    SELECT kind, directory, is_on FROM skill_switches JOIN skills ON key = skill_key
    WHERE workspace_id = @workspaceId AND removal_id IS NULL`);
  const upsertById = db.prepare<[number, EnablementKind, string, number, number | null]>(
    'INSERT OR REPLACE INTO switches VALUES (?, ?, ?, ?, ?)',
  );
  const upsertByKey = db.prepare<[number, EnablementKind, number, number]>(
    'INSERT OR REPLACE INTO skill_switches VALUES (?, ?, ?, ?)',
  );
  const deleteByRoot = db.prepare<[string]>("DELETE FROM switches WHERE instr(id || '/', ? || '/') = 1");

  type SkillTarget = { id: string; directory: string };
  const setForSkills = db.transaction(
    (workspaceId: number, kind: 'skill' | 'pin', skills: SkillTarget[], isEnabled: boolean) => {
      for (const { id, directory } of skills) {
        const key = ensureKey(directory);
        upsertByKey.run(workspaceId, kind, key, Number(isEnabled));
        upsertById.run(workspaceId, kind, id, Number(isEnabled), key);
      }
    },
  );

  return {
    get(workspaceId: number): EnablementOverrides {
      const overrides: EnablementOverrides = { root: new Map(), skill: new Map(), pin: new Map() };
      for (const row of select.all({ workspaceId })) overrides[row.kind].set(row.id, row.is_on === 1);
      return overrides;
    },

    /** Stores the value by id only, which is all that a root has. */
    set: db.transaction((workspaceId: number, kind: EnablementKind, ids: string[], isEnabled: boolean) => {
      for (const id of ids) upsertById.run(workspaceId, kind, id, Number(isEnabled), null);
    }),

    setForSkills: (...args: Parameters<typeof setForSkills>): void => setForSkills.immediate(...args),

    /** Resets a root and its skills to their defaults, in every workspace. */
    clearRoot: (rootId: string): void => void deleteByRoot.run(rootId),
  };
}
