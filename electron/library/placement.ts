import { basename, dirname, join } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { foldName } from '../../shared/domain/ids.ts';
import { getErrorCode, listDirectory } from '../platform/file-system.ts';
import type { Authoring } from './authoring.ts';
import { planDetach } from './record-changes.ts';

/** Throws if `path` exists, ignoring case as macOS and Windows do. `renamedPath` is not a conflict. */
export function assertNameAvailable(path: string, renamedPath?: string): void {
  const directory = dirname(path);
  const foldedName = foldName(basename(path));
  const conflictingEntry = listDirectory(directory).entries.find(
    ({ name }) => foldName(name) === foldedName && join(directory, name) !== renamedPath,
  );
  if (conflictingEntry) throw new AppError('entry-exists', { name: conflictingEntry.name });
}

/** Calls `applyChange`, and converts a file-system error to a `change-failed` error that names `path`. */
export async function withChangeError<Value>(
  path: string,
  applyChange: () => Value | Promise<Value>,
): Promise<Value> {
  try {
    return await applyChange();
  } catch (error) {
    if (error instanceof AppError) throw error;
    throw new AppError('change-failed', { name: basename(path), cause: getErrorCode(error) });
  }
}

/**
 * Creates a skill at `path` atomically: `populate` builds it at a staging path, which is then renamed. It inherits
 * nothing from an earlier skill at `path`. For a nested skill, `skillDirectory` is its top-level skill.
 */
export function createSkillDirectory(
  { applyChanges, listAliases }: Authoring,
  path: string,
  populate: (stagingPath: string) => Promise<void>,
  skillDirectory = path,
): Promise<void> {
  return applyChanges(() => {
    assertNameAvailable(path);
    return {
      changes: [{ entry: path, populate, overwrite: false }],
      records: planDetach(path, skillDirectory === path ? listAliases(path) : []),
      verify: () => assertNameAvailable(path),
      versionsAfter: [{ directory: skillDirectory, reason: 'create' }],
      errorCode: 'change-failed',
    };
  });
}
