/** Adds `size` bytes, which may be negative, to the running total of one skill in one tier. */
const addUsage = (row: string, tier: string, size: string) => `
    INSERT INTO skill_usage VALUES (${row}.skill_key, ${tier}, ${size})
    ON CONFLICT DO UPDATE SET size = size + excluded.size;`;
const addContentUsage = (row: string, sign: string) =>
  addUsage(row, `${row}.tier`, `${sign}coalesce(${row}.size, 0)`);
/** A row of `version_files` and its index entry take about 120 bytes. */
const addVersionUsage = (row: string, sign: string) =>
  addUsage(row, `iif(${row}.reason = 'import', 0, 2)`, `${sign}${row}.file_count * 120`);

/** Replaces the real path in `column` with the key of the skill at that path. */
const replacePathWithKey = (table: string, column: string) => `
  ALTER TABLE ${table} ADD COLUMN skill_key INTEGER REFERENCES skills (key);
  UPDATE ${table} SET skill_key = (
    SELECT key FROM skills WHERE skills.directory = ${table}.${column} AND removal_id IS NULL);
  ALTER TABLE ${table} DROP COLUMN ${column};`;

/** The real path that `relativePath`, which has `/` separators, denotes in the joined workspace. */
const resolveInWorkspace = (relativePath: string) => String.raw`CASE
    WHEN ${relativePath} = '' THEN path
    WHEN path GLOB '/*' THEN rtrim(path, '/') || '/' || ${relativePath}
    ELSE rtrim(path, '\') || '\' || replace(${relativePath}, '/', '\') END`;

