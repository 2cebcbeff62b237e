import type { Database } from 'better-sqlite3';
import type { DraftSummary } from '../../shared/ipc/editor.ts';
import { computeDigest } from '../platform/file-system.ts';
import { MAX_INLINE_BYTES, prepareBlobs } from './blobs.ts';
import { buildWithinCondition, prepareSkillKeys } from './skill-keys.ts';

/** Unsaved text, and the file's contents when editing began. */
export interface DraftRow {
  /** The real path. */
  path: string;
  text: string;
  baseText: string;
  /** Null if there was no file. */
  baseDigest: string | null;
}

/** The columns that determine a draft's path. A null `id` is assigned on insertion. */
interface DraftIdentity {
  id: number | null;
  skillKey: number | null;
  pathSuffix: string;
  removalId: string | null;
}

/**
 * The drafts with their paths. The draft of a removed file or skill is detached: its path has the suffix `.~id~`, so
 * that it is still listed, and is not found for another file at the original path.
 */
const DRAFTS = `(
  SELECT *, iif(is_detached, real_path || '.~' || id || '~', real_path) AS path FROM (
    SELECT drafts.*, coalesce(directory, '') || path_suffix AS real_path,
      coalesce(drafts.removal_id, skills.removal_id) IS NOT NULL AS is_detached
    FROM drafts LEFT JOIN skills ON key = skill_key))`;

export function createDraftQueries(db: Database) {
  const { splitPath } = prepareSkillKeys(db);
  const blobs = prepareBlobs(db);
  const selectOne = db.prepare<[string], DraftRow & Record<'textBlobId' | 'baseBlobId', number | null>>(`
    SELECT path, text, base_text AS baseText, base_digest AS baseDigest,
      text_blob_id AS textBlobId, base_blob_id AS baseBlobId
    FROM ${DRAFTS} WHERE path = ? ORDER BY id DESC`);
  const selectDetached = db.prepare<[string], DraftIdentity>(`
    SELECT id, skill_key AS skillKey, path_suffix AS pathSuffix, removal_id AS removalId
    FROM ${DRAFTS} WHERE path = ? AND is_detached`);
  /** By path. Saving such a path undoes the deletion, and must not create a draft for a file named `*.~id~`. */
  const deletedDetachedDrafts = new Map<string, DraftIdentity>();
  /** Has a row only if the skill `skillKey` was removed from a directory that contains `path`. */
  const selectInRemovedSkill = db.prepare<{ path: string; skillKey: number }, DraftIdentity>(`
    SELECT id, key AS skillKey, substr(@path, length(directory) + 1) AS pathSuffix, skills.removal_id AS removalId
    FROM skills LEFT JOIN drafts ON skill_key = key AND directory || path_suffix = @path
      AND coalesce(drafts.removal_id, skills.removal_id) = skills.removal_id
    WHERE key = @skillKey AND skills.removal_id IS NOT NULL AND ${buildWithinCondition('@path', 'directory')}`);
  const findInRemovedSkill = (path: string, skillKey?: number) =>
    skillKey === undefined ? undefined : selectInRemovedSkill.get({ path, skillKey });
  const selectAll = db.prepare<[], DraftSummary>(
    `SELECT path, max(updated_at) AS updatedAt FROM ${DRAFTS} GROUP BY path ORDER BY max(id) DESC`,
  );
  const insert = db.prepare(`
    INSERT INTO drafts (
      id, skill_key, path_suffix, removal_id, updated_at, base_digest, text, base_text, text_blob_id, base_blob_id)
    VALUES (@id, @skillKey, @pathSuffix, @removalId, @at, @baseDigest, @text, @baseText, @textBlobId, @baseBlobId)`);
  const remove = db.prepare<[string]>(
    `DELETE FROM drafts WHERE id IN (SELECT id FROM ${DRAFTS} WHERE path = ?)`,
  );
  const removeById = db.prepare<[number | null]>('DELETE FROM drafts WHERE id = ?');

  /** Returns the values of a text's two columns. A blob's digest lets SQL compare large texts too. */
  function storeText(text: string): [inlineText: string, blobId: number | null] {
    if (Buffer.byteLength(text) <= MAX_INLINE_BYTES) return [text, null];
    const bytes = Buffer.from(text);
    return [computeDigest(bytes), blobs.add(bytes).id];
  }
  const loadText = (inlineText: string, blobId: number | null): string =>
    blobId === null ? inlineText : blobs.read(blobId).toString();

  const save = db.transaction((draft: DraftRow, skillKey?: number): void => {
    // The new blobs are added first, so that they reuse the chunks of the draft that they replace.
    const [text, textBlobId] = storeText(draft.text);
    const [baseText, baseBlobId] = storeText(draft.baseText);
    const removedIdentity = findInRemovedSkill(draft.path, skillKey);
    const identity =
      removedIdentity ?? selectDetached.get(draft.path) ?? deletedDetachedDrafts.get(draft.path);
    if (removedIdentity) removeById.run(removedIdentity.id);
    else remove.run(draft.path);
    insert.run({
      ...draft,
      ...(identity ?? { id: null, removalId: null, ...splitPath(draft.path) }),
      text,
      textBlobId,
      baseText,
      baseBlobId,
      at: Date.now(),
    });
  });

  return {
    list: (): DraftSummary[] => selectAll.all(),
    get(path: string): DraftRow | undefined {
      const row = selectOne.get(path);
      if (!row) return undefined;
      const { textBlobId, baseBlobId, ...draft } = row;
      return {
        ...draft,
        text: loadText(draft.text, textBlobId),
        baseText: loadText(draft.baseText, baseBlobId),
      };
    },
    /** Whether `path` denotes the draft of a removed file or skill. */
    isDetached: (path: string): boolean => selectDetached.get(path) !== undefined,
    /** If the skill `skillKey` was removed, the draft is stored with it, and not with the skill now at its path. */
    save: (draft: DraftRow, skillKey?: number): void => save.immediate(draft, skillKey),
    /** `skillKey` has the same effect as in `save`. */
    remove(path: string, skillKey?: number): void {
      const removedIdentity = findInRemovedSkill(path, skillKey);
      if (removedIdentity) return void removeById.run(removedIdentity.id);
      const identity = selectDetached.get(path);
      remove.run(path);
      if (identity) deletedDetachedDrafts.set(path, identity);
    },
  };
}

