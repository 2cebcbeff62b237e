import type { Database } from 'better-sqlite3';
import { prepareDraftMoves } from './file-drafts.ts';
import { makeDurable } from './query-helpers.ts';
import { buildWithinCondition, prepareSkillKeys } from './skill-keys.ts';

/** An id of a skill. A null `workspaceId` denotes a `user/` id, which is the same in every workspace. */
export interface SkillAlias {
  workspaceId: number | null;
  id: string;
}

export interface SkillRow {
  key: number;
  directory: string;
  /** Null unless the skill was removed or replaced. */
  removalId: string | null;
}

const SELECT_SKILLS = 'SELECT key, directory, removal_id AS removalId FROM skills';
const IN_ALIAS_WORKSPACE = '(@workspaceId IS NULL OR workspace_id = @workspaceId)';
const TABLES_WITH_KEY = [
  'versions',
  'content_usage',
  'eval_results',
  'drafts',
  'kept_copies',
  'skill_uses',
  'switches',
  'skill_switches',
];

/** Maintains the real path of each skill. Every other row refers to a skill by key, and follows it. */
export function createSkillQueries(db: Database) {
  const { findKey, ensureKey } = prepareSkillKeys(db);
  const drafts = prepareDraftMoves(db);
  // Only mutations run these statements, so they are not prepared at start-up.
  const runStatement = (sql: string, params: object = {}) => db.prepare(sql).run(params);
  const selectSkills = (condition: string, params: object) =>
    db.prepare<object, SkillRow>(`${SELECT_SKILLS} WHERE ${condition}`).all(params);
  const WITHIN_PATH = buildWithinCondition('directory', '@path');

  /** Attaches the rows of `sourceKey` to `targetKey`. Where both have a setting, the source's applies. */
  function mergeSkill(sourceKey: number, targetKey: number): void {
    for (const table of TABLES_WITH_KEY)
      runStatement(`UPDATE OR REPLACE ${table} SET skill_key = @targetKey WHERE skill_key = @sourceKey`, {
        sourceKey,
        targetKey,
      });
    runStatement('DELETE FROM skills WHERE key = @sourceKey', { sourceKey });
  }

  /** Another skill has a key at `directory` if it was used there before this database recorded the move. */
  function assignDirectory(key: number, directory: string): void {
    const existingKey = findKey(directory);
    if (existingKey !== undefined && existingKey !== key) mergeSkill(existingKey, key);
    runStatement('UPDATE skills SET directory = @directory, removal_id = NULL WHERE key = @key', {
      key,
      directory,
    });
  }

  function move(from: string, to: string): void {
    for (const { key, directory } of selectSkills(`removal_id IS NULL AND ${WITHIN_PATH}`, { path: from }))
      assignDirectory(key, to + directory.slice(from.length));
    drafts.move(from, to);
  }

  const commitJournal = db.transaction((id: string, applyChanges: () => void): void => {
    runStatement('INSERT INTO committed_journals VALUES (@id)', { id });
    applyChanges();
  });

  return {
    findKey,
    ensureKey,
    get: (key: number): SkillRow | undefined => selectSkills('key = @key', { key })[0],

    /** Moves the skills and drafts at or below the real path `from`. */
    move: db.transaction(move),

    /** Like `move`, for a workspace that was moved: it includes the removed skills and their backups. */
    relocate: db.transaction((from: string, to: string): void => {
      const params = { path: from, to };
      runStatement(
        `UPDATE skills SET directory = @to || substr(directory, length(@path) + 1)
         WHERE removal_id IS NOT NULL AND ${WITHIN_PATH}`,
        params,
      );
      runStatement(
        `UPDATE kept_copies SET entry = @to || substr(entry, length(@path) + 1) WHERE ${buildWithinCondition('entry', '@path')}`,
        params,
      );
      move(from, to);
    }),

    /** Detaches the skills and drafts at or below `path` from it, so that a new entry there has no records. */
    detach(path: string, removalId: string): void {
      drafts.detach(path, removalId);
      runStatement(`UPDATE skills SET removal_id = @removalId WHERE removal_id IS NULL AND ${WITHIN_PATH}`, {
        path,
        removalId,
      });
    },

    /** Undoes `detach`. */
    reattach(removalId: string): void {
      for (const { key, directory } of selectSkills('removal_id = @removalId', { removalId }))
        assignDirectory(key, directory);
      drafts.reattach(removalId);
    },

    /**
     * Attaches the rows that are stored under `alias` to the skill at `directory`. Call it before the id stops
     * denoting that skill: a chat records a load by id, and so did older databases for enablement.
     */
    claimAlias(directory: string, alias: SkillAlias): void {
      // `0` is the character after `/`.
      const useCondition = `skill_key IS NULL AND ${IN_ALIAS_WORKSPACE} AND skill_id >= @id AND skill_id < @id || '0'
        AND (skill_id = @id OR skill_id >= @id || '/')`;
      const switchCondition = `kind <> 'root' AND id = @id AND ${IN_ALIAS_WORKSPACE}
        AND NOT EXISTS (SELECT 1 FROM skills WHERE key = skill_key AND removal_id IS NOT NULL)`;
      const hasRows = db
        .prepare(
          `SELECT 1 FROM skill_uses WHERE ${useCondition} UNION ALL SELECT 1 FROM switches WHERE ${switchCondition}`,
        )
        .get(alias);
      if (!hasRows) return;
      const params = { ...alias, key: ensureKey(directory) };
      runStatement(
        `UPDATE skill_uses SET skill_key = @key, id_suffix = substr(skill_id, length(@id) + 1) WHERE ${useCondition}`,
        params,
      );
      runStatement(
        `INSERT OR IGNORE INTO skill_switches SELECT workspace_id, kind, @key, is_on FROM switches WHERE ${switchCondition}`,
        params,
      );
      runStatement(`DELETE FROM switches WHERE ${switchCondition}`, alias);
    },

    /** Runs `applyChanges` in one durable transaction, which also marks the journal `id` as committed. */
    commitJournal: makeDurable(db, (id: string, applyChanges: () => void): void =>
      commitJournal.immediate(id, applyChanges),
    ),
    isJournalCommitted: (id: string): boolean =>
      db.prepare('SELECT 1 FROM committed_journals WHERE id = ?').get(id) !== undefined,
    removeCommitMarker: (id: string): void =>
      void runStatement('DELETE FROM committed_journals WHERE id = @id', { id }),
  };
}
