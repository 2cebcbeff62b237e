/** Adds the enablement kind `pin`. The table is recreated, because SQLite can't alter a CHECK constraint. */
export const pinsSql = `
  ALTER TABLE switches RENAME TO old_switches;

  CREATE TABLE switches (
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
    kind         TEXT NOT NULL CHECK (kind IN ('root', 'skill', 'pin')),
    id           TEXT NOT NULL,
    is_on        INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, kind, id)
  ) STRICT, WITHOUT ROWID;

  INSERT INTO switches SELECT * FROM old_switches;
  DROP TABLE old_switches;
`;
