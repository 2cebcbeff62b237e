export const deltasSql = `
  CREATE TABLE chat_event_deltas (
    id      INTEGER PRIMARY KEY,
    chat_id TEXT NOT NULL REFERENCES chats (id) ON DELETE CASCADE, -- an index would double the pages of each append
    delta   TEXT NOT NULL -- JSON: continues a block in chat_events until its run ends
  ) STRICT;

  ALTER TABLE chats ADD COLUMN deletion_order INTEGER;

  CREATE TABLE chunks (
    id     INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    bytes  BLOB NOT NULL
  ) STRICT;

  CREATE TABLE blobs (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    content_id INTEGER UNIQUE REFERENCES contents (id) ON DELETE CASCADE -- NULL unless a version's file owns it
  ) STRICT;

  CREATE TABLE blob_chunks (
    blob_id      INTEGER NOT NULL REFERENCES blobs (id) ON DELETE CASCADE,
    position     INTEGER NOT NULL,
    chunk_id     INTEGER NOT NULL REFERENCES chunks (id),
    charged_size INTEGER NOT NULL, -- the chunk's size in the one reference that counts in content_usage, else 0
    PRIMARY KEY (blob_id, position)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX blob_chunks_by_chunk ON blob_chunks (chunk_id);

  CREATE TRIGGER blob_chunk_deleted AFTER DELETE ON blob_chunks BEGIN
    UPDATE blob_chunks SET charged_size = old.charged_size
    WHERE old.charged_size > 0 AND (blob_id, position) = (
      SELECT blob_id, position FROM blob_chunks CROSS JOIN blobs ON id = blob_id
      WHERE chunk_id = old.chunk_id AND content_id NOT NULL ORDER BY blob_id LIMIT 1);
    DELETE FROM chunks
    WHERE id = old.chunk_id AND NOT EXISTS (SELECT 1 FROM blob_chunks WHERE chunk_id = old.chunk_id);
  END;
  CREATE TRIGGER blob_chunk_charged AFTER UPDATE OF charged_size ON blob_chunks BEGIN
    UPDATE content_usage SET size = size + new.charged_size - old.charged_size
    WHERE content_id = (SELECT content_id FROM blobs WHERE id = new.blob_id);
  END;

  ALTER TABLE file_changes ADD COLUMN before_blob_id INTEGER; -- replaces "before" for a large file
  CREATE TRIGGER file_change_deleted AFTER DELETE ON file_changes BEGIN
    DELETE FROM blobs WHERE id = old.before_blob_id;
  END;
`;
