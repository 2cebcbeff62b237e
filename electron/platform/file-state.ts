// Reads and identifies a directory entry that another process may replace at any time. No link is followed.
import { closeSync, constants, fstatSync, openSync, read, readlinkSync, readSync, type Stats } from 'node:fs';
import { promisify } from 'node:util';
import { computeDigest, isSameStamp, type FileStamp } from './file-system.ts';

/** Stands for the digest of a path that does not exist. */
export const ABSENT_DIGEST = 'absent';
const STAMP_DIGEST_PREFIX = 'stamp:';
/** A larger file is read and hashed off the calling thread. */
const MAX_SYNCHRONOUS_BYTES = 1024 * 1024;

const readAsync = promisify(read);

/** Stands for the digest of a file that is too large to hash. */
export const formatStampDigest = ({ size, mtimeMs }: FileStamp): string =>
  `${STAMP_DIGEST_PREFIX}${size}:${mtimeMs}`;

export const isStampDigest = (digest: string): boolean => digest.startsWith(STAMP_DIGEST_PREFIX);

export const isLinkMode = (mode: number | null | undefined): boolean =>
  ((mode ?? 0) & constants.S_IFMT) === constants.S_IFLNK;

/** Returns the contents of the regular file `path`, or undefined if it is unreadable or no longer has `stamp`. */
export async function readUnchangedFile(path: string, stamp: FileStamp): Promise<Buffer | undefined> {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const bytes = Buffer.allocUnsafe(stamp.size);
    const readCount =
      stamp.size > MAX_SYNCHRONOUS_BYTES
        ? (await readAsync(descriptor, bytes, 0, stamp.size, 0)).bytesRead
        : readSync(descriptor, bytes, 0, stamp.size, 0);
    return readCount === stamp.size && isSameStamp(fstatSync(descriptor), stamp) ? bytes : undefined;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Returns the digest of a regular file's contents or of a link's target, or undefined if it can't be read. */
export async function computeEntryDigest(
  path: string,
  entry: FileStamp & Pick<Stats, 'mode'>,
): Promise<string | undefined> {
  if (isLinkMode(entry.mode)) {
    const target = tryReadLink(path);
    return target && computeDigest(target);
  }
  const bytes = await readUnchangedFile(path, entry);
  if (!bytes || bytes.length <= MAX_SYNCHRONOUS_BYTES) return bytes && computeDigest(bytes);
  return Buffer.from(await crypto.subtle.digest('SHA-256', bytes as Buffer<ArrayBuffer>)).toString('hex');
}

/** Returns the target of the symbolic link `path`, which need not be UTF-8. */
export function tryReadLink(path: string): Buffer | undefined {
  try {
    return readlinkSync(path, 'buffer');
  } catch {
    return undefined;
  }
}
