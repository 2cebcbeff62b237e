import type { Database } from 'better-sqlite3';
import type { ForgottenWorkspace } from '../../shared/ipc/settings.ts';

/** Whether each workspace's AGENTS.md is enabled. */
export function createInstructionQueries(db: Database) {
  const select = db.prepare<[number], number>('SELECT use_instructions FROM workspaces WHERE id = ?').pluck();
  const update = db.prepare<[number, number]>('UPDATE workspaces SET use_instructions = ? WHERE id = ?');

  return {
    isEnabled: (workspaceId: number): boolean => select.get(workspaceId) === 1,
    setEnabled: (workspaceId: number, isEnabled: boolean): void =>
      void update.run(Number(isEnabled), workspaceId),
  };
}

export interface WorkspaceRow {
  id: number;
  path: string;
}

export function createWorkspaceQueries(db: Database) {
  const selectOpened = db.prepare<[], WorkspaceRow>(
    'SELECT id, path FROM workspaces WHERE opened_at IS NOT NULL ORDER BY opened_at DESC, id DESC',
  );
  const selectAll = db.prepare<[], WorkspaceRow>('SELECT id, path FROM workspaces');
  const selectForgotten = db.prepare<[], ForgottenWorkspace>(`
    SELECT workspaces.id, path, count(*) AS chatCount FROM workspaces JOIN chats ON workspace_id = workspaces.id
    WHERE opened_at IS NULL AND deleted_at IS NULL GROUP BY workspaces.id ORDER BY path`);
  const selectById = db.prepare<[number], WorkspaceRow>('SELECT id, path FROM workspaces WHERE id = ?');
  const selectByPath = db.prepare<[string], WorkspaceRow>('SELECT id, path FROM workspaces WHERE path = ?');
  const insert = db.prepare<[string]>('INSERT INTO workspaces (path) VALUES (?)');
  // Greater than every other `opened_at`, even if the clock went backwards.
  const setOpenedAt = db.prepare<[number, number]>(
    'UPDATE workspaces SET opened_at = max(?, (SELECT ifnull(max(opened_at), 0) + 1 FROM workspaces)) WHERE id = ?',
  );
  const clearOpenedAt = db.prepare<[number]>('UPDATE workspaces SET opened_at = NULL WHERE id = ?');

  const add = db.transaction(
    (path: string): WorkspaceRow =>
      selectByPath.get(path) ?? { id: Number(insert.run(path).lastInsertRowid), path },
  );

  const move = db.transaction((id: number, path: string) => {
    // If `path` was already opened as a workspace, its data is merged into this one.
    const duplicateWorkspace = selectByPath.get(path);
    if (duplicateWorkspace && duplicateWorkspace.id !== id) {
      for (const table of ['chats', 'switches', 'skill_switches', 'skill_uses', 'rules']) {
        db.prepare(`UPDATE OR REPLACE ${table} SET workspace_id = ? WHERE workspace_id = ?`).run(
          id,
          duplicateWorkspace.id,
        );
      }
      db.prepare('DELETE FROM workspaces WHERE id = ?').run(duplicateWorkspace.id);
    }
    db.prepare('UPDATE workspaces SET path = ? WHERE id = ?').run(path, id);
  });

  return {
    listAll: (): WorkspaceRow[] => selectAll.all(),
    listOpened: (): WorkspaceRow[] => selectOpened.all(),
    /** The unlisted workspaces that still have chats. */
    listForgotten: (): ForgottenWorkspace[] => selectForgotten.all(),
    get: (id: number): WorkspaceRow | undefined => selectById.get(id),
    /** Finds or inserts the row for `path`, without listing it in the window. */
    findOrCreate: (path: string): WorkspaceRow => selectByPath.get(path) ?? add.immediate(path),
    markOpened: (id: number): void => void setOpenedAt.run(Date.now(), id),
    unlist: (id: number): void => void clearOpenedAt.run(id),
    move: (id: number, path: string): void => move.immediate(id, path),
  };
}
