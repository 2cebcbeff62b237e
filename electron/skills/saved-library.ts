// A large workspace's last list is saved, so that the next launch can show it before the first scan verifies it.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { serializeSkills, type LibraryUpdate } from '../../shared/domain/library-changes.ts';
import type { Library, Skill } from '../../shared/domain/skills.ts';
import { readCacheFile, writeCacheFile } from '../platform/file-system.ts';
import type { ScanContext } from './roots.ts';

/** A smaller library is scanned before the page has loaded. */
export const MIN_SAVED_SKILLS = 1000;
const CHECKSUM_BYTES = 4;

// The file is a checksum and lines of JSON: the roots and problems, then the batches of a `LibraryUpdate`.

const getCachePath = ({ locations, workspacePath }: ScanContext) =>
  join(locations.data, 'cache', 'libraries', crc32(workspacePath).toString(16));

const computeChecksum = ({ cache, workspacePath }: ScanContext, content: Buffer) =>
  crc32(content, crc32(`${cache.buildTime} ${workspacePath}`));

/** Saves the library of the last `buildLibraryUpdate` call, unless it is already saved. */
export function saveLibrary(context: ScanContext): void {
  const { cache } = context;
  const library = cache.lastUpdate?.library;
  if (!library || library === cache.savedLibrary?.deref()) return;
  cache.savedLibrary = new WeakRef(library);
  const { skills, roots, problems } = library;
  if (skills.length < MIN_SAVED_SKILLS) return rmSync(getCachePath(context), { force: true });
  const content = Buffer.from([JSON.stringify({ roots, problems }), ...serializeSkills(skills)].join('\n'));
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32BE(computeChecksum(context, content));
  writeCacheFile(getCachePath(context), [checksum, content]);
}

/** Returns undefined if the library was small, or if its file is missing, corrupt or from another build. */
export function readSavedLibrary(context: ScanContext): LibraryUpdate | undefined {
  const bytes = readCacheFile(getCachePath(context));
  const content = bytes.subarray(CHECKSUM_BYTES);
  if (content.length === 0 || bytes.readUInt32BE() !== computeChecksum(context, content)) return undefined;
  const [header = '', ...batches] = content.toString().split('\n');
  // Negative, so that it never equals the revision of a scan.
  const revision = -1 - bytes.readUInt32BE();
  return { ...(JSON.parse(header) as Omit<Library, 'skills'>), batches, revision, isSearching: true };
}

/** Returns the skills of the saved library if its revision is `revision`, and otherwise none. */
export function readSavedSkills(context: ScanContext, revision: number | undefined): Skill[] {
  const savedLibrary = revision !== undefined && revision < 0 ? readSavedLibrary(context) : undefined;
  if (!savedLibrary || savedLibrary.revision !== revision) return [];
  return savedLibrary.batches.flatMap((batch) => JSON.parse(batch) as Skill[]);
}
