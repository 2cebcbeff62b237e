import type { Database } from 'better-sqlite3';
import type { Version } from '../../shared/domain/history.ts';
import { prepareContents } from './contents.ts';
import { makeDurable } from './query-helpers.ts';
import { prepareSkillKeys, buildKeyLookup } from './skill-keys.ts';
import { BULK_BYTES, prepareEviction, TIER } from './version-eviction.ts';

export interface VersionFile {
  path: string;
  mode: number;
  digest: string;
}

export interface NewVersion extends Omit<Version, 'id'> {
  directory: string;
  files: VersionFile[];
  excludedPaths: string[];
  emptyDirectories?: string[];
}

type VersionRow = Omit<Version, 'changes'> & { changes: string };
type FileReader = (file: VersionFile) => Uint8Array;

const SKILL_CONDITION = `skill_key = ${buildKeyLookup('?')}`;
const SELECT_VERSIONS = `SELECT id, digest, reason, at, changes FROM versions WHERE ${SKILL_CONDITION} ORDER BY id DESC`;
const SELECT_FILES = 'SELECT path, mode, digest FROM version_files JOIN contents ON id = content_id';

export function createVersionQueries(db: Database) {
  const selectVersions = db.prepare<[string], VersionRow>(SELECT_VERSIONS);
  const selectPathLists = db.prepare<[number, string], { excludedPaths: string; emptyDirectories: string }>(
    `SELECT left_out AS excludedPaths, empty_directories AS emptyDirectories FROM versions WHERE id = ? AND ${SKILL_CONDITION}`,
  );
  const selectPreviousId = db
    .prepare<[string, number], number | null>(
      `SELECT max(id) FROM versions WHERE ${SKILL_CONDITION} AND id < ?`,
    )
    .pluck();
  const selectFiles = db.prepare<[number], VersionFile>(`${SELECT_FILES} WHERE version_id = ?`);
  const selectEvictedFiles = db.prepare<[number], VersionFile>(
    `${SELECT_FILES} JOIN content_usage USING (content_id) WHERE version_id = ? AND content_usage.size IS NULL`,
  );
  const insertUsage = db.prepare(
    'INSERT INTO content_usage (content_id, skill_key, tier, size) VALUES (?, ?, ?, ?)',
  );
  const insertVersion = db.prepare(`
    INSERT INTO versions (skill_key, digest, reason, at, file_count, left_out, changes, empty_directories)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)`);
  const insertFile = db.prepare('INSERT INTO version_files VALUES (?, ?, ?, ?)');
  const updateUsage = db.prepare(
    'UPDATE content_usage SET size = ? WHERE content_id = (SELECT id FROM contents WHERE digest = ?)',
  );
  const updateEmptyDirectories = db.prepare('UPDATE versions SET empty_directories = ? WHERE id = ?');
  const { ensureKey } = prepareSkillKeys(db);
  const contents = prepareContents(db);
  const { getSize, evict } = prepareEviction(db);

  const parseRow = (row: VersionRow): Version => ({
    ...row,
    changes: JSON.parse(row.changes) as Version['changes'],
  });

  const restoreEvictedContents = db.transaction((id: number, readFile: FileReader): void => {
    for (const file of selectEvictedFiles.all(id)) {
      updateUsage.run(contents.restore(file.digest, readFile(file)), file.digest);
    }
  });

  const add = db.transaction((version: NewVersion, readFile: FileReader): number => {
    const { directory, digest, reason, at, files, excludedPaths, changes, emptyDirectories = [] } = version;
    const skillKey = ensureKey(directory);
    const jsonColumns = [excludedPaths, changes, emptyDirectories].map((value) => JSON.stringify(value));
    const id = Number(
      insertVersion.run(skillKey, digest, reason, at, files.length, ...jsonColumns).lastInsertRowid,
    );
    const newContents = [];
    for (const file of files) {
      let contentId = contents.findId(file.digest);
      if (contentId === undefined) {
        const bytes = readFile(file);
        const content = contents.add(file.digest, bytes);
        contentId = content.id;
        newContents.push({
          contentId,
          path: file.path,
          size: bytes.length,
          storedSize: content.storedSize,
        });
      }
      insertFile.run(id, file.path, file.mode, contentId);
    }
    // Not `storedSize`: a content inherits the charge for its shared chunks when the other contents are evicted.
    const isBulk = newContents.reduce((sum, { size }) => sum + size, 0) > BULK_BYTES;
    for (const { contentId, path, storedSize } of newContents) {
      const localTier = isBulk && path !== 'SKILL.md' ? TIER.bulk : TIER.authored;
      insertUsage.run(contentId, skillKey, reason === 'import' ? TIER.imported : localTier, storedSize);
    }
    restoreEvictedContents(id, readFile);
    return id;
  });

  return {
    /** Newest first. */
    list: (directory: string): Version[] => selectVersions.all(directory).map(parseRow),
    getLatest(directory: string): Version | undefined {
      const row = selectVersions.get(directory);
      return row && parseRow(row);
    },
    getPreviousId: (directory: string, id: number): number | undefined =>
      selectPreviousId.get(directory, id) ?? undefined,
    /** Undefined unless version `id` belongs to `directory`. */
    read(directory: string, id: number) {
      const row = selectPathLists.get(id, directory);
      return (
        row && {
          files: selectFiles.all(id),
          excludedPaths: JSON.parse(row.excludedPaths) as string[],
          emptyDirectories: JSON.parse(row.emptyDirectories) as string[],
        }
      );
    },
    /** Undefined if the content is unknown or evicted. */
    getContent: (digest: string): Buffer | undefined => contents.read(digest),
    /** The files of version `id` whose contents are evicted. */
    getEvictedPaths: (id: number): string[] => selectEvictedFiles.all(id).map(({ path }) => path),
    /** Calls `readFile` only for contents that are not stored. */
    add: makeDurable(db, (version: NewVersion, readFile: FileReader): number =>
      add.immediate(version, readFile),
    ),
    /** Stores the evicted contents of version `id` again. */
    restoreEvictedContents: makeDurable(db, (id: number, readFile: FileReader): void =>
      restoreEvictedContents.immediate(id, readFile),
    ),
    setEmptyDirectories: (id: number, paths: string[]): void =>
      void updateEmptyDirectories.run(JSON.stringify(paths), id),
    getSize: (): number => getSize(),
    evict,
  };
}
