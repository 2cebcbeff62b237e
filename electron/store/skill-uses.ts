import type { Database } from 'better-sqlite3';

/** The skill or file that a chat loaded. */
export interface SkillUseTarget {
  /** The id at the time of the load. */
  id: string;
  /** The skill's current real path. Null until a mutation attaches the row to the skill's key. */
  directory: string | null;
  /** The part of `id` after the top-level skill's id. Null if `directory` is. */
  idSuffix: string | null;
  isRemoved: 0 | 1;
}

/** The total tokens of the loads of one skill or file in one chat. */
export interface SkillUsageRow extends SkillUseTarget {
  chatId: string;
  tokens: number;
}

const TARGET_COLUMNS =
  'skill_id AS id, directory, id_suffix AS idSuffix, removal_id IS NOT NULL AS isRemoved';
const USES_WITH_SKILLS = 'skill_uses LEFT JOIN skills ON key = skill_key';

/** Rows are inserted with a chat's events, and deleted with the chat. */
export function createSkillUseQueries(db: Database) {
  const selectByChat = db.prepare<[string], SkillUseTarget & { seq: number }>(
    `SELECT seq, ${TARGET_COLUMNS} FROM ${USES_WITH_SKILLS} WHERE chat_id = ?`,
  );
  // Only a key, a user id or a built-in id denotes the same skill in every workspace.
  const selectVisible = db.prepare<[number], SkillUsageRow>(`
    SELECT ${TARGET_COLUMNS}, chat_id AS chatId, sum(tokens) AS tokens FROM ${USES_WITH_SKILLS}
    WHERE workspace_id = ? OR skill_key IS NOT NULL OR skill_id GLOB 'user/*' OR skill_id GLOB 'builtin/*'
    GROUP BY skill_id, skill_key, chat_id`);

  return {
    /** Maps the `seq` of each of a chat's results to the skill or file that it loaded. */
    getTargetsBySequence: (chatId: string): Map<number, SkillUseTarget> =>
      new Map(selectByChat.all(chatId).map((row) => [row.seq, row])),
    listForWorkspace: (workspaceId: number): SkillUsageRow[] => selectVisible.all(workspaceId),
  };
}