/** Updates the drafts that don't follow a skill's key: those of one entry, and those that have no key. */
export function prepareDraftMoves(db: Database) {
  const { splitPath } = prepareSkillKeys(db);
  const selectWithin = (path: string) =>
    db
      .prepare<{ path: string }, { id: number; realPath: string }>(
        `SELECT id, real_path AS realPath FROM ${DRAFTS} WHERE NOT is_detached AND ${buildWithinCondition('real_path', '@path')}`,
      )
      .all({ path });

  /** If two drafts have one path, the older is detached. It is deleted if they have the same text. */
  function resolveDuplicates(): void {
    const selectOlder = (condition: string) => `
      SELECT older.id FROM ${DRAFTS} AS older JOIN ${DRAFTS} AS newer USING (path)
      WHERE older.id < newer.id AND ${condition}`;
    db.exec(`
      DELETE FROM drafts WHERE id IN (${selectOlder('older.text = newer.text')});
      UPDATE drafts SET removal_id = '' WHERE id IN (${selectOlder('TRUE')});`);
  }

  return {
    move(from: string, to: string): void {
      const update = db.prepare(
        'UPDATE drafts SET skill_key = @skillKey, path_suffix = @pathSuffix WHERE id = @id',
      );
      for (const { id, realPath } of selectWithin(from))
        update.run({ id, ...splitPath(to + realPath.slice(from.length)) });
      resolveDuplicates();
    },
    /** Call it while the skill's key is attached. A detached draft follows later moves only through that key. */
    detach(path: string, removalId: string): void {
      const update = db.prepare(
        'UPDATE drafts SET removal_id = @removalId, skill_key = @skillKey, path_suffix = @pathSuffix WHERE id = @id',
      );
      for (const { id, realPath } of selectWithin(path))
        update.run({ id, removalId, ...splitPath(realPath) });
    },
    reattach(removalId: string): void {
      db.prepare('UPDATE drafts SET removal_id = NULL WHERE removal_id = ?').run(removalId);
      resolveDuplicates();
    },
  };
}
