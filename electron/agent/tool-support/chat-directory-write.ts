import { randomUUID } from 'node:crypto';
import {
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { AppError } from '../../../shared/domain/errors.ts';
import { getErrorCode, getRelativeSegments, TEMPORARY_PREFIX, tryLstat } from '../../platform/file-system.ts';
import { writeFileAtomically } from '../../platform/save-file.ts';

const DESCRIPTOR_DIRECTORY = '/proc/self/fd';
const DIRECTORY_FLAGS = constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW;

/**
 * Atomically writes the file `realPath` inside `chatDirectory`. A confined background process can replace any
 * segment with a link at any time, so where procfs exists, each segment is opened relative to its parent's
 * descriptor and no link is followed.
 */
export function writeChatFile(chatDirectory: string, realPath: string, bytes: Uint8Array): void {
  const segments = getRelativeSegments(chatDirectory, dirname(realPath));
  if (!segments) throw new AppError('path-outside');
  if (!existsSync(DESCRIPTOR_DIRECTORY)) return writeFileAtomically(realPath, bytes);
  const descriptors: number[] = [];
  const openDirectory = (path: string): string => {
    descriptors.push(openSync(path, DIRECTORY_FLAGS));
    return `${DESCRIPTOR_DIRECTORY}/${descriptors.at(-1)}`;
  };
  try {
    let directory = openDirectory(chatDirectory);
    for (const name of segments) {
      if (!tryLstat(join(directory, name))) mkdirSync(join(directory, name));
      directory = openDirectory(join(directory, name));
    }
    replaceEntry(join(directory, basename(realPath)), bytes);
  } catch (error) {
    throw new AppError('file-unwritable', { cause: getErrorCode(error) });
  } finally {
    for (const descriptor of descriptors) closeSync(descriptor);
  }
}

/** Replaces the directory entry `path` itself, even if it is a link. A regular file keeps its mode. */
function replaceEntry(path: string, bytes: Uint8Array): void {
  const stats = tryLstat(path);
  const temporaryPath = join(dirname(path), TEMPORARY_PREFIX + randomUUID());
  try {
    const mode = stats?.isFile() ? stats.mode & 0o777 : undefined;
    writeFileSync(temporaryPath, bytes, { flag: 'wx', flush: true, mode });
    renameSync(temporaryPath, path);
  } finally {
    rmSync(temporaryPath, { force: true });
  }
}
