export const agentSql = `
  ALTER TABLE chats ADD COLUMN mode TEXT NOT NULL DEFAULT 'ask';
  ALTER TABLE workspaces ADD COLUMN use_instructions INTEGER NOT NULL DEFAULT 1;

  CREATE TABLE rules (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
    rule         TEXT NOT NULL,
    UNIQUE (workspace_id, rule)
  ) STRICT;

  CREATE TABLE file_changes (
    chat_id      TEXT NOT NULL REFERENCES chats (id) ON DELETE CASCADE,
    turn         INTEGER NOT NULL, -- the seq of the person's message
    path         TEXT NOT NULL,
    before       BLOB, -- NULL for a file that the turn created
    digest_after TEXT NOT NULL,
    PRIMARY KEY (chat_id, turn, path)
  ) STRICT;
`;