export const skillKeysSql = String.raw`
  CREATE TABLE skills (
    key        INTEGER PRIMARY KEY AUTOINCREMENT,
    directory  TEXT NOT NULL, -- the real path, or the last one of a removed skill
    removal_id TEXT -- NULL unless the skill was removed or another took its path
  ) STRICT;
  CREATE UNIQUE INDEX skills_by_directory ON skills (directory) WHERE removal_id IS NULL;

  CREATE TABLE committed_journals (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

  CREATE TEMP TABLE directory_switches AS
  SELECT workspace_id, kind, is_on, iif(
    switches.id GLOB 'folder:[/\]*' OR switches.id GLOB 'folder:?:\*',
    substr(switches.id, 8),
    ${resolveInWorkspace('substr(switches.id, 8)')}) AS directory
  FROM switches JOIN workspaces ON workspaces.id = workspace_id WHERE switches.id GLOB 'folder:*';

  INSERT INTO skills (directory)
  SELECT folder FROM versions
  UNION SELECT directory FROM content_usage
  UNION SELECT folder FROM eval_results
  UNION SELECT directory FROM directory_switches
  UNION SELECT entry FROM kept_copies WHERE link IS NULL AND reason <> 'overwritten';

  CREATE TABLE skill_switches (
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
    kind         TEXT NOT NULL CHECK (kind IN ('skill', 'pin')),
    skill_key    INTEGER NOT NULL REFERENCES skills (key),
    is_on        INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, kind, skill_key)
  ) STRICT, WITHOUT ROWID;
  INSERT OR REPLACE INTO skill_switches
  SELECT workspace_id, kind, key, is_on FROM directory_switches JOIN skills USING (directory)
  WHERE removal_id IS NULL;
  DROP TABLE directory_switches;
  DELETE FROM switches WHERE id GLOB 'folder:*';
  ALTER TABLE switches ADD COLUMN skill_key INTEGER REFERENCES skills (key);

  ALTER TABLE skill_uses ADD COLUMN skill_key INTEGER REFERENCES skills (key);
  ALTER TABLE skill_uses ADD COLUMN id_suffix TEXT;
  DROP INDEX skill_uses_by_skill;
  CREATE INDEX skill_uses_without_key ON skill_uses (skill_id) WHERE skill_key IS NULL;

  ALTER TABLE kept_copies ADD COLUMN skill_key INTEGER REFERENCES skills (key);
  ALTER TABLE kept_copies ADD COLUMN path_suffix TEXT;
  UPDATE kept_copies SET skill_key = (SELECT key FROM skills WHERE directory = entry AND removal_id IS NULL)
  WHERE link IS NULL AND reason <> 'overwritten';

  ALTER TABLE drafts RENAME TO old_drafts;
  CREATE TABLE drafts (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    skill_key   INTEGER REFERENCES skills (key), -- NULL while no skill that contains the file has a key
    path_suffix TEXT NOT NULL, -- appended to the skill's directory, it gives the real path
    removal_id  TEXT, -- NULL unless the file was removed or another took its path
    updated_at  INTEGER NOT NULL,
    base_digest TEXT,
    text        TEXT NOT NULL,
    base_text   TEXT NOT NULL
  ) STRICT;
  INSERT INTO drafts (skill_key, path_suffix, updated_at, base_digest, text, base_text)
  SELECT key, substr(path, coalesce(length(directory), 0) + 1), updated_at, base_digest, text, base_text
  FROM old_drafts LEFT JOIN skills ON key = (
    SELECT key FROM skills WHERE substr(path, 1, length(directory) + 1) IN (directory || '/', directory || '\')
    ORDER BY length(directory) DESC LIMIT 1)
  ORDER BY old_drafts.rowid;
  DROP TABLE old_drafts;

  DROP INDEX eval_results_by_folder;${replacePathWithKey('eval_results', 'folder')}
  CREATE INDEX eval_results_by_skill ON eval_results (skill_key, kind, id);

  DROP TRIGGER version_inserted;
  DROP TRIGGER version_moved;
  DROP TRIGGER version_deleted;
  DROP TRIGGER content_usage_inserted;
  DROP TRIGGER content_usage_updated;
  DROP TRIGGER content_usage_deleted;
  DROP INDEX versions_by_folder;${replacePathWithKey('versions', 'folder')}
  CREATE INDEX versions_by_skill ON versions (skill_key);
  DROP INDEX content_usage_by_directory;${replacePathWithKey('content_usage', 'directory')}
  CREATE INDEX content_usage_by_skill ON content_usage (skill_key, tier, size);

  ALTER TABLE skill_usage RENAME TO old_skill_usage;
  CREATE TABLE skill_usage (
    skill_key INTEGER NOT NULL REFERENCES skills (key) ON DELETE CASCADE,
    tier      INTEGER NOT NULL,
    size      INTEGER NOT NULL,
    PRIMARY KEY (skill_key, tier)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO skill_usage
  SELECT key, tier, size FROM old_skill_usage JOIN skills USING (directory) WHERE removal_id IS NULL;
  DROP TABLE old_skill_usage;

  CREATE TRIGGER skill_usage_inserted AFTER INSERT ON skill_usage BEGIN
    UPDATE tier_usage SET size = size + new.size WHERE tier = new.tier;
  END;
  CREATE TRIGGER skill_usage_updated AFTER UPDATE ON skill_usage BEGIN
    UPDATE tier_usage SET size = size + new.size - old.size WHERE tier = new.tier;
  END;

  CREATE TRIGGER content_usage_inserted AFTER INSERT ON content_usage BEGIN${addContentUsage('new', '')}
  END;
  CREATE TRIGGER content_usage_updated AFTER UPDATE ON content_usage BEGIN${addContentUsage('old', '-')}${addContentUsage('new', '')}
  END;
  CREATE TRIGGER content_usage_deleted AFTER DELETE ON content_usage BEGIN${addContentUsage('old', '-')}
  END;

  CREATE TRIGGER version_inserted AFTER INSERT ON versions BEGIN${addVersionUsage('new', '')}
  END;
  CREATE TRIGGER version_merged AFTER UPDATE OF skill_key ON versions BEGIN${addVersionUsage('old', '-')}${addVersionUsage('new', '')}
  END;
  CREATE TRIGGER version_deleted AFTER DELETE ON versions BEGIN${addVersionUsage('old', '-')}
  END;
`;
