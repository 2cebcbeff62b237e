// A rename or deletion can reach the disk before the data that it relies on, unless that data is synced first.
import { closeSync, fsyncSync, openSync } from 'node:fs';
import { open, readdir } from 'node:fs/promises';
import { getErrorCode, joinRawPath, tryLstat } from './file-system.ts';

/** Windows can't sync a directory or a read-only file, and some network file systems sync nothing. */
const UNSUPPORTED_CODES = ['EPERM', 'EACCES', 'EISDIR', 'EINVAL', 'ENOTSUP', 'ENOSYS', 'EBADF'];
/** A journalling file system commits concurrent syncs together. */
const BATCH_SIZE = 32;

function ignoreUnsupported(error: unknown): void {
  if (!UNSUPPORTED_CODES.includes(getErrorCode(error))) throw error;
}

/** Makes the creation, rename or deletion of an entry of `directory` durable. */
export function syncDirectory(directory: string): void {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(directory, 'r');
    fsyncSync(descriptor);
  } catch (error) {
    ignoreUnsupported(error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

async function syncPath(path: string | Buffer): Promise<void> {
  // Windows flushes only a handle with write access.
  const handle = await open(path, process.platform === 'win32' ? 'r+' : 'r');
  await handle.sync().finally(() => handle.close());
}

/** Syncs the file or directory at `root` and everything below it. Symbolic links are not followed. */
export async function syncTree(root: string): Promise<void> {
  const stats = tryLstat(root);
  const paths: (string | Buffer)[] = stats?.isFile() ? [root] : [];
  const directories: (string | Buffer)[] = stats?.isDirectory() ? [root] : [];
  for (const directory of directories) {
    paths.push(directory);
    const entries = await readdir(directory, { withFileTypes: true, encoding: 'buffer' }).catch(
      ignoreUnsupported,
    );
    for (const entry of entries ?? []) {
      if (entry.isDirectory()) directories.push(joinRawPath(directory, entry.name));
      else if (entry.isFile()) paths.push(joinRawPath(directory, entry.name));
    }
  }
  for (let start = 0; start < paths.length; start += BATCH_SIZE)
    await Promise.all(
      paths.slice(start, start + BATCH_SIZE).map((path) => syncPath(path).catch(ignoreUnsupported)),
    );
}
