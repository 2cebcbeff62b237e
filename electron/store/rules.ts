import type { Database } from 'better-sqlite3';
import type { ChatRule, PermissionRule, StoredRule } from '../../shared/domain/approvals.ts';

interface RuleRow {
  id: number;
  rule: string;
}

const parseRule = ({ id, rule }: RuleRow): StoredRule => ({ ...(JSON.parse(rule) as PermissionRule), id });

/** Prepares the queries that are common to both rule tables. `ownerColumn` identifies a workspace or a chat. */
function prepareRuleTable<OwnerId>(db: Database, table: string, ownerColumn: string) {
  const select = db.prepare<[OwnerId], RuleRow>(
    `SELECT id, rule FROM ${table} WHERE ${ownerColumn} = ? ORDER BY id`,
  );
  const insert = db.prepare<[OwnerId, string]>(`INSERT INTO ${table} (${ownerColumn}, rule) VALUES (?, ?)`);
  const deleteEquivalent = db.prepare<[OwnerId, string]>(`
    DELETE FROM ${table}
    WHERE ${ownerColumn} = ? AND json_remove(rule, '$.skill.digest') = json_remove(?, '$.skill.digest')`);

  return {
    /** Oldest first. */
    list: (ownerId: OwnerId): StoredRule[] => select.all(ownerId).map(parseRule),

    /** Each replaces the same rule for another version of its skill. */
    add: db.transaction((ownerId: OwnerId, rules: PermissionRule[]) => {
      for (const rule of rules) {
        deleteEquivalent.run(ownerId, JSON.stringify(rule));
        insert.run(ownerId, JSON.stringify(rule));
      }
    }),
  };
}

/** The rules that apply in every chat of a workspace. */
export function createRuleQueries(db: Database) {
  const deleteById = db.prepare<[number, number]>('DELETE FROM rules WHERE workspace_id = ? AND id = ?');
  return {
    ...prepareRuleTable<number>(db, 'rules', 'workspace_id'),
    remove: (workspaceId: number, id: number): void => void deleteById.run(workspaceId, id),
  };
}

/** The rules that apply in one chat, and are erased with it. */
export function createChatRuleQueries(db: Database) {
  const selectByWorkspace = db.prepare<[number], RuleRow & { chatTitle: string }>(`
    SELECT chat_rules.id, rule, title AS chatTitle FROM chat_rules JOIN chats ON chats.id = chat_id
    WHERE workspace_id = ? AND deleted_at IS NULL ORDER BY updated_at DESC, chat_id, chat_rules.id`);
  const deleteById = db.prepare<[number]>('DELETE FROM chat_rules WHERE id = ?');
  return {
    ...prepareRuleTable<string>(db, 'chat_rules', 'chat_id'),
    /** The most recently active chat's first. Omits those of deleted chats. */
    listByWorkspace: (workspaceId: number): ChatRule[] =>
      selectByWorkspace.all(workspaceId).map((row) => ({ ...parseRule(row), chatTitle: row.chatTitle })),
    remove: (id: number): void => void deleteById.run(id),
  };
}
