export const initialSchemaSql = `
  CREATE TABLE settings (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
  ) STRICT;

  CREATE TABLE workspaces (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    path      TEXT NOT NULL UNIQUE,
    opened_at INTEGER -- NULL when forgotten, or known from the command line only
  ) STRICT;

  CREATE TABLE switches (
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
    kind         TEXT NOT NULL CHECK (kind IN ('root', 'skill')),
    id           TEXT NOT NULL,
    is_on        INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, kind, id)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE providers (
    id            TEXT PRIMARY KEY,
    kind          TEXT NOT NULL,
    name          TEXT NOT NULL,
    base_url      TEXT NOT NULL,
    models        TEXT NOT NULL,
    encrypted_key BLOB
  ) STRICT;

  CREATE TABLE chats (
    id           TEXT PRIMARY KEY,
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id),
    title        TEXT NOT NULL,
    updated_at   INTEGER NOT NULL,
    deleted_at   INTEGER
  ) STRICT;
  CREATE INDEX chats_by_workspace ON chats (workspace_id, updated_at);

  CREATE TABLE chat_events (
    chat_id TEXT NOT NULL REFERENCES chats (id) ON DELETE CASCADE,
    seq     INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    event   TEXT NOT NULL,
    PRIMARY KEY (chat_id, seq)
  ) STRICT;
`;
