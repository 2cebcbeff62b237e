// Adds files to a directory that the user or an agent also writes to. Nothing is overwritten, and no link is followed.
import { createHash } from 'node:crypto';
import { constants, createReadStream } from 'node:fs';
import { copyFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { SECRET_FILE_DIRECTORY } from '../../shared/domain/chat-files.ts';
import { MAX_NAME_BYTES, RESERVED_ON_WINDOWS } from '../../shared/domain/file-names.ts';
import { getErrorCode, tryLstat } from './file-system.ts';
import { isSecretPath } from './secrets/paths.ts';

/** A longer suffix is truncated like the rest of the name. */
const MAX_EXTENSION_LENGTH = 16;

export interface NewFile {
  /** The requested path below the target directory, one name for each level. */
  segments: string[];
  /** The path of a regular file to copy, or the content to write. */
  source: string | Uint8Array;
  size: number;
  /** The content's SHA-256. If it is set, an existing file with this content is used instead of a new copy. */
  digest?: string;
  /** Makes the resulting path secret even if `segments` is not. */
  isSecret?: boolean;
}

export async function computeFileDigest(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { highWaterMark: 256 * 1024 })) hash.update(chunk);
  return hash.digest('hex');
}

/** Whether `path` is a regular file with `size` and `digest`. */
export async function hasContent(path: string, size: number, digest?: string): Promise<boolean> {
  const stats = tryLstat(path);
  if (!digest || !stats?.isFile() || stats.size !== size) return false;
  return (await computeFileDigest(path).catch(() => undefined)) === digest;
}

/** Converts `name` to a file name that is valid on `platform`. A `copyNumber` above 1 gives `name (2).ext`. */
export function toValidFileName(name: string, copyNumber = 1, platform = process.platform): string {
  let validName = name.toWellFormed().replace(/[\p{Cc}/\\]/gu, '_');
  if (platform === 'win32') {
    validName = validName.replace(/[<>:"|?*]/g, '_').replace(/[. ]+$/, '');
    if (RESERVED_ON_WINDOWS.test(validName)) validName = `_${validName}`;
  }
  if (/^\.{0,2}$/.test(validName)) validName = 'file';

  const fullExtension = /(?<=.)\.tar\.\w+$/i.exec(validName)?.[0] ?? extname(validName);
  const extension = fullExtension.length > MAX_EXTENSION_LENGTH ? '' : fullExtension;
  const suffix = copyNumber > 1 ? ` (${copyNumber})${extension}` : extension;
  const stem = validName.slice(0, validName.length - extension.length);
  // `encodeInto` reads whole characters only.
  const { read } = new TextEncoder().encodeInto(
    stem,
    new Uint8Array(MAX_NAME_BYTES - Buffer.byteLength(suffix)),
  );
  return stem.slice(0, read) + suffix;
}

/**
 * Adds `file` to `directory`, with a number in each name that is taken. Returns its `/`-separated path relative to
 * `directory`. `isCreated` is false if an identical file was there.
 */
export async function addUniqueFile(
  directory: string,
  file: NewFile,
): Promise<{ path: string; isCreated: boolean }> {
  const { segments, source, size, digest } = file;
  const isSecret = file.isSecret || isSecretPath(segments.join('/'));
  const parentNames = await ensureSubdirectories(directory, segments.slice(0, -1));
  for (let copyNumber = 1; ; copyNumber++) {
    const names = [...parentNames, toValidFileName(segments.at(-1) ?? '', copyNumber)];
    if (isSecret && !isSecretPath(names.join('/')))
      names.splice(
        -1,
        0,
        ...(await ensureSubdirectories(join(directory, ...parentNames), [SECRET_FILE_DIRECTORY])),
      );
    const [path, targetPath] = [names.join('/'), join(directory, ...names)];
    if (await hasContent(targetPath, size, digest)) return { path, isCreated: false };
    if (!tryLstat(targetPath) && (await tryCreateFile(targetPath, source))) return { path, isCreated: true };
  }
}

/** Returns the names that were used. A name is skipped if a file or a link has it. */
async function ensureSubdirectories(directory: string, requestedNames: string[]): Promise<string[]> {
  const names: string[] = [];
  for (const requestedName of requestedNames) {
    for (let copyNumber = 1; ; copyNumber++) {
      // This form of number keeps a secret name secret.
      const name = copyNumber > 1 ? `${requestedName}-${copyNumber}` : requestedName;
      const path = join(directory, ...names, name);
      if (tryLstat(path)?.isDirectory() === false) continue;
      await mkdir(path, { recursive: true });
      names.push(name);
      break;
    }
  }
  return names;
}

/** Returns false if `path` exists. A failure leaves no partial file. */
async function tryCreateFile(path: string, source: NewFile['source']): Promise<boolean> {
  try {
    if (typeof source === 'string')
      await copyFile(source, path, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    else await writeFile(path, source, { flag: 'wx', mode: 0o600 });
    return true;
  } catch (error) {
    if (getErrorCode(error) === 'EEXIST') return false;
    await rm(path, { force: true }).catch(console.error);
    throw error;
  }
}
