/** Adds `size` bytes, which may be negative, to the running total of one skill in one tier. */
const addUsage = (directory: string, tier: string, size: string) => `
    INSERT INTO skill_usage VALUES (${directory}, ${tier}, ${size})
    ON CONFLICT DO UPDATE SET size = size + excluded.size;`;
const addContentUsage = (row: string, sign: string) =>
  addUsage(`${row}.directory`, `${row}.tier`, `${sign}coalesce(${row}.size, 0)`);
/** A row of `version_files` and its index entry take about 120 bytes. */
const addVersionUsage = (row: string, sign: string) =>
  addUsage(`${row}.folder`, `iif(${row}.reason = 'import', 0, 2)`, `${sign}${row}.file_count * 120`);

export const historyUsageSql = `
  ALTER TABLE versions ADD COLUMN empty_directories TEXT NOT NULL DEFAULT '[]';

  CREATE TABLE content_usage (
    content_id INTEGER PRIMARY KEY REFERENCES contents (id) ON DELETE CASCADE,
    directory  TEXT NOT NULL, -- of the skill that first stored the content
    tier       INTEGER NOT NULL, -- 0 imported, 1 bulk, 2 authored
    size       INTEGER -- NULL while the content's bytes are evicted
  ) STRICT;
  CREATE INDEX content_usage_by_directory ON content_usage (directory, tier, size);

  CREATE TABLE skill_usage (
    directory TEXT NOT NULL,
    tier      INTEGER NOT NULL,
    size      INTEGER NOT NULL,
    PRIMARY KEY (directory, tier)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE tier_usage (
    tier INTEGER PRIMARY KEY,
    size INTEGER NOT NULL
  ) STRICT;
  INSERT INTO tier_usage VALUES (0, 0), (1, 0), (2, 0);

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
  CREATE TRIGGER version_moved AFTER UPDATE OF folder ON versions BEGIN${addVersionUsage('old', '-')}${addVersionUsage('new', '')}
  END;
  CREATE TRIGGER version_deleted AFTER DELETE ON versions BEGIN${addVersionUsage('old', '-')}
  END;

  INSERT INTO skill_usage
  SELECT folder, iif(reason = 'import', 0, 2), sum(file_count) * 120 FROM versions GROUP BY 1, 2;

  INSERT INTO content_usage
  SELECT contents.id, folder, CASE
    WHEN reason = 'import' THEN 0
    WHEN path <> 'SKILL.md' AND sum(size) OVER (PARTITION BY version_id) > 2097152 THEN 1
    ELSE 2
  END, size
  FROM (SELECT content_id, min(version_id) AS version_id, path FROM version_files GROUP BY content_id)
  JOIN contents ON contents.id = content_id
  JOIN versions ON versions.id = version_id;
`;
