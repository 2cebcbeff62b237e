export const authoringSql = `
  CREATE TABLE contents (
    id     INTEGER PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    size   INTEGER NOT NULL,
    bytes  BLOB NOT NULL
  ) STRICT;
  CREATE INDEX contents_by_size ON contents (size);

  CREATE TABLE versions (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    folder     TEXT NOT NULL, -- the real path of a top-level skill
    digest     TEXT NOT NULL,
    reason     TEXT NOT NULL,
    at         INTEGER NOT NULL,
    file_count INTEGER NOT NULL,
    left_out   TEXT NOT NULL, -- JSON: paths that were there and are not in the version
    changes    TEXT NOT NULL -- JSON: how it differs from the version before
  ) STRICT;
  CREATE INDEX versions_by_folder ON versions (folder);

  CREATE TABLE version_files (
    version_id INTEGER NOT NULL REFERENCES versions (id) ON DELETE CASCADE,
    path       TEXT NOT NULL,
    mode       INTEGER NOT NULL,
    content_id INTEGER NOT NULL REFERENCES contents (id),
    PRIMARY KEY (version_id, path)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX version_files_by_content ON version_files (content_id);

  CREATE TABLE kept_copies (
    id     TEXT PRIMARY KEY,
    entry  TEXT NOT NULL, -- the path that it had in its root
    reason TEXT NOT NULL,
    link   TEXT, -- where it led, if it was only a link
    size   INTEGER NOT NULL,
    at     INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE drafts (
    path        TEXT PRIMARY KEY, -- real
    text        TEXT NOT NULL,
    base_text   TEXT NOT NULL,
    base_digest TEXT,
    updated_at  INTEGER NOT NULL
  ) STRICT;
`;
