import { isAbsolute, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { crc32 } from 'node:zlib';
import type { Library } from '../../shared/domain/skills.ts';
import { readCacheFile, writeCacheFile, joinChildPath, tryLstat } from '../platform/file-system.ts';
import type { DiscoveredSkill } from './directory-scan.ts';
import type { SkillMetadata } from './frontmatter/parse.ts';
import type { RootCandidate } from './roots.ts';
import type { SkillFileCache } from './skill-files.ts';
import type { WorkspaceScan } from './workspace-walk.ts';

// Every scan checks the disk. The scan cache only avoids recomputing derived values, and returns identical
// objects while nothing has changed, so callers must not mutate them.

export interface CachedRoot {
  path: string;
  skills: DiscoveredSkill[];
  /** Keyed by the name of the directory or symbolic link. */
  skillsByName: Map<string, DiscoveredSkill>;
}

export type ScanCache = ReturnType<typeof createScanCache>;

export function createScanCache(dataDirectory: string, buildTime: number) {
  return {
    buildTime,
    roots: new Map<string, CachedRoot>(),
    persistedMetadata: createMetadataCache(dataDirectory, buildTime),
    /** The walks that are in progress, by id. */
    walks: new Map<number, Generator<number, WorkspaceScan>>(),
    memoizeEnabledSkills: createMemoizer<DiscoveredSkill[]>(),
    memoizeLibrary: createMemoizer<Library>(),
    /** The library of the last `LibraryUpdate`. */
    lastUpdate: undefined as { revision: number; library: Library } | undefined,
    savedLibrary: undefined as WeakRef<Library> | undefined,
  };
}

/** The inputs from which a memoized result was computed. */
export interface CacheKey {
  comparedByIdentity: unknown[];
  comparedByValue: unknown;
}

export function isSameCacheKey(a: CacheKey, b: CacheKey): boolean {
  return (
    hasSameItems(a.comparedByIdentity, b.comparedByIdentity) &&
    isDeepStrictEqual(a.comparedByValue, b.comparedByValue)
  );
}

/** Retains two results, since the window requests every root and a chat only the enabled ones. */
function createMemoizer<Result>() {
  let recentEntries: { key: CacheKey; result: Result }[] = [];
  return (key: CacheKey, computeResult: () => Result): Result => {
    const cachedEntry = recentEntries.find((candidate) => isSameCacheKey(candidate.key, key));
    const entry = cachedEntry ?? { key, result: computeResult() };
    recentEntries = [entry, ...recentEntries.filter((candidate) => candidate !== entry)].slice(0, 2);
    return entry.result;
  };
}

export function hasSameItems(a: unknown[], b: unknown[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

// The metadata cache saves a new process from reading a large root. Each root has one file, in which each line
// is a checksum and a JSON array. An entry is valid only while its SKILL.md has the same stamp, so a missing,
// corrupt or stale cache file only causes cache misses.

/** `name` is the directory's name, or the absolute target of a symbolic link. */
type MetadataEntry = [
  name: string,
  ino: number,
  size: number,
  mtimeMs: number,
  ctimeMs: number,
  metadata: SkillMetadata,
];

/** Below this count, reading the skills is as fast as reading the cache. */
export const MIN_CACHED_SKILLS = 50;
const ENTRIES_PER_LINE = 250;
const CHECKSUM_LENGTH = 8;
/** The fraction of entries that may be stale before the file is rewritten. */
const MAX_STALE_RATIO = 0.02;

/**
 * Identifies the build, because another may parse frontmatter differently. Files in the asar archive have no
 * modification time, so the executable's is used. A worker has its own bundle, and must use its owner's value.
 */
export function getBuildTime(): number {
  return (
    tryLstat(import.meta.filename.includes('.asar') ? process.execPath : import.meta.filename)?.mtimeMs ?? 0
  );
}

function createMetadataCache(dataDirectory: string, buildTime: number) {
  const directory = join(dataDirectory, 'cache', 'summaries');
  const getCachePath = (root: string) => join(directory, toHex(crc32(root)));
  const computeChecksum = (root: string, json: Buffer) => toHex(crc32(json, crc32(`${buildTime} ${root}`)));
  const loadedRoots = new Set<string>();
  const staleCountsByRoot = new Map<string, number>();

  function readEntries(root: string, files: SkillFileCache): void {
    const bytes = readCacheFile(getCachePath(root));
    for (let from = 0, to = 0; (to = bytes.indexOf('\n', from)) >= 0; from = to + 1) {
      const json = bytes.subarray(from + CHECKSUM_LENGTH, to);
      if (bytes.toString('latin1', from, from + CHECKSUM_LENGTH) !== computeChecksum(root, json)) continue;
      const entries: MetadataEntry[] = JSON.parse(json.toString());
      for (const [name, ino, size, mtimeMs, ctimeMs, metadata] of entries) {
        files.seedEntry(
          isAbsolute(name) ? name : joinChildPath(root, name),
          { ino, size, mtimeMs, ctimeMs },
          metadata,
        );
      }
    }
  }

  return {
    /** Seeds `files` with the entries that earlier processes cached for `root`. Reads the cache file once. */
    load(root: string, files: SkillFileCache): void {
      if (!loadedRoots.has(root)) readEntries(root, files);
      loadedRoots.add(root);
    },

    /** `readCount` is the number of files that the scan had to read. */
    save(root: RootCandidate, skills: DiscoveredSkill[], files: SkillFileCache, readCount: number): void {
      const staleCount = (staleCountsByRoot.get(root.path) ?? 0) + readCount;
      const shouldWrite = skills.length >= MIN_CACHED_SKILLS && staleCount > skills.length * MAX_STALE_RATIO;
      staleCountsByRoot.set(root.path, shouldWrite ? 0 : staleCount);
      if (!shouldWrite) return;
      const chunks: Buffer[] = [];
      for (let from = 0; from < skills.length; from += ENTRIES_PER_LINE) {
        const entries: MetadataEntry[] = [];
        for (const { id, linked, directory: path } of skills.slice(from, from + ENTRIES_PER_LINE)) {
          const { stamp, metadata } = files.getCachedMetadata(path) ?? {};
          const name = linked || id === root.id ? path : id.slice(root.id.length + 1);
          if (stamp && metadata)
            entries.push([name, stamp.ino, stamp.size, stamp.mtimeMs, stamp.ctimeMs, metadata]);
        }
        const json = Buffer.from(JSON.stringify(entries));
        chunks.push(Buffer.from(computeChecksum(root.path, json)), json, Buffer.from('\n'));
      }
      writeCacheFile(getCachePath(root.path), chunks);
    },
  };
}

const toHex = (value: number) => value.toString(16).padStart(CHECKSUM_LENGTH, '0');
