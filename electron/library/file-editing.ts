import { AppError, serializeError } from '../../shared/domain/errors.ts';
import type { VersionReason } from '../../shared/domain/history.ts';
import { getLastSegment } from '../../shared/domain/ids.ts';
import type { Draft, OpenedFile, SavedFile } from '../../shared/ipc/editor.ts';
import { getRelativeSegments, computeDigest, tryLstat } from '../platform/file-system.ts';
import {
  encodeAsOriginal,
  writeFileAtomically,
  matchLineEndings,
  normalizeLineEndings,
} from '../platform/save-file.ts';
import { decodeText } from '../platform/text.ts';
import { MAX_FILE_MB, MAX_SKILL_FILE_MB, MEGABYTE, readBytes, SKILL_FILE } from '../skills/skill-files.ts';
import type { Authoring } from './authoring.ts';
import { listSkillDirectory, SKILL_LIMITS } from './skill-files.ts';
import { requireWritable } from './skill-location.ts';

function tryReadBytes(path: string): Buffer | undefined {
  const stats = tryLstat(path);
  return stats && readBytes(path, stats, MAX_FILE_MB);
}

export function openFile({ locateId, store }: Authoring, id: string): OpenedFile {
  const { path, writable } = locateId(id);
  const bytes = tryReadBytes(path);
  const diskContent = bytes && {
    text: normalizeLineEndings(decodeText(bytes)),
    digest: computeDigest(bytes),
  };
  return { path, writable, disk: diskContent, draft: store.drafts.get(path) };
}

/** Like `openFile`, and adds the skill's key. The file opens without a key if none can be created immediately. */
export function openFileForEditing(authoring: Authoring, id: string): OpenedFile {
  const { skills, writeLock } = authoring.store;
  const { directory, writable } = authoring.locateId(id);
  let skillKey: number | undefined;
  try {
    if (writable) skillKey = writeLock.runWithoutBlocking(() => skills.ensureKey(directory));
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
  }
  return { ...openFile(authoring, id), skillKey };
}

/**
 * Writes `text` with the file's encoding and line endings. Throws `save-stale` unless its digest is `baseDigest`, or if
 * the skill `skillKey` was removed.
 */
export function saveFile(
  { locateId, store, history }: Authoring,
  { id, text, baseDigest, skillKey }: Omit<Draft, 'baseText'> & { id: string; skillKey?: number },
): SavedFile {
  const { path, directory, topLevelId } = requireWritable(locateId(id));
  if (skillKey !== undefined && store.skills.get(skillKey)?.removalId) throw new AppError('save-stale');

  /** Returns the notice to show if no complete version was recorded. The file is saved regardless. */
  function tryRecordVersion(reason: VersionReason): SavedFile['versionWarning'] {
    try {
      const { files, failures } = listSkillDirectory(directory);
      const limitFailure = failures.find(({ error }) => error.reason.code !== 'skill-part-unreadable');
      if (limitFailure) {
        const { files: fileCount, totalMb, fileMb } = SKILL_LIMITS;
        return {
          code: 'save-unversioned',
          params: {
            path: limitFailure.path || `${getLastSegment(topLevelId)}/…`,
            fileCount,
            totalMb,
            fileMb,
          },
        };
      }
      const storedPaths = new Set(
        store.versions
          .read(directory, history.recordVersion(directory, reason))
          ?.files.map((file) => file.path),
      );
      const unreadablePath = (failures[0] ?? files.find((file) => !storedPaths.has(file.path)))?.path;
      return unreadablePath ? { code: 'save-version-partial', params: { path: unreadablePath } } : undefined;
    } catch (error) {
      return serializeError(error);
    }
  }

  // Recording can be slow, so it precedes the digest check, which must come immediately before the write.
  const earlierNotice = tryRecordVersion('outside');
  const originalBytes = tryReadBytes(path);
  if ((originalBytes ? computeDigest(originalBytes) : null) !== baseDigest) throw new AppError('save-stale');
  const bytes = encodeAsOriginal(
    originalBytes,
    matchLineEndings(originalBytes ? decodeText(originalBytes) : '', text),
  );
  // A file above this limit could not be opened again.
  const limit = getLastSegment(id) === SKILL_FILE ? MAX_SKILL_FILE_MB : MAX_FILE_MB;
  if (bytes.length > limit * MEGABYTE) throw new AppError('file-too-large', { limit });
  writeFileAtomically(path, bytes);
  try {
    store.drafts.remove(path);
  } catch {
    // The write may have filled the disk. It succeeded, so the save must not be reported as failed.
  }
  return { digest: computeDigest(bytes), versionWarning: tryRecordVersion('save') ?? earlierNotice };
}

/** Returns the ids of the files that have a draft, in the top-level skill that contains `id`. */
export function listDraftIds({ locateId, store }: Authoring, id: string): string[] {
  const { directory, topLevelId } = locateId(id);
  return store.drafts.list().flatMap(({ path }) => {
    const segments = getRelativeSegments(directory, path);
    return segments && !store.drafts.isDetached(path) ? [topLevelId, ...segments].join('/') : [];
  });
}

/** Returns the id of the real path `path` if it is inside one of the workspace's skills. The file need not exist. */
export async function findIdByPath(
  { skills, locateId, store }: Authoring,
  path: string,
): Promise<string | undefined> {
  if (store.drafts.isDetached(path)) return undefined;
  const library = await skills.getLibrary();
  const pathSegments = new Set(path.split(/[\\/]/));
  // Only a linked skill can have a name that isn't a segment of `path`, so the others are tried first.
  const getMatchPriority = (id: string) => Number(pathSegments.has(getLastSegment(id)));
  for (const { id } of library.skills.toSorted((a, b) => getMatchPriority(b.id) - getMatchPriority(a.id))) {
    try {
      const segments = getRelativeSegments(locateId(id).directory, path);
      if (segments) return locateId([id, ...segments].join('/')).id;
    } catch (error) {
      if (!(error instanceof AppError)) throw error;
    }
  }
  return undefined;
}
