// Selects what to evict when the history exceeds its budget. Triggers maintain the running totals.
import type { Database } from 'better-sqlite3';
import { prepareContents } from './contents.ts';
import { buildKeyLookup } from './skill-keys.ts';

/**
 * The retention priority of stored content, lowest first. A tier is evicted only when it and the tiers above it exceed the budget
 * on their own, so content in a lower tier never displaces content in a higher one.
 */
export const TIER = {
  /** First stored by an import, so a copy exists in the import source. */
  imported: 0,
  /** First stored by a version that added more than `BULK_BYTES` at once. Excludes `SKILL.md`. */
  bulk: 1,
  authored: 2,
} as const;
type Tier = (typeof TIER)[keyof typeof TIER];

export const BULK_BYTES = 2 * 1024 * 1024;

/** Each skill keeps this many of its latest versions. */
const MIN_VERSION_COUNT = 3;
/** Evicting to below the budget keeps the next saves from each causing an eviction and a report. */
const TARGET_RATIO = 0.95;
/**
 * The bounds of one transaction, so that another process never waits long for the write lock. `versionBytes` is small
 * so that skills of similar size lose versions evenly.
 */
const MAX_BATCH = { fileCount: 500, bytes: 32 * 1024 * 1024, versionBytes: 512 * 1024 };

/** The result of one eviction transaction on the history of the skill at `directory`. */
export interface Eviction {
  directory: string;
  /** `files`: contents were dropped from versions that remain. `versions`: whole versions were deleted. */
  kind: 'files' | 'versions';
  count: number;
}

interface EvictionScope {
  skillKey: number;
  directory: string;
  tier: Tier;
  /** The contents of this skill's last two versions are not evicted, because an undo needs them. */
  protectedDirectory: string | null;
}

export function prepareEviction(db: Database) {
  const contents = prepareContents(db);
  const selectTotalBytes = db
    .prepare<[Tier], number>('SELECT sum(size) FROM tier_usage WHERE tier >= ?')
    .pluck();
  const selectSkills = db.prepare<
    [Tier],
    { skillKey: number; directory: string; size: number; isEdited: number }
  >(`
    SELECT skill_key AS skillKey, directory, size, EXISTS (
      SELECT 1 FROM skill_usage WHERE skill_key = candidate.skill_key AND tier = ${TIER.authored} AND size > 0
    ) AS isEdited
    FROM skill_usage AS candidate JOIN skills ON key = skill_key WHERE tier = ? AND size > 0`);
  const selectSkillSize = db
    .prepare<EvictionScope, number>(
      'SELECT size FROM skill_usage WHERE skill_key = @skillKey AND tier = @tier',
    )
    .pluck();
  // `length(size)` is the order of magnitude: the largest files are evicted first, with ties broken by age.
  const selectContents = db.prepare<EvictionScope, { id: number; size: number }>(`
    SELECT content_id AS id, size FROM content_usage AS candidate
    WHERE skill_key = @skillKey AND tier = @tier AND size > 0
      AND content_id NOT IN (
        SELECT content_id FROM version_files
        WHERE version_id IN (SELECT id FROM versions WHERE skill_key = ${buildKeyLookup('@protectedDirectory')}
          ORDER BY id DESC LIMIT 2))
      AND NOT EXISTS (SELECT 1 FROM version_files WHERE content_id = candidate.content_id AND path = 'SKILL.md')
    ORDER BY length(size) DESC, content_id LIMIT ${MAX_BATCH.fileCount}`);
  const markEvicted = db.prepare<[number]>('UPDATE content_usage SET size = NULL WHERE content_id = ?');
  const selectOldestVersion = db
    .prepare<EvictionScope, number>(
      `SELECT id FROM versions
       WHERE skill_key = @skillKey AND (@tier = ${TIER.authored} OR reason = 'import') AND id <= (
         SELECT id FROM versions WHERE skill_key = @skillKey ORDER BY id DESC LIMIT 1 OFFSET ${MIN_VERSION_COUNT})
       ORDER BY id LIMIT 1`,
    )
    .pluck();
  const deleteFiles = db
    .prepare<[number], number>('DELETE FROM version_files WHERE version_id = ? RETURNING content_id')
    .pluck();
  const deleteVersion = db.prepare<[number]>('DELETE FROM versions WHERE id = ?');
  const deleteUnusedContent = db.prepare<[number]>(
    'DELETE FROM contents WHERE id = ? AND NOT EXISTS (SELECT 1 FROM version_files WHERE content_id = contents.id)',
  );

  /** The stored bytes of `minTier` and the tiers above it. */
  const getSize = (minTier: Tier = TIER.imported): number => selectTotalBytes.get(minTier) ?? 0;

  function evictFiles(scope: EvictionScope, requestedBytes: number): Eviction | undefined {
    let [fileCount, freedBytes] = [0, 0];
    for (const { id, size } of selectContents.all(scope)) {
      if (freedBytes >= Math.min(requestedBytes, MAX_BATCH.bytes)) break;
      contents.evict(id);
      markEvicted.run(id);
      fileCount++;
      freedBytes += size;
    }
    return fileCount > 0 ? { directory: scope.directory, kind: 'files', count: fileCount } : undefined;
  }

  function evictOldestVersions(scope: EvictionScope, requestedBytes: number): Eviction | undefined {
    const targetSize = getSize() - Math.min(requestedBytes, MAX_BATCH.versionBytes);
    let [versionCount, fileCount] = [0, 0];
    while (fileCount < MAX_BATCH.fileCount && getSize() > targetSize) {
      const id = selectOldestVersion.get(scope);
      if (id === undefined) break;
      const contentIds = deleteFiles.all(id);
      for (const contentId of contentIds) deleteUnusedContent.run(contentId);
      deleteVersion.run(id);
      versionCount++;
      fileCount += contentIds.length;
    }
    return versionCount > 0
      ? { directory: scope.directory, kind: 'versions', count: versionCount }
      : undefined;
  }

  const evictBatch = db.transaction((scope: EvictionScope, requestedBytes: number) => {
    if (scope.tier === TIER.authored) return evictOldestVersions(scope, requestedBytes);
    const eviction = evictFiles(scope, requestedBytes);
    return scope.tier === TIER.imported ? (eviction ?? evictOldestVersions(scope, requestedBytes)) : eviction;
  });

  function* evictTier(tier: Tier, targetSize: number, protectedDirectory: string | null) {
    const skills = selectSkills.all(tier);
    // Evicts from the largest skill first, except that a small edited skill follows every unedited one.
    const getPriority = ({ size, isEdited }: (typeof skills)[number]) =>
      isEdited && size <= BULK_BYTES ? size - BULK_BYTES : size;
    const sortSkills = () => skills.sort((a, b) => getPriority(a) - getPriority(b));

    sortSkills();
    for (let skill; (skill = skills.pop()) && getSize(tier) > targetSize;) {
      const scope = { skillKey: skill.skillKey, directory: skill.directory, tier, protectedDirectory };
      const eviction = evictBatch.immediate(scope, getSize(tier) - targetSize);
      if (!eviction) continue;
      yield eviction;
      skills.push({ ...skill, size: selectSkillSize.get(scope) ?? 0 });
      sortSkills();
    }
  }

  return {
    getSize,
    /** Evicts until the history fits `budget` bytes, or nothing more may be evicted. */
    evict: (budget: number, protectedDirectory: string | null): Eviction[] =>
      Object.values(TIER).flatMap((tier) =>
        getSize(tier) > budget ? [...evictTier(tier, budget * TARGET_RATIO, protectedDirectory)] : [],
      ),
  };
}
